"""What a dry run shows: for each cell, how much is done and how much lies ahead."""

from typing import Any

from lpcli.experiments.plan import Results
from lpcli.experiments.suites.cells import GridCell
from lpcli.reports.table import Cell, Line, Table


def workload_document(results: Results) -> dict[str, Any]:
    """Count the finished and the missing runs of each cell, for `--dry-run --json`."""
    cells = [
        {
            "table": grid.name,
            "model": cell.setup.model,
            "label": cell.row.title,
            "dataset": cell.setup.dataset,
            **_counts(cell, results),
        }
        for grid in results.plan.grids
        for cell in grid.cells
    ]
    return {"done": len(results.finished), "todo": len(results.todo), "cells": cells}


def workload_tables(results: Results) -> list[Table]:
    """Tabulate how many of each cell's runs are finished."""
    tables = []
    for grid in (grid for grid in results.plan.grids if grid.cells):
        rows: dict[str, list[Cell]] = {}
        for cell in grid.cells:
            counts = _counts(cell, results)
            shown = Cell(f"{counts['done']} of {counts['done'] + counts['todo']}")
            blocked = counts["status"] not in ("done", "to do")
            rows.setdefault(cell.row.title, []).append(
                Cell(counts["status"], "muted") if blocked else shown
            )
        lines = [Line([row], cells) for row, cells in rows.items()]
        headers = [column.title for column in grid.columns]
        caption = ["Finished runs, out of those that the suite asks for."]
        title = grid.suite.title or grid.name
        tables.append(Table(grid.name, title, ["Model"], headers, lines, caption))
    return tables


def _counts(cell: GridCell, results: Results) -> dict[str, Any]:
    names = [spec.name for spec in results.plan.specs(cell)]
    todo = sum(name in results.todo for name in names)
    blocked = [results.failures[name].status for name in names if name in results.failures]
    status = blocked[0] if blocked else "to do" if todo else "done" if names else "skipped"
    return {"done": sum(name in results.finished for name in names), "todo": todo, "status": status}
