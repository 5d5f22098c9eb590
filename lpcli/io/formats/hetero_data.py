"""PyG's `HeteroData`, as a table of typed links and one of the nodes' types."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from lpcli.arrays import Array
from lpcli.errors import InputError
from lpcli.io.formats.graph_file import GraphFile, table_from_columns
from lpcli.io.reading import HETERO_NODE_TYPE, HETERO_RELATION, Reading


def graph_from_hetero_data(label: Path, data: Any, reading: Reading) -> GraphFile:
    """Make the tables of a HeteroData. Node 3 of the type `user` gets the id "user:3".

    A relation is named by the middle of its edge type or, where two edge types share that, by all
    three parts. Any one-dimensional tensor that every edge type has becomes a column.
    """
    ids = node_ids_by_type(data)
    edge_types = [each for each in data.edge_types if "edge_index" in data[each]]
    if not edge_types:
        raise InputError(f"{label} has no edge type with an edge_index.")
    uses = Counter(name for _, name, _ in edge_types)
    parts = []
    for edge_type in edge_types:
        source_type, name, target_type = edge_type
        store = data[edge_type]
        ends = to_numpy(store.edge_index)
        sizes = [[len(ids.get(source_type, ()))], [len(ids.get(target_type, ()))]]
        if ends.ndim != 2 or len(ends) != 2 or not ((ends >= 0) & (ends < sizes)).all():
            raise InputError(
                f"{label}: the edge_index of {edge_type} must be [2, links], of nodes that its two "
                "types have. Set their num_nodes."
            )
        relation = name if uses[name] == 1 else "__".join(edge_type)
        values = {
            key: to_numpy(value)
            for key, value in store.items()
            if getattr(value, "shape", None) == ends.shape[1:]
        }
        parts.append(
            {
                "source": ids[source_type][ends[0]],
                "target": ids[target_type][ends[1]],
                HETERO_RELATION: np.full(ends.shape[1], relation, object),
                **values,
            }
        )
    shared_keys = [key for key in parts[0] if all(key in part for part in parts)]
    columns = {key: np.concatenate([part[key] for part in parts]) for key in shared_keys}

    target_types = {target for _, _, target in edge_types} if reading.bipartite else set()
    if not target_types.isdisjoint(source for source, _, _ in edge_types):
        raise InputError(
            f"{label} is not bipartite: one node type is both a source and a target of links."
        )
    sides = [{name: ids[name] for name in ids if (name in target_types) == side} for side in (0, 1)]
    sources, targets = ([node for nodes in side.values() for node in nodes] for side in sides)
    tables = [_types_table(label, side) if reading.node_type and side else None for side in sides]
    return GraphFile(
        table_from_columns(label, columns, "edge"),
        nodes=(sources, targets),
        attributes=(tables[0], tables[1]),
        directed=True,
        declares_kinds=True,
    )


def node_ids_by_type(data: Any) -> dict[str, Array]:
    """List the ids of each type's nodes, in their order."""
    return {
        name: np.array([f"{name}:{node}" for node in range(data[name].num_nodes or 0)], object)
        for name in data.node_types
    }


def joined_features(data: Any) -> Array | None:
    """Put each type's `x` into columns of its own: [nodes, dimensions]. None if no type has one."""
    stores = [data[name] for name in data.node_types]
    if not any("x" in store for store in stores):
        return None
    blocks = [
        to_numpy(store.x).reshape(store.num_nodes, -1)
        if "x" in store
        else np.zeros((store.num_nodes or 0, 0), np.float32)
        for store in stores
    ]
    return np.asarray(block_diag(*blocks))


def to_numpy(values: Any) -> Any:
    """Convert a torch tensor of any device or layout, or any sequence, to a NumPy array."""
    is_tensor = hasattr(values, "detach")
    return np.asarray(values.detach().cpu().to_dense() if is_tensor else values)


def _types_table(label: Path, ids_by_type: dict[str, Array]) -> Any:
    """Make the table of some nodes' ids and types."""
    ids = np.concatenate([*ids_by_type.values()])
    types = np.repeat([*ids_by_type], [*map(len, ids_by_type.values())])
    return table_from_columns(label, {"": ids, HETERO_NODE_TYPE: types}, "node")
