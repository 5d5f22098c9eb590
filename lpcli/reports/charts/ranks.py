"""The critical-difference diagram. Across datasets only ranks are averaged, never scores."""

import math

from lpcli.reports.charts.model import Axis, Chart, Panel, Series, Tag, stacked, wrapped
from lpcli.reports.charts.score_column import ScoreColumn
from lpcli.reports.friedman import Ranking, alike_groups, rank_models
from lpcli.reports.standings import complete_block

FEWEST = 3  # of both rows and datasets
_FEW_DATASETS = 10  # up to here, Demšar advises against trusting the chi-squared limit


def rank_chart(columns: list[ScoreColumn], alpha: float) -> Chart:
    name, title = "critical-difference", "Mean ranks across datasets"
    means = {c: {entry.row: s for entry, s in c.ranked.items()} for c in columns}
    # Two protocols of one graph are not two samples, so only the fuller column counts.
    fullest: dict[str, ScoreColumn] = {}
    for column in sorted(columns, key=lambda column: -len(means[column])):
        fullest.setdefault(column.entries[0].benchmark.dataset, column)
    rows, complete, scores = complete_block(
        {c: means[c] for c in columns if c in fullest.values()}, FEWEST
    )
    if not rows:
        reason = (
            f"Too little for a critical-difference diagram, which needs {FEWEST} rows that "
            f"all have scores on the same {FEWEST} datasets."
        )
        return Chart(name, title, [], [reason])

    ranking = rank_models(scores, alpha)
    counts = sorted({len(e.runs) for c in complete for e in c.entries if e.row in rows})
    runs = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
    caption = [
        f"The {len(rows)} rows that have all of "
        f"{', '.join(f'{c.title} ({c.quantity.title})' for c in complete)}, ranked on each by "
        f"their mean test score on the splits that all have. Runs per cell: {runs}.",
        f"Friedman's test: χ² = {ranking.statistic:.2f}, p = {ranking.p:.2g}"
        + (", only roughly with so few datasets." if len(complete) <= _FEW_DATASETS else "."),
        f"A bar joins rows that Nemenyi's test cannot tell apart at p < {alpha:g}: they are "
        f"closer than the critical difference of {ranking.critical_difference:.2f} (Demšar 2006)."
        if ranking.p < alpha
        else f"That shows no difference at p < {alpha:g}, so one bar joins all the rows.",
    ]
    if incomplete := sorted({row for each in means.values() for row in each} - set(rows)):
        caption.append(f"Left out for lack of one of those columns: {', '.join(incomplete)}.")
    if unused := [column.title for column in columns if column not in complete]:
        caption.append(f"Left out, as incomplete or as a repeated dataset: {', '.join(unused)}.")
    return Chart(name, title, [_diagram(rows, ranking, alpha)], caption)


def _diagram(rows: list[str], ranking: Ranking, alpha: float) -> Panel:
    """Heights are text lines below the axis: the bars first, then the names on either side."""
    groups, last = alike_groups(ranking, alpha), len(rows)
    series = [Series("tie", span, [0.6 * (n + 1)] * 2) for n, span in enumerate(groups)]
    ordered = sorted(zip(map(float, ranking.mean_ranks), rows, strict=True))
    half, base = math.ceil(last / 2), 0.6 * (len(groups) + 1)
    tags, depth = [], base
    for edge, outermost_first in ((1, ordered[:half]), (last, ordered[half:][::-1])):
        names = [f"{row} ({rank:.2f})" for rank, row in outermost_first]
        middles, height = stacked(names)
        depth = max(depth, base + height)
        for (rank, _), name, middle in zip(outermost_first, names, middles, strict=True):
            y = base + middle
            series.append(Series("curve", [rank, rank, edge], [0, y, y]))
            tags.append(Tag(edge, y, wrapped(name), "left" if edge == 1 else "right"))
    ticks = {float(rank): str(rank) for rank in range(1, last + 1, math.ceil(last / 12))}
    x = Axis("mean rank; 1 is the best", ticks=ticks, limits=(0.98, last + 0.02))
    return Panel(x, Axis(ticks={}, limits=(depth, 0)), series, tags, text_lines=depth)
