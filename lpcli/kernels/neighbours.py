"""Pair features on the whole graph, given as a CSR with sorted rows."""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.jit import kernel


@kernel
def lower_bound(indices: Ints, start: int, stop: int, node: int) -> int:
    """The first position in the sorted `indices[start:stop]` that holds `node` or more."""
    while start < stop:
        middle = (start + stop) // 2
        if indices[middle] < node:
            start = middle + 1
        else:
            stop = middle
    return start


@kernel
def is_linked(indptr: Ints, indices: Ints, node: int, other: int) -> bool:
    position = lower_bound(indices, indptr[node], indptr[node + 1], other)
    return bool(position < indptr[node + 1] and indices[position] == other)


@kernel
def neighbour_lists(
    indptr: Ints, indices: Ints, pairs: Pairs, shared: bool, most: int
) -> tuple[Ints, Ints, Floats]:
    """For each (a, b), the neighbours of a that b shares or else lacks, as the rows of a CSR.

    Of more than `most` neighbours only every k-th is looked at, and the weights make up for it.
    """
    room = 0
    for node in pairs[:, 0]:
        room += min(indptr[node + 1] - indptr[node], most)
    row_starts = np.zeros(len(pairs) + 1, np.int64)
    found, weights, count = np.empty(room, np.int64), np.empty(room), 0
    for pair in range(len(pairs)):
        node, other = pairs[pair, 0], pairs[pair, 1]
        degree = indptr[node + 1] - indptr[node]
        sample = indices[indptr[node] : indptr[node + 1] : max((degree + most - 1) // most, 1)]
        for neighbour in sample:
            if neighbour != other and is_linked(indptr, indices, other, neighbour) == shared:
                found[count], weights[count] = neighbour, degree / len(sample)
                count += 1
        row_starts[pair + 1] = count
    return row_starts, found[:count], weights[:count]


@kernel
def common_neighbour_sums(indptr: Ints, indices: Ints, pairs: Pairs, weights: Floats) -> Floats:
    """For each pair, the sum of `weights` over its common neighbours."""
    sums = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        small, large = pairs[pair, 0], pairs[pair, 1]
        if indptr[small + 1] - indptr[small] > indptr[large + 1] - indptr[large]:
            small, large = large, small
        # Searching the longer row makes a hub cost the logarithm of its degree.
        position, stop = indptr[large], indptr[large + 1]
        for entry in range(indptr[small], indptr[small + 1]):
            position = lower_bound(indices, position, stop, indices[entry])
            if position < stop and indices[position] == indices[entry]:
                sums[pair] += weights[indices[entry]]
    return sums


@kernel
def detours(indptr: Ints, indices: Ints, pairs: Pairs) -> tuple[Floats, Floats]:
    """Each pair's distance without its own link, perhaps infinite, and its paths of that length."""
    lengths, counts = np.full(len(pairs), np.inf), np.zeros(len(pairs))
    distance = np.full(len(indptr) - 1, -1, np.int32)
    paths = np.zeros(len(indptr) - 1)
    queue = np.empty(len(indptr) - 1, np.int32)
    for pair in range(len(pairs)):
        source, target = pairs[pair, 0], pairs[pair, 1]
        distance[source], paths[source], queue[0] = 0, 1.0, source
        head, tail = 0, 1
        while head < tail and distance[target] < 0:
            node = queue[head]
            head += 1
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                if distance[neighbour] < 0 and (node != source or neighbour != target):
                    distance[neighbour], queue[tail] = distance[node] + 1, neighbour
                    tail += 1
                if distance[neighbour] == distance[node] + 1:
                    paths[neighbour] += paths[node]
        if distance[target] >= 0:
            # The level before the target is complete, though not all of it has been expanded.
            lengths[pair] = distance[target]
            for neighbour in indices[indptr[target] : indptr[target + 1]]:
                if distance[target] > 0 and distance[neighbour] == distance[target] - 1:
                    counts[pair] += paths[neighbour]
        for visited in queue[:tail]:
            distance[visited], paths[visited] = -1, 0.0
    return lengths, counts
