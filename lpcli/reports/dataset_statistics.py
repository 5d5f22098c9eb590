"""A statistics suite: each dataset's counts and homophily beside the published ones."""

from lpcli.experiments.suites.cells import Grid
from lpcli.experiments.suites.suite import Statistic
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.runs.records import DatasetRecord

_TITLES: dict[Statistic, str] = {
    "nodes": "nodes",
    "entries": "edges",
    "features": "features",
    "classes": "classes",
    "edge_homophily": "edge\nhomophily",
    "adjusted_homophily": "adjusted\nhomophily",
}
_HOMOPHILY_TOLERANCE = 0.01  # one unit of the last digit that papers print


def statistics_table(
    grid: Grid, records: dict[str, DatasetRecord], absent: dict[str, str]
) -> Table:
    """`absent` gives the status of the datasets that could not be loaded."""
    lines, figures = [], []
    for column in grid.columns:
        name = column.source.name
        row = [
            _figure(grid.name, column.title, name, key, records.get(name), absent, published)
            for key in _TITLES
            for published in [column.declared.published.get(key)]
        ]
        lines.append(Line([column.title, "measured"], [_measured(figure) for figure in row]))
        if column.declared.published:
            lines.append(Line(["", "published"], [_published(figure) for figure in row]))
        if any(figure.verdict for figure in row):
            lines.append(Line(["", "verdict"], [Cell(figure.verdict or "") for figure in row]))
        figures += row
    caption = [
        "Edges and homophily are those of the graph as published, made undirected: each link in "
        "both directions, each self-loop once."
    ]
    if grid.suite.source:
        caption.append(f"Published: {grid.suite.source.rstrip('.')}.")
        caption.append(f"Counts match if equal, homophily if within {_HOMOPHILY_TOLERANCE}.")
    title, headers = grid.suite.title or grid.name, list(_TITLES.values())
    return Table(grid.name, title, ["Dataset", ""], headers, lines, caption, figures)


def _figure(
    table: str,
    label: str,
    dataset: str,
    key: Statistic,
    record: DatasetRecord | None,
    absent: dict[str, str],
    published: float | None,
) -> Figure:
    if record is None:
        status = absent.get(dataset, "not run")
        return Figure(table, None, label, dataset, key, status, published=published)
    value = getattr(record.statistics, key)
    difference = None if value is None or published is None else value - published
    verdict = None
    if difference is not None:
        close = abs(difference) <= _HOMOPHILY_TOLERANCE
        verdict = "matches" if close else "above" if difference > 0 else "below"
    return Figure(
        *(table, None, label, dataset, key, "undefined" if value is None else "ok", value),
        n=1,
        published=published,
        published_difference=difference,
        verdict=verdict,
        fingerprint=record.fingerprint,
    )


def _measured(figure: Figure) -> Cell:
    if figure.mean is None:
        return Cell(figure.status, "muted")
    return Cell(format(figure.mean, ".3f" if "homophily" in figure.metric else ",.0f"))


def _published(figure: Figure) -> Cell:
    if figure.published is None:
        return Cell()
    return Cell(format(figure.published, ".2f" if "homophily" in figure.metric else ",.0f"))
