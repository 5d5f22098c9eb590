"""Charts of costs: a bar per row (SIEG's Figure 3), and time as subgraphs grow."""

from collections.abc import Sequence
from dataclasses import replace

from lpcli.reports.charts.model import Axis, Chart, Panel, Series, Tag, listing_panel, stacked
from lpcli.reports.charts.score_column import ScoreColumn, runs_sentences
from lpcli.reports.table import Table
from lpcli.reports.timing import STAGES, hardware_sentence

_TITLES = {"time": "Training time", "epoch_time": "Time per epoch", "memory": "Peak memory"}


def cost_chart(columns: Sequence[ScoreColumn]) -> Chart:
    """A panel for each benchmark, all of one quantity."""
    quantity = columns[0].quantity
    name, title = quantity.name, _TITLES.get(quantity.name, quantity.title.capitalize())
    measured = [column for column in columns if column.ranked]
    unmeasured = [column.title for column in columns if column not in measured]
    panels, caption = [], []
    for column in measured:
        figures = list(column.figures.values())
        names, means = [f.label for f in figures], [f.mean or 0 for f in figures]
        heights = stacked(names)[0]
        tags = [
            Tag(f.mean or 0, y, f.status if f.mean is None else quantity.show(f.mean))
            for f, y in zip(figures, heights, strict=True)
        ]
        x = Axis(quantity.title, limits=(0, 1.15 * max(means) or 1))
        panel = listing_panel(names, x, [Series("bars", means, heights, pen=0)], tags)
        panels.append(replace(panel, title=column.title))
        used = runs_sentences((entry.row, entry.runs) for entry in column.ranked)
        caption.append(f"{column.title}, means. {' '.join(used)}")
    if unmeasured:
        caption.append(f"Nothing is measured on {', '.join(unmeasured)}.")
    runs = [run for column in measured for entry in column.ranked for run in entry.runs]
    return Chart(name, title, panels, caption + hardware_sentence(run.provenance for run in runs))


def scaling_charts(table: Table) -> list[Chart]:
    """The chart of a table of times by subgraph size; none for any other table."""
    panels = []
    for stage, title in STAGES.items():
        times: dict[str, dict[float, float]] = {}  # by transformer and size
        for figure in table.figures:
            kind, _, size = figure.metric.partition("@")
            if kind == f"{stage}_seconds" and figure.mean:
                times.setdefault(figure.label, {})[int(size)] = 1e3 * figure.mean
        series = [
            Series("linked points", list(by_size), list(by_size.values()), label, pen)
            for pen, (label, by_size) in enumerate(times.items())
        ]
        if series:
            x = Axis("nodes", log=True, ticks={size: f"{size:.0f}" for size in series[0].x})
            panels.append(Panel(x, Axis("ms per subgraph", log=True), series, title=title))
    # The second sentence is about the table's last two lines.
    caption = [*table.caption[:1], *table.caption[2:]]
    return [Chart("scaling", table.title, panels, caption)] if panels else []
