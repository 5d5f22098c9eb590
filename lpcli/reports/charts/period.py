"""A timed test: the score as the period goes on, and on new against repeated links."""

import numpy as np

from lpcli.arrays import Floats
from lpcli.reports.charts.curves import STRETCHES
from lpcli.reports.charts.model import Axis, Chart, Panel, Series
from lpcli.reports.charts.score_column import ScoreColumn, runs_sentences
from lpcli.reports.entries import Entry
from lpcli.runs.records import Run


def period_chart(column: ScoreColumn, sums: dict[Entry, list[tuple[Run, Floats]]]) -> Chart:
    totals = {entry: np.sum([each for _, each in own], axis=0) for entry, own in sums.items()}
    links = next(iter(totals.values()))[:, 1].sum(axis=1)
    kinds = (
        {"all links": [0, 1], "new links": [0], "repeated links": [1]}
        if links.all()
        else {"": [0, 1]}
    )
    panels = []
    for title, chosen in kinds.items():
        series = []
        for entry, total in totals.items():
            values, counts = total[chosen].sum(axis=0)
            filled = np.flatnonzero(counts)
            middles, means = 100 * (filled + 0.5) / STRETCHES, 100 * values[filled] / counts[filled]
            series.append(Series("linked points", middles, means, entry.row, column.pen(entry)))
        panels.append(
            Panel(Axis("test links so far, %"), Axis(column.axis_label), series, title=title)
        )
    caption = [f"The test links in the order of time, in {STRETCHES} equal stretches."]
    for entry, total in totals.items() if links.all() else ():
        new, repeated = 100 * total[:, 0].sum(axis=1) / total[:, 1].sum(axis=1)
        caption.append(f"{entry.row}: {new:.2f} on new links and {repeated:.2f} on repeated ones.")
    caption += [f"{links[1] / links.sum():.0%} of the links are repeats."]
    caption += runs_sentences([(entry.row, [run for run, _ in own]) for entry, own in sums.items()])
    return Chart("period", "Over the test period", panels, caption)
