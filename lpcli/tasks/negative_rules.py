"""The rules that give held-out links negatives from the whole graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Pairs
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.hard_negatives import hard_negatives, hard_negatives_per_link
from lpcli.tasks.matched_negatives import matched_negatives, require_matches
from lpcli.tasks.queries import Negatives, OwnNegatives, Queries, SharedNegatives
from lpcli.tasks.task import Task, unseen_ends
from lpcli.tasks.untested import Reason


class NegativeCount(NamedTuple):
    """How many negatives a link is ranked against, and their kind: "shared", "own" or "all"."""

    per_link: int
    kind: str

    @classmethod
    def least_of(cls, task: Task) -> "NegativeCount":
        """Count them in a task that has its negatives."""
        valid = task.valid.negatives
        test = task.test.negatives
        return cls(min(valid.per_link, test.per_link), test.kind)


class NegativeRule(ABC):
    """A rule for what held-out links are ranked against."""

    @abstractmethod
    def describe(self) -> str:
        """Put the rule into the words of a caption."""

    def explain(self) -> str:
        """Put the rule into the sentences of a paper's methods, by default as a caption has it."""
        return f"The held-out links were ranked against {self.describe()}."

    @abstractmethod
    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Give a task its negatives. None of them is a link of the whole `graph`."""

    @abstractmethod
    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the negatives that a link gets at least, or raise an InputError for too few."""


@dataclass(frozen=True)
class RandomNegatives(NegativeRule):
    """Distinct uniform non-links, which all the links of a part share.

    Attributes:
        matched: Whether each has as many ends without a training link as a held-out link has.
        on_input: Whether the test's are matched on the test's own input instead.
    """

    per_link: int
    matched: bool
    on_input: bool

    def describe(self) -> str:
        """Word the rule for a caption, with the non-links per link and how they are matched."""
        each = "one random non-link" if self.per_link == 1 else f"{self.per_link} random non-links"
        if not self.matched:
            return f"{each} per held-out link"
        seen_in = "input" if self.on_input else "training"
        return f"{each} per held-out link, matched on ends that have no {seen_in} link"

    def explain(self) -> str:
        """Say how many non-links were drawn, and how they were matched."""
        count = "as many" if self.per_link == 1 else f"{self.per_link} times as many"
        text = f"We ranked the held-out links against {count} random non-links"
        if self.matched:
            seen_in = "input" if self.on_input else "training"
            text += f", matched to them in the number of ends with no {seen_in} link"
        return f"{text}."

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Draw `per_link` distinct non-links of `graph` per held-out link, shared within a part.

        Validation and the test have none in common. With `matched` or `on_input`, each has as many
        ends without a training or input link as the held-out link that it was drawn for.
        """
        candidates = Candidates.from_graph(graph)
        links = np.repeat(task.held_out_links, self.per_link, axis=0)
        num_valid = self.per_link * len(task.valid.positives)
        if self.on_input:
            valid = matched_negatives(candidates, task.train, links[:num_valid], random)
            others = candidates.excluding(valid)
            test = matched_negatives(others, task.test_input, links[num_valid:], random)
        elif self.matched:  # one draw serves both parts, which keeps their negatives apart
            both = matched_negatives(candidates, task.train, links, random)
            valid, test = np.split(both, [num_valid])
        else:
            both = candidates.pairs().sample_distinct(len(links), random)
            valid, test = np.split(both, [num_valid])
        return with_negatives(task, SharedNegatives(valid), SharedNegatives(test))

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the shared negatives of the smaller part, without drawing them.

        Raises:
            InputError: If `graph` has too few non-links for both parts.
        """
        candidates = Candidates.from_graph(graph)
        counts = [self.per_link * len(part.positives) for part in (task.valid, task.test)]
        candidates.pairs().require(sum(counts))
        if self.matched and self.per_link > 1:
            require_matches(candidates, task.train, task.held_out_links, self.per_link)
        return NegativeCount(min(counts), SharedNegatives.kind)


@dataclass(frozen=True)
class HardNegatives(NegativeRule):
    """For each link, up to `per_link` non-links that keep one of its ends and are close to it."""

    per_link: int

    def describe(self) -> str:
        """Word the rule for a caption, with the most hard negatives that a link gets."""
        return (
            f"up to {self.per_link} generated hard negatives per link, matched on closeness, "
            "among nodes with a training link"
        )

    def explain(self) -> str:
        """Say how many hard negatives a link got, and how they were chosen."""
        return (
            f"Each held-out link was ranked against up to {self.per_link} generated hard "
            "negatives, which share one end with it and are matched to it on closeness. Only nodes "
            "with a training link took part."
        )

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Give each held-out link its own non-links of `graph`, matched to it on closeness.

        A link with an end that has no training link is left untested.
        """
        task = self._with_seen_ends(task)
        negatives = hard_negatives(graph, task.train, task.held_out_links, self.per_link, random)
        valid, test = np.split(negatives, [len(task.valid.positives)])
        return with_negatives(task, OwnNegatives(valid), OwnNegatives(test))

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the hard negatives per link that the nodes with a training link allow.

        Raises:
            InputError: If every link of a part has an end without a training link.
        """
        self._with_seen_ends(task)  # which refuses a split that has no such link
        seen = graph.view(direction=True).induced(np.flatnonzero(task.train.degrees))
        return NegativeCount(hard_negatives_per_link(seen, self.per_link), OwnNegatives.kind)

    def _with_seen_ends(self, task: Task) -> Task:
        """Leave untested the held-out links with an end that has no training link."""

        def has_unseen_end(links: Pairs) -> Array:
            return unseen_ends(task.train, links) > 0

        fault = "has an end without a training link, so none can have hard negatives"
        return _without_links(task, has_unseen_end, "no_training_link", fault)


@dataclass(frozen=True)
class ReversedNegatives(NegativeRule):
    """The held-out links turned round. A link that also runs the other way is not tested."""

    def describe(self) -> str:
        """Say for a caption that one-way links are ranked against their reverses."""
        return "one-way links against their reverses"

    def explain(self) -> str:
        """Say that the negatives were the reverses of the one-way links."""
        return "The held-out links that run only one way were ranked against their reverses."

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Give each part the reverses of its held-out links as shared negatives.

        A link whose reverse is also in `graph` is left untested. `random` is not used.
        """

        def is_two_way(links: Pairs) -> Array:
            return graph.has_links(links[:, ::-1])

        fault = "also runs the other way, so no reverse can serve as a negative"
        task = _without_links(task, is_two_way, "two_way", fault)
        valid = SharedNegatives(task.valid.positives[:, ::-1])
        test = SharedNegatives(task.test.positives[:, ::-1])
        return with_negatives(task, valid, test)

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the one-way links, and so the reverses, of the part that has fewer.

        Raises:
            InputError: If every link of a part also runs the other way.
        """
        return NegativeCount.least_of(self.add_negatives(task, graph, RandomState(0)))


@dataclass(frozen=True)
class SuppliedNegatives(NegativeRule):
    """The negatives that come with a given split."""

    description: str

    def describe(self) -> str:
        """Return the caption's words for the supplied negatives, as the rule was given them."""
        return self.description

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Return the task unchanged, since its given split has negatives already."""
        return task

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the supplied negatives per link in validation or the test, whichever has fewer."""
        return NegativeCount.least_of(task)


def with_negatives(task: Task, valid: Negatives, test: Negatives) -> Task:
    """Give the validation links and the test links these negatives."""
    return replace(task, valid=task.valid.against(valid), test=task.test.against(test))


def _without_links(
    task: Task, is_unusable: Callable[[Pairs], Array], reason: Reason, fault: str
) -> Task:
    """Leave some held-out links untested. They stay out of the training graph too.

    Args:
        fault: The end of the error message for a part in which every link is unusable.
    """

    def remaining(queries: Queries, name: str) -> Queries:
        dropped = is_unusable(queries.positives)
        if len(dropped) and dropped.all():
            raise InputError(f"every {name} link {fault}. Use --negatives random.")
        return queries.without(dropped, reason)

    valid = remaining(task.valid, "validation")
    return replace(task, valid=valid, test=remaining(task.test, "test"))
