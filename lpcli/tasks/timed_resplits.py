"""Splitting a training graph again by time, so that the answers to a query lie in its future."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.graph.graph import Graph
from lpcli.tasks.resplits import IDLE_RATE, Resplit, TrainingBudget, TrainingQueries

_MOST_PERIODS = 12
_MOST_FORECAST_QUERIES = 20_000
_CUTOFFS_PER_PERIOD = 2
_EARLIEST_CUTOFF = 0.25  # as a share of the events

_MOST_STREAM_QUERIES = 40_000
_EARLIEST_STREAM_QUERY = 0.15  # as a share of the events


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
            num_queries = num_with_positive + IDLE_RATE * np.count_nonzero(so_far.degrees)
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
