"""The one table model. People read its rows; programs read its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeAlias

from lpcli.reports.entries import Entry

Emphasis: TypeAlias = Literal["best", "second", "muted"]


@dataclass(frozen=True)
class Cell:
    """The text of one cell of a table, and how it is emphasised."""

    text: str = ""
    emphasis: Emphasis | None = None
    marks: str = ""  # footnote signs, such as the star
    hint: str = ""  # what a page shows when the pointer rests on it


@dataclass(frozen=True)
class Line:
    """One printed line of a table: its row labels, called stubs, and its cells.

    A line whose first stub is empty continues the row above.
    """

    stubs: list[str]
    cells: list[Cell]


@dataclass(frozen=True)
class Column:
    """A column from which lines are made: the title of its span, its subheader, and its cells.

    Attributes:
        cells: By row. A row that is missing gets an empty cell.
    """

    title: str
    subheader: str
    cells: Mapping[str, Cell]

    @property
    def header(self) -> str:
        """Its entry in `Table.headers`."""
        return f"{self.title}\n{self.subheader}"

    @property
    def is_empty(self) -> bool:
        """Whether none of its cells has text."""
        return not any(cell.text for cell in self.cells.values())


class Span(NamedTuple):
    """Neighbouring columns under one title, such as those of a dataset, which stay together."""

    title: str
    columns: range


@dataclass(frozen=True)
class Figure:
    """One cell of a table as data, for programs. Metrics are fractions, and None is no value."""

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
    fewer_splits: bool = False  # than another row of its column
    reference_runs: int = 0  # of `n`
    relation: str | None = None  # in a table by relation


@dataclass(frozen=True)
class Table:
    """A table of any command, which every output format can render.

    Attributes:
        name: What programs and file names call it.
        stub_headers: The headers of the columns of row labels.
        headers: Those of the other columns. A line break parts the title of a span, such as a
            dataset, from the column's subheader, such as a metric.
        caption: The few sentences under it that a reader needs.
        figures: Its cells as data.
        entries: What its cells were made from, by their benchmark's title. Only the charts and the
            methods paragraph need this and the following.
        alpha: The significance level of its tests.
        source: Where its published figures are from.
        conclusion: The sentence that ends its notes, if any.
        details: The full account of its protocols, data and budgets, for JSON and HTML.
        has_one_subheader: Whether all columns show one metric, and the caption names it.
        latex_labels: The `latex_label` that LaTeX prints in place of a row's or a span's title.
        anchor: What its LaTeX label is made from, if not from its title.
    """

    name: str
    title: str
    stub_headers: list[str]
    headers: list[str]
    lines: list[Line]
    caption: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    alpha: float = 0.05
    source: str = ""
    conclusion: str = ""
    details: list[str] = field(default_factory=list)
    has_one_subheader: bool = False
    latex_labels: dict[str, str] = field(default_factory=dict)
    anchor: str = ""

    @property
    def notes(self) -> list[str]:
        """The sentences that every format prints under the table."""
        return [*self.caption, self.conclusion] if self.conclusion else self.caption

    @property
    def further_details(self) -> list[str]:
        """The sentences of the full account that are not among the notes."""
        return [sentence for sentence in self.details if sentence not in self.notes]

    @property
    def spans(self) -> list[Span]:
        """The columns, grouped by their titles. A column without a title is a span of its own."""
        titles = [header.rpartition("\n")[0] for header in self.headers]
        spans = []
        for _, group in groupby(range(len(titles)), key=lambda column: titles[column] or column):
            columns = list(group)
            spans.append(Span(titles[columns[0]], range(columns[0], columns[-1] + 1)))
        return spans

    def subheader(self, column: int) -> str:
        """Give the part of a column's header that stands under the title of its span."""
        return self.headers[column].rpartition("\n")[2]

    def lines_in(self, columns: Sequence[int]) -> list[int]:
        """List the positions of the lines that a panel of these columns shows.

        A continuation line is shown only in the panels in which it has text. If it has text in no
        cell at all, it is shown in the first.
        """
        is_first_panel = not columns or columns[0] == 0
        shown = []
        for index, line in enumerate(self.lines):
            starts_row = bool(line.stubs[0])
            has_text_here = any(line.cells[column].text for column in columns)
            has_only_stubs = not any(cell.text for cell in line.cells)
            if starts_row or has_text_here or (has_only_stubs and is_first_panel):
                shown.append(index)
        return shown


def lines_of(row_titles: Mapping[str, str], columns: Sequence[Column]) -> list[Line]:
    """Make one line for each row, from its title and from its cell in each column."""
    return [
        Line([title], [column.cells.get(row, Cell()) for column in columns])
        for row, title in row_titles.items()
    ]


def grouped_lines(lines: list[Line]) -> list[list[Line]]:
    """Group each row with its continuation lines, which stay with it on a page and in a sort."""
    rows: list[list[Line]] = []
    for line in lines:
        if line.stubs[0] or not rows:
            rows.append([])
        rows[-1].append(line)
    return rows
