"""Extracting the enclosing subgraphs of pairs, a whole batch per call.

For each pair, `subgraph_nodes` chooses the nodes, `subgraph_matrix` links and weighs them,
`subgraph_distances` labels them, and `subgraph_features` describes the two targets.
"""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.kernels.jit import kernel
from lpcli.kernels.subgraph_distances import breadth_first_search, write_drnl_labels
from lpcli.kernels.subgraph_features import NUM_PAIR_FEATURES, write_target_features
from lpcli.kernels.subgraph_matrix import append_induced_rows, directed_weights, symmetric_weights
from lpcli.kernels.subgraph_nodes import UNSEEN, collect_nodes

ENTRIES_PER_ROW = 64  # a batch's budget of links, for each node that it may hold

_ANY_NUMBER_OF_ROWS = 2**31
# The first sizes of two buffers, which grow as needed.
_EXPECTED_ROWS_PER_PAIR = 128
_EXPECTED_ENTRIES_PER_ROW = 8


class Subgraphs(NamedTuple):
    """A batch of enclosing subgraphs, held as one block-diagonal graph.

    Each node of each subgraph has a row. A subgraph's first two rows are its pair, the targets.

    Attributes:
        starts: [pairs + 1]. Subgraph i has the rows from `starts[i]` up to `starts[i + 1]`.
        nodes: [rows] each row's node in the whole graph.
        labels: [rows] the double-radius node labels (DRNL).
        indptr: [rows + 1]. With `indices` and `weights`, it is the CSR of D^-½ (A + I) D^-½.
        indices: [entries] rows of the batch.
        weights: [entries] the weight of each message.
        pair_features: [pairs, PAIR_FEATURES] between the targets.
        capped: The number of subgraphs that lost nodes to the cap.
        transposed_weights: [entries] the weights of the transpose, if the matrix is not symmetric.
    """

    starts: Ints
    nodes: Ints
    labels: Ints
    indptr: Ints
    indices: Ints
    weights: Floats
    pair_features: Floats
    capped: int
    transposed_weights: Floats | None = None

    @property
    def num_pairs(self) -> int:
        return len(self.starts) - 1

    def directed(self, indptr: Ints, indices: Ints) -> "Subgraphs":
        """Reweigh the batch so that messages follow only the links of a directed graph.

        Args:
            indptr: With `indices`, the whole graph, whose sorted row a has the links a→b.
        """
        weights, transposed = directed_weights(
            self.nodes, self.indptr, self.indices, indptr, indices
        )
        return self._replace(weights=weights, transposed_weights=transposed)


class SubgraphExtractor:
    """Cuts the enclosing subgraphs of pairs out of one graph. Threads may share an extractor.

    A pair's own link is never part of its subgraph.
    """

    def __init__(self, indptr: Ints, indices: Ints, hops: int, cap: int | None, seed: int) -> None:
        """Keep a graph in CSR form, with the limits on the subgraphs to be cut out of it.

        Args:
            indptr: With `indices`, a symmetric adjacency with sorted rows.
            hops: How far a subgraph extends from its two targets.
            cap: A hop that brings more new nodes than this keeps a sample. None keeps them all.
            seed: With the pair, it alone determines that sample.
        """
        # Fixed types, so that one compilation serves every graph.
        self._indptr = np.asarray(indptr, np.int64)
        self._indices = np.asarray(indices, np.int32)
        self._num_nodes = len(indptr) - 1
        self._hops = hops
        self._cap = min(cap or self._num_nodes, self._num_nodes)
        self._seed = seed
        self._per_thread = threading.local()

    def __call__(self, pairs: Pairs) -> Subgraphs:
        """Extract the subgraphs of all these pairs, as one batch."""
        return self._first_batch(pairs, _ANY_NUMBER_OF_ROWS)

    def batches(self, pairs: Pairs, max_rows: int) -> Iterator[Subgraphs]:
        """Yield the subgraphs of these pairs in order, in batches of bounded size.

        A batch ends with the subgraph that brings it to `max_rows` rows, or to ENTRIES_PER_ROW
        times as many entries.
        """
        while len(pairs):
            subgraphs = self._first_batch(pairs, max_rows)
            pairs = pairs[subgraphs.num_pairs :]
            yield subgraphs

    def _first_batch(self, pairs: Pairs, max_rows: int) -> Subgraphs:
        """Extract the subgraphs of as many leading pairs as make one batch of `max_rows`."""
        scratch = self._per_thread
        if not hasattr(scratch, "marks"):
            scratch.marks = np.full(self._num_nodes, UNSEEN, np.int32)
            scratch.queue = np.empty(self._num_nodes + 2, np.int32)
        fields = _extract_batch(
            self._indptr,
            self._indices,
            np.ascontiguousarray(pairs),
            self._hops,
            self._cap,
            self._seed,
            max_rows,
            scratch.marks,
            scratch.queue,
        )
        return Subgraphs(*fields)


@kernel
def _extract_batch(
    indptr: Ints,
    indices: Ints,
    pairs: Pairs,
    hops: int,
    cap: int,
    seed: int,
    max_rows: int,
    marks: Ints,
    queue: Ints,
) -> tuple[Ints, Ints, Ints, Ints, Ints, Floats, Floats, int]:
    """Compute the fields of `Subgraphs`, for as many leading pairs as make a batch of `max_rows`.

    Args:
        marks: [nodes] scratch, which is all UNSEEN before and after.
        queue: [nodes + 2] scratch.
    """
    # Choose the nodes of one subgraph after another, until there are enough rows.
    starts = np.zeros(len(pairs) + 1, np.int64)
    capped_before = np.zeros(len(pairs) + 1, np.int64)
    nodes = np.empty(_EXPECTED_ROWS_PER_PAIR * len(pairs), np.int32)
    max_size = min(2 + hops * cap, len(marks) + 1)
    num_pairs = 0
    while num_pairs < len(pairs) and starts[num_pairs] < max_rows:
        start = starts[num_pairs]
        nodes = _with_room(nodes, start, max_size)
        size, is_capped = collect_nodes(
            indptr, indices, pairs[num_pairs], hops, cap, seed, marks, queue, nodes[start:]
        )
        starts[num_pairs + 1] = start + size
        capped_before[num_pairs + 1] = capped_before[num_pairs] + is_capped
        num_pairs += 1

    # Link, label and describe those subgraphs, until there are enough entries.
    num_rows = starts[num_pairs]
    labels = np.empty(num_rows, np.int32)
    row_starts = np.zeros(num_rows + 1, np.int32)
    columns = np.empty(_EXPECTED_ENTRIES_PER_ROW * num_rows, np.int32)
    features = np.zeros((len(pairs), NUM_PAIR_FEATURES))
    distances = np.empty((2, num_rows), np.int32)
    path_counts = np.empty(num_rows)
    for pair in range(num_pairs):
        start = starts[pair]
        stop = starts[pair + 1]
        if row_starts[start] >= ENTRIES_PER_ROW * max_rows:
            num_pairs = pair
            num_rows = start
            break
        max_entries = 1
        for node in nodes[start:stop]:
            max_entries += min(indptr[node + 1] - indptr[node], stop - start) + 1
        columns = _with_room(columns, np.int64(row_starts[start]), max_entries)
        append_induced_rows(indptr, indices, nodes, start, stop, marks, row_starts, columns)
        for end in (1, 0):  # the first target comes last, since its path counts are the ones used
            source = start + end
            deleted = start + 1 - end
            from_source = distances[end]
            breadth_first_search(
                row_starts, columns, source, deleted, start, stop, from_source, path_counts, queue
            )
        write_drnl_labels(distances, start, stop, labels)
        write_target_features(row_starts, columns, start, distances[0], path_counts, features[pair])

    row_starts = row_starts[: num_rows + 1]
    columns = columns[: row_starts[num_rows]]
    return (
        starts[: num_pairs + 1],
        nodes[:num_rows],
        labels[:num_rows],
        row_starts,
        columns,
        symmetric_weights(row_starts, columns),
        features[:num_pairs],
        capped_before[num_pairs],
    )


@kernel
def _with_room(buffer: Array, used: int | np.int64, extra: int) -> Array:
    """Return `buffer` if `extra` items fit after its first `used`, or else a larger copy of it."""
    if used + extra <= len(buffer):
        return buffer
    larger = np.empty(2 * (used + extra), buffer.dtype)
    for position in range(used):
        larger[position] = buffer[position]
    return larger
