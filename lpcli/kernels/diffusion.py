"""Entries of a matrix power series, a few columns at a time: no inverse and no N x N array."""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.jit import kernel

SOURCES_PER_BLOCK = 16  # columns that diffuse together, so that the inner loop is vectorised


@kernel
def power_series(
    indptr: Ints, indices: Ints, weights: Floats, scale: Floats, pairs: Pairs, terms: int
) -> Floats:
    """Sum M + M² + ... + M^terms at pairs sorted by their up to SOURCES_PER_BLOCK first nodes.

    M is diag(scale) A diag(scale), and the CSR is that of A's transpose.
    """
    num_nodes = len(indptr) - 1
    current = np.zeros((num_nodes, SOURCES_PER_BLOCK))  # the latest power's columns, times `scale`
    following = np.empty((num_nodes, SOURCES_PER_BLOCK))
    sums = np.zeros(len(pairs))
    columns = np.zeros(len(pairs), np.int64)
    for pair in range(len(pairs)):
        if pair:
            columns[pair] = columns[pair - 1] + (pairs[pair, 0] != pairs[pair - 1, 0])
        current[pairs[pair, 0], columns[pair]] = scale[pairs[pair, 0]]
    total = np.empty(SOURCES_PER_BLOCK)
    for _ in range(terms):
        for node in range(num_nodes):
            for column in range(SOURCES_PER_BLOCK):
                total[column] = 0.0
            for entry in range(indptr[node], indptr[node + 1]):
                neighbour, weight = indices[entry], np.float64(weights[entry])
                for column in range(SOURCES_PER_BLOCK):
                    total[column] += weight * current[neighbour, column]
            square = scale[node] ** 2
            for column in range(SOURCES_PER_BLOCK):
                following[node, column] = total[column] * square
        current, following = following, current
        for pair in range(len(pairs)):
            sums[pair] += current[pairs[pair, 1], columns[pair]] / scale[pairs[pair, 1]]
    return sums
