"""Jobs on a Ray cluster, whose nodes need lpcli installed and share no disk with the command."""

import logging
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ray

from lpcli.errors import InputError
from lpcli.execution import failures
from lpcli.execution.cluster_connection import (
    RETRIES,
    connected,
    count_slots,
    describe_error,
    require_same_version,
)
from lpcli.execution.executor import Job, Monitor, Outcome
from lpcli.execution.gpus import choose_devices
from lpcli.execution.hardware import Hardware
from lpcli.execution.local import LocalExecutor
from lpcli.runs.records import Failure, Run
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.version import __version__
from lpcli.wording import plural

log = logging.getLogger(__name__)

_LOSSES = (ray.exceptions.NodeDiedError, ray.exceptions.WorkerCrashedError)
_POLL_SECONDS = 0.5
_MOST_JOBS = 512  # at once; each holds a lock, and so an open file
_SPARE_JOBS = 2  # that wait in Ray's queue, where an autoscaler sees them


class _Attempt(NamedTuple):
    """A job that has been sent to Ray, with what is needed to send it again if its node is lost."""

    job: Job
    dataset: Any  # a reference into the object store
    retries_left: int


class _Delivery(NamedTuple):
    """What a node sends back when a job has ended."""

    outcome: Outcome
    files: dict[str, bytes]  # of a finished run's folder, by name
    warnings: Sequence[str] = ()


class RayExecutor:
    """An executor that runs each job as a Ray task, and copies finished runs to the local store."""

    def __init__(
        self, store: Store, address: str, device: str, threads: int, timeout: float | None
    ) -> None:
        """Join a Ray cluster, and declare the CPUs and the GPU that each job asks for.

        It logs a warning if no node has those resources yet.

        Args:
            store: The local runs folder that finished runs are copied into.
            address: The cluster to join. If Ray is connected already, that connection is used.
            device: `auto`, `cpu` or `cuda`. Ray chooses which GPU.
            threads: The CPUs that each job gets.
            timeout: The seconds after which a job is stopped.
        """
        if device not in ("auto", "cpu", "cuda"):
            raise InputError("Ray allots the GPUs, so with --ray give --device auto, cpu or cuda.")
        self._connection = ExitStack()
        self._connection.enter_context(connected(address))
        on_gpu = device == "cuda" or (device == "auto" and "GPU" in ray.cluster_resources())
        self._hardware = Hardware("cuda:0" if on_gpu else "cpu", threads)
        self._store = store
        self._address = address
        self._timeout = timeout
        # Allowed any retry, Ray would repeat a job that runs out of memory without end.
        self._cpu_task = ray.remote(num_cpus=threads, num_gpus=0, max_retries=0)(_work)
        # Ray gives each call of a task that is declared with a GPU a new process. One that it
        # used again would still see the GPU of its first job.
        self._gpu_task = ray.remote(num_cpus=threads, num_gpus=1, max_retries=0)(_work_on_gpu)
        self._device = device
        self._shown_warnings: set[str] = set()
        self._datasets: dict[tuple[str, str], Any] = {}  # in the object store
        self._jobs: dict[Any, _Attempt] = {}
        self._slots = count_slots(self._hardware.threads)
        if not self._slots or (on_gpu and "GPU" not in ray.cluster_resources()):
            log.warning("No node has %s yet; jobs will wait.", self._resources_in_words)

    @property
    def description(self) -> str:
        """The cluster's address and each job's resources, in words for a message."""
        return f"Ray at {self._address}, each with {self._resources_in_words}"

    @property
    def has_room(self) -> bool:
        """Whether another job may be submitted.

        A few more are allowed than the cluster's CPUs can run, so that an autoscaler sees demand.
        """
        return len(self._jobs) < min(self._slots + _SPARE_JOBS, _MOST_JOBS)

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Send a job to Ray. Its dataset goes into the object store once, for all jobs."""
        key = dataset.name, dataset.fingerprint
        if key not in self._datasets:
            self._datasets[key] = ray.put(replace(dataset, folder=None))
        self._start(_Attempt(job, self._datasets[key], RETRIES))

    def wait(self, monitor: Monitor) -> list[tuple[Job, Outcome]]:
        """Wait briefly for a Ray task to end, and return the ended jobs with their outcomes.

        The list may be empty. A job whose node or worker was lost is started again instead, while
        it has retries left. `monitor` is not used, since Ray tasks report no progress.
        """
        if not self._jobs:
            time.sleep(_POLL_SECONDS)
            return []
        ready, _ = ray.wait(list(self._jobs), timeout=_POLL_SECONDS)
        self._slots = count_slots(self._hardware.threads)
        collected = [self._collect(reference) for reference in ready]
        return [ended for ended in collected if ended]

    def close(self) -> None:
        """Cancel the jobs that still run, and leave the cluster if this executor joined it."""
        while self._jobs:
            reference, _ = self._jobs.popitem()
            ray.cancel(reference, force=True)
        self._connection.close()

    @property
    def _resources_in_words(self) -> str:
        """What each job needs, as "2 CPUs and a GPU"."""
        cpus = plural(self._hardware.threads, "CPU")
        return f"{cpus} and a GPU" if self._hardware.on_gpu else cpus

    def _start(self, attempt: _Attempt) -> None:
        """Send a job to Ray, as a task with a GPU if its model can use one."""
        job = attempt.job
        hardware = self._hardware.for_library(job.library)
        arguments = (job, attempt.dataset, hardware, self._timeout, __version__)
        if hardware.on_gpu:
            reference = self._gpu_task.remote(*arguments, self._device)
        else:
            reference = self._cpu_task.remote(*arguments)
        self._jobs[reference] = attempt

    def _collect(self, reference: Any) -> tuple[Job, Outcome] | None:
        """Fetch the outcome of a Ray task that has ended, and store it if it is a finished run.

        Returns:
            The job with its outcome, or None if it was lost and has been started again.
        """
        job, dataset, retries_left = self._jobs.pop(reference)
        try:
            outcome, files, warnings = ray.get(reference)
        except ray.exceptions.OutOfMemoryError as error:
            return job, failures.raised(job.spec, MemoryError(error))
        except ray.exceptions.RayError as error:
            if isinstance(error, _LOSSES) and retries_left:
                self._start(_Attempt(job, dataset, retries_left - 1))
                return None
            reason = f"Ray could not run it: {describe_error(error)}"
            return job, Failure(spec=job.spec, status="failed", reason=reason, log=str(error))
        for warning in warnings:
            if warning not in self._shown_warnings:
                self._shown_warnings.add(warning)
                log.warning("%s", warning)
        if isinstance(outcome, Run):
            self._store.add_run(outcome, files)
        return job, outcome


def _work(
    job: Job, dataset: Dataset, hardware: Hardware, timeout: float | None, version: str
) -> _Delivery:
    """Do a job on a cluster's node, in a temporary store, and return its outcome and its files.

    The job goes through the local executor, and so fares exactly as it would without Ray.

    Args:
        version: The command's version of lpcli, which the node must have too.
    """
    require_same_version(version)
    with TemporaryDirectory() as folder:
        store = Store(Path(folder))
        with closing(LocalExecutor(store, [hardware], timeout)) as executor:
            executor.submit(job, dataset)
            ended: list[tuple[Job, Outcome]] = []
            while not ended:
                ended = executor.wait(Monitor())
        [(_, outcome)] = ended
        paths = store.folder(outcome).iterdir() if isinstance(outcome, Run) else []
        return _Delivery(outcome, {path.name: path.read_bytes() for path in paths})


def _work_on_gpu(
    job: Job, dataset: Dataset, hardware: Hardware, timeout: float | None, version: str, device: str
) -> _Delivery:
    """Do a job on the GPU that Ray allotted, which only its node can check against torch.

    Args:
        device: The user's choice. Where the GPU is unusable, `auto` takes the CPU and `cuda` fails.
    """
    choice = choose_devices(device)
    checked = replace(hardware, device=choice.devices[0])
    delivery = _work(job, dataset, checked, timeout, version)
    warnings = [f"On the node {socket.gethostname()}: {warning}" for warning in choice.warnings]
    return delivery._replace(warnings=warnings)
