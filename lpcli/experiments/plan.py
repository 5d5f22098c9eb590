"""The runs that some grids need, checked against the data and against what is already done."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lpcli.datasets.catalog import Source
from lpcli.errors import InputError, MissingDataError
from lpcli.evaluation.metrics import why_undefined
from lpcli.execution.executor import Job
from lpcli.experiments.reference_runs import Column, column_of, newest_fingerprints
from lpcli.experiments.suites.cells import Grid, GridCell
from lpcli.experiments.suites.repeating import repeat_commands
from lpcli.runs.record_set import RecordSet, place_of
from lpcli.runs.records import Failure, Run, RunSpec, Tuning
from lpcli.runs.store import Store
from lpcli.runs.tunings import Tunings
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.splitting import fewest_negatives


@dataclass(frozen=True)
class Plan:
    """Grids with their data loaded, from which each cell's runs can be specified.

    Attributes:
        datasets: The dataset of each column's source that could be read.
        problems: Why each source that cannot be used is ruled out.
        tunings: The hyperparameter searches that are done.
        reference: The reference results that take the place of training, if they were asked for.
    """

    grids: Sequence[Grid]
    datasets: Mapping[Source, Dataset]
    problems: Mapping[Source, InputError]
    tunings: Tunings = field(default_factory=Tunings)
    reference: RecordSet = field(default_factory=RecordSet)

    @property
    def cells(self) -> list[GridCell]:
        """The cells of all its grids."""
        return [cell for grid in self.grids for cell in grid.cells]

    @property
    def searches(self) -> list[tuple[GridCell, int]]:
        """The cell and the split seed of each hyperparameter search that is yet to be made."""
        return [
            (cell, split_seed)
            for cell in self.cells
            if cell.search and cell.column.source not in self.problems
            if not self.is_settled(cell)
            for split_seed in cell.split_seeds
            if self._tuning(cell, split_seed) is None
        ]

    def specs(self, cell: GridCell) -> list[RunSpec]:
        """Specify a cell's runs, each with the settings that any search on its split has found."""
        specs = []
        for split_seed, seed in cell.seeds:
            tuning = self._tuning(cell, split_seed)
            spec = RunSpec(
                setup=cell.setup_from(tuning.setup) if tuning else cell.setup,
                fingerprint=self.fingerprint(cell),
                split_seed=split_seed,
                seed=seed,
                search=cell.search,
            )
            specs.append(spec)
        return specs

    def fingerprint(self, cell: GridCell) -> str | None:
        """Identify the version of a cell's data; None if they could not be loaded.

        Without the data, a column that has reference runs takes the version of those.
        """
        dataset = self.datasets.get(cell.column.source)
        if dataset is None:
            return self._reference_fingerprints.get(column_of(cell.setup))
        return dataset.fingerprint

    @cached_property
    def _reference_fingerprints(self) -> dict[Column, str | None]:
        """The version of the data that each column's reference runs were made on."""
        return newest_fingerprints(self.reference.runs)

    def is_settled(self, cell: GridCell) -> bool:
        """Say whether a cell has reference runs, or a reason for none, and so is never trained."""
        return cell.key in self._settled_keys

    @cached_property
    def _settled_keys(self) -> set[str]:
        """The keys of the cells that have reference runs, or a reason for having none."""
        keys = {run.spec.cell for run in self.reference.runs}
        return keys | {omission.cell for omission in self.reference.omissions}

    def _tuning(self, cell: GridCell, split_seed: int) -> Tuning | None:
        """Find the finished search of a cell on one split, if there is one."""
        return self.tunings.find(cell.search, self.fingerprint(cell), split_seed)


@dataclass(frozen=True)
class Results:
    """A plan's runs, sorted into finished, failed and still to do.

    They go by name, so a run that several cells share is there once.
    """

    plan: Plan
    finished: Mapping[str, Run]
    failures: Mapping[str, Failure]
    todo: Mapping[str, tuple[Job, Dataset]] = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        """Whether every run has finished, and every dataset could be used."""
        return not (self.todo or self.failures or self.plan.problems)


def make_plan(grids: Sequence[Grid], data_dir: Path | None) -> Plan:
    """Load every column's dataset, downloading it if need be, or else note its problem."""
    datasets = {}
    problems = {}
    for source in dict.fromkeys(column.source for grid in grids for column in grid.columns):
        try:
            datasets[source] = source.load(data_dir)
            _check_measurable(datasets[source], source.protocol)
        except InputError as error:
            problems[source] = error
    return Plan(grids, datasets, problems)


def look_up_runs(plan: Plan, store: Store, force: bool) -> Results:
    """Sort the plan's runs into finished, failed for their data, and to do. Nothing is written.

    With `force`, finished runs are to do again. A settled cell has nothing to do: it gets the
    store's runs, and the reference runs where the store has none.
    """
    reference_runs = {place_of(run.spec): run for run in plan.reference.runs}
    finished = {}
    failures = {}
    todo = {}
    rows = {(cell.model.name, cell.row.title) for cell in plan.cells}
    rows_of_model = Counter(model for model, _ in rows)
    for cell in plan.cells:
        source = cell.column.source
        variant = cell.row.title if rows_of_model[cell.model.name] > 1 else None
        specs = plan.specs(cell)
        if plan.is_settled(cell):
            for spec in specs:
                if run := store.find(spec) or reference_runs.get(place_of(spec)):
                    finished[spec.name] = run
            continue
        for spec, command in zip(specs, repeat_commands(cell, specs), strict=True):
            if source in plan.problems:
                failures[spec.name] = _data_failure(spec, source, plan)
                continue
            run = None if force else store.find(spec)
            if run:
                finished[spec.name] = run
            else:
                job = Job(spec, cell.model.code, command, variant)
                todo[spec.name] = job, plan.datasets[source]
    return Results(plan, finished, failures, todo)


def _check_measurable(dataset: Dataset, protocol: Protocol) -> None:
    """Raise an InputError if the dataset cannot be split, or has too few negatives for a metric."""
    try:
        num_negatives, kind = fewest_negatives(dataset, protocol)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from error
    reason = why_undefined(protocol.metric, num_negatives, kind)
    if reason:
        raise InputError(f"{dataset.name}: {reason}. Choose another metric.")


def _data_failure(spec: RunSpec, source: Source, plan: Plan) -> Failure:
    """Make the Failure of a run that cannot start, because its data are missing or unusable."""
    problem = plan.problems[source]
    if source not in plan.datasets:  # so any fingerprint is only that of the reference results
        spec = spec.model_copy(update={"fingerprint": None})
    missing = isinstance(problem, MissingDataError)
    return Failure(spec=spec, status="no data" if missing else "failed", reason=str(problem))
