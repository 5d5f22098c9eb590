"""Negatives that the user has labelled, such as ratings of distrust or inactive compounds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.tasks.negative_rules import NegativeCount, NegativeRule, with_negatives
from lpcli.tasks.queries import SharedNegatives
from lpcli.tasks.task import Task

_TRAIN, _VALID, _TEST = range(3)


@dataclass(frozen=True)
class LabelledNegatives(NegativeRule):
    """The pairs under the least weight. They are split as the links were, at random or by time.

    The links' graph comes with them, as its `labelled_negatives`.
    """

    def describe(self) -> str:
        """Word the rule for a caption."""
        return "lighter rows as labelled negatives"

    def explain(self) -> str:
        """Say where the negatives came from, and how they were split."""
        return (
            "The pairs under that weight were the negatives. They were split like the links, and "
            "the models learned from their training share."
        )

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Share out the `labelled_negatives` of `graph` among training, validation and the test.

        Each input graph gets the negatives of the parts whose links it has.

        Raises:
            InputError: If a part gets none.
        """
        assert graph.labelled_negatives is not None
        negatives = graph.labelled_negatives.links
        if graph.events:
            parts = _parts_by_time(task, graph.labelled_negatives, graph)
        else:
            parts = _random_parts(task, len(negatives), len(graph.links), random)
        for part, name in enumerate(("training", "validation", "the test")):
            if part not in parts:
                raise InputError(
                    f"only {len(negatives):,} pairs are under --min-weight, and {name} gets none "
                    "of them. Raise --min-weight, or hold out more with --split."
                )
        in_training = graph.on_same_nodes(negatives[parts == _TRAIN])
        before_test = graph.on_same_nodes(negatives[parts != _TEST])
        task = replace(
            task,
            train=replace(task.train, labelled_negatives=in_training),
            before_test=replace(task.known, labelled_negatives=before_test),
            rules=replace(task.rules, supplied_negatives=negatives[parts == _TRAIN]),
        )
        valid = SharedNegatives(negatives[parts == _VALID])
        return with_negatives(task, valid, SharedNegatives(negatives[parts == _TEST]))

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the negatives of validation or of the test, whichever has fewer."""
        return NegativeCount.least_of(self.add_negatives(task, graph, RandomState(0)))


def _random_parts(task: Task, num_negatives: int, num_links: int, random: RandomState) -> Ints:
    """Deal the negatives out at random, in the shares that the parts have of the links."""
    num_valid = round(num_negatives * len(task.valid.positives) / num_links)
    num_test = round(num_negatives * len(task.test.positives) / num_links)
    sizes = [max(num_negatives - num_valid - num_test, 0), num_valid, num_test]
    return random.permutation(np.repeat([_TRAIN, _VALID, _TEST], sizes)[:num_negatives])


def _parts_by_time(task: Task, negatives: Graph, graph: Graph) -> Ints:
    """Put each negative into the period in which its first row lies."""
    period_starts = graph.timeline.times[[len(task.train.timeline), len(task.known.timeline)]]
    first_times = negatives.timeline.times[negatives.link_arrivals]
    return np.asarray(period_starts.searchsorted(first_times, "right"))
