"""Scoring distant pairs from rows that are computed once for each node.

A pair is distant if no link joins the neighbourhoods of its two ends, and the cap on a hop cuts
nothing. Its enclosing subgraph then falls into two pieces. In each piece the end has the DRNL label
1 and all other nodes have 0, so the GNN's rows depend on that end alone. A pair then costs a merge
of two sorted lists of rows, the readout, and whatever follows the readout.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from lpcli.arrays import Array, Floats, Ints, Pairs, chunks, distinct
from lpcli.free_memory import free_memory
from lpcli.graph.graph import Graph
from lpcli.kernels.pieces import are_distant, hop_sizes, merge_pieces
from lpcli.kernels.subgraphs import SubgraphExtractor, Subgraphs
from lpcli.kernels.top_k import highest_rows
from lpcli.models.base import Context
from lpcli.models.subgraph.declarations import SubgraphSettings
from lpcli.models.subgraph.dgcnn import ROW_CHANNELS
from lpcli.models.subgraph.frame import GPU_SCALE, along_links, map_beside_torch
from lpcli.models.subgraph.split_network import SplitNetwork
from lpcli.models.transfer import on_device

Result = TypeVar("Result")

MOST_HOPS = 8  # with more, hardly any pair is distant

_FEWEST_PAIRS = 1000
_MOST_NEW_PIECES_PER_PAIR = 1.2  # a piece costs a little more than half of a whole subgraph
_PIECES_PER_BATCH = 256
_PAIRS_PER_BATCH = 512

# The cache is bounded by a number of rows, and by a share of the free memory.
_BYTES_PER_ROW = 4 * ROW_CHANNELS + 5
_MOST_ROWS = 2**26
_SHARE_OF_MEMORY = 0.25
_ROWS_OF_A_BLOCK = 2**21  # the most that one block of pairs can add


class _Pieces(NamedTuple):
    """The rows of highest key in some nodes' pieces, one piece after another.

    Attributes:
        nodes: [pieces]
        sizes: [pieces] how many rows each has.
        keys: [rows] in descending order within a piece.
        hops: [rows] how far each row's node is from the node of its piece.
        projected: [rows, ROW_CHANNELS] after the readout's first convolution, on the device.
    """

    nodes: Ints
    sizes: Ints
    keys: Floats
    hops: Ints
    projected: Tensor


class _PieceCache:
    """Holds the rows of the pieces that have been computed. Row 0 is all zeros, for padding.

    Attributes:
        spans: [nodes, 2] where the rows of each node's piece start and stop, or zeros.
        size: How many rows are in use.
        capacity: How many rows may stay. There is room for those of one more block of pairs.
    """

    def __init__(self, num_nodes: int, k: int, device: torch.device) -> None:
        """Allocate room for pieces of up to k rows, within the bounds on memory."""
        free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else free_memory()
        self.capacity = min(int(_SHARE_OF_MEMORY * free) // _BYTES_PER_ROW, _MOST_ROWS)
        room = 1 + min(self.capacity + max(_ROWS_OF_A_BLOCK, 2 * k), num_nodes * k)
        self.spans = np.zeros((num_nodes, 2), np.int64)
        self.size = 1
        self.keys = np.empty(room, np.float32)
        self.hops = np.empty(room, np.int8)
        self.projected = torch.empty(room, ROW_CHANNELS, device=device)
        self.projected[0] = 0

    def lacking(self, pairs: Pairs) -> Ints:
        """List the ends of these pairs whose pieces are not held."""
        return distinct(pairs[self.spans[pairs, 1] == 0])

    def add(self, pieces: _Pieces) -> None:
        """Append some pieces."""
        stops = self.size + np.cumsum(pieces.sizes)
        self.spans[pieces.nodes] = np.column_stack([stops - pieces.sizes, stops])
        rows = slice(self.size, int(stops[-1]))
        self.keys[rows] = pieces.keys
        self.hops[rows] = pieces.hops
        self.projected[rows] = pieces.projected
        self.size = rows.stop

    def drop_excess(self, latest: Ints) -> None:
        """Drop the pieces of the nodes that were added last, if they exceed the capacity.

        Keeping the earliest pieces is as good as any other choice, since negatives are random.
        """
        if self.size > self.capacity and len(latest):
            self.size = int(self.spans[latest[0], 0])
            self.spans[latest] = 0


class DistantPairs:
    """Finds and scores the distant pairs of one graph, for a network whose weights are fixed."""

    def __init__(
        self, network: SplitNetwork, graph: Graph, settings: SubgraphSettings, context: Context
    ) -> None:
        """Keep the network and the graph. No piece is computed until it is needed."""
        self._network = network
        self._graph = graph
        self._settings = settings
        self._num_nodes = graph.num_nodes
        self._indptr = np.asarray(graph.adjacency[0], np.int64)
        self._indices = np.asarray(graph.adjacency[1], np.int32)
        # No path joins a distant pair in its subgraph, and none does in the subgraph of its ends.
        # So both subgraphs give the pair the same pair features.
        self._ends_alone = SubgraphExtractor(self._indptr, self._indices, hops=0, cap=None, seed=0)
        self._device = network.readout.per_row.weight.device
        on_cpu = self._device.type == "cpu"
        self._threads = context.threads
        self._workers = context.threads if on_cpu and context.threads > 1 else 0
        self._batch_scale = 1 if on_cpu else GPU_SCALE

    def choose(self, pairs: Pairs) -> Array:
        """Mark the distant pairs, or none if their ends recur too seldom to gain anything."""
        chosen = np.zeros(len(pairs), bool)
        if len(pairs) < _FEWEST_PAIRS:
            return chosen
        nodes, ends, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        ends = ends.reshape(pairs.shape)
        cap = self._settings.max_nodes_per_hop
        uncapped = np.arange(len(pairs))
        if cap:
            sizes = hop_sizes(self._indptr, self._indices, nodes, self._settings.hops, cap)
            uncapped = np.flatnonzero((sizes[ends].sum(axis=1) <= cap).all(axis=1))

        # The end that recurs more often comes first, so that its pairs share one search.
        is_in_order = counts[ends[:, 0]] >= counts[ends[:, 1]]
        turned = np.where(is_in_order[:, None], pairs, pairs[:, ::-1])
        order = uncapped[np.argsort(turned[uncapped, 0], kind="stable")]
        chosen[order] = are_distant(self._indptr, self._indices, turned[order], self._settings.hops)

        count = np.count_nonzero(chosen)
        is_worthwhile = count >= _FEWEST_PAIRS and (
            len(self._cache.lacking(pairs[chosen])) <= _MOST_NEW_PIECES_PER_PAIR * count
        )
        return chosen & is_worthwhile

    def score(self, pairs: Pairs) -> Floats:
        """Give the logits of pairs that `choose` has marked."""
        cache = self._cache
        scores: list[Tensor] = []
        for block in chunks(pairs, max(_ROWS_OF_A_BLOCK // (2 * self._network.readout.k), 1)):
            lacking = cache.lacking(block)
            batches = chunks(lacking, self._batch_scale * _PIECES_PER_BATCH)
            for pieces in chain.from_iterable(self._map(self._compute_pieces, batches)):
                cache.add(pieces)
            scores += self._map(self._logits, chunks(block, self._batch_scale * _PAIRS_PER_BATCH))
            cache.drop_excess(lacking)
        return torch.cat(scores).cpu().numpy()

    def _map(self, function: Callable[[Array], Result], batches: list[Array]) -> Iterator[Result]:
        """Apply a function to batches in order. On a CPU, each thread takes whole batches."""
        return map_beside_torch(function, batches, self._workers, self._threads)

    @cached_property
    def _cache(self) -> _PieceCache:
        return _PieceCache(self._num_nodes, self._network.readout.k, self._device)

    @cached_property
    def _extractor(self) -> SubgraphExtractor:
        """Extracts from the graph with one more node, which has no links."""
        indptr = np.append(self._indptr, self._indptr[-1])
        return SubgraphExtractor(indptr, self._indices, self._settings.hops, None, 0)

    def _compute_pieces(self, nodes: Ints) -> list[_Pieces]:
        """Compute some nodes' pieces, as the subgraphs of their pairs with a node without links."""
        with_loner = np.column_stack([nodes, np.full(len(nodes), self._num_nodes)])
        batch_nodes = self._batch_scale * self._settings.batch_nodes
        batches = self._extractor.batches(with_loner, batch_nodes)
        return [self._pieces_of(subgraphs) for subgraphs in batches]

    @torch.no_grad()
    def _pieces_of(self, subgraphs: Subgraphs) -> _Pieces:
        """Run the GNN on subgraphs that are pieces, and keep each one's k rows of highest key."""
        readout = self._network.readout
        nodes = subgraphs.nodes[subgraphs.starts[:-1]].astype(np.int64)
        loner_rows = subgraphs.starts[:-1] + 1
        subgraphs.nodes[loner_rows] = nodes  # any node with features will do; its row is dropped
        rows, keys_on_device = self._network.rows(along_links(subgraphs, self._graph))

        own_rows = np.delete(np.arange(len(subgraphs.nodes)), loner_rows)
        starts = subgraphs.starts - np.arange(len(nodes) + 1)
        keys = keys_on_device.cpu().numpy()[own_rows]
        kept = highest_rows(keys, starts, readout.k)

        num_hops = self._settings.hops
        sizes = hop_sizes(self._indptr, self._indices, nodes, num_hops, self._num_nodes)
        with_own_node = np.pad(sizes, [(0, 0), (1, 0)], constant_values=1)
        hops = np.repeat(np.tile(np.arange(num_hops + 1), len(nodes)), with_own_node.ravel())
        projected = readout.project(rows.index_select(0, on_device(own_rows[kept], self._device)))
        return _Pieces(
            nodes, np.diff(starts).clip(max=readout.k), keys[kept], hops[kept], projected
        )

    @torch.no_grad()
    def _logits(self, pairs: Pairs) -> Tensor:
        """Score pairs whose pieces are in the cache."""
        cache = self._cache
        readout = self._network.readout
        kept = merge_pieces(cache.spans, cache.keys, cache.hops, pairs, readout.k)
        projected = cache.projected.index_select(0, on_device(kept.ravel(), self._device))
        summaries = readout.summarise(projected.view(len(pairs), readout.k, ROW_CHANNELS))
        return self._network.logits(self._ends_alone(pairs), summaries)
