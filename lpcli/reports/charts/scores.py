"""Charts of a column's means: beside the published figures, and against the training time."""

from lpcli.reports.charts.model import Axis, Chart, Mark, Panel, Series, listing_panel, stacked
from lpcli.reports.charts.score_column import LEADING_ROWS, ScoreColumn, runs_sentences
from lpcli.reports.entries import Entry
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.timing import hardware_sentence

_QUICKEST = 0.1  # seconds; below, a time is noise, and would stretch the axis over decades


def scores_chart(column: ScoreColumn, source: str) -> Chart:
    ranked, figures = column.ranked, column.figures
    names = [entry.row for entry in ranked]
    heights = dict(zip(ranked, stacked(names)[0], strict=True))
    measured = {entry: (summary.mean, summary.std) for entry, summary in ranked.items()}
    claimed = {
        entry: (mean, figures[entry.row].published_std)
        for entry in ranked
        if (mean := figures[entry.row].published) is not None
    }
    published = {entry: claim for entry, claim in claimed.items() if not entry.not_comparable}

    def dots(
        mark: Mark, label: str, pen: int, values: dict[Entry, tuple[float, float | None]], by: float
    ) -> Series:
        means = [100 * mean for mean, _ in values.values()]
        spreads = [100 * (std or 0) for _, std in values.values()]
        return Series(mark, means, [heights[entry] + by for entry in values], label, pen, spreads)

    apart = 0.22 if published else 0  # so that neither deviation hides the other
    series = [dots("points", "measured", 0, measured, -apart)]
    caption = ["Mean ± deviation.", *runs_sentences((entry.row, entry.runs) for entry in ranked)]
    if published:
        series.append(dots("published", "published", 1, published, apart))
        caption.append(f"Published: {source.rstrip('.')}.")
    if left_out := [entry.row for entry in claimed if entry not in published]:
        caption.append(f"Published under another protocol, so not drawn: {', '.join(left_out)}.")
    title = "Published against measured" if published else "Measured scores"
    panel = listing_panel(names, Axis(column.axis_label), series, [])
    return Chart(f"{column.quantity.name}-scores", title, [panel], caption)


def time_chart(column: ScoreColumn) -> Chart:
    name, title, ranked = f"{column.quantity.name}-time", "Accuracy against time", column.ranked
    seconds = {e: max(s.mean, _QUICKEST) for e in ranked if (s := e.summary(QUANTITIES["time"]))}
    if not seconds:
        return Chart(name, title, [], ["No run has a training time."])

    def dots(entries: list[Entry], label: str, pen: int | None, mark: Mark = "points") -> Series:
        means = [100 * ranked[entry].mean for entry in entries]
        spreads = None if pen is None else [100 * (ranked[entry].std or 0) for entry in entries]
        return Series(mark, [seconds[e] for e in entries], means, label, pen, y_spread=spreads)

    front = pareto_front({entry: (time, ranked[entry].mean) for entry, time in seconds.items()})
    named = [entry for entry in seconds if entry in front or entry in column.leaders]
    others = [entry for entry in seconds if entry not in named]
    series = [dots([entry], entry.row, column.pen(entry)) for entry in named]
    caption = ["Mean ± deviation. The line joins the rows that no faster row equals."]
    if others:
        series.append(dots(others, "other rows", None))
        caption.append(f"Only those and the {LEADING_ROWS} best of {len(ranked)} rows are named.")
    if _QUICKEST in seconds.values():
        caption.append(f"Shorter times are drawn at {_QUICKEST} s; scoring is not counted.")
    if untimed := [entry.row for entry in ranked if entry not in seconds]:
        caption.append(f"Without a training time: {', '.join(untimed)}.")
    caption += runs_sentences((entry.row, entry.runs) for entry in seconds)
    caption += hardware_sentence(run.provenance for entry in seconds for run in entry.runs)
    span = (min(seconds.values()) / 1.3, max(seconds.values()) * 1.3)  # also for a single time
    x, y = Axis("training time, s", log=True, limits=span), Axis(column.axis_label)
    return Chart(name, title, [Panel(x, y, [dots(front, "", None, "guide"), *series])], caption)


def pareto_front(points: dict[Entry, tuple[float, float]]) -> list[Entry]:
    """From (seconds, score) pairs, the entries that beat all faster ones, the fastest first."""
    front: list[Entry] = []
    for entry in sorted(points, key=lambda entry: (points[entry][0], -points[entry][1])):
        if not front or points[entry][1] > points[front[-1]][1]:
            front.append(entry)
    return front
