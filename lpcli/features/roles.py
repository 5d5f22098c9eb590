"""How often each node of a typed graph plays each role, and how often its other roles suggest.

A role is one end of a relation: having the relation, or having its inverse.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lpcli.arrays import Floats
from lpcli.features.item_weights import ease_weights
from lpcli.graph.typed_graph import TypedGraph

_PENALTY = 10.0


class Role(NamedTuple):
    """One role of every node.

    Attributes:
        counts: [nodes] how many links each has in this role.
        chances: [nodes] about how likely it is to have any, going by its other roles alone.
        log_excess: [nodes] by how much the logarithm of its count exceeds what those suggest.
    """

    counts: Floats
    chances: Floats
    log_excess: Floats


class Roles:
    """Predicts each role of a node from its other roles, by EASE's ridge regressions."""

    def __init__(self, graph: TypedGraph) -> None:
        """Fit the regressions to the graph's matrix of nodes by roles."""
        counts = csr_array(graph.counts_by_relation, dtype=np.float32)
        self._counts = counts.tocsc()
        self._has_role = counts.sign()
        self._log_counts = counts.log1p()
        is_linked = np.diff(counts.indptr) > 0
        self._role_weights = ease_weights(self._has_role[is_linked], _PENALTY)
        self._count_weights = ease_weights(self._log_counts[is_linked], _PENALTY)
        self._roles: dict[int, Role] = {}

    def of_relation(self, relation: int) -> Role:
        """Give the role of having a relation, which may be an inverse."""
        if relation not in self._roles:
            counts = self._counts[:, [relation]].toarray().ravel()
            expected = self._log_counts @ self._count_weights[:, relation]
            chances = self._has_role @ self._role_weights[:, relation]
            self._roles[relation] = Role(counts, chances, np.log1p(counts) - expected)
        return self._roles[relation]


def recent_activity(graph: TypedGraph, half_life: float) -> Floats:
    """Give [queries] each one's share of its relation's events, in which older ones count less.

    Args:
        half_life: As a share of the graph's events.
    """
    events = graph.timeline
    ages = 1 - events.count_earlier(np.arange(len(events))) / len(events)
    weights = 0.5 ** ((ages - ages[-1]) / half_life)
    queries = np.concatenate([events.pairs[:, 0], graph.turned(events.pairs)[:, 0]])
    sums = np.bincount(queries, np.tile(weights, 2), graph.num_queries).reshape(-1, graph.num_nodes)
    return np.asarray(sums / sums.sum(axis=1, keepdims=True).clip(1e-30), np.float32).ravel()
