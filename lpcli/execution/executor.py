"""What the runner asks of whatever carries out its jobs."""

import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from lpcli.execution.hardware import Hardware
from lpcli.execution.single_run import train_run
from lpcli.models.base import Progress
from lpcli.models.declaration import Declaration, Library
from lpcli.models.outside import declare_exactly
from lpcli.models.outside_code import OutsideCode
from lpcli.models.registry import MODELS
from lpcli.runs.records import Failure, Run, RunSpec, Trial
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset

Outcome: TypeAlias = Run | Trial | Failure


@dataclass(frozen=True, eq=False)
class Job:
    """One run that is yet to be made. With its dataset, it is all that a worker anywhere needs.

    Attributes:
        code: The source of its model, if that is from outside lpcli.
        command: The command line that repeats the run, for its record.
        variant: The title of its row, if other rows of the command have the same model.
    """

    spec: RunSpec
    code: OutsideCode | None = None
    command: str | None = None
    variant: str | None = None

    @property
    def name(self) -> str:
        """The name of the job's lock and of its folder of work in progress."""
        return self.spec.name

    def __str__(self) -> str:
        """Name the job for messages, by its run's model, dataset and seed, and by any variant."""
        return f"{self.spec} ({self.variant})" if self.variant else str(self.spec)

    @property
    def model(self) -> Declaration:
        """The declaration of its model. For a model from outside, this runs the user's code."""
        return declare_exactly(self.code) if self.code else MODELS[self.spec.setup.model]

    @property
    def library(self) -> Library:
        """The library that its model computes with. The model is not imported to find out."""
        return "torch" if self.code else MODELS[self.spec.setup.model].library

    def work(
        self, dataset: Dataset, store: Store, hardware: Hardware, progress: Progress
    ) -> Outcome:
        """Train, test and store the run."""
        return train_run(self.model, self.spec, dataset, store, hardware, progress, self.command)


@dataclass(frozen=True)
class Stage:
    """A part of a command's work, such as its tuning, with the measures of its progress.

    Attributes:
        unit: What one of its jobs is called, such as "run".
        jobs: The most jobs that it has, or None if that is not known.
        share_done: Gives the share of its work that is done by now, from 0 to 1.
    """

    unit: str
    jobs: int | None
    share_done: Callable[[], float]


class Monitor:
    """A listener that is told how jobs go. This base class shows nothing; subclasses do."""

    def expect(self, stage: Stage) -> None:
        """Note that a stage begins."""

    def started(self, job: Job) -> None:
        """Note that a job has been handed to a worker."""

    def progress(self, job: Job, share: float, activity: str) -> None:
        """Note that a job has done this share of its work, from 0 to 1."""

    def printed(self, job: Job, line: str) -> None:
        """Note that a job's model has printed a line."""

    def ended(self, job: Job, outcome: Outcome) -> None:
        """Note that a job has finished or failed, and that its outcome is stored."""

    def follow(self, job: Job) -> Progress:
        """Note the start of a job that this process does itself, and return its progress hook."""
        self.started(job)
        return lambda share, activity: self.progress(job, share, activity)


class Executor(typing.Protocol):
    """The interface of whatever carries out jobs, several at a time and without blocking.

    A finished run is in the store when `wait` returns it.
    """

    @property
    def description(self) -> str:
        """Where jobs run, in words for a message."""

    @property
    def has_room(self) -> bool:
        """Whether another job can be submitted now."""

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Start a job. The caller has checked `has_room`."""

    def wait(self, monitor: Monitor) -> list[tuple[Job, Outcome]]:
        """Wait up to about a second, and return the jobs that have ended, perhaps none."""

    def close(self) -> None:
        """Stop whatever still runs."""
