"""The one reader of tables of pairs: edge lists, the parts of a split, queries and scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lpcli.errors import InputError
from lpcli.io.links.ends import choose_ends
from lpcli.io.links.header import settle_header
from lpcli.io.links.pair_rows import PairRows, find_by_key
from lpcli.io.questions import Answer, Question
from lpcli.io.reading import Reading
from lpcli.io.tables.column_options import find_column
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.values import matches
from lpcli.io.tables.vocabulary import NUMBER, name_key

_LARGEST_EXACT_FLOAT = 2**53


def read_pairs(table: FileTable, reading: Reading, end_names: Sequence[str] = ()) -> PairRows:
    """Find a table's header and ends. Columns called as `end_names` are the ends, in that order."""
    if table.num_columns == 1:
        raise InputError(
            f"{table.at(0)}: expected two node ids, found {table.row(0)[0][:60]!r}. Separate them "
            "by a comma, semicolon, tab or spaces."
        )
    _require_rows(table)
    end_keys = [name_key(name) for name in end_names]
    expected_names = {key for key in end_keys if key.isalpha()}
    table, certain_header = settle_header(table, reading, expected_names)
    _require_rows(table)
    if table.header and table.first_row_is_one_short:
        table = _align_short_header(table, table.header, reading)
    ends = _find_ends(table, reading, end_keys)
    relation = find_column(table, reading.relation) if reading.relation else None
    if relation in ends:
        raise InputError(
            f"{table.path}: the column {reading.relation} holds the links' sources or targets, so "
            "it cannot also be the relation."
        )
    rows = PairRows(table, ends, certain_header, relation=relation)
    rows = _without_repeated_header(rows)
    _refuse_damaged_ids(rows)
    return _without_empty_ids(rows)


def require_certain_header(rows: PairRows, other_files: Sequence[PairRows] = ()) -> None:
    """Ask whether a doubtful first row is a header, unless one of its ids recurs in any file."""
    if rows.certain_header:
        return
    first_row = rows.table.row(0)
    source, target = (first_row[end] for end in rows.ends)
    for node_id in (source, target):
        if sum(file.count_id(node_id) for file in (rows, *other_files)) > 1:
            return
    raise Question(
        f"{rows.table.at(0)}: '{source}' and '{target}' may be column names or node ids",
        [Answer({"header": True}), Answer({"header": False})],
    )


def _require_rows(table: FileTable) -> None:
    """Raise an InputError if a table has no rows, and so no links."""
    if not table.num_rows:
        raise InputError(f"{table.path} has no links. Write one per line, as two node ids.")


def _align_short_header(table: FileTable, header: list[str], reading: Reading) -> FileTable:
    """Decide which column has no name under a header that is one name short.

    It is the first if that holds R's row names, and else the last.
    """
    first_column = table.text(0)
    has_repeats = pc.count_distinct(first_column).as_py() < len(first_column)
    if has_repeats or reading.source == "1":
        return table
    counts_rows = first_column.to_pylist() == [str(row + 1) for row in range(table.num_rows)]
    if reading.source == "2" or (counts_rows and not matches(table.text(1), NUMBER).any()):
        return replace(table, header=["", *header[:-1]])
    raise Question(
        f"{table.at(0)}: it has one field more than the header, so the first may name the row",
        [Answer({"source": 2, "target": 3}, "if so"), Answer({"source": 1, "target": 2}, "if not")],
        "Give every column a name in the header.",
    )


def _find_ends(table: FileTable, reading: Reading, end_keys: list[str]) -> tuple[int, int]:
    """Find the source and target columns: by the options, by `end_keys`, or else by their look."""
    if reading.source and reading.target:
        ends = (find_column(table, reading.source), find_column(table, reading.target))
        if ends[0] == ends[1]:
            raise InputError(f"{table.path}: --source and --target name the same column.")
        for use, name in (("weight", reading.weight), ("time", reading.time)):
            if name and find_column(table, name) in ends:
                raise InputError(
                    f"{table.path}: the column {name} holds the links' sources or targets, so it "
                    f"cannot also be the {use}."
                )
        return ends
    match [find_by_key(table, key) for key in end_keys]:
        case [int(source), int(target)] if source != target:
            return source, target
        case [None, int(target)] if table.num_columns == 2:
            return 1 - target, target
        case [int(source), None] if table.num_columns == 2:
            return source, 1 - source
    other_uses = reading.weight, reading.time, reading.relation
    used_columns = [find_column(table, name) for name in other_uses if name]
    return choose_ends(table, used_columns, reading.bipartite)


def _without_repeated_header(rows: PairRows) -> PairRows:
    """Drop the header where files that were joined repeat it."""
    names = rows.end_names
    if not names or rows.table.unit != "line" or any(name.isdecimal() for name in names):
        return rows
    is_header = np.ones(rows.table.num_rows, bool)
    for ids, name in zip(rows.ids, names, strict=True):
        is_header &= np.asarray(pc.equal(ids.dictionary, name))[ids.indices]
    if not is_header.any():
        return rows
    remaining = rows.filter(~is_header)
    _require_rows(remaining.table)
    return remaining


def _refuse_damaged_ids(rows: PairRows) -> None:
    """Refuse ids that hold a line break, and floats that are too large to be exact."""
    table = rows.table
    for end, ids in zip(rows.ends, rows.ids, strict=True):
        spans_lines = matches(ids.dictionary, "\n")
        if spans_lines.any():
            where = table.at(int(spans_lines[ids.indices].argmax()))
            raise InputError(f"{where}: expected two node ids, but one has an unclosed quote.")
        column = table.columns[end]
        if not pa.types.is_floating(column.type):
            continue
        largest = pc.max(pc.abs(column)).as_py() or 0
        if largest > _LARGEST_EXACT_FLOAT:
            raise InputError(
                f"{table.path}: the ids in the column {table.names[end]} are too large to be held "
                "as numbers, so some may have merged. Store them as text."
            )


def _without_empty_ids(rows: PairRows) -> PairRows:
    """Leave out the rows that lack an id or their relation, and remember where they stood."""
    is_empty = rows.has_id_matching("^$")
    if rows.relation is not None:
        lacks_relation = matches(rows.relations.dictionary, "^$")[rows.relations.indices]
        if lacks_relation.all():
            raise InputError(f"{rows.table.path}: the column of relations is empty.")
        is_empty |= lacks_relation
    if not is_empty.any():
        return rows
    if is_empty.all():
        raise InputError(f"{rows.table.at(0)}: expected two node ids, but no row has both.")
    table = rows.table.take(np.flatnonzero(~is_empty))
    # pandas turns a column of whole numbers into floats if it has a gap, so that 7 becomes 7.0.
    columns = list(table.columns)
    for end in rows.ends:
        texts = table.text(end)
        if matches(texts, r"^\d+\.0$").all():
            columns[end] = pc.utf8_slice_codeunits(texts, 0, -len(".0"))
    lines = rows.table.lines[is_empty]
    return replace(rows, table=replace(table, columns=columns), lines_without_id=lines)
