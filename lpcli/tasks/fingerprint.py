"""The hash that identifies a dataset by all that a result can depend on.

Stored runs are found by it, so nothing here may change the hash of an existing dataset. That is why
an optional part is hashed only where it is present, and why the order of the parts is fixed.
"""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from lpcli.arrays import Array, chunks
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.own_data import OwnData
from lpcli.tasks.task import Task

_ROWS_HASHED_AT_ONCE = 4096


def fingerprint(graph: Graph, given: Sequence[Task], own: OwnData) -> str:
    """Hash a graph, its given splits and its source's extras to 16 hexadecimal digits.

    The order of the source's rows does not count, nor their direction in an undirected graph.
    """
    index_arrays = _index_arrays(graph, own)
    for number, task in enumerate(given):
        index_arrays |= _arrays_of_given_split(task, suffix=str(number) if number else "")

    header = _header(graph, own)
    header += [(name, array.shape) for name, array in index_arrays.items() if array is not None]
    digest = hashlib.sha256(json.dumps(header).encode())

    def add(array: Array | None, dtype: str) -> None:
        """Add an array to the hash in a fixed type, without copying all of it at once."""
        if array is None:
            return
        for rows in chunks(array, _ROWS_HASHED_AT_ONCE):
            digest.update(np.ascontiguousarray(rows, dtype).data)

    add(graph.links, "<i8")
    add(_feature_values(graph), "<f4")
    for array in index_arrays.values():
        add(array, "<i4")
    add(graph.weights, "<f8")
    if graph.events:
        add(graph.events.times, "<f8")
        add(graph.events.weights, "<f8")
    if own.filtered_events:
        add(own.filtered_events.times, "<f8")
    return digest.hexdigest()[:16]


def _header(graph: Graph, own: OwnData) -> list[object]:
    """List the sizes, ids and other facts about a dataset that are hashed as JSON."""
    feature_shape = None if graph.features is None else graph.features.shape
    header: list[object] = [graph.num_nodes, len(graph.links), feature_shape, own.node_ids]
    if own.time_origin:
        header.append(own.time_origin)
    if own.node_titles:
        header.append(own.node_titles)
    if graph.directed:
        header.append("directed")
    if isinstance(graph, TypedGraph):
        header += [graph.relation_names, graph.relations.type_names]
    return header


def _feature_values(graph: Graph) -> Array | None:
    """Return the dense feature matrix, or the stored values of a sparse one."""
    if graph.features is None or isinstance(graph.features, np.ndarray):
        return graph.features
    return np.asarray(graph.features.data)


def _index_arrays(graph: Graph, own: OwnData) -> dict[str, Array | None]:
    """Collect the dataset's optional arrays of node numbers and positions, by name."""
    arrays: dict[str, Array | None] = {"filtered": own.filtered}
    if graph.bipartite:
        arrays["first_side"] = np.array([len(graph.sources)])
    arrays["newcomers"] = graph.newcomers
    if graph.events:
        arrays["events"] = graph.events.pairs
    if graph.features is not None and not isinstance(graph.features, np.ndarray):
        arrays["feature_rows"] = graph.features.indptr
        arrays["feature_columns"] = graph.features.indices
    if own.filtered_events:
        arrays["filtered_events"] = own.filtered_events.pairs
    arrays["period_starts"] = own.period_starts
    if isinstance(graph, TypedGraph):
        arrays["declared_types"] = graph.declared_types
        arrays["loops"] = graph.relations.loops
    return arrays


def _arrays_of_given_split(task: Task, suffix: str) -> dict[str, Array | None]:
    """Collect the links and negatives of a given split, under names that end in `suffix`."""
    return {
        f"train{suffix}": task.train.links,
        f"given{suffix}": task.rules.supplied_negatives,
        f"valid{suffix}": task.valid.positives,
        f"valid_negatives{suffix}": task.valid.negatives.pairs,
        f"test{suffix}": task.test.positives,
        f"test_negatives{suffix}": task.test.negatives.pairs,
    }
