"""Charts of the stored test pairs: ROC, precision-recall, and accuracy by kind of link."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from lpcli.arrays import Floats
from lpcli.reports.charts.curves import FALSE_POSITIVE_RATES, RECALLS, Curves, bin_start, curves_of
from lpcli.reports.charts.model import Axis, Chart, Panel, Series
from lpcli.reports.charts.period import period_chart
from lpcli.reports.charts.score_column import ScoreColumn, runs_sentences
from lpcli.reports.entries import Entry
from lpcli.runs.records import Run
from lpcli.runs.store import DamagedError, Store

log = logging.getLogger(__name__)

MOST_RUNS_READ = 5
ENOUGH_PAIRS = 1_000_000
FEWEST_LINKS = 5

_BOUND = (
    f"At most {MOST_RUNS_READ} runs of a row are read, and no further one after "
    f"{ENOUGH_PAIRS:,} pairs."
)


@dataclass(frozen=True)
class _Sample:
    """What was read of one cell."""

    entry: Entry
    read: list[tuple[Run, Curves]] = field(default_factory=list)
    damaged: list[Run] = field(default_factory=list)


def pair_charts(column: ScoreColumn, store: Store) -> list[Chart]:
    samples = [_sample(entry, column.quantity.name, store) for entry in column.leaders]
    remarks = [
        *column.leading_sentence(len(column.ranked)),
        *([_BOUND] if any(len(s.read + s.damaged) < len(s.entry.runs) for s in samples) else []),
        *(
            f"{sample.entry.row}: seed {run.spec.seed} on split {run.spec.split_seed} is left out, "
            "because its scores are damaged."
            for sample in samples
            for run in sample.damaged
        ),
    ]
    if not any(sample.read for sample in samples):
        return [Chart("pairs", "Curves of the test pairs", [], remarks)]
    charts = [_threshold_chart(column, samples, remarks), _kinds_chart(column, samples, remarks)]
    timed = {
        s.entry: [(run, c.in_time) for run, c in s.read if c.in_time is not None] for s in samples
    }
    timed = {entry: sums for entry, sums in timed.items() if sums}
    return [period_chart(column, timed), *charts] if timed else charts


def _sample(entry: Entry, metric: str, store: Store) -> _Sample:
    sample, pairs = _Sample(entry), 0
    for run in _across_splits(entry.runs)[:MOST_RUNS_READ]:
        if pairs >= ENOUGH_PAIRS:
            break
        try:
            test = store.test_scores(run)
        except DamagedError as error:
            log.warning("%s Its curve is left out.", error)
            sample.damaged.append(run)
            continue
        sample.read.append((run, curves_of(test, metric)))
        pairs += len(test.scores)
    return sample


def _across_splits(runs: list[Run]) -> list[Run]:
    """The first run of every split, then the second of every split, and so on."""
    seen, turns = Counter[int](), []
    for run in runs:
        seen[run.spec.split_seed] += 1
        turns.append(seen[run.spec.split_seed])
    return [runs[place] for place in np.argsort(turns, kind="stable")]


def _threshold_chart(column: ScoreColumn, samples: list[_Sample], remarks: list[str]) -> Chart:
    name, title = "roc-pr", "ROC and precision-recall curves"
    roc, precision, used = [Series("guide", [0, 100], [0, 100])], [], []
    for sample in samples:
        rates = [c.true_positive_rates for _, c in sample.read if c.true_positive_rates is not None]
        precisions = [c.precisions for _, c in sample.read if c.precisions is not None]
        if rates:
            row, pen = sample.entry.row, column.pen(sample.entry)
            x, y = np.r_[0, FALSE_POSITIVE_RATES], np.r_[0, np.mean(rates, axis=0)]
            roc.append(Series("curve", 100 * x, 100 * y, row, pen))
            mean = np.mean(precisions, axis=0)
            precision.append(Series("curve", 100 * RECALLS, 100 * mean, row, pen))
            used.append((row, [run for run, _ in sample.read]))
    if not used:
        reason = (
            "Left out: each link is ranked against negatives of its own, so one threshold over "
            "all pairs means nothing."
        )
        return Chart(name, title, [], [reason])
    panels = [
        Panel(Axis("false positive rate, %"), Axis("true positive rate, %"), roc),
        Panel(Axis("recall, %"), Axis("precision, %"), precision),
    ]
    caption = ["Test pairs; the heights of a row's curves are averaged.", *runs_sentences(used)]
    return Chart(name, title, panels, caption + remarks)


def _kinds_chart(column: ScoreColumn, samples: list[_Sample], remarks: list[str]) -> Chart:
    name, title = f"{column.quantity.name}-by-degree", "Accuracy by degree and common neighbours"
    totals: dict[Entry, Floats] = {}  # as Curves.binned
    used, lacking = [], []
    for sample in samples:
        if described := [(run, c.binned) for run, c in sample.read if c.binned is not None]:
            totals[sample.entry] = np.sum([binned for _, binned in described], axis=0)
            used.append((sample.entry.row, [run for run, _ in described]))
        elif sample.read:
            lacking.append(sample.entry.row)
    absent = f"The runs of {', '.join(lacking)} hold no degrees; repeat them with --force."
    if not totals:
        return Chart(name, title, [], [absent])
    panels = [
        _binned_panel(column, label, {entry: total[kind] for entry, total in totals.items()})
        for kind, label in enumerate(["smaller degree of the two ends", "common neighbours"])
    ]
    panels = [panel for panel in panels if panel.x.ticks]
    caption = [
        "Test links, grouped by their counts in the input graph and ranked against the same "
        "negatives as in the table. A tick is the lowest count of its group, over that group's "
        f"share of the links. A point needs {FEWEST_LINKS} links.",
        *runs_sentences(used),
        *([absent] if lacking else []),
    ]
    return Chart(name, title, panels, caption + remarks)


def _binned_panel(column: ScoreColumn, label: str, totals: dict[Entry, Floats]) -> Panel:
    series = []
    for entry, (sums, links) in totals.items():
        bins = np.flatnonzero(links >= FEWEST_LINKS)
        means = 100 * sums[bins] / links[bins]
        series.append(Series("linked points", bins, means, entry.row, column.pen(entry)))
    pooled = np.sum([links for _, links in totals.values()], axis=0)
    ticks = {
        float(number): f"{_short(bin_start(number))}\n{pooled[number] / pooled.sum():.0%}"
        for number in sorted({int(number) for each in series for number in each.x})
    }
    return Panel(Axis(label, ticks=ticks), Axis(column.axis_label), series)


def _short(power_of_two: int) -> str:
    return f"{power_of_two // 1024}K" if power_of_two >= 1024 else str(power_of_two)
