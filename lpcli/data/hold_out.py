"""The rules for which links are held out. Each gives a task that has no negatives of its own yet.

A rule's `splits` is the number of different splits that it can give; None for any number.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints
from lpcli.data.dataset import Dataset
from lpcli.data.graph import Graph
from lpcli.data.task import Queries, Task
from lpcli.errors import InputError


@dataclass(frozen=True)
class RandomLinks:
    percentages: str
    keep_connected: bool  # a spanning forest is never held out
    splits = None

    def describe(self) -> str:
        return f"random {self.percentages} split" + " that cuts nothing apart" * self.keep_connected

    def split(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        return self.draw(dataset.graph, *_counts(dataset.graph, self.percentages), random)

    def draw(self, graph: Graph, num_valid: int, num_test: int, random: RandomState) -> Task:
        """Hold out so many random links of `graph`."""
        order: Ints = random.permutation(len(graph.links))
        if self.keep_connected:
            order = _outside_a_forest(graph, order, num_valid + num_test)
        return _holding_out(graph, order[:num_valid], order[num_valid : num_valid + num_test])


@dataclass(frozen=True)
class LatestLinks:
    """Links of one time stay together, so the parts only come near the sizes asked for."""

    percentages: str
    splits = 1

    def describe(self) -> str:
        return f"{self.percentages} split by time"

    def split(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        (num_valid, num_test), times = _counts(dataset.graph, self.percentages), dataset.own.times
        assert times is not None  # both come from the same option
        earlier = np.cumsum(np.bincount(times))[:-1]  # [i] links up to the time i
        if len(earlier) < 2:
            raise InputError("a split by time needs at least three different times of first links.")
        last_valid = 1 + np.abs(earlier[1:] - (len(times) - num_test)).argmin()
        last_train = np.abs(earlier[:last_valid] - (len(times) - num_test - num_valid)).argmin()
        valid = np.flatnonzero((times > last_train) & (times <= last_valid))
        return _holding_out(dataset.graph, valid, np.flatnonzero(times > last_valid))


@dataclass(frozen=True)
class GivenSplits:
    """Those that come with the dataset, with any negatives that it supplies."""

    splits: int

    def describe(self) -> str:
        return "given split" if self.splits == 1 else f"{self.splits} given splits"

    def split(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        return dataset.given[seed % self.splits]


HoldOut: TypeAlias = RandomLinks | LatestLinks | GivenSplits


def _counts(graph: Graph, percentages: str) -> tuple[int, int]:
    """How many links go to validation and to test."""
    _, valid, test = (int(Decimal(p) * len(graph.links) / 100) for p in percentages.split("/"))
    if not (valid and test):
        raise InputError(
            f"a {percentages} split of {len(graph.links)} links would leave the "
            f"{'test' if valid else 'validation'} set empty. Give it a larger share with --split, "
            "or use a larger graph."
        )
    return valid, test


def _holding_out(graph: Graph, valid: Ints, test: Ints) -> Task:
    """The task that holds out the links at these positions."""
    links = Queries(graph.links, graph.links[:0], graph.weights)
    return Task(graph.without(np.concatenate([valid, test])), links.only(valid), links.only(test))


def _outside_a_forest(graph: Graph, order: Ints, needed: int) -> Ints:
    """`order` without the links of a spanning forest, which is built from its end."""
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
