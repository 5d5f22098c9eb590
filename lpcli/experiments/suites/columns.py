"""The columns of a grid: a suite's own, and those that --dataset adds."""

from dataclasses import replace
from pathlib import Path

from lpcli.datasets.catalog import SOURCES, Source, find_source
from lpcli.errors import InputError
from lpcli.experiments.suites.cells import GridColumn
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.references import errors_led_by
from lpcli.experiments.suites.suite import Column, Suite
from lpcli.experiments.suites.suite_files import SuiteFile
from lpcli.io.reading import Reading
from lpcli.tasks.protocol import Protocol


def column_source(column: Column, base: Path = Path()) -> Source:
    """Find a column's dataset, under the column's protocol. Paths are relative to `base`."""
    reading = Reading(**column.reading_options)
    return find_source(column.dataset, base, reading, column.row_meaning).choose(column)


def added_columns(files: list[SuiteFile], choices: Choices) -> list[Column]:
    """Make a column for each --dataset, unless a suite has it and no option changes it."""
    every_suite_has_columns = all(file.suite.columns for file in files)
    if not choices.datasets and (choices.data_options or not every_suite_has_columns):
        raise InputError("say which graph to run on with --dataset.")
    declared = [column for file in files for column in file.suite.columns]
    added = []
    for name in dict.fromkeys(choices.datasets):
        is_declared = any(column.is_called(name) for column in declared)
        if choices.data_options or not is_declared:
            added.append(Column.parse({"dataset": name, **choices.data_options}, "option"))
    return added


def make_columns(file: SuiteFile, added: list[Column], choices: Choices) -> list[GridColumn]:
    """Find the source and the seeds of each of a suite's columns, and then of each added one."""
    suite = file.suite
    if suite.full_ranking:
        added = [_under_full_ranking(column) for column in added]
    found: list[tuple[Column, Source]] = []
    for number, declared in enumerate(suite.columns):
        with errors_led_by(file.place_of(f"columns[{number}].dataset")):
            source = file.sources.get(declared.dataset) or column_source(declared, file.path.parent)
        found.append((declared, source))
    found += [(column, column_source(column)) for column in added]

    columns: list[GridColumn] = []
    for number, (declared, source) in enumerate(found):
        if _shares_its_name(source, found):
            source = replace(source, name=declared.dataset)
        earlier = [(column.source.name, column.source.protocol) for column in columns]
        if (source.name, source.protocol) in earlier:
            key = file.place_of(f"columns[{number}].dataset")
            where = "--dataset" if declared in added else key
            raise InputError(f"{where}: '{source.name}' is already a column, with that protocol.")
        seeds = _seed_pairs(suite, declared, source.protocol, choices)
        is_added = number >= len(suite.columns)
        base = Path() if is_added else file.path.parent
        columns.append(GridColumn(declared, source, base, seeds, is_added))
    return columns


def _under_full_ranking(column: Column) -> Column:
    """Put a column under full ranking, unless its own options ask for sampled negatives."""
    if column.negatives not in (None, "all") or column.negative_ratio or column.metric == "ap":
        return column
    test_sources = column.test_sources or "auto"
    return column.model_copy(update={"negatives": "all", "test_sources": test_sources})


def _shares_its_name(source: Source, columns: list[tuple[Column, Source]]) -> bool:
    """Say whether a user's file has the name of another column's, so that it must go by path."""
    paths = {column.dataset.lower() for column, other in columns if other.name == source.name}
    return len(paths) > 1 and source.name not in SOURCES


def _seed_pairs(
    suite: Suite, column: Column, protocol: Protocol, choices: Choices
) -> list[tuple[int, int]]:
    """List the (split seed, model seed) of each run in a column.

    Where the suite gives a number of splits and the command line no seeds, every seed runs on
    every split. Otherwise each seed has one split.
    """
    count = choices.seeds or column.seeds or suite.seeds
    seeds = range(count) if choices.seed is None else [choices.seed]
    num_splits = column.splits or suite.splits
    if choices.sets_seeds or protocol.has_one_split or not num_splits:
        return choices.paired(seeds, protocol)
    num_splits = min(num_splits, protocol.split_rule.num_splits or num_splits)
    return [(split_seed, seed) for seed in seeds for split_seed in range(num_splits)]
