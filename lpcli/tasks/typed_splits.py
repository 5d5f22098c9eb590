"""Holding out random links of a typed graph, for a task and again for a model's training."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints
from lpcli.graph.copies import copied_relations, copy_groups
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.queries import Queries
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.splits import GivenSplits, RandomLinks, part_sizes_of
from lpcli.tasks.task import Task
from lpcli.tasks.typed_resplits import TypedFolds


@dataclass(frozen=True)
class RandomTypedLinks(RandomLinks):
    """Holds out random links of the target relations. The links of other relations are input.

    A link goes together with its copies: its reverse if its relation is symmetric, and the rows of
    any relation that repeats or inverts its own. Otherwise a model could read it off them.

    Attributes:
        target_relations: If none is named, all relations are targets.
    """

    target_relations: tuple[str, ...]

    def explain(self) -> str:
        """Say in what shares the links were drawn, and that their copies went with them."""
        return (
            f"{super().explain()} A link that a symmetric, inverse or repeated relation lists "
            "twice was held out with both its rows."
        )

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Hold out the shares of `percentages` of the target relations' links."""
        graph = dataset.graph
        num_targets = np.count_nonzero(graph.is_of_relations(graph.links, self.target_relations))
        num_valid, num_test = part_sizes_of(int(num_targets), self.percentages)
        return self.draw(graph, num_valid, num_test, random)

    def draw(self, graph: Graph, num_valid: int, num_test: int, random: RandomState) -> Task:
        """Hold out so many links of the target relations, or one more where copies go together."""
        assert isinstance(graph, TypedGraph)
        copies = copied_relations(graph)
        groups = copy_groups(graph, copies)
        is_target = graph.is_of_relations(graph.links, self.target_relations)
        targets_in_group = np.bincount(groups, is_target)
        order = random.permutation(np.flatnonzero(targets_in_group))
        valid_groups = _first_groups(order, targets_in_group, num_valid)
        test_groups = _first_groups(order[len(valid_groups) :], targets_in_group, num_test)
        is_valid = np.isin(groups, valid_groups)
        is_test = np.isin(groups, test_groups)
        links = Queries(graph.links, weights=graph.weights)
        return Task(
            graph.without(np.flatnonzero(is_valid | is_test)),
            links.take(is_valid & is_target),
            links.take(is_test & is_target),
            TaskRules(resplit=TypedFolds(tuple(copies))),
            before_test=graph.without(np.flatnonzero(is_test)),
        )


@dataclass(frozen=True)
class GivenTypedSplits(GivenSplits):
    """Takes the split that comes with a typed dataset as it is, whatever copies it has."""

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Return the dataset's own split. A model's training then masks single rows too."""
        task = super().apply(dataset, seed, random)
        return replace(task, rules=replace(task.rules, resplit=TypedFolds()))


def _first_groups(order: Ints, sizes: Ints, count: int) -> Ints:
    """Take groups in this order until they have `count` links between them."""
    links_before = np.cumsum(sizes[order]) - sizes[order]
    return order[links_before < count]
