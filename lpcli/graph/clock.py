"""What the times of a dataset's events mean: dates, Unix times, or numbers of an unknown unit."""

from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Floats
from lpcli.errors import InputError
from lpcli.graph.spans import UNITS, count_units, parse_span

_UNIX_SECONDS = (3e8, 4e9)  # from 1979 to 2096
_UNIX_TICKS_PER_SECOND = (1, 10**3, 10**6, 10**9)
_SHARE_OF_UNIX_TIMES = 0.95  # real logs have a few zeros and other placeholders
_TIMES_SAMPLED = 10_000


@dataclass(frozen=True)
class Clock:
    """Converts between the events' times and the dates and spans that people read and write.

    Attributes:
        ticks_per_second: How many units of the times make a second. None if that is unknown.
        from_dates: Whether the file held dates. The times are then seconds since 1970.
        origin: What was subtracted from every time so that 64-bit floats keep them all apart.
    """

    ticks_per_second: int | None
    from_dates: bool
    origin: int

    @classmethod
    def from_times(cls, times: Floats, from_dates: bool, origin: int) -> "Clock":
        """Make the clock of these times, whose unit is known if they are dates or Unix times."""
        if from_dates:
            return cls(1, from_dates, origin)
        sample = times[:: len(times) // _TIMES_SAMPLED + 1]
        return cls(unix_ticks_per_second(sample + float(origin)), from_dates, origin)

    def length(self, span: str) -> float:
        """Convert a span such as `30d` to the unit of the times."""
        number, unit = parse_span(span)
        if unit is None:
            if self.from_dates:
                raise InputError(f"the times are dates, so --horizon needs a unit, as in {span}d.")
            return number
        if self.ticks_per_second is None:
            raise InputError(
                f"--horizon {span}: the times are neither dates nor Unix times, so their unit is "
                "unknown. Give a plain number in that unit."
            )
        return number * unit.seconds * self.ticks_per_second

    def in_unit_of(self, other: "Clock", length: float) -> float:
        """Convert a length of time to another clock's unit.

        If either unit is unknown, the two are assumed to be the same.
        """
        if self.ticks_per_second is None or other.ticks_per_second is None:
            return length
        return length * other.ticks_per_second / self.ticks_per_second

    def describe_span(self, length: float) -> str:
        """Put a length of time into words, such as "30 days"."""
        if self.ticks_per_second is None:
            return count_units(f"{length:,.0f}" if length >= 100 else f"{length:.3g}", None)
        seconds = length / self.ticks_per_second
        if seconds < 1:
            return count_units(f"{seconds:.2g}", UNITS["s"])
        unit = next(UNITS[key] for key in ("d", "h", "min", "s") if seconds >= UNITS[key].seconds)
        return count_units(f"{seconds / unit.seconds:,.1f}".removesuffix(".0"), unit)

    def describe_time(self, time: float) -> str:
        """Write a time as a date in UTC, with its time of day if it has one, or as a number."""
        if self.ticks_per_second is None:
            if self.origin:
                return str(self.origin + round(time))
            return f"{time:.15g}"
        seconds = int((self.origin + int(np.floor(time))) // self.ticks_per_second)
        written = str(np.datetime64(seconds, "s"))
        return written.removesuffix("T00:00:00").replace("T", " ")


def unix_ticks_per_second(times: Floats) -> int | None:
    """Find the unit in which nearly all these numbers are Unix times, from seconds to nanoseconds.

    Returns:
        How many of that unit make a second, or None if there is no such unit.
    """
    earliest, latest = _UNIX_SECONDS
    for ticks in _UNIX_TICKS_PER_SECOND:
        is_unix_time = (times >= earliest * ticks) & (times <= latest * ticks)
        if is_unix_time.mean() >= _SHARE_OF_UNIX_TIMES:
            return ticks
    return None
