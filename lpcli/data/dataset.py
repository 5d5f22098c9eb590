"""A named graph, with what was cleaned away and the fingerprint that identifies it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, chunks
from lpcli.data.graph import Graph
from lpcli.data.node_names import NodeNames
from lpcli.data.statistics import GraphStatistics, describe_graph
from lpcli.data.task import Task
from lpcli.errors import InputError
from lpcli.wording import plural

MAX_NODES = 50_000_000
MAX_LINKS = 1_000_000_000  # twice this must fit the kernels' 32-bit indices

_ROWS_HASHED_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class OwnData:
    """What a source says beside the graph."""

    node_ids: list[str] | None = None  # without them, a node's id is its number
    times: Ints | None = None  # [links] in run format 1, the rank of each one's first appearance
    dates: bool = False  # whether the events' times were dates, and so are seconds
    reading: dict[str, Any] = field(default_factory=dict)  # the options that it was read with
    filtered: Pairs | None = None  # non-links that were rows under the least weight
    node_titles: list[str] | None = None  # names to show beside the ids
    end_names: list[str] = field(default_factory=list)  # of the source's and the target's column
    encoding: dict[str, Array] | None = None  # by which attributes became features
    notes: list[str] = field(default_factory=list)  # how the files were read; the links come first
    warnings: list[str] = field(default_factory=list)  # what in them could not be used


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    graph: Graph  # with the held-out links of an official split, too
    statistics: GraphStatistics
    fingerprint: str  # of all that a result can depend on
    labels: Ints | None  # [nodes] class numbers; -1 for none
    given: Sequence[Task]  # its official splits, if it has any
    own: OwnData
    folder: Path | None = None  # from which its arrays are mapped
    files: tuple[Path, ...] = ()  # that it was read from

    @classmethod
    def of(
        cls,
        name: str,
        graph: Graph,
        rows: Pairs,
        labels: Ints | None = None,
        given: Sequence[Task] = (),
        own: OwnData | None = None,
    ) -> "Dataset":
        """Describe and fingerprint a graph. `rows` are as its source lists them."""
        check_size(graph.num_nodes, len(graph.links))
        own, statistics = own or OwnData(), describe_graph(graph, rows, labels)
        return cls(name, graph, statistics, _fingerprint(graph, given, own), labels, given, own)

    @classmethod
    def from_rows(
        cls,
        name: str,
        num_nodes: int,
        rows: Pairs,
        features: Floats | None = None,
        labels: Ints | None = None,
        node_ids: list[str] | None = None,
    ) -> "Dataset":
        """Make an undirected dataset of edge rows, whatever their repeats and self-loops."""
        graph = Graph.from_rows(num_nodes, rows, features)
        return cls.of(name, graph, rows, labels, own=OwnData(node_ids))

    @classmethod
    def of_split(
        cls,
        name: str,
        split: Task,
        train_rows: Pairs,
        labels: Ints | None = None,
        own: OwnData | None = None,
    ) -> "Dataset":
        """Make a dataset whose held-out pairs are used exactly as they are given."""
        rows = np.concatenate([train_rows, split.held_out_links])
        whole = split.known.with_links(split.test.positives, split.test.weights)
        return cls.of(name, replace(whole, given_negatives=None), rows, labels, [split], own)

    def describe_reading(self) -> str | None:
        """Say in a line or two how a user's links were read, and what they came to."""
        if not self.own.notes:
            return None
        counts = self.statistics
        rows = f" from {counts.rows:,} rows" * (counts.rows != counts.edges)
        link = "directed link" if counts.directed else "link"
        found = [plural(counts.nodes, "node"), plural(counts.edges, link) + rows]
        found += [plural(counts.features, "feature")] * bool(counts.features)
        return f"{self.name}: {', '.join(found)}. {self.own.notes[0]}"

    def describe_cleaning(self) -> str:
        """Say how the source's rows became links."""
        counts = self.statistics
        direction = f"Direction is {'kept' if counts.directed else 'ignored'}."
        summing = " A link's weight is the sum over its rows." * (self.graph.weights is not None)
        if counts.events:
            return (
                f"{direction} Of {counts.rows:,} rows, {counts.rows - counts.events:,} were "
                f"self-loops and were dropped; the others are events.{summing}"
            )
        reverses = f"{counts.reversed_rows:,} were the reverse of another, " * (not counts.directed)
        return (
            f"{direction} Of {counts.rows:,} rows, {reverses}{counts.repeats:,} were repeats and "
            f"{counts.self_loops:,} were self-loops; these were dropped.{summing}"
        )

    @cached_property
    def names(self) -> NodeNames:
        ids = self.own.node_ids or [str(node) for node in range(self.graph.num_nodes)]
        return NodeNames(ids, self.graph.first_side)

    def find_nodes(self, ids: Sequence[str]) -> Ints:
        """The nodes of these ids. `SIDE:ID` says which side of a bipartite graph is meant."""
        sides, nodes = self.own.end_names or ["source", "target"], []
        prefixes = {"source": 0, "target": 1, sides[0].lower(): 0, sides[1].lower(): 1}
        for name in ids:
            found, (prefix, _, bare) = self.names.nodes_called(name), name.partition(":")
            if not found and prefix.lower() in prefixes:
                found = self.names.numbers([bare], prefixes[prefix.lower()]).tolist()
            if not found or found[0] < 0:
                raise InputError(f"--node: {self.name} has no node '{name}'.")
            if len(found) > 1:
                raise InputError(
                    f"--node: both sides of {self.name} have a '{name}'. Give "
                    f"--node {sides[0]}:{name} or --node {sides[1]}:{name}"
                )
            nodes += found
        return np.array([*dict.fromkeys(nodes)])


def check_size(nodes: int, links: int) -> None:
    """Raise an InputError for a graph beyond lpcli's limits."""
    for count, kind, limit in ((nodes, "nodes", MAX_NODES), (links, "links", MAX_LINKS)):
        if count > limit:
            raise InputError(f"it claims {count:,} {kind}; the limit is {limit:,}")


def _fingerprint(graph: Graph, given: Sequence[Task], own: OwnData) -> str:
    """The order of the rows does not count, nor their direction in an undirected graph."""
    shape = None if graph.features is None else graph.features.shape
    header: list[object] = [graph.num_nodes, len(graph.links), shape, own.node_ids]
    extras: dict[str, Array | None] = {"times": own.times, "filtered": own.filtered}
    if graph.first_side:
        extras["first_side"] = np.array([graph.first_side])
    if graph.newcomers is not None:
        extras["newcomers"] = graph.newcomers
    timed: list[tuple[Array | None, str]] = []
    if events := graph.events:
        extras["events"], timed = events.pairs, [(events.times, "<f8"), (events.weights, "<f8")]
    values = graph.features
    if values is not None and not isinstance(values, np.ndarray):
        extras |= {"feature_rows": values.indptr, "feature_columns": values.indices}
        values = values.data
    header += [own.node_titles] if own.node_titles else []
    header += ["directed"] * graph.directed
    for number, task in enumerate(given):
        arrays: dict[str, Array | None] = {"train": task.train.links}
        arrays["given"] = task.train.given_negatives
        for part, queries in (("valid", task.valid), ("test", task.test)):
            arrays |= {part: queries.positives, f"{part}_negatives": queries.negatives}
        extras |= {f"{key}{number or ''}": array for key, array in arrays.items()}
    header += [(key, array.shape) for key, array in extras.items() if array is not None]
    digest = hashlib.sha256(json.dumps(header).encode())
    parts = [(graph.links, "<i8"), (values, "<f4"), *((a, "<i4") for a in extras.values())]
    for array, dtype in [*parts, (graph.weights, "<f8"), *timed]:
        for rows in [] if array is None else chunks(array, _ROWS_HASHED_AT_ONCE):
            digest.update(np.ascontiguousarray(rows, dtype).data)
    return digest.hexdigest()[:16]
