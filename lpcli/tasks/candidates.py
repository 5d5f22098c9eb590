"""Who may be a node's partner. Splits, training, evaluation and prediction all ask this module."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints, Pairs, equal_runs, first_occurrences
from lpcli.graph.csr import Csr
from lpcli.graph.events import NEVER, Cutoffs
from lpcli.graph.graph import Graph
from lpcli.tasks.candidate_pairs import CandidatePairs, distinct_draws
from lpcli.tasks.partner_history import PartnerHistory

_MOST_DRAWS = 100  # for one negative


class Sample(NamedTuple):
    """One drawn candidate for each of some nodes.

    Attributes:
        pairs: [nodes, 2] each node with its partner.
        found: [nodes] False where the draws met no candidate. That pair must not be used.
    """

    pairs: Pairs
    found: Array


@dataclass(frozen=True, eq=False)
class Candidates:
    """The nodes that may be proposed as a node's partner.

    A candidate is another node, is on the opposite side, is present, and does not form an excluded
    pair with the node. In a stream the last two depend on the query's cutoff. The methods that take
    no cutoffs are for an input that never changes.

    In a typed graph, the `nodes` of these methods are queries about a node and a relation. A
    candidate must then also be of a type that the relation joins, and some relations allow the node
    itself. `masks`, `sample_distinct`, `fill_up` and `pairs` are only for graphs without types.

    Attributes:
        excluded: The graph whose links are the excluded pairs, usually the known links.
        arrivals: [nodes] the position of the event with which each node is present, or NEVER.
        excluded_since: [links of `excluded`] the same for each excluded pair. None if all of them
            are excluded from the start.
    """

    excluded: Graph
    arrivals: Ints
    excluded_since: Ints | None = None

    @classmethod
    def from_graph(cls, graph: Graph, repeats: bool = False) -> "Candidates":
        """Allow every node but the newcomers. Linked pairs are allowed only with `repeats`."""
        excluded = graph.on_same_nodes(graph.links[:0]) if repeats else graph
        return cls(excluded, np.where(graph.is_newcomer, NEVER, 0))

    @classmethod
    def from_stream(cls, graph: Graph, repeats: bool = False) -> "Candidates":
        """Allow each node from its first event on. A link excludes its pair, unless `repeats`."""
        if repeats:
            return cls(graph.on_same_nodes(graph.links[:0]), graph.node_arrivals)
        return cls(graph, graph.node_arrivals, graph.link_arrivals)

    def among(self, present: Array) -> "Candidates":
        """Make exactly the nodes of a [nodes] mask present, from the start."""
        return replace(self, arrivals=np.where(present, 0, NEVER))

    def excluding(self, pairs: Pairs) -> "Candidates":
        """Exclude more pairs."""
        return replace(self, excluded=self.excluded.links_alone.with_links(pairs))

    @property
    def reversed(self) -> "Candidates":
        """The candidates for the links into each node of a directed graph, not out of it."""
        return replace(self, excluded=self.excluded.links_alone.reversed)

    # Who is a candidate

    def is_present(self, nodes: Ints, cutoffs: Cutoffs | None = None) -> Array:
        """Say of each node whether it is present at its cutoff."""
        arrivals = self.arrivals[self.excluded.nodes_of(nodes)]
        return np.asarray(arrivals < _or_frozen(cutoffs, len(nodes)).visible)

    def contains(self, pairs: Ints, cutoffs: Cutoffs | None = None) -> Array:
        """Say of each of [pairs, 2] whether its second node is a candidate of its first."""
        cutoffs = _or_frozen(cutoffs, len(pairs))
        nodes, partners = pairs.T
        graph = self.excluded
        is_in_pool = graph.partner_pools[graph.pool_of(nodes), partners]
        is_other = (graph.nodes_of(nodes) != partners) | graph.may_loop(nodes)
        positions = graph.positions(pairs)
        is_excluded = positions >= 0
        if self.excluded_since is not None:
            is_excluded &= self.excluded_since[positions] < cutoffs.earlier
        is_present = self.is_present(partners, cutoffs)
        return np.asarray(is_in_pool & is_other & is_present & ~is_excluded)

    def count(self, nodes: Ints) -> Ints:
        """Count the candidates of each node."""
        counts = self.count_present(nodes) - self._num_excluded[nodes]
        return np.asarray(counts - self._is_barred_from_itself(nodes))

    def count_present(self, nodes: Ints, cutoffs: Cutoffs | None = None) -> Ints:
        """Count the present nodes opposite each node, which is an upper bound on its candidates."""
        visible = _or_frozen(cutoffs, len(nodes)).visible
        pools = self.excluded.pool_of(nodes)
        counts = np.empty(len(nodes), np.int64)
        for pool in np.flatnonzero(np.bincount(pools)).tolist():
            is_in_pool = pools == pool
            counts[is_in_pool] = self._pool_arrivals[pool].searchsorted(visible[is_in_pool])
        return counts

    def masks(self, nodes: Ints) -> Iterator[Array]:
        """Yield for each node a [nodes] mask of its candidates, valid until the next is yielded."""
        graph = self.excluded
        indptr, indices, _ = self.excluded_rows
        by_side = {side: self.present_on(side) for side in (graph.sources, graph.targets)}
        for node in nodes.tolist():
            mask = by_side[graph.opposite_side(node)]
            barred = np.append(indices[indptr[node] : indptr[node + 1]], node)
            before = mask[barred]
            mask[barred] = False
            yield mask
            mask[barred] = before

    def present_on(self, side: range) -> Array:
        """Mark the present nodes of one side in a [nodes] mask."""
        mask = np.zeros(len(self.arrivals), bool)
        mask[side.start : side.stop] = self.arrivals[side.start : side.stop] != NEVER
        return mask

    @property
    def excluded_rows(self) -> Csr:
        """The excluded partners of each node."""
        return self.excluded.links_alone.outgoing

    # Rows of candidates

    def same_side_runs(self, nodes: Ints) -> list[slice]:
        """Cut a list of nodes wherever the side changes. Rows are made for one side at a time."""
        return equal_runs(self.excluded.is_source(nodes)) if len(nodes) else []

    def opposite_side(self, nodes: Ints) -> range:
        """Give the side on which the candidates of these nodes are. All must be on one side."""
        return self.excluded.opposite_side(int(nodes[0]))

    def whole_rows(self, nodes: Ints) -> Csr:
        """Offer the whole opposite side to each of some nodes of one side, for `keep` to filter."""
        side = self.opposite_side(nodes)
        return Csr.from_dense(np.zeros((len(nodes), len(side)), np.float32), side)

    def keep(self, rows: Csr, nodes: Ints, cutoffs: Cutoffs) -> tuple[Csr, Ints]:
        """Drop whatever is no candidate from the rows of some nodes of one side.

        Returns:
            The remaining rows, and [nodes] how many candidates each node has, in its row or not.
        """
        from lpcli.kernels.candidate_rows import keep_candidates  # reports never import numba

        graph = self.excluded
        indptr, indices, weights, num_excluded = keep_candidates(
            rows,
            nodes,
            np.where(graph.may_loop(nodes), -1, graph.nodes_of(nodes)).astype(np.int64),
            np.array(cutoffs.visible),
            np.array(cutoffs.earlier),
            self._excluded_with_arrivals,
            self.arrivals,
            graph.partner_pools,
            graph.pool_of(nodes).astype(np.int64),
        )
        counts = self.count_present(nodes, cutoffs) - num_excluded
        return Csr(indptr, indices, weights), counts - self._is_barred_from_itself(nodes, cutoffs)

    # Drawing negatives

    def sample_present(
        self, nodes: Ints, random: RandomState, cutoffs: Cutoffs | None = None
    ) -> Ints:
        """Draw one present node opposite each node. Only `contains` says if it is a candidate."""
        members, pool_starts = self._pool_members
        places = random.randint(self.count_present(nodes, cutoffs).clip(1))
        return np.asarray(members[pool_starts[self.excluded.pool_of(nodes)] + places])

    def sample(
        self,
        nodes: Ints,
        random: RandomState,
        cutoffs: Cutoffs | None = None,
        *,
        is_barred: Callable[[Ints, Ints], Array] | None = None,
        like: tuple[PartnerHistory, Array] | None = None,
    ) -> Sample:
        """Draw one candidate for each node, uniformly and with replacement.

        Args:
            is_barred: Takes positions in `nodes` and a partner for each, and says which of those
                must be drawn again, for instance because they are true links.
            like: A history, and a [nodes] mask. A marked node gets one of its earlier partners,
                and any other node gets one that it has not had.
        """
        cutoffs = _or_frozen(cutoffs, len(nodes))
        pairs = np.column_stack([nodes, nodes]).astype(np.int64)
        pending = np.arange(len(nodes))
        for _ in range(_MOST_DRAWS):
            when = cutoffs.take(pending)
            pairs[pending, 1] = self.sample_present(nodes[pending], random, when)
            is_usable = np.ones(len(pending), bool)
            if like is not None:
                history, wants_earlier = like
                again = pending[wants_earlier[pending]]
                pairs[again, 1] = history.sample(nodes[again], cutoffs.take(again), random)
                is_usable = history.contains(pairs[pending], when) == wants_earlier[pending]
            is_usable &= self.contains(pairs[pending], when)
            if is_barred is not None:
                is_usable &= ~is_barred(pending, pairs[pending, 1])
            pending = pending[~is_usable]
            if not len(pending):
                break
        found = np.ones(len(nodes), bool)
        found[pending] = False
        return Sample(pairs, found)

    def sample_distinct(self, node: int, count: int, random: RandomState, avoid: Ints) -> Ints:
        """Draw up to `count` distinct candidates of one node that are not in `avoid`."""
        side = self.excluded.opposite_side(node)
        indptr, indices, _ = self.excluded_rows
        excluded = indices[indptr[node] : indptr[node + 1]]
        barred = np.unique(np.concatenate([avoid, excluded, self._absent, [node]]))
        barred = barred[(barred >= side.start) & (barred < side.stop)] - side.start
        available = len(side) - len(barred)
        ranks = distinct_draws(available, min(available, count), random)
        barred_before = np.searchsorted(barred - np.arange(len(barred)), ranks, "right")
        return np.asarray(side.start + ranks + barred_before)

    def fill_up(self, node: int, chosen: Ints, count: int, random: RandomState) -> Ints:
        """Extend some distinct candidates of a node with random others, to `count` or to all."""
        side = self.excluded.opposite_side(node)
        while len(chosen) < count and len(chosen) < self.count(np.array([node]))[0]:
            draws = random.randint(side.start, side.stop, size=2 * count)
            is_candidate = self.contains(np.column_stack([np.full(len(draws), node), draws]))
            chosen = first_occurrences(np.concatenate([chosen, draws[is_candidate]]))
        return chosen[:count]

    def pairs(self, nodes: Ints | None = None, partners: Ints | None = None) -> CandidatePairs:
        """Gather the pairs of a node and one of its candidates, to count or to draw them.

        Args:
            nodes: The ascending nodes whose pairs are wanted. By default, all that are present.
            partners: The ascending nodes that may be their partners. By default, `nodes` again.
        """
        graph = self.excluded
        if nodes is None:
            nodes = np.flatnonzero(self.arrivals != NEVER)
        if not graph.has_roles:
            return CandidatePairs(graph, nodes, partners)
        if partners is None:
            partners = nodes
        sources = nodes[graph.is_source(nodes)]
        return CandidatePairs(graph, sources, partners[graph.is_target(partners)])

    @cached_property
    def _absent(self) -> Ints:
        """The nodes that are never present, and so are nobody's candidate."""
        return np.flatnonzero(self.arrivals == NEVER)

    def _is_barred_from_itself(self, nodes: Ints, cutoffs: Cutoffs | None = None) -> Array:
        """Mark the nodes that `count_present` counts as their own partners, but that are none."""
        graph = self.excluded
        is_in_own_pool = graph.partner_pools[graph.pool_of(nodes), graph.nodes_of(nodes)]
        return np.asarray(is_in_own_pool & self.is_present(nodes, cutoffs) & ~graph.may_loop(nodes))

    @cached_property
    def _num_excluded(self) -> Ints:
        """[queries] how many of each one's excluded partners are present."""
        rows = self.excluded_rows
        return rows.keep_entries(self.arrivals[rows.indices] != NEVER).sizes

    @cached_property
    def _excluded_with_arrivals(self) -> tuple[Ints, Ints, Ints]:
        """The excluded rows, with the event since which each entry is excluded."""
        rows = self.excluded_rows
        if self.excluded_since is None:
            return rows.indptr, rows.indices, np.zeros(len(rows.indices), np.int64)
        positions = self.excluded.positions(rows.pairs(np.arange(self.excluded.num_queries)))
        return rows.indptr, rows.indices, self.excluded_since[positions]

    @cached_property
    def _pool_members(self) -> tuple[Ints, Ints]:
        """The nodes of one pool after another, each in order of arrival, and where each starts."""
        pools = [np.flatnonzero(mask) for mask in self.excluded.partner_pools]
        members = [pool[np.argsort(self.arrivals[pool], kind="stable")] for pool in pools]
        return np.concatenate(members), np.cumsum([0, *map(len, pools)])

    @cached_property
    def _pool_arrivals(self) -> list[Ints]:
        """For each pool, the ascending events with which its nodes become present."""
        return [np.sort(self.arrivals[mask]) for mask in self.excluded.partner_pools]


def _or_frozen(cutoffs: Cutoffs | None, count: int) -> Cutoffs:
    """Return the cutoffs or, if there are none, `count` cutoffs that see the whole graph."""
    return Cutoffs.frozen(count) if cutoffs is None else cutoffs
