"""A file of pairs of a dataset's nodes: those to score, or another program's scores."""

import logging
from pathlib import Path

import numpy as np

from lpcli.arrays import Pairs
from lpcli.errors import InputError, unknown
from lpcli.io.formats.registry import open_graph
from lpcli.io.links.pair_reading import read_pairs
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.links.relation_column import find_known_relations
from lpcli.io.questions import without_options
from lpcli.io.reading import Reading
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.vocabulary import find_named_ends, name_key
from lpcli.tasks.dataset import Dataset
from lpcli.wording import plural

log = logging.getLogger(__name__)

_SIDES = ("source", "target")


def read_known_pairs(
    path: Path, dataset: Dataset, encoding: str | None, value_name: str = ""
) -> tuple[PairRows, Pairs]:
    """Read a file of pairs of the dataset's nodes. A header says which end is which.

    Args:
        value_name: A column that the caller goes on to read, so that it is not called ignored.

    Returns:
        The file's rows, and the same as [rows, 2] node numbers.
    """
    options = {"encoding": encoding, "bipartite": dataset.graph.bipartite, "layout": "edges"}
    reading = Reading.parse(options, "option")
    with without_options():
        table = open_graph(path, reading).table
    rows = read_asked_pairs(table, dataset, reading)
    _refuse_unknown_ids(rows, rows.node_numbers(dataset.names), dataset)
    require_known_relations(rows, dataset)
    pairs = rows.numbered(dataset.names)

    value_column = _find_value_column(rows, value_name) if value_name else None
    uses = {} if value_column is None else {value_column: value_name}
    log.info("%s: %s. %s", path.name, plural(len(pairs), "pair"), rows.describe(uses))
    return rows, pairs


def read_asked_pairs(table: FileTable, dataset: Dataset, reading: Reading) -> PairRows:
    """Find the two ends of a table of pairs and, for a typed graph, any column of relations."""
    with without_options():
        rows = read_pairs(
            table, with_relation_column(table, dataset, reading), dataset.own.end_names
        )
    if len(rows.lines_without_id):  # the results must line up with the rows that were asked about
        where = f"{table.path}, {rows.table.unit} {rows.lines_without_id[0]}"
        raise InputError(f"{where}: expected two node ids, but one is empty.")
    _require_clear_sides(rows, dataset)
    return rows


def with_relation_column(table: FileTable, dataset: Dataset, reading: Reading) -> Reading:
    """Add to the options the column of a table that has a typed graph's relations, if one has."""
    relations = dataset.graph.relation_names
    if not relations or reading.relation:
        return reading
    column = find_known_relations(table, relations, dataset.own.reading.get("relation"))
    if column is None:
        return reading
    header = table.header or table.row(0)
    is_named = header[column] in ("relation", dataset.own.reading.get("relation"))
    by_name = is_named and not header[column].isdecimal()
    return reading.model_copy(update={"relation": header[column] if by_name else str(column + 1)})


def require_known_relations(rows: PairRows, dataset: Dataset) -> None:
    """Raise an InputError unless each row names one of the graph's relations, if it has any."""
    relations = dataset.graph.relation_names
    if not relations:
        return
    if rows.relation is None:
        raise InputError(f"{rows.table.path} needs a column of relations, such as {relations[0]}.")
    is_unknown = dataset.names.relation_numbers(rows.relations.dictionary) < 0
    if is_unknown.any():
        row = int(is_unknown[rows.relations.indices].argmax())
        name = rows.relations[row].as_py()
        raise InputError(f"{rows.table.at(row)}: {unknown('relation', name, relations)}")


def other_columns(rows: PairRows) -> dict[str, list[str]]:
    """Read the columns beside the ends and the relation as text, under their names or numbers."""
    table = rows.table
    columns: dict[str, list[str]] = {}
    for column in range(table.num_columns):
        name = table.header[column] if table.header else ""
        if not name or name in columns:
            name = f"{name or 'column'}_{column + 1}"
        if column not in (*rows.ends, rows.relation):
            columns[name] = table.text(column).to_pylist()
    return columns


def _find_value_column(rows: PairRows, name: str) -> int | None:
    """Find the column of this name or, without a header, the third. None if there is none."""
    if rows.table.header:
        return rows.column(name)
    return 2 if rows.table.num_columns > 2 else None


def _refuse_unknown_ids(rows: PairRows, pairs: Pairs, dataset: Dataset) -> None:
    """Raise an InputError for the first id that is no node, which `pairs` marks with -1."""
    strangers = np.argwhere(pairs < 0)
    if not len(strangers):
        return
    row, side = strangers[0].tolist()
    kind = _SIDES[side] if dataset.graph.bipartite else "node"
    message = f"{rows.table.at(row)}: {dataset.name} has no {kind} '{rows.ids[side][row]}'."
    if row == 0 and not rows.certain_header:
        message += " If this row is a header, name its columns source and target."
    raise InputError(message)


def _require_clear_sides(rows: PairRows, dataset: Dataset) -> None:
    """Refuse a header with other names than the graph's sides, if the ids fit either way round."""
    names = rows.end_names
    side_names = dataset.own.end_names
    if not dataset.graph.bipartite or not names:
        return
    names_a_side = not set(map(name_key, names)).isdisjoint(map(name_key, side_names))
    if names_a_side or find_named_ends(names):
        return
    source, target = rows.ends
    turned = PairRows(rows.table, (target, source)).numbered(dataset.names)
    if (turned >= 0).all():
        raise InputError(
            f"{rows.table.path}: its header does not say which column is which side. Call them "
            f"{' and '.join(side_names or _SIDES)}."
        )
