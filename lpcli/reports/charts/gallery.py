"""Which charts a table gets. Its columns decide: metrics bring curves, and costs bring bars."""

from dataclasses import dataclass

from lpcli.reports.charts.contest import Contest, contests_of
from lpcli.reports.charts.costs import cost_chart, scaling_charts
from lpcli.reports.charts.learning import learning_chart
from lpcli.reports.charts.model import Chart
from lpcli.reports.charts.pairs import pair_charts
from lpcli.reports.charts.ranks import rank_chart
from lpcli.reports.charts.scores import scores_chart, time_chart
from lpcli.reports.table import Table
from lpcli.runs.store import Store


@dataclass(frozen=True)
class ArenaCharts:
    contest: Contest  # the arena's first metric that has a number, or else its first column
    charts: list[Chart]


@dataclass(frozen=True)
class Gallery:
    table: Table
    overall: list[Chart]
    arenas: list[ArenaCharts]


def gallery_of(table: Table, store: Store) -> Gallery:
    columns = [contests_of(table, title) for title in table.entries]  # by arena
    if any(contest.quantity.is_metric for contests in columns for contest in contests):
        arenas = [_scored_arena(contests, table.source, store) for contests in columns]
        ranked = [arena.contest for arena in arenas if arena.charts]
        return Gallery(table, [rank_chart(ranked, table.alpha)] if ranked else [], arenas)
    bars = [cost_chart(contests) for contests in zip(*columns, strict=True)]
    arenas = [ArenaCharts(contests[0], []) for contests in columns]
    return Gallery(table, [*bars, *scaling_charts(table)], arenas)


def _scored_arena(contests: list[Contest], source: str, store: Store) -> ArenaCharts:
    scored = [each for each in contests if each.quantity.is_metric and each.ranked]
    if not scored:
        return ArenaCharts(contests[0], [])
    charts = [
        *(scores_chart(contest, source) for contest in scored),
        *map(time_chart, scored),
        learning_chart(scored[0], store),
        *pair_charts(scored[0], store),
        *(cost_chart([each]) for each in contests if not each.quantity.is_metric),
    ]
    return ArenaCharts(scored[0], charts)
