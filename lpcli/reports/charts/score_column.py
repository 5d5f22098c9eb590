"""A table's column as the charts see it: the rows of one benchmark, ranked by one quantity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lpcli.reports.captions import grouped_sentences
from lpcli.reports.entries import Entry, Summary
from lpcli.reports.quantities import QUANTITIES, Quantity
from lpcli.reports.table import Figure, Table
from lpcli.runs.records import Run

LEADING_ROWS = 6  # more curves than these cannot be told apart


@dataclass(frozen=True, eq=False)
class ScoreColumn:
    title: str  # of the benchmark
    quantity: Quantity
    entries: list[Entry]
    figures: dict[str, Figure]  # by row
    pens: dict[str, int] = field(default_factory=dict)

    @property
    def ranked(self) -> dict[Entry, Summary]:
        """The entries that have a number, the highest first."""
        found = [(entry, s) for entry in self.entries if (s := entry.summary(self.quantity))]
        return dict(sorted(found, key=lambda pair: -pair[1].mean))

    @property
    def leaders(self) -> list[Entry]:
        return list(self.ranked)[:LEADING_ROWS]

    @property
    def axis_label(self) -> str:
        return f"test {self.quantity.title}, %"

    def pen(self, entry: Entry) -> int:
        """Give a row the same pen in all of a benchmark's charts, the leaders the first ones."""
        for each in [*self.leaders, entry]:
            self.pens.setdefault(each.row, len(self.pens))
        return self.pens[entry.row]

    def leading_sentence(self, among: int, kind: str = "rows") -> list[str]:
        if among <= LEADING_ROWS:
            return []
        return [f"Only the {LEADING_ROWS} best of {among} {kind}, by test {self.quantity.title}."]


def score_columns(table: Table, title: str) -> list[ScoreColumn]:
    """List the columns that `table` shows of the benchmark with this title."""
    entries = table.entries[title]
    by_row = {entry.row: entry for entry in entries}
    by_metric: dict[str, dict[str, Figure]] = {}
    for figure in table.figures:
        if figure.label in by_row and _describes(figure, by_row[figure.label]):
            by_metric.setdefault(figure.metric, {})[figure.label] = figure
    return [ScoreColumn(title, QUANTITIES[name], entries, each) for name, each in by_metric.items()]


def runs_sentences(used: Iterable[tuple[str, Sequence[Run]]]) -> list[str]:
    """How many runs, on which splits, stand behind each name."""
    facts = [(name, _spell_runs(runs)) for name, runs in used if runs]
    statements = [statement for _, statement in facts]
    commonest = max(statements, key=statements.count, default="")
    if statements.count(commonest) < 3:
        return grouped_sentences(facts)
    exceptions = grouped_sentences(fact for fact in facts if fact[1] != commonest)
    return [*exceptions, f"Each {'other ' * bool(exceptions)}row: {commonest}."]


def _spell_runs(runs: Sequence[Run]) -> str:
    splits = sorted({run.spec.split_seed for run in runs})
    if len(runs) == 1:
        return f"the run with seed {runs[0].spec.seed} on split {splits[0]}"
    if len(splits) == 1:
        return f"{len(runs)} runs on split {splits[0]}"
    unbroken = len(splits) > 2 and splits[-1] - splits[0] + 1 == len(splits)
    which = f"{splits[0]}–{splits[-1]}" if unbroken else ", ".join(map(str, splits))
    return f"{len(runs)} runs on splits {which}"


def _describes(figure: Figure, entry: Entry) -> bool:
    benchmark = entry.benchmark
    return (figure.dataset, figure.fingerprint, figure.settings, figure.protocol) == (
        benchmark.dataset,
        benchmark.fingerprint,
        entry.settings,
        benchmark.protocol.model_dump(),
    )
