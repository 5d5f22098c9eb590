"""The rules for which links are held out: random links, whole nodes, or given ones.

The rules that go by time are in `time_splits`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints
from lpcli.errors import InputError
from lpcli.graph.graph import Features, Graph
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.queries import Queries
from lpcli.tasks.resplits import HiddenNodes
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.task import Task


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


def spell_shares(percentages: str) -> str:
    """Spell out "85/5/10" as the shares of training, validation and the test."""
    train, valid, test = percentages.split("/")
    return f"{train}% for training, {valid}% for validation and {test}% for testing"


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
