"""A named graph, with what was cleaned away and the fingerprint that identifies it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.errors import InputError
from lpcli.graph.clock import Clock
from lpcli.graph.graph import Graph
from lpcli.graph.node_names import NodeNames
from lpcli.tasks.fingerprint import fingerprint
from lpcli.tasks.own_data import OwnData
from lpcli.tasks.statistics import GraphStatistics, describe_graph
from lpcli.tasks.task import Task
from lpcli.wording import plural

MAX_NODES = 50_000_000
MAX_LINKS = 1_000_000_000  # twice this must fit the kernels' 32-bit indices


@dataclass(frozen=True, eq=False)
class Dataset:
    """A named graph as it was loaded, before any link is held out.

    Attributes:
        graph: The whole graph, with the held-out links of a given split too.
        fingerprint: A hash of all that a result can depend on.
        labels: Each node's class number, or -1 for a node that has none.
        given: The official splits, if the dataset comes with any.
        folder: The folder from which the arrays are memory-mapped, if they are.
        files: The files that the dataset was read from.
    """

    name: str
    graph: Graph
    statistics: GraphStatistics
    fingerprint: str
    labels: Ints | None
    given: Sequence[Task]
    own: OwnData
    folder: Path | None = None
    files: tuple[Path, ...] = ()

    @classmethod
    def from_graph(
        cls,
        name: str,
        graph: Graph,
        rows: Pairs,
        labels: Ints | None = None,
        given: Sequence[Task] = (),
        own: OwnData | None = None,
    ) -> "Dataset":
        """Make a dataset of a graph, and compute its statistics and its fingerprint.

        Args:
            rows: The pairs as the source lists them, so that repeats and self-loops are counted.
        """
        check_size(graph.num_nodes, len(graph.links))
        own = own or OwnData()
        statistics = describe_graph(graph, rows, labels)
        return cls(name, graph, statistics, fingerprint(graph, given, own), labels, given, own)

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
        return cls.from_graph(name, graph, rows, labels, own=OwnData(node_ids))

    @classmethod
    def from_split(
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
        return cls.from_graph(name, whole, rows, labels, [split], own)

    def describe_reading(self) -> str | None:
        """Say in a line or two how a user's links were read, and what they came to."""
        if not self.own.notes:
            return None
        counts = self.statistics
        links = plural(counts.edges, "directed link" if counts.directed else "link")
        if counts.rows != counts.edges:
            links += f" from {counts.rows:,} rows"
        found = [plural(counts.nodes, "node"), links]
        if counts.relations:
            found.append(plural(len(counts.relations), "relation"))
        if counts.features:
            found.append(plural(counts.features, "feature"))
        return f"{self.name}: {', '.join(found)}. {self.own.notes[0]}"

    def describe_cleaning(self) -> str:
        """Say how many of the source's rows were dropped on the way to links, and why."""
        counts = self.statistics
        sentences = ["Direction is kept." if counts.directed else "Direction is ignored."]
        if counts.relations and not counts.events:
            sentences = [
                f"Of {counts.rows:,} rows, {counts.repeats:,} were repeats and were dropped."
            ]
        elif counts.events:
            sentences.append(
                f"Of {counts.rows:,} rows, {counts.rows - counts.events:,} were self-loops and "
                "were dropped; the others are events."
            )
        else:
            dropped = f"{counts.repeats:,} were repeats and {counts.self_loops:,} were self-loops"
            if not counts.directed:
                dropped = f"{counts.reversed_rows:,} were the reverse of another, {dropped}"
            sentences.append(f"Of {counts.rows:,} rows, {dropped}; these were dropped.")
        if self.graph.weights is not None:
            sentences.append("A link's weight is the sum over its rows.")
        return " ".join(sentences)

    @cached_property
    def names(self) -> NodeNames:
        """The table that turns the user's ids into node numbers, and back."""
        ids = self.own.node_ids or [str(node) for node in range(self.graph.num_nodes)]
        num_sources = len(self.graph.sources) if self.graph.bipartite else None
        return NodeNames(ids, num_sources, self.graph.relation_names)

    @cached_property
    def labelled_graph(self) -> Graph:
        """The whole graph, with the pairs under the least weight as its labelled negatives."""
        graph = self.graph
        negatives = graph.on_same_nodes(
            graph.links[:0] if self.own.filtered is None else self.own.filtered
        )
        if graph.events:
            rows = self.own.filtered_events or graph.events.first(0)
            negatives = graph.with_events(rows.take(negatives.has_links(rows.pairs)))
        return replace(graph, labelled_negatives=negatives)

    @property
    def has_times(self) -> bool:
        """Whether the links came with times. Rows that were shuffled into events did not."""
        return self.graph.events is not None and not self.own.order_is_random

    @cached_property
    def clock(self) -> Clock:
        """The clock that turns event times into the user's dates. The graph must have times."""
        return Clock.from_times(self.graph.timeline.times, self.own.dates, self.own.time_origin)


def check_size(nodes: int, links: int) -> None:
    """Raise an InputError for a graph beyond lpcli's limits."""
    for count, kind, limit in ((nodes, "nodes", MAX_NODES), (links, "links", MAX_LINKS)):
        if count > limit:
            raise InputError(f"it claims {count:,} {kind}; the limit is {limit:,}")
