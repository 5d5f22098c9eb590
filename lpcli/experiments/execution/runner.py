"""The one runner: it feeds an executor, and a job that fails costs only itself."""

import logging
import typing
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain

from lpcli.data.dataset import Dataset
from lpcli.experiments.execution.executor import Executor, Job, Monitor, Outcome
from lpcli.experiments.plan import Plan
from lpcli.experiments.results.records import Failure, Run
from lpcli.experiments.results.store import Store

log = logging.getLogger(__name__)


class Agenda(typing.Protocol):
    """Work whose later jobs may depend on the outcomes of earlier ones."""

    @property
    def done(self) -> bool: ...

    def ready(self) -> Iterator[tuple[Job, Dataset]]:
        """Jobs that can start now. One that is drawn counts as started."""

    def record(self, job: Job, outcome: Outcome) -> None: ...

    def close(self) -> None: ...


def work_through(agendas: list[Agenda], executor: Executor, monitor: Monitor) -> None:
    owners: dict[Job, Agenda] = {}
    with ExitStack() as cleanup:
        for agenda in agendas:
            cleanup.callback(agenda.close)
        while agendas:
            ready = chain.from_iterable(map(_ready, agendas))
            while executor.has_room and (drawn := next(ready, None)):
                agenda, job, dataset = drawn
                owners[job] = agenda
                executor.submit(job, dataset)
                monitor.started(job)
            for job, outcome in executor.wait(monitor) if any(not a.done for a in agendas) else []:
                monitor.ended(job, outcome)
                if isinstance(outcome, Failure):
                    log.debug("%s", outcome.traceback)
                owners.pop(job).record(job, outcome)
            agendas = [agenda for agenda in agendas if not agenda.done]


def _ready(agenda: Agenda) -> Iterator[tuple[Agenda, Job, Dataset]]:
    return ((agenda, job, dataset) for job, dataset in agenda.ready())


@dataclass
class PlannedRuns:
    """Moves every run of `plan.todo` into `plan.finished` or `plan.failures`.

    A run that another process has in hand is passed over, and looked at again later.
    """

    plan: Plan
    store: Store
    monitor: Monitor
    force: bool
    _locks: dict[str, ExitStack] = field(default_factory=dict)  # of the runs under way

    @property
    def done(self) -> bool:
        return not self.plan.todo

    def ready(self) -> Iterator[tuple[Job, Dataset]]:
        for name, (job, dataset) in list(self.plan.todo.items()):
            if name in self._locks or not (lock := self.store.try_lock(name)):
                continue
            self._locks[name] = lock
            if not self.force and (run := self.store.find(job.spec, quietly=True)):
                self.monitor.ended(job, run)
                self.record(job, run)
            else:
                yield job, dataset

    def record(self, job: Job, outcome: Outcome) -> None:
        name = job.spec.name
        if isinstance(outcome, Run):
            self.plan.finished[name] = outcome
        elif isinstance(outcome, Failure):
            self.plan.failures[name] = outcome
            self.store.save_failure(outcome)
        del self.plan.todo[name]
        self._locks.pop(name).close()

    def close(self) -> None:
        while self._locks:
            self._locks.popitem()[1].close()
