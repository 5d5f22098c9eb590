"""Jobs on a Ray cluster, whose nodes need lpcli installed and share no disk with the command."""

import logging
import socket
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import ray

from lpcli.data.dataset import Dataset
from lpcli.errors import InputError, RunError
from lpcli.experiments.execution.executor import Job, Monitor, Outcome
from lpcli.experiments.execution.hardware import Hardware
from lpcli.experiments.execution.local import LocalExecutor
from lpcli.experiments.results.records import Failure, Run
from lpcli.experiments.results.store import Store
from lpcli.version import __version__
from lpcli.wording import plural

_RETRIES = 3  # of a job whose node was lost
_POLL_SECONDS, _CONNECT_SECONDS = 0.5, 10
_MOST_JOBS = 512  # at once; each holds a lock, and so an open file
_SPARE_JOBS = 2  # that wait in Ray's queue, where an autoscaler sees them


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
        self._task = ray.remote(num_cpus=threads, num_gpus=int(on_gpu), max_retries=_RETRIES)(_work)
        self._datasets: dict[tuple[str, str], Any] = {}  # in the object store
        self._jobs: dict[Any, Job] = {}
        self._slots = self._count_slots()
        if not self._slots:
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
        arguments = job, self._datasets[key], self._hardware, self._timeout, __version__
        self._jobs[self._task.remote(*arguments)] = job

    def wait(self, monitor: Monitor) -> list[tuple[Job, Outcome]]:
        if not self._jobs:
            time.sleep(_POLL_SECONDS)
            return []
        ready, _ = ray.wait(list(self._jobs), timeout=_POLL_SECONDS)
        self._slots = self._count_slots()
        return [self._collect(reference) for reference in ready]

    def close(self) -> None:
        while self._jobs:
            ray.cancel(self._jobs.popitem()[0], force=True)
        if self._connected:
            ray.shutdown()

    @property
    def _needs(self) -> str:
        return plural(self._hardware.threads, "CPU") + " and a GPU" * self._hardware.on_gpu

    def _count_slots(self) -> int:
        offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = (offer.get("GPU", 0) if self._hardware.on_gpu else _MOST_JOBS for offer in offers)
        cpus = (offer.get("CPU", 0) // self._hardware.threads for offer in offers)
        return int(sum(map(min, cpus, gpus)))

    def _collect(self, reference: Any) -> tuple[Job, Outcome]:
        job = self._jobs.pop(reference)
        try:
            outcome, files = ray.get(reference)
        except ray.exceptions.RayError as error:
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
