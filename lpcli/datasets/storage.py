"""A parsed dataset as a folder of arrays, which are memory-mapped when it is opened."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lpcli.arrays import Array
from lpcli.datasets.downloads import sha256
from lpcli.files import whole_folder
from lpcli.graph.csr import Adjacency
from lpcli.graph.events import Events
from lpcli.graph.graph import Features, Graph
from lpcli.graph.relations import Relations
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.own_data import OwnData
from lpcli.tasks.queries import Queries
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.statistics import GraphStatistics
from lpcli.tasks.task import Task

UNREADABLE = (OSError, ValueError, EOFError, KeyError, TypeError)  # what a damaged folder raises

_DESCRIPTION = "dataset.json"
_CHECKSUMS = "SHA256SUMS"
_ENCODING = "encoding.npz"
_OWN_DATA_IN_JSON = (
    *("node_ids", "node_titles", "end_names", "first_links", "notes", "warnings"),
    *("dates", "time_column", "time_origin", "order_is_random", "reading"),
)
_CSR_PARTS = ("data", "indices", "indptr")

_ArraysToSave: TypeAlias = dict[str, Array | None]  # by their files' names; None is not written


def save_dataset(dataset: Dataset, folder: Path) -> None:
    """Write a dataset as a folder of arrays, which appears whole or not at all."""
    graph = dataset.graph
    own = dataset.own
    arrays = {key: array for key, array in _dataset_to_arrays(dataset).items() if array is not None}
    description = {
        "fingerprint": dataset.fingerprint,
        "statistics": asdict(dataset.statistics),
        "arrays": list(arrays),
        "first_side": len(graph.sources) if graph.bipartite else None,
        "texts": {key: getattr(own, key) for key in _OWN_DATA_IN_JSON},
    }
    if isinstance(graph, TypedGraph):
        description["type_names"] = list(graph.relations.type_names)
        description["relation_names"] = list(graph.relation_names)
    with whole_folder(folder, folder.parent) as draft:
        for key, array in arrays.items():
            np.save(draft / key, np.ascontiguousarray(array), allow_pickle=False)
        if own.encoding:
            np.savez(draft / _ENCODING, **own.encoding)  # type: ignore[arg-type]
        (draft / _DESCRIPTION).write_text(json.dumps(description), "utf-8")
        (draft / _CHECKSUMS).write_text(_list_checksums(draft), "utf-8")


def open_dataset(name: str, folder: Path, verify: bool = False) -> Dataset:
    """Map a saved dataset into memory. A damaged folder raises one of `UNREADABLE`.

    Args:
        verify: Whether to read every byte, and so find any damage now.
    """
    if verify and (folder / _CHECKSUMS).read_text("utf-8") != _list_checksums(folder):
        raise ValueError("a wrong checksum")
    description = json.loads((folder / _DESCRIPTION).read_bytes())
    # Copy-on-write, because numba and torch treat read-only arrays as another type.
    arrays = {
        key: np.asarray(np.load(folder / f"{key}.npy", mmap_mode="c", allow_pickle=False))
        for key in description["arrays"]
    }
    statistics = GraphStatistics(**description["statistics"])
    features = _features_from_arrays(arrays, statistics)
    graph = Graph.empty(statistics.nodes, features, description["first_side"], statistics.directed)
    if "relation_names" in description:
        relations = Relations(
            names=tuple(description["relation_names"]),
            loops=arrays["relation_loops"],
            type_names=tuple(description["type_names"]),
            joins=arrays["relation_joins"],
        )
        graph = TypedGraph.on_nodes_of(graph, relations, arrays["declared_types"])
    graph = replace(
        graph,
        links=arrays["links"],
        newcomers=arrays.get("newcomers"),
        weights=arrays.get("weights"),
        events=_events_from_arrays("event", arrays),
    )
    suffixes = [key.removeprefix("train_links") for key in arrays if key.startswith("train_links")]
    given = [_task_from_arrays(graph, arrays, suffix) for suffix in suffixes]
    own = OwnData(
        filtered=arrays.get("filtered"),
        filtered_events=_events_from_arrays("filtered_event", arrays),
        period_starts=arrays.get("period_starts"),
        encoding=dict(np.load(folder / _ENCODING)) if (folder / _ENCODING).exists() else None,
        **description["texts"],
    )
    labels = arrays.get("labels")
    fingerprint = description["fingerprint"]
    return Dataset(name, graph, statistics, fingerprint, labels, given, own, folder.resolve())


def _dataset_to_arrays(dataset: Dataset) -> _ArraysToSave:
    """Name all of a dataset's arrays. Those of each given split but the first end in its number."""
    graph = dataset.graph
    own = dataset.own
    arrays: _ArraysToSave = {
        "links": graph.links,
        "weights": graph.weights,
        "newcomers": graph.newcomers,
        **_features_to_arrays(graph.features),
        "labels": dataset.labels,
        "filtered": own.filtered,
        "period_starts": own.period_starts,
        **_events_to_arrays("event", graph.events),
        **_events_to_arrays("filtered_event", own.filtered_events),
    }
    if isinstance(graph, TypedGraph):
        arrays["declared_types"] = graph.declared_types
        arrays["relation_loops"] = graph.relations.loops
        arrays["relation_joins"] = graph.relations.joins
    for number, task in enumerate(dataset.given):
        suffix = str(number) if number else ""
        arrays |= {key + suffix: array for key, array in _task_to_arrays(task).items()}
    return arrays


def _task_to_arrays(task: Task) -> _ArraysToSave:
    """Name the arrays of a given split, with its training graph's adjacency matrix."""
    train = task.train
    arrays: _ArraysToSave = {
        "train_links": train.links,
        "train_weights": train.weights,
        "train_negatives": task.rules.supplied_negatives,
        "train_indptr": train.adjacency.indptr,
        "train_indices": train.adjacency.indices,
    }
    for part, queries in (("valid", task.valid), ("test", task.test)):
        arrays[f"{part}_links"] = queries.positives
        arrays[f"{part}_negatives"] = queries.negatives.pairs
        arrays[f"{part}_weights"] = queries.weights
    return arrays


def _task_from_arrays(graph: Graph, stored: dict[str, Array], suffix: str) -> Task:
    """Rebuild a given split of `graph` from the arrays whose names have this suffix."""
    arrays = {
        key.removesuffix(suffix): array for key, array in stored.items() if key.endswith(suffix)
    }
    train = replace(graph, links=arrays["train_links"], weights=arrays.get("train_weights"))
    # This fills the cached property, which would take seconds to compute.
    vars(train)["adjacency"] = Adjacency(arrays["train_indptr"], arrays["train_indices"])
    valid, test = (
        Queries.from_arrays(
            arrays[f"{part}_links"], arrays[f"{part}_negatives"], arrays.get(f"{part}_weights")
        )
        for part in ("valid", "test")
    )
    return Task(train, valid, test, TaskRules(supplied_negatives=arrays.get("train_negatives")))


def _events_to_arrays(prefix: str, events: Events | None) -> _ArraysToSave:
    """Name the pairs, times and weights of events, each with this prefix."""
    if events is None:
        return {}
    return {f"{prefix}_{key}": array for key, array in vars(events).items()}


def _events_from_arrays(prefix: str, arrays: dict[str, Array]) -> Events | None:
    """Rebuild the events that were saved with this prefix, or return None if none were."""
    if f"{prefix}_pairs" not in arrays:
        return None
    weights = arrays.get(f"{prefix}_weights")
    return Events(arrays[f"{prefix}_pairs"], arrays[f"{prefix}_times"], weights)


def _features_to_arrays(features: Features | None) -> _ArraysToSave:
    """Name the one array of dense features, or the three arrays of sparse ones."""
    if features is None or isinstance(features, np.ndarray):
        return {"features": features}
    return {f"feature_{part}": getattr(features, part) for part in _CSR_PARTS}


def _features_from_arrays(arrays: dict[str, Array], statistics: GraphStatistics) -> Features | None:
    """Rebuild dense or sparse features, or return None if none were saved."""
    if "feature_data" not in arrays:
        return arrays.get("features")
    from scipy.sparse import csr_array

    parts = tuple(arrays[f"feature_{part}"] for part in _CSR_PARTS)
    return csr_array(parts, (statistics.nodes, statistics.features))


def _list_checksums(folder: Path) -> str:
    """Write the SHA-256 of each of a saved dataset's files on a line, as `sha256sum` does."""
    files = sorted([*folder.glob("[!.]*.np[yz]"), folder / _DESCRIPTION])
    return "".join(f"{sha256(path)}  {path.name}\n" for path in files)
