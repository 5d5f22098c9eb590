"""Columns of equal length, whatever file they came from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lpcli.arrays import Array, Ints

Texts: TypeAlias = Any  # an Arrow array of strings, whole or in chunks


@dataclass(frozen=True, eq=False)
class FileTable:
    """The rows of a user's file as columns, with what messages need to point at a row.

    Attributes:
        columns: Arrow arrays. They hold text, unless the format has types.
        lines: [rows] where each row stands in the file, counted in `unit`s from 1.
        header: The columns' names. Without one, the first row may yet turn out to be one.
        unit: What messages call a row of this format, such as "line" or "record".
        title_line: The first line that was skipped as a title.
        last_comment: The fields of the last comment above the rows, which may be a header.
        first_row_width: How many fields the first row has, if all others have another number.
        has_semicolons: Whether semicolons separate its fields, which goes with decimal commas.
    """

    path: Path
    columns: list[Any]
    lines: Ints
    header: list[str] | None = None
    unit: str = "line"
    title_line: int | None = None
    last_comment: list[str] | None = None
    first_row_width: int | None = None
    has_semicolons: bool = False

    @property
    def num_rows(self) -> int:
        return len(self.lines)

    @property
    def num_columns(self) -> int:
        return len(self.columns)

    @property
    def names(self) -> list[str]:
        """The columns' names or, without a header, their numbers from 1."""
        return self.header or [str(column + 1) for column in range(self.num_columns)]

    def name_or_number(self, column: int) -> str:
        """Give a column's name or, if it has none, its number counted from 1."""
        return self.names[column] or str(column + 1)

    @property
    def columns_by_name(self) -> dict[str, int]:
        """The position of each column, by its exact name."""
        return {name: column for column, name in enumerate(self.names)}

    @property
    def first_row_is_one_short(self) -> bool:
        """Whether the first row lacks one field, as R's header does above its row names."""
        return self.first_row_width == self.num_columns - 1

    @property
    def commented_header(self) -> list[str] | None:
        """The last comment above the rows, if it has a field for each column."""
        fits = len(self.last_comment or []) == self.num_columns
        return self.last_comment if fits else None

    def at(self, row: int) -> str:
        """Say where a row stands, as in `links.csv, line 7`, for the start of a message."""
        return f"{self.path}, {self.unit} {self.lines[row]}"

    def text(self, column: int) -> Texts:
        """Read a column as trimmed text, in which a missing value is empty."""
        values = self.columns[column]
        arrow_can_spell = pa.types.is_integer(values.type) or pa.types.is_date(values.type)
        if pa.types.is_timestamp(values.type):
            values = values.cast(pa.timestamp(values.type.unit))  # in UTC
        elif values.type != pa.string() and not arrow_can_spell:
            spelt = [None if value is None else str(value) for value in values.to_pylist()]
            values = pa.array(spelt)
        texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
        return texts.fill_null("") if texts.null_count else texts  # filling copies

    def row(self, number: int) -> list[str]:
        """Read the fields of one row as trimmed text."""
        return [str(column[number].as_py()).strip() for column in self.columns]

    def take(self, rows: Array) -> "FileTable":
        """Keep the rows at these positions, in this order."""
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def head(self, count: int) -> "FileTable":
        """Keep at most the first `count` rows."""
        return self.take(np.arange(min(self.num_rows, count)))

    def sample(self, count: int) -> "FileTable":
        """Keep at most `count` rows, evenly spaced and in their order."""
        return self.take(np.arange(0, self.num_rows, self.num_rows // count + 1))

    def with_first_row_as_header(self) -> "FileTable":
        """Take the first row out of the rows, and name the columns by it."""
        columns = [column[1:] for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[1:], header=self.row(0))
