"""The rules for which links are held out: random links, whole nodes, the latest, or given ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints
from lpcli.errors import InputError
from lpcli.graph.events import Cutoffs
from lpcli.graph.graph import Features, Graph
from lpcli.graph.spans import spell_out
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.queries import Queries
from lpcli.tasks.resplits import EarlierEvents, EarlierPeriods, HiddenNodes, Resplit, counted_events
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.task import Task
from lpcli.wording import plural


class Split(ABC):
    """A rule for holding links out.

    The `TaskRules` of its tasks name the matching rule from `resplits`. By default that is folds of
    the links.
    """

    num_splits: int | None = None  # how many different splits it can give; None for any number

    @abstractmethod
    def describe(self) -> str:
        """Put the rule into the words of a caption."""

    def explain(self) -> str:
        """Put the rule into the sentences of a paper's methods, by default as a caption has it."""
        return f"The links were held out as follows: {self.describe()}."

    @abstractmethod
    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Make a seed's task. It has no negatives yet, unless the dataset supplies them."""


@dataclass(frozen=True)
class RandomLinks(Split):
    """Holds out uniformly random links.

    Attributes:
        percentages: The shares of training, validation and the test, as in "85/5/10".
        keep_connected: Whether a spanning forest is never held out.
    """

    percentages: str
    keep_connected: bool

    def describe(self) -> str:
        """Word the split for a caption, such as "random 85/5/10 split"."""
        ending = " that cuts nothing apart" if self.keep_connected else ""
        return f"random {self.percentages} split{ending}"

    def explain(self) -> str:
        """Say in what shares the links were drawn, and whether a spanning forest was spared."""
        text = f"We split the links at random into {spell_shares(self.percentages)}."
        if self.keep_connected:
            text += " A spanning forest stayed in training, so that no component was cut apart."
        return text

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Hold out random links for validation and the test, in the shares of `percentages`.

        With `keep_connected`, a spanning forest stays in training. `random` makes the draw, and
        `seed` is not used.
        """
        num_valid, num_test = part_sizes_of(len(dataset.graph.links), self.percentages)
        return self.draw(dataset.graph, num_valid, num_test, random)

    def draw(self, graph: Graph, num_valid: int, num_test: int, random: RandomState) -> Task:
        """Hold out so many random links of `graph`."""
        order: Ints = random.permutation(len(graph.links))
        if self.keep_connected:
            order = _outside_a_forest(graph, order, num_valid + num_test)
        return hold_out_positions(graph, order[:num_valid], order[num_valid : num_valid + num_test])


@dataclass(frozen=True)
class RandomNodes(Split):
    """Holds out whole nodes, and asks for their links to the nodes that came before them."""

    percentages: str

    def describe(self) -> str:
        """Word the split for a caption, with its shares of the nodes."""
        return f"random {self.percentages} split of the nodes, tested on newcomers"

    def explain(self) -> str:
        """Say in what shares the nodes were drawn, and which of their links were tested."""
        return (
            f"We split the nodes at random into {spell_shares(self.percentages)}. All links of a "
            "held-out node were hidden, and those to the nodes of the earlier sets were predicted."
        )

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Hold out random linked nodes as the newcomers of validation and of the test.

        The training graph loses the links of both, and the features of the test's. A link between
        two newcomers of one part is not tested. `random` makes the draw, and `seed` is not used.
        """
        graph = dataset.graph
        nodes = random.permutation(_possible_newcomers(graph))
        num_valid, num_test = part_sizes_of(len(nodes), self.percentages, "nodes")
        is_valid, is_test = np.zeros((2, graph.num_nodes), bool)
        is_valid[nodes[:num_valid]] = True
        is_test[nodes[num_valid : num_valid + num_test]] = True
        known = graph.without_nodes(is_test)
        train_features = _with_zero_rows(graph.features, is_test)
        train = replace(known.without_nodes(is_valid), features=train_features)
        return Task(
            train,
            _newcomer_queries(known, is_valid),
            _newcomer_queries(graph, is_test),
            TaskRules(newcomers=True, resplit=HiddenNodes()),
            before_test=known,
        )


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


@dataclass(frozen=True)
class GivenSplits(Split):
    """Takes the splits that come with the dataset, with any negatives that it supplies."""

    num_splits: int = 1

    def describe(self) -> str:
        """Word the rule for a caption, as "given split" or, say, "10 given splits"."""
        return "given split" if self.num_splits == 1 else f"{self.num_splits} given splits"

    def explain(self) -> str:
        """Say that the split, or so many splits, came with the data."""
        splits = (
            "split" if self.num_splits == 1 else f"splits, of which there are {self.num_splits},"
        )
        return f"We used the given {splits} into training, validation and test links."

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Return the dataset's own split number `seed`, counted modulo the number of splits."""
        return dataset.given[seed % self.num_splits]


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


def spell_shares(percentages: str) -> str:
    """Spell out "85/5/10" as the shares of training, validation and the test."""
    train, valid, test = percentages.split("/")
    return f"{train}% for training, {valid}% for validation and {test}% for testing"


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


def part_sizes_of(total: int, percentages: str, kind: str = "links") -> tuple[int, int]:
    """Count how many of `total` links or nodes go to validation, and how many to the test."""
    _, valid, test = (int(Decimal(p) * total / 100) for p in percentages.split("/"))
    if not (valid and test):
        empty_part = "test" if valid else "validation"
        raise InputError(
            f"a {percentages} split of {total} {kind} would leave the {empty_part} set empty. "
            "Give it a larger share with --split, or use a larger graph."
        )
    return valid, test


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


def _possible_newcomers(graph: Graph) -> Ints:
    """List the linked nodes that may be held out.

    In a bipartite graph they are on the sides that have features, or else they are the sources.
    """
    nodes = np.flatnonzero(graph.degrees)
    is_source = graph.is_source(nodes)
    if graph.features is None:
        return np.asarray(nodes[is_source])
    has_features = (graph.features != 0).sum(axis=1)[nodes] > 0
    is_on_side_with_features = np.isin(is_source, is_source[has_features])
    return np.asarray(nodes[is_on_side_with_features])


def _with_zero_rows(features: Features | None, hidden: Array) -> Features | None:
    """Copy the features with zeros for the `hidden` nodes, so that training cannot meet theirs."""
    if features is None:
        return None
    blanked = features * (~hidden)[:, None].astype(np.float32)
    return blanked if isinstance(blanked, np.ndarray) else blanked.tocsr()


def _newcomer_queries(graph: Graph, newcomers: Array) -> Queries:
    """Hold out the newcomers' links. Those between two newcomers are not tested."""
    new_ends = newcomers[graph.nodes_of(graph.links)].sum(axis=1)
    links = graph.links[new_ends > 0]
    queries = Queries(links, newcomers=newcomers)
    return queries.without(new_ends[new_ends > 0] == 2, "two_newcomers")


def hold_out_positions(graph: Graph, valid: Ints, test: Ints) -> Task:
    """Make the task that holds out the links at these positions of `graph.links`."""
    links = Queries(graph.links, weights=graph.weights)
    return Task(graph.without(np.concatenate([valid, test])), links.take(valid), links.take(test))


def _outside_a_forest(graph: Graph, order: Ints, needed: int) -> Ints:
    """Remove a spanning forest's links from an order of the links, taking the later ones first.

    Raises:
        InputError: If fewer than `needed` links remain.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    costs = np.arange(len(order), 0, -1, dtype=np.float64)
    ends = tuple(graph.links[order].T.astype(np.int32))
    forest = minimum_spanning_tree(csr_array((costs, ends), (graph.num_nodes,) * 2))
    spare = np.delete(order, len(order) - forest.data.astype(np.int64))
    if len(spare) < needed:
        raise InputError(
            f"{needed} links are to be held out, but only {len(spare)} can go without cutting "
            "the graph apart. Hold out fewer with --split, or leave out --keep-connected."
        )
    return spare
