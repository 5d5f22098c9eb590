"""How close one node is to the nodes around it, at a cost that ignores the size of the graph."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.jit import kernel

TELEPORT = 0.15


class Proximity:
    """Each measure gives the nodes that it reached, and their scores. For one thread."""

    def __init__(self, indptr: Ints, indices: Ints) -> None:
        self._graph = indptr, indices
        num_nodes = len(indptr) - 1
        self._totals, self._unpushed = np.zeros(num_nodes), np.zeros(num_nodes)
        self._reached, self._queue = np.empty(num_nodes, np.int64), np.empty(num_nodes, np.int64)

    def resource_allocation(self, node: int) -> tuple[Ints, Floats]:
        return self._collect(_allocate(*self._graph, node, self._totals, self._reached))

    def pagerank(self, node: int, tolerance: float) -> tuple[Ints, Floats]:
        """Personalised PageRank by pushes, too low by at most `tolerance` times a node's degree."""
        count = _push(
            *self._graph, node, tolerance, self._totals, self._unpushed, self._reached, self._queue
        )
        nodes, received = self._collect(count)
        self._unpushed[nodes] = 0
        return nodes, TELEPORT * received

    def _collect(self, count: int) -> tuple[Ints, Array]:
        nodes = self._reached[:count].copy()
        scores = self._totals[nodes]
        self._totals[nodes] = 0
        return nodes, scores


@kernel
def _allocate(indptr: Ints, indices: Ints, source: int, totals: Floats, reached: Ints) -> int:
    count = 0
    for between in indices[indptr[source] : indptr[source + 1]]:
        share = 1 / (indptr[between + 1] - indptr[between])
        for node in indices[indptr[between] : indptr[between + 1]]:
            if totals[node] == 0:
                reached[count] = node
                count += 1
            totals[node] += share
    return count


@kernel
def _push(
    indptr: Ints,
    indices: Ints,
    source: int,
    tolerance: float,
    received: Floats,
    unpushed: Floats,
    reached: Ints,
    queue: Ints,
) -> int:
    """`queue` is a ring: a node enters when it passes the tolerance, so it is there only once."""
    received[source] = unpushed[source] = 1.0
    reached[0] = queue[0] = source
    count, head, tail = 1, 0, 1
    while head < tail:
        node = queue[head % len(queue)]
        head += 1
        share = (1 - TELEPORT) * unpushed[node] / max(indptr[node + 1] - indptr[node], 1)
        unpushed[node] = 0.0
        for neighbour in indices[indptr[node] : indptr[node + 1]]:
            if received[neighbour] == 0:
                reached[count] = neighbour
                count += 1
            limit = tolerance * (indptr[neighbour + 1] - indptr[neighbour])
            if unpushed[neighbour] <= limit < unpushed[neighbour] + share:
                queue[tail % len(queue)] = neighbour
                tail += 1
            received[neighbour] += share
            unpushed[neighbour] += share
    return count


@kernel
def pagerank_rows(
    indptr: Ints, indices: Ints, nodes: Ints, tolerance: float
) -> tuple[Ints, Ints, Floats]:
    """Give the CSR of these nodes' personalised PageRank, as `Proximity.pagerank` finds it."""
    size = len(indptr) - 1
    received, unpushed = np.zeros(size), np.zeros(size)
    reached, queue = np.empty(size, np.int64), np.empty(size, np.int64)
    starts, columns, values = np.zeros(len(nodes) + 1, np.int64), [np.int32(0)], [np.float32(0)]
    for row, node in enumerate(nodes):
        count = _push(indptr, indices, node, tolerance, received, unpushed, reached, queue)
        for other in np.sort(reached[:count]):
            if TELEPORT * received[other] >= tolerance:
                columns.append(np.int32(other))
                values.append(np.float32(TELEPORT * received[other]))
            received[other] = unpushed[other] = 0
        starts[row + 1] = len(columns) - 1
    return starts, np.array(columns)[1:], np.array(values)[1:]
