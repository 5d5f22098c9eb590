"""Does a model's lead over its rivals grow as the graphs get more heterophilic?"""

import statistics
from dataclasses import replace

from lpcli.experiments.suites.suite import Lead, Statistic
from lpcli.reports.entries import Entry, by_benchmark
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.table import Figure, Table
from lpcli.runs.records import DatasetRecord

_MEASURES: tuple[Statistic, ...] = ("edge_homophily", "adjusted_homophily")
_FEWEST_DATASETS = 3  # any two points lie on a line


def with_lead_correlation(
    table: Table, lead: Lead, entries: list[Entry], records: list[DatasetRecord]
) -> Table:
    described = {record.fingerprint: record.statistics for record in records}
    points = []  # the lead on a dataset, and that dataset's statistics
    for benchmark, rivals in by_benchmark(entries).items():
        summaries = {
            entry.row: entry.summary(QUANTITIES[benchmark.protocol.metric]) for entry in rivals
        }
        means = [summary.mean for row in [lead.row, *lead.over] if (summary := summaries.get(row))]
        graph = described.get(benchmark.fingerprint or "")
        if len(means) == 1 + len(lead.over) and graph and graph.adjusted_homophily is not None:
            points.append((means[0] - max(means[1:]), graph))

    figures, parts = [], []
    for measure in _MEASURES:
        r = _pearson([gap for gap, _ in points], [getattr(graph, measure) for _, graph in points])
        published = lead.published.get(measure)
        status = "undefined" if r is None else "ok"
        figure = Figure(table.name, None, lead.row, None, f"lead_vs_{measure}", status, r)
        figures.append(replace(figure, n=len(points), published=published))
        parts.append(
            f"{'undefined' if r is None else f'{r:.2f}'} with {measure.replace('_', ' ')}"
            + ("" if published is None else f" (published: {published:.2f})")
        )
    sentence = (
        f"Pearson's r of the lead of {lead.row} over the best of {', '.join(lead.over)}: "
        f"{'; '.join(parts)}. It rests on {len(points)} datasets"
        f"{f' and needs {_FEWEST_DATASETS}' if len(points) < _FEWEST_DATASETS else ''}."
    )
    return replace(table, caption=[*table.caption, sentence], figures=[*table.figures, *figures])


def _pearson(x: list[float], y: list[float]) -> float | None:
    if len(x) < _FEWEST_DATASETS or len(set(x)) == 1 or len(set(y)) == 1:
        return None
    return statistics.correlation(x, y)
