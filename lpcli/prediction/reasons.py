"""What speaks for a pair, in plain words and the user's own ids."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.features.content import row_dots, unit_features
from lpcli.graph.csr import Csr
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.neighbours import common_neighbour_sums
from lpcli.prediction.evidence import Evidence
from lpcli.prediction.path_reasons import path_reasons
from lpcli.prediction.reason import Reason
from lpcli.tasks.dataset import Dataset
from lpcli.wording import plural, some

MOST_REASONS = 3

_PARTNERS_COMPARED = 256  # of one node, in the search for the most similar one
_LEAST_LINK_COSINE = 0.1
_LEAST_ATTRIBUTE_COSINE = 0.25
_POPULAR_SHARE = 0.05  # of the targets, by their number of links
_RECENT_SHARE = 0.05  # of the events


class _BestMatches(NamedTuple):
    """For each pair, the most similar node that was found, and its cosine; 0 if none was."""

    nodes: Ints
    cosines: Floats


def gather_reasons(dataset: Dataset, pairs: Pairs, evidence: list[Evidence]) -> list[list[Reason]]:
    """Give each pair its few strongest reasons, or its distance if nothing else speaks for it.

    In a typed graph the pair's paths come first. The other reasons ignore the links' types.
    """
    graph = dataset.graph
    by_paths: list[list[Reason]] = [[]] * len(pairs)
    if isinstance(graph, TypedGraph):
        by_paths = path_reasons(graph, dataset.names, pairs)
    finder = _ReasonFinder(dataset, np.asarray(graph.nodes_of(pairs), np.int64), evidence)
    strongest_first = [
        finder.earlier_contact,
        finder.shared_neighbours,
        finder.similar_partner,
        finder.similar_attributes,
        finder.linked_look_alike,
        finder.recent_activity,
        finder.popular_target,
    ]
    all_reasons = []
    for index in range(len(pairs)):
        found = [find(index) for find in strongest_first]
        reasons = [*by_paths[index], *filter(None, found)]
        all_reasons.append(reasons[:MOST_REASONS] or [finder.distance(index)])
    return all_reasons


class _ReasonFinder:
    """Finds the reasons for a list of pairs, with one method for each kind of reason.

    A method takes the index of a pair, and returns None if its reason does not hold. What it needs
    is computed for all the pairs at once, when it is first asked for.
    """

    def __init__(self, dataset: Dataset, pairs: Pairs, evidence: list[Evidence]) -> None:
        """Keep the pairs that are to be explained. No reason is computed yet.

        Args:
            pairs: [pairs, 2] node numbers in the dataset's graph.
            evidence: The neighbourhood statistics of each pair, in the same order.
        """
        self._dataset = dataset
        self._graph = dataset.graph.merged()
        self._ids = dataset.names.ids
        self._pairs = pairs
        self._evidence = evidence

    def earlier_contact(self, index: int) -> Reason | None:
        """Give the reason that the pair was linked before, or that its reverse is a link."""
        source, target = self._names(index)
        link, reverse_link = self._link_positions[index]
        if link >= 0 and self._dataset.own.order_is_random:
            rows = plural(int(self._rows_of_links[link]), "row")
            return Reason("contact", f"{source} and {target} are already linked, by {rows}.")
        if link >= 0 and self._graph.events:
            ago = self._ago(self._last_event_of_links[link])
            return Reason("contact", f"{source} and {target} were last linked {ago}.")
        if reverse_link >= 0 and self._graph.directed:
            text = f"{target} already links to {source}"
            if self._dataset.has_times:
                text += f", and last did so {self._ago(self._last_event_of_links[reverse_link])}"
            return Reason("contact", f"{text}.")
        return None

    def shared_neighbours(self, index: int) -> Reason | None:
        """Give the reason that the two nodes have common neighbours, and name some."""
        via = self._evidence[index].via
        if not via:
            return None
        text = f"{self._both(index)} share {plural(len(via), 'neighbour')}: {some(via)}"
        text += "" if text.endswith("…") else "."
        return Reason("shared", text, tuple(via[:5]))

    def similar_partner(self, index: int) -> Reason | None:
        """Give the reason that the source has a partner whose links are like the target's."""
        if self._similar_partners.cosines[index] < _LEAST_LINK_COSINE:
            return None
        name = self._ids[self._similar_partners.nodes[index]]
        source, target = self._names(index)
        text = f"{target} resembles {name}, which is already linked to {source}."
        return Reason("similar", text, (name,))

    def similar_attributes(self, index: int) -> Reason | None:
        """Give the reason that the two nodes have similar attributes."""
        if self._graph.features is None:
            return None
        cosine = self._attribute_cosines[index]
        if cosine < _LEAST_ATTRIBUTE_COSINE:
            return None
        text = f"{self._both(index)} have similar attributes (cosine {cosine:.2f})."
        return Reason("attributes", text)

    def linked_look_alike(self, index: int) -> Reason | None:
        """Give the reason that the target has a partner whose attributes are like the source's."""
        if self._graph.features is None:
            return None
        if self._look_alikes.cosines[index] < _LEAST_ATTRIBUTE_COSINE:
            return None
        name = self._ids[self._look_alikes.nodes[index]]
        source, target = self._names(index)
        text = f"{target} is linked to {name}, whose attributes are like those of {source}."
        return Reason("look-alike", text, (name,))

    def recent_activity(self, index: int) -> Reason | None:
        """Give the reason that both nodes take part in the graph's latest events."""
        events = self._graph.events
        if not (events and self._dataset.has_times):
            return None
        earlier = self._last_event_of_nodes[self._pairs[index]].min()
        if earlier < (1 - _RECENT_SHARE) * (len(events) - 1):
            return None
        text = f"{self._both(index)} were both active lately, the earlier {self._ago(earlier)}."
        return Reason("active", text)

    def popular_target(self, index: int) -> Reason | None:
        """Give the reason that the target is among the nodes with the most links."""
        degree = int(self._graph.in_degrees[self._pairs[index, 1]])
        if degree <= self._popularity_threshold:
            return None
        source, target = self._names(index)
        links = plural(degree, "link")
        return Reason("popular", f"{target} would be a popular partner for {source}, with {links}.")

    def distance(self, index: int) -> Reason:
        """Say how many steps apart the two nodes are, which can be said of any pair."""
        facts = self._evidence[index]
        if facts.distance is None:
            return Reason("paths", f"No path joins {self._both(index)}.")
        steps = plural(facts.distance, "step")
        paths = plural(facts.paths, "path")
        return Reason("paths", f"{self._both(index)} are {steps} apart, by {paths}.")

    def _names(self, index: int) -> tuple[str, str]:
        """Give the ids of a pair's source and target."""
        source, target = self._pairs[index]
        return self._ids[source], self._ids[target]

    def _both(self, index: int) -> str:
        """Name a pair's two nodes, as "a and b"."""
        return " and ".join(self._names(index))

    def _ago(self, event: int) -> str:
        """Say how long before the graph's latest event this event happened."""
        times = self._graph.timeline.times
        age = times[-1] - times[event]
        if not age:
            return "at the latest time"
        return f"{self._dataset.clock.describe_span(age)} ago"

    @cached_property
    def _link_positions(self) -> Ints:
        """[pairs, 2] where each pair and its reverse stand among the graph's links, or -1."""
        both_ways = np.stack([self._pairs, self._pairs[:, ::-1]], axis=1)
        return self._graph.positions(both_ways)

    @cached_property
    def _rows_of_links(self) -> Ints:
        """The number of each link's events."""
        return np.bincount(self._graph.event_links)

    @cached_property
    def _last_event_of_links(self) -> Ints:
        """The number of each link's latest event."""
        last = np.zeros(len(self._graph.links), np.int64)
        np.maximum.at(last, self._graph.event_links, np.arange(len(self._graph.timeline)))
        return last

    @cached_property
    def _last_event_of_nodes(self) -> Ints:
        """The number of each node's latest event, or -1 if it has none."""
        last = np.full(self._graph.num_nodes, -1)
        np.maximum.at(last, self._graph.links.ravel(), np.repeat(self._last_event_of_links, 2))
        return last

    @cached_property
    def _popularity_threshold(self) -> float:
        """The in-degree above which a target counts as popular."""
        degrees = self._graph.in_degrees[self._graph.targets.start :]
        return float(np.quantile(degrees, 1 - _POPULAR_SHARE))

    @cached_property
    def _similar_partners(self) -> _BestMatches:
        """For each pair, the source's partner whose links are most like the target's links."""
        undirected = self._graph.view()
        degrees = undirected.degrees.clip(1)
        ones = np.ones(undirected.num_nodes)

        def link_cosines(pairs: Pairs) -> Floats:
            """Compute the cosine between the neighbour sets of each pair's two nodes."""
            shared = common_neighbour_sums(*undirected.adjacency, pairs, ones)
            return np.asarray(shared / np.sqrt(degrees[pairs].prod(axis=1)))

        return _most_similar_partners(Csr(*self._graph.outgoing), self._pairs, link_cosines)

    @cached_property
    def _unit_features(self) -> Floats:
        """The nodes' features, each row scaled to length one."""
        return unit_features(self._graph.features)  # type: ignore[no-any-return]

    @cached_property
    def _attribute_cosines(self) -> Floats:
        """The cosine between the features of each pair's two nodes."""
        return row_dots(self._unit_features, self._pairs)

    @cached_property
    def _look_alikes(self) -> _BestMatches:
        """For each pair, the target's partner whose attributes are most like the source's."""
        return _most_similar_partners(
            Csr(*self._graph.incoming),
            self._pairs[:, ::-1],
            lambda pairs: row_dots(self._unit_features, pairs),
        )


def _most_similar_partners(
    partners: Csr, pairs: Pairs, similarity: Callable[[Pairs], Floats]
) -> _BestMatches:
    """For each pair (u, v), find the partner of u that is most similar to v, other than v."""
    counts = np.minimum(partners.sizes[pairs[:, 0]], _PARTNERS_COMPARED)
    owners = np.repeat(np.arange(len(pairs)), counts)
    offsets = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    entries = partners.indptr[pairs[owners, 0]] + offsets
    compared = np.column_stack([partners.indices[entries], pairs[owners, 1]]).astype(np.int64)
    values = np.where(compared[:, 0] == compared[:, 1], 0, similarity(compared))

    # Of several assignments to one place the last stays, which in this order is the largest.
    order = np.argsort(values, kind="stable")
    best = _BestMatches(nodes=np.zeros(len(pairs), np.int64), cosines=np.zeros(len(pairs)))
    best.nodes[owners[order]] = compared[order, 0]
    best.cosines[owners[order]] = values[order]
    return best
