"""Measuring a run's memory, and turning the lack of it into an error instead of a kill."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil

_POLL_SECONDS = 0.05
_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, the files of the limit and the use, and the prefix of the page cache's counts.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),  # version 2
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),  # version 1
}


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
    free = min([psutil.virtual_memory().available + psutil.swap_memory().free, *_cgroup_room()])
    if soft == psutil.RLIM_INFINITY:  # a limit of the user's own stands
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + free, hard))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_DATA, before)


def _cgroup_room() -> Iterator[int]:
    """The bytes left under each limit of a container or a scheduler, which psutil does not see."""
    lines = _OWN_CGROUPS.read_text("utf-8").splitlines() if _OWN_CGROUPS.exists() else []
    for _, controller, path in (line.split(":", 2) for line in lines):
        if controller not in _CGROUP_FILES:
            continue
        limit_file, use_file, prefix = _CGROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = _CGROUP_ROOT / controller / group
            with suppress(OSError, ValueError):  # not visible from here, or its limit is "max"
                limit, used = (int((folder / name).read_bytes()) for name in (limit_file, use_file))
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                cached = sum(int(counts[f"{prefix}{kind}_file"]) for kind in ("active", "inactive"))
                yield limit - used + cached
