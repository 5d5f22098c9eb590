"""Selecting the highest scores, highest first. Of equal scores, the earlier one comes first."""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.csr import CsrArrays
from lpcli.kernels.jit import borrowing_kernel, inlined, kernel

# Up to this many, comparing every two chosen values in vector registers is faster than a heap.
_MOST_BY_COUNTING = 1024
_SPARE_SHARE = 0.2  # the search for a floor ends when at most this share too many values reach it
_PADDING = 64  # the keys that one turn of a vectorised loop takes, at most
_LOWEST_KEY = -(2**31)


@kernel
def highest(values: Floats, best: Ints) -> int:
    """Fill `best` with the positions of the highest values, highest first.

    Returns:
        The number of positions written, which is the shorter of the two lengths.
    """
    size = min(len(best), len(values))
    if not size:
        return 0
    if values.itemsize == 4 and size <= _MOST_BY_COUNTING:
        _select_by_counting(values, best[:size])
    else:
        _select_by_heap(values, best[:size])
    return size


@kernel
def _select_by_counting(values: Floats, best: Ints) -> None:
    """Do the work of `highest` for float32 values, in loops that the compiler vectorises.

    Retrieval selects a hundred of some thousand values several times for each node, and a heap
    would spend most of that time on mispredicted branches.
    """
    keys = _padded_keys(len(values))
    for position in range(len(values)):
        keys[position] = _ordered_bits(values[position])
    floor, num_chosen = _find_floor(keys, len(values), len(best))

    # Of the keys that tie at the floor, only as many are taken as are needed.
    ties_left = num_chosen - _count_over(keys, floor)
    chosen = np.empty(num_chosen, np.int64)
    chosen_keys = _padded_keys(num_chosen)
    size = 0
    for position in range(len(values)):
        key = keys[position]
        if key > floor or (key == floor and ties_left > 0):
            ties_left -= key == floor
            chosen[size] = position
            chosen_keys[size] = key
            size += 1

    # A key's rank is the number of higher ones, plus that of the equal ones that came before it.
    earlier_ties = np.zeros(num_chosen, np.int64)
    for place in range(num_chosen):
        num_higher = _count_over(chosen_keys, chosen_keys[place])
        rank = num_higher + earlier_ties[num_higher]
        earlier_ties[num_higher] += 1
        if rank < len(best):
            best[rank] = chosen[place]


@inlined
def _padded_keys(count: int) -> Ints:
    """Make room for `count` keys. The lowest key fills it up to a whole number of vectors."""
    return np.full((count + _PADDING - 1) // _PADDING * _PADDING, _LOWEST_KEY, np.int32)


@inlined
def _ordered_bits(value: float) -> np.int32:
    """Turn a float32 into an integer that orders as the floats do. Both zeros give the same one."""
    bits = np.float32(np.float32(value) + np.float32(0)).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@borrowing_kernel
def _find_floor(keys: Ints, num_keys: int, count: int) -> tuple[int, int]:
    """Find by bisection a floor that at least `count` keys reach, and not many more exceed.

    Returns:
        The floor, and how many of the keys over it or at it to take.
    """
    low = _LOWEST_KEY
    high = -_LOWEST_KEY  # which fewer than `count` keys reach
    num_reaching = num_keys
    while num_reaching > (1 + _SPARE_SHARE) * count:
        if high - low == 1:
            return low, count
        middle = (low + high) // 2
        num_reaching_middle = _count_over(keys, middle - 1)
        if num_reaching_middle >= count:
            low = middle
            num_reaching = num_reaching_middle
        else:
            high = middle
    return low, num_reaching


@inlined
def _count_over(keys: Ints, floor: int) -> int:
    """Count the keys that are higher than `floor`."""
    count = np.int32(0)
    for position in range(len(keys)):
        count = np.int32(count + (keys[position] > np.int32(floor)))
    return int(count)


@borrowing_kernel
def _select_by_heap(values: Floats, best: Ints) -> None:
    """Do the work of `highest` for values of any type, and for a `best` of any length."""
    size = len(best)
    # Until the last loop sorts it, `best` is a heap whose root is the worst that it holds.
    for position in range(size):
        best[position] = position
    for slot in range(size // 2 - 1, -1, -1):
        _sift_down(values, best, slot, size)
    lowest_kept = values[best[0]]
    for position in range(size, len(values)):
        if values[position] > lowest_kept:
            best[0] = position
            _sift_down(values, best, 0, size)
            lowest_kept = values[best[0]]
    for last in range(size - 1, 0, -1):
        best[0], best[last] = best[last], best[0]
        _sift_down(values, best, 0, last)


@kernel
def best_of_rows(rows: CsrArrays, count: int) -> CsrArrays:
    """Keep the `count` entries of highest score in each sparse row, highest first."""
    indptr, partners, scores = rows
    kept_indptr = np.zeros(len(indptr), np.int64)
    kept_indptr[1:] = np.cumsum(np.minimum(np.diff(indptr), count))
    kept_entries = np.empty(kept_indptr[-1], np.int64)
    for row in range(len(indptr) - 1):
        best = kept_entries[kept_indptr[row] : kept_indptr[row + 1]]
        highest(scores[indptr[row] : indptr[row + 1]], best)
        best += indptr[row]
    return kept_indptr, partners[kept_entries], scores[kept_entries]


@kernel
def highest_of_rows(scores: Floats, count: int) -> tuple[Ints, Floats]:
    """Find the `count` highest scores in each row of a dense matrix, highest first.

    Returns:
        [rows, count] their columns, padded with 0, and [rows, count] the scores, padded with −inf.
    """
    best_columns = np.zeros((len(scores), count), np.int64)
    best_scores = np.full((len(scores), count), -np.inf, np.float32)
    for row in range(len(scores)):
        for rank in range(highest(scores[row], best_columns[row])):
            best_scores[row, rank] = scores[row, best_columns[row, rank]]
    return best_columns, best_scores


@kernel
def highest_rows(keys: Floats, starts: Ints, count: int) -> Ints:
    """List the `count` rows of highest key in each subgraph of a batch, as SortPool orders them.

    Args:
        keys: [rows] the key of each row.
        starts: [subgraphs + 1] the first row of each subgraph.

    Returns:
        The rows, one subgraph after another. A small subgraph gives fewer than `count`.
    """
    rows = np.empty(len(keys), np.int64)
    size = 0
    for subgraph in range(len(starts) - 1):
        start = starts[subgraph]
        order = np.argsort(-keys[start : starts[subgraph + 1]], kind="mergesort")
        for position in order[:count]:
            rows[size] = start + position
            size += 1
    return rows[:size]


@inlined
def _sift_down(values: Floats, heap: Ints, slot: int, size: int) -> None:
    """Move the item in `slot` down `heap[:size]`, until neither of its children is worse.

    The items are positions in `values`. A lower value is worse, and of equals the later position.
    """
    item = heap[slot]
    value = values[item]
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size:
            left_value = values[heap[child]]
            right_value = values[heap[child + 1]]
            right_loses_tie = (right_value == left_value) & (heap[child + 1] > heap[child])
            child += (right_value < left_value) | right_loses_tie
        child_value = values[heap[child]]
        if child_value > value or (child_value == value and heap[child] < item):
            break
        heap[slot] = heap[child]
        slot = child
    heap[slot] = item
