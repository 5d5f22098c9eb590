"""Saying why a job failed, and what to do about it."""

import errno
import signal
import traceback

from lpcli.errors import InputError, RunError
from lpcli.free_memory import TooLargeError
from lpcli.runs.records import Failure, RunSpec

# The settings that bound a step's memory, each with a value to start from.
_BOUNDS = {"batch_nodes": 16384, "batch_size": 4096, "fanout": "10,5", "max_nodes_per_hop": 100}
# torch's allocators raise a RuntimeError, and LightGBM's an error of its own.
_OUT_OF_MEMORY_PHRASES = ("allocate memory", "out of memory", "bad_alloc")


def raised(spec: RunSpec, error: BaseException) -> Failure:
    """Make the Failure of a run that ended in an exception, with advice where there is any."""
    trace = "".join(traceback.format_exception(error))
    reason = str(error).partition("\n")[0]
    if isinstance(error, MemoryError) or any(each in reason for each in _OUT_OF_MEMORY_PHRASES):
        advice = _memory_advice(spec)
        reason = f"{reason}. {advice}" if isinstance(error, TooLargeError) else advice
        return Failure(spec=spec, status="out of memory", reason=reason, traceback=trace)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        reason = "the disk is full. Free some space, and run the same command again to continue."
    elif not isinstance(error, RunError | InputError):
        reason = f"{type(error).__name__}: {reason} (--debug shows where)"
    return Failure(spec=spec, status="failed", reason=reason, traceback=trace)


def died(spec: RunSpec, exit_code: int) -> Failure:
    """Make the Failure of a run whose process ended without an outcome.

    A negative exit code is the number of the signal that ended it.
    """
    if exit_code >= 0:
        reason = f"its worker exited with status {exit_code}."
        return Failure(spec=spec, status="failed", reason=reason)
    signal_name = signal.strsignal(-exit_code) or ""
    if signal_name.startswith("Killed"):
        advice = _memory_advice(spec)
        reason = f"its worker was killed, which the system does if memory runs out. {advice}"
    else:
        reason = f"its worker was ended by signal {-exit_code} ({signal_name})."
    return Failure(spec=spec, status="failed", reason=reason)


def timed_out(spec: RunSpec, seconds: float) -> Failure:
    """Make the Failure of a run that was stopped for taking too long."""
    return Failure(
        spec=spec, status="timed out", reason=f"it ran longer than --timeout {seconds:g}."
    )


def _memory_advice(spec: RunSpec) -> str:
    """Say which of a run's settings to give or to lower, so that it needs less memory."""
    settings = spec.setup.settings
    unbounded = [key for key in _BOUNDS if key in settings and settings[key] is None]
    reducible = [key for key in (*_BOUNDS, "hidden") if settings.get(key)]
    steps = []
    if unbounded:
        steps.append("give " + " and ".join(f"{key}={_BOUNDS[key]}" for key in unbounded))
    if reducible:
        steps.append("lower " + " or ".join(reducible))
    return f"With --set, {', or '.join(steps)}." if steps else "Try a larger machine."
