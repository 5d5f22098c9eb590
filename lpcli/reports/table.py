"""The one table model. People read its rows; programs read its figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from rich.cells import cell_len

from lpcli.reports.entries import Entry

Measure: TypeAlias = Callable[[str], float]  # a text's width, in digits

_COLUMN_GAP = 2


@dataclass(frozen=True)
class Cell:
    text: str = ""
    emphasis: Literal["best", "second", "muted"] | None = None
    marks: str = ""  # footnote signs, such as the star


@dataclass(frozen=True)
class Line:
    """A line whose first stub is empty continues the row above."""

    stubs: list[str]
    cells: list[Cell]


@dataclass(frozen=True)
class Figure:
    """One cell as data. Metrics are fractions here, and None stands where there is nothing."""

    table: str
    model: str | None
    label: str
    dataset: str | None
    metric: str
    status: str
    mean: float | None = None
    std: float | None = None
    n: int = 0
    splits: int = 0
    published: float | None = None
    published_std: float | None = None
    published_difference: float | None = None
    verdict: str | None = None
    interval: tuple[float, float] | None = None  # 95%, of the mean
    # From the column's best row, or from the row that was asked for, on the splits that they share.
    difference: float | None = None
    difference_interval: tuple[float, float] | None = None
    p_value: float | None = None
    significant: bool = False
    nearly_constant: bool = False
    reason: str | None = None
    fingerprint: str | None = None
    protocol: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None
    tuning: dict[str, Any] | None = None
    margin: float | None = None  # of the verdict
    no_effect: bool = False  # its scores are exactly those of the row that it is paired with
    leak: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    stub_headers: list[str]
    headers: list[str]  # a line break parts the dataset from the metric
    lines: list[Line]
    caption: list[str] = field(default_factory=list)  # sentences
    figures: list[Figure] = field(default_factory=list)
    # What only the charts and the methods paragraph need.
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # by their benchmark's title
    alpha: float = 0.05
    source: str = ""  # of the published figures
    settings_note: str = ""  # where the settings came from, if the runs do not say

    def stub_widths(self, most: float, measure: Measure = cell_len) -> list[float]:
        columns = zip(self.stub_headers, *(line.stubs for line in self.lines), strict=True)
        return [min(max(map(measure, texts)), most) for texts in columns]

    def panels(self, width: int, stub_width: int, measure: Measure = cell_len) -> Iterator[range]:
        """Runs of columns, each of which fits into `width` beside the stubs."""
        stubs = self.stub_widths(stub_width, measure)
        room, start, used = width - sum(stubs) - _COLUMN_GAP * (len(stubs) - 1), 0, 0.0
        for column, header in enumerate(self.headers):
            cells = [line.cells[column] for line in self.lines]
            texts = [*header.split("\n"), *(cell.text + cell.marks for cell in cells)]
            needed = max(map(measure, texts)) + _COLUMN_GAP
            if used + needed > room and column > start:
                yield range(start, column)
                start, used = column, 0
            used += needed
        yield range(start, len(self.headers))

    def lines_in(self, columns: range) -> list[Line]:
        """Without the continuations that have cells, but none in this panel."""
        return [
            line
            for line in self.lines
            if line.stubs[0]
            or any(line.cells[column].text for column in columns)
            or not (columns.start or any(cell.text for cell in line.cells))
        ]


def grouped_lines(lines: list[Line]) -> list[list[Line]]:
    """Each row with its continuations, which stay with it on a page and in a sort."""
    rows: list[list[Line]] = []
    for line in lines:
        if line.stubs[0] or not rows:
            rows.append([])
        rows[-1].append(line)
    return rows
