"""DGCNN's graph convolution and its SortPool order on a CPU, each in one pass over a batch."""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import inlined, kernel
from lpcli.kernels.steps import Matrix

_SATURATED = np.float32(9.0)  # beyond, tanh is 1 in single precision


@kernel
def gather_tanh(matrix: Matrix, rows: Floats, bias: Floats) -> Floats:
    """tanh(matrix @ rows + bias)"""
    result = _product(matrix, rows, bias)
    values = result.reshape(-1)
    for place in range(len(values)):
        values[place] = _tanh(values[place])
    return result


@kernel
def gather_tanh_gradients(
    transpose: Matrix, result: Floats, gradient: Floats
) -> tuple[Floats, Floats]:
    """The gradients of the rows and of the bias, from that of the result."""
    inner, of_bias = np.empty_like(result), np.zeros(result.shape[1], np.float32)
    for row in range(len(result)):
        for column in range(result.shape[1]):
            inner[row, column] = gradient[row, column] * (np.float32(1) - result[row, column] ** 2)
            of_bias[column] += inner[row, column]
    return _product(transpose, inner, np.zeros_like(of_bias)), of_bias


@kernel
def highest_rows(keys: Floats, starts: Ints, count: int) -> Ints:
    """List each subgraph's `count` rows of highest key, highest first. Ties keep their order."""
    chosen, size = np.empty(len(keys), np.int64), 0
    for subgraph in range(len(starts) - 1):
        first = starts[subgraph]
        for place in np.argsort(-keys[first : starts[subgraph + 1]], kind="mergesort")[:count]:
            chosen[size] = first + place
            size += 1
    return chosen[:size]


@kernel
def _product(matrix: Matrix, rows: Floats, bias: Floats) -> Floats:
    indptr, indices, weights = matrix
    result, width = np.zeros_like(rows), rows.shape[1]
    for row in range(len(rows)):
        for entry in range(indptr[row], indptr[row + 1]):
            other, weight = np.uint32(indices[entry]), weights[entry]
            for column in range(width):
                result[row, column] += weight * rows[other, column]
        for column in range(width):
            result[row, column] += bias[column]
    return result


@inlined
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, to 3e-7. Unlike the library's, it is vectorised."""
    x = _SATURATED if x > _SATURATED else -_SATURATED if x < -_SATURATED else x
    square = x * x
    # The fraction's numerator and denominator, built from its last term up.
    upper, lower = np.float32(27), np.float32(1)
    for term in range(25, 0, -2):
        upper, lower = np.float32(term) * upper + square * lower, upper
    return x * lower / upper
