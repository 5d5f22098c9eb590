"""A named graph, with what was cleaned away and the fingerprint that identifies it."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, chunks
from lpcli.data.graph import Graph
from lpcli.data.node_names import NodeNames
from lpcli.data.split import Split
from lpcli.data.statistics import GraphStatistics, describe_graph
from lpcli.errors import InputError

MAX_NODES = 50_000_000
MAX_LINKS = 1_000_000_000  # twice this must fit the kernels' 32-bit indices

_ROWS_HASHED_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class OwnData:
    """What a source says beside the graph."""

    node_ids: list[str] | None = None  # without them, a node's id is its number
    times: Ints | None = None  # [links] the rank of each link's first appearance
    filtered: Pairs | None = None  # non-links that were rows under the least weight
    notes: list[str] = field(default_factory=list)  # how the files were read
    warnings: list[str] = field(default_factory=list)  # what in them could not be used


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    graph: Graph  # with the held-out links of an official split, too
    statistics: GraphStatistics
    fingerprint: str  # of all that a result can depend on
    labels: Ints | None  # [nodes] class numbers; -1 for none
    official: Split | None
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
        official: Split | None = None,
        own: OwnData | None = None,
    ) -> "Dataset":
        """`rows` are as the source lists them: directed, perhaps with repeats and self-loops."""
        check_size(graph.num_nodes, len(graph.links))
        own, statistics = own or OwnData(), describe_graph(graph, rows, labels)
        return cls(
            name, graph, statistics, _fingerprint(graph, official, own), labels, official, own
        )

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
        graph = Graph.from_rows(num_nodes, rows, features)
        return cls.of(name, graph, rows, labels, own=OwnData(node_ids))

    @classmethod
    def of_split(
        cls,
        name: str,
        split: Split,
        train_rows: Pairs,
        labels: Ints | None = None,
        own: OwnData | None = None,
    ) -> "Dataset":
        """A dataset whose held-out pairs are used exactly as they are given."""
        rows = np.concatenate([train_rows, split.valid.positives, split.test.positives])
        links = Graph.from_rows(split.train.num_nodes, rows).links
        graph = replace(split.train, links=links, given_negatives=None)
        return cls.of(name, graph, rows, labels, split, own)

    @cached_property
    def names(self) -> NodeNames:
        ids = self.own.node_ids or [str(node) for node in range(self.graph.num_nodes)]
        return NodeNames(ids, self.graph.first_side)


def check_size(nodes: int, links: int) -> None:
    for count, kind, limit in ((nodes, "nodes", MAX_NODES), (links, "links", MAX_LINKS)):
        if count > limit:
            raise InputError(f"it claims {count:,} {kind}; the limit is {limit:,}")


def _fingerprint(graph: Graph, official: Split | None, own: OwnData) -> str:
    """The order and the direction of the graph's rows do not count."""
    shape = None if graph.features is None else graph.features.shape
    header: list[object] = [graph.num_nodes, len(graph.links), shape, own.node_ids]
    extras: dict[str, Array | None] = {"times": own.times, "filtered": own.filtered}
    if graph.first_side:
        extras["first_side"] = np.array([graph.first_side])
    if official:
        extras |= {"train": official.train.links, "given": official.train.given_negatives}
        for part, held_out in (("valid", official.valid), ("test", official.test)):
            extras |= {part: held_out.positives, f"{part}_negatives": held_out.negatives}
    header += [(key, array.shape) for key, array in extras.items() if array is not None]
    digest = hashlib.sha256(json.dumps(header).encode())
    parts = [(graph.links, "<i8"), (graph.features, "<f4"), *((a, "<i4") for a in extras.values())]
    for array, dtype in parts:
        for rows in [] if array is None else chunks(array, _ROWS_HASHED_AT_ONCE):
            digest.update(np.ascontiguousarray(rows, dtype).data)
    return digest.hexdigest()[:16]
