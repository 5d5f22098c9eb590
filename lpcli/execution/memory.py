"""Measuring a run's memory, and turning the lack of it into an error instead of a kill."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import psutil

from lpcli.free_memory import free_memory

_POLL_SECONDS = 0.05


@contextmanager
def watch_memory(device: str) -> Iterator[Callable[[], float]]:
    """Yields a function giving the process's peak resident megabytes since the block began."""
    process, finished, peak = psutil.Process(), threading.Event(), 0

    def sample() -> float:
        nonlocal peak
        peak = max(peak, process.memory_info().rss)
        return peak / 1e6

    def poll() -> None:
        while not finished.wait(_POLL_SECONDS):
            sample()

    threading.Thread(target=poll, daemon=True).start()
    try:
        # CUDA reserves far more address space than it uses, and reports its own shortage.
        with (
            _within_free_memory() if sys.platform == "linux" and device == "cpu" else nullcontext()
        ):
            yield sample
    finally:
        finished.set()


@contextmanager
def _within_free_memory() -> Iterator[None]:
    """Linux grants more memory than it has and later kills the process; a limit makes it refuse."""
    process = psutil.Process()
    before = soft, hard = process.rlimit(psutil.RLIMIT_DATA)
    free = free_memory()
    if soft == psutil.RLIM_INFINITY:  # a limit of the user's own stands
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + free, hard))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_DATA, before)
