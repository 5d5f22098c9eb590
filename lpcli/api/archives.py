"""Packing a suite's runs into one file, for a reviewer."""

from pathlib import Path

from lpcli.api.report_sources import read_sources
from lpcli.errors import InputError
from lpcli.experiments.archive import write_archive
from lpcli.experiments.reference_runs import cell_keys
from lpcli.experiments.suites.cells import Grid
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.suite_files import read_with_includes
from lpcli.reports.compaction import compact_runs
from lpcli.reports.entries import stored_entries
from lpcli.runs.outputs import check_output
from lpcli.runs.record_set import RecordSet
from lpcli.runs.store import Store
from lpcli.runs.tunings import Tunings


def archive_suite(suite: str, choices: Choices, reference: bool, store: Store, output: Path) -> int:
    """Write the archive of the tables that `report` shows for a suite, and count its runs."""
    if store.root.is_file():
        raise InputError(
            f"--runs {store.root} is a file. An archive is made from a runs folder, so give a "
            "folder."
        )
    sources = read_sources(store, suite, choices, reference)
    assert sources.grids is not None  # since there is a suite
    check_output(output, sources.inputs, store)
    records = _records_shown(sources.grids, sources.records, store)
    if not (records.runs or records.datasets):
        raise InputError(
            f"no run of {suite} in {store.root.resolve()}. Make them with `lpcli suite run`, or "
            "choose another folder with --runs."
        )
    suite_paths = [file.path for file in read_with_includes(suite)]
    write_archive(output, suite_paths, sources.grids, records, store.source_hashes())
    return len(records.runs)


def _records_shown(grids: list[Grid], records: RecordSet, store: Store) -> RecordSet:
    """Keep only what the grids' tables rest on, without scores, tracebacks or logs."""
    by_grid = stored_entries(grids, [*records.runs], [*records.failures], Tunings(records.tunings))
    entries = [entry for own_entries in by_grid for entry in own_entries]
    runs = {run.spec.name: run for entry in entries for run in entry.runs}
    datasets = {column.source.name for grid in grids for column in grid.columns}
    has_scaling_study = any(grid.suite.scaling for grid in grids)
    return RecordSet(
        runs=compact_runs(runs.values(), store),
        failures=[
            failure.model_copy(update={"traceback": "", "log": ""})
            for entry in entries
            for failure in entry.failures
        ],
        tunings=[tuning for entry in entries if entry.tuning for tuning in entry.tuning.searches],
        datasets=[record for record in records.datasets if record.dataset in datasets],
        scalings=records.scalings if has_scaling_study else [],
        omissions=records.of_cells(cell_keys(grids)).omissions,
    )
