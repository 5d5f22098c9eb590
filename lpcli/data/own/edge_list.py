"""A user's graph in one file or object: from its table to its edges and nodes, and to a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.data.dataset import Dataset, OwnData
from lpcli.data.graph import Graph
from lpcli.data.own import values
from lpcli.data.own.attributes import Attributes, split_off_key
from lpcli.data.own.ends import find_column
from lpcli.data.own.graph_file import GraphFile
from lpcli.data.own.node_features import with_features
from lpcli.data.own.nodes import Nodes, read_nodes
from lpcli.data.own.pair_rows import PairRows, read_pairs, require_certain_header, require_one_kind
from lpcli.data.own.reading import NodeFiles, Reading
from lpcli.data.own.signs import find_signs
from lpcli.errors import InputError


@dataclass(frozen=True, eq=False)
class Edges:
    """The rows that are links, in their order, with their repeats and self-loops."""

    pairs: Pairs  # source and target, as node numbers
    weights: Floats | None
    times: Floats | None  # in the file's own unit, or in seconds if they are dates
    filtered: Pairs | None  # the rows under the least weight; -1 for an id that only they have


def read_edges(
    file: GraphFile, reading: Reading, files: NodeFiles, given: Sequence[Attributes] = ()
) -> tuple[Edges, Nodes, OwnData]:
    """Read the typed edges and nodes, with what there is to say about the reading.

    `given` are attributes that came with a graph from Python.
    """
    rows = read_pairs(file.table, reading)
    require_certain_header(rows)
    if reading.bipartite is None:
        require_one_kind(rows)
    table = rows.table
    weight, time = (find_column(table, c) if c else None for c in (reading.weight, reading.time))
    uses = {
        column: use for column, use in ((weight, "weight"), (time, "time")) if column is not None
    }
    sentences, warnings = [rows.describe(uses), *file.notes], []
    if signs := find_signs(table, [*rows.ends, *uses]):
        if weight is None:
            raise InputError(f"{table.path}: {signs.doubt}. {signs.options}")
        warnings.append(f"{table.path.name}: {signs.doubt}, but only --weight drops any.")

    weights, weak = None if weight is None else values.numbers(table, weight), None
    if weights is not None and reading.min_weight is not None:
        if not (strong := weights >= reading.min_weight).any():
            raise InputError(f"no row of {table.path} reaches --min-weight. Lower it.")
        rows, weak, weights = rows.rows(strong), rows.rows(~strong), weights[strong]
        sentences.append(f"Rows under the weight {reading.min_weight:g}: {(~strong).sum():,}.")
    sentences += _hint_at_sides(rows) if reading.bipartite is None else []

    inside = [
        split_off_key(attributes, 0, side if reading.bipartite else None)
        for side, attributes in enumerate(file.attributes)
        if attributes
    ]
    sources, targets = (
        [ids.dictionary, more] for ids, more in zip(rows.ids, file.nodes, strict=True)
    )
    nodes = read_nodes(sources, targets, files, reading, [*given, *inside])
    times = None if time is None else values.times(rows.table, time)
    filtered = None if weak is None else weak.numbered(nodes.names)
    edges = Edges(rows.numbered(nodes.names), weights, times, filtered)
    return (
        edges,
        nodes,
        OwnData(end_names=rows.end_names, notes=[" ".join(sentences)], warnings=warnings),
    )


def dataset_of(name: str, edges: Edges, nodes: Nodes, own: OwnData) -> Dataset:
    """The undirected, simple graph of the edges."""
    graph = Graph.from_rows(len(nodes.names.ids), edges.pairs, None, nodes.names.first_side)
    if not len(graph.links):
        raise InputError(f"{name} has only self-loops, and so no link to predict.")
    own = replace(
        own,
        times=None if edges.times is None else _first_times(graph, edges.pairs, edges.times),
        filtered=None if edges.filtered is None else _filtered_links(graph, edges.filtered),
    )
    graph, own = with_features(graph, nodes, own)
    return Dataset.of(name, graph, edges.pairs, nodes.labels(), own=own)


def _hint_at_sides(rows: PairRows) -> list[str]:
    sources, targets = (ids.dictionary for ids in rows.ids)
    apart = (
        min(len(sources), len(targets)) > 1
        and not pc.any(pc.is_in(sources[:10_000], targets[:10_000])).as_py()
    )
    if apart and not pc.any(pc.is_in(sources, targets)).as_py():
        return ["No id is in both columns; for two kinds of node, give --bipartite."]
    return []


def _first_times(graph: Graph, pairs: Ints, times: Floats) -> Ints:
    """For each link, the rank of the earliest time at which a row has it."""
    proper = pairs[:, 0] != pairs[:, 1]
    first = np.full(len(graph.links), np.inf)
    np.minimum.at(first, graph.positions(pairs[proper]), times[proper])
    return np.unique(first, return_inverse=True)[1]


def _filtered_links(graph: Graph, pairs: Pairs) -> Pairs:
    pairs = pairs[(pairs >= 0).all(axis=1)]
    return Graph.from_rows(graph.num_nodes, pairs[~graph.has_links(pairs)]).links
