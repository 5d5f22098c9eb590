"""A graph whose links have types, such as a knowledge graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lpcli.arrays import Array, Ints, Pairs
from lpcli.errors import InputError
from lpcli.graph.csr import Csr
from lpcli.graph.events import Events
from lpcli.graph.graph import Graph
from lpcli.graph.relations import Relations, query_numbers

MAX_RELATIONS = 2000
MAX_NODES_TIMES_RELATIONS = 50_000_000  # some arrays have an entry for every possible query
_LEAST_OVERLAP = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class TypedGraph(Graph):
    """A graph in which every link has a relation. Two nodes may be linked by several.

    A typed link is still a pair of numbers, so that splits, lists and metrics need not know of
    relations. The pair's first number is a query: "which nodes does this node reach by this
    relation?". Its second number is the answer. The query about node h and relation r has the
    number `(1 + r) · num_nodes + h`, so the numbers under `num_nodes` remain plain nodes.

    The link (h, r, t) can be asked about from either end: as the query (h, r) with the answer t,
    or as the query (t, inverse of r) with the answer h. `links` has the first form. Use `queries`,
    `nodes_of` and `relations_of` to convert, or `triples` for [links, 3] arrays.

    Attributes:
        relations: The names of the relations, and what they can join.
        declared_types: [nodes] each node's place in `relations.type_names`.
    """

    relations: Relations
    declared_types: Ints
    _merged_views: dict[tuple[str, ...], Graph] = field(default_factory=dict, init=False)

    @classmethod
    def on_nodes_of(
        cls, graph: Graph, relations: Relations, declared_types: Ints | None = None
    ) -> "TypedGraph":
        """Make a typed graph without links, on the nodes of another graph.

        Raises:
            InputError: If there are more relations than lpcli can hold for so many nodes.
        """
        _check_size(graph.num_nodes, len(relations))
        if declared_types is None:
            declared_types = np.zeros(graph.num_nodes, np.int32)
        return cls(
            graph.node_types,
            replace(graph.relation, directed=not graph.bipartite),
            graph.links[:0],
            graph.features,
            graph.newcomers,
            relations=relations,
            declared_types=declared_types,
        )

    def admitting(self, pairs: Pairs) -> "TypedGraph":
        """Let each relation also have the types of node and the loops that these pairs have."""
        both_ways = np.concatenate([pairs, self.turned(pairs)])
        joins = self.relations.joins.copy()
        joins[self.relations_of(both_ways[:, 0]), self.declared_types[both_ways[:, 1]]] = True
        heads, relations, tails = self.triples(pairs).T
        loops = self.relations.loops.copy()
        loops[relations[heads == tails]] = True
        return replace(self, relations=replace(self.relations, joins=joins, loops=loops))

    # Queries

    @property
    def relation_names(self) -> tuple[str, ...]:
        """The names of the relations, in the order of their numbers."""
        return self.relations.names

    @property
    def num_queries(self) -> int:
        """One more than the highest number that a query can have."""
        return (1 + 2 * len(self.relations)) * self.num_nodes

    def queries(self, nodes: Ints, relations: Ints | int) -> Ints:
        """Number the query about each node and its relation, which may be an inverse."""
        return query_numbers(nodes, relations, self.num_nodes)

    def nodes_of(self, numbers: Ints) -> Array:
        """Give the node of each query. A node stays as it is, so pairs become pairs of nodes."""
        return np.asarray(numbers % self.num_nodes)

    def relations_of(self, queries: Ints) -> Ints:
        """Give the relation, or the inverse, of each query. A plain node has -1."""
        return np.asarray(queries // self.num_nodes - 1)

    def triples(self, pairs: Pairs) -> Ints:
        """Write pairs as [pairs, 3] rows of source, relation and target, with no inverse."""
        queries, targets = self.oriented(pairs).T
        return np.column_stack([self.nodes_of(queries), self.relations_of(queries), targets])

    def turned(self, pairs: Ints) -> Pairs:
        """Ask about each of [..., 2] links from its other end."""
        inverses = self.relations.inverse(self.relations_of(pairs[..., 0]))
        return np.stack([self.queries(pairs[..., 1], inverses), self.nodes_of(pairs[..., 0])], -1)

    def reverses(self, links: Pairs) -> Pairs:
        """Give for each link (h, r, t) the other link (t, r, h)."""
        sources, relations, targets = self.triples(links).T
        return np.column_stack([self.queries(targets, relations), sources])

    def oriented(self, pairs: Ints) -> Pairs:
        """Write pairs as `links` would have them, which is from their source's end."""
        oriented = np.array(pairs, np.int64, order="C")
        is_inverse = self._is_inverse(oriented[..., 0])
        oriented[is_inverse] = self.turned(oriented[is_inverse])
        return oriented

    def is_source(self, nodes: Ints) -> Array:
        """Say of a node whether links start there, and of a query whether it seeks targets."""
        is_query = nodes >= self.num_nodes
        return np.where(is_query, ~self._is_inverse(nodes), super().is_source(nodes))

    def opposite_side(self, node: int) -> range:
        """Give the side on which the partners of a node, or the answers to a query, are."""
        return self.targets if self.is_source(np.array(node)) else self.sources

    @property
    def is_asked_from_both_ends(self) -> bool:
        """Whether a held-out link is sought from each end, as it is unless there are two sides."""
        return not self.bipartite

    def is_of_relations(self, pairs: Pairs, names: Sequence[str]) -> Array:
        """Say of each pair whether it has one of the named relations. No name stands for all."""
        relations = self.relations_of(pairs[:, 0]) % len(self.relations)
        return np.isin(relations, self.relations.numbers(names))

    def queries_about(self, nodes: Ints, names: Sequence[str], inward: bool = False) -> Ints:
        """Ask each node about each named relation that its declared type can have.

        Returns:
            [nodes, relations] the queries, with -1 where the type rules one out.
        """
        relations = self.relations.numbers(names)
        if inward:
            relations = self.relations.inverse(relations)
        can_have = self.relations.joins[self.relations.inverse(relations)].T
        queries = self.queries(nodes[:, None], relations)
        return np.where(can_have[self.declared_types[nodes]], queries, -1)

    def usual_queries(self, nodes: Ints, names: Sequence[str], inward: bool = False) -> Ints:
        """Ask nodes only about the relations that nodes like them have, as `queries_about` would.

        A role is one end of a relation. A node is asked if it has a role that goes with this one,
        in that a tenth of the holders of either have the other too. So no country is asked for its
        occupation. A node without links is asked about everything.
        """
        queries = self.queries_about(nodes, names, inward)
        relations = self.relations.numbers(names)
        if inward:
            relations = self.relations.inverse(relations)
        has_role = self.counts_by_relation.astype(bool).astype(np.float32)
        have_both = (has_role.T @ has_role[:, relations]).toarray()
        holders = has_role.sum(axis=0).clip(1)
        go_together = have_both >= _LEAST_OVERLAP * np.minimum(holders[:, None], holders[relations])
        is_alike = has_role[nodes] @ go_together.astype(np.float32) > 0
        is_unlinked = self.degrees[nodes] == 0
        return np.where(is_alike | is_unlinked[:, None], queries, -1)

    def renumbered(self, numbers: Ints, new_nodes: Ints, num_nodes: int) -> Ints:
        """Write nodes, queries or pairs for a graph of `num_nodes` with the same relations."""
        relation_blocks, nodes = np.divmod(numbers, self.num_nodes)
        return np.asarray(relation_blocks.astype(np.int64) * num_nodes + new_nodes[nodes])

    # Who can answer a query

    @property
    def partner_pools(self) -> Array:
        """[pools, nodes] the sources, the targets, and any other set that answers a relation."""
        return self._pools[0]

    def pool_of(self, queries: Ints) -> Ints:
        """Say in which of the `partner_pools` the answers to each query are."""
        by_relation = self._pools[1][self.relations_of(queries)]
        return np.where(queries < self.num_nodes, super().pool_of(queries), by_relation)

    def may_loop(self, queries: Ints) -> Array:
        """Say of each query whether its own node can be an answer."""
        relations = self.relations_of(queries)
        return np.asarray(self.relations.loops[relations % len(self.relations)] & (relations >= 0))

    @cached_property
    def _pools(self) -> tuple[Array, Ints]:
        """The `partner_pools`, and [2 · relations] the pool of each relation and inverse."""
        nodes = np.arange(self.num_nodes)
        sides = np.stack([self.is_source(nodes), self.is_target(nodes)])
        side_of_relation = np.repeat([1, 0], len(self.relations))
        if not self.relations.has_node_types:
            return sides, side_of_relation
        kinds = np.column_stack([side_of_relation, self.relations.joins])
        distinct, pools = np.unique(kinds, axis=0, return_inverse=True)
        masks = sides[distinct[:, 0]] & distinct[:, 1:].astype(bool)[:, self.declared_types]
        return np.concatenate([sides, masks]), len(sides) + pools.ravel()

    # Views

    def view(
        self,
        *,
        direction: bool = False,
        weights: bool = False,
        time: bool = False,
        relations: bool = False,
    ) -> Graph:
        """Return the graph with only what is asked for. Relations bring their direction along."""
        if relations:
            return super().view(direction=True, weights=weights, time=time)
        return self.merged().view(direction=direction, weights=weights, time=time)

    def merged(self, names: Sequence[str] = ()) -> Graph:
        """Make the untyped graph of the named relations' links, or of all, without loops."""
        key = tuple(names)
        if key not in self._merged_views:
            nodes = Graph(
                self.node_types, self.relation, self.links[:0], self.features, self.newcomers
            )
            if self.events is None:
                kept = self.is_of_relations(self.links, names)
                merged = nodes.on_same_nodes(self.nodes_of(self.links[kept]), self.weights_at(kept))
            else:
                merged = nodes.with_events(self._merged_events(self.events, names))
            self._merged_views[key] = merged
        return self._merged_views[key]

    def _merged_events(self, events: Events, names: Sequence[str]) -> Events:
        """Take the relations off the named relations' events, and drop all other events."""
        kept = events.take(self.is_of_relations(events.pairs, names))
        return Events.in_order(self.nodes_of(kept.pairs), kept.times, kept.weights)

    @property
    def reversed(self) -> "TypedGraph":
        """The graph itself, since its inverse relations already ask for the links into a node."""
        return self

    def induced(self, nodes: Ints) -> "TypedGraph":
        """Keep these ascending nodes and the links among them, and renumber them from 0."""
        return replace(super().induced(nodes), declared_types=self.declared_types[nodes])

    # Degrees and sparse matrices

    @cached_property
    def outgoing(self) -> Csr:
        """The matrix with a row for each query, which has its known answers in ascending order."""
        turned = self.turned(self.links)
        order = np.argsort(turned @ [self.num_nodes, 1])
        pairs = np.concatenate([self.links, turned[order]])
        indptr = np.append(0, np.cumsum(np.bincount(pairs[:, 0], minlength=self.num_queries)))
        weights = np.concatenate([self.relative_weights, self.relative_weights[order]])
        return Csr(indptr, pairs[:, 1].astype(np.int32), weights)

    @property
    def incoming(self) -> Csr:
        """The matrix whose row v has the nodes u with a link u→v of any relation."""
        return self.merged().incoming

    @cached_property
    def out_degrees(self) -> Ints:
        """[queries] how many answers each query has."""
        return self.outgoing.sizes

    @property
    def in_degrees(self) -> Ints:
        """[nodes] how many nodes link to each node, by any relation."""
        return self.merged().in_degrees

    @cached_property
    def counts_by_relation(self) -> Any:
        """A sparse [nodes, 2 · relations] matrix of how many answers each query has."""
        from scipy.sparse import csr_array  # slow to import, and reports never need it

        queries = np.flatnonzero(self.out_degrees)
        places = self.nodes_of(queries), self.relations_of(queries)
        return csr_array(
            (self.out_degrees[queries], places), (self.num_nodes, 2 * len(self.relations))
        )

    def _is_inverse(self, queries: Ints) -> Array:
        """Say of each query whether it asks for the sources of a node's links."""
        return np.asarray(queries >= (1 + len(self.relations)) * self.num_nodes)

    def _keys(self, pairs: Ints) -> Ints:
        """Give each link one number, from whichever end it is written, in the order of `links`."""
        oriented = self.oriented(pairs)
        return np.asarray(oriented[..., 0] * self.num_nodes + oriented[..., 1])


def _check_size(num_nodes: int, num_relations: int) -> None:
    """Raise an InputError for more relations than lpcli can hold."""
    if num_relations > MAX_RELATIONS:
        raise InputError(
            f"there are {num_relations:,} relations; the limit is {MAX_RELATIONS:,}. Is --relation "
            "the right column?"
        )
    if num_nodes * num_relations > MAX_NODES_TIMES_RELATIONS:
        raise InputError(
            f"{num_nodes:,} nodes times {num_relations:,} relations are past the limit of "
            f"{MAX_NODES_TIMES_RELATIONS:,}. Join or drop some relations, or give --no-relation."
        )
