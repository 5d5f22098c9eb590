"""Which column of a user's links holds their times, and what to say about it."""

import re
from pathlib import Path

from lpcli.arrays import Floats
from lpcli.data.own import values
from lpcli.data.own.ends import find_column, spell_column
from lpcli.data.own.formats import is_text, parse_graph
from lpcli.data.own.pair_rows import PairRows, read_pairs
from lpcli.data.own.reading import Reading
from lpcli.data.own.unpacking import unpack
from lpcli.data.own.vocabulary import DATE, TIMES, key
from lpcli.errors import InputError

_LIKE_A_TIME = r"\w*(time|timestamp|date)|(created|updated|sent)(at|on|utc)?|when|day|month|year"
_UNIX_TIME = r"^(\d{9}|[12]\d{9}(\d{3})?)(\.\d+)?$"
_ROWS_LOOKED_AT = 200


def find_time(rows: PairRows, reading: Reading) -> int | None:
    """The column that was asked for, or else the one with a usual name for a time."""
    table = rows.table
    if reading.time is not None:
        return find_column(table, reading.time) if reading.time else None
    named = [c for c in _free_columns(rows, reading) if table.names[c].strip().lower() in TIMES]
    if len(named) > 1:
        options = " or ".join(f"--time {spell_column(table, column)}" for column in named)
        raise InputError(
            f"{table.path} has several columns of times. Give {options}, or --no-time."
        )
    return next(iter(named), None)


def has_time_column(path: Path, reading: Reading) -> bool:
    """Whether `find_time` finds one in this file. Text without such a word is not parsed."""
    content = unpack(path)
    if is_text(content):
        text = content.utf8(reading.encoding).lower()
        if not any(word in text for word in (b"time", b"ts", b"date")):
            return False
    return find_time(read_pairs(parse_graph(content, reading).table, reading), reading) is not None


def read_times(rows: PairRows, column: int, reading: Reading) -> Floats:
    """Read the column. If the user did not ask for it, a fault says how to do without."""
    try:
        return values.times(rows.table, column)
    except InputError as error:
        advice = " To ignore this column, give --no-time." * (reading.time is None)
        raise InputError(f"{error}{advice}") from error


def time_notes(rows: PairRows, column: int | None, reading: Reading) -> list[str]:
    """Say that a column was taken unasked, or point out one that looks like a time."""
    if reading.time is not None:
        return []
    if column is not None:
        return [
            "The latest links are held out, since a random split would train on the future; "
            "--no-time ignores the times."
        ]
    table = rows.table
    for other in _free_columns(rows, reading):
        head = [str(value).strip() for value in table.columns[other][:_ROWS_LOOKED_AT].to_pylist()]
        by_values = values.matches(head, f"{DATE}|{_UNIX_TIME}").all()
        if by_values or re.fullmatch(_LIKE_A_TIME, key(table.names[other])):
            name = spell_column(table, other)
            return [f"The column {name} looks like a time; to forecast, give --time {name}."]
    return []


def _free_columns(rows: PairRows, reading: Reading) -> list[int]:
    taken = [*rows.ends, *([find_column(rows.table, reading.weight)] if reading.weight else [])]
    return [column for column in range(len(rows.table.columns)) if column not in taken]
