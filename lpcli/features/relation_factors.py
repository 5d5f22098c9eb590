"""A cheap factorisation of a typed graph: node vectors, and ridge regressions for each relation.

The vectors come from the leading singular vectors of the matrix of nodes by tokens, and from any
content. Nothing is trained by gradients, so they can be made anew for every graph.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csr_array, diags_array

from lpcli.arrays import Floats, Ints, row_entries
from lpcli.features.content import Content
from lpcli.features.decomposition import leading_subspace, orthonormal_by_gram, principal_axes
from lpcli.features.node_vectors import unit_rows
from lpcli.graph.csr import Csr
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.typed_links import TypedLinks
from lpcli.kernels.vectors import pair_dots

_MOST_RANK = 256
_NODES_PER_RANK = 3
_MOST_VALUES = 2**25  # of the square matrices of all relations, and of the vectors of all nodes
_POWER_STEPS = 3
_EXTRA_DEGREE = 2.0
_CONTENT_WIDTH = 64
_PENALTY = 1.0
_LARGEST_POOL = 20_000


class _Regressions(NamedTuple):
    """The ridge regressions of one relation, from the vectors of the nodes that have it.

    Attributes:
        pool: The nodes that are most often its answers.
        token_weights: [pool + 1, width] predict from a node's vector whether each is its answer.
            The last row is 0, for the nodes outside the pool.
        interactions: [width, width] score a pair from the vectors of both its nodes.
    """

    pool: Ints
    token_weights: Floats
    interactions: Floats


class FactorScores(NamedTuple):
    """The vectors of some queries about one relation, whose dot products score their candidates.

    Attributes:
        pool: The nodes that are most often the relation's answers.
        pool_places: [all nodes] each node's place in `pool`, or −1.
        own: [queries, width] the vectors of the queries' nodes, for the `token_weights`.
        of_answers: [queries, width] tell the known answers from the other nodes in their role.
        of_pairs: [queries, width] the same for the answers of nodes like the query's own.
    """

    pool: Ints
    pool_places: Ints
    vectors: Floats
    token_weights: Floats
    own: Floats
    of_answers: Floats
    of_pairs: Floats

    def of_pool(self) -> Floats:
        """Give [queries, pool] the sum of the three scores."""
        by_token = self.own @ self.token_weights[:-1].T
        return np.asarray(by_token + (self.of_answers + self.of_pairs) @ self.vectors[self.pool].T)

    def columns(self, rows: Csr) -> dict[str, Floats]:
        """Give the three scores of the partners in a row for each query."""
        pairs = rows.pairs(np.arange(len(self.own)))
        in_pool = np.column_stack([pairs[:, 0], self.pool_places[pairs[:, 1]]])
        return {
            "factor_forward": pair_dots(self.own, self.token_weights, in_pool),
            "factor_back": pair_dots(self.of_answers, self.vectors, pairs),
            "factor_pair": pair_dots(self.of_pairs, self.vectors, pairs),
        }


class RelationFactors:
    """Scores typed queries by ridge regressions. Each relation's are fitted on first use."""

    def __init__(self, graph: TypedGraph, links: TypedLinks, content: Content | None) -> None:
        """Compute a vector for each node of the graph."""
        self._graph = graph
        parts = [_token_vectors(links), np.ones((graph.num_nodes, 1), np.float32)]
        if content is not None:
            parts.append(unit_rows(content.components[:, :_CONTENT_WIDTH]))
        self._vectors = np.hstack(parts, dtype=np.float32)
        self._inverses: dict[int, Floats] = {}
        self._regressions: dict[int, _Regressions] = {}

    def scores(self, nodes: Ints, relation: int) -> FactorScores:
        """Prepare to score the candidates of these nodes under one relation."""
        graph = self._graph
        pool, token_weights, interactions = self._regressions_of(relation)
        places = np.full(graph.num_nodes, -1)
        places[pool] = np.arange(len(pool))
        own = self._vectors[nodes]
        inverse = int(graph.relations.inverse(np.array(relation)))
        of_answers = self._sum_of_answers(nodes, relation) @ self._inverse_of(inverse)
        return FactorScores(
            pool, places, self._vectors, token_weights, own, of_answers, own @ interactions
        )

    def _regressions_of(self, relation: int) -> _Regressions:
        """Fit the regressions of a relation, or recall them."""
        if relation not in self._regressions:
            inverse = int(self._graph.relations.inverse(np.array(relation)))
            counts = self._counts(inverse)
            pool = np.argsort(-counts, kind="stable")[
                : min(np.count_nonzero(counts), _LARGEST_POOL)
            ]
            weights = np.zeros((len(pool) + 1, self._vectors.shape[1]), np.float32)
            weights[:-1] = self._sum_of_answers(pool, inverse) @ self._inverse_of(relation)
            interactions = weights[:-1].T @ self._vectors[pool] @ self._inverse_of(inverse)
            self._regressions[relation] = _Regressions(pool, weights, interactions)
        return self._regressions[relation]

    def _inverse_of(self, relation: int) -> Floats:
        """Invert the penalised Gram matrix of the nodes that have a relation, or recall it."""
        if relation not in self._inverses:
            vectors = self._vectors[np.flatnonzero(self._counts(relation))]
            gram = (vectors.T @ vectors).astype(np.float64) + _PENALTY * np.eye(vectors.shape[1])
            self._inverses[relation] = np.linalg.inv(gram).astype(np.float32)
        return self._inverses[relation]

    def _counts(self, relation: int) -> Ints:
        """[nodes] how many partners each node has under a relation."""
        graph = self._graph
        return graph.out_degrees[graph.queries(np.arange(graph.num_nodes), relation)]

    def _sum_of_answers(self, nodes: Ints, relation: int) -> Floats:
        """Add up the vectors of each node's partners under a relation: [nodes, width]."""
        graph = self._graph
        indptr, indices, _ = graph.outgoing.take_rows(graph.queries(nodes, relation))
        ones = np.ones(len(indices), np.float32)
        matrix = csr_array((ones, indices, indptr), (len(nodes), graph.num_nodes))
        return np.asarray(matrix @ self._vectors)


def _token_vectors(links: TypedLinks) -> Floats:
    """Give each node a unit vector from the tokens that it shares with others, or else zeros."""
    num_nodes = len(links.node_lengths)
    holders = _holders_of_shared_tokens(links)
    nodes = np.unique(holders.indices)  # no other node has a say in the result
    rank = min(
        _MOST_RANK,
        len(nodes) // _NODES_PER_RANK,
        int((_MOST_VALUES / (2 * links.num_relations)) ** 0.5),
        2 * _MOST_VALUES // max(len(links.row_sizes), 1),
    )
    vectors = np.zeros((num_nodes, rank), np.float32)
    if not rank:
        return vectors
    holders = holders[:, nodes]
    token_scale = diags_array((holders.sum(axis=1) + _EXTRA_DEGREE) ** -0.5)
    node_scale = diags_array((holders.sum(axis=0) + _EXTRA_DEGREE) ** -0.5)
    matrix = csr_array(token_scale @ holders @ node_scale, dtype=np.float32)
    start = RandomState(0).randn(len(nodes), rank).astype(np.float32)
    basis = leading_subspace(matrix, csr_array(matrix.T), start, _POWER_STEPS, orthonormal_by_gram)
    rotation, squared_values = principal_axes(matrix @ basis)
    vectors[nodes] = unit_rows(basis @ (rotation * np.sqrt(squared_values.clip(0))))
    return vectors


def _holders_of_shared_tokens(links: TypedLinks) -> Any:
    """Make the sparse [tokens, nodes] matrix of the tokens that several nodes have."""
    queries = np.flatnonzero(np.diff(links.query_starts) > 1)
    indptr, entries = row_entries(links.query_starts, queries)
    shape = len(queries), len(links.node_lengths)
    return csr_array((np.ones(len(entries), np.float32), links.partners[entries], indptr), shape)
