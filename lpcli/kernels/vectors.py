"""Comparing the nodes' vectors for many pairs, without a [pairs, dimensions] copy of them."""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.jit import kernel


@kernel
def pair_dots(first: Floats, second: Floats, pairs: Pairs) -> Floats:
    """first[u] · second[v] for each (u, v)."""
    dots = np.empty(len(pairs), np.float32)
    for pair in range(len(pairs)):
        dots[pair] = np.dot(first[pairs[pair, 0]], second[pairs[pair, 1]])
    return dots


@kernel
def nearest_neighbour_dots(
    indptr: Ints, indices: Ints, vectors: Floats, pairs: Pairs, most: int
) -> Floats:
    """For each (u, v), the largest dot product of u with one of at most `most` neighbours of v."""
    dots = np.full(len(pairs), np.nan, np.float32)
    for pair in range(len(pairs)):
        start, stop = indptr[pairs[pair, 1]], indptr[pairs[pair, 1] + 1]
        for other in indices[start : stop : max((stop - start + most - 1) // most, 1)]:
            dot = np.dot(vectors[pairs[pair, 0]], vectors[other])
            if not dot <= dots[pair]:
                dots[pair] = dot
    return dots


@kernel
def banded_dots(first: Floats, second: Floats, pairs: Pairs, ends: Ints) -> Floats:
    """Give [ends, pairs] dot products of first[u] and second[v], over the leading `ends`."""
    dots = np.empty((len(ends), len(pairs)), np.float32)
    for pair in range(len(pairs)):
        one, other, total, start = first[pairs[pair, 0]], second[pairs[pair, 1]], 0.0, 0
        for band, end in enumerate(ends):
            if end > start:
                total += np.dot(one[start:end], other[start:end])
            dots[band, pair], start = total, end
    return dots
