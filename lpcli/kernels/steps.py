"""Weighted walks of two and three steps between a pair's ends, each step on a matrix of its own.

A matrix is the three arrays of a CSR with sorted rows. The last one is given transposed, so that
its row v lists the steps that arrive at v.
"""

from typing import TypeAlias

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.jit import kernel
from lpcli.kernels.neighbours import lower_bound

Matrix: TypeAlias = tuple[Ints, Ints, Floats]  # indptr, indices, weights


@kernel
def two_step_sums(first: Matrix, last: Matrix, through: Floats, pairs: Pairs) -> Floats:
    """Sum first[u, z] · through[z] · last[v, z] over the nodes z, for each (u, v)."""
    sums = np.empty(len(pairs))
    for pair in range(len(pairs)):
        sums[pair] = _row_product(first, pairs[pair, 0], last, pairs[pair, 1], through)
    return sums


@kernel
def two_step_rows(links: Matrix, through: Floats, nodes: Ints) -> tuple[Ints, Ints, Floats]:
    """Give the CSR of the positive `two_step_sums` from each node."""
    indptr, indices, weights = links
    room, degrees = 1, np.diff(indptr)
    for node in nodes:
        room += min(degrees[indices[indptr[node] : indptr[node + 1]]].sum(), len(degrees))
    starts, partners = np.zeros(len(nodes) + 1, np.int64), np.empty(room, np.int32)
    sums, totals, size = np.empty(room), np.zeros(len(degrees)), 0
    for row, node in enumerate(nodes):
        for entry in range(indptr[node], indptr[node + 1]):
            middle = indices[entry]
            for onward in range(indptr[middle], indptr[middle + 1]):
                other, step = indices[onward], through[middle] * weights[entry] * weights[onward]
                partners[size] = other
                size += (totals[other] == 0) & (step > 0)
                totals[other] += step
        for place in range(starts[row], size):
            sums[place], totals[partners[place]] = totals[partners[place]], 0
        starts[row + 1] = size
    return starts, partners[:size], sums[:size]


@kernel
def three_step_sums(
    first: Matrix, second: Matrix, last: Matrix, through: Floats, pairs: Pairs, most: int
) -> Floats:
    """Sum first[u, y] · through[y] · second[y, z] · through[z] · last[v, z], for each (u, v).

    Of more than `most` first steps only every k-th is taken, and stands for the others.
    """
    indptr, indices, weights = first
    sums = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        start, stop, target = indptr[pairs[pair, 0]], indptr[pairs[pair, 0] + 1], pairs[pair, 1]
        taken = range(start, stop, max((stop - start + most - 1) // most, 1))
        for entry in taken:
            onward = _row_product(second, indices[entry], last, target, through)
            sums[pair] += weights[entry] * through[indices[entry]] * onward
        sums[pair] *= (stop - start) / max(len(taken), 1)
    return sums


@kernel
def _row_product(one: Matrix, row: int, other: Matrix, other_row: int, through: Floats) -> float:
    """The shorter row is searched for in the longer, so a hub costs the logarithm of its degree."""
    if one[0][row + 1] - one[0][row] > other[0][other_row + 1] - other[0][other_row]:
        one, row, other, other_row = other, other_row, one, row
    (indptr, indices, weights), (other_indptr, other_indices, other_weights) = one, other
    position, stop, total = other_indptr[other_row], other_indptr[other_row + 1], 0.0
    for entry in range(indptr[row], indptr[row + 1]):
        position = lower_bound(other_indices, position, stop, indices[entry])
        if position < stop and other_indices[position] == indices[entry]:
            total += through[indices[entry]] * weights[entry] * other_weights[position]
    return total
