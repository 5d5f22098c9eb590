"""Making rows of distinct candidates, by filtering a row or by merging ranked lists."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.csr import CsrArrays
from lpcli.kernels.jit import kernel


@kernel
def keep_candidates(
    rows: CsrArrays,
    queries: Ints,
    own_nodes: Ints,
    visible: Ints,
    earlier: Ints,
    excluded: tuple[Ints, Ints, Ints],
    arrivals: Ints,
    pool_masks: Array,
    pools: Ints,
) -> tuple[Ints, Ints, Floats, Ints]:
    """Drop from each row its own node, duplicates, and partners that are excluded or absent.

    Args:
        rows: Scored partners.
        queries: [rows] the query that each row answers.
        own_nodes: [rows] the query's own node, or −1 if that may be among its answers.
        visible: [rows]. A partner is present if it arrived before this event.
        earlier: [rows]. An excluded pair counts only if it arrived before this event.
        excluded: A CSR of every query's excluded partners, with each pair's arrival as its weight.
        arrivals: [all nodes] the event with which each node arrives.
        pool_masks: [pools, all nodes] the sets of nodes that can be partners.
        pools: [rows] the set of each row. Partners outside it are dropped too.

    Returns:
        The three arrays of the remaining rows, and [rows] how many present nodes are excluded.
    """
    indptr, partners, scores = rows
    excluded_indptr, excluded_partners, excluded_arrivals = excluded
    kept_indptr = np.zeros(len(indptr), np.int64)
    kept_partners = np.empty_like(partners)
    kept_scores = np.empty_like(scores)
    num_excluded = np.zeros(len(queries), np.int64)
    barred_in = np.full(len(arrivals), -1, np.int32)  # the latest row that may not take each node
    count = 0
    for row in range(len(queries)):
        query = queries[row]
        cutoff = visible[row]
        pool = pools[row]
        if own_nodes[row] >= 0:
            barred_in[own_nodes[row]] = row
        for entry in range(excluded_indptr[query], excluded_indptr[query + 1]):
            partner = excluded_partners[entry]
            if excluded_arrivals[entry] < earlier[row] and arrivals[partner] < cutoff:
                barred_in[partner] = row
                num_excluded[row] += 1
        for entry in range(indptr[row], indptr[row + 1]):
            partner = partners[entry]
            is_in_pool = 0 <= partner < len(arrivals) and pool_masks[pool, partner]
            if is_in_pool and barred_in[partner] != row and arrivals[partner] < cutoff:
                barred_in[partner] = row
                kept_partners[count] = partner
                kept_scores[count] = scores[entry]
                count += 1
        kept_indptr[row + 1] = count
    return kept_indptr, kept_partners[:count], kept_scores[:count], num_excluded


@kernel
def interleave(lists: Ints, count: int, barred_in: Ints, row: int, chosen: Ints) -> int:
    """Choose up to `count` distinct nodes: the first of each list, then the second, and so on.

    Args:
        lists: [lists, depth] nodes, padded with −1.
        barred_in: [nodes]. A node is passed over if its value is `row`. Chosen nodes get it too.
        chosen: Receives the chosen nodes.

    Returns:
        The number of nodes chosen.
    """
    size = 0
    for rank in range(lists.shape[1]):
        for number in range(len(lists)):
            node = lists[number, rank]
            if size < count and node >= 0 and barred_in[node] != row:
                barred_in[node] = row
                chosen[size] = node
                size += 1
        if size == count:
            break
    return size
