"""Enclosing subgraphs that fall into two pieces, one around each end of the pair.

`indptr` and `indices` are the symmetric adjacency of the whole graph. A node's piece holds the
nodes within `hops` links of it.
"""

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.kernels.jit import borrowing_kernel, kernel


@kernel
def hop_sizes(indptr: Ints, indices: Ints, nodes: Ints, hops: int, cap: int) -> Ints:
    """Count the new nodes of each hop from each node: [nodes, hops].

    A node's counting ends with the first hop that has more than `cap`.
    """
    sizes = np.zeros((len(nodes), hops), np.int64)
    marks = np.full(len(indptr), -1, np.int32)
    queue = np.empty(len(indptr), np.int32)
    for position, node in enumerate(nodes):
        _mark_piece(indptr, indices, node, cap, position, marks, queue, sizes[position])
    return sizes


@kernel
def are_distant(indptr: Ints, indices: Ints, pairs: Pairs, hops: int) -> Array:
    """Say of each pair whether its ends' pieces share no node, and no link joins them.

    That is so if the second end's piece has no node within `hops` + 1 links of the first end.
    Consecutive pairs with the same first end share that search.
    """
    no_cap = len(indptr)
    distant = np.ones(len(pairs), np.bool_)
    near_first = np.full(len(indptr), -1, np.int32)
    near_second = np.full(len(indptr), -1, np.int32)
    queue = np.empty(len(indptr), np.int32)
    sizes = np.empty(hops + 1, np.int64)
    latest_search = 0
    for pair in range(len(pairs)):
        first = pairs[pair, 0]
        second = pairs[pair, 1]
        if pair == 0 or first != pairs[pair - 1, 0]:
            latest_search = pair
            _mark_piece(indptr, indices, first, no_cap, pair, near_first, queue, sizes)
        size = _mark_piece(indptr, indices, second, no_cap, pair, near_second, queue, sizes[:hops])
        for position in range(size):
            if near_first[queue[position]] == latest_search:
                distant[pair] = False
                break
    return distant


@borrowing_kernel
def _mark_piece(
    indptr: Ints,
    indices: Ints,
    node: int,
    cap: int,
    mark: int,
    marks: Ints,
    queue: Ints,
    sizes: Ints,
) -> int:
    """Search from a node for as many hops as `sizes` has places, or until a hop exceeds `cap`.

    The nodes that are found get `mark` in `marks` and are listed in `queue`, and `sizes` receives
    the number in each hop. Returns the length of that list.
    """
    queue[0] = node
    marks[node] = mark
    start = 0
    stop = 1
    for hop in range(len(sizes)):
        size = stop
        for position in range(start, stop):
            for entry in range(indptr[queue[position]], indptr[queue[position] + 1]):
                neighbour = np.uint32(indices[entry])
                queue[size] = neighbour
                size += marks[neighbour] != mark
                marks[neighbour] = mark
            if size - stop > cap:
                sizes[hop] = size - stop
                return size
        sizes[hop] = size - stop
        start = stop
        stop = size
    return stop


@kernel
def merge_pieces(spans: Ints, keys: Floats, hops: Ints, pairs: Pairs, k: int) -> Ints:
    """Choose the k rows that SortPool keeps of each pair's two pieces, the highest key first.

    Of rows with equal keys, that of the earlier hop comes first, and then that of the first end.
    That is their order in the pair's whole subgraph.

    Args:
        spans: [nodes, 2] where the rows of each node's piece start and stop. They are in order.
        keys: [rows]
        hops: [rows] how far each row's node is from the node of its piece.

    Returns:
        [pairs, k] rows, padded with 0.
    """
    kept = np.zeros((len(pairs), k), np.int64)
    for pair in range(len(pairs)):
        first = spans[pairs[pair, 0], 0]
        first_stop = spans[pairs[pair, 0], 1]
        second = spans[pairs[pair, 1], 0]
        second_stop = spans[pairs[pair, 1], 1]
        for slot in range(min(k, first_stop - first + second_stop - second)):
            if first == first_stop or second == second_stop:
                takes_first = first < first_stop
            elif keys[first] == keys[second]:
                takes_first = hops[first] <= hops[second]
            else:
                takes_first = keys[first] > keys[second]
            kept[pair, slot] = first if takes_first else second
            first += takes_first
            second += not takes_first
    return kept
