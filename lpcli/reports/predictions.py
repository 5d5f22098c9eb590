"""Predicted links under the user's own ids, for people and for programs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.io.export import csv_field
from lpcli.reports.table import Cell, Line, Table

if TYPE_CHECKING:
    from lpcli.prediction.evidence import Evidence
    from lpcli.prediction.reason import Reason

Row: TypeAlias = dict[str, Any]
Columns: TypeAlias = dict[str, Any]  # each an array or a list, with a value for each row

NO_TARGET_RELATION = "not a target relation"  # the note of a pair that gets no score for that
REPLACED_COLUMNS = ("score", "probability")  # in a table of pairs, the new values replace these

_IN_THE_TERMINAL = ("relation", "rank", "score", "probability", "note")
_REMEMBERED_IDS = 2**17  # with their quoted form, since an id stands in many rows


@dataclass(frozen=True)
class Explanation:
    """Why each of some pairs was predicted.

    Attributes:
        evidence: For each pair, what the graph says about it.
        reasons: For each pair, the same in words.
        contributions: [pairs] each named part of the scores, if the model can tell them apart.
    """

    evidence: "list[Evidence]"
    reasons: "list[list[Reason]]"
    contributions: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Listing:
    """The rows of an answer.

    Attributes:
        pairs: [rows, 2] as the graph numbers them, with -1 for what it cannot score.
        ids: [rows, 2] the user's ids of their ends.
        scores: [rows], which is NaN if a pair has an unknown id.
        probabilities: [rows], which is also NaN if no backtest speaks of the pair.
        notes: [rows] a few words on an unusual pair, such as "known link". Otherwise empty.
        ranks: In lists by node, [rows] each pair's place in its list, from 1.
        titles: [rows, 2] the names to show beside the ids, if the nodes have any.
        relations: [rows] the name of each pair's relation, if the graph is typed.
    """

    pairs: Pairs
    ids: Array
    scores: Floats
    probabilities: Floats
    notes: Array
    ranks: Ints | None
    titles: Array | None
    relations: Array | None = None

    def columns(self, explanation: Explanation | None = None) -> Columns:
        """Name the columns, in their order. There is a `note` only if some pair has one.

        Args:
            explanation: That of the rows without an unknown id, which adds further columns.
        """
        columns: Columns = {
            "source": self.ids[:, 0],
            "target": self.ids[:, 1],
            **({} if self.relations is None else {"relation": self.relations}),
            "score": self.scores.astype(str).astype(float),  # a 32-bit float's shortest digits
            "probability": np.array([float(f"{each:.4g}") for each in self.probabilities.tolist()]),
        }
        if self.ranks is not None:
            columns["rank"] = self.ranks
        if self.titles is not None:
            columns["source_name"] = self.titles[:, 0]
            columns["target_name"] = self.titles[:, 1]
        if any(self.notes):
            columns["note"] = self.notes
        return columns | self._explanation_columns(explanation) if explanation else columns

    def for_each_row(self, values: Sequence[Any], otherwise: Any = None) -> list[Any]:
        """Spread the values of the scored pairs over the rows. The other rows get `otherwise`."""
        remaining = iter(values)
        is_scored = (self.pairs.min(axis=1) >= 0).tolist()
        return [next(remaining) if has_value else otherwise for has_value in is_scored]

    def _explanation_columns(self, explanation: Explanation) -> Columns:
        """Make the columns of the reasons, the evidence and any contributions."""
        texts = [[reason.text for reason in reasons] for reasons in explanation.reasons]
        columns: Columns = {"reasons": self.for_each_row(texts, [])}
        for name in vars(explanation.evidence[0]) if explanation.evidence else []:
            values = [getattr(evidence, name) for evidence in explanation.evidence]
            columns[name] = self.for_each_row(values)
        if parts := explanation.contributions:
            by_pair = np.column_stack([*parts.values()]).tolist()
            named = [dict(zip(parts, values, strict=True)) for values in by_pair]
            columns["contributions"] = self.for_each_row(named)
        return columns


def kept_name(name: Any, columns: Columns) -> Any:
    """Name one of the user's own columns beside an answer's, so that it is not overwritten.

    Only an earlier `score` or `probability` gives way to the new one.
    """
    return f"given_{name}" if name in columns and name not in REPLACED_COLUMNS else name


def with_other_columns(columns: Columns, others: Columns) -> Columns:
    """Append the other columns of the user's table of pairs to those of an answer."""
    kept = {
        kept_name(name, columns): others[name] for name in others if name not in REPLACED_COLUMNS
    }
    return columns | kept


def as_rows(columns: Columns) -> list[Row]:
    """Make a dictionary of plain values for each row. A score that is missing becomes None."""
    lists = {
        name: values.tolist() if isinstance(values, np.ndarray) else values
        for name, values in columns.items()
    }
    for name in REPLACED_COLUMNS:
        lists[name] = [None if math.isnan(value) else value for value in lists[name]]
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def flat_row(row: Row) -> Row:
    """Copy a row without its contributions, which only the JSON has."""
    return {key: value for key, value in row.items() if key != "contributions"}


def csv_lines(rows: list[Row]) -> Iterator[str]:
    """Yield the header and then each row of predictions as a line of CSV."""
    keys = list(flat_row(rows[0])) if rows else ["source", "target", "score"]
    yield ",".join(map(csv_field, keys)) + "\n"
    columns = [
        _csv_column(map(itemgetter(key), rows), " " if key == "reasons" else "; ") for key in keys
    ]
    for fields in zip(*columns, strict=True):
        yield ",".join(fields) + "\n"


def prediction_table(title: str, rows: list[Row]) -> Table:
    """Tabulate predictions for a terminal, with each pair's reasons below it."""
    present = rows[0].keys() if rows else ["score"]
    keys = [key for key in _IN_THE_TERMINAL if key in present]
    lines = []
    for row in rows:
        cells = [Cell(shown_value(key, row[key])) for key in keys]
        lines.append(Line([node_label(row, "source"), node_label(row, "target")], cells))
        lines += [Line(["", reason], [Cell()] * len(keys)) for reason in row.get("reasons", [])]
    return Table("predictions", title, ["source", "target"], keys, lines)


def node_label(row: Row, end: str) -> str:
    """Write the id of a row's "source" or "target", with its name in brackets if it has one."""
    title = row.get(f"{end}_name")
    return f"{row[end]} ({title})" if title else str(row[end])


def shown_value(key: str, value: object) -> str:
    """Format a row's value for people: a probability in percent, other numbers rounded."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if key == "probability":
        return f"{100 * value:.2g}%" if value < 0.1 else f"{value:.0%}"
    return f"{value:.2f}" if value == 0 or 0.1 <= abs(value) < 1e6 else f"{value:.2g}"


def _csv_column(values: Iterable[object], separator: str) -> Iterator[str]:
    """Write each value as one CSV field. A list is joined by `separator`, and None is empty."""
    text_field = lru_cache(_REMEMBERED_IDS)(csv_field)
    for value in values:
        if isinstance(value, str):
            yield text_field(value)
        elif isinstance(value, list):
            yield csv_field(separator.join(value))
        else:
            yield "" if value is None else str(value)
