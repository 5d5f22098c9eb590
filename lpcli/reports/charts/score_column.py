"""A table's column as the charts see it: the rows of one benchmark, ranked by one quantity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lpcli.reports.captions import grouped_sentences
from lpcli.reports.charts.pens import Pens
from lpcli.reports.entries import Entry, Summary, rank_entries
from lpcli.reports.quantities import QUANTITIES, Quantity
from lpcli.reports.table import Figure, Table
from lpcli.runs.records import Run

LEADING_ROWS = 6  # more curves than these cannot be told apart
ERROR_BARS = "Points are means, and bars are one standard deviation."


@dataclass(frozen=True, eq=False)
class ScoreColumn:
    """One quantity of all the rows of one benchmark, from which charts are made.

    Attributes:
        title: The benchmark's.
        figures: The table's figures of this column, by row.
        pens: The colours and markers of the whole report.
    """

    title: str
    quantity: Quantity
    entries: list[Entry]
    figures: dict[str, Figure]
    pens: Pens

    @property
    def ranked(self) -> dict[Entry, Summary]:
        """The entries that have a number, the highest first."""
        return rank_entries(self.entries, self.quantity)

    @property
    def leaders(self) -> list[Entry]:
        """The few entries with the highest means, which the charts of curves show."""
        return list(self.ranked)[:LEADING_ROWS]

    @property
    def axis_label(self) -> str:
        """The label of an axis that shows this metric, such as "test AUC, %"."""
        return f"test {self.quantity.title}, %"

    def pen(self, entry: Entry) -> int:
        """Give the number of a row's colour and marker, which is the same in every chart."""
        return self.pens.of(entry.row)

    def leading_sentence(self, num_rows: int, kind: str = "models") -> list[str]:
        """Say that only the best of `num_rows` are drawn, in one sentence or, if all are, none."""
        if num_rows <= LEADING_ROWS:
            return []
        return [
            f"Only the {LEADING_ROWS} best of {num_rows} {kind}, by test {self.quantity.title}."
        ]


def score_columns(table: Table, title: str, pens: Pens) -> list[ScoreColumn]:
    """List the columns that `table` shows of the benchmark with this title."""
    entries = table.entries[title]
    by_row = {entry.row: entry for entry in entries}
    by_metric: dict[str, dict[str, Figure]] = {}
    for figure in table.figures:
        if figure.label in by_row and _is_figure_of(figure, by_row[figure.label]):
            by_metric.setdefault(figure.metric, {})[figure.label] = figure
    return [
        ScoreColumn(title, QUANTITIES[name], entries, figures, pens)
        for name, figures in by_metric.items()
    ]


def runs_sentences(runs_by_row: Iterable[tuple[str, Sequence[Run]]]) -> list[str]:
    """Say how many runs, on which splits, each row of a chart rests on."""
    facts = [(name, _describe_runs(runs)) for name, runs in runs_by_row if runs]
    statements = [statement for _, statement in facts]
    commonest = max(statements, key=statements.count, default="")
    if statements.count(commonest) < 3:
        return grouped_sentences(facts)
    exceptions = grouped_sentences(fact for fact in facts if fact[1] != commonest)
    subject = "Each other model" if exceptions else "Each model"
    return [*exceptions, f"{subject}: {commonest}."]


def _describe_runs(runs: Sequence[Run]) -> str:
    """Count runs and name their splits, as in "5 runs on splits 0 to 4"."""
    splits = sorted({run.spec.split_seed for run in runs})
    if len(runs) == 1:
        return f"the run with seed {runs[0].spec.seed} on split {splits[0]}"
    if len(splits) == 1:
        return f"{len(runs)} runs on split {splits[0]}"
    unbroken = len(splits) > 2 and splits[-1] - splits[0] + 1 == len(splits)
    which = f"{splits[0]} to {splits[-1]}" if unbroken else ", ".join(map(str, splits))
    return f"{len(runs)} runs on splits {which}"


def _is_figure_of(figure: Figure, entry: Entry) -> bool:
    """Say whether a figure has an entry's dataset, data version, settings and protocol."""
    benchmark = entry.benchmark
    return (
        figure.dataset == benchmark.dataset
        and figure.fingerprint == benchmark.fingerprint
        and figure.settings == entry.settings
        and figure.protocol == benchmark.protocol.model_dump(mode="json")
    )
