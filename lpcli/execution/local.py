"""Jobs in processes of this machine. Each gets a new one, so its memory and fate are its own."""

import multiprocessing
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import wait
from typing import Any

import psutil

from lpcli.execution import failures
from lpcli.execution.executor import Job, Monitor, Outcome
from lpcli.execution.hardware import Hardware
from lpcli.execution.processes import kill, start_process
from lpcli.execution.worker import work
from lpcli.runs.records import Failure
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.wording import plural

_POLL_SECONDS = 0.25
_LOG_CHARACTERS = 20_000  # that a failure keeps, from the end


class LocalExecutor:
    """An executor that runs each job in a new process of this machine."""

    def __init__(self, store: Store, slots: Sequence[Hardware], timeout: float | None) -> None:
        """Set up an executor whose runs go into `store`. No process starts until `submit`.

        Args:
            slots: The hardware of each of the jobs that can run at once.
            timeout: The seconds after which a job is stopped.
        """
        self._store = store
        self._slots = slots
        self._timeout = timeout
        self._workers: dict[int, _Worker] = {}  # by slot

    def divide_cores(self, most_jobs: int) -> None:
        """Turn a single slot on the CPU into several that share its threads, before any job."""
        slot, *others = self._slots
        if not others and not slot.on_gpu:
            jobs = min(most_jobs, slot.threads)
            self._slots = [replace(slot, threads=slot.threads // jobs)] * jobs

    @property
    def description(self) -> str:
        """The devices and the threads in words, such as "cpu with 2 workers of 4 threads"."""
        devices = ", ".join(dict.fromkeys(slot.device for slot in self._slots))
        threads = plural(self._slots[0].threads, "thread")
        if len(self._slots) > 1:
            return f"{devices} with {len(self._slots)} workers of {threads}"
        return f"{devices} with {threads}"

    @property
    def has_room(self) -> bool:
        """Whether a slot is free for another job."""
        return len(self._workers) < len(self._slots)

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Start a job in a new process on the first free slot. `has_room` must be true."""
        slot = next(slot for slot in range(len(self._slots)) if slot not in self._workers)
        hardware = self._slots[slot].for_library(job.library)
        self._workers[slot] = _Worker(job, dataset, self._store, hardware)

    def wait(self, monitor: Monitor) -> list[tuple[Job, Outcome]]:
        """Wait briefly for the workers, and return the jobs that have ended with their outcomes.

        The list may be empty. Progress and printed lines go to `monitor`. A job that is over the
        timeout is killed, and is returned with a failure.
        """
        handles = [handle for worker in self._workers.values() for handle in worker.wait_handles]
        wait(handles, _POLL_SECONDS)
        ended = []
        for slot, worker in list(self._workers.items()):
            outcome = worker.poll(monitor, self._timeout)
            if outcome:
                self._workers.pop(slot).stop()
                ended.append((worker.job, outcome))
        return ended

    def close(self) -> None:
        """Kill the processes of all the jobs that are still running."""
        while self._workers:
            _, worker = self._workers.popitem()
            worker.stop()


class _Worker:
    """The command's handle on one job's process. Making it starts the process.

    Attributes:
        wait_handles: What becomes ready when the process sends a message or ends.
    """

    def __init__(self, job: Job, dataset: Dataset, store: Store, hardware: Hardware) -> None:
        """Start the job's process, with a pipe for its messages and a log file for its output."""
        self.job = job
        self._output = ""
        with store.writing():
            log = store.workplace(job.name) / "log.txt"
            log.parent.mkdir(parents=True, exist_ok=True)
            self._log = log.open("w+", encoding="utf-8", errors="replace")
        self._pipe, far_end = multiprocessing.Pipe(duplex=False)
        # A prepared dataset is mapped from its folder, so that all workers share one copy.
        arguments = job, dataset.folder or dataset, store, hardware, log, far_end
        self._process = start_process(hardware.library, work, *arguments)
        far_end.close()
        self.wait_handles: list[Any] = [self._pipe, self._process.sentinel]
        self._started = time.monotonic()

    def poll(self, monitor: Monitor, timeout: float | None) -> Outcome | None:
        """Pass new progress and output to the monitor, and return the job's outcome, if any yet.

        A process that has died, or has run for over `timeout` seconds, gives a Failure.
        """
        exit_code = self._process.exitcode  # read first: all that it sent is then in the pipe
        outcome = self._receive(monitor)
        if outcome is None and exit_code is not None:
            outcome = failures.died(self.job.spec, exit_code)
        if outcome is None and timeout and time.monotonic() - self._started > timeout:
            outcome = failures.timed_out(self.job.spec, timeout)
        news = self._log.read()
        self._output = (self._output + news)[-_LOG_CHARACTERS:]
        for line in news.splitlines():
            monitor.printed(self.job, line)
        if isinstance(outcome, Failure):
            return outcome.model_copy(update={"log": self._output})
        return outcome

    def stop(self) -> None:
        """Kill the process and any that its model started, and close its pipe and its log."""
        if self._process.is_alive():
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    kill(child)
            self._process.kill()
        self._process.join()
        for resource in (self._process, self._pipe, self._log):
            resource.close()

    def _receive(self, monitor: Monitor) -> Outcome | None:
        """Read the waiting messages: pass progress to the monitor, and return any outcome."""
        with suppress(EOFError, OSError):  # it died, perhaps in the middle of a message
            while self._pipe.poll():
                message: Outcome | tuple[float, str] = self._pipe.recv()
                if not isinstance(message, tuple):
                    return message
                monitor.progress(self.job, *message)
        return None
