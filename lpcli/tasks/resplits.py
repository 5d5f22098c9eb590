"""Splitting a training graph again by its task's rule, to give a model queries with known answers.

Each rule in `splits` puts its counterpart, a `Resplit`, into the task's `TaskRules`. The positives
of a training query are hidden from its input, because they are masked or lie in its future.

This module has the rules that mask links. Those by time are in `timed_resplits`, and that for typed
links is in `typed_resplits`.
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
IDLE_RATE = 0.1  # how often a node without a positive is asked about, relative to one with

_NEWCOMER_SHARE = 0.15  # of the nodes, if newcomers are what a model is trained for
_INCIDENTAL_NEWCOMER_SHARE = 0.03  # if it only has to serve them too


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
        idle_rate = IDLE_RATE * min(max(len(sources), 1) / max(len(usual), 1), 1)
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
