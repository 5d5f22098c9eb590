"""Reading a bounded sample of the stored test scores, for the charts that are made from them."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from lpcli.reports.charts.by_degree import by_degree_chart
from lpcli.reports.charts.curves import Curves, compute_curves
from lpcli.reports.charts.model import Chart
from lpcli.reports.charts.period import period_charts
from lpcli.reports.charts.score_column import ScoreColumn
from lpcli.reports.charts.thresholds import threshold_chart
from lpcli.reports.entries import Entry
from lpcli.runs.record_files import DamagedError
from lpcli.runs.records import CompactRun, Run
from lpcli.runs.store import Store

log = logging.getLogger(__name__)

MOST_RUNS_READ = 5
ENOUGH_PAIRS = 1_000_000

_BOUND_SENTENCE = (
    f"At most {MOST_RUNS_READ} runs of a model are read, and no further one after "
    f"{ENOUGH_PAIRS:,} pairs."
)


@dataclass(frozen=True)
class _ReadRuns:
    """The runs of one entry whose test scores were read, and those whose scores were damaged."""

    entry: Entry
    curves: list[tuple[Run, Curves]] = field(default_factory=list)
    damaged: list[Run] = field(default_factory=list)

    @property
    def is_partial(self) -> bool:
        """Whether the limits on reading left some of the entry's runs unopened."""
        return len(self.curves) + len(self.damaged) < len(_runs_with_scores(self.entry))


def pair_charts(column: ScoreColumn, store: Store) -> list[Chart]:
    """Chart the best rows' stored test scores: over time, as ROC and precision, and by degree."""
    readings = [_read_runs(entry, column.quantity.name, store) for entry in column.leaders]
    remarks = column.leading_sentence(len(column.ranked))
    if any(reading.is_partial for reading in readings):
        remarks.append(_BOUND_SENTENCE)
    for reading in readings:
        if any(isinstance(run, CompactRun) for run in reading.entry.runs):
            remarks.append(f"{reading.entry.row}: records that keep no test scores are left out.")
        remarks += [
            f"{reading.entry.row}: seed {run.spec.seed} on split {run.spec.split_seed} is left "
            "out, because its scores are damaged."
            for run in reading.damaged
        ]
    curves = {reading.entry: reading.curves for reading in readings if reading.curves}
    if not curves:
        return [Chart("pairs", "Curves of the test pairs", [], remarks)]
    return [
        *period_charts(column, curves),
        threshold_chart(column, curves, remarks),
        by_degree_chart(column, curves, remarks),
    ]


def _read_runs(entry: Entry, metric: str, store: Store) -> _ReadRuns:
    """Reduce the test scores of a few of an entry's runs to curves, until enough pairs are read."""
    reading = _ReadRuns(entry)
    num_pairs = 0
    for run in _interleave_splits(_runs_with_scores(entry))[:MOST_RUNS_READ]:
        if num_pairs >= ENOUGH_PAIRS:
            break
        try:
            test = store.test_scores(run)
        except DamagedError as error:
            log.warning("%s Its curve is left out.", error)
            reading.damaged.append(run)
            continue
        reading.curves.append((run, compute_curves(test, metric)))
        num_pairs += len(test.scores)
    return reading


def _runs_with_scores(entry: Entry) -> list[Run]:
    """List the runs of an entry that are in the runs folder, and so have their test scores."""
    return [run for run in entry.runs if not isinstance(run, CompactRun)]


def _interleave_splits(runs: list[Run]) -> list[Run]:
    """Order runs as the first of every split, then the second of every split, and so on."""
    seen: Counter[int] = Counter()
    turns = []
    for run in runs:
        seen[run.spec.split_seed] += 1
        turns.append(seen[run.spec.split_seed])
    return [runs[index] for index in np.argsort(turns, kind="stable")]
