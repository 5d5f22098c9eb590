"""Comparing the nodes' vectors for many pairs, without a [pairs, dimensions] copy of them.

Dense vectors must be float32 and in C order.
"""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.csr import CsrArrays, sample_stride
from lpcli.kernels.jit import borrowing_kernel, kernel


def pair_dots(first: Floats, second: Floats, pairs: Pairs) -> Floats:
    """Compute first[u] · second[v] for each pair (u, v), from two [nodes, dimensions] arrays."""
    dots = np.empty(len(pairs), np.float32)
    _write_pair_dots(first, second, pairs, dots)
    return dots


def nearest_neighbour_dots(
    indptr: Ints, indices: Ints, vectors: Floats, pairs: Pairs, most: int
) -> Floats:
    """Find for each pair (u, v) the largest dot product of u's vector with a neighbour's of v.

    If v has more than `most` neighbours, only every k-th is compared. With none, the result is NaN.
    """
    largest = np.full(len(pairs), np.nan, np.float32)
    _raise_to_neighbour_dots(indptr, indices, vectors, pairs, most, largest)
    return largest


def banded_dots(first: Floats, second: Floats, pairs: Pairs, ends: Ints) -> Floats:
    """Compute first[u, :end] · second[v, :end] for each of the ascending `ends` and each (u, v).

    Returns:
        [ends, pairs] the dot products.
    """
    dots = np.empty((len(ends), len(pairs)), np.float32)
    _write_banded_dots(first, second, pairs, ends, dots)
    return dots


@kernel
def sparse_pair_dots(rows: CsrArrays, width: int, pairs: Pairs) -> Floats:
    """Compute rows[u] · rows[v] for each pair (u, v), from a sparse [nodes, width] matrix.

    The row of u is spread out into a dense vector, which consecutive pairs of the same u share.
    """
    indptr, columns, values = rows
    dots = np.zeros(len(pairs))
    dense = np.zeros(width)
    spread_node = -1
    for pair in range(len(pairs)):
        u = pairs[pair, 0]
        v = pairs[pair, 1]
        if u != spread_node:
            if spread_node >= 0:
                for entry in range(indptr[spread_node], indptr[spread_node + 1]):
                    dense[columns[entry]] = 0
            for entry in range(indptr[u], indptr[u + 1]):
                dense[columns[entry]] = values[entry]
            spread_node = u
        dot = 0.0
        for entry in range(indptr[v], indptr[v + 1]):
            dot += dense[np.uint32(columns[entry])] * values[entry]
        dots[pair] = dot
    return dots


@kernel
def dense_product(first: CsrArrays, second: CsrArrays, rows: Ints, num_columns: int) -> Floats:
    """Multiply some rows of one sparse matrix by another one, into dense [rows, num_columns]."""
    first_indptr, first_columns, first_values = first
    second_indptr, second_columns, second_values = second
    product = np.zeros((len(rows), num_columns), np.float32)
    for place, row in enumerate(rows):
        for entry in range(first_indptr[row], first_indptr[row + 1]):
            middle = first_columns[entry]
            value = first_values[entry]
            for onward in range(second_indptr[middle], second_indptr[middle + 1]):
                product[place, np.uint32(second_columns[onward])] += value * second_values[onward]
    return product


@borrowing_kernel
def _write_pair_dots(first: Floats, second: Floats, pairs: Pairs, dots: Floats) -> None:
    """Fill [pairs] `dots` with the result of `pair_dots`."""
    for pair in range(len(pairs)):
        dots[pair] = np.dot(first[pairs[pair, 0]], second[pairs[pair, 1]])


@borrowing_kernel
def _raise_to_neighbour_dots(
    indptr: Ints, indices: Ints, vectors: Floats, pairs: Pairs, most: int, largest: Floats
) -> None:
    """Turn [pairs] `largest`, which starts as NaN, into the result of `nearest_neighbour_dots`."""
    for pair in range(len(pairs)):
        u = pairs[pair, 0]
        v = pairs[pair, 1]
        stride = sample_stride(indptr[v + 1] - indptr[v], most)
        for neighbour in indices[indptr[v] : indptr[v + 1] : stride]:
            dot = np.dot(vectors[u], vectors[neighbour])
            if not dot <= largest[pair]:  # unlike `>`, this is true of the initial NaN
                largest[pair] = dot


@borrowing_kernel
def _write_banded_dots(
    first: Floats, second: Floats, pairs: Pairs, ends: Ints, dots: Floats
) -> None:
    """Fill [ends, pairs] `dots` with the result of `banded_dots`."""
    for pair in range(len(pairs)):
        u_vector = first[pairs[pair, 0]]
        v_vector = second[pairs[pair, 1]]
        total = 0.0
        start = 0
        for band, end in enumerate(ends):
            if end > start:
                total += np.dot(u_vector[start:end], v_vector[start:end])
            dots[band, pair] = total
            start = end
