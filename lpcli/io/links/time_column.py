"""Which column of a user's links holds their times.

A random split of timed links trains on the future. So a column that is clearly the time is used
without being asked for, and one that may be the time makes lpcli ask.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from lpcli.arrays import Floats, Ints, distinct
from lpcli.errors import InputError
from lpcli.graph.clock import unix_ticks_per_second
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.questions import Answer, Question
from lpcli.io.reading import Reading
from lpcli.io.tables.column_options import column_option, find_column
from lpcli.io.tables.table import Texts
from lpcli.io.tables.times import Times, looks_like_dates, read_times, sampled_numbers
from lpcli.io.tables.values import describe_first
from lpcli.io.tables.vocabulary import (
    DATE_OF_A_NODE,
    LIKE_A_TIME,
    ROW_NUMBERS,
    TIMES,
    WEIGHTS,
    name_key,
    names_an_id,
)
from lpcli.wording import plural

_ROWS_SAMPLED = 1000
_FEWEST_TIMES = 3  # one each for training, validation and the test
_YEARS = (1500, 2100)
_START_OF_YEAR_9000 = 221_845_392_000  # in seconds since 1970
_ROWS_PER_NODE = 1.5  # with fewer, one date for each node is no sign of anything
_RANDOM_SPLIT = Answer({"time": False}, "for a random split")


@dataclass(frozen=True, eq=False)
class TimeChoice:
    """The column that holds the time, if any does, and the sentences that tell the user so."""

    column: int | None
    notes: list[str]


def find_time(rows: PairRows, reading: Reading) -> TimeChoice:
    """Find the column that the user has named, or else the one that is clearly the links' time.

    Raises:
        Question: If a column may be the time but need not be, or if several could be.
    """
    table = rows.table
    if reading.time is not None:
        return TimeChoice(find_column(table, reading.time) if reading.time else None, [])

    columns = [column for column in _free_columns(rows, reading) if column.could_be_a_time]
    evident = [column for column in columns if column.has_usual_name or column.holds_dates]
    varying = [column for column in evident if column.count_values(up_to=2) > 1]
    # Dates outrank other numbers. A usual name does not: `time` can be a duration.
    has_dates = any(column.holds_dates for column in varying)
    others = [] if has_dates else [column for column in columns if column not in evident]
    suspects = [column for column in others if column.reason_to_suspect]
    candidates = sorted([*varying, *suspects], key=lambda column: not column.holds_dates)

    if len(candidates) > 1:
        names = " and ".join(column.name for column in candidates)
        raise _ask_which_column(
            rows, f"the columns {names} could each be the links' time", candidates
        )
    if suspects:
        [column] = suspects
        doubt = f"the column {column.name} may be the links' time: {column.reason_to_suspect}"
        raise _ask_which_column(rows, doubt, candidates)
    if varying:
        return _accept_or_ask(rows, varying[0])
    return TimeChoice(None, _notes_without_time(evident, others))


def may_have_times(rows: PairRows, reading: Reading) -> bool:
    """Say whether `find_time` takes a column, or asks about one."""
    try:
        return find_time(rows, reading).column is not None
    except Question:
        return True


def read_time_column(rows: PairRows, column: int, reading: Reading) -> Times:
    """Read the times. If the user did not ask for them, a fault also says how to do without."""
    with _offering_to_ignore_the_time(reading):
        return read_times(rows.table, column, reading.time_format)


def placeholder_warnings(rows: PairRows, column: int, times: Times) -> list[str]:
    """Warn of dates such as 9999-12-31, which databases write for "none" or "still open"."""
    is_placeholder = times.values + times.origin >= _START_OF_YEAR_9000
    if not times.are_dates or not is_placeholder.any():
        return []
    first = describe_first(rows.table, column, is_placeholder, "may stand for an unknown date")
    count = plural(int(is_placeholder.sum()), "row")
    return [f"{first}. Such a date puts {count} after all others, and stretches the test period."]


@dataclass(frozen=True, eq=False)
class _TimeCandidate:
    """A column beside the ends and the weight, with the signs by which a time is known.

    Attributes:
        number: Its position in the table of `rows`.
    """

    rows: PairRows
    number: int
    bipartite: bool

    @property
    def name(self) -> str:
        """The column's name in its table."""
        return self.rows.table.names[self.number]

    @property
    def has_usual_name(self) -> bool:
        """Whether it is called `time`, `date`, `timestamp` or the like."""
        return name_key(self.name) in TIMES

    @property
    def is_named_like_a_time(self) -> bool:
        """Whether its name, such as `created_at` or `year`, hints at a time."""
        return re.fullmatch(LIKE_A_TIME, name_key(self.name)) is not None

    @property
    def could_be_a_time(self) -> bool:
        """False for numbers whose name says that they are something else, such as `order_id`."""
        is_index = self.rows.table.header is not None and name_key(self.name) in ROW_NUMBERS
        is_other = is_index or name_key(self.name) in WEIGHTS or names_an_id(self.name)
        return not is_other or self._sampled_numbers is None

    @cached_property
    def holds_dates(self) -> bool:
        """Whether its values are dates or Unix times."""
        return looks_like_dates(self._sample)

    @cached_property
    def reason_to_suspect(self) -> str | None:
        """Why this column of plain numbers may be a time all the same, or None."""
        numbers = self._sampled_numbers
        if numbers is None or not self.is_usable_as_time():
            return None
        first_year, last_year = _YEARS
        if np.mean((numbers >= first_year) & (numbers <= last_year)) >= 0.95:
            return "its values look like years"
        if unix_ticks_per_second(numbers[numbers >= np.median(numbers)]):
            return "many of its values look like Unix times"
        steps = np.diff(numbers)
        if (steps >= 0).all() and self._has_repeated_pairs():
            return "its values never fall, and pairs repeat"
        if (steps <= 0).all() and self._has_repeated_pairs():
            return "its values never rise, and pairs repeat"
        if self.is_named_like_a_time and self._has_repeated_pairs():
            return "it is named like one, and pairs repeat"
        return None

    def is_usable_as_time(self) -> bool:
        """Whether it holds numbers, and enough different ones for a split by time."""
        enough = self.count_values(up_to=_FEWEST_TIMES) == _FEWEST_TIMES
        return self._sampled_numbers is not None and enough

    def end_that_owns_it(self) -> str | None:
        """Name the end, if there is one, whose every node has the same value in all its rows."""
        for end, ids in zip(self.rows.ends, self.rows.ids, strict=True):
            nodes = np.asarray(ids.indices)
            if len(nodes) < _ROWS_PER_NODE * len(ids.dictionary):
                continue
            some_row = np.empty(len(ids.dictionary), np.int64)
            some_row[nodes] = np.arange(len(nodes))
            values = self.rows.table.columns[self.number]
            if values.take(some_row[nodes]).equals(values):
                return self.rows.table.names[end]
        return None

    def count_values(self, up_to: int) -> int:
        """Count its distinct values, but at most `up_to`. A sample is tried first."""
        in_sample = pc.count_distinct(self._sample).as_py()
        count = in_sample if in_sample >= up_to else len(distinct(self._value_numbers))
        return min(int(count), up_to)

    @cached_property
    def _sample(self) -> Texts:
        """Its values in evenly spaced rows."""
        return self.rows.table.sample(_ROWS_SAMPLED).text(self.number)

    @cached_property
    def _sampled_numbers(self) -> Floats | None:
        """The sampled values as numbers, or None if they are words or mostly missing."""
        return sampled_numbers(self._sample)

    @cached_property
    def _value_numbers(self) -> Ints:
        """[rows] a number for each distinct value."""
        texts = self.rows.table.text(self.number)
        return np.asarray(pc.index_in(texts, pc.unique(texts)))

    def _has_repeated_pairs(self) -> bool:
        """Whether two nodes meet in several rows that have different values in this column."""
        ends = self.rows.as_one_kind()
        if not self.bipartite:  # a reply counts as meeting again
            ends.sort(axis=1)
        pairs = ends[:, 0] * (int(ends.max()) + 1) + ends[:, 1]
        order = np.argsort(pairs)
        is_same_pair = np.diff(pairs[order]) == 0
        return bool((is_same_pair & (np.diff(self._value_numbers[order]) != 0)).any())


def _free_columns(rows: PairRows, reading: Reading) -> list[_TimeCandidate]:
    """List the columns that are neither an end nor the weight."""
    used = {*rows.ends, rows.relation}
    if reading.weight:
        used.add(find_column(rows.table, reading.weight))
    numbers = range(rows.table.num_columns)
    return [
        _TimeCandidate(rows, number, bool(reading.bipartite))
        for number in numbers
        if number not in used
    ]


def _accept_or_ask(rows: PairRows, column: _TimeCandidate) -> TimeChoice:
    """Accept the only evident column of times. Ask if it has too few, or may be about a node."""
    if column.count_values(up_to=_FEWEST_TIMES) < _FEWEST_TIMES:
        raise Question(
            f"{rows.table.path}: the column {column.name} has only two different times, and a "
            "split by time needs three",
            [_RANDOM_SPLIT],
        )
    if re.search(DATE_OF_A_NODE, name_key(column.name)):
        doubt = f"by its name, the column {column.name} may be a date of a node, not of a link"
        raise _ask_which_column(rows, doubt, [column])
    end = column.end_that_owns_it() if column.holds_dates else None
    if end:
        doubt = (
            f"the column {column.name} has one value for each node in the column {end}, so it may "
            "be a date of that node, not of a link"
        )
        raise _ask_which_column(rows, doubt, [column])
    note = (
        "The latest links are held out, since a random split would train on the future; "
        "--no-time ignores the times."
    )
    return TimeChoice(column.number, [note])


def _ask_which_column(rows: PairRows, doubt: str, candidates: list[_TimeCandidate]) -> Question:
    """Make a question that offers each candidate as the time, and a random split."""
    answers = [Answer({"time": column_option(rows.table, column.number)}) for column in candidates]
    return Question(f"{rows.table.path}: {doubt}", [*answers, _RANDOM_SPLIT])


def _notes_without_time(constant: list[_TimeCandidate], others: list[_TimeCandidate]) -> list[str]:
    """Say that these `constant` columns have one time, and suggest `others` named like one."""
    notes = [f"The column {column.name} has only one time." for column in constant]
    for column in others:
        if column.is_named_like_a_time and column.is_usable_as_time():
            answer = Answer({"time": column_option(column.rows.table, column.number)})
            notes.append(f"If {column.name} is the links' time, give {answer.command_line}.")
    return notes


@contextmanager
def _offering_to_ignore_the_time(reading: Reading) -> Iterator[None]:
    """Turn an error in times that the user did not ask for into a question with --no-time."""
    try:
        yield
    except InputError as error:
        if reading.time is not None or isinstance(error, Question):
            raise
        ignore = Answer({"time": False}, "to ignore this column")
        raise Question(str(error).removesuffix("."), [ignore]) from error
