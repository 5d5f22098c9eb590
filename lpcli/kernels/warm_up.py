"""Paying for numba's start while a process is idle, and noticing when numba has to compile."""

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

import numpy as np
from numba.core import event

from lpcli.kernels.neighbours import common_neighbour_sums

Result = TypeVar("Result")


def start_numba() -> None:
    """Call a small kernel, since numba sets itself up on the first call of any."""
    indptr = np.zeros(1, np.int64)
    indices = np.zeros(0, np.int32)
    no_pairs = np.zeros((0, 2), np.int64)
    common_neighbour_sums(indptr, indices, no_pairs, np.zeros(0))


class _CompilationListener(event.Listener):  # type: ignore[misc]
    """Calls a function whenever numba starts to compile. Loading cached code is no compiling."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def on_start(self, started: event.Event) -> None:
        self._notify()

    def on_end(self, ended: event.Event) -> None:
        """Do nothing."""


def on_compiling(notify: Callable[[], None]) -> None:
    """Have a function called whenever this process starts to compile a kernel."""
    event.register("numba:compile", _CompilationListener(notify))


def timed_without_compiling(work: Callable[[], Result]) -> tuple[Result, float]:
    """Call a function. Return its result and the seconds that it took, without compile time.

    Kernels are compiled only on their first use after an installation, so that time says nothing
    about the work.
    """
    compiling_seconds: list[float] = []
    started = perf_counter()
    with event.install_timer("numba:compile", compiling_seconds.append):
        result = work()
    return result, perf_counter() - started - sum(compiling_seconds)
