"""Jobs on a Ray cluster, whose nodes need lpcli installed and share no disk with the command."""

import logging
import socket
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ray

from lpcli.data.dataset import Dataset
from lpcli.errors import InputError, RunError
from lpcli.execution import failures
from lpcli.execution.executor import Job, Monitor, Outcome
from lpcli.execution.hardware import Hardware
from lpcli.execution.local import LocalExecutor
from lpcli.runs.records import Failure, Run
from lpcli.runs.store import Store
from lpcli.version import __version__
from lpcli.wording import plural

_RETRIES = 3  # of a job whose node or worker was lost
_LOSSES = (ray.exceptions.NodeDiedError, ray.exceptions.WorkerCrashedError)
_POLL_SECONDS, _CONNECT_SECONDS = 0.5, 10
_MOST_JOBS = 512  # at once; each holds a lock, and so an open file
_SPARE_JOBS = 2  # that wait in Ray's queue, where an autoscaler sees them


class _Attempt(NamedTuple):
    job: Job
    dataset: Any  # a reference into the object store
    retries_left: int


class RayExecutor:
    def __init__(
        self, store: Store, address: str, device: str, threads: int, timeout: float | None
    ) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise InputError("Ray allots the GPUs, so with --ray give --device auto, cpu or cuda.")
        self._connected = not ray.is_initialized()  # a caller's own connection stays open
        if self._connected:
            _connect(address)
        on_gpu = device == "cuda" or (device == "auto" and "GPU" in ray.cluster_resources())
        self._hardware = Hardware("cuda:0" if on_gpu else "cpu", threads)
        self._store, self._address, self._timeout = store, address, timeout
        # Allowed any retry, Ray would repeat a job that runs out of memory without end.
        self._task = ray.remote(num_cpus=threads, max_retries=0)(_work)
        self._datasets: dict[tuple[str, str], Any] = {}  # in the object store
        self._jobs: dict[Any, _Attempt] = {}
        self._slots = self._count_slots()
        if not self._slots or (on_gpu and "GPU" not in ray.cluster_resources()):
            logging.getLogger(__name__).warning("No node has %s yet; jobs will wait.", self._needs)

    @property
    def description(self) -> str:
        return f"Ray at {self._address}, each with {self._needs}"

    @property
    def has_room(self) -> bool:
        return len(self._jobs) < min(self._slots + _SPARE_JOBS, _MOST_JOBS)

    def submit(self, job: Job, dataset: Dataset) -> None:
        key = dataset.name, dataset.fingerprint
        if key not in self._datasets:
            self._datasets[key] = ray.put(replace(dataset, folder=None))
        self._start(_Attempt(job, self._datasets[key], _RETRIES))

    def wait(self, monitor: Monitor) -> list[tuple[Job, Outcome]]:
        if not self._jobs:
            time.sleep(_POLL_SECONDS)
            return []
        ready, _ = ray.wait(list(self._jobs), timeout=_POLL_SECONDS)
        self._slots = self._count_slots()
        return [ended for reference in ready if (ended := self._collect(reference))]

    def close(self) -> None:
        while self._jobs:
            ray.cancel(self._jobs.popitem()[0], force=True)
        if self._connected:
            ray.shutdown()

    @property
    def _needs(self) -> str:
        return plural(self._hardware.threads, "CPU") + " and a GPU" * self._hardware.on_gpu

    def _count_slots(self) -> int:
        """How many jobs the cluster can run at once, if none of them needs a GPU."""
        offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        return int(sum(offer.get("CPU", 0) // self._hardware.threads for offer in offers))

    def _start(self, attempt: _Attempt) -> None:
        hardware = self._hardware.for_library(attempt.job.library)
        task = self._task.options(num_gpus=int(hardware.on_gpu))
        arguments = attempt.job, attempt.dataset, hardware, self._timeout, __version__
        self._jobs[task.remote(*arguments)] = attempt

    def _collect(self, reference: Any) -> tuple[Job, Outcome] | None:
        """The job with its outcome, or None if it was lost and has been started again."""
        job, dataset, retries_left = self._jobs.pop(reference)
        try:
            outcome, files = ray.get(reference)
        except ray.exceptions.OutOfMemoryError as error:
            return job, failures.raised(job.spec, MemoryError(error))
        except ray.exceptions.RayError as error:
            if isinstance(error, _LOSSES) and retries_left:
                self._start(_Attempt(job, dataset, retries_left - 1))
                return None
            last_line = str(getattr(error, "cause", error)).strip().rpartition("\n")[2]
            reason = f"Ray could not run it: {last_line}"
            return job, Failure(spec=job.spec, status="failed", reason=reason, log=str(error))
        if isinstance(outcome, Run):
            self._store.add_run(outcome, files)
        return job, outcome


def _connect(address: str) -> None:
    try:
        place = urlsplit(address if "//" in address else f"//{address}")
        if place.port:  # where nothing listens, Ray itself would go on trying for many minutes
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"--ray {address}: cannot join that cluster; `ray start --head` starts one. {reason}"
        ) from error


def _work(
    job: Job, dataset: Dataset, hardware: Hardware, timeout: float | None, version: str
) -> tuple[Outcome, dict[str, bytes]]:
    """On a node, the job goes through the local executor, and so fares exactly as it would here."""
    if version != __version__:
        raise RunError(f"a node has lpcli {__version__}. Install {version} there.")
    with TemporaryDirectory() as folder:
        store = Store(Path(folder))
        with closing(LocalExecutor(store, [hardware], timeout)) as executor:
            executor.submit(job, dataset)
            while not (ended := executor.wait(Monitor())):
                pass
        [(_, outcome)] = ended
        paths = store.folder(outcome).iterdir() if isinstance(outcome, Run) else []
        return outcome, {path.name: path.read_bytes() for path in paths}
