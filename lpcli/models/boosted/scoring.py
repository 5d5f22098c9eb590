"""Applying the trees to one graph, either to single pairs or to retrieved lists of candidates."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.features.pipeline import FeaturePipeline
from lpcli.features.retrieval import CandidateLists, Retrieval
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.models.base import Scorer
from lpcli.models.boosted.ensemble import Ensemble
from lpcli.models.boosted.feature_source import FeatureSource
from lpcli.models.boosted.list_bests import ListBests
from lpcli.models.boosted.validation_cache import ValidationCache
from lpcli.models.ranker import Ranker

_PAIRS_AT_ONCE = 2**17


class TreesOnGraph(ABC):
    """An ensemble, applied to one graph. The graph is read only when a pair is first scored."""

    def __init__(
        self,
        ensemble: Ensemble,
        graph: Graph,
        source: FeatureSource,
        threads: int,
        cache: ValidationCache | None = None,
    ) -> None:
        """While the trees are still being boosted, a `cache` keeps the features between calls."""
        self._ensemble = ensemble
        self._names = ensemble.trees.needed_names
        self._graph = graph
        self._source = source
        self._threads = threads
        self._cache = cache

    @abstractmethod
    def scorer(self) -> Scorer:
        """Give the function that scores pairs on the graph."""

    @abstractmethod
    def features(self, pairs: Pairs) -> Floats:
        """Compute the [pairs, names] features that the trees ask for, of pairs in any order."""

    def contributions(self, pairs: Pairs) -> dict[str, Floats]:
        """Split each pair's score among the features."""
        return self._ensemble.contributions(self.features(pairs), self._threads)


class TreesOnPairs(TreesOnGraph):
    """Scores each pair by its own features, without regard to any other pair."""

    def scorer(self) -> Scorer:
        """Give the function that computes each pair's features and applies the trees to them."""
        return self._score

    def features(self, pairs: Pairs) -> Floats:
        """Compute the trees' [pairs, names] features, with each pair oriented as links are."""
        return self._features_as_given(self._graph.oriented(pairs))

    def _score(self, pairs: Pairs) -> Floats:
        """Score pairs that are written as the graph's links are."""
        if self._cache:
            return self._cache.scores([pairs], lambda: (pairs, self._features_as_given(pairs)))[1]
        blocks = map(self._features_as_given, chunks(pairs, _PAIRS_AT_ONCE))
        return np.concatenate([self._ensemble.predict(each, self._threads) for each in blocks])

    def _features_as_given(self, pairs: Pairs) -> Floats:
        """Compute the trees' features of pairs that are written as the graph's links are."""
        return self._pipeline.pair_features(pairs, self._names, self._threads).values

    @cached_property
    def _pipeline(self) -> FeaturePipeline:
        """The feature pipeline on the graph."""
        return self._source.pipeline(self._graph)


class _Question(NamedTuple):
    """The lists that are to be scored.

    Attributes:
        nodes: [lists] the node of each list.
        cutoffs: [lists] how many events each list may see, or None for all.
        given: The partners to score for each node. If None, its retrieved candidates are scored.
        is_remembered: Whether the nodes' lists were retrieved before, so that only the `given`
            partners need features.
    """

    nodes: Ints
    cutoffs: Ints | None
    given: Csr | None = None
    is_remembered: bool = False


class _DescribedLists(NamedTuple):
    """The wanted entries of a block of lists with their values, and the lists' nodes and bests."""

    entries: Pairs
    values: Floats
    nodes: Ints
    bests: dict[str, Floats]


class TreesOnLists(TreesOnGraph):
    """Scores a pair as an entry of its first node's list of retrieved candidates."""

    def scorer(self) -> Ranker:
        """Give a ranker whose trees score either given pairs or candidates that it retrieves."""
        return Ranker(self._score, self._rows, self._source.list_length, retrieves=True)

    def features(self, pairs: Pairs) -> Floats:
        """Compute the trees' [pairs, names] features, taking each pair as an entry of a list."""
        if self._graph.has_roles:
            pairs = self._graph.oriented(pairs)
        order, question = _group_into_lists(_list_owner_first(self._graph, pairs), None)
        _, features = self._described_entries(question)
        return features[np.argsort(order)]

    def _score(self, pairs: Pairs, cutoffs: Ints | None) -> Floats:
        """Score each pair under its cutoff, whether retrieval would have found it or not."""
        pairs = _list_owner_first(self._graph, pairs)
        is_remembered = self._list_bests.knows(pairs[:, 0]) & (cutoffs is None)
        scores = np.empty(len(pairs))
        for remembered in np.unique(is_remembered).tolist():
            places = np.flatnonzero(is_remembered == remembered)
            own_cutoffs = None if cutoffs is None else cutoffs[places]
            order, question = _group_into_lists(pairs[places], own_cutoffs)
            question = question._replace(is_remembered=remembered)
            scores[places[order]] = self._scored_entries(question)[1]
        return scores

    def _rows(self, nodes: Ints, cutoffs: Ints | None) -> Csr:
        """Retrieve candidates for each node under its cutoff, and give them with their scores."""
        entries, scores = self._scored_entries(_Question(nodes, cutoffs))
        indptr = entries[:, 0].searchsorted(np.arange(len(nodes) + 1))
        return Csr(indptr, entries[:, 1].astype(np.int32), scores)

    def _scored_entries(self, question: _Question) -> tuple[Pairs, Floats]:
        """Give the lists' [entries, 2], each a list's position and a partner, and their scores."""
        if self._cache:
            key = [question.nodes, question.cutoffs]
            if question.given:
                key += [question.given.indptr, question.given.indices]
            return self._cache.scores(key, lambda: self._described_entries(question))
        return self._map_features(self._ensemble.predict, question)

    def _described_entries(self, question: _Question) -> tuple[Pairs, Floats]:
        """Give the lists' [entries, 2] and their [entries, names] features."""
        return self._map_features(lambda features: features, question)

    def _map_features(
        self, function: Callable[[Floats], Floats], question: _Question
    ) -> tuple[Pairs, Floats]:
        """Give the lists' [entries, 2], and `function` of their [entries, names] features.

        The function gets a block of entries at a time, on the thread that computed their features.
        """
        retrieval, pipeline = self._retrieval_and_pipeline

        def describe(lists: CandidateLists) -> _DescribedLists:
            """Find the wanted entries of one block of lists, and `function` of their features."""
            if question.is_remembered:
                lists.bests.update(self._list_bests.of_nodes(lists.nodes))
            entries = lists.rows.pairs(lists.positions)
            kept = lists.is_given if question.given else None
            features = pipeline.list_features(lists, kept, self._names).values
            wanted = entries if kept is None else entries[kept]
            return _DescribedLists(wanted, function(features), lists.nodes, lists.bests)

        count = 0 if question.is_remembered else self._source.list_length
        blocks = list(
            retrieval.map_blocks(describe, question.nodes, question.cutoffs, count, question.given)
        )
        # Validation must ask the same in every epoch, for its own cache to know the question.
        if question.cutoffs is None and not self._cache:
            for block in blocks:
                self._list_bests.store(block.nodes, block.bests)
        entries = np.concatenate([block.entries for block in blocks])
        return entries, np.concatenate([block.values for block in blocks])

    @cached_property
    def _list_bests(self) -> ListBests:
        """What is remembered of the lists that were retrieved from the whole graph."""
        return ListBests(self._graph.num_queries)

    @cached_property
    def _retrieval_and_pipeline(self) -> tuple[Retrieval, FeaturePipeline]:
        """What retrieves candidates from the graph, and what computes their features."""
        return self._source.prepared_for_scoring(self._graph)


def _list_owner_first(graph: Graph, pairs: Pairs) -> Pairs:
    """Put first the end in whose list each pair is scored.

    That is its first end. Only where neither direction nor time gives the order a meaning is a pair
    of a linked node and a node without links turned round, to be seen from the latter.
    """
    if graph.directed or graph.events or graph.relation_names:
        return pairs
    first_degrees, second_degrees = graph.degrees[pairs].T
    must_swap = (second_degrees == 0) & (first_degrees > 0)
    return np.where(must_swap[:, None], pairs[:, ::-1], pairs)


def _group_into_lists(pairs: Pairs, cutoffs: Ints | None) -> tuple[Ints, _Question]:
    """Gather pairs into one list for each cutoff and first node.

    Returns:
        [pairs] the position in `pairs` of each of the lists' entries, and the lists.
    """
    pair_cutoffs = np.zeros(len(pairs), np.int64) if cutoffs is None else cutoffs
    order = np.lexsort([pairs[:, 0], pair_cutoffs])
    nodes, partners = pairs[order].T
    pair_cutoffs = pair_cutoffs[order]
    begins_list = np.diff(nodes, prepend=-1) | np.diff(pair_cutoffs, prepend=-1)
    starts = np.flatnonzero(begins_list)
    given = Csr.from_indices(np.append(starts, len(pairs)), np.ascontiguousarray(partners))
    list_cutoffs = None if cutoffs is None else pair_cutoffs[starts]
    return order, _Question(nodes[starts], list_cutoffs, given)
