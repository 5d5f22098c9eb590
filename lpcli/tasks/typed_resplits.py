"""Splitting a typed training graph again, to give a model queries with known answers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array
from lpcli.graph.copies import CopiedRelation, copy_groups
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.resplits import Resplit, TrainingBudget, TrainingQueries

_LARGEST_FOLD = 0.15  # of the target relations' links, where those are a small part of the graph
_MOST_QUERIES = 60_000
_MOST_FOLDS = 40
_MOST_LINKS_IN_ALL_FOLDS = 3_000_000  # a model prepares each fold's whole graph


@dataclass(frozen=True)
class TypedFolds(Resplit):
    """Masks a few percent of the target relations' links at a time, and asks for them.

    Attributes:
        copies: The relations whose links the task held out together, as these folds then do.
        only_sole_links: Whether to mask only the links whose two nodes have no other link.
    """

    copies: tuple[CopiedRelation, ...] = ()
    only_sole_links: bool = False

    def of_sole_links(self) -> "TypedFolds":
        """Give the rule for a task whose held-out pairs never have another link."""
        return replace(self, only_sole_links=True)

    def training_queries(
        self, train: Graph, budget: TrainingBudget, random: RandomState
    ) -> Iterator[TrainingQueries]:
        """Yield a set of queries for each random fold of the links, on `train` without that fold.

        A fold is half as large as on an untyped graph, since many of its links each take part in
        the paths of several others.
        """
        assert isinstance(train, TypedGraph)
        groups = copy_groups(train, list(self.copies))
        is_target = train.is_of_relations(train.links, self.target_relations)
        maskable = np.unique(groups[is_target & self._is_maskable(train, groups)])
        if not len(maskable):
            return
        share = min(len(train.links) / len(maskable) / (2 * budget.folds), _LARGEST_FOLD)
        folds_in_a_round = min(round(1 / share), len(maskable))
        num_folds = min(
            max(folds_in_a_round, math.ceil(budget.min_positives / (share * len(maskable)))),
            _MOST_FOLDS,
            max(_MOST_LINKS_IN_ALL_FOLDS // len(train.links), 1),
        )
        queries_left = min(_MOST_QUERIES, budget.max_positives)
        folds: list[Array] = []
        for _ in range(num_folds):
            folds = folds or np.array_split(random.permutation(maskable), folds_in_a_round)
            masked = np.flatnonzero(np.isin(groups, folds.pop()))
            graph = train.without(masked)
            if not len(graph.links):
                continue
            positives = self._as_asked(train, train.links[masked])
            rate = queries_left / len(np.unique(positives[:, 0]))
            queries = self._sample_queries(graph, positives, rate, random)
            yield queries
            queries_left -= len(queries.nodes)
            if queries_left < len(queries.nodes) / 2:
                return  # too few are left to be worth preparing another graph

    def _is_maskable(self, train: TypedGraph, groups: Array) -> Array:
        """Mark the links that may be masked, given each one's group of copies."""
        if not self.only_sole_links:
            return np.ones(len(groups), bool)
        node_pairs = np.sort(train.nodes_of(train.links), axis=1) @ [train.num_nodes, 1]
        _, pair_numbers, links_of_pair = np.unique(
            node_pairs, return_inverse=True, return_counts=True
        )
        return np.asarray(links_of_pair[pair_numbers] == np.bincount(groups)[groups])
