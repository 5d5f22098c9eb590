"""Counts in which each event fades."""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import kernel
from lpcli.kernels.neighbours import lower_bound


@kernel
def running_counts(starts: Ints, clocks: Floats) -> Floats:
    """Give log Σ exp(clock) over each row of a CSR, up to each of its entries."""
    totals = clocks.copy()
    for row in range(len(starts) - 1):
        for entry in range(starts[row] + 1, starts[row + 1]):
            totals[entry] = np.logaddexp(totals[entry - 1], clocks[entry])
    return totals


@kernel
def counts_so_far(starts: Ints, events: Ints, totals: Floats, rows: Ints, visible: Ints) -> Floats:
    """Look up each row's running count over its events before `visible`; −inf if it has none."""
    found = np.full(len(rows), -np.inf)
    for place, row in enumerate(rows):
        if row >= 0:
            end = lower_bound(events, starts[row], starts[row + 1], visible[place])
            if end > starts[row]:
                found[place] = totals[end - 1]
    return found
