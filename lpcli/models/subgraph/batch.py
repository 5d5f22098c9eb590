"""Extracted subgraphs as the tensors that the networks read."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.features import BatchRows, NodeFeatures
from lpcli.models.sparse import TensorCsr
from lpcli.models.transfer import on_device


class RowFeatures(NamedTuple):
    """The node features of a batch of subgraphs, with each node's listed only once.

    Attributes:
        distinct: [distinct nodes, dimensions]
        positions: [rows] where the node of each of the batch's rows stands in `distinct`.
    """

    distinct: BatchRows
    positions: Tensor

    @classmethod
    def from_subgraphs(
        cls, subgraphs: Subgraphs, features: NodeFeatures, device: torch.device
    ) -> "RowFeatures":
        """Gather the features of the subgraphs' distinct nodes on the device."""
        nodes, positions = np.unique(subgraphs.nodes, return_inverse=True)
        return cls(features.rows(nodes, device), on_device(positions, device))


class SubgraphBatch(NamedTuple):
    """Many subgraphs as the tensors of one block-diagonal graph. A row is a node of one subgraph.

    Attributes:
        k: How many rows of each subgraph SortPool keeps.
        num_labels: More than the highest label in the batch.
        num_slots: The k places of each subgraph, and in a padded batch some spare ones after them.
        starts: [pairs + 1] the first row of each subgraph.
        owners: [rows] the subgraph of each row.
        labels: [rows] the DRNL label of each row.
        adjacency: The normalised adjacency matrix, with self-loops.
        transpose: The transpose of `adjacency`.
        leading: [kept] the first k rows of each subgraph, or all if it has fewer.
        slots: [kept] where those go in a layout of k places for each subgraph.
    """

    num_pairs: int
    k: int
    num_labels: int
    num_slots: int
    starts: Tensor
    owners: Tensor
    labels: Tensor
    adjacency: TensorCsr
    transpose: TensorCsr
    leading: Tensor
    slots: Tensor
    row_features: RowFeatures | None

    @classmethod
    def from_subgraphs(
        cls, subgraphs: Subgraphs, k: int, features: NodeFeatures | None, device: torch.device
    ) -> "SubgraphBatch":
        """Turn extracted subgraphs into tensors on the device, for a SortPool that keeps k rows."""
        sizes = np.diff(subgraphs.starts)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        slots = np.flatnonzero(np.arange(k) < sizes[:, None])
        leading = subgraphs.starts[slots // k] + slots % k
        adjacency = TensorCsr.from_arrays(
            subgraphs.indptr, subgraphs.indices, subgraphs.weights, device
        )
        transpose = adjacency
        if subgraphs.transposed_weights is not None:
            transpose = adjacency._replace(values=on_device(subgraphs.transposed_weights, device))
        row_features = None
        if features is not None:
            row_features = RowFeatures.from_subgraphs(subgraphs, features, device)
        return cls(
            num_pairs=len(sizes),
            k=k,
            num_labels=int(subgraphs.labels.max()) + 1,
            num_slots=len(sizes) * k,
            starts=on_device(subgraphs.starts, device),
            owners=on_device(owners, device),
            labels=on_device(subgraphs.labels, device, torch.int64),
            adjacency=adjacency,
            transpose=transpose,
            leading=on_device(leading, device),
            slots=on_device(slots, device),
            row_features=row_features,
        )
