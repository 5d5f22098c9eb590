"""Runs gathered into the cells of a table. Only runs of one setup and one dataset share a cell."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from lpcli.data.protocol import Protocol
from lpcli.experiments.plan import Plan
from lpcli.experiments.results.records import Failure, Run, Setup, Tuning
from lpcli.experiments.suites.cells import Grid, GridCell
from lpcli.experiments.suites.suite import Published
from lpcli.reports.labels import row_labels
from lpcli.reports.quantities import Quantity


@dataclass(frozen=True)
class Arena:
    """Where numbers can be compared: one version of a dataset under one protocol."""

    dataset: str
    fingerprint: str | None
    protocol: Protocol
    title: str


@dataclass(frozen=True)
class Summary:
    mean: float
    std: float | None
    by_split: dict[int, float]
    by_run: dict[tuple[int, int], float]  # by split seed and model seed

    @property
    def samples(self) -> dict[object, float]:
        """The independent values: one per split or, on a single split, one per seed."""
        return dict(self.by_split.items() if len(self.by_split) > 1 else self.by_run.items())


@dataclass(frozen=True, eq=False)
class Entry:
    row: str
    arena: Arena
    setup: Setup
    runs: list[Run]
    failures: list[Failure] = field(default_factory=list)
    published: Published | None = None
    not_comparable: str | None = None
    as_declared: bool = True
    tuning: Tuning | None = None  # the search that chose its settings

    @property
    def status(self) -> str:
        if self.runs:
            return "ok"
        return self.failures[-1].status if self.failures else "not run"

    def summary(self, quantity: Quantity) -> Summary | None:
        """None if nothing ran, or if the quantity is undefined for a run."""
        by_run, grouped = {}, defaultdict(list)
        for run in self.runs:
            if (value := quantity.read(run.result)) is None:
                return None
            by_run[run.spec.split_seed, run.spec.seed] = value
            grouped[run.spec.split_seed].append(value)
        if not by_run:
            return None
        by_split = {split: statistics.fmean(values) for split, values in grouped.items()}
        samples = list(by_split.values() if len(by_split) > 1 else by_run.values())
        std = statistics.stdev(samples) if len(samples) > 1 else None
        return Summary(statistics.fmean(samples), std, by_split, by_run)


def plan_entries(grid: Grid, plan: Plan) -> list[Entry]:
    """The cells of a grid with exactly the runs that a command asked for."""
    entries = []
    for cell in grid.cells:
        names = [spec.name for spec in plan.specs(cell)]
        dataset = plan.datasets.get(cell.column.source)
        runs = [plan.finished[name] for name in names if name in plan.finished]
        failures = [plan.failures[name] for name in names if name in plan.failures]
        entries.append(_grid_entry(cell, dataset.fingerprint if dataset else None, runs, failures))
    return entries


def stored_entries(
    grids: list[Grid], runs: list[Run], failures: list[Failure]
) -> list[list[Entry]]:
    """Each grid's cells with every stored run of their setup, on the newest data."""
    groups, found = _group(runs, failures), []
    # Oldest first, and runs win over failures.
    ages = {
        place: (bool(own), max(outcome.written for outcome in own or failed))
        for place, (_, own, failed) in groups.items()
    }
    places = sorted(ages, key=ages.__getitem__)
    for grid in grids:
        setups = {cell.setup.key: cell.setup for cell in grid.cells}
        newest = {(s.dataset, s.protocol): version for k, version in places if (s := setups.get(k))}
        entries = []
        for cell in grid.cells:
            fingerprint = newest.get((cell.setup.dataset, cell.setup.protocol))
            _, own, failed = groups.get((cell.setup.key, fingerprint), (None, [], []))
            # Runs of the untuned settings must not stand in for a search that has not been made.
            entries.append(_grid_entry(cell, fingerprint, [] if cell.search else own, failed))
        found.append(entries)
    return found


def leaderboard_entries(
    runs: list[Run], failures: list[Failure], tunings: Sequence[Tuning] = ()
) -> list[Entry]:
    """Everything in a store. A "no data" is forgotten once its dataset has been loaded."""
    outcomes: list[Run | Failure] = [*runs, *failures]
    loaded = {_files(outcome.spec.setup) for outcome in outcomes if outcome.spec.fingerprint}
    failures = [f for f in failures if f.spec.fingerprint or _files(f.spec.setup) not in loaded]
    groups = _group(runs, failures)
    placed = [
        (Arena(setup.dataset, fingerprint, setup.protocol, setup.dataset), setup)
        for (_, fingerprint), (setup, _, _) in groups.items()
    ]
    labels = row_labels(placed)
    chosen: dict[tuple[str, str | None], Tuning] = {
        (t.setup.key, t.fingerprint): t for t in tunings if t.winner
    }
    return [
        Entry(label, arena, *groups[key], tuning=chosen.get(key))
        for label, (arena, _), key in zip(labels, placed, groups, strict=True)
    ]


def arenas_of(entries: Sequence[Entry]) -> dict[Arena, list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.arena].append(entry)
    return dict(grouped)


def _files(setup: Setup) -> tuple[str, bool]:
    return setup.dataset, setup.protocol.negatives == "published-hard"


def _group(
    runs: list[Run], failures: list[Failure]
) -> dict[tuple[str, str | None], tuple[Setup, list[Run], list[Failure]]]:
    groups: dict[tuple[str, str | None], tuple[Setup, list[Run], list[Failure]]] = {}
    finished = {run.spec.name for run in runs} if failures else set()
    for run in sorted(runs, key=lambda run: (run.spec.split_seed, run.spec.seed)):
        setup = run.spec.setup
        groups.setdefault((setup.key, run.spec.fingerprint), (setup, [], []))[1].append(run)
    for failure in (failure for failure in failures if failure.spec.name not in finished):
        setup = failure.spec.setup
        groups.setdefault((setup.key, failure.spec.fingerprint), (setup, [], []))[2].append(failure)
    return groups


def _grid_entry(
    cell: GridCell, fingerprint: str | None, runs: list[Run], failures: list[Failure]
) -> Entry:
    column, row = cell.column, cell.row
    return Entry(
        row.title,
        Arena(column.source.name, fingerprint, column.source.protocol, column.title),
        cell.setup,
        runs,
        failures,
        None if column.added else row.published.get(column.declared.dataset),
        row.not_comparable.get(column.declared.dataset),
        cell.as_declared,
        cell.tuning,
    )
