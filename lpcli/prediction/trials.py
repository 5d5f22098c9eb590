"""The graphs on which a search is tried: a run's own, without its test links."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints, Pairs
from lpcli.graph.graph import Graph
from lpcli.models.viewed import ViewedModel
from lpcli.prediction.filtered_rows import filtered_pairs
from lpcli.prediction.model_on_graph import ModelOnGraph
from lpcli.prediction.search import Audience
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.task import Task

_NEWCOMER_FOLDS = 10


class Trial(NamedTuple):
    """A graph to search, with the links that the search should find.

    Attributes:
        nodes: Those that would get a list, whether they have a hidden link or not. In a typed
            graph these are queries, each about a node and a relation.
        hidden: The test links that can be found, as the search sees them.
        known_share: The share of the nodes' missing links that `hidden` holds.
    """

    on: ModelOnGraph
    nodes: Ints
    hidden: Graph
    known_share: float = 1.0


def findable_links(known: Graph, test_links: Pairs, of_newcomers: bool, repeats: bool) -> Graph:
    """Make the graph of those test links that a search on `known` could find.

    Both ends of such a link have a link in `known` or, in a search for newcomers, just one has.
    Unless links repeat, the pair itself is no link of `known`.
    """
    is_linked = known.degrees > 0
    candidates = Candidates.from_graph(known, repeats).among(is_linked)
    is_searched = ~is_linked if of_newcomers else is_linked
    is_findable = is_searched[known.nodes_of(test_links[:, 0])] & candidates.contains(test_links)
    if not known.directed:
        is_findable |= is_searched[test_links[:, 1]] & candidates.contains(known.turned(test_links))
    return known.on_same_nodes(test_links[is_findable])


@dataclass(frozen=True, eq=False)
class Trials:
    """Makes the trials of one run, for each kind of node that lists are made for."""

    model: ViewedModel
    trained_on: Dataset
    task: Task

    def for_audience(self, audience: Audience, most_nodes: int) -> Iterator[Trial]:
        """Yield the trials of an audience. There is none if no test link is like those it seeks.

        Args:
            most_nodes: How many nodes are enough, where each further trial brings more.
        """
        known = self.task.known
        side = known.targets if audience.targets else known.sources
        is_on_side = np.zeros(known.num_nodes, bool)
        is_on_side[side.start : side.stop] = True
        if self.task.rules.newcomers:
            if audience.newcomers:
                is_held_out = known.is_newcomer & ~self.trained_on.graph.is_newcomer
                yield self._trial(self.on_known, audience, is_on_side & is_held_out)
        elif not audience.newcomers:
            yield self._trial(self.on_known, audience, is_on_side & (known.degrees > 0))
        elif self.model.reads_features and known.events:
            yield self._trial(self.on_known, audience, is_on_side & (known.degrees == 0))
        elif self.model.reads_features:
            yield from self._hidden_node_trials(audience, most_nodes)

    @cached_property
    def on_known(self) -> ModelOnGraph:
        """The model on all the links from before the test."""
        known = self.task.known
        cutoff = known.events.times[-1] if known.events else np.inf
        filtered = filtered_pairs(self.trained_on, known, cutoff)
        return ModelOnGraph(self.model, known, self.task.train, filtered)

    def _hidden_node_trials(self, audience: Audience, most_nodes: int) -> Iterator[Trial]:
        """Turn one tenth of the linked nodes after another into newcomers, by hiding their links.

        The model was trained on most of those links. So only the test links count as found, and
        each stands for as many links as it takes to make up the whole.
        """
        known = self.task.known
        num_test = len(self.task.test.positives)
        known_share = num_test / (num_test + len(known.links))
        shuffled = RandomState(0).permutation(self.on_known.linked_nodes(audience))
        num_folds = math.ceil(_NEWCOMER_FOLDS * min(most_nodes / len(shuffled), 1))
        for fold in np.array_split(shuffled, _NEWCOMER_FOLDS)[:num_folds]:
            is_hidden = np.zeros(known.num_nodes, bool)
            is_hidden[fold] = True
            graph = known.without_nodes(is_hidden)
            if len(fold) and len(graph.links):
                on = ModelOnGraph(self.model, graph, self.task.train, self.on_known.filtered)
                yield self._trial(on, audience, is_hidden)._replace(known_share=known_share)

    def _trial(self, on: ModelOnGraph, audience: Audience, is_asked: Array) -> Trial:
        """Make the trial in which the nodes of a [nodes] mask seek their test links."""
        test_links = self.task.test.positives
        test_links = test_links[on.graph.is_of_relations(test_links, on.relations_of(audience))]
        if audience.targets and on.graph.directed:
            test_links = on.graph.turned(test_links)
        repeats = self.task.rules.repeats
        hidden = findable_links(on.as_searched(audience), test_links, audience.newcomers, repeats)
        return Trial(on, on.usual_queries(audience, np.flatnonzero(is_asked)), hidden)
