"""What each column of a table of attributes holds, and so how it becomes features."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.data.own.encoders import Kind
from lpcli.data.own.table import Table
from lpcli.data.own.values import matches, numbers
from lpcli.data.own.vocabulary import (
    CODES,
    DATE,
    FROM_THE_LINKS,
    MISSING,
    NUMBER,
    ROW_NUMBERS,
    TITLES,
    key,
)

# A number as a spreadsheet shows it.
_FORMATTED = r"^[(\-+]?[$€£]?\s?\d[\d,.'\x{2019}\s\x{a0}\x{202f}]*[%$€£)]?$"
_TRUTH = r"(?i:^(true|false|yes|no)$)"
_MATRIX_COLUMNS = 8  # the fewest that count as a bag of words or an embedding
_TEXT_WORDS = 3  # in an average value of free text


@dataclass
class ColumnKinds:
    encoded: list[tuple[Kind, list[str]]] = field(default_factory=list)
    ignored: dict[str, str] = field(default_factory=dict)  # with the reason
    title: int | None = None  # the column to show beside an id


def find_kinds(table: Table, degrees: Ints) -> ColumnKinds:
    """`degrees` are those of the rows' nodes, by which a column of degrees is known."""
    kinds, titles = ColumnKinds(), {}
    for column, name in enumerate(table.names):
        texts = table.text(column)
        texts = texts.filter(~matches(texts, MISSING))
        if not name or not len(texts):
            continue
        if key(name).endswith(TITLES) and _nearly_all_differ(texts) and not _mostly(texts, NUMBER):
            titles[column] = next(n for n, word in enumerate(TITLES) if key(name).endswith(word))
        match _kind(table, column, texts, degrees):
            case "number" | "date" | "category" | "tags" | "text" as kind:
                kinds.encoded.append((kind, [name]))
            case reason:
                kinds.ignored[name] = reason
    kinds.title = min(titles, key=titles.__getitem__, default=None)
    numeric = [name for kind, [name] in kinds.encoded if kind == "number"]
    if len(numeric) >= _MATRIX_COLUMNS and _is_matrix(table, numeric):
        kinds.encoded = [
            ("matrix", numeric),
            *(each for each in kinds.encoded if each[0] != "number"),
        ]
    return kinds


def _kind(table: Table, column: int, texts: Any, degrees: Ints) -> str:
    """The column's kind, or else why it is no feature."""
    name, words = key(table.names[column]), re.findall(r"[A-Z]?[a-z]+|[A-Z]+", table.names[column])
    is_code = bool(re.fullmatch(CODES, name) or (words and re.fullmatch(CODES, words[-1].lower())))
    unique = _nearly_all_differ(texts)
    if (
        len(texts) == len(table.lines) > 2
        and len(texts.unique()) == 1
        and len(table.columns) < _MATRIX_COLUMNS
    ):
        return "has one value"
    if _mostly(texts, DATE) and not _mostly(texts, NUMBER):
        return "date"
    if _mostly(texts, f"{NUMBER}|{_FORMATTED}|{_TRUTH}"):
        if re.fullmatch(FROM_THE_LINKS, name) or texts.to_pylist() == [*map(str, degrees.tolist())]:
            return "computed from the links"
        if name in ROW_NUMBERS or (is_code and unique):
            return "identifies a node"
        return "category" if is_code else "number"
    if _mostly(texts, r"\S[|;]\S") or (not unique and matches(texts, r"\S\|\S").any()):
        return "tags"
    is_name = name.endswith(TITLES) and not name.endswith("title")
    if unique and is_name:
        return "names a node"
    length = np.mean([len(text.split()) for text in texts[:1000].to_pylist()])
    if length >= _TEXT_WORDS and 2 * len(texts.unique()) > len(texts):
        return "text"
    return (
        ("names a node" if name.endswith(TITLES) else "identifies a node") if unique else "category"
    )


def _mostly(texts: Any, pattern: str) -> bool:
    """If most values are numbers, any other is a mistake to report, not a reason to drop all."""
    return bool(matches(texts[:1000], pattern).mean() >= 0.5)


def _nearly_all_differ(texts: Any) -> bool:
    return len(texts.unique()) > 0.9 * len(texts)


def _is_matrix(table: Table, names: list[str]) -> bool:
    """Whether the columns are alike: counts that are mostly zero, or coordinates of one scale."""
    sample = table.rows(np.arange(min(len(table.lines), 1000)))
    places = {name: place for place, name in enumerate(table.names)}
    values: Floats = np.nan_to_num([numbers(sample, places[name], True) for name in names[:256]])
    if values.min() >= 0 and np.mean(values == 0) > 0.5 and values.max() <= 1000:
        return True
    sizes = np.sqrt(np.square(values).mean(axis=1))
    return bool(sizes.max() <= 10 * np.median(sizes) <= 30 * sizes.min() and sizes.max() <= 10)
