"""From grids to stored runs: load the data, tune, and run what is missing."""

import logging
import os
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, TypedDict, Unpack

from pydantic import Field

from lpcli.datasets.catalog import SOURCES, offline_advice
from lpcli.errors import InputError, MissingDataError, unknown
from lpcli.execution.executor import Executor, Monitor, Stage
from lpcli.execution.hardware import claim_hardware, share_out
from lpcli.execution.local import LocalExecutor
from lpcli.execution.processes import warm_up
from lpcli.execution.run_queue import RunQueue
from lpcli.execution.runner import run_jobs
from lpcli.experiments.earlier_runs import announce_earlier_runs
from lpcli.experiments.plan import Plan, Results, look_up_runs, make_plan
from lpcli.experiments.reference_runs import on_same_data, on_same_pairs, reference_of
from lpcli.experiments.runs_at_once import most_runs_at_once
from lpcli.experiments.scaling import is_measured, measure_scaling
from lpcli.experiments.suites.cells import Grid
from lpcli.experiments.suites.choices import FindModel
from lpcli.experiments.suites.stored_revisions import StoredRevisions
from lpcli.experiments.suites.suite import ScalingStudy
from lpcli.experiments.tracking.clients import TRACKERS
from lpcli.experiments.tracking.sender import sending_to
from lpcli.free_memory import free_memory
from lpcli.runs.record_set import RecordSet
from lpcli.runs.records import DatasetRecord, Run, Scaling, Tuning
from lpcli.runs.store import Store
from lpcli.runs.tunings import Tunings
from lpcli.schema import Schema
from lpcli.tasks.dataset import Dataset
from lpcli.wording import plural

log = logging.getLogger(__name__)

MAX_WORKERS = 1024


class Execution(TypedDict, total=False):
    """Where and how runs are made. Each key is the command-line option of that name."""

    runs: str | Path | None
    data_dir: str | Path | None
    force: bool
    device: str
    threads: int | None
    jobs: int | None
    timeout: float | None
    ray: str | None
    track: str | None
    monitor: Monitor


class _Options(Schema):
    """The options of `Execution` that say how jobs run, checked and with their defaults."""

    force: bool = False
    device: str = "auto"
    threads: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | None = None
    jobs: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    ray: str | None = None
    track: str | None = None


def open_store(runs: str | Path | None) -> Store:
    """Open the runs folder that is given, or that of LPCLI_RUNS, or ./runs."""
    return Store(Path(runs or os.environ.get("LPCLI_RUNS") or "runs").expanduser())


def model_finder(runs: str | Path | None) -> FindModel:
    """Make the function that finds the models which are to be trained into this runs folder."""
    return StoredRevisions(open_store(runs)).find


def data_folder(data_dir: str | Path | None) -> Path | None:
    """Return the folder of raw datasets that is given, or that of LPCLI_DATA."""
    given = data_dir or os.environ.get("LPCLI_DATA")
    return Path(given).expanduser() if given else None


class Session:
    """Runs grids on some hardware, and keeps the results in one runs folder."""

    def __init__(self, *, reference: bool = False, **execution: Unpack[Execution]) -> None:
        """Open the runs folder, and check the options that say how jobs are to run.

        Args:
            reference: Whether the cells that the reference results settle are left untrained.
            **execution: The runs and data folders, a progress monitor, and options such as
                `device`, `jobs` and `timeout`. Without a monitor, no progress is shown.
        """
        self.store = open_store(execution.pop("runs", None))
        self._uses_reference = reference
        self._data_dir = data_folder(execution.pop("data_dir", None))
        self._monitor = execution.pop("monitor", Monitor())
        self._options = _Options.parse(execution, "option")
        if self._options.track is not None:
            _require_tracker(self._options.track)

    def preview(self, grids: list[Grid]) -> Results:
        """Log what `run` would do, and return the runs as they stand, without training any."""
        plan = self._plan(grids)
        results = look_up_runs(plan, self.store, self._options.force)
        announce_data(plan)
        self._announce_earlier_runs(plan)
        _announce_searches(plan, "")
        _announce_work(results, "")
        return results

    def run(self, grids: list[Grid], *, need_all_data: bool) -> Results:
        """Tune and train whatever the store lacks of these grids.

        With `need_all_data`, a dataset that cannot be used ends the command.
        """
        if any(cell.space for grid in grids for cell in grid.cells):
            require_package("optuna", "tuning", "tune")
        with closing(self._executor(grids)) as executor:
            plan = self._plan(grids)
            if need_all_data and plan.problems:
                raise next(iter(plan.problems.values()))
            self._share_cores(executor, plan)
            self.store.claim()
            announce_data(plan)
            self._announce_earlier_runs(plan)
            self._keep_datasets(plan)
            for code in {cell.model.code for cell in plan.cells if cell.model.code}:
                self.store.save_hashes(code)
            with sending_to(self._options.track, self.store) as send:
                tuned_plan = self._tune(plan, executor)
                results = self._with_paired_reference(self._train(tuned_plan, executor, send))
        for grid in grids:
            if grid.suite.scaling:
                self._measure_scaling(grid.suite.scaling, plan.reference)
        return results

    def _measure_scaling(self, study: ScalingStudy, reference: RecordSet) -> None:
        """Time a scaling study, unless the reference results or the store have its timings."""
        options = self._options
        if is_measured(study, reference.scalings):
            return
        if options.force or not is_measured(study, self.store.records(Scaling)):
            measure_scaling(study, self.store, claim_hardware(options.device, options.threads))

    def _executor(self, grids: list[Grid]) -> Executor:
        """Start the executor that the options ask for: local workers, or a Ray cluster."""
        options = self._options
        libraries = {cell.model.library for grid in grids for cell in grid.cells}
        use_gpus = "torch" in libraries
        if options.ray is None:
            for library in libraries:
                warm_up(library)
            slots = share_out(options.device, options.threads, options.jobs, use_gpus)
            return LocalExecutor(self.store, slots, options.timeout)
        if options.jobs:
            raise InputError("give --jobs or --ray, not both: Ray fills the cluster by itself.")
        require_package("ray", "--ray", "ray")
        from lpcli.execution.cluster import RayExecutor

        device = options.device if use_gpus else "cpu"
        return RayExecutor(self.store, options.ray, device, options.threads or 1, options.timeout)

    def _share_cores(self, executor: Executor, plan: Plan) -> None:
        """Let small runs share this machine's cores, unless the user has chosen jobs or threads."""
        is_chosen = self._options.jobs or self._options.threads
        if isinstance(executor, LocalExecutor) and not is_chosen:
            executor.divide_cores(most_runs_at_once(plan, free_memory()))

    def _keep_datasets(self, plan: Plan) -> None:
        """Store the paths of the input files, each dataset's statistics, and the user's graphs."""
        self.store.save_inputs(path for grid in plan.grids for path in grid.files)
        for dataset in plan.datasets.values():
            self.store.save_inputs(dataset.files)
            record = DatasetRecord(
                dataset=dataset.name, fingerprint=dataset.fingerprint, statistics=dataset.statistics
            )
            self.store.save_statistics(record)
            if dataset.name not in SOURCES:
                self.store.save_graph(dataset)

    def _tune(self, plan: Plan, executor: Executor) -> Plan:
        """Make the searches that lie ahead, and return the plan with their winners."""
        searches = plan.searches
        if not searches:
            return plan
        from lpcli.experiments.tuning.study import Study, tuning_stage

        _announce_searches(plan, f" on {executor.description}")
        studies = [
            Study(cell, split_seed, plan.datasets[cell.column.source], self.store)
            for cell, split_seed in searches
        ]
        self._monitor.expect(tuning_stage(studies))
        run_jobs(studies, executor, self._monitor)
        return self._with_tunings(plan)

    def _train(self, plan: Plan, executor: Executor, send: Callable[[Run], None]) -> Results:
        """Make the plan's runs that the store lacks, and return them with those that it had.

        Args:
            send: Takes each stored run for the tracker, whether it is new or reused.
        """
        stored = look_up_runs(plan, self.store, self._options.force)
        for blocked in stored.failures.values():
            self.store.save_failure(blocked)
        _announce_work(stored, f" on {executor.description}")
        for run in stored.finished.values():
            if not run.is_reference:
                send(run)
        queue = RunQueue(stored.todo, self.store, self._monitor, self._options.force, send)
        self._monitor.expect(Stage("run", len(stored.todo), queue.share_done))
        run_jobs([queue], executor, self._monitor)
        finished = {**stored.finished, **queue.finished}
        return Results(plan, finished, {**stored.failures, **queue.failures})

    def _announce_earlier_runs(self, plan: Plan) -> None:
        """Warn of stored runs of the plan's models and datasets that are too old to be reused."""
        stored = self.store.runs_beside([spec for cell in plan.cells for spec in plan.specs(cell)])
        announce_earlier_runs([(cell, plan.fingerprint(cell)) for cell in plan.cells], stored)

    def _plan(self, grids: list[Grid]) -> Plan:
        """Load the grids' data, and make their plan with the searches that the store has."""
        plan = make_plan(grids, self._data_dir)
        if self._uses_reference:
            fingerprints = {
                (source.name, source.protocol): dataset.fingerprint
                for source, dataset in plan.datasets.items()
            }
            plan = replace(plan, reference=on_same_data(reference_of(grids), fingerprints))
        return self._with_tunings(plan)

    def _with_tunings(self, plan: Plan) -> Plan:
        """Give a plan the finished searches: the store's, and those of its reference runs."""
        searched = {
            (run.spec.search.key, run.spec.search.budget)
            for run in plan.reference.runs
            if run.spec.search
        }
        shipped = [
            tuning
            for tuning in plan.reference.tunings
            if (tuning.search, tuning.budget) in searched
        ]
        return replace(plan, tunings=Tunings([*shipped, *self.store.records(Tuning)]))

    def _with_paired_reference(self, results: Results) -> Results:
        """Drop the reference runs whose held-out pairs prove to differ from the user's runs'."""
        used = RecordSet(runs=[run for run in results.finished.values() if run.is_reference])
        own = {name: run for name, run in results.finished.items() if not run.is_reference}
        paired = {run.spec.name for run in on_same_pairs(used, own.values(), self.store).runs}
        finished = {
            name: run
            for name, run in results.finished.items()
            if name in own or run.spec.name in paired
        }
        return replace(results, finished=finished)


def announce_reading(dataset: Dataset) -> None:
    """Say how a user's file was read, with any warnings."""
    reading = dataset.describe_reading()
    if reading:
        log.info("%s", reading)
    for warning in dataset.own.warnings:
        log.warning("%s", warning)


def announce_data(plan: Plan) -> None:
    """Say how each of the user's files was read, and in one message which datasets are unusable."""
    distinct = {(dataset.name, dataset.fingerprint): dataset for dataset in plan.datasets.values()}
    for dataset in distinct.values():
        announce_reading(dataset)
    if plan.problems:
        names = dict.fromkeys(source.name for source in plan.problems)
        lines = [f"Cannot use {', '.join(names)}. The other datasets go ahead."]
        lines += dict.fromkeys(f"  {problem}" for problem in plan.problems.values())
        if any(isinstance(problem, MissingDataError) for problem in plan.problems.values()):
            lines.append(offline_advice())
        log.warning("%s", "\n".join(lines))


def _announce_searches(plan: Plan, where: str) -> None:
    """Log how many searches lie ahead and what they cost. `where` names the hardware, if any."""
    budgets = Counter(cell.search.budget for cell, _ in plan.searches if cell.search)
    for budget, count in budgets.items():
        log.info(
            "Tuning first%s: %s, one for each cell and split, of %s each. That is %s.",
            where,
            plural(count, "search", "searches"),
            budget,
            budget.cost(count),
        )


def _announce_work(results: Results, where: str) -> None:
    """Log how many runs are reused and how many lie ahead. `where` names the hardware, if any."""
    num_reference = sum(run.is_reference for run in results.finished.values())
    if num_reference:
        log.info("Using %s.", plural(num_reference, "reference run"))
    if len(results.finished) > num_reference:
        reused = plural(len(results.finished) - num_reference, "finished run")
        log.info("Reusing %s (--force repeats finished runs).", reused)
    if results.todo:
        log.info("lpcli has %s to do%s.", plural(len(results.todo), "run"), where)


def _require_tracker(name: str) -> None:
    """Raise an InputError unless this is the name of a tracker whose client is installed."""
    if name not in TRACKERS:
        raise InputError(f"--track: {unknown('tracker', name, TRACKERS)}")
    require_package(name, f"--track {name}", name)


def require_package(package: str, purpose: str, extra: str) -> None:
    """Raise an InputError that names the extra to install, unless an optional package is there."""
    if find_spec(package) is None:
        raise InputError(
            f"{purpose} needs the package {package}, which comes with the extra lpcli[{extra}]. In "
            f"lpcli's folder, run pip install '.[{extra}]'"
        )
