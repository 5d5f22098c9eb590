"""Finding and describing the candidates of nodes in a stream, in one sweep forward through time.

For each query, `stream_state` takes in the events up to its cutoff, and `stream_walks` finds the
nodes that are near. `stream_candidates` ranks them, and `stream_features` describes those chosen.
"""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.candidate_rows import interleave
from lpcli.kernels.csr import AdjacencyArrays
from lpcli.kernels.jit import kernel
from lpcli.kernels.stream_candidates import NUM_STREAM_LISTS, list_recent_candidates
from lpcli.kernels.stream_features import NUM_RECENT_FEATURES, write_recent_features
from lpcli.kernels.stream_state import State, Stream, advance
from lpcli.kernels.stream_walks import (
    MAX_ACTIVE,
    MAX_REACHED,
    NUM_NEARNESS_FEATURES,
    clear_recent_walks,
    rank_active_nodes,
    walk_recent_contacts,
)


@kernel
def sweep(
    stream: Stream,
    state: State,
    nodes: Ints,
    visible: Ints,
    proposed: AdjacencyArrays,
    count: int,
    given: AdjacencyArrays,
    columns: Ints,
) -> tuple[Ints, Ints, Floats]:
    """Find up to `count` candidates of each node at its cutoff, and compute their recent features.

    Args:
        state: It is advanced in place, and must not be past the first cutoff.
        nodes: [rows] the nodes to ask about.
        visible: [rows] how many events each row may see. These cutoffs must not decrease.
        proposed: For each row, more candidates, the best first. They take turns with the stream's.
        given: For each row, partners that are appended to its candidates without any check.
        columns: The positions in RECENT_FEATURES of the features to return.

    Returns:
        The `indptr` and `indices` of each node's partners, and their [columns, entries] features.
    """
    num_nodes = len(stream.sides)
    is_bipartite = stream.sides.any()
    proposed_indptr, proposed_partners = proposed
    given_indptr, given_partners = given

    indptr = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(len(nodes) * count + len(given_partners), np.int32)
    features = np.empty((len(columns), len(partners)), np.float32)
    # One row's features are written here first, where they fit in the processor's cache.
    longest_row = count + np.diff(given_indptr).max()
    row_features = np.empty((longest_row, NUM_RECENT_FEATURES), np.float32)

    nearness = np.zeros((num_nodes, NUM_NEARNESS_FEATURES), np.float32)
    reached_buffer = np.empty(MAX_REACHED, np.int32)
    active = np.empty(MAX_ACTIVE, np.int32)
    num_active = 0
    active_as_of = (-1, -1)  # the cutoff and the side for which `active` holds
    barred_in = np.full(num_nodes, -1, np.int32)  # the latest row that may not take each node
    lists = np.empty((NUM_STREAM_LISTS, count), np.int32)
    for row, node in enumerate(nodes):
        cutoff = visible[row]
        advance(stream, state, cutoff)
        side = 1 - stream.sides[node] if is_bipartite else 0
        if active_as_of != (cutoff, side):
            num_active = rank_active_nodes(state, side, active, num_active, nearness)
            active_as_of = (cutoff, side)
        num_reached = walk_recent_contacts(stream, state, node, nearness, reached_buffer)
        reached = reached_buffer[:num_reached]

        start = indptr[row]
        stop = start
        if count:
            proposals = proposed_partners[proposed_indptr[row] : proposed_indptr[row + 1]]
            list_recent_candidates(
                stream, state, node, side, nearness, reached, active[:num_active], proposals, lists
            )
            barred_in[node] = row
            stop += interleave(lists, count, barred_in, row, partners[start:])
        for partner in given_partners[given_indptr[row] : given_indptr[row + 1]]:
            partners[stop] = partner
            stop += 1
        indptr[row + 1] = stop

        write_recent_features(stream, state, node, partners[start:stop], nearness, row_features)
        for position, column in enumerate(columns):
            for entry in range(start, stop):
                features[position, entry] = row_features[entry - start, column]
        clear_recent_walks(nearness, reached)
    num_entries = indptr[-1]
    return indptr, partners[:num_entries], features[:, :num_entries]
