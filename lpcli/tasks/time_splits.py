"""The rules for holding out the latest events of a graph with times."""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints
from lpcli.errors import InputError
from lpcli.graph.events import Cutoffs
from lpcli.graph.graph import Graph
from lpcli.graph.spans import spell_out
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.queries import Queries
from lpcli.tasks.resplits import Resplit
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.splits import Split, part_sizes_of, spell_shares
from lpcli.tasks.task import Task
from lpcli.tasks.timed_resplits import EarlierEvents, EarlierPeriods, counted_events
from lpcli.wording import plural


@dataclass(frozen=True)
class LatestEvents(Split):
    """Holds out the latest events. Those of one time stay together, so the sizes are approximate.

    Attributes:
        percentages: The parts' shares of the events that count.
        horizon: If given, the length of the validation period and of the test period instead.
        repeats: Whether an event counts also between nodes that are linked already.
        update: How many held-out events join the input at a time, or 0 for a forecast.
    """

    percentages: str
    horizon: str | None
    repeats: bool
    update: int
    num_splits = 1

    def describe(self) -> str:
        """Word the split for a caption: where it cuts, what counts, and forecast or stream."""
        cut = f"{self.percentages} split"
        if self.horizon:
            cut = f"periods of {spell_out(self.horizon)}"
        return _describe_periods(cut, self.repeats, self.update)

    def explain(self) -> str:
        """Say where time was cut, which events counted, and what the models saw of them."""
        parts = f"approximately {spell_shares(self.percentages)}"
        if self.horizon:
            length = spell_out(self.horizon)
            parts = f"a training period, and validation and test periods of {length} each"
        counting = _explain_periods(self.repeats, self.update)
        return f"We split the events by time into {parts}. {counting}"

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Cut the events by time into training, validation and test periods, in that order.

        The cuts follow `horizon` if it is given, and else `percentages`. `seed` and `random` are
        not used.
        """
        starts = self._period_starts(dataset)
        return _split_into_periods(dataset.graph, starts, self.repeats, self.update)

    def _period_starts(self, dataset: Dataset) -> Ints:
        """Find the positions of the first validation event and of the first test event."""
        graph = dataset.graph
        times = graph.timeline.times
        counted = times if self.repeats else times[np.sort(graph.link_arrivals)]
        if self.horizon is None:
            first_of_each_time = np.flatnonzero(np.diff(counted, prepend=-np.inf))
            ranks = last_times_of_parts(first_of_each_time[1:], len(counted), self.percentages)
            last_times = counted[first_of_each_time[list(ranks)]]
        else:
            length = dataset.clock.length(self.horizon)
            last_times = times[-1] - np.array([2 * length, length])
        part_sizes = np.diff([0, *counted.searchsorted(last_times, "right"), len(counted)])
        if not part_sizes.all():
            whole = dataset.clock.describe_span(times[-1] - times[0])
            raise InputError(
                f"--horizon {self.horizon} leaves training, validation or the test without a link. "
                f"Validation and the test each take that long, and the file covers only {whole}."
            )
        return times.searchsorted(last_times, "right")


@dataclass(frozen=True)
class RandomRows(LatestEvents):
    """Holds out random rows, whose pairs may also be known: the last of a shuffled file."""

    def describe(self) -> str:
        """Word the split for a caption."""
        return f"one random {self.percentages} split of the rows, repeats count"

    def explain(self) -> str:
        """Say in what shares the rows were drawn, and that known pairs counted."""
        return (
            f"We split the rows once, at random, into {spell_shares(self.percentages)}. A row "
            "between nodes that were linked already also counted as a link to predict."
        )


@dataclass(frozen=True)
class GivenPeriods(Split):
    """Holds out the latest events, where the given files say when validation and the test begin."""

    repeats: bool
    update: int
    num_splits = 1

    def describe(self) -> str:
        """Word the given split by time for a caption: what counts, and forecast or stream."""
        return _describe_periods("given split", self.repeats, self.update)

    def explain(self) -> str:
        """Say that the periods were given, which events counted, and what the models saw."""
        counting = _explain_periods(self.repeats, self.update)
        return f"We used the given training, validation and test periods. {counting}"

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Cut the events into training, validation and test periods where the given files do.

        `seed` and `random` are not used.
        """
        starts = dataset.own.period_starts
        assert starts is not None  # the same option chooses this rule and the reader
        return _split_into_periods(dataset.graph, starts, self.repeats, self.update)


def _describe_periods(cut: str, repeats: bool, update: int) -> str:
    """Word the caption of a split by time, given the words for where it is `cut`."""
    counted = "repeats count" if repeats else "only new links count"
    if not update:
        return f"{cut} by time, {counted}, as a forecast"
    batch = "event" if update == 1 else plural(update, "event")
    return f"{cut} by time, {counted}, as a stream updated every {batch}"


def _explain_periods(repeats: bool, update: int) -> str:
    """Say in sentences which events of a split by time count, and when the models see them."""
    counted = "Only the first event between two nodes counted as a link to predict."
    if repeats:
        counted = "Events between nodes that were linked already also counted as links to predict."
    if not update:
        return f"{counted} Each period was forecast without seeing any of its events."
    batch = "one at a time" if update == 1 else f"{update:,} at a time"
    return f"{counted} Once scored, held-out events joined the input {batch}."


def _split_into_periods(graph: Graph, starts: Ints, repeats: bool, update: int) -> Task:
    """Make the task whose validation and test begin with the events at these two positions."""
    first_valid, first_test = starts
    resplit: Resplit = EarlierPeriods(int(first_test - first_valid), repeats)
    if update:
        resplit = EarlierEvents(update, repeats)
    return Task(
        graph.before(first_valid),
        _period_queries(graph, first_valid, first_test, repeats, update),
        _period_queries(graph, first_test, len(graph.timeline), repeats, update),
        TaskRules(repeats=repeats, update=update, resplit=resplit),
        before_test=graph.before(first_test),
        stream=graph if update else None,
    )


def _period_queries(graph: Graph, start: int, stop: int, repeats: bool, update: int) -> Queries:
    """Hold out the events from position `start` up to `stop` that count under these rules."""
    events = graph.timeline
    positions = counted_events(graph, np.arange(start, stop), repeats)
    if repeats and not update:  # a forecast names a pair once, however often it comes
        _, first_of_each_link = np.unique(graph.event_links[positions], return_index=True)
        positions = positions[np.sort(first_of_each_link)]
    cutoffs = None
    if update:
        visible = events.count_visible(positions, start, update)
        cutoffs = Cutoffs(visible, events.count_earlier(positions))
    times = events.times[positions]
    first_times = events.times[graph.link_arrivals[graph.event_links[positions]]]
    return Queries(
        events.pairs[positions], times=times, is_repeat=first_times < times, stream_cutoffs=cutoffs
    )


def last_times_of_parts(earlier: Ints, total: int, percentages: str) -> tuple[int, int]:
    """Choose the last time of training and that of validation, as ranks among the distinct times.

    Args:
        earlier: For each distinct time but the last, the links up to and including it.
        total: The number of all links.
    """
    num_valid, num_test = part_sizes_of(total, percentages)
    if len(earlier) < 2:
        raise InputError(
            "a split by time needs at least three different times at which a new link appears. For "
            "a random split, give --no-time."
        )
    last_valid = 1 + int(np.abs(earlier[1:] - (total - num_test)).argmin())
    last_train = int(np.abs(earlier[:last_valid] - (total - num_test - num_valid)).argmin())
    return last_train, last_valid
