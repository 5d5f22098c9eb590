"""The process that carries out one job, and then ends."""

import faulthandler
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path

from lpcli.datasets.storage import UNREADABLE, open_dataset
from lpcli.errors import RunError
from lpcli.execution import failures
from lpcli.execution.executor import Job
from lpcli.execution.hardware import Hardware
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset

_PROGRESS_SECONDS = 0.25


def work(
    job: Job, data: Dataset | Path, store: Store, hardware: Hardware, log: Path, pipe: Connection
) -> None:
    """Carry out one job as the main function of a worker process.

    Args:
        data: The dataset, or the folder from which to map it.
        log: The file that takes all of the process's output.
        pipe: Gets a (share, activity) tuple of progress now and then, and at last the outcome.
    """
    from lpcli.kernels.warm_up import on_compiling  # the command itself may do without numba

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # stopping is up to the command
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _capture_output(log)
    last_sent = -_PROGRESS_SECONDS
    share_done = 0.0

    def progress(share: float, activity: str) -> None:
        """Send progress to the command, at most four times a second."""
        nonlocal last_sent, share_done
        share_done = share
        if time.monotonic() - last_sent >= _PROGRESS_SECONDS:
            last_sent = time.monotonic()
            pipe.send((share, activity))

    on_compiling(lambda: progress(share_done, "compiling, once after installation"))
    try:
        name = job.spec.setup.dataset
        dataset = data if isinstance(data, Dataset) else _open_prepared(name, data)
        outcome = job.work(dataset, store, hardware.claim(), progress)
    except Exception as error:
        outcome = failures.raised(job.spec, error)
    pipe.send(outcome)


def _end_with_parent() -> None:
    """Wait until the parent process has ended, and then end this one at once."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _capture_output(log: Path) -> None:
    """Redirect this process's standard output, errors, logging and crash traces to a file."""
    with log.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    sys.stdout = sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    faulthandler.enable()
    logging.getLogger("lpcli").addHandler(logging.StreamHandler())
    logging.getLogger("lpcli").setLevel(logging.INFO)


def _open_prepared(name: str, folder: Path) -> Dataset:
    """Map a prepared dataset from its folder in the cache, or raise a RunError."""
    try:
        return open_dataset(name, folder)
    except UNREADABLE as error:
        raise RunError(f"{folder} is gone or damaged. The next command makes it again.") from error
