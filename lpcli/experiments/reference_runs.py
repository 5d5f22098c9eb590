"""Which reference runs may stand beside a user's own: those on the same data and held-out pairs.

The settings, the protocol and the model's revision are checked by the key of the cell.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from lpcli.experiments.suites.cells import Grid
from lpcli.runs.digests import pairs_digest
from lpcli.runs.record_files import DamagedError
from lpcli.runs.record_set import RecordSet
from lpcli.runs.records import Run, RunSpec, Setup
from lpcli.runs.reference import read_reference
from lpcli.runs.store import Store
from lpcli.tasks.protocol import Protocol

log = logging.getLogger(__name__)

Column: TypeAlias = tuple[str, Protocol]  # a dataset's name, and the protocol


def column_of(setup: Setup) -> Column:
    """Name the column of a table in which a setup's runs stand."""
    return setup.dataset, setup.protocol


def cell_keys(grids: Sequence[Grid]) -> set[str]:
    """Collect the keys of all the cells of some grids."""
    return {cell.key for grid in grids for cell in grid.cells}


def reference_of(grids: Sequence[Grid]) -> RecordSet:
    """Read the reference results of these grids' cells, on whatever version of the data."""
    datasets = {column.source.name for grid in grids for column in grid.columns}
    return read_reference(datasets).of_cells(cell_keys(grids))


def newest_fingerprints(runs: Iterable[Run]) -> dict[Column, str | None]:
    """Find the fingerprint of the data that the newest run of each column was made on."""
    oldest_first = sorted(runs, key=lambda run: run.written)
    return {column_of(run.spec.setup): run.spec.fingerprint for run in oldest_first}


def on_same_data(reference: RecordSet, fingerprints: Mapping[Column, str | None]) -> RecordSet:
    """Leave out, with a warning, the reference runs on other data than the user's.

    Args:
        fingerprints: Those of the user's data. A column that is not among them keeps its runs.
    """

    def is_on_same_data(run: Run) -> bool:
        """Say whether the user has this run's version of the data, or none."""
        own = fingerprints.get(column_of(run.spec.setup))
        return own in (None, run.spec.fingerprint)

    others = [run for run in reference.runs if not is_on_same_data(run)]
    _announce_passed_over(others, "another version of the data")
    return reference.with_runs(is_on_same_data)


def on_same_pairs(reference: RecordSet, own_runs: Iterable[Run], store: Store) -> RecordSet:
    """Leave out, with a warning, a column's reference runs if a split has other pairs here.

    One of the user's runs is read for each split that both have.
    """
    unchecked = {_split_of(run.spec): run for run in reference.runs}
    differing = set()
    for run in own_runs:
        split = _split_of(run.spec)
        if split in unchecked:
            with suppress(DamagedError):  # another run on that split may be whole
                if pairs_digest(run, store) != pairs_digest(unchecked[split], store):
                    differing.add(column_of(run.spec.setup))
                del unchecked[split]
    others = [run for run in reference.runs if column_of(run.spec.setup) in differing]
    _announce_passed_over(others, "other held-out pairs")
    return reference.with_runs(lambda run: column_of(run.spec.setup) not in differing)


def _split_of(spec: RunSpec) -> tuple[Column, str | None, int]:
    """Identify a split by all that should decide its held-out pairs."""
    return column_of(spec.setup), spec.fingerprint, spec.split_seed


def _announce_passed_over(runs: list[Run], cause: str) -> None:
    """Warn that these reference runs, if there are any, were measured on `cause`."""
    if runs:
        log.warning(
            "Passing over the reference results of %s, which were measured on %s than yours. "
            "`lpcli suite run` without --reference trains those cells.",
            ", ".join(sorted({run.spec.setup.dataset for run in runs})),
            cause,
        )
