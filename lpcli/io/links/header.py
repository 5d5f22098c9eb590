"""Whether the first row of a table of pairs is a link, a header, or counts of nodes and links."""

import re
from dataclasses import dataclass, replace
from string import digits

import pyarrow as pa
import pyarrow.compute as pc

from lpcli.errors import InputError
from lpcli.io.questions import Answer, Question
from lpcli.io.reading import Reading
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.vocabulary import (
    DATE,
    MISSING,
    NUMBER,
    ROW_NUMBERS,
    TIMES,
    TYPES,
    WEIGHTS,
    find_named_ends,
    kind_of_node,
    name_key,
)

_ROWS_COMPARED = 200
_USUAL_COLUMN_NAMES = (ROW_NUMBERS - {""}) | TIMES | TYPES | WEIGHTS | {"label"}
_MEASUREMENT = f"{NUMBER}|{DATE}|^(true|false|yes|no)$"


def settle_header(
    table: FileTable, reading: Reading, expected_names: set[str]
) -> tuple[FileTable, bool]:
    """Give a table its header, if its first row or a comment above that is one.

    Args:
        expected_names: More names that a header may have, as `name_key` spells them.

    Returns:
        The table, and whether it is certain that its first row is now a link.
    """
    if table.header:
        return table, True
    first_row = table.row(0)
    comment = table.commented_header
    comment_is_header = (
        comment is not None
        and _names_columns(comment, reading, expected_names)
        and not _names_columns(first_row, reading, expected_names)
    )
    if comment_is_header and reading.header is not False:
        return replace(table, header=comment), True

    is_header = reading.header
    if is_header is None:
        _ask_about_counts(table)
        is_header = _guess_header(table, reading, expected_names)
    if is_header:
        return table.with_first_row_as_header(), True
    _refuse_odd_start(table)
    return table, is_header is not None


@dataclass(frozen=True)
class _FirstRow:
    """A table's first row and a sample of the rows below it, with the signs of a header."""

    fields: list[str]
    rows_below: list[list[str]]

    def differs_from_ids(self, ends: tuple[int, int]) -> bool:
        """Say whether its fields in these two columns are unlike all the ids below them.

        `u v` or `node1 node2` can be a link, in a file whose other ids are of that sort.
        """
        stems = {_stem(self.fields[end]) for end in ends}
        other_rows = (row for row in self.rows_below if row != self.fields)
        return not any(_stem(row[end]) in stems for row in other_rows for end in ends)

    def is_word_above_measurements(self, column: int) -> bool:
        """Say whether its field is a word, while those below are numbers, dates or truth values."""
        field = self.fields[column]
        if re.match(f"{NUMBER}|{DATE}", field, re.IGNORECASE) or re.match(MISSING, field):
            return False
        present = [text for text in self._below(column) if not re.match(MISSING, text)]
        return bool(present) and all(
            re.match(_MEASUREMENT, text, re.IGNORECASE) for text in present
        )

    def is_column_name(self, column: int, expected_names: set[str]) -> bool:
        """Say whether its field is a usual or expected name of a column, and never recurs below."""
        field = self.fields[column]
        is_known = name_key(field) in _USUAL_COLUMN_NAMES | expected_names
        names_nodes = kind_of_node(field) is not None
        return (is_known or names_nodes) and field not in self._below(column)

    def _below(self, column: int) -> list[str]:
        """List the sampled values of a column, without the first row's."""
        return [row[column] for row in self.rows_below]


def _guess_header(table: FileTable, reading: Reading, expected_names: set[str]) -> bool | None:
    """Say whether a table's first row is a header, or None if only the whole file can tell."""
    if reading.column_names:
        return True
    rows_below = [table.row(row) for row in range(1, min(table.num_rows, _ROWS_COMPARED))]
    first_row = _FirstRow(table.row(0), rows_below)
    fields = first_row.fields
    columns = range(len(fields))

    named_ends = find_named_ends(fields)
    if named_ends and first_row.differs_from_ids(named_ends):
        return True
    if not fields[0] and len(fields) > 2:  # above the index that pandas and R write
        return True
    above_measurements = [first_row.is_word_above_measurements(column) for column in columns]
    if all(above_measurements[:2]) or any(above_measurements[2:]):
        return True

    ends = _assumed_ends(reading, len(fields))
    source, target = (fields[end] for end in ends)
    ends_have_digits = any(character.isdigit() for character in source + target)
    if first_row.differs_from_ids(ends):
        named = {column for column in columns if first_row.is_column_name(column, expected_names)}
        names_another_column = bool(named - set(ends))
        names_an_end = bool(named & set(ends)) and not ends_have_digits
        if names_another_column or names_an_end:
            return True
        if re.fullmatch(r"(\D+)1\n\1[2]", f"{source}\n{target}"):  # Knoten1, or BRCA1?
            return None
    looks_like_a_link = source == target or ends_have_digits
    return False if looks_like_a_link else None


def _assumed_ends(reading: Reading, width: int) -> tuple[int, int]:
    """Give the columns that --source and --target name by number, or else the first two.

    A column that --relation names is no end.
    """
    if reading.source and reading.target:
        source = int(reading.source) - 1
        target = int(reading.target) - 1
        if max(source, target) < width:
            return source, target
    others = [column for column in range(width) if str(column + 1) != reading.relation]
    return (others[0], others[1]) if len(others) > 1 else (0, 1)


def _stem(name: str) -> str:
    """Reduce a name to its key without any final digits: `Node_12` becomes `node`."""
    return name_key(name).rstrip(digits)


def _names_columns(row: list[str], reading: Reading, expected_names: set[str]) -> bool:
    """Say whether a row has a name that an option gives, an expected one, or usual ends."""
    has_asked_name = any(name in row for name in reading.column_names)
    has_expected_name = any(name_key(field) in expected_names for field in row)
    return has_asked_name or has_expected_name or find_named_ends(row) is not None


def _refuse_odd_start(table: FileTable) -> None:
    """Stop if a table without a header has a title, or a first row of another width.

    Either may be a damaged link, which must not be dropped in silence.
    """
    if table.title_line:
        raise InputError(
            f"{table.path}, line {table.title_line}: expected two node ids. Correct the line or, "
            "if it is a title, remove it or put a header below it."
        )
    if table.first_row_width:
        raise Question(
            f"{table.at(0)}: it has another number of fields than all later lines",
            [Answer({"header": True}, "if it is a header or a title, or else correct it")],
            "Correct the line, or remove it.",
        )


def _ask_about_counts(table: FileTable) -> None:
    """Ask about a first row of whole numbers that may give the size of the graph below it."""
    fields = table.row(0)[: table.first_row_width]
    are_whole_numbers = all(field.isdecimal() and len(field) < 19 for field in fields)
    if table.num_rows < 4 or not are_whole_numbers:
        return
    if table.first_row_width or _fit_as_counts([int(field) for field in fields], table):
        raise Question(
            f"{table.at(0)}: '{' '.join(fields)}' may count the nodes and the links",
            [Answer({"header": True}, "to skip it"), Answer({"header": False}, "if it is a link")],
            "Remove the line or, if it is a link, put a header above it.",
        )


def _fit_as_counts(numbers: list[int], table: FileTable) -> bool:
    """Say whether a first row's numbers could count the nodes and then the links below it."""
    if len(numbers) > 3:
        return False
    num_nodes, *later_numbers = numbers
    rows = table.num_rows - 1
    possible_link_counts = {rows, 2 * rows, rows / 2}  # a link may be counted or listed both ways
    if possible_link_counts.isdisjoint(later_numbers) or num_nodes > 2 * rows:
        return False
    ids = pa.chunked_array([pc.unique(table.text(end)[1:]) for end in (0, 1)])
    return bool(num_nodes >= pc.count_distinct(ids).as_py())
