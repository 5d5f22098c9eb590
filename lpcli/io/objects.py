"""A graph in Python: from pandas, networkx, SciPy or PyG. It is read as a file of it would be."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import coo_array, issparse

from lpcli.errors import InputError
from lpcli.io.attributes.attribute_files import Attributes
from lpcli.io.edge_list import read_dataset
from lpcli.io.formats.graph_file import GraphFile, frame_table
from lpcli.io.formats.hetero_data import (
    graph_from_hetero_data,
    joined_features,
    node_ids_by_type,
    to_numpy,
)
from lpcli.io.formats.matrices import graph_from_matrix
from lpcli.io.formats.networks import graph_from_networkx
from lpcli.io.links.link_table import read_link_table
from lpcli.io.questions import Options, with_tried_answers
from lpcli.io.reading import NodeFiles, Reading, is_frame, is_hetero_data
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import RowMeaning


def read_object(
    name: str,
    graph: Any,
    features: Any,
    files: NodeFiles,
    reading: Reading,
    row_meaning: RowMeaning,
) -> Dataset:
    """Make the dataset of a DataFrame, a networkx graph, a SciPy matrix or a graph of PyG.

    Args:
        features: A matrix with a row per node, in the graph's order. By default PyG's `x`.
    """

    def read_links_with(options: Options) -> None:
        """Try more options on the links, and raise an InputError if they give no graph."""
        changed = reading.with_options(options)
        changed_file, _ = _as_graph_file(Path(name), graph, changed)
        read_link_table(changed_file, changed)

    with with_tried_answers(read_links_with, reading.reading_options):
        file, ids = _as_graph_file(Path(name), graph, reading)
        if features is None and files.features is None and ids:
            features = _own_features(graph)
        attributes = [] if features is None else [_matrix_as_attributes(features, ids)]
        dataset = read_dataset(name, file, reading, files, attributes, row_meaning)
    return replace(dataset, files=tuple(files.paths))


def _as_graph_file(label: Path, graph: Any, reading: Reading) -> tuple[GraphFile, list[str]]:
    """Convert a graph object into what a parsed file gives.

    Args:
        label: Stands for the file's path in messages.

    Returns:
        That, and the nodes' ids in the object's own order. A DataFrame has no such order.
    """
    if is_frame(graph):
        return GraphFile(frame_table(label, graph, with_index=any(graph.index.names))), []
    if isinstance(graph, nx.Graph):
        ids = [str(node).strip() for node in graph]
        if len(set(ids)) < len(ids) and not reading.bipartite:
            raise InputError(f"{label}: two nodes have the same name as text. Relabel one.")
        return graph_from_networkx(label, graph, None, reading), ids
    if is_hetero_data(graph):
        ids = [node for nodes in node_ids_by_type(graph).values() for node in nodes]
        return graph_from_hetero_data(label, graph, reading), ids
    if getattr(graph, "edge_index", None) is not None:
        graph = _pyg_adjacency(label, graph)
    if not issparse(graph):
        raise InputError(
            f"cannot load a {type(graph).__name__}. Give a dataset's name, a path, a DataFrame, a "
            "networkx graph, a SciPy sparse matrix or a PyG Data or HeteroData with an edge_index."
        )
    file = graph_from_matrix(label, graph.copy(), reading)
    return file, [str(node) for node in range(graph.shape[0])]


def _own_features(graph: Any) -> Any:
    """Give the `x` of a graph of PyG, or None for any other graph."""
    if is_hetero_data(graph):
        return joined_features(graph)
    return getattr(graph, "x", None) if hasattr(graph, "edge_index") else None


def _pyg_adjacency(label: Path, data: Any) -> coo_array:
    """Make the sparse adjacency matrix of a PyG Data, after checking its `edge_index`."""
    ends = to_numpy(data.edge_index)
    size = data.num_nodes
    if ends.ndim != 2 or len(ends) != 2 or not ((ends >= 0) & (ends < size)).all():
        raise InputError(f"{label}: edge_index must be [2, links], of nodes 0 to {size - 1}.")
    return coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size))


def _matrix_as_attributes(features: Any, ids: list[str]) -> Attributes:
    """Pair the rows of an array, a tensor or a sparse matrix with the nodes' ids, in order."""
    matrix = features if issparse(features) else to_numpy(features)
    if not ids:
        raise InputError(
            "if the links are a DataFrame, the features must be a DataFrame too, with a column of "
            "node ids."
        )
    if matrix.shape[:1] != (len(ids),):
        raise InputError(f"features must have a row for each of the {len(ids):,} nodes.")
    return Attributes(Path("features"), ids, matrix=matrix, makes_newcomers=False)
