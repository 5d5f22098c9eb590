"""Which charts a table gets. Its columns decide: metrics bring curves, and costs bring bars."""

from dataclasses import dataclass

from lpcli.experiments.store import Store
from lpcli.reports.charts.contest import Contest, contests_of
from lpcli.reports.charts.costs import cost_chart, scaling_charts
from lpcli.reports.charts.learning import learning_chart
from lpcli.reports.charts.model import Chart
from lpcli.reports.charts.pairs import pair_charts
from lpcli.reports.charts.ranks import rank_chart
from lpcli.reports.charts.scores import scores_chart, time_chart
from lpcli.reports.table import Table


@dataclass(frozen=True)
class ArenaCharts:
    contest: Contest  # the arena's first column that has a number, if any has
    charts: list[Chart]


@dataclass(frozen=True)
class Gallery:
    table: Table
    overall: list[Chart]
    arenas: list[ArenaCharts]


def gallery_of(table: Table, store: Store) -> Gallery:
    arenas, costs = [], dict[str, list[Contest]]()
    for title in table.entries:
        contests = contests_of(table, title)
        for contest in contests:
            if not contest.quantity.is_metric:
                costs.setdefault(contest.quantity.name, []).append(contest)
        leading = next((contest for contest in contests if contest.ranked), contests[0])
        scored = [each for each in contests if each.quantity.is_metric and each.ranked]
        charts = [chart(each) for each in scored for chart in (scores_chart, time_chart)]
        if scored:
            charts += [learning_chart(leading, store), *pair_charts(leading, store)]
        arenas.append(ArenaCharts(leading, charts))
    ranked = [arena.contest for arena in arenas if arena.charts]
    overall = [
        *([rank_chart(ranked, table.alpha)] if ranked else []),
        *map(cost_chart, costs.values()),
        *scaling_charts(table),
    ]
    return Gallery(table, overall, arenas)
