"""The runs that some grids need, checked against the data and against what is already done."""

from dataclasses import dataclass, field
from pathlib import Path

from lpcli.data.catalog import Source
from lpcli.data.dataset import Dataset
from lpcli.data.protocol import Protocol
from lpcli.data.splitting import fewest_rivals
from lpcli.errors import InputError, MissingDataError
from lpcli.experiments.execution.executor import Job
from lpcli.experiments.results.records import Failure, Run, RunSpec, Tuning
from lpcli.experiments.results.store import Store
from lpcli.experiments.scoring.metrics import why_undefined
from lpcli.experiments.suites.cells import Grid, GridCell, with_winners
from lpcli.experiments.suites.repeating import repeat_commands


@dataclass
class Plan:
    grids: list[Grid]
    datasets: dict[Source, Dataset] = field(default_factory=dict)
    problems: dict[Source, InputError] = field(default_factory=dict)
    # The next three go by the run's name, so a run that several cells share is there once.
    todo: dict[str, tuple[Job, Dataset]] = field(default_factory=dict)
    finished: dict[str, Run] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    @property
    def cells(self) -> list[GridCell]:
        return [cell for grid in self.grids for cell in grid.cells]

    @property
    def complete(self) -> bool:
        return not (self.failures or self.problems)

    @property
    def untuned(self) -> list[GridCell]:
        usable = (cell for cell in self.cells if cell.column.source not in self.problems)
        return [cell for cell in usable if cell.search and cell.seeds]

    def specs(self, cell: GridCell) -> list[RunSpec]:
        dataset = self.datasets.get(cell.column.source)
        fingerprint = None if dataset is None else dataset.fingerprint
        return [
            RunSpec(setup=cell.setup, fingerprint=fingerprint, split_seed=split_seed, seed=seed)
            for split_seed, seed in cell.seeds
        ]


def load_columns(grids: list[Grid], data_dir: Path | None) -> Plan:
    """A plan without runs: every column's dataset, downloaded if need be, or else its problem."""
    plan = Plan(grids)
    for source in dict.fromkeys(column.source for grid in grids for column in grid.columns):
        try:
            plan.datasets[source] = source.load(data_dir)
            _check_measurable(plan.datasets[source], source.protocol)
        except InputError as error:
            plan.problems[source] = error
    return plan


def add_runs(plan: Plan, store: Store, force: bool) -> None:
    """Writes nothing to the store. The runs of a cell that awaits tuning all count as ahead."""
    versions = {source: dataset.fingerprint for source, dataset in plan.datasets.items()}
    plan.grids = with_winners(plan.grids, store.records(Tuning), versions)
    for cell in plan.cells:
        problem, specs = plan.problems.get(cell.column.source), plan.specs(cell)
        for spec, command in zip(specs, repeat_commands(cell, specs), strict=True):
            if problem is not None:
                plan.failures[spec.name] = _blocked(spec, problem)
            elif not (force or cell.search) and (run := store.find(spec)):
                plan.finished[spec.name] = run
            else:
                job = Job(spec, cell.model.code, command)
                plan.todo[spec.name] = job, plan.datasets[cell.column.source]


def _check_measurable(dataset: Dataset, protocol: Protocol) -> None:
    try:
        rivals, shared = fewest_rivals(dataset, protocol)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from error
    if reason := why_undefined(protocol.metric, rivals, shared):
        raise InputError(f"{dataset.name}: {reason}. Choose another metric.")


def _blocked(spec: RunSpec, problem: InputError) -> Failure:
    missing = isinstance(problem, MissingDataError)
    return Failure(spec=spec, status="no data" if missing else "failed", reason=str(problem))
