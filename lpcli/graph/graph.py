"""The graph, and the views of it that models read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, distinct, search
from lpcli.errors import InputError
from lpcli.graph.csr import Adjacency, Csr
from lpcli.graph.events import NEVER, Events

Features: TypeAlias = Floats | Any  # [nodes, dimensions], float32; a SciPy CSR array if from text


@dataclass(frozen=True)
class Relation:
    """A kind of link: the types of node that it joins, and whether its ends are in an order."""

    source_type: int = 0
    target_type: int = 0
    directed: bool = False


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes of one or more types, and the distinct links of one relation, without self-loops.

    Every operation keeps the features, the weights and the events. Only `view` and
    `on_same_nodes` leave any of them out, since that is what they are for. A graph with several
    relations is a `typed_graph.TypedGraph`.

    Attributes:
        node_types: The nodes of each type, as consecutive ranges of numbers from 0.
        relation: The kind of the links.
        links: [links, 2] in ascending order. Unless they are directed, the smaller end is first.
        features: [nodes, dimensions], if the nodes have attributes.
        newcomers: [nodes] marks the nodes that have yet to join the graph, if there are any.
        weights: [links] as the user gave them.
        events: In a graph with times, the rows that its links come from.
        labelled_negatives: The graph of the pairs that are known to be bad links, such as ratings
            of distrust. Only the graphs of a task with labelled negatives have one.
    """

    node_types: tuple[range, ...]
    relation: Relation
    links: Pairs
    features: Features | None = None
    newcomers: Array | None = None
    weights: Floats | None = None
    events: Events | None = None
    labelled_negatives: "Graph | None" = None

    # Making a graph

    @classmethod
    def empty(
        cls,
        num_nodes: int,
        features: Features | None = None,
        first_side: int | None = None,
        directed: bool = False,
    ) -> "Graph":
        """Make a graph without links. With `first_side`, it is bipartite with so many sources."""
        no_links = np.empty((0, 2), np.int64)
        if first_side is None:
            return cls((range(num_nodes),), Relation(directed=directed), no_links, features)
        node_types = range(first_side), range(first_side, num_nodes)
        return cls(node_types, Relation(0, 1, directed), no_links, features)

    @classmethod
    def from_rows(
        cls,
        num_nodes: int,
        rows: Pairs,
        features: Features | None = None,
        first_side: int | None = None,
        directed: bool = False,
        weights: Floats | None = None,
    ) -> "Graph":
        """Make the graph of an edge list. Self-loops are dropped, and repeats' weights add up."""
        return cls.empty(num_nodes, features, first_side, directed).on_same_nodes(rows, weights)

    def on_same_nodes(self, rows: Pairs, weights: Floats | None = None) -> Self:
        """Make the graph of another edge list on these nodes, with none of this graph's links."""
        is_link = rows[:, 0] != rows[:, 1]
        row_keys = self._keys(rows)[is_link]
        keys = distinct(row_keys)
        links = np.empty((len(keys), 2), np.int64)
        np.divmod(keys, self.num_nodes, out=(links[:, 0], links[:, 1]))
        if weights is not None:
            weights = np.bincount(search(keys, row_keys), weights[is_link], len(keys)).astype(float)
        return replace(self, links=links, weights=weights, events=None, labelled_negatives=None)

    def with_events(self, events: Events) -> Self:
        """Make the graph of these events on these nodes. A link's weight is its events' sum."""
        return replace(self.on_same_nodes(events.pairs, events.weights), events=events)

    # Changing a graph

    def before(self, cutoff: int) -> Self:
        """Go back to when `cutoff` events had come. Nodes that have yet to appear are newcomers."""
        events = self.timeline.first(cutoff)
        has_come = self.link_arrivals < cutoff
        weights = None
        if events.weights is not None:
            sums = np.bincount(self.event_links[:cutoff], events.weights, len(self.links))
            weights = sums[has_come].astype(float)
        return replace(
            self,
            links=self.links.compress(has_come, axis=0),
            newcomers=self.node_arrivals >= cutoff,
            weights=weights,
            events=events,
        )

    def with_links(self, pairs: Pairs, weights: Floats | None = None) -> Self:
        """Add links, which need weights if and only if the graph has them.

        Raises:
            ValueError: If the graph has times or weights that the new links lack. Add them to a
                `view` without those.
        """
        if self.events is not None or (weights is None) != (self.weights is None):
            raise ValueError("new links must have the columns that the graph has")
        if weights is not None and self.weights is not None:
            weights = np.concatenate([self.weights, weights])
        return self.on_same_nodes(np.concatenate([self.links, pairs]), weights)

    def without(self, positions: Ints) -> Self:
        """Remove the links at these positions of `links`, with their weights and their events."""
        kept = np.ones(len(self.links), bool)
        kept[positions] = False
        return replace(
            self,
            links=self.links.compress(kept, axis=0),
            weights=self.weights_at(kept),
            events=None if self.events is None else self.events.take(kept[self.event_links]),
        )

    def without_nodes(self, hidden: Array) -> Self:
        """Remove every link of the nodes that a [nodes] mask marks, which makes them newcomers."""
        remaining = self.without(np.flatnonzero(hidden[self.nodes_of(self.links)].any(axis=1)))
        return replace(remaining, newcomers=hidden | self.is_newcomer)

    def induced(self, nodes: Ints) -> Self:
        """Keep these ascending nodes and the links among them, and renumber them from 0."""
        numbers = np.full(self.num_nodes, -1)
        numbers[nodes] = np.arange(len(nodes))
        is_outer = numbers[self.nodes_of(self.links)].min(axis=1) < 0
        inner = self.without(np.flatnonzero(is_outer))
        events = inner.events
        if events is not None:
            pairs = self.renumbered(events.pairs, numbers, len(nodes)).astype(np.int64)
            events = replace(events, pairs=pairs)
        return replace(
            inner,
            node_types=tuple(
                range(*nodes.searchsorted([each.start, each.stop])) for each in self.node_types
            ),
            links=np.asarray(self.renumbered(inner.links, numbers, len(nodes)), np.int64),
            features=None if self.features is None else self.features[nodes],
            newcomers=None if self.newcomers is None else self.newcomers[nodes],
            events=events,
            labelled_negatives=self.labelled_negatives and self.labelled_negatives.induced(nodes),
        )

    def view(
        self,
        *,
        direction: bool = False,
        weights: bool = False,
        time: bool = False,
        relations: bool = False,
    ) -> "Graph":
        """Return the graph with only what is asked for. With nothing, that is the simple view."""
        graph = self if time or self.events is None else self._timeless
        graph = graph if weights or self.weights is None else graph._unweighted
        return graph if direction or not self.directed else graph._undirected

    def merged(self, names: Sequence[str] = ()) -> "Graph":
        """Give the links of the named relations without their types. Here they have none."""
        return self

    @property
    def links_alone(self) -> "Graph":
        """The same links, with any direction and relations, but without weights and times."""
        return self.view(direction=True, relations=True)

    @property
    def reversed(self) -> "Graph":
        """The graph with every link and every event turned round, if it is directed."""
        return self._reversed if self.directed else self

    # The nodes

    @property
    def num_nodes(self) -> int:
        return self.node_types[-1].stop

    @property
    def sources(self) -> range:
        """The nodes that a link can start at: all of them, unless the graph is bipartite."""
        return self.node_types[self.relation.source_type]

    @property
    def targets(self) -> range:
        """The nodes that a link can end at: all of them, unless the graph is bipartite."""
        return self.node_types[self.relation.target_type]

    def is_source(self, nodes: Ints) -> Array:
        """Say of each node whether it is of the type that links start from."""
        return np.asarray((nodes >= self.sources.start) & (nodes < self.sources.stop))

    def is_target(self, nodes: Ints) -> Array:
        """Say of each node whether it is of the type that links lead to."""
        return np.asarray((nodes >= self.targets.start) & (nodes < self.targets.stop))

    def opposite_side(self, node: int) -> range:
        """Give the targets for a source, and the sources for a target."""
        # A range would search for a NumPy integer one element at a time.
        return self.targets if int(node) in self.sources else self.sources

    @cached_property
    def is_newcomer(self) -> Array:
        """[nodes] whether each node has yet to join the graph."""
        return np.zeros(self.num_nodes, bool) if self.newcomers is None else self.newcomers

    # Queries. A query asks for a node's partners. Here it has the number of its node, but in a
    # typed graph it also names a relation. A pair's first number is a query, and its second a node.

    @property
    def relation_names(self) -> tuple[str, ...]:
        """The names of the links' types, of which this graph has none."""
        return ()

    @property
    def num_queries(self) -> int:
        """One more than the highest number that a query can have."""
        return self.num_nodes

    def nodes_of(self, numbers: Ints) -> Array:
        """Give the node of each query. A node stays as it is, so pairs become pairs of nodes."""
        return numbers

    def relations_of(self, queries: Ints) -> Ints:
        """Give the number of each query's relation, or -1 for none."""
        return np.full(queries.shape, -1)

    def turned(self, pairs: Ints) -> Pairs:
        """Swap the two ends of each of [..., 2] pairs, as if it were asked from its other end."""
        return np.asarray(pairs[..., ::-1], np.int64)

    @property
    def is_asked_from_both_ends(self) -> bool:
        """Whether a held-out link is sought from each end, as it is if the ends are alike."""
        return not self.has_roles

    def is_of_relations(self, pairs: Pairs, names: Sequence[str]) -> Array:
        """Say of each pair whether it has one of the named relations. Here all count as such."""
        return np.ones(len(pairs), bool)

    def queries_about(self, nodes: Ints, names: Sequence[str], inward: bool = False) -> Ints:
        """Give [nodes, queries] all that can be asked about each node, which here is one thing."""
        return nodes[:, None]

    def usual_queries(self, nodes: Ints, names: Sequence[str], inward: bool = False) -> Ints:
        """Give those of `queries_about` that are worth asking unprompted, and -1 for the others."""
        return nodes[:, None]

    def renumbered(self, numbers: Ints, new_nodes: Ints, num_nodes: int) -> Ints:
        """Write nodes, queries or pairs for a graph of `num_nodes` that numbers them anew."""
        return np.asarray(new_nodes[numbers])

    @cached_property
    def partner_pools(self) -> Array:
        """[pools, nodes] masks of the sets from which partners come: sources, and targets."""
        nodes = np.arange(self.num_nodes)
        return np.stack([self.is_source(nodes), self.is_target(nodes)])

    def pool_of(self, queries: Ints) -> Ints:
        """Say in which of the `partner_pools` the answers to each query are."""
        return self.is_source(queries).view(np.uint8)

    def may_loop(self, queries: Ints) -> Array:
        """Say of each query whether its own node can be an answer. Here it never can."""
        return np.zeros(queries.shape, bool)

    # The links

    @property
    def directed(self) -> bool:
        return self.relation.directed

    @property
    def bipartite(self) -> bool:
        """Whether the links join two different types of node, such as users and items."""
        return self.relation.source_type != self.relation.target_type

    @property
    def has_roles(self) -> bool:
        """Whether a link's two ends play different roles, by direction or by their types."""
        return self.directed or self.bipartite

    def oriented(self, pairs: Ints) -> Pairs:
        """Write pairs as `links` would have them: the smaller end first, unless directed."""
        return np.ascontiguousarray(pairs, np.int64) if self.directed else canonical(pairs)

    def positions(self, pairs: Ints) -> Ints:
        """Find where each of [..., 2] pairs stands in `links`, or -1 if it is no link."""
        keys = self._keys(pairs)
        places = search(self._link_keys, keys)
        return np.where(self._link_keys[places] == keys, places, -1)

    def has_links(self, pairs: Ints) -> Array:
        """Say of each of [..., 2] pairs whether it is a link."""
        return np.asarray(self.positions(pairs) >= 0)

    def weights_at(self, positions: Array) -> Floats | None:
        """Take the weights of the links at these positions, if the graph has weights."""
        return None if self.weights is None else self.weights[positions]

    @cached_property
    def relative_weights(self) -> Floats:
        """[links] the weights relative to their mean, and never below 0. Without any, all are 1."""
        weights = np.ones(len(self.links)) if self.weights is None else self.weights.clip(0)
        return (weights / weights.mean() if weights.any() else weights).astype(np.float32)

    # Degrees and sparse matrices

    @cached_property
    def degrees(self) -> Ints:
        """[nodes] how many neighbours each node has, whichever way the links point."""
        return np.bincount(self.view(weights=True).links.ravel(), minlength=self.num_nodes)

    @cached_property
    def out_degrees(self) -> Ints:
        """[nodes] how many links leave each node. Without direction, these are the `degrees`."""
        return self.outgoing.sizes if self.directed else self.degrees

    @property
    def in_degrees(self) -> Ints:
        """[nodes] how many links reach each node. Without direction, these are the `degrees`."""
        return self.incoming.sizes if self.directed else self.degrees

    @cached_property
    def out_strengths(self) -> Floats:
        """[nodes] the sum of the relative weights of the links that leave each node."""
        if self.weights is None:
            return self.out_degrees.astype(np.float64)
        return np.asarray(self.outgoing.to_scipy().sum(axis=1), np.float64)

    @cached_property
    def adjacency(self) -> Adjacency:
        """The symmetric matrix of the simple view, with each row in ascending order."""
        links = self.view(weights=True).links
        matrix = _symmetric_matrix(self.num_nodes, links, np.ones(len(links), bool))
        return Adjacency(matrix.indptr, matrix.indices)

    @cached_property
    def outgoing(self) -> Csr:
        """The matrix whose row u has the links u→v, in ascending order.

        Its weights are relative to their mean and never below 0. Without weights, they are all 1.
        """
        if self.weights is None and not self.directed:
            indptr, indices = self.adjacency
            return Csr(indptr, indices, np.ones(len(indices), np.float32))
        relative = self.relative_weights
        if not self.directed:
            return _symmetric_matrix(self.num_nodes, self.links, relative)
        indptr = np.searchsorted(self.links[:, 0], np.arange(self.num_nodes + 1))
        return Csr(indptr, self.links[:, 1].astype(np.int32), relative)

    @property
    def incoming(self) -> Csr:
        """The transpose of `outgoing`: row v has the links u→v."""
        if not self.directed:
            return self.outgoing
        return self.view(direction=True, weights=True).reversed.outgoing

    # Time

    @property
    def timeline(self) -> Events:
        """The events of a graph that must have times. Any other graph raises an InputError."""
        if self.events is None:
            raise InputError(
                "this model needs links with times. In a file of your own, name their column "
                "with --time."
            )
        return self.events

    @cached_property
    def event_links(self) -> Ints:
        """[events] the position in `links` of each event's pair."""
        return search(self._link_keys, self._keys(self.timeline.pairs))

    @cached_property
    def link_arrivals(self) -> Ints:
        """[links] the position of each link's first event."""
        first = np.full(len(self.links), NEVER)
        np.minimum.at(first, self.event_links, np.arange(len(self.timeline)))
        return first

    @cached_property
    def node_arrivals(self) -> Ints:
        """[nodes] the position of each node's first event, or NEVER if it has none."""
        first = np.full(self.num_nodes, NEVER)
        np.minimum.at(first, self.nodes_of(self.links).ravel(), np.repeat(self.link_arrivals, 2))
        return first

    # The views are cached, so that each computes its own matrices only once.

    @cached_property
    def _timeless(self) -> "Graph":
        """The same graph without its events."""
        return replace(self, events=None)

    @cached_property
    def _unweighted(self) -> "Graph":
        """The same graph without weights on its links and events."""
        events = None if self.events is None else replace(self.events, weights=None)
        return replace(self, weights=None, events=events)

    @cached_property
    def _undirected(self) -> "Graph":
        """The same graph without direction, in which a link and its reverse are one link."""
        nodes = replace(self, relation=replace(self.relation, directed=False))
        merged = nodes.on_same_nodes(self.links, self.weights)
        if self.events is None:
            return merged
        return replace(merged, events=replace(self.events, pairs=canonical(self.events.pairs)))

    @cached_property
    def _reversed(self) -> "Graph":
        """The same graph with every link and event turned round."""
        turned = self.on_same_nodes(self.links[:, ::-1], self.weights)
        if (events := self.events) is None:
            return turned
        events = Events.in_order(events.pairs[:, ::-1], events.times, events.weights)
        return replace(turned, events=events)

    @cached_property
    def _link_keys(self) -> Ints:
        """The key of each link, and one last key that is larger than any pair's."""
        return np.append(self._keys(self.links), self.num_queries * self.num_nodes)

    def _keys(self, pairs: Ints) -> Ints:
        """Give each pair one number, such that the numbers are in the order of `links`."""
        first = pairs[..., 0]
        second = pairs[..., 1]
        if not self.directed:
            first, second = np.minimum(first, second), np.maximum(first, second)
        keys: Ints = np.multiply(first, self.num_nodes, dtype=np.int64)
        keys += second
        return keys


def canonical(pairs: Ints) -> Pairs:
    """Write each pair with its smaller end first."""
    first, second = np.asarray(pairs, np.int64).reshape(-1, 2).T
    return np.column_stack([np.minimum(first, second), np.maximum(first, second)])


def _symmetric_matrix(num_nodes: int, links: Pairs, values: Array) -> Csr:
    """Make the symmetric matrix that has these values at both entries of each undirected link."""
    from scipy.sparse import csr_array  # slow to import, and reports never need it

    low, high = links.T
    rows = np.concatenate([high, low], dtype=np.int32)
    columns = np.concatenate([low, high], dtype=np.int32)
    matrix = csr_array((np.tile(values, 2), (rows, columns)), (num_nodes, num_nodes))
    return Csr(matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32), matrix.data)
