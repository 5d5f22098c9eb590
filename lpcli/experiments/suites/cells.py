"""A checked suite: what is to be run in each of its cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from lpcli.data.catalog import Source
from lpcli.experiments.results.records import Setup, Tuning
from lpcli.experiments.suites.suite import Column, Row, Suite
from lpcli.experiments.tuning.budget import Budget
from lpcli.models.declaration import Declaration
from lpcli.models.space import Space


@dataclass(frozen=True)
class GridColumn:
    declared: Column
    source: Source  # under the column's protocol
    base: Path  # of the relative paths in `declared`
    seeds: list[tuple[int, int]]  # split seed, model seed
    added: bool  # by --dataset, so that the suite's published figures are not about it

    @property
    def title(self) -> str:
        return self.declared.label or self.source.name


@dataclass(frozen=True)
class Search:
    """What tuning may change about a cell."""

    key: str  # of all that its course depends on, but for the data
    space: Space  # the model's, without the settings that were given
    seeds: list[tuple[int, int]]
    budget: Budget


@dataclass(frozen=True)
class GridCell:
    row: Row
    column: GridColumn
    model: Declaration
    setup: Setup
    seeds: list[tuple[int, int]]  # the column's, unless it is skipped or sharded
    as_declared: bool  # False where --set changed the suite's own settings
    search: Search | None = None  # while that lies ahead, the settings are not the final ones
    tuning: Tuning | None = None  # what it found


@dataclass(frozen=True)
class Grid:
    name: str
    suite: Suite
    columns: list[GridColumn]
    cells: list[GridCell]


def shard(grids: list[Grid], number: int, total: int) -> list[Grid]:
    """Every `total`-th run, whatever is finished already, so that all shards agree."""
    places = count(1)

    def part(cell: GridCell) -> GridCell:
        return replace(cell, seeds=[s for s in cell.seeds if (next(places) - number) % total == 0])

    def suite(grid: Grid) -> Suite:  # a scaling study compares times, and so needs one machine
        return grid.suite if number == 1 else grid.suite.model_copy(update={"scaling": None})

    return [replace(grid, suite=suite(grid), cells=[*map(part, grid.cells)]) for grid in grids]


def with_winners(
    grids: list[Grid], tunings: Iterable[Tuning], fingerprints: Mapping[Source, str] | None = None
) -> list[Grid]:
    """Cells take the settings that their search found: on these data, or else on the newest."""
    found = {
        (t.search, t.budget, None if fingerprints is None else t.fingerprint): t for t in tunings
    }

    def tuned(cell: GridCell) -> GridCell:
        version = None if fingerprints is None else fingerprints.get(cell.column.source)
        if cell.search and (tuning := found.get((cell.search.key, cell.search.budget, version))):
            return replace(cell, setup=tuning.setup, search=None, tuning=tuning)
        return cell

    return [replace(grid, cells=[*map(tuned, grid.cells)]) for grid in grids]
