"""The tables of a suite, whatever its kind."""

from dataclasses import replace

from lpcli.errors import MissingDataError
from lpcli.experiments.earlier_runs import announce_earlier_runs
from lpcli.experiments.plan import Results
from lpcli.experiments.suites.cells import Grid
from lpcli.reports.dataset_statistics import statistics_table
from lpcli.reports.entries import Entry, result_entries, stored_entries
from lpcli.reports.homophily import with_lead_correlation
from lpcli.reports.results import View, results_table
from lpcli.reports.standings import standings_table
from lpcli.reports.table import Table
from lpcli.reports.timing import hardware_sentence, scaling_table, speedup_table
from lpcli.runs.records import DatasetRecord, Failure, Run, Scaling
from lpcli.runs.store import Store


def result_tables(results: Results, view: View, store: Store) -> list[Table]:
    """Tabulate what a command has just run."""
    plan = results.plan
    absent = {
        source.name: "no data" if isinstance(problem, MissingDataError) else "failed"
        for source, problem in plan.problems.items()
        if source not in plan.datasets
    }
    return [
        table
        for grid in plan.grids
        for table in _tables(grid, result_entries(grid, results), absent, view, store)
    ]


def stored_tables(
    grids: list[Grid], runs: list[Run], failures: list[Failure], view: View, store: Store
) -> list[Table]:
    """Tabulate whichever of the store's runs and failures are these suites', with any seeds."""
    found = stored_entries(grids, runs, failures, store.tunings())
    cells = (cell for grid in grids for cell in grid.cells)
    fingerprints = (entry.benchmark.fingerprint for entries in found for entry in entries)
    announce_earlier_runs(zip(cells, fingerprints, strict=True), runs)
    return [
        table
        for grid, entries in zip(grids, found, strict=True)
        for table in _tables(grid, entries, {}, view, store)
    ]


def _tables(
    grid: Grid, entries: list[Entry], absent: dict[str, str], view: View, store: Store
) -> list[Table]:
    suite, title = grid.suite, grid.suite.title or grid.name
    view = replace(view, alpha=suite.alpha, source=suite.source)
    match suite.kind:
        case "statistics":
            records = {
                r.dataset: r for r in store.records(DatasetRecord) if r.dataset not in absent
            }
            return [statistics_table(grid, records, absent)]
        case "timing":
            view = replace(view, quantities=view.quantities or ["epoch_time"])
            epochs = results_table(grid.name, title, entries, view, store)
            used = hardware_sentence(run.provenance for entry in entries for run in entry.runs)
            tables = [replace(epochs, caption=[*epochs.caption, *used])]
            if suite.speedups:
                tables.append(speedup_table(grid, entries))
            if suite.scaling:
                tables.append(scaling_table(grid.name, suite.scaling, store.records(Scaling)))
            return tables
        case "accuracy":
            table = results_table(grid.name, title, entries, view, store)
            if suite.lead:
                described = store.records(DatasetRecord)
                table = with_lead_correlation(table, suite.lead, entries, described)
            return [table, standings_table(grid.name, entries)] if suite.standings else [table]
