"""A user's graph in one file or object: from its table of links and its nodes to a dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lpcli.arrays import Array, Floats, Pairs
from lpcli.errors import InputError
from lpcli.graph.copies import copied_relations, describe_copies
from lpcli.graph.events import Events
from lpcli.graph.graph import Graph
from lpcli.graph.node_names import Ids
from lpcli.graph.typed_graph import TypedGraph
from lpcli.io.attributes.attribute_files import Attributes, split_off_ids
from lpcli.io.attributes.degree_columns import LinkRows, link_row_sets
from lpcli.io.attributes.node_features import with_features
from lpcli.io.attributes.nodes import Nodes, read_nodes
from lpcli.io.formats.graph_file import GraphFile
from lpcli.io.links.direction_and_weights import (
    direction_hints,
    direction_warnings,
    row_weights,
    weight_warnings,
)
from lpcli.io.links.link_table import LinkTable, first_links, read_link_table
from lpcli.io.reading import NodeFiles, Reading
from lpcli.io.typed_links import both_ways, empty_graph, with_relations
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.own_data import OwnData
from lpcli.tasks.protocol import RowMeaning

_RANDOM_ORDER_NOTE = "Without times, --repeats takes the rows as events in a random order."
_BOTH_WAYS_NOTE = "The rows have no direction, so each gives a typed link both ways."


def read_dataset(
    name: str,
    file: GraphFile,
    reading: Reading,
    node_files: NodeFiles,
    given_attributes: Sequence[Attributes] = (),
    row_meaning: RowMeaning = "links",
) -> Dataset:
    """Make the dataset of a parsed file, with the direction, weights and times that it should have.

    Args:
        given_attributes: Those that came with a graph from Python.
        row_meaning: Events without times are put in a random order. With labelled pairs, an id
            that is only in rows under the least weight is a node too.
    """
    table = read_link_table(file, reading)
    names_nodes = np.ones_like(table.is_link) if row_meaning == "labelled pairs" else table.is_link
    nodes = _read_nodes(file, table, names_nodes, reading, node_files, given_attributes)
    all_rows = table.rows.numbered(nodes.names)
    rows = _select_rows(all_rows, table.is_link)
    weights = None if table.weights is None else _select_rows(table.weights, table.is_link)
    times = None if table.times is None else _select_rows(table.times.values, table.is_link)
    notes = [*table.notes]

    graph, nodes = empty_graph(nodes, reading, rows)
    has_no_direction = False in (reading.directed, table.declared_direction)
    link_options = reading.link_options
    if isinstance(graph, TypedGraph) and has_no_direction and not graph.bipartite:
        link_options["directed"] = False  # so that later rows are read alike
        rows = both_ways(graph, rows)
        graph = graph.admitting(rows)
        weights, times = (None if each is None else np.tile(each, 2) for each in (weights, times))
        notes.append(_BOTH_WAYS_NOTE)
    graph = graph.on_same_nodes(rows)
    if not len(graph.links):
        raise InputError(f"{name} has only self-loops, and so no link to predict.")
    used_weights = weights if reading.is_weighted else None
    order_is_random = row_meaning == "events" and times is None
    if order_is_random:
        times = _random_order(name, graph, rows, used_weights)
        notes.append(_RANDOM_ORDER_NOTE)
    graph = with_weights_and_times(graph, rows, used_weights, times)

    own = OwnData(
        end_names=table.rows.end_names,
        time_column=table.time_column,
        first_links=first_links(table.rows, table.weights, table.times, table.is_link),
        notes=[" ".join(notes)],
        warnings=table.warnings,
        reading=link_options,
        order_is_random=order_is_random,
    )
    if table.times is not None:
        own = replace(own, dates=table.times.are_dates, time_origin=table.times.origin)
    row_sets = link_row_sets(graph, rows, weights)
    if reading.min_weight is not None:
        own = _with_filtered_rows(own, graph, table, all_rows)
        row_sets.append(LinkRows(table.rows.node_numbers(nodes.names), table.weights))
    is_in_a_row = None
    if row_meaning == "labelled pairs":
        is_in_a_row = np.bincount(graph.nodes_of(all_rows).ravel(), minlength=graph.num_nodes) > 0
    graph, own = with_features(graph, nodes, own, row_sets, is_in_a_row)

    dataset = Dataset.from_graph(name, graph, rows, nodes.labels(), own=own)
    links_note, *other_notes = own.notes
    hints = direction_hints(table.declared_direction, dataset.statistics, reading)
    own = replace(
        own,
        notes=[" ".join([links_note, *hints]), *other_notes],
        warnings=[*own.warnings, *direction_warnings(dataset.statistics), *weight_warnings(graph)],
    )
    return replace(dataset, own=own)


def with_weights_and_times(
    graph: Graph, rows: Pairs, weights: Floats | None, times: Floats | None
) -> Graph:
    """Give the graph of these rows their weights and their times.

    Weights that are all equal say nothing, and are left out.
    """
    if times is not None:
        if weights is not None and not np.ptp(weights):
            weights = None
        events = Events.in_order(graph.oriented(rows), times, weights)
        return replace(graph, events=events) if weights is None else graph.with_events(events)
    if weights is None:
        return graph
    summed = graph.on_same_nodes(rows, row_weights(graph, rows, weights))
    return summed if np.ptp(np.asarray(summed.weights)) else graph


def _random_order(name: str, graph: Graph, rows: Pairs, weights: Floats | None) -> Floats:
    """Give each row a random place, which does not depend on its place in the file.

    Raises:
        InputError: If no pair comes twice, so that nothing could be learned about repeats, or if
            a row's copy under another relation would give it away.
    """
    if np.count_nonzero(rows[:, 0] != rows[:, 1]) == len(graph.links):
        raise InputError(
            f"--repeats needs times or pairs that come twice, and {name} has neither. If it has "
            "times, name their column with --time."
        )
    if isinstance(graph, TypedGraph) and (copies := copied_relations(graph)):
        raise InputError(
            f"in {name}, {describe_copies(graph, copies)[0]}, so a random split of its rows would "
            "give held-out links away. Leave out --repeats, or name a column with --time."
        )
    keys = [graph.positions(rows)] if weights is None else [weights, graph.positions(rows)]
    places = np.empty(len(rows))
    places[np.lexsort(keys)] = np.random.RandomState(0).permutation(len(rows))
    return places


def _read_nodes(
    file: GraphFile,
    table: LinkTable,
    names_nodes: Array,
    reading: Reading,
    node_files: NodeFiles,
    given_attributes: Sequence[Attributes],
) -> Nodes:
    """Gather the nodes and relations of the rows in a mask, and any nodes that the file lists."""
    in_file = [
        split_off_ids(attributes, 0, side if reading.bipartite else None)
        for side, attributes in enumerate(file.attributes)
        if attributes
    ]
    sources, targets = (
        [_ids_in_links(ids, names_nodes), listed]
        for ids, listed in zip(table.rows.ids, file.nodes, strict=True)
    )
    nodes = read_nodes(sources, targets, node_files, reading, [*given_attributes, *in_file])
    if not reading.is_typed:
        return nodes
    return with_relations(nodes, [_ids_in_links(table.rows.relations, names_nodes)])


def _ids_in_links(ids: Ids, is_link: Array) -> Ids:
    """List the distinct ids of one end, without those that only rows under --min-weight have."""
    if is_link.all():
        return ids.dictionary
    rows_per_id = np.bincount(np.asarray(ids.indices)[is_link], minlength=len(ids.dictionary))
    return ids.dictionary.filter(rows_per_id > 0)


def _select_rows(values: Array, mask: Array) -> Array:
    """Select rows by a mask, without a copy if it selects them all."""
    return values if mask.all() else values[mask]


def _with_filtered_rows(own: OwnData, graph: Graph, table: LinkTable, all_rows: Pairs) -> OwnData:
    """Remember the rows under --min-weight that join two nodes of the graph, with their times."""
    is_filtered = ~table.is_link & (all_rows >= 0).all(axis=1)
    pairs = all_rows[is_filtered]
    own = replace(own, filtered=graph.on_same_nodes(pairs[~graph.has_links(pairs)]).links)
    if table.times is None or not len(pairs):
        return own
    events = Events.in_order(graph.oriented(pairs), table.times.values[is_filtered])
    return replace(own, filtered_events=events)
