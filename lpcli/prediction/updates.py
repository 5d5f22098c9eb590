"""Adding new links, nodes and attributes to a dataset, which are read as its own were."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack, issparse, vstack

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.errors import InputError
from lpcli.graph.events import Events
from lpcli.graph.graph import Features, Graph
from lpcli.graph.node_names import NodeNames
from lpcli.graph.typed_graph import TypedGraph
from lpcli.io.attributes.attribute_files import Attributes, split_off_ids
from lpcli.io.attributes.encoders import ColumnEncoder, encoders_from_arrays
from lpcli.io.known_pairs import require_known_relations, with_relation_column
from lpcli.io.links.pair_reading import read_pairs
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.reading import Reading
from lpcli.io.tables import values
from lpcli.io.tables.column_options import find_column
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.times import read_times
from lpcli.io.tables.vocabulary import NODE_KEYS, name_key
from lpcli.io.typed_links import both_ways, read_node_types, with_node_types
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.own_data import OwnData
from lpcli.wording import some


class NewLinks(NamedTuple):
    """The rows of a table of new links.

    Attributes:
        is_link: [rows] False for the rows under the least weight.
        weights: [rows], if the dataset has weights.
        times: [rows] on the dataset's clock, if it has times.
    """

    rows: PairRows
    is_link: Array
    weights: Floats | None
    times: Floats | None


def update_reading(dataset: Dataset, options: Mapping[str, Any]) -> Reading:
    """Give the options for reading new links: the dataset's own columns, and then `options`."""
    stored = dataset.own.reading
    kept = ("weight", "min_weight", "time", "time_format", "source", "target")
    own_options = {key: stored[key] for key in kept if key in stored}
    own_options |= {"bipartite": dataset.graph.bipartite, "layout": "edges"}
    # A few new rows need not look like times, so the column is the one that was found at first.
    if dataset.own.time_column:
        own_options.setdefault("time", dataset.own.time_column)
    return Reading.parse(own_options | dict(options), "option")


def read_new_links(dataset: Dataset, table: FileTable, reading: Reading) -> NewLinks:
    """Read a table of links, which must have whatever weights and times the dataset has."""
    graph = dataset.graph
    rows = read_pairs(table, with_relation_column(table, dataset, reading), dataset.own.end_names)
    require_known_relations(rows, dataset)
    table = rows.table
    if len(rows.lines_without_id):
        where = f"{table.path}, {table.unit} {rows.lines_without_id[0]}"
        raise InputError(f"{where}: expected two node ids, but one is empty.")

    weights = None
    is_link = np.ones(table.num_rows, bool)
    if reading.weight:
        weights = values.numbers(table, find_column(table, reading.weight))
        if reading.min_weight is not None:
            is_link = weights >= reading.min_weight
    elif graph.weights is not None:
        raise InputError("the graph has weights. Name the new links' column with weight=.")

    times: Floats | None = None
    if dataset.own.order_is_random:  # so the new rows take random places among the old
        random = np.random.RandomState(len(graph.timeline))
        times = random.uniform(0, graph.timeline.times[-1], table.num_rows)
    elif graph.events is not None:
        if not reading.time:
            raise InputError("the graph has times. Name the new links' column with time=.")
        read = read_times(table, find_column(table, reading.time), reading.time_format)
        if read.are_dates != dataset.own.dates:
            kind = "dates" if dataset.own.dates else "numbers"
            raise InputError(f"{table.path}: the graph's times are {kind}, so give {kind}.")
        times = read.values + (read.origin - dataset.own.time_origin)
    return NewLinks(rows, is_link, None if graph.weights is None else weights, times)


def read_new_attributes(dataset: Dataset, table: FileTable, side: int | None) -> Attributes:
    """Read a table of attributes with the columns that the model was trained on.

    Its ids are in the first other column, unless a later one is called `id` or the like.
    """
    encoders = [encoder for encoder in _encoders(dataset) if encoder.columns]
    type_column = dataset.own.reading.get("node_type")
    if not (encoders or type_column):
        raise InputError("the model was trained without a table of attributes, so it takes none.")
    if not table.header:
        table = table.with_first_row_as_header()
    if side is None:
        sides = {each.side for each in encoders if set(each.columns) <= set(table.names)}
        side = sides.pop() if len(sides) == 1 else None
    if side is None and dataset.graph.bipartite:
        raise InputError("say whose attributes these are, with source_features or target_features.")
    needed = [name for each in encoders if each.side in (None, side) for name in each.columns]
    needed += [name for name in table.names if name.lower() == str(type_column).lower()]
    lacking = [name for name in needed if name not in table.names]
    if lacking or not needed:
        problem = (
            f"lacks {some(lacking)}"
            if lacking
            else "describes the side of the graph that had no attributes"
        )
        raise InputError(
            f"{table.path} must have the attributes that the model was trained with, but {problem}."
        )

    others = [column for column, name in enumerate(table.names) if name not in needed]
    if not others:
        raise InputError(f"{table.path} needs a column of node ids.")
    id_keys = {*NODE_KEYS, *map(name_key, dataset.own.end_names)} - {"name"}
    named = [column for column in others if name_key(table.names[column]) in id_keys]
    attributes = split_off_ids(table, (named or others)[0], side)
    if "" in attributes.ids:
        raise InputError(f"{attributes.at(attributes.ids.index(''))}: the id is empty.")
    return attributes


def updated_dataset(
    dataset: Dataset,
    links: NewLinks | None,
    attributes: Sequence[Attributes],
    is_labelled: bool = False,
) -> Dataset:
    """Make the dataset that has the new links and attributes too, with the nodes that they name.

    Args:
        is_labelled: Whether the rows under the least weight are negatives, whose ids are nodes too.
    """
    old_names = dataset.names
    ids: list[list[Any]] = [[old_names.of_side(0)], [old_names.of_side(1)]]
    if links:
        for side, column in enumerate(links.rows.ids):
            ids[side].append(column.filter(links.is_link | is_labelled).dictionary_decode())
    for table in attributes:
        ids[table.side or 0].append(table.ids)
    names, numbers = _in_old_order(
        old_names, NodeNames.from_ids(ids[0], ids[1], dataset.graph.bipartite)
    )
    names = replace(names, relations=old_names.relations)

    empty = _empty_graph(dataset, names, numbers, attributes)
    new_pairs = links.rows.numbered(names) if links else empty.links
    has_no_direction = dataset.own.reading.get("directed") is False and not empty.bipartite
    if links and isinstance(empty, TypedGraph) and has_no_direction:
        new_pairs = both_ways(empty, new_pairs)
        columns = (None if each is None else np.tile(each, 2) for each in links[1:])
        links = NewLinks(links.rows, *columns)  # type: ignore[arg-type]
    graph = _joined_graph(empty, dataset.graph, numbers, links, new_pairs)
    if isinstance(graph, TypedGraph):
        graph = graph.admitting(graph.links)
    was_newcomer = np.ones(graph.num_nodes, bool)
    was_newcomer[numbers] = dataset.graph.is_newcomer
    is_newcomer = was_newcomer & (graph.degrees == 0)
    graph = replace(
        graph,
        features=_joined_features(dataset, graph, names, numbers, attributes),
        newcomers=is_newcomer if is_newcomer.any() else None,
    )

    own = _with_filtered_rows(dataset, graph, numbers, links, new_pairs)
    titles = None
    if own.node_titles:
        titles = np.full(graph.num_nodes, "", object)
        titles[numbers] = own.node_titles
    own = replace(
        own,
        node_ids=list(names.ids),
        node_titles=None if titles is None else titles.tolist(),
        period_starts=None,
    )
    rows = graph.events.pairs if graph.events else graph.links
    return Dataset.from_graph(dataset.name, graph, rows, own=own)


def _in_old_order(old: NodeNames, by_id: NodeNames) -> tuple[NodeNames, Ints]:
    """Number all nodes so that the old ones keep their order, and give those their new numbers.

    A user's graph is in the order of its ids, as `by_id` is. In any other, new nodes come last.
    """
    sides = (0,) if old.first_side is None else (0, 1)
    numbers = np.concatenate([by_id.numbers(old.of_side(side), side) for side in sides])
    if (np.diff(numbers) > 0).all():
        return by_id, numbers
    places = np.arange(len(by_id.ids)) + len(numbers)
    places[numbers] = np.arange(len(numbers))
    is_target = np.arange(len(places)) >= (by_id.first_side or len(places))
    order = np.lexsort([places, is_target])
    names = NodeNames([by_id.ids[node] for node in order.tolist()], by_id.first_side)
    return names, np.argsort(order)[numbers]


def _empty_graph(
    dataset: Dataset, names: NodeNames, numbers: Ints, attributes: Sequence[Attributes]
) -> Graph:
    """Make a graph of the dataset's kind on all the nodes. The old nodes have these `numbers`."""
    old = dataset.graph
    empty = Graph.empty(len(names.ids), None, names.first_side, old.directed)
    if not isinstance(old, TypedGraph):
        return empty
    if not old.relations.has_node_types:
        return TypedGraph.on_nodes_of(empty, old.relations)
    type_of_node = np.full(empty.num_nodes, "", object)
    type_of_node[numbers] = np.array(old.relations.type_names, object)[old.declared_types]
    read_node_types(attributes, names, dataset.own.reading["node_type"], type_of_node)
    return TypedGraph.on_nodes_of(empty, *with_node_types(old.relations, type_of_node))


def _joined_graph(
    empty: Graph, old: Graph, numbers: Ints, links: NewLinks | None, new_pairs: Pairs
) -> Graph:
    """Put the old links, whose nodes now have these `numbers`, and the new ones on the nodes."""
    old_pairs = old.events.pairs if old.events else old.links
    pairs = old.renumbered(old_pairs, numbers, empty.num_nodes).astype(np.int64)
    weights = old.events.weights if old.events else old.weights
    times = old.events.times if old.events else None
    if links:
        pairs = np.concatenate([pairs, new_pairs[links.is_link]])
        if weights is not None and links.weights is not None:
            weights = np.concatenate([weights, links.weights[links.is_link]])
        if times is not None and links.times is not None:
            times = np.concatenate([times, links.times[links.is_link]])
    if times is None:
        return empty.on_same_nodes(pairs, weights)
    return empty.with_events(Events.in_order(empty.oriented(pairs), times, weights))


def _with_filtered_rows(
    dataset: Dataset, graph: Graph, numbers: Ints, links: NewLinks | None, new_pairs: Pairs
) -> OwnData:
    """Number the old rows under the least weight anew, and add the new such rows."""
    own = dataset.own
    renumbered = partial(dataset.graph.renumbered, new_nodes=numbers, num_nodes=graph.num_nodes)
    is_filtered = (new_pairs >= 0).all(axis=1) & (~links.is_link if links else False)
    if own.filtered is None and not is_filtered.any():
        return own
    old_pairs = graph.links[:0] if own.filtered is None else renumbered(own.filtered)
    pairs = np.concatenate([old_pairs, new_pairs[is_filtered]], dtype=np.int64)
    own = replace(own, filtered=graph.on_same_nodes(pairs[~graph.has_links(pairs)]).links)
    if graph.events is None or own.filtered_times_are_lost or own.order_is_random:
        return own
    old = own.filtered_events or Events(graph.links[:0], np.zeros(0))
    pairs = np.concatenate([renumbered(old.pairs), new_pairs[is_filtered]])
    new_times = links.times[is_filtered] if links and links.times is not None else np.zeros(0)
    events = Events.in_order(graph.oriented(pairs), np.concatenate([old.times, new_times]))
    return replace(own, filtered_events=events if len(events) else None)


def _joined_features(
    dataset: Dataset,
    graph: Graph,
    names: NodeNames,
    numbers: Ints,
    attributes: Sequence[Attributes],
) -> Features | None:
    """Give each node the features of its new attributes, or else those that it had.

    A new node without attributes gets what a node without a row got in training.
    """
    old = dataset.graph.features
    if old is None:
        return None
    num_old = old.shape[0]
    unnamed = ColumnEncoder("matrix", [], None, {"divisors": np.ones(old.shape[1])})
    is_source = graph.is_source(np.arange(graph.num_nodes))
    blocks = []
    start = 0
    for encoder in _encoders(dataset) or [unnamed]:
        blank = _encode_blank_row(encoder)
        stop = start + blank.shape[1]
        parts = [old[:, start:stop], blank, np.zeros(blank.shape, np.float32)]
        rows = np.full(graph.num_nodes, num_old)
        if encoder.side is not None:
            rows[is_source == bool(encoder.side)] = num_old + 1  # the other side has zeros
        rows[numbers] = np.arange(num_old)
        for given in attributes:
            if given.table and encoder.columns and encoder.side in (None, given.side):
                first_row = sum(part.shape[0] for part in parts)
                rows[given.row_nodes(names)] = first_row + np.arange(len(given.ids))
                parts.append(encoder.encode(given.table))
        if issparse(old):
            blocks.append(vstack([csr_array(part) for part in parts], format="csr")[rows])
        else:
            blocks.append(np.vstack([_dense(part) for part in parts])[rows])
        start = stop
    if not issparse(old):
        return np.hstack(blocks, dtype=np.float32) + np.float32(0)  # -0 and 0 hash alike
    joined = csr_array(hstack(blocks), dtype=np.float32)
    joined.sort_indices()
    return joined


def _encode_blank_row(encoder: ColumnEncoder) -> Any:
    """Compute the [1, width] features of a node for which every value is missing."""
    if not encoder.columns:
        return np.zeros((1, len(encoder.fitted["divisors"])), np.float32)
    columns = [pa.nulls(1, pa.string())] * len(encoder.columns)
    return encoder.encode(FileTable(Path(), columns, np.ones(1, np.int64), encoder.columns))


def _dense(block: Any) -> Floats:
    """Turn a block of features into a dense array."""
    return np.asarray(block.toarray() if issparse(block) else block)


def _encoders(dataset: Dataset) -> list[ColumnEncoder]:
    """List the encoders that made the dataset's features, in their order."""
    return encoders_from_arrays(dataset.own.encoding or {})
