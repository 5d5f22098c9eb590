"""A user's graph in one file or object: from its table to its edges and nodes, and to a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from lpcli.arrays import Floats, Pairs
from lpcli.data.dataset import Dataset, OwnData
from lpcli.data.events import Events
from lpcli.data.graph import Graph
from lpcli.data.own import values
from lpcli.data.own.attributes import Attributes, split_off_key
from lpcli.data.own.ends import find_column
from lpcli.data.own.graph_file import GraphFile
from lpcli.data.own.link_kinds import (
    declared_direction,
    direction_hints,
    direction_warnings,
    require_direction,
    row_weights,
    weight_warnings,
)
from lpcli.data.own.node_features import with_features
from lpcli.data.own.nodes import Nodes, read_nodes
from lpcli.data.own.pair_rows import PairRows, read_pairs, require_certain_header, require_one_kind
from lpcli.data.own.reading import FILE_OPTIONS, NodeFiles, Reading
from lpcli.data.own.signs import find_signs
from lpcli.data.own.time_column import find_time, read_times, time_notes
from lpcli.errors import InputError


@dataclass(frozen=True, eq=False)
class Edges:
    """The rows that are links, in their order, with their repeats and self-loops."""

    pairs: Pairs  # source and target, as node numbers
    weights: Floats | None
    times: Floats | None  # in the file's own unit, or in seconds if they are dates
    filtered: Pairs | None  # the rows under the least weight; -1 for an id that only they have
    declared_direction: bool | None  # what the file says of it


def read_edges(
    file: GraphFile, reading: Reading, files: NodeFiles, given: Sequence[Attributes] = ()
) -> tuple[Edges, Nodes, OwnData]:
    """Read the typed edges and nodes, with what there is to say about the reading.

    `given` are attributes that came with a graph from Python.
    """
    rows = read_pairs(file.table, reading)
    declared = declared_direction(replace(file, table=rows.table))
    require_direction(rows.table.path, declared, reading)
    require_certain_header(rows)
    if reading.bipartite is None:
        require_one_kind(rows)
    table = rows.table
    weight = find_column(table, reading.weight) if reading.weight else None
    time = find_time(rows, reading)
    uses = {
        column: use for column, use in ((weight, "weight"), (time, "time")) if column is not None
    }
    sentences, warnings = [rows.describe(uses), *time_notes(rows, time, reading), *file.notes], []
    filters = reading.min_weight is not None
    if signs := find_signs(table, [*rows.ends, *(c for c in uses if filters or c != weight)]):
        if not filters:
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
    times = None if time is None else read_times(rows, time, reading)
    filtered = None if weak is None else weak.numbered(nodes.names)
    edges = Edges(rows.numbered(nodes.names), weights, times, filtered, declared)
    own = OwnData(
        end_names=rows.end_names,
        notes=[" ".join(sentences)],
        warnings=warnings,
        dates=time is not None and not values.all_numbers(rows.table, time),
        reading={k: v for k, v in reading.reading_options.items() if k not in FILE_OPTIONS},
    )
    return edges, nodes, own


def dataset_of(name: str, edges: Edges, nodes: Nodes, own: OwnData, reading: Reading) -> Dataset:
    """Make the graph of the edges, with their direction and weights if those were asked for."""
    size, first_side = len(nodes.names.ids), nodes.names.first_side
    graph = Graph.from_rows(size, edges.pairs, None, first_side, reading.is_directed)
    if not len(graph.links):
        raise InputError(f"{name} has only self-loops, and so no link to predict.")
    graph = _with_weights_and_times(graph, edges, reading.is_weighted)
    if edges.filtered is not None:
        own = replace(own, filtered=_filtered_links(graph, edges.filtered))
    graph, own = with_features(graph, nodes, own)
    dataset = Dataset.of(name, graph, edges.pairs, nodes.labels(), own=own)
    counts, (links_note, *other_notes) = dataset.statistics, own.notes
    hints = direction_hints(edges.declared_direction, counts, reading)
    own = replace(
        own,
        notes=[" ".join([links_note, *hints]), *other_notes],
        warnings=[*own.warnings, *direction_warnings(counts), *weight_warnings(graph)],
    )
    return replace(dataset, own=own)


def _with_weights_and_times(graph: Graph, edges: Edges, weighted: bool) -> Graph:
    """Weights that are all equal say nothing, and are left out."""
    rows, weights = edges.pairs, edges.weights if weighted else None
    if edges.times is not None:
        weights = weights if weights is not None and np.ptp(weights) else None
        events = Events.in_order(graph.oriented(rows), edges.times, weights)
        return replace(graph, events=events) if weights is None else graph.with_events(events)
    if weights is None:
        return graph
    summed = graph.with_rows(rows, row_weights(graph, rows, weights))
    return summed if np.ptp(np.asarray(summed.weights)) else graph


def _hint_at_sides(rows: PairRows) -> list[str]:
    sources, targets = (ids.dictionary for ids in rows.ids)
    apart = (
        min(len(sources), len(targets)) > 1
        and not pc.any(pc.is_in(sources[:10_000], targets[:10_000])).as_py()
    )
    if apart and not pc.any(pc.is_in(sources, targets)).as_py():
        return ["No id is in both columns; for two kinds of node, give --bipartite."]
    return []


def _filtered_links(graph: Graph, pairs: Pairs) -> Pairs:
    pairs = pairs[(pairs >= 0).all(axis=1)]
    return graph.with_rows(pairs[~graph.has_links(pairs)]).links
