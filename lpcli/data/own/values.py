"""Numbers and times as people write them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lpcli.arrays import Array, Floats
from lpcli.data.own.table import Table
from lpcli.data.own.vocabulary import DATE, MISSING, NO, NUMBER, YES
from lpcli.errors import InputError


def matches(texts: Any, pattern: str) -> Array:
    texts = pa.array(texts, pa.string()) if isinstance(texts, list) else texts
    return np.array(pc.match_substring_regex(texts, pattern), bool)


def numbers(table: Table, column: int, gaps: bool = False) -> Floats:
    """Read a column of numbers, in which yes is 1 and no is 0. With `gaps`, NaN is missing."""
    texts = table.text(column)
    plain, found = matches(texts, NUMBER), np.full(len(texts), np.nan)
    # The mark that the table does not use for decimals could mark thousands.
    if (grouped := matches(texts, r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")).any():
        grouped &= matches(texts, ",") != _has_decimal_commas(table, column)
        _refuse(table, column, grouped, "has a mark that may mark decimals or thousands")
    digits = pc.replace_substring(pc.replace_substring(texts.filter(plain), "−", "-"), ",", ".")
    found[plain] = digits.cast(pa.float64())
    rest = texts.filter(~plain)
    cases = [matches(rest, MISSING) & gaps, matches(rest, YES), matches(rest, NO)]
    found[~plain] = np.select(cases, [np.nan, 1, 0], np.inf)
    _refuse(table, column, np.isinf(found), "is not a plain, finite number")
    return found


def all_numbers(table: Table, column: int) -> bool:
    """Whether every value of a column is a number, or is missing."""
    texts = table.text(column)
    return bool(matches(texts.filter(~matches(texts, NUMBER)), MISSING).all())


def times(table: Table, column: int, gaps: bool = False) -> Floats:
    """Read numbers, or else dates as seconds. Some date must show how 01/02/2024 is meant."""
    import pandas as pd  # slow to import

    if all_numbers(table, column):
        return numbers(table, column, gaps)
    texts = table.text(column)
    missing = matches(texts, MISSING)
    days_first = matches(texts, r"^((1[3-9]|[23]\d)[-/]|\d\d?\.)\d\d?[-/.]\d{4}").any()
    if days_first == matches(texts, r"^\d\d?[-/](1[3-9]|[23]\d)[-/]\d{4}").any():
        unclear = matches(texts, r"^\d\d?[-/.]\d\d?[-/.]\d{4}")
        _refuse(table, column, unclear, "may start with its day or its month; write 2024-01-31")
    if days_first:
        texts = pc.replace_substring_regex(texts, r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", r"\3-\2-\1")
    dates = pd.to_datetime(texts.to_pandas(), format="mixed", utc=True, errors="coerce")
    seconds = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(np.float64, copy=True)
    seconds[~matches(texts, DATE)] = np.nan
    _refuse(table, column, np.isnan(seconds) & ~(missing & gaps), "is not a date like 2024-01-31")
    return np.asarray(seconds)


def _has_decimal_commas(table: Table, column: int) -> bool:
    """Between semicolons any comma in a number shows it; elsewhere, one that marks no thousands."""
    shown = r"\d+,\d+" if table.semicolons else r"0,\d+|\d{4,},\d+|\d+,(\d\d?|\d{4,})"
    heads = (table.columns[column], *(other[:200] for other in table.columns[:16]))
    return any(
        matches(h.drop_null(), rf"^\s*[-+−]?({shown})\s*$").any()
        for h in heads
        if h.type == pa.string()
    )


def _refuse(table: Table, column: int, faulty: Array, reason: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        value = table.text(column)[row].as_py()[:40]
        raise InputError(f"{table.at(row)}, column {table.names[column]}: {value!r} {reason}.")
