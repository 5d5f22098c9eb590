"""A task: a training graph, and the two held-out parts on which a model is judged."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Ints, Pairs
from lpcli.graph.graph import Graph
from lpcli.tasks.queries import Queries
from lpcli.tasks.rules import TaskRules


class Part(NamedTuple):
    """The validation or the test of a task: a graph, and the queries about it.

    Attributes:
        name: "validation" or "test", for messages.
        graph: The model's input. In a stream it has every event up to the part's end, and each
            query's cutoff says how many of them the model may see.
        initial_graph: The model's input when the part begins. Outside a stream it is `graph`.
        known: All the links from before the part, whether the model sees them or not.
        rules: The task's rules.
    """

    name: str
    graph: Graph
    queries: Queries
    initial_graph: Graph
    known: Graph
    rules: TaskRules


@dataclass(frozen=True, eq=False)
class Task:
    """A model trains on `train`, is validated on it, and is tested on `test_input`.

    Attributes:
        valid_as_input: Whether the validation links join the input for the test.
        before_test: All that came before the test, if that is more than training and validation.
        stream: Every event, if the held-out ones join the input as they are scored.
    """

    train: Graph
    valid: Queries
    test: Queries
    rules: TaskRules = field(default_factory=TaskRules)
    valid_as_input: bool = False
    before_test: Graph | None = None
    stream: Graph | None = None

    @cached_property
    def known(self) -> Graph:
        """The training and the validation links."""
        return self.before_test or self.train.with_links(self.valid.positives, self.valid.weights)

    @property
    def test_input(self) -> Graph:
        """The model's input when the test begins."""
        return self.known if self.valid_as_input else self.train

    @property
    def valid_part(self) -> Part:
        """The validation queries, with the graph that the model sees for them."""
        graph = self.known if self.stream else self.train
        return Part("validation", graph, self.valid, self.train, self.train, self.rules)

    @property
    def test_part(self) -> Part:
        """The test queries, with the graph that the model sees for them."""
        graph = self.stream or self.test_input
        return Part("test", graph, self.test, self.test_input, self.known, self.rules)

    @property
    def held_out_links(self) -> Pairs:
        """The validation links, and then the test links."""
        return np.concatenate([self.valid.positives, self.test.positives])

    def with_queries(self, valid: Queries, test: Queries) -> "Task":
        """Ask other queries about the same graphs, even if they leave out validation links."""
        return replace(self, valid=valid, test=test, before_test=self.known)


def unseen_ends(graph: Graph, pairs: Pairs) -> Ints:
    """Count how many of each pair's two ends have no link in the graph."""
    return np.asarray((graph.degrees[graph.nodes_of(pairs)] == 0).sum(axis=1))
