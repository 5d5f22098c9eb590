"""From suites and the command line's choices to grids: each row crossed with each column."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lpcli.datasets.catalog import SOURCES
from lpcli.errors import InputError
from lpcli.experiments.suites.cells import Grid, GridCell, GridColumn, search_key
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.columns import added_columns, make_columns
from lpcli.experiments.suites.references import check_references, errors_led_by, require_settings
from lpcli.experiments.suites.selection import select_cells
from lpcli.experiments.suites.suite import Column, Row, Suite
from lpcli.experiments.suites.suite_files import SuiteFile
from lpcli.io.reading import FILE_OPTIONS
from lpcli.models.declaration import Declaration, Overrides
from lpcli.models.registry import find_model
from lpcli.runs.records import Setup, TuningSearch

MAX_RUNS = 200_000  # of one suite


def make_grids(files: list[SuiteFile], choices: Choices) -> list[Grid]:
    """Turn each suite into a grid of cells, checking it whole, and keep the part that is chosen."""
    suite_paths = [file.path for file in files if not file.in_memory]
    files = [file for file in files if file.suite.columns or file.suite.rows]  # others only include
    added = added_columns(files, choices)
    grids = [_make_grid(file, added, choices) for file in files]
    grids = [replace(grid, files=[*suite_paths, *_named_files(grid)]) for grid in grids]
    grids = select_cells(grids, choices)
    with errors_led_by("--set"):
        require_settings(choices.overrides, [cell.model for grid in grids for cell in grid.cells])
    return grids


def _make_grid(file: SuiteFile, added: list[Column], choices: Choices) -> Grid:
    """Check one suite, and make all of its cells, with those of the added columns and models."""
    suite = file.suite
    columns = make_columns(file, added, choices)
    models = _find_models(file, choices)
    check_references(suite, models, file.path.name)
    if len(suite.rows) * sum(len(column.seeds) for column in columns) > MAX_RUNS:
        raise InputError(
            f"{file.path.name} asks for over {MAX_RUNS:,} runs. Use fewer seeds or splits."
        )

    cells = _declared_cells(file, models, columns, choices)
    if suite.kind != "statistics":
        cells += _cells_of_added_models(suite, columns, choices)
    _check_scaling_study(file)
    return Grid(file.name, suite, columns, cells)


def _find_models(file: SuiteFile, choices: Choices) -> list[Declaration]:
    """Find the model of each row, and raise an InputError if two rows have one title."""
    models = []
    titles = set()
    for number, row in enumerate(file.suite.rows):
        with errors_led_by(file.place_of(f"rows[{number}].model")):
            models.append(choices.find_model(row.model, file.path.parent))
        with errors_led_by(file.place_of(f"rows[{number}].label")):
            if row.title in titles:
                raise InputError(f"'{row.title}' is already a row.")
        titles.add(row.title)
    return models


def _declared_cells(
    file: SuiteFile, models: list[Declaration], columns: list[GridColumn], choices: Choices
) -> list[GridCell]:
    """Make a cell for each of the suite's own rows on each column that has what the row needs."""
    suite = file.suite
    cells = []
    for number, (row, model) in enumerate(zip(suite.rows, models, strict=True)):
        for column in columns:
            if not row.needs <= column.source.protocol.link_properties:
                continue
            declared = _declared_settings(suite, row, model, column.declared)
            with errors_led_by(file.place_of(f"rows[{number}] on {column.title}")):
                model.resolve(_preset_name(suite, row, model, column), declared)
            cells.append(_make_cell(suite, row, model, column, declared, choices))
    return cells


def _cells_of_added_models(
    suite: Suite, columns: list[GridColumn], choices: Choices
) -> list[GridCell]:
    """Make a row of cells for each --add-model, without the suite's settings."""
    models = {model.name: model for model in map(choices.find_model, choices.added_models)}
    titles = [row.title for row in suite.rows]
    cells = []
    for name, model in models.items():
        row = Row(model=name, label=f"{name} (defaults)" if name in titles else name)
        cells += [_make_cell(suite, row, model, column, {}, choices) for column in columns]
    return cells


def _make_cell(
    suite: Suite,
    row: Row,
    model: Declaration,
    column: GridColumn,
    declared: dict[str, Any],
    choices: Choices,
) -> GridCell:
    """Make one cell. Under a tuning budget, it searches the settings that nobody has given.

    Args:
        declared: The settings that the suite gives this cell. Those of --set go over them.
    """
    given = declared | _settings_for(model, choices.overrides)
    preset = _preset_name(suite, row, model, column)
    settings = model.resolve(preset, given)
    setup = Setup(
        model=model.name,
        revision=model.revision,
        settings=settings.model_dump(),
        dataset=column.source.name,
        protocol=column.source.protocol,
    )
    is_skipped = column.declared.among(row.skip) in row.skip
    seeds = [] if is_skipped else column.seeds
    as_declared = settings == model.resolve(preset, declared)
    cell = GridCell(row, column, model, setup, seeds, as_declared)

    budget = suite.tuning
    space = {key: values for key, values in model.space.items() if key not in given}
    if budget is None or not space:
        return cell
    key = search_key(setup, space, budget)
    fixed = [name for name in model.space if name not in space]
    search = TuningSearch(key=key, budget=budget, start=setup.settings, fixed=fixed)
    return replace(cell, search=search, space=space)


def _declared_settings(
    suite: Suite, row: Row, model: Declaration, column: Column
) -> dict[str, Any]:
    """Merge a cell's settings. Later ones win: suite, column, row, and the row's `per_dataset`."""
    shared = _settings_for(model, suite.settings | column.settings)
    for_this_column = row.per_dataset.get(column.among(row.per_dataset), {})
    own = {} if row.has_preset_on(column) else row.settings
    return shared | own | for_this_column


def _settings_for(model: Declaration, settings: Overrides) -> dict[str, Any]:
    """Keep the settings that this model has."""
    return {key: value for key, value in settings.items() if model.has_setting(key)}


def _preset_name(suite: Suite, row: Row, model: Declaration, column: GridColumn) -> str:
    """Name the preset that a cell starts from, or return "" if it gets none."""
    if not suite.gives_presets(row, column.declared):
        return ""
    return model.preset_name(column.source.name, column.source.protocol.validates_on_hard)


def _check_scaling_study(file: SuiteFile) -> None:
    """Raise an InputError if a transformer of the suite's scaling study has invalid settings."""
    if file.suite.scaling is None:
        return
    for number, transformer in enumerate(file.suite.scaling.transformers):
        with errors_led_by(file.place_of(f"scaling.transformers[{number}]")):
            find_model("sieg").resolve("", transformer.settings)


def _named_files(grid: Grid) -> Iterator[Path]:
    """Yield the user's files that a grid reads: its graphs, their attributes, and its models."""
    for column in grid.columns:
        names = [getattr(column.declared, option) for option in FILE_OPTIONS]
        if column.source.name not in SOURCES:
            names.insert(0, column.declared.dataset)
        yield from (column.base / Path(name).expanduser() for name in names if name)
    for code in {cell.model.code for cell in grid.cells}:
        if code:
            yield from (module.path for module in code.modules)
