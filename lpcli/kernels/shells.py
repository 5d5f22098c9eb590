"""The nodes at distance exactly two, a bounded block of rows at a time."""

import numpy as np

from lpcli.arrays import Ints
from lpcli.kernels.jit import kernel


@kernel
def second_shells(
    indptr: Ints, indices: Ints, start: int, max_degree: int, max_entries: int
) -> tuple[Ints, Ints]:
    """The rows of a CSR for the nodes from `start` on, until it has `max_entries` entries.

    Paths through nodes of more than `max_degree` links are not followed, so the whole matrix is
    symmetric, and has at most `max_degree` entries for each entry of the adjacency.
    """
    num_nodes = len(indptr) - 1
    seen_from = np.full(num_nodes, -1, np.int32)
    row_starts = np.zeros(num_nodes - start + 1, np.int32)
    found = np.empty(max_entries + num_nodes, np.int32)
    node, count = start, 0
    while node < num_nodes and count < max_entries:
        neighbours = indices[indptr[node] : indptr[node + 1]]
        seen_from[node] = node
        for neighbour in neighbours:
            seen_from[neighbour] = node
        for between in neighbours:
            if indptr[between + 1] - indptr[between] <= max_degree:
                for reached in indices[indptr[between] : indptr[between + 1]]:
                    found[count] = reached  # kept only if it is new, without a branch
                    count += seen_from[reached] != node
                    seen_from[reached] = node
        node += 1
        row_starts[node - start] = count
    return row_starts[: node - start + 1], found[:count]
