"""Delimited text as a table: Arrow parses it, once comments and any title are out of the way."""

import csv
import re
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from lpcli.arrays import Ints
from lpcli.data.own.reading import SEPARATORS, Reading
from lpcli.data.own.table import Table
from lpcli.data.own.values import matches
from lpcli.data.own.vocabulary import find_named_ends
from lpcli.errors import InputError
from lpcli.wording import plural

_QUOTED = r'"(?:[^"]|"")*"'
_SURELY_A_COMMENT = re.compile(r"\s*[#%]([#%\s]|$|[^,;\t]*: )")


def text_table(path: Path, text: str, reading: Reading) -> Table:
    records, lines, comments = split_records(path, text, reading.comments)
    head = records[:200].to_pylist()
    separator, titles = sniff(path, head, lines, reading.separator)
    width, above = len(fields(head[titles], separator)) if head else 0, None
    for line, comment in comments.items():
        names = fields(comment.lstrip("#% "), separator)
        certain = reading.comments or _SURELY_A_COMMENT.match(comment)
        if head and line < lines[titles]:
            above = names
        elif width in (0, len(names)) and not certain:
            raise InputError(
                f"{path}, line {line}: {comment[:40]!r} may be a comment or a row. Quote an id "
                "that starts with # or %, or give --comments or --no-comments."
            )
    title, lines = int(lines[0]) if titles else None, lines[titles:]
    columns, first_width = _parse(path, records[titles:], lines, separator) if head else ([], None)
    return Table(path, columns, lines, None, "line", title, above, first_width, separator == ";")


def split_records(path: Path, text: str, comments: bool | None) -> tuple[Any, Ints, dict[int, str]]:
    """The records and their line numbers, and the comments by theirs. Empty rows are dropped."""
    records = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
    starts, opened = np.ones(len(records) + 1, bool), None
    for line in np.flatnonzero(np.asarray(pc.count_substring(records, '"')) % 2):
        if opened is not None:  # a quoted field has run on to this line
            starts[opened + 1 : line + 1], opened = False, None
        elif re.match(r'(?![#%])(.*[\s,;|:])?"([^"]|"")*$', records[line].as_py()):
            opened = line
    if opened is not None:
        raise InputError(f"{path}, line {opened + 1}: its quotes do not pair up.")
    grouped = pa.LargeListArray.from_arrays(np.flatnonzero(starts), records)
    records = pc.binary_join(grouped, pa.scalar("\n", records.type))
    lines, marked = np.flatnonzero(starts[:-1]) + 1, matches(records, r"^\s*[#%]")
    marked &= comments is not False
    kept = ~marked & ~matches(records, r'^([\s,;|]|"")*$')
    found = dict(zip(lines[marked].tolist(), records.filter(marked).to_pylist(), strict=True))
    return records.filter(kept), lines[kept], found


def sniff(path: Path, head: list[str], lines: Ints, asked: str | None) -> tuple[str, int]:
    """The separator that gives the most even rows, and how many records above them are a title."""
    head, evenness = [re.sub(_QUOTED, "x", record) for record in head], {}
    for name, separator in SEPARATORS.items():
        widths = [width for record in head if (width := len(fields(record, separator))) > 1]
        if widths and 2 * len(widths) >= len(head):
            evenness[name] = widths.count(mode(widths))
    by_spaces = evenness.pop("space", 0) == len(head)
    best = asked or max(evenness, key=evenness.__getitem__, default="space")
    rows = [fields(record, SEPARATORS[best]) for record in head]
    if not asked and by_spaces and any(re.match(r"\d+ +\d+( |$)", row[0]) for row in rows):
        return sniff(path, head, lines, "space")  # numbered nodes, then tabs or a decimal comma
    if (
        not asked
        and by_spaces
        and best != "tab"
        and {len(r[0].split()) > 2 for r in rows} == {True}
    ):
        raise InputError(f"{path} can be split in two ways. Give --separator space or {best}.")
    titles, usual = 0, mode(map(len, rows[::-1] or [[]]))
    for number, row in enumerate(rows[:-1][:10] if usual > 1 else []):
        # A title has one cell, gaps above a header, or its own width and an empty line below.
        sparse = sum(map(bool, row)) < 2 or ("" in row and find_named_ends(rows[number + 1]))
        if not sparse and len(row) == usual:
            break
        if (sparse or lines[number + 1] > lines[number] + 1) and not "".join(row).isdecimal():
            titles = number + 1
    return SEPARATORS[best], titles


def fields(record: str, separator: str) -> list[str]:
    mark = separator.replace("::", "\x1f")
    record = record.replace("\t", " ").strip() if mark == " " else record.replace(separator, mark)
    record = record.replace("\n", " ")[: csv.field_size_limit()]
    return [*map(str.strip, next(csv.reader([record], delimiter=mark, skipinitialspace=True)))]


def _parse(path: Path, records: Any, lines: Ints, separator: str) -> tuple[list[Any], int | None]:
    """The columns, and the first row's width if all the other rows have another."""
    mark = separator.replace("::", "\x1f")
    if mark != separator or mark == " ":
        records = pc.replace_substring(records, separator.replace(" ", "\t"), mark)
        records = pc.utf8_trim(records, " ")
    bare = records
    if matches(records, '"|  ' if mark == " " else '"').any():  # Arrow would keep any padding
        padded = rf"(^|[{mark}]) *({_QUOTED})" + ("|( ) +" if mark == " " else " *()")
        records = pc.replace_substring_regex(records, padded, r"\1\2\3")
        bare = pc.replace_substring_regex(records, rf"(^|[{mark}]){_QUOTED}", r"\1x")
    # Empty fields at the end of a row may come and go.
    widths = 1 + np.asarray(pc.count_substring(bare, mark))
    filled = 1 + np.asarray(pc.count_substring(pc.utf8_rtrim(bare, mark + " "), mark))
    model = int(len(lines) > 1 and (widths[1:] == widths[1]).all() and filled[1] > 1)
    if (odd := ((widths < filled[model]) | (filled > widths[model]))[model:]).any():
        row, name = model + odd.argmax(), next(n for n in SEPARATORS if SEPARATORS[n] == separator)
        raise InputError(
            f"{path}, line {lines[row]}: it has {plural(widths[row], name + '-separated field')}, "
            f"but line {lines[model]} has {widths[model]}. Correct it, quote any value that holds "
            f"a {name}, or give --separator. For lists of neighbours, give --layout adjacency-list."
        )
    names = [str(column) for column in range(filled.max())]
    padding = pc.binary_repeat(pa.scalar(mark, records.type), len(names) - filled)
    ends = (pa.scalar(text, records.type) for text in ("\n", ""))
    text = pc.binary_join_element_wise(pc.utf8_rtrim(records, mark + " "), padding, *ends)
    table = read_csv(
        pa.BufferReader(text.buffers()[2][: pc.sum(pc.binary_length(text)).as_py()]),
        ReadOptions(column_names=names, block_size=2**26),
        ParseOptions(delimiter=mark, newlines_in_values=True),
        ConvertOptions(column_types=dict.fromkeys(names, records.type)),
    )
    apart = model and (widths[0] < filled[1:].max() or filled[0] > widths[1])
    return table.columns, int(filled[0]) if apart else None
