"""Saying which stored runs a suite passes over because they are of an earlier version."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable

from lpcli.experiments.suites.cells import GridCell
from lpcli.runs.records import FORMAT, Run
from lpcli.wording import plural

log = logging.getLogger(__name__)


def announce_earlier_runs(cells: Iterable[tuple[GridCell, str | None]], runs: list[Run]) -> None:
    """Warn of the `runs` that no cell takes, but that an earlier version of one would have.

    Each cell comes with the fingerprint of its data.
    """
    by_subject, taken = defaultdict(list), set()
    for cell, fingerprint in cells:
        by_subject[cell.setup.model, cell.setup.dataset].append(cell)
        taken.add((cell.key, fingerprint))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for run in runs:
        setup = run.spec.setup
        if run.trained_as or (run.spec.cell, run.spec.fingerprint) in taken:
            continue
        changes = (_changed(run, cell) for cell in by_subject[setup.model, setup.dataset])
        if changed := next(filter(None, changes), None):
            counts[changed][setup.model] += 1
    for changed, models in counts.items():
        log.warning(
            "Passing over %s of %s from an earlier version of %s. `lpcli report` without --suite "
            "shows such runs.",
            *(plural(models.total(), "run"), ", ".join(models), changed),
        )


def _changed(run: Run, cell: GridCell) -> str | None:
    """Name what has changed since the run was made, if it was of the cell's kind."""
    setup = run.spec.setup
    if run.spec.cell == cell.key:
        return "the data" if run.format == FORMAT else "the data, or of how lpcli reads it"
    corrected = {"matched_hard", "match_on_input"}
    old, new = (each.protocol.model_dump(exclude=corrected) for each in (setup, cell.setup))
    if old != new:
        return None
    if setup.revision != cell.setup.revision:
        return "the model's code"
    return "lpcli, with other settings or rules" if run.format < FORMAT else None
