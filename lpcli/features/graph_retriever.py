"""Candidates from a graph as it stands: by walks, similar items, low ranks, content and degree."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.features.content import Content
from lpcli.features.item_weights import similar_items
from lpcli.features.low_rank import LowRank
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.kernels.reach import reach
from lpcli.kernels.reach_walks import LEVELS, Walks, empty_walks
from lpcli.kernels.top_k import highest_of_rows
from lpcli.kernels.vectors import dense_product
from lpcli.tasks.candidates import Candidates

_SIMILAR_ITEMS = 64
_LARGEST_SOURCE = 2000  # a node with more links makes no two items similar
_LOOK_ALIKES = 30
_POOL_SIZE = 50_000
_DEGREE_TURNS = 4  # the most linked nodes get a turn in every so many rounds

# The lists of candidates that are handed to the walks, to take turns with their own.
_NUM_PROPOSALS = 3
_BY_DEGREE, _BY_LOW_RANK, _BY_CONTENT = range(_NUM_PROPOSALS)


@dataclass(frozen=True, eq=False)
class RetrievedCandidates:
    """What a retriever found for some nodes.

    Attributes:
        rows: For each node, its retrieved candidates and then the partners that were given.
        columns: The named features that were computed on the way, each [entries of `rows`].
    """

    rows: Csr
    columns: dict[str, Array] = field(default_factory=dict)


class _TopNodes(NamedTuple):
    """The best nodes for each of some queries, and their scores. Both are padded with −1."""

    nodes: Ints  # [queries, count]
    scores: Floats  # [queries, count]


class GraphRetriever:
    """Retrieves candidates for nodes from a graph's links and content, without regard to time.

    Several sources take turns to propose a candidate: walks from the node, items that are similar
    to its partners, low-rank scores, content and degree. Once it is built, any thread may call it.

    Attributes:
        graph: The graph that it searches.
        low_rank: The factors of that graph's undirected view, which the features read too.
    """

    def __init__(
        self, graph: Graph, content: Content | None, candidates: Candidates, threads: int
    ) -> None:
        """Prepare the graph. Of the `candidates`, only those that have a link are retrieved."""
        undirected = graph.view(weights=True)
        self.graph = graph
        self.low_rank = LowRank.from_graph(undirected)
        self._content = content
        self._links = undirected.outgoing
        similar = similar_items(self._links.to_scipy(), _SIMILAR_ITEMS, threads, _LARGEST_SOURCE)
        self._similar = Csr.from_scipy(similar), Csr.from_scipy(csr_array(similar.T))
        self._candidates = candidates.among(graph.degrees > 0)
        self._excluded = self._candidates.excluded_rows
        self._pools = {side: self._make_pool(side) for side in {graph.sources, graph.targets}}
        # On a large graph, allocating this scratch takes longer than the walks from a few nodes.
        self._spare_walks: list[Walks] = []

    def __call__(self, nodes: Ints, count: int, given: Csr) -> RetrievedCandidates:
        """Find up to `count` candidates for each of some nodes of one side.

        Args:
            given: For each node, more partners to append to its row and to describe.
        """
        partner_side = self._candidates.opposite_side(nodes)
        own_side = self.graph.opposite_side(partner_side.start)
        partner_pool = self._pools[partner_side]
        own_pool = self._pools[own_side]
        positions = np.arange(len(nodes))
        selves = np.column_stack([positions, nodes])
        excluded = np.concatenate([self._excluded.take_rows(nodes).pairs(positions), selves])

        proposed = np.full((len(nodes), _NUM_PROPOSALS, count), -1, np.int32)
        turns = proposed[:, _BY_DEGREE, ::_DEGREE_TURNS]
        most_linked = partner_pool.nodes[: turns.shape[1]]
        turns[:, : len(most_linked)] = most_linked
        if count:
            are_sources = own_side == self.graph.sources
            factors = self.low_rank.sources if are_sources else self.low_rank.targets
            scores = factors[nodes] @ partner_pool.factors.T
            proposed[:, _BY_LOW_RANK] = partner_pool.best(scores, excluded, count).nodes
            proposed[self.graph.degrees[nodes] == 0, _BY_LOW_RANK] = -1

        shape = len(nodes), 0
        look_alikes = _TopNodes(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
        node_columns = {}
        if self._content:
            cosines = own_pool.content_cosines(nodes)
            node_columns["mean_content"] = cosines.mean(axis=1)
            node_columns["content_spread"] = cosines.std(axis=1)
            look_alikes = own_pool.best(cosines, selves, _LOOK_ALIKES)
            node_columns["best_content"] = look_alikes.scores[:, 0]
            if not self.graph.bipartite:
                proposed[:, _BY_CONTENT] = partner_pool.best(cosines, excluded, count).nodes
            elif count:  # the items that are like those which the node has
                directions = self._content.directions
                tastes = self._links.to_scipy()[nodes] @ directions
                scores = tastes @ directions[partner_pool.nodes].T
                proposed[:, _BY_CONTENT] = partner_pool.best(scores, excluded, count).nodes

        found = self._walk(nodes, count, given, partner_pool.is_candidate, look_alikes, proposed)
        for name, values in node_columns.items():
            found.columns[name] = np.repeat(values, found.rows.sizes)
        return found

    def _make_pool(self, side: range) -> "_Pool":
        """Gather the most linked candidates of one side, with their factors as partners."""
        factors = self.low_rank.targets if side == self.graph.targets else self.low_rank.sources
        return _Pool(self._candidates.present_on(side), self.graph.degrees, factors, self._content)

    def _walk(
        self,
        nodes: Ints,
        count: int,
        given: Csr,
        is_candidate: Array,
        look_alikes: _TopNodes,
        proposed: Ints,
    ) -> RetrievedCandidates:
        """Walk from each node, merge what is reached with the `proposed`, and describe each entry.

        Args:
            is_candidate: [all nodes] marks those that may be retrieved.
            look_alikes: The nodes with the most similar content, which vote for their partners.
            proposed: [nodes, lists, count] candidates from other sources, padded with −1.
        """
        try:
            walks = self._spare_walks.pop()
        except IndexError:  # none has been made yet, or other threads have them all
            walks = empty_walks(self.graph.num_nodes)
        starts, partners, held = reach(
            self._links,
            self._similar,
            self._excluded[:2],
            is_candidate,
            nodes,
            (look_alikes.nodes, look_alikes.scores),
            proposed,
            count,
            given[:2],
            walks,
        )
        self._spare_walks.append(walks)
        columns = {
            f"{level_name}_{channel_name}": held[:, level, channel]
            for level, (level_name, channel_names) in enumerate(LEVELS.items())
            for channel, channel_name in enumerate(channel_names)
        }
        return RetrievedCandidates(Csr.from_indices(starts, partners), columns)


class _Pool:
    """The most linked candidates of one side, among which low ranks and content search.

    Attributes:
        is_candidate: [all nodes] marks every candidate of the side, whether in the pool or not.
        nodes: [pool] in descending order of degree.
    """

    def __init__(
        self, is_candidate: Array, degrees: Ints, factors: Floats, content: Content | None
    ) -> None:
        """Choose the pool: the candidates of highest degree, up to a fixed number of them.

        Args:
            is_candidate: [all nodes] marks the candidates of the side.
            factors: [all nodes, rank] each node's low-rank factors as a partner.
        """
        self.is_candidate = is_candidate
        candidates = np.flatnonzero(is_candidate)
        self.nodes = candidates[np.argsort(-degrees[candidates], kind="stable")[:_POOL_SIZE]]
        self._positions = np.full(len(degrees), -1)
        self._positions[self.nodes] = np.arange(len(self.nodes))
        self._all_factors = factors
        self._content = content

    @cached_property
    def factors(self) -> Floats:
        """[pool, rank] the SVD factors of the adjacency matrix, for the nodes open to retrieval."""
        return self._all_factors[self.nodes]

    def content_cosines(self, nodes: Ints) -> Floats:
        """Compare the content of some nodes with that of the pool's: dense [nodes, pool]."""
        assert self._content is not None
        vectors = self._content.unit_vectors
        transposed = self._transposed_content
        if isinstance(transposed, Csr):
            return dense_product(Csr.from_scipy(vectors), transposed, nodes, len(self.nodes))
        return np.asarray(vectors[nodes] @ transposed)

    def best(self, scores: Floats, excluded: Pairs, count: int) -> _TopNodes:
        """Choose for each query the `count` nodes of the pool that score highest.

        Args:
            scores: [queries, pool]. Those of the excluded pairs are overwritten.
            excluded: [pairs, 2] a query's position, and a node that it must not get.
        """
        positions = self._positions[excluded[:, 1]]
        is_in_pool = positions >= 0
        scores[excluded[is_in_pool, 0], positions[is_in_pool]] = -np.inf
        best, best_scores = highest_of_rows(np.ascontiguousarray(scores, np.float32), count)
        nodes = np.where(np.isinf(best_scores), -1, self.nodes[best]).astype(np.int32)
        return _TopNodes(nodes, best_scores.clip(-1))

    @cached_property
    def _transposed_content(self) -> Floats | Csr:
        """[dimensions, pool] the unit vectors of the pool's content, dense or sparse."""
        assert self._content is not None
        vectors = self._content.unit_vectors[self.nodes].T
        return vectors if isinstance(vectors, np.ndarray) else Csr.from_scipy(csr_array(vectors))
