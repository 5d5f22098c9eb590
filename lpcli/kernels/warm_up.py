"""Paying for numba's start while a process has nothing else to do."""

import numpy as np

from lpcli.kernels.neighbours import common_neighbour_sums


def start_numba() -> None:
    """Call a small kernel, since numba sets itself up on the first call of any."""
    indptr = np.zeros(1, np.int64)
    indices = np.zeros(0, np.int32)
    no_pairs = np.zeros((0, 2), np.int64)
    common_neighbour_sums(indptr, indices, no_pairs, np.zeros(0))
