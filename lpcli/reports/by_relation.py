"""Scores broken down by relation: a table for each typed dataset, with a column for each row."""

import statistics
from collections.abc import Sequence

from lpcli.errors import InputError
from lpcli.reports.entries import Entry
from lpcli.reports.table import Cell, Column, Figure, Line, Table
from lpcli.tasks.protocol import metric_title


def relation_tables(tables: Sequence[Table], metrics: Sequence[str]) -> list[Table]:
    """Break down each typed column of some tables of results, by each metric or by its own.

    Raises:
        InputError: If no run has such a breakdown.
    """
    broken_down = []
    for table in tables:
        for title, entries in table.entries.items():
            typed = [entry for entry in entries if _has_breakdown(entry)]
            for metric in (metrics or [typed[0].setup.protocol.metric]) if typed else ():
                broken_down.append(_relation_table(title, typed, metric))
    if not broken_down:
        raise InputError("--by-relation: no finished run is on typed links.")
    return broken_down


def _has_breakdown(entry: Entry) -> bool:
    """Say whether an entry has runs on typed links."""
    return any(run.result.by_relation for run in entry.runs)


def _relation_table(title: str, entries: list[Entry], metric: str) -> Table:
    """Tabulate one metric by relation, with the relation that has most test links first."""
    runs = [run for entry in entries for run in entry.runs]
    by_split = {run.spec.split_seed: run.result.by_relation for run in runs}
    names = {name for scores in by_split.values() for name in scores}
    sizes = {
        name: sum(scores[name].ranked for scores in by_split.values() if name in scores)
        / len(by_split)
        for name in names
    }
    relations = sorted(names, key=lambda name: (-sizes[name], name))
    name = f"{entries[0].benchmark.dataset}-{metric}-by-relation"

    columns = [Column("", "ranked", {each: Cell(f"{sizes[each]:,.0f}") for each in relations})]
    figures = []
    for entry in entries:
        own = [_figure(name, entry, relation, metric) for relation in relations]
        columns.append(Column("", entry.title, dict(zip(relations, map(_cell, own), strict=True))))
        figures += own
    return Table(
        name=name,
        title=f"{title}: {metric_title(metric)} by relation",
        stub_headers=["Relation"],
        headers=[column.header for column in columns],
        lines=[Line([each], [column.cells[each] for column in columns]) for each in relations],
        caption=[
            f"Test {metric_title(metric)} in percent, as the mean over each row's runs. The first "
            "column counts the answers that a test ranks; a link that is sought from both its "
            "ends counts twice.",
            f"Protocol: {entries[0].setup.protocol.describe()}.",
        ],
        figures=figures,
    )


def _figure(table_name: str, entry: Entry, relation: str, metric: str) -> Figure:
    """Average one relation's metric over those of an entry's runs that test the relation."""
    scores = [run.result.by_relation.get(relation) for run in entry.runs]
    values = [each.metrics[metric] for each in scores if each and metric in each.metrics]
    return Figure(
        table=table_name,
        model=entry.setup.model,
        label=entry.row,
        dataset=entry.benchmark.dataset,
        metric=metric,
        status="ok" if values else "undefined",
        mean=statistics.fmean(values) if values else None,
        std=statistics.stdev(values) if len(values) > 1 else None,
        n=len(values),
        fingerprint=entry.benchmark.fingerprint,
        reference_runs=entry.reference_runs,
        relation=relation,
    )


def _cell(figure: Figure) -> Cell:
    """Show a figure's mean in percent, or else why it has none."""
    return Cell(figure.status, "muted") if figure.mean is None else Cell(f"{100 * figure.mean:.2f}")
