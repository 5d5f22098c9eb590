"""Lengths of time, as users give them and as they are told them."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from lpcli.arrays import Floats
from lpcli.errors import InputError

_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "y": "year"}
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600}
_SPAN = rf"(\d+\.?\d*(?:e\+?\d+)?) *({'|'.join(_UNITS)})?"
_UNIX_SECONDS = (3e8, 4e9)  # from 1979 to 2096


def _spelled(given: Any) -> str:
    """Spell a span one way, so that equal spans give equal protocols."""
    match = None if isinstance(given, bool) else re.fullmatch(_SPAN, str(given).strip().lower())
    if not match or not 0 < float(match[1]) < 1e30:
        raise ValueError(
            f"write a positive number in the file's unit, or with one of {', '.join(_UNITS)}, "
            "as in 30d."
        )
    return f"{float(match[1]):.15g}{match[2] or ''}"


Span = Annotated[str, BeforeValidator(_spelled)]


def span_length(span: str, times: Floats, dates: bool) -> float:
    """Convert a span to the unit of `times`, which are seconds if they were read from `dates`."""
    match = re.fullmatch(r"(.*\d)([a-z]*)", span)
    assert match is not None  # it is spelled as `Span` does
    number, unit = float(match[1]), match[2]
    if not unit:
        if dates:
            raise InputError(f"the times are dates, so --horizon needs a unit, as in {span}d.")
        return number
    if (per_second := _ticks_per_second(times, dates)) is None:
        raise InputError(
            f"--horizon {span}: the times are neither dates nor Unix times, so their unit is "
            "unknown. Give a plain number in that unit."
        )
    return number * _SECONDS[unit] * per_second


def describe_span(length: float, times: Floats, dates: bool) -> str:
    """Put a length into the unit of the user's own column."""
    plain = f"{length:,.0f}" if length >= 100 else f"{length:.3g}"
    if (per_second := _ticks_per_second(times, dates)) is None:
        return f"{plain} units of time"
    seconds = length / per_second
    unit = next((unit for unit in ("d", "h", "min") if seconds >= _SECONDS[unit]), "s")
    number = f"{seconds / _SECONDS[unit]:,.1f}".removesuffix(".0")
    spoken = f"{number} {_UNITS[unit]}{'s' * (number != '1')}"
    return spoken if dates else f"{plain} units of time ({spoken}, as Unix time)"


def _ticks_per_second(times: Floats, dates: bool) -> float | None:
    """Of ascending times. Plain numbers have a known unit only if all look like Unix times."""
    low, high = _UNIX_SECONDS
    fitting = (t for t in (1, 1e3, 1e6, 1e9) if low * t <= times[0] and times[-1] <= high * t)
    return 1 if dates else next(fitting, None)
