"""The critical-difference diagram. Across datasets only ranks are averaged, never scores."""

import math

from lpcli.reports.charts.model import Axis, Chart, Panel, Series, Tag, stack_names, wrap_name
from lpcli.reports.charts.pens import Pens
from lpcli.reports.charts.score_column import ScoreColumn
from lpcli.reports.friedman import Ranking, alike_groups, rank_models
from lpcli.reports.mean_ranks import largest_complete_part

_FEWEST = 3  # of both rows and datasets
_FEW_DATASETS = 10  # up to here, Demšar advises against trusting the chi-squared limit


def rank_chart(columns: list[ScoreColumn], alpha: float) -> Chart:
    """Make the critical-difference diagram of the rows' mean ranks across datasets.

    Args:
        columns: One column of scores for each benchmark.
        alpha: The significance level of the Friedman and Nemenyi tests.
    """
    name = "critical-difference"
    title = "Mean ranks across datasets"
    summaries = {column: column.ranked for column in _one_per_dataset(columns)}
    rows, used_columns, scores = largest_complete_part(summaries, _FEWEST)
    if not rows:
        reason = (
            "There are too few results for a critical-difference diagram. It needs at least "
            f"{_FEWEST} rows that all have scores on the same {_FEWEST} datasets."
        )
        return Chart(name, title, [], [reason])

    ranking = rank_models(scores, alpha)
    caption = [
        _basis_sentence(rows, used_columns),
        *_test_sentences(ranking, len(used_columns), alpha),
    ]
    scored_rows = {entry.row for column in columns for entry in column.ranked}
    unused_rows = sorted(scored_rows - set(rows))
    if unused_rows:
        caption.append(f"Left out for lack of one of those columns: {', '.join(unused_rows)}.")
    unused = [column.title for column in columns if column not in used_columns]
    if unused:
        caption.append(f"Left out, as incomplete or as a repeated dataset: {', '.join(unused)}.")
    return Chart(name, title, [_diagram(rows, ranking, alpha, columns[0].pens)], caption)


def _one_per_dataset(columns: list[ScoreColumn]) -> list[ScoreColumn]:
    """Keep each dataset's column with the most scores: two protocols of a graph are one sample."""
    fullest: dict[str, ScoreColumn] = {}
    for column in sorted(columns, key=lambda column: -len(column.ranked)):
        fullest.setdefault(column.entries[0].benchmark.dataset, column)
    return [column for column in columns if column in fullest.values()]


def _basis_sentence(rows: list[str], columns: list[ScoreColumn]) -> str:
    """Say how many rows were ranked, on which columns, and with how many runs in each cell."""
    entries = [entry for column in columns for entry in column.entries if entry.row in rows]
    counts = sorted({len(entry.runs) for entry in entries})
    runs = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
    titles = ", ".join(f"{column.title} ({column.quantity.title})" for column in columns)
    return (
        f"The {len(rows)} models that have all of {titles}, ranked on each by "
        f"their mean test score on the splits that all have. Runs per cell: {runs}."
    )


def _test_sentences(ranking: Ranking, num_datasets: int, alpha: float) -> list[str]:
    """Report Friedman's test, and say what the diagram's bars mean in its light."""
    caveat = ", only roughly with so few datasets" if num_datasets <= _FEW_DATASETS else ""
    friedman = (
        f"Friedman's test: chi-squared = {ranking.statistic:.2f}, p = {ranking.p:.2g}{caveat}."
    )
    if ranking.p < alpha:
        bars = (
            f"A bar joins models that Nemenyi's test cannot tell apart at p < {alpha:g}: they are "
            f"closer than the critical difference of {ranking.critical_difference:.2f} "
            "(Demšar 2006)."
        )
    else:
        bars = f"That shows no difference at p < {alpha:g}, so one bar joins them all."
    return [friedman, bars]


def _diagram(rows: list[str], ranking: Ranking, alpha: float, pens: Pens) -> Panel:
    """Lay out the rows along an axis of mean ranks, with a bar under each group that is alike.

    Heights are lines of text below the axis: the bars first, then the names. They all stand on the
    left, since names on both sides would leave a column no room for the axis.
    """
    groups = alike_groups(ranking, alpha)
    series = []
    for number, span in enumerate(groups, 1):
        series.append(Series("tie", span, [0.6 * number, 0.6 * number]))
    names_top = 0.6 * (len(groups) + 1)

    best_first = sorted(zip(map(float, ranking.mean_ranks), rows, strict=True))
    names = [f"{row} ({rank:.2f})" for rank, row in best_first]
    middles, height = stack_names(names)
    left = 1 - 0.03 * len(rows)
    tags = []
    for (rank, row), name, middle in zip(best_first, names, middles, strict=True):
        y = names_top + middle
        series.append(Series("leader", [rank, rank, left], [0, y, y], pen=pens.of(row)))
        series.append(Series("points", [rank], [y], pen=pens.of(row)))
        tags.append(Tag(left, y, wrap_name(name), "left"))

    depth = names_top + height
    tick_step = math.ceil(len(rows) / 8)
    ticks = {float(rank): str(rank) for rank in range(1, len(rows) + 1, tick_step)}
    x = Axis("mean rank; 1 is the best", ticks=ticks, limits=(left, 1.03 * len(rows)))
    return Panel(x, Axis(ticks={}, limits=(depth, 0)), series, tags, text_lines=depth)
