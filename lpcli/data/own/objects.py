"""A graph in Python: from networkx, SciPy or PyG. It is read as a file of the same graph is."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.data.dataset import Dataset
from lpcli.data.own.columns import find_layout
from lpcli.data.own.edge_list import NodeFiles, read_edge_table
from lpcli.data.own.formats import matrix_table, network_table
from lpcli.data.own.node_data import NodeDataReader
from lpcli.data.own.reading import Reading
from lpcli.data.own.table import Table
from lpcli.errors import InputError


@dataclass(frozen=True, eq=False)
class InMemory:
    dataset: Dataset

    def on_disk(self, data_dir: Path | None) -> bool:
        return False

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        return replace(self.dataset, name=name)


def read_object(name: str, graph: Any, features: Any, reading: Reading) -> Dataset:
    """`features` has a row per node, in the graph's order. A PyG graph's `x` is the default."""
    from scipy.sparse import issparse

    table, ids = _table(Path(name), graph, reading)
    features = getattr(graph, "x", None) if features is None else features
    files = NodeFiles(*(Path(p) if p else None for p in (reading.features, reading.labels)))

    def node_data(reader: NodeDataReader) -> tuple[Floats | None, Ints | None]:
        from_file, labels = files.read(reader)
        if from_file is not None or features is None:
            return from_file, labels
        matrix = features if issparse(features) else _as_array(features)
        return reader.given_features(ids, matrix), labels

    dataset = read_edge_table(name, table, find_layout(table, reading), reading, node_data)
    return replace(dataset, files=tuple(files.paths))


def _table(label: Path, graph: Any, reading: Reading) -> tuple[Table, list[str]]:
    import networkx as nx
    from scipy.sparse import coo_array, issparse

    if isinstance(graph, nx.Graph):
        ids = [str(node).strip() for node in graph]
        if len(set(ids)) < len(ids) and not reading.bipartite:
            raise InputError(f"{label}: two nodes have the same name as text. Relabel one.")
        return network_table(label, graph, None, reading), ids
    if hasattr(graph, "edge_index") and graph.edge_index is not None:
        ends, size = _as_array(graph.edge_index), graph.num_nodes
        if ends.ndim != 2 or len(ends) != 2 or not ((ends >= 0) & (ends < size)).all():
            raise InputError(f"{label}: edge_index must be [2, links], of nodes 0 to {size - 1}.")
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size))
    if not issparse(graph):
        raise InputError(
            f"cannot load a {type(graph).__name__}. Give a dataset's name, a path, a networkx "
            "graph, a SciPy sparse matrix or a PyG Data with an edge_index."
        )
    return matrix_table(label, graph.copy(), reading), [*map(str, range(graph.shape[0]))]


def _as_array(values: Any) -> Any:
    return np.asarray(values.detach().cpu().to_dense() if hasattr(values, "detach") else values)
