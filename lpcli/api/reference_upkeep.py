"""For lpcli's maintainers: adding to the reference results, and finding those that are outdated.

A record belongs there only while it fills a cell of a bundled suite.
"""

from collections.abc import Sequence
from dataclasses import replace

from lpcli.datasets.catalog import SOURCES
from lpcli.errors import InputError
from lpcli.experiments.reference_runs import cell_keys, column_of, newest_fingerprints
from lpcli.experiments.scaling import scaling_key
from lpcli.experiments.suites.cells import Grid
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import SuiteFile, bundled_suites, read_suite
from lpcli.reports.compaction import compact_runs
from lpcli.runs.record_set import RecordSet, place_of
from lpcli.runs.records import Omission, Run
from lpcli.runs.reference import read_reference, write_reference
from lpcli.runs.store import Store


def add_runs(store: Store) -> tuple[int, int]:
    """Add a folder's runs of the bundled suites, with their searches and their data's statistics.

    The timings of a bundled suite's scaling study are added too.

    A newer run replaces the one in its place, and the runs on a dataset's newest version replace
    those on earlier ones.

    Returns:
        How many runs were added, and how many were left out as no bundled suite's present runs.
    """
    own = RecordSet.from_store(store)
    if not (own.runs or own.datasets):
        raise InputError(f"no runs in {store.root.resolve()}.")
    shipped = read_reference()
    offered = [run for run in own.of_cells(_bundled_keys()).runs if not run.trained_as]
    # Of two copies of one run, the shipped one comes last and stays.
    oldest_first = sorted([*offered, *shipped.runs], key=lambda run: run.written)
    fingerprints = newest_fingerprints(oldest_first)
    by_place = {
        place_of(run.spec): run
        for run in oldest_first
        if run.spec.fingerprint == fingerprints[column_of(run.spec.setup)]
    }
    merged = replace(own.filled_from(shipped), runs=compact_runs(by_place.values(), store))
    _save(merged)
    added = sum(not run.is_reference for run in merged.runs)
    return added, len(own.runs) - len(offered)


def omit_cells(grids: Sequence[Grid], reason: str) -> int:
    """Record why the cells of these grids that have no reference runs have none, and count them."""
    if not reason.strip():
        raise InputError("--reason: say why these cells have no runs.")
    shipped = read_reference()
    empty = (cell_keys(grids) & _bundled_keys()) - {run.spec.cell for run in shipped.runs}
    omissions = {
        cell.key: Omission(setup=cell.setup, search=cell.search, reason=reason)
        for grid in grids
        for cell in grid.cells
        if cell.key in empty
    }
    if not omissions:
        raise InputError("each of those cells has reference runs, or is in no bundled suite.")
    _save(replace(shipped, omissions=[*shipped.omissions, *omissions.values()]))
    return len(omissions)


def outdated_cells() -> list[str]:
    """Name each cell of the reference results that no bundled suite has any more."""
    shipped = read_reference()
    current = _bundled_keys()
    setups = {run.spec.cell: run.spec.untuned for run in shipped.runs}
    setups |= {omission.cell: omission.setup for omission in shipped.omissions}
    names = [
        f"{setup.model} (revision {setup.revision}) on {setup.dataset}, cell {key}"
        for key, setup in setups.items()
        if key not in current
    ]
    old_timings = {record.key for record in shipped.scalings} - _bundled_scaling_keys()
    names += [f"a transformer of a scaling study, record {key}" for key in old_timings]
    return sorted(names)


def remove_outdated() -> list[str]:
    """Remove the records of the outdated cells, and name those cells."""
    names = outdated_cells()
    _save(read_reference().of_cells(_bundled_keys()))
    return names


def _bundled_files() -> list[SuiteFile]:
    """Read every bundled suite."""
    return [read_suite(str(path)) for path in bundled_suites().values()]


def _bundled_keys() -> set[str]:
    """Collect the keys of the cells of every bundled suite that names its datasets."""
    files = [file for file in _bundled_files() if file.suite.columns]
    return cell_keys(make_grids(files, Choices()))


def _bundled_scaling_keys() -> set[str]:
    """Collect the keys of the timings that the scaling studies of the bundled suites ask for."""
    studies = [file.suite.scaling for file in _bundled_files() if file.suite.scaling]
    return {scaling_key(study, each) for study in studies for each in study.transformers}


def _save(records: RecordSet) -> None:
    """Write the reference results, with the last record of each thing and none that is unused."""
    filled = {run.spec.cell for run in records.runs}
    omissions = {omission.cell: omission for omission in records.omissions}
    searches = {_search_of(run) for run in records.runs}
    tunings = {
        (tuning.search, tuning.budget, tuning.fingerprint, tuning.split_seed): tuning
        for tuning in records.tunings
    }
    # The first record of a version stays, so that the same statistics change no line.
    datasets = {
        (record.dataset, record.fingerprint): record for record in reversed(records.datasets)
    }
    scalings = {record.key: record for record in records.scalings}
    write_reference(
        RecordSet(
            runs=records.runs,
            tunings=[tuning for search, tuning in tunings.items() if search in searches],
            datasets=[record for record in datasets.values() if record.dataset in SOURCES],
            scalings=[scalings[key] for key in scalings.keys() & _bundled_scaling_keys()],
            omissions=[omission for key, omission in omissions.items() if key not in filled],
        )
    )


def _search_of(run: Run) -> tuple[object, ...] | None:
    """Identify the search that chose a run's settings, or return None if it was not tuned."""
    spec = run.spec
    if spec.search is None:
        return None
    return spec.search.key, spec.search.budget, spec.fingerprint, spec.split_seed
