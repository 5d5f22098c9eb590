"""Enclosing subgraphs with their DRNL labels and pair features, a whole batch per call."""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.kernels.jit import kernel
from lpcli.kernels.neighbours import is_linked
from lpcli.kernels.randomness import below, mix

PAIR_FEATURES = ("spd", "spn", "cn", "jaccard", "aa", "ra")
MAX_LABEL = 999
ENTRIES_PER_ROW = 64  # a batch's budget of links, for each node that it may hold

_UNSEEN = -1
_DROPPED = -2  # seen, but left out by the cap
_SEARCH_RATIO = 16  # a row this many times longer than the subgraph is searched, not scanned
_HUB_RATIO = 16  # of a row this many times longer than the cap, only every k-th entry is read


class Subgraphs(NamedTuple):
    """A batch of subgraphs as one block-diagonal graph. Each starts with its two targets."""

    starts: Ints  # [pairs + 1] the rows of subgraph i are starts[i]:starts[i + 1]
    nodes: Ints  # [rows] numbers in the whole graph
    labels: Ints  # [rows] DRNL
    indptr: Ints  # [rows + 1] with `indices` and `weights`, the CSR of D^-½ (A + I) D^-½
    indices: Ints  # [entries]
    weights: Floats  # [entries]
    pair_features: Floats  # [pairs, len(PAIR_FEATURES)]
    capped: int  # subgraphs that lost nodes to the cap
    transposed_weights: Floats | None = None  # [entries] where the matrix is not symmetric

    @property
    def num_pairs(self) -> int:
        return len(self.starts) - 1

    def parts(self, count: int) -> list["Subgraphs"]:
        """Cut the batch into at most `count`, with about as many rows each."""
        cuts = np.unique(self.starts.searchsorted(np.linspace(0, len(self.nodes), count + 1)))
        return [self._between(first, last) for first, last in pairwise(cuts.tolist())]

    def _between(self, first: int, last: int) -> "Subgraphs":
        start, stop = int(self.starts[first]), int(self.starts[last])
        entries, back = slice(self.indptr[start], self.indptr[stop]), self.transposed_weights
        return Subgraphs(
            self.starts[first : last + 1] - start,
            self.nodes[start:stop],
            self.labels[start:stop],
            self.indptr[start : stop + 1] - entries.start,
            self.indices[entries] - start,
            self.weights[entries],
            self.pair_features[first:last],
            0,
            None if back is None else back[entries],
        )

    def directed(self, indptr: Ints, indices: Ints) -> "Subgraphs":
        """Let messages follow only the links of this CSR, whose row a has the links a→b."""
        onward, back = _directed_weights(self.nodes, self.indptr, self.indices, indptr, indices)
        return self._replace(weights=onward, transposed_weights=back)


class SubgraphExtractor:
    """Cuts subgraphs out of a symmetric CSR with sorted rows. Threads may share one extractor.

    A pair's own link is never part of its subgraph. A hop that brings more than `cap` new nodes
    keeps a sample, which depends only on `seed` and the pair.
    """

    def __init__(self, indptr: Ints, indices: Ints, hops: int, cap: int | None, seed: int) -> None:
        # Fixed types, so that one compilation serves every graph.
        self._indptr = np.asarray(indptr, np.int64)
        self._indices = np.asarray(indices, np.int32)
        self._num_nodes = len(indptr) - 1
        self._hops, self._seed = hops, seed
        self._cap = min(cap or self._num_nodes, self._num_nodes)
        self._per_thread = threading.local()

    def __call__(self, pairs: Pairs) -> Subgraphs:
        return self._leading(pairs, 2**31)

    def batches(self, pairs: Pairs, max_rows: int) -> Iterator[Subgraphs]:
        """The subgraphs in order; a batch ends with the one that exhausts its rows or entries."""
        while len(pairs):
            subgraphs = self._leading(pairs, max_rows)
            pairs = pairs[subgraphs.num_pairs :]
            yield subgraphs

    def _leading(self, pairs: Pairs, max_rows: int) -> Subgraphs:
        scratch = self._per_thread
        if not hasattr(scratch, "local"):
            scratch.local = np.full(self._num_nodes, _UNSEEN, np.int32)
            scratch.seen = np.empty(self._num_nodes + 2, np.int32)
        extracted = _extract(
            self._indptr,
            self._indices,
            np.ascontiguousarray(pairs),
            self._hops,
            self._cap,
            self._seed,
            max_rows,
            scratch.local,
            scratch.seen,
        )
        return Subgraphs(*extracted)


@kernel
def _extract(
    indptr: Ints,
    indices: Ints,
    pairs: Pairs,
    hops: int,
    cap: int,
    seed: int,
    max_rows: int,
    local: Ints,
    seen: Ints,
) -> tuple[Ints, Ints, Ints, Ints, Ints, Floats, Floats, int]:
    """`local` maps a node to its row in the current subgraph; between pairs it is all _UNSEEN."""
    starts = np.zeros(len(pairs) + 1, np.int64)
    nodes = np.empty(128 * len(pairs), np.int32)
    capped, count = np.zeros(len(pairs) + 1, np.int64), 0  # running totals
    while count < len(pairs) and starts[count] < max_rows:
        start = starts[count]
        nodes = _with_room(nodes, start, min(2 + hops * cap, len(local) + 1))
        size, dropped = _collect_nodes(
            indptr, indices, pairs[count], hops, cap, seed, local, seen, nodes[start:]
        )
        starts[count + 1], capped[count + 1] = start + size, capped[count] + dropped
        count += 1

    rows = starts[count]
    labels = np.empty(rows, np.int32)
    row_starts = np.zeros(rows + 1, np.int32)
    columns = np.empty(8 * rows, np.int32)
    features = np.zeros((len(pairs), len(PAIR_FEATURES)))
    distances = np.empty((2, rows), np.int32)
    path_counts = np.empty(rows)
    for pair in range(count):
        start, stop = starts[pair], starts[pair + 1]
        if row_starts[start] >= ENTRIES_PER_ROW * max_rows:
            count, rows = pair, start
            break
        most_entries = 1
        for node in nodes[start:stop]:
            most_entries += min(indptr[node + 1] - indptr[node], stop - start) + 1
        columns = _with_room(columns, np.int64(row_starts[start]), most_entries)
        _induce(indptr, indices, nodes, start, stop, local, row_starts, columns)
        # The search from the first target comes last: its path counts are the ones used.
        search(row_starts, columns, start + 1, start, start, stop, distances[1], path_counts, seen)
        search(row_starts, columns, start, start + 1, start, stop, distances[0], path_counts, seen)
        _label(distances, start, stop, labels)
        _describe_pair(row_starts, columns, start, distances[0], path_counts, features[pair])

    starts, nodes, labels = starts[: count + 1], nodes[:rows], labels[:rows]
    row_starts, columns = row_starts[: rows + 1], columns[: row_starts[rows]]
    weights = _normalise(row_starts, columns)
    return starts, nodes, labels, row_starts, columns, weights, features[:count], capped[count]


@kernel
def _with_room(buffer: Array, used: int | np.int64, extra: int) -> Array:
    if used + extra <= len(buffer):
        return buffer
    larger = np.empty(2 * (used + extra), buffer.dtype)
    for position in range(used):
        larger[position] = buffer[position]
    return larger


@kernel
def _collect_nodes(
    indptr: Ints,
    indices: Ints,
    pair: Ints,
    hops: int,
    cap: int,
    seed: int,
    local: Ints,
    seen: Ints,
    kept: Ints,
) -> tuple[int, bool]:
    """Fill `kept` hop by hop from both targets. Returns their count and whether any dropped out."""
    state = mix(np.uint64(seed))
    for end in range(2):
        kept[end] = seen[end] = pair[end]
        local[pair[end]] = _DROPPED
        state = mix(state ^ np.uint64(pair[end]))
    frontier, size, num_seen = 0, 2, 2
    for _ in range(hops):
        first_new = num_seen
        for node in kept[frontier:size]:
            first, last = indptr[node], indptr[node + 1]
            stride = max((last - first) // (_HUB_RATIO * cap), 1)
            offset = below(mix(state ^ mix(np.uint64(node))), stride)
            for entry in range(first + offset, last, stride):
                neighbour = indices[entry]
                # Write always, advance sometimes: a branch here would be mispredicted often.
                seen[num_seen] = neighbour
                num_seen += local[neighbour] == _UNSEEN
                local[neighbour] = _DROPPED
        frontier = size
        for slot in range(first_new, min(num_seen, first_new + cap)):
            if num_seen - first_new > cap:  # a partial Fisher-Yates shuffle
                state = mix(state)
                other = slot + below(state, num_seen - slot)
                seen[slot], seen[other] = seen[other], seen[slot]
            kept[size] = seen[slot]
            size += 1
    for node in seen[:num_seen]:
        local[node] = _UNSEEN
    return size, size < num_seen


@kernel
def _induce(
    indptr: Ints,
    indices: Ints,
    nodes: Ints,
    start: int,
    stop: int,
    local: Ints,
    row_starts: Ints,
    columns: Ints,
) -> None:
    """Append the CSR rows `start:stop`: a self-loop, then every link but the targets' own."""
    for row in range(start, stop):
        local[nodes[row]] = row
    entry = np.int64(row_starts[start])
    for row in range(start, stop):
        columns[entry] = row
        entry += 1
        lowest = start + 2 if row < start + 2 else start
        first, last = indptr[nodes[row]], indptr[nodes[row] + 1]
        if last - first > _SEARCH_RATIO * (stop - start):
            for column in range(lowest, stop):
                columns[entry] = column
                entry += is_linked(indptr, indices, nodes[row], nodes[column])
        else:
            for neighbour in indices[first:last]:
                column = local[neighbour]
                columns[entry] = column
                entry += column >= lowest
        row_starts[row + 1] = entry
    for node in nodes[start:stop]:
        local[node] = _UNSEEN


@kernel
def search(
    row_starts: Ints,
    columns: Ints,
    source: int,
    deleted: int,
    start: int,
    stop: int,
    distance: Ints,
    path_counts: Floats,
    queue: Ints,
) -> None:
    """Breadth-first distances (-1: unreached) and shortest-path counts, without `deleted`."""
    for row in range(start, stop):
        distance[row], path_counts[row] = -1, 0.0
    distance[source] = distance[deleted] = 0  # marked as reached, so never entered
    path_counts[source], queue[0] = 1.0, source
    head, tail = 0, 1
    while head < tail:
        row = queue[head]
        head += 1
        further, paths = distance[row] + 1, path_counts[row]
        for column in columns[row_starts[row] + 1 : row_starts[row + 1]]:
            new = distance[column] < 0
            queue[tail] = column
            tail += new
            reached = further if new else distance[column]
            distance[column] = reached
            path_counts[column] += paths * (reached == further)


@kernel
def _label(distances: Ints, start: int, stop: int, labels: Ints) -> None:
    """Double-radius node labels: 1 for the targets, 0 where a target is out of reach."""
    labels[start] = labels[start + 1] = 1
    for row in range(start + 2, stop):
        nearer = min(distances[0, row], distances[1, row])
        total = distances[0, row] + distances[1, row]
        half = total // 2
        label = 1 + nearer + half * (half + total % 2 - 1)
        labels[row] = 0 if nearer < 0 else min(label, MAX_LABEL)


@kernel
def _describe_pair(
    row_starts: Ints,
    columns: Ints,
    first: int,
    distance: Ints,
    path_counts: Floats,
    features: Floats,
) -> None:
    """PAIR_FEATURES, from the first target's search as seen by the second target's neighbours."""
    spd, spn, cn, aa, ra = np.inf, 0.0, 0, 0.0, 0.0
    for row in columns[row_starts[first + 1] + 1 : row_starts[first + 2]]:
        if distance[row] < 0:
            continue
        if distance[row] + 1 < spd:
            spd, spn = distance[row] + 1.0, 0.0
        if distance[row] + 1 == spd:
            spn += path_counts[row]
        if distance[row] == 1:
            degree = row_starts[row + 1] - row_starts[row] - 1
            cn += 1
            aa += 1 / np.log(degree)
            ra += 1 / degree
    union = row_starts[first + 2] - row_starts[first] - 2 - cn
    features[0], features[1], features[2] = spd, spn, cn
    features[3], features[4], features[5] = cn / max(union, 1), aa, ra


@kernel
def _normalise(row_starts: Ints, columns: Ints) -> Floats:
    rows = len(row_starts) - 1
    scale = np.empty(rows, np.float32)
    for row in range(rows):
        scale[row] = 1 / np.sqrt(np.float32(row_starts[row + 1] - row_starts[row]))
    weights = np.empty(len(columns), np.float32)
    for row in range(rows):
        for entry in range(row_starts[row], row_starts[row + 1]):
            weights[entry] = scale[row] * scale[columns[entry]]
    return weights


@kernel
def _directed_weights(
    nodes: Ints, row_starts: Ints, columns: Ints, indptr: Ints, indices: Ints
) -> tuple[Floats, Floats]:
    """The matrix with 1/√(outdeg(a) · indeg(b)) at (b, a) for a→b, and its transpose.

    Both have the entries of the symmetric CSR, some of them 0. Degrees count the self-loops.
    """
    onward, back = np.zeros(len(columns), np.float32), np.zeros(len(columns), np.float32)
    arriving, leaving = np.zeros(len(nodes), np.float32), np.zeros(len(nodes), np.float32)
    for row in range(len(nodes)):
        for entry in range(row_starts[row], row_starts[row + 1]):
            is_loop, other = columns[entry] == row, nodes[columns[entry]]
            onward[entry] = is_loop or is_linked(indptr, indices, other, nodes[row])
            back[entry] = is_loop or is_linked(indptr, indices, nodes[row], other)
            arriving[row] += onward[entry]
            leaving[row] += back[entry]
    for row in range(len(nodes)):
        for entry in range(row_starts[row], row_starts[row + 1]):
            onward[entry] /= np.sqrt(arriving[row] * leaving[columns[entry]])
            back[entry] /= np.sqrt(leaving[row] * arriving[columns[entry]])
    return onward, back
