"""Scoring subgraphs on a CPU with one row for each set of twin leaves.

In a sparse graph, many nodes of a subgraph's last hop are leaves that hang on the same node. A GNN
that reads only their labels gives them equal rows, as `lpcli.kernels.leaves` explains. On PubMed,
over two fifths of all rows are such copies.
"""

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.graph.graph import Graph
from lpcli.kernels.leaves import merge_twin_leaves
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.kernels.top_k import highest_rows
from lpcli.models.subgraph.dgcnn import ROW_CHANNELS
from lpcli.models.subgraph.frame import along_links
from lpcli.models.subgraph.split_network import SplitNetwork


@torch.no_grad()
def logits_with_merged_leaves(network: SplitNetwork, graph: Graph, subgraphs: Subgraphs) -> Tensor:
    """Give the logits of some subgraphs of `graph`, and compute the row of twins only once."""
    readout = network.readout
    merged, stand_ins = merge_twin_leaves(along_links(subgraphs, graph))
    rows, keys = network.rows(merged)

    # SortPool chooses among all the original rows, so that twins count as often as they occur.
    kept = highest_rows(keys.numpy()[stand_ins], subgraphs.starts, readout.k)
    is_filled = np.arange(readout.k) < np.diff(subgraphs.starts)[:, None]
    padding_row = len(rows)
    row_in_slot = np.full(is_filled.shape, padding_row)
    row_in_slot[is_filled] = stand_ins[kept]

    projected = nn.functional.pad(readout.project(rows), (0, 0, 0, 1))  # adds a row of zeros
    by_slot = projected.index_select(0, torch.from_numpy(row_in_slot.ravel()))
    summaries = readout.summarise(by_slot.view(-1, readout.k, ROW_CHANNELS))
    return network.logits(subgraphs, summaries)
