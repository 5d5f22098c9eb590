"""From grids to stored runs: load the data, tune, and run what is missing."""

import logging
import os
from collections import Counter
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, TypedDict, Unpack

from pydantic import Field

from lpcli.data.catalog import SOURCES, offline_advice
from lpcli.data.dataset import Dataset
from lpcli.errors import InputError, MissingDataError
from lpcli.experiments.earlier_runs import announce_earlier_runs
from lpcli.experiments.execution.executor import Executor, Monitor
from lpcli.experiments.execution.hardware import claim_hardware, share_out
from lpcli.experiments.execution.local import LocalExecutor
from lpcli.experiments.execution.processes import warm_up
from lpcli.experiments.execution.runner import Agenda, PlannedRuns, work_through
from lpcli.experiments.plan import Plan, add_runs, load_columns
from lpcli.experiments.results.records import DatasetRecord
from lpcli.experiments.results.store import Store
from lpcli.experiments.scaling import measure_scaling
from lpcli.experiments.suites.cells import Grid
from lpcli.schema import Schema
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
    monitor: Monitor


class _Means(Schema):
    force: bool = False
    device: str = "auto"
    threads: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | None = None
    jobs: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    ray: str | None = None


def open_store(runs: str | Path | None) -> Store:
    return Store(Path(runs or os.environ.get("LPCLI_RUNS") or "runs").expanduser())


def data_folder(data_dir: str | Path | None) -> Path | None:
    given = data_dir or os.environ.get("LPCLI_DATA")
    return Path(given).expanduser() if given else None


class Session:
    def __init__(self, **execution: Unpack[Execution]) -> None:
        self.store = open_store(execution.pop("runs", None))
        self._data_dir = data_folder(execution.pop("data_dir", None))
        self._monitor = execution.pop("monitor", Monitor())
        self._means = _Means.parse(execution, "option")

    def preview(self, grids: list[Grid]) -> Plan:
        """What `run` would do."""
        plan = self._plan(grids)
        add_runs(plan, self.store, self._means.force)
        announce_data(plan)
        self._announce_earlier_runs(plan)
        _announce_searches(plan, "")
        _announce_work(plan, "")
        return plan

    def run(self, grids: list[Grid], *, need_all_data: bool) -> Plan:
        """With `need_all_data`, a dataset that cannot be used ends the command."""
        means, store = self._means, self.store
        if any(cell.search for grid in grids for cell in grid.cells):
            _require("optuna", "tuning", "tune")
        with closing(self._executor(grids)) as executor:
            plan = self._plan(grids)
            if need_all_data and plan.problems:
                raise next(iter(plan.problems.values()))
            store.claim()
            announce_data(plan)
            self._announce_earlier_runs(plan)
            self._keep_datasets(plan)
            self._tune(plan, executor)
            add_runs(plan, store, means.force)
            for blocked in plan.failures.values():
                store.save_failure(blocked)
            _announce_work(plan, f" on {executor.description}")
            self._monitor.expect(len(plan.todo))
            runs = PlannedRuns(plan, store, self._monitor, means.force)
            work_through([runs], executor, self._monitor)
        for study in (grid.suite.scaling for grid in grids if grid.suite.scaling):
            measure_scaling(study, store, claim_hardware(means.device, means.threads), means.force)
        return plan

    def _executor(self, grids: list[Grid]) -> Executor:
        means, libraries = self._means, {c.model.library for grid in grids for c in grid.cells}
        use_gpus = "torch" in libraries
        if means.ray is None:
            for library in libraries:
                warm_up(library)
            slots = share_out(means.device, means.threads, means.jobs, use_gpus)
            return LocalExecutor(self.store, slots, means.timeout)
        if means.jobs:
            raise InputError("give --jobs or --ray, not both: Ray fills the cluster by itself.")
        _require("ray", "--ray", "ray")
        from lpcli.experiments.execution.cluster import RayExecutor

        device = means.device if use_gpus else "cpu"
        return RayExecutor(self.store, means.ray, device, means.threads or 1, means.timeout)

    def _keep_datasets(self, plan: Plan) -> None:
        self.store.save_inputs(path for grid in plan.grids for path in grid.files)
        for dataset in plan.datasets.values():
            self.store.save_inputs(dataset.files)
            name, version = dataset.name, dataset.fingerprint
            record = DatasetRecord(dataset=name, fingerprint=version, statistics=dataset.statistics)
            self.store.save_statistics(record)
            if name not in SOURCES:
                self.store.save_graph(dataset)

    def _tune(self, plan: Plan, executor: Executor) -> None:
        if not (searches := plan.searches):
            return
        from lpcli.experiments.tuning.study import Study

        _announce_searches(plan, f" on {executor.description}")
        self._monitor.expect(None)
        studies: list[Agenda] = [
            Study(cell, split_seed, plan.datasets[cell.column.source], self.store)
            for cell, split_seed in searches
        ]
        work_through(studies, executor, self._monitor)
        plan.tunings = self.store.tunings()

    def _announce_earlier_runs(self, plan: Plan) -> None:
        stored = self.store.runs_beside([spec for cell in plan.cells for spec in plan.specs(cell)])
        announce_earlier_runs([(cell, plan.fingerprint(cell)) for cell in plan.cells], stored)

    def _plan(self, grids: list[Grid]) -> Plan:
        plan = load_columns(grids, self._data_dir)
        plan.tunings = self.store.tunings()
        return plan


def announce_reading(dataset: Dataset) -> None:
    if reading := dataset.describe_reading():
        log.info("%s", reading)
    for warning in dataset.own.warnings:
        log.warning("%s", warning)


def announce_data(plan: Plan) -> None:
    """Say how each of the user's files was read, and in one message which datasets are unusable."""
    for dataset in {
        (data.name, data.fingerprint): data for data in plan.datasets.values()
    }.values():
        announce_reading(dataset)
    if plan.problems:
        names = dict.fromkeys(source.name for source in plan.problems)
        lines = [f"Cannot use {', '.join(names)}. The other datasets go ahead."]
        lines += dict.fromkeys(f"  {problem}" for problem in plan.problems.values())
        if any(isinstance(problem, MissingDataError) for problem in plan.problems.values()):
            lines.append(offline_advice())
        log.warning("%s", "\n".join(lines))


def _announce_searches(plan: Plan, where: str) -> None:
    """Say what tuning will cost."""
    budgets = Counter(cell.search.budget for cell, _ in plan.searches if cell.search)
    for budget, count in budgets.items():
        log.info(
            "Tuning first%s: %s, one for each cell and split, of %s each. That is %s.",
            *(where, plural(count, "search", "searches"), budget, budget.cost(count)),
        )


def _announce_work(plan: Plan, where: str) -> None:
    if plan.finished:
        reused = plural(len(plan.finished), "finished run")
        log.info("Reusing %s (--force repeats finished runs).", reused)
    if plan.todo:
        log.info("%s ahead%s.", plural(len(plan.todo), "run"), where)


def _require(package: str, purpose: str, extra: str) -> None:
    if find_spec(package) is None:
        raise InputError(
            f"{purpose} needs {package}, the extra lpcli[{extra}]. In lpcli's folder, run "
            f"pip install '.[{extra}]'"
        )
