"""Saying why a job failed, and what to do about it."""

import errno
import signal
import traceback
from typing import Any

from lpcli.errors import InputError, RunError
from lpcli.free_memory import TooLargeError
from lpcli.runs.records import Failure, RunSpec

# The settings that bound a step's memory, each with a value to start from.
_BOUNDS = {"batch_nodes": 16384, "batch_size": 4096, "fanout": "10,5", "max_nodes_per_hop": 100}


def raised(spec: RunSpec, error: BaseException) -> Failure:
    """Describe a run that ended in an exception."""
    trace, reason = "".join(traceback.format_exception(error)), str(error).partition("\n")[0]
    # torch's allocators raise a RuntimeError, and LightGBM's an error of its own.
    signs = ("allocate memory", "out of memory", "bad_alloc")
    if isinstance(error, MemoryError) or any(sign in reason for sign in signs):
        reason = f"{reason}. " * isinstance(error, TooLargeError) + _advice(spec)
        return Failure(spec=spec, status="out of memory", reason=reason, traceback=trace)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        reason = "the disk is full. Make room, and the same command goes on."
    elif not isinstance(error, RunError | InputError):
        reason = f"{type(error).__name__}: {reason} (--debug shows where)"
    return Failure(spec=spec, status="failed", reason=reason, traceback=trace)


def died(spec: RunSpec, exit_code: int) -> Failure:
    """Describe a run whose process ended without an outcome."""
    if exit_code >= 0:
        reason = f"its worker exited with status {exit_code}."
    elif (name := signal.strsignal(-exit_code) or "").startswith("Killed"):
        reason = f"its worker was killed, which the system does if memory runs out. {_advice(spec)}"
    else:
        reason = f"its worker was ended by signal {-exit_code} ({name})."
    return Failure(spec=spec, status="failed", reason=reason)


def timed_out(spec: RunSpec, seconds: float) -> Failure:
    """Describe a run that was stopped for taking too long."""
    return Failure(spec=spec, status="timed out", reason=f"it passed --timeout {seconds:g}.")


def _advice(spec: RunSpec) -> str:
    """What is unbounded should be set, and what is bounded lowered."""
    settings: dict[str, Any] = spec.setup.settings
    unset = [f"{key}={value}" for key, value in _BOUNDS.items() if settings.get(key, 0) is None]
    lowered = [key for key in (*_BOUNDS, "hidden") if settings.get(key)]
    steps = [f"give {' and '.join(unset)}"] * bool(unset)
    steps += [f"lower {' or '.join(lowered)}"] * bool(lowered)
    return f"With --set, {', or '.join(steps)}." if steps else "Try a larger machine."
