"""Splitting a training graph again by its task's rule, to give a model queries with known answers.

Each rule in `splits` puts its counterpart from here into the task's `TaskRules`. The positives of a
training query are hidden from its input, because they are masked or lie in its future.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs, distinct
from lpcli.graph.graph import Graph

_MOST_ROUNDS_OF_FOLDS = 8
_MOST_QUERY_NODES = 40_000
_IDLE_RATE = 0.1  # how often a node without a positive is asked about, relative to one with

_NEWCOMER_SHARE = 0.15  # of the nodes, if newcomers are what a model is trained for
_INCIDENTAL_NEWCOMER_SHARE = 0.03  # if it only has to serve them too

_MOST_PERIODS = 12
_MOST_FORECAST_QUERIES = 20_000
_CUTOFFS_PER_PERIOD = 2
_EARLIEST_CUTOFF = 0.25  # as a share of the events

_MOST_STREAM_QUERIES = 40_000
_EARLIEST_STREAM_QUERY = 0.15  # as a share of the events


@dataclass(frozen=True)
class TrainingBudget:
    """How much a model wants to train on.

    Attributes:
        folds: Into how many parts the links are cut, where links are masked.
        min_positives: With fewer links than this, the folds are drawn several times.
        max_positives: About the most positives to train on.
        serves_newcomers: Whether the model can score nodes without links, and should meet some.
    """

    folds: int
    min_positives: int
    max_positives: int
    serves_newcomers: bool = False

    def count_positives(self, train: Graph) -> int:
        """Count the links that `link_folds` hands out as positives, over all its rounds."""
        rounds = min(max(round(self.min_positives / len(train.links)), 1), _MOST_ROUNDS_OF_FOLDS)
        return min(rounds * len(train.links), self.max_positives)


class TrainingQueries(NamedTuple):
    """Some nodes whose partners a model should learn to rank, with the true partners.

    Attributes:
        graph: The model's input, which has the positives only after the cutoffs, if at all.
        nodes: [queries] the nodes that are asked about.
        cutoffs: [queries] how many of the graph's events each may see. None allows all of them.
        positives: [positives, 2] a position in `nodes`, and a true partner of that node.
        sample_weights: [queries] how many queries like it each one stands for.
    """

    graph: Graph
    nodes: Ints
    cutoffs: Ints | None
    positives: Pairs
    sample_weights: Ints


@dataclass(frozen=True)
class Resplit(ABC):
    """A rule for hiding part of a training graph, in the way that its task hid the test links.

    Attributes:
        target_relations: In a typed graph, the only relations to ask about, if any are named.
    """

    target_relations: tuple[str, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def training_queries(
        self, train: Graph, budget: TrainingBudget, random: RandomState
    ) -> Iterator[TrainingQueries]:
        """Yield sets of queries about `train`. Each set is drawn only when it is asked for."""

    @property
    def _without_times(self) -> "LinkFolds":
        """The rule that stands in for one by time, on a view of the graph without times."""
        return LinkFolds(target_relations=self.target_relations)

    def _as_asked(self, graph: Graph, links: Pairs) -> Pairs:
        """Write the links of the target relations as queries and answers, from each asked end."""
        links = links[graph.is_of_relations(links, self.target_relations)]
        if graph.is_asked_from_both_ends:
            return np.concatenate([links, graph.turned(links)])
        return links

    def _sample_queries(
        self, graph: Graph, positives: Pairs, rate: float, random: RandomState
    ) -> TrainingQueries:
        """Choose the queries to ask, on an input that is the same for all of them.

        Those of linked sources without a positive are included at a lower rate, and with a higher
        weight. Without them a model could not learn to compare the scores of two nodes.

        Args:
            graph: The input graph, from which the positives are hidden.
            positives: [links, 2] hidden links, as a query and its answer.
            rate: The share of the queries with a positive to keep.
        """
        sources = graph.sources.start + np.flatnonzero(graph.degrees[: graph.sources.stop])
        usual = graph.usual_queries(sources, self.target_relations)
        usual = usual[usual >= 0]
        # However many relations there are, the idle queries are as few as on an untyped graph.
        idle_rate = _IDLE_RATE * min(max(len(sources), 1) / max(len(usual), 1), 1)
        pool = distinct(np.concatenate([usual, positives[:, 0]]))
        has_positive = np.isin(pool, positives[:, 0])
        is_chosen = random.rand(len(pool)) < min(rate, 1) * np.where(has_positive, 1, idle_rate)
        nodes = pool[is_chosen]

        positives = positives[np.isin(positives[:, 0], nodes)]
        positives = np.column_stack([nodes.searchsorted(positives[:, 0]), positives[:, 1]])
        sample_weights = np.where(has_positive[is_chosen], 1, round(1 / idle_rate))
        return TrainingQueries(graph, nodes, None, positives, sample_weights)


@dataclass(frozen=True)
class LinkFolds(Resplit):
    """Masks one fold of the links at a time, and asks the nodes for their masked links.

    For a model that serves newcomers, it also hides a few nodes whole in each fold.
    """

    def training_queries(
        self, train: Graph, budget: TrainingBudget, random: RandomState
    ) -> Iterator[TrainingQueries]:
        """Yield a set of queries for each random fold of the links, on `train` without that fold.

        The positives are the fold's links, and those of any nodes that it hides whole. It stops
        when the budget's positives are drawn, or when enough nodes have been asked about.
        """
        hidden_share = self.hidden_node_share(budget)
        # A link is the positive of both its ends, and each brings a whole list of negatives.
        budget = replace(budget, min_positives=budget.min_positives // 4 + 1)
        num_asked = 0
        for fold in link_folds(train, budget, random):
            graph = train.without(fold.masked)
            positives = self._as_asked(train, train.links[fold.masked])
            if hidden_share:
                graph, newcomer_links = hide_nodes(graph, random, hidden_share)
                newcomer_links = newcomer_links[
                    train.is_of_relations(newcomer_links, self.target_relations)
                ]
                is_from_newcomer = graph.is_newcomer[graph.nodes_of(positives[:, 0])]
                positives = np.concatenate([positives[~is_from_newcomer], newcomer_links])
            if len(graph.links):
                rate = len(fold.positives) / len(fold.masked)
                queries = self._sample_queries(graph, positives, rate, random)
                yield queries
                num_asked += len(queries.nodes)
                if num_asked + len(queries.nodes) / 2 >= _MOST_QUERY_NODES:
                    return  # another fold would overshoot by more than this falls short

    def hidden_node_share(self, budget: TrainingBudget) -> float:
        """Give the share of the nodes that each fold hides whole."""
        return _INCIDENTAL_NEWCOMER_SHARE if budget.serves_newcomers else 0.0


@dataclass(frozen=True)
class HiddenNodes(LinkFolds):
    """Hides many nodes whole in each fold of the links, and asks for those newcomers' links too."""

    def hidden_node_share(self, budget: TrainingBudget) -> float:
        """Give the larger share of nodes to hide in training for newcomers, whatever the budget."""
        return _NEWCOMER_SHARE


@dataclass(frozen=True)
class EarlierPeriods(Resplit):
    """Goes back to earlier cutoffs, and asks at each for a forecast of the period after it.

    The periods overlap by half. A view of the graph without times gets `LinkFolds` instead.

    Attributes:
        period: The number of events in a period, which is that of the task's validation.
        repeats: Whether an event counts also between nodes that are linked already.
    """

    period: int
    repeats: bool

    def training_queries(
        self, train: Graph, budget: TrainingBudget, random: RandomState
    ) -> Iterator[TrainingQueries]:
        """Yield a set of queries for each of several earlier cutoffs, in the order of time.

        Its positives are the links of the period after the cutoff, and its input is the events
        before it. If `train` has no times, the queries are those of `LinkFolds`.
        """
        if train.events is None:
            yield from self._without_times.training_queries(train, budget, random)
            return
        period = int(np.clip(self.period, 1, max(len(train.events) // 3, 1)))
        num_periods = max(budget.max_positives // period, 2)
        cutoffs = _period_cutoffs(train, period)[-num_periods:]
        for cutoff in cutoffs.tolist():
            so_far = train.before(cutoff)
            positives = self._as_asked(train, self._links_of_period(train, cutoff, period))
            positives = positives[so_far.degrees[train.nodes_of(positives[:, 0])] > 0]
            num_with_positive = len(np.unique(positives[:, 0]))
            num_queries = num_with_positive + _IDLE_RATE * np.count_nonzero(so_far.degrees)
            rate = _MOST_FORECAST_QUERIES / len(cutoffs) / num_queries
            queries = self._sample_queries(so_far, positives, rate, random)
            yield queries._replace(graph=train, cutoffs=np.full(len(queries.nodes), cutoff))

    def _links_of_period(self, train: Graph, cutoff: int, period: int) -> Pairs:
        """List the distinct links that count among the `period` events after a cutoff.

        The period has at least all the events of its first time.
        """
        times = train.timeline.times
        end_of_first_time = int(times.searchsorted(times[cutoff], "right"))
        stop = min(max(cutoff + period, end_of_first_time), len(times))
        positions = counted_events(train, np.arange(cutoff, stop), self.repeats)
        return train.links[np.unique(train.event_links[positions])]


@dataclass(frozen=True)
class EarlierEvents(Resplit):
    """Samples training events, and asks for each as a stream would have, under its own cutoff.

    A view of the graph without times gets `LinkFolds` instead.

    Attributes:
        update: How many events join the input at a time.
        repeats: Whether an event counts also between nodes that are linked already.
    """

    update: int
    repeats: bool

    def training_queries(
        self, train: Graph, budget: TrainingBudget, random: RandomState
    ) -> Iterator[TrainingQueries]:
        """Yield one set of sampled queries, each for a node's partners at one time in `train`.

        Each has its own cutoff, at the events that a stream would have shown by then. The earliest
        events are only input. If `train` has no times, the queries are those of `LinkFolds`.
        """
        events = train.events
        if events is None:
            yield from self._without_times.training_queries(train, budget, random)
            return
        earliest = np.array(int(_EARLIEST_STREAM_QUERY * len(events)))
        start = max(int(events.count_earlier(earliest)), 1)
        positions: Ints = np.arange(start, len(events))
        positions = positions[events.count_earlier(positions) >= start]
        positions = counted_events(train, positions, self.repeats)
        positions = positions[train.is_of_relations(events.pairs[positions], self.target_relations)]
        pairs = self._as_asked(train, events.pairs[positions])
        positions = np.resize(positions, len(pairs))  # the event of each of the pairs

        # A query is one node at one time, as in the evaluation.
        keys = events.count_earlier(positions) * train.num_queries + pairs[:, 0]
        _, first_pairs, pair_queries = np.unique(keys, return_index=True, return_inverse=True)
        num_chosen = min(_MOST_STREAM_QUERIES, budget.max_positives)
        chosen = np.sort(random.permutation(len(first_pairs))[:num_chosen])
        is_kept = np.isin(pair_queries, chosen)
        query_positions = chosen.searchsorted(pair_queries[is_kept])
        yield TrainingQueries(
            train,
            nodes=pairs[first_pairs[chosen], 0],
            cutoffs=events.count_visible(positions[first_pairs[chosen]], start, self.update),
            positives=np.column_stack([query_positions, pairs[is_kept, 1]]),
            sample_weights=np.ones(len(chosen), int),
        )


class LinkFold(NamedTuple):
    """One part of a training graph's links, to be masked together.

    Attributes:
        masked: The positions of the part's links in `train.links`.
        positives: [links, 2] those of them to train on. They are all, until the budget runs out.
    """

    masked: Ints
    positives: Pairs


def link_folds(train: Graph, budget: TrainingBudget, random: RandomState) -> Iterator[LinkFold]:
    """Cut the links into random folds, again and again, until the budget's positives are drawn.

    On a graph without a whole fold, a link looks exactly like a missing one. Masking only a pair's
    own link would not do: a hub's degree, one short, would give its links away.
    """
    remaining = budget.count_positives(train)
    num_folds = min(budget.folds, len(train.links))
    parts: list[Ints] = []
    while remaining:
        if not parts:
            parts = np.array_split(random.permutation(len(train.links)), num_folds)
        masked = parts.pop()
        positives = train.links[masked[:remaining]]
        remaining -= len(positives)
        yield LinkFold(masked, positives)


def hide_nodes(
    train: Graph, random: RandomState, share: float = _NEWCOMER_SHARE
) -> tuple[Graph, Pairs]:
    """Make newcomers of a random share of the linked nodes.

    Returns:
        The graph without their links, and [links, 2] those of these links that lead from a
        newcomer to a node that still has a link.
    """
    nodes = np.flatnonzero(train.degrees)
    is_hidden = np.zeros(train.num_nodes, bool)
    is_hidden[random.permutation(nodes)[: math.ceil(share * len(nodes))]] = True
    graph = train.without_nodes(is_hidden)
    pairs = train.links
    if train.is_asked_from_both_ends or not train.directed:
        pairs = np.concatenate([pairs, train.turned(pairs)])
    is_from_hidden = is_hidden[train.nodes_of(pairs[:, 0])]
    return graph, pairs[is_from_hidden & (graph.degrees[pairs[:, 1]] > 0)]


def counted_events(graph: Graph, positions: Ints, repeats: bool) -> Ints:
    """Keep the positions of the events that count: all with `repeats`, else each link's first."""
    if repeats:
        return positions
    return np.asarray(positions[graph.link_arrivals[graph.event_links[positions]] == positions])


def _period_cutoffs(train: Graph, period: int) -> Ints:
    """List the event positions, in ascending order, at which training periods begin.

    Each period has `period` events. The last ends with the training graph, and each earlier one
    begins part of a period before the next. Events of one time are never parted.
    """
    events = train.timeline
    stride = max(period // _CUTOFFS_PER_PERIOD, 1)
    positions = len(events) - period - np.arange(_MOST_PERIODS) * stride
    positions = positions[positions >= _EARLIEST_CUTOFF * len(events)]
    cutoffs = np.unique(events.count_earlier(positions))
    if not cutoffs.any():  # every such period would begin within the first time
        cutoffs = events.count_earlier(np.array([len(events) - 1]))
    return np.asarray(cutoffs[cutoffs > 0])
