"""The common neighbours of pairs, in a symmetric adjacency with sorted rows."""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.csr import CsrArrays, is_linked, sample_stride, with_unit_weights
from lpcli.kernels.jit import kernel
from lpcli.kernels.steps import two_step_sums

_MARKS_PER_SEARCH = 16  # a binary search takes about as long as marking so many neighbours


def common_neighbour_sums(indptr: Ints, indices: Ints, pairs: Pairs, weights: Floats) -> Floats:
    """Sum the [nodes] `weights` over the common neighbours of each pair."""
    links = with_unit_weights(indptr, indices)
    return two_step_sums(links, links, weights, pairs)


@kernel
def neighbour_lists(
    indptr: Ints, indices: Ints, pairs: Pairs, shared: bool, most: int
) -> CsrArrays:
    """List for each pair (u, v) the neighbours of u that v shares, or those that v lacks.

    Args:
        shared: Whether to list the common neighbours, or else the others. v is never listed.
        most: If u has more neighbours than this, only every k-th is looked at.

    Returns:
        A row for each pair. An entry's weight is the number of neighbours that it stands for.
    """
    capacity = 0
    for node in pairs[:, 0]:
        capacity += min(indptr[node + 1] - indptr[node], most)
    row_starts = np.zeros(len(pairs) + 1, np.int64)
    neighbours = np.empty(capacity + 1, np.int32)
    weights = np.empty(capacity, np.float32)
    marked_by = np.zeros(len(indptr) - 1, np.int32)  # one more than the latest pair that marked it
    count = 0
    for pair in range(len(pairs)):
        node = pairs[pair, 0]
        other = pairs[pair, 1]
        degree = indptr[node + 1] - indptr[node]
        sample = indices[indptr[node] : indptr[node + 1] : sample_stride(degree, most)]
        of_other = indices[indptr[other] : indptr[other + 1]]
        if len(of_other) <= _MARKS_PER_SEARCH * len(sample):
            for neighbour in of_other:
                marked_by[np.uint32(neighbour)] = pair + 1
            for neighbour in sample:
                is_shared = marked_by[np.uint32(neighbour)] == pair + 1
                neighbours[np.uint64(count)] = neighbour
                count += (neighbour != other) & (is_shared == shared)
        else:
            for neighbour in sample:
                is_shared = is_linked(indptr, indices, other, neighbour)
                neighbours[np.uint64(count)] = neighbour
                count += (neighbour != other) & (is_shared == shared)
        weights[row_starts[pair] : count] = degree / max(len(sample), 1)
        row_starts[pair + 1] = count
    return row_starts, neighbours[:count], weights[:count]


@kernel
def renumber(nodes: Ints, num_nodes: int) -> tuple[Ints, Ints]:
    """List the distinct nodes in ascending order, and each given node's position among them.

    That is what `np.unique` gives with `return_inverse`, but this sorts nothing.
    """
    is_present = np.zeros(num_nodes, np.bool_)
    for node in nodes:
        is_present[np.uint32(node)] = True
    distinct = np.flatnonzero(is_present)
    position_of_node = np.empty(num_nodes, np.int32)
    for position, node in enumerate(distinct):
        position_of_node[node] = position
    positions = np.empty(len(nodes), np.int32)
    for entry, node in enumerate(nodes):
        positions[entry] = position_of_node[np.uint32(node)]
    return distinct, positions
