"""Finding and describing the candidates of nodes in a static graph, one node at a time.

`reach_walks` walks from the node, and defines the features. `reach_candidates` ranks the nodes that
those walks reach. The cost of a node does not grow with the graph.
"""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.candidate_rows import interleave
from lpcli.kernels.csr import AdjacencyArrays, CsrArrays
from lpcli.kernels.jit import kernel
from lpcli.kernels.reach_candidates import NUM_WALK_LISTS, list_walk_candidates
from lpcli.kernels.reach_walks import (
    NUM_CHANNELS,
    NUM_LEVELS,
    Walks,
    clear_walks,
    walk_all_levels,
)


@kernel
def reach(
    links: CsrArrays,
    similar: tuple[CsrArrays, CsrArrays],
    excluded: AdjacencyArrays,
    allowed: Array,
    nodes: Ints,
    look_alikes: tuple[Ints, Floats],
    proposed: Ints,
    count: int,
    given: AdjacencyArrays,
    walks: Walks,
) -> tuple[Ints, Ints, Floats]:
    """Find up to `count` candidates of each node, and compute the walk features of each of them.

    Args:
        links: The graph's symmetric matrix.
        similar: The cosines of each item with its most similar ones, and their transpose.
        excluded: For every node of the graph, the partners that are not its candidates.
        allowed: [all nodes] whether each node can be a candidate at all.
        nodes: [rows] the nodes to ask about.
        look_alikes: [rows, k] the nodes most like each in content, padded with −1, and [rows, k]
            their cosines, highest first. Without content, k is 0.
        proposed: [rows, lists, count] more ranked lists, padded with −1. They take turns with the
            lists of the walks, and are not checked against `allowed`.
        given: For each row, partners that are appended to its candidates without any check.
        walks: Empty scratch, which is left empty again.

    Returns:
        The `indptr` and `indices` of each node's partners, and [entries, levels, channels] their
        features, which `reach_walks.LEVELS` names. Each feature is in one piece of memory.
    """
    num_nodes = len(allowed)
    excluded_indptr, excluded_partners = excluded
    given_indptr, given_partners = given
    alike_nodes, alike_cosines = look_alikes
    degrees = np.maximum(np.diff(links[0]), 1).astype(np.float32)
    root_degrees = np.sqrt(degrees)

    indptr = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(len(nodes) * count + len(given_partners), np.int32)
    features = np.empty((NUM_LEVELS, NUM_CHANNELS, len(partners)), np.float32)

    sums = walks.sums
    barred_in = np.full(num_nodes, -1, np.int32)  # the latest row that may not take each node
    keys = np.empty(num_nodes + 1, np.float32)
    lists = np.empty((NUM_WALK_LISTS + proposed.shape[1], count), np.int32)
    for row, node in enumerate(nodes):
        voters = alike_nodes[row]
        cosines = alike_cosines[row]
        walk_all_levels(links, similar, degrees, root_degrees, node, voters, cosines, keys, walks)

        start = indptr[row]
        stop = start
        if count:
            barred_in[node] = row
            for partner in excluded_partners[excluded_indptr[node] : excluded_indptr[node + 1]]:
                barred_in[partner] = row
            list_walk_candidates(
                links, root_degrees, allowed, barred_in, row, node, walks, keys, lists
            )
            lists[NUM_WALK_LISTS:] = proposed[row]
            stop += interleave(lists, count, barred_in, row, partners[start:])
        for partner in given_partners[given_indptr[row] : given_indptr[row + 1]]:
            partners[stop] = partner
            stop += 1
        indptr[row + 1] = stop

        for level in range(NUM_LEVELS):
            for channel in range(NUM_CHANNELS):
                for entry in range(start, stop):
                    other = np.uint32(partners[entry])
                    features[level, channel, entry] = sums[level, other, channel]
        clear_walks(walks)
    num_entries = indptr[-1]
    return indptr, partners[:num_entries], features.transpose(2, 0, 1)[:num_entries]
