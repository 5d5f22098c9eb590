"""Which two columns of a table hold the ends of its links, by their names and their values."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from lpcli.errors import InputError
from lpcli.io.questions import Answer, Question
from lpcli.io.tables.column_options import column_option
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.times import looks_like_dates
from lpcli.io.tables.values import matches
from lpcli.io.tables.vocabulary import (
    DATE,
    LABELS,
    NUMBER,
    ROW_NUMBERS,
    TIMES,
    TYPES,
    WEIGHTS,
    find_named_ends,
    find_user_and_item,
    name_key,
    name_two_kinds,
)

_ROWS_SAMPLED = 100_000
_ROWS_READ_AS_DATES = 200
_MOST_CANDIDATES = 6
_FEW_VALUES = 12  # as many as a column of types or ratings has
_NAMES_OF_AN_INDEX = {"", "unnamed0"}  # as pandas and R write it
_NAMES_OF_NO_END = TIMES | WEIGHTS | (LABELS - {"y", "interaction"})
_NEGATIVE_OR_FRACTION = r"^-\d|^[-+]?\d{0,3}[.,]\d*[1-9]"
_ARXIV_ID = r"^\d{4}\.\d+$"
_SENTENCE_OR_UNIX_TIME = r"\s.*\s.*\s|^\d{9,}$"
_REMEDY = "Call the two ends of the links source and target in a header."


@dataclass(frozen=True, eq=False)
class _EndCandidate:
    """A column that may hold one end of the links, with what a sample of its values shows.

    Attributes:
        sample: Evenly spaced rows of `table`.
        column: Its position in both.
    """

    table: FileTable
    sample: FileTable
    column: int

    @property
    def name(self) -> str:
        """The column's name in its table."""
        return self.table.names[self.column]

    @cached_property
    def values(self) -> list[str]:
        """Its value in each sampled row."""
        return list(self.sample.text(self.column).to_pylist())

    @cached_property
    def distinct(self) -> set[str]:
        """The different values of the sample, but for the empty one."""
        return set(self.values) - {""}

    def mostly_matches(self, pattern: str) -> bool:
        """Say whether over half of the sampled values match a regular expression."""
        return bool(matches(self.sample.text(self.column), pattern).mean() > 0.5)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of its values are numbers."""
        return self.mostly_matches(NUMBER)

    @cached_property
    def holds_dates(self) -> bool:
        """Whether its values are dates or Unix times."""
        return looks_like_dates(self.sample.sample(_ROWS_READ_AS_DATES).text(self.column))

    @property
    def is_plainly_time_or_weight(self) -> bool:
        """Whether it holds written dates, or both its name and its numbers say so."""
        if name_key(self.name) in TIMES | WEIGHTS:
            return self.is_measurement
        return not self.is_numeric and self.holds_dates

    @cached_property
    def is_measurement(self) -> bool:
        """Whether it holds dates, or numbers that are hardly ids: negative ones, or fractions."""
        if self.holds_dates:
            return True
        looks_measured = self.mostly_matches(f"{DATE}|{_NEGATIVE_OR_FRACTION}")
        return looks_measured and not self.mostly_matches(_ARXIV_ID)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it counts up from 0 or 1, perhaps after a prefix, as e1, e2, e3 do."""
        texts = self.table.text(self.column)[:_ROWS_SAMPLED].to_pylist()
        start = re.fullmatch(r"(\D*)([01])", texts[0])
        if not start or len(texts) < 5:
            return False
        prefix, first_number = start.groups()
        numbered = enumerate(texts, int(first_number))
        return all(text == f"{prefix}{number}" for number, text in numbered)

    def overlap(self, other: "_EndCandidate") -> float:
        """Measure the share of two columns' distinct values that both have.

        A few small numbers coincide by chance, so they count only if they are all the same.
        """
        if self.is_numeric and min(len(self.distinct), len(other.distinct)) <= _FEW_VALUES:
            return float(self.distinct == other.distinct and len(self.distinct) > 2)
        return len(self.distinct & other.distinct) / max(len(self.distinct | other.distinct), 1)


def choose_ends(
    table: FileTable, used_columns: Collection[int], bipartite: bool | None
) -> tuple[int, int]:
    """Choose the source and target columns: by their names, or else the first two that could be.

    Args:
        used_columns: Those that the user has named as the weight, the time or the relation.

    Raises:
        Question: If the values speak against the first two.
    """
    sample = table.sample(_ROWS_SAMPLED)
    free_columns = [column for column in range(table.num_columns) if column not in used_columns]
    if len(free_columns) < 2:
        raise InputError(f"{table.path} needs two columns of node ids, beside any weight and time.")
    candidates = [_EndCandidate(table, sample, column) for column in free_columns]
    named_ends = _find_ends_by_name(candidates) if table.header else None
    if named_ends is not None:
        return named_ends
    if table.num_columns == 2:
        _ask_about_missing_end(*candidates)
        return 0, 1

    if table.header and any(table.header[1:3]):  # then a column without a name is an index
        candidates = _without_names(candidates, _NAMES_OF_AN_INDEX)
    candidates = _without_names(candidates, _NAMES_OF_NO_END)[:_MOST_CANDIDATES]
    source, target, *others = candidates
    doubt = _find_doubt(source, target, others, bool(bipartite))
    if doubt:
        raise Question(f"{table.path}: {doubt}", [_suggest_ends(candidates, bipartite)], _REMEDY)
    return source.column, target.column


def _ask_about_missing_end(first: _EndCandidate, second: _EndCandidate) -> None:
    """Ask about a table of two columns of which just one is plainly a time or a weight.

    Such a table has probably lost a column, and its times would be taken for nodes.
    """
    suspects = [end for end in (first, second) if end.is_plainly_time_or_weight]
    if len(suspects) == 1:
        raise Question(
            f"{first.table.path}: the column {suspects[0].name} looks like a time or a weight, so "
            "one end of the links may be missing",
            [_suggest_ends([first, second], bipartite=False)],
            _REMEDY,
        )


def _find_ends_by_name(candidates: list[_EndCandidate]) -> tuple[int, int] | None:
    """Find the two columns that are named as ends, unless they are dates as `start` can be."""
    names = [candidate.name for candidate in candidates]
    places = find_named_ends(names) or find_user_and_item(names)
    if places is None:
        return None
    source, target = (candidates[place] for place in places)
    if len(candidates) > 2 and source.mostly_matches(DATE) and source.is_measurement:
        return None
    return source.column, target.column


def _without_names(candidates: list[_EndCandidate], names: Collection[str]) -> list[_EndCandidate]:
    """Drop the candidates that have one of these names, unless fewer than two would remain."""
    remaining = [candidate for candidate in candidates if name_key(candidate.name) not in names]
    return remaining if len(remaining) > 1 else candidates


def _suggest_ends(candidates: list[_EndCandidate], bipartite: bool | None) -> Answer:
    """Choose the ends to suggest: the first pair of columns with the least against it."""

    def objections(pair: tuple[_EndCandidate, _EndCandidate]) -> tuple[int, bool]:
        """Count a pair's columns of measurements, and say whether anything speaks against it."""
        others = [candidate for candidate in candidates if candidate not in pair]
        measurements = [end for end in pair if end.is_measurement]
        return len(measurements), _find_doubt(*pair, others, bool(bipartite)) is not None

    source, target = min(combinations(candidates, 2), key=objections)
    options: dict[str, object] = {
        "source": column_option(source.table, source.column),
        "target": column_option(target.table, target.column),
    }
    share_no_id = source.distinct.isdisjoint(target.distinct)
    if bipartite is None and share_no_id and name_two_kinds([source.name, target.name]):
        options["bipartite"] = True
    condition = f"If the links join the columns {source.name} and {target.name}"
    return Answer(options, condition=condition)


def _find_doubt(
    source: _EndCandidate, target: _EndCandidate, others: list[_EndCandidate], bipartite: bool
) -> str | None:
    """Say what speaks against these two columns as the ends, given the others that could be."""
    overlap = source.overlap(target)
    alternatives = [other for other in others if other.distinct and not other.is_measurement]
    for end, other_end in ((source, target), (target, source)):
        if _looks_like_time_or_weight(end, other_end, alternatives):
            return f"the column {end.name} looks like a time or a weight"
        if _looks_like_types(end, other_end, alternatives):
            return f"the column {end.name} looks like a type or a relation"
        is_named_as_row_number = name_key(end.name) in ROW_NUMBERS - {""}
        is_row_counter = end is source and end.counts_rows and (bipartite or overlap < 0.5)
        if others and (is_named_as_row_number or is_row_counter):
            return f"the column {end.name} looks like a row number"
    if others and _correspond_one_to_one(source, target):
        return f"the column {target.name} looks like a name for the column {source.name}"
    if bipartite:
        return None
    for first, second in combinations([source, target, *others[:1]], 2):
        if _share_clearly_more_ids(first, second, overlap):
            return f"the columns {first.name} and {second.name} have more ids in common"
    return None


def _looks_like_time_or_weight(
    end: _EndCandidate, other_end: _EndCandidate, alternatives: list[_EndCandidate]
) -> bool:
    """Say whether an end is named as a time or a weight, or holds such values and has a stand-in.

    Args:
        alternatives: The other columns that could hold ids.
    """
    if name_key(end.name) in TIMES | WEIGHTS:
        return True
    stand_ins_needed = 2 if other_end.is_measurement else 1
    return end.is_measurement and len(alternatives) >= stand_ins_needed


def _looks_like_types(
    end: _EndCandidate, other_end: _EndCandidate, alternatives: list[_EndCandidate]
) -> bool:
    """Say whether an end may be the links' type, with one of the alternatives as the real end.

    It may if it is named so, or if it has a few words and an alternative has many more values.
    """
    if alternatives and name_key(end.name) in TYPES:
        return True
    few = min(_FEW_VALUES, len(end.values) / 2)
    if end.is_numeric or len(end.distinct) > few or end.distinct & other_end.distinct:
        return False
    # Numbers are counts, unless they follow as the last end of `7 knows 12` does.
    numbers_could_be_ids = other_end.is_numeric and other_end.column < end.column
    for alternative in alternatives:
        if alternative.mostly_matches(_SENTENCE_OR_UNIX_TIME):
            continue
        if alternative.is_numeric and not numbers_could_be_ids:
            continue
        if len(alternative.distinct) > min(few, 2 * len(end.distinct)):
            return True
    return False


def _correspond_one_to_one(first: _EndCandidate, second: _EndCandidate) -> bool:
    """Say whether each value of one column always goes with its own value of the other."""
    if len(first.values) <= 4 or first.distinct & second.distinct:
        return False
    pairs = set(zip(first.values, second.values, strict=True))
    return len(pairs) == len(first.distinct) == len(second.distinct)


def _share_clearly_more_ids(
    first: _EndCandidate, second: _EndCandidate, overlap_of_ends: float
) -> bool:
    """Say whether two columns overlap over twice as much as the assumed ends, and not by chance."""
    overlap = first.overlap(second)
    only_these_share_words = not overlap_of_ends and not first.is_numeric
    return overlap > 2 * overlap_of_ends and (overlap > 0.3 or only_these_share_words)
