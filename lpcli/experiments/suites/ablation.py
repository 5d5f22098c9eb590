"""The suite that `ablate` builds in memory."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from lpcli.datasets.catalog import Source
from lpcli.errors import InputError
from lpcli.experiments.suites.cells import Grid, GridCell
from lpcli.experiments.suites.suite import Column, Row, Suite, spell_settings
from lpcli.experiments.suites.suite_files import SuiteFile
from lpcli.models.registry import find_model
from lpcli.runs.records import RunSpec, Setup, TuningSearch
from lpcli.runs.tunings import Tunings


def ablation(
    name: str, columns: list[Column], overrides: dict[str, Any], varied: dict[str, list[Any]]
) -> SuiteFile:
    """Build a suite with a row for each combination of the `varied` values of a model.

    Without any, the rows are the model and its declared variants.

    Args:
        name: The model's name.
        overrides: The settings that all rows share.
    """
    model = find_model(name)
    if varied:
        combinations = [dict(zip(varied, row, strict=True)) for row in product(*varied.values())]
        changes = {" ".join(spell_settings(settings)): settings for settings in combinations}
    elif model.variants:
        variants = {label: dict(settings) for label, settings in model.variants.items()}
        changes = {model.name: {}} | variants
    else:
        raise InputError(f"{model.name} declares no variants. Name a setting with --vary key=a,b.")
    rows = [
        Row(model=name, label=label, settings=overrides | settings)
        for label, settings in changes.items()
    ]
    title = f"Ablation of {model.name.rpartition(':')[2]}"  # a class, without its file
    return SuiteFile(Path("ablate"), Suite(title=title, columns=columns, rows=rows))


def from_tuned_winners(
    grid: Grid, fingerprints: Mapping[Source, str], stored: list[RunSpec], tunings: Tunings
) -> Grid:
    """Make each cell start from the winners of a stored search, with its row's settings over them.

    The runs then name that search, so every report shows a variant's splits as one row. A row that
    overrides nothing is the tuned model itself, whose runs are reused.

    Args:
        fingerprints: The fingerprint of each column's data.
        stored: The specs of the store's runs, oldest first. They hold the searches' definitions.
    """
    cells = []
    for cell in grid.cells:
        fingerprint = fingerprints[cell.column.source]
        search, winner = _latest_search(cell, fingerprint, stored, tunings)
        search = search.model_copy(update={"overrides": _overrides(cell, search, winner)})
        setup = cell.setup.model_copy(update={"settings": search.start})
        cells.append(replace(cell, setup=setup, search=search))
    return replace(grid, cells=cells)


def _latest_search(
    cell: GridCell, fingerprint: str, stored: list[RunSpec], tunings: Tunings
) -> tuple[TuningSearch, Setup]:
    """Find the latest search of a cell's model and data that has a winner on each of its splits.

    A winner holds for its split only: the test links of any other were among its training links.

    Returns:
        The search, and its winner on the first split.
    """
    wanted = cell.setup.model_dump(exclude={"settings"})
    uncovered = []
    for spec in reversed(stored):
        is_of_cell = spec.setup.model_dump(exclude={"settings"}) == wanted
        if spec.search is None or spec.search.overrides or not is_of_cell:
            continue
        found = {seed: tunings.find(spec.search, fingerprint, seed) for seed in cell.split_seeds}
        winners = {seed: each.setup for seed, each in found.items() if each and each.winner}
        if len(winners) == len(found):
            return spec.search, winners[cell.split_seeds[0]]
        uncovered += [seed for seed in found if seed not in winners]
    split_seed = max(uncovered, key=uncovered.count, default=cell.split_seeds[0])
    raise InputError(
        f"--tuned: {cell.model.name} has not been tuned on split {split_seed} of "
        f"{cell.column.title}, or not in the same way as on its other splits. Run `lpcli tune` "
        "with the same data options and seeds first."
    )


def _overrides(cell: GridCell, search: TuningSearch, winner: Setup) -> dict[str, Any]:
    """Keep those of a row's settings that can differ from a winner's.

    A setting that was searched always counts, even if this winner happens to have its value.
    """
    searched = cell.model.space.keys() - search.fixed
    before = cell.model.resolve("", winner.settings).model_dump()
    after = cell.model.resolve("", winner.settings | cell.row.settings).model_dump()
    return {
        key: value
        for key, value in after.items()
        if value != before[key] or (key in searched and key in cell.row.settings)
    }
