"""Links as events in time."""

from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs


@dataclass(frozen=True, eq=False)
class Events:
    """Rows with their repeats, in the order of their times and then of their ends."""

    pairs: Pairs  # written as the graph's links are
    times: Floats
    weights: Floats | None = None

    @classmethod
    def in_order(cls, pairs: Pairs, times: Floats, weights: Floats | None = None) -> "Events":
        """Sort rows, so that their order in a file says nothing. Self-loops are dropped."""
        keys = pairs[:, 0] * (int(pairs.max(initial=0)) + 1) + pairs[:, 1]
        order = np.lexsort([keys, times] if weights is None else [weights, keys, times])
        order = order[(pairs[:, 0] != pairs[:, 1])[order]]
        return cls(pairs[order], times[order], None if weights is None else weights[order])

    def __len__(self) -> int:
        return len(self.times)

    @property
    def mean_gap(self) -> float:
        """The time per event, by which models make the unit of time irrelevant; 1 if it is 0."""
        return float(self.times[-1] - self.times[0]) / len(self) or 1.0

    def first(self, count: int) -> "Events":
        """Keep the earliest `count`."""
        weights = None if self.weights is None else self.weights[:count]
        return Events(self.pairs[:count], self.times[:count], weights)

    def count_earlier(self, positions: Ints) -> Ints:
        """Count the events whose time is before that of each of these."""
        return np.searchsorted(self.times, self.times[positions])

    def count_visible(self, positions: Ints, start: int, update: int) -> Ints:
        """Count the events that each of these sees, if from `start` on `update` come at a time.

        An event never sees its own time or a later one.
        """
        return np.asarray(start + (self.count_earlier(positions) - start) // update * update)
