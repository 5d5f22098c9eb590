"""A run's searches, repeated where the answers are known. Each is made once, and then recorded."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Floats
from lpcli.prediction.accuracy import (
    BacktestMetrics,
    TriedLists,
    per_node_metrics,
    whole_graph_metrics,
)
from lpcli.prediction.calibration import Calibration
from lpcli.prediction.record import BacktestRecord
from lpcli.prediction.search import FEWEST_BACKTESTED_NODES, Audience, Scope, SearchRequest
from lpcli.prediction.trials import Trial, Trials

USUAL_LIST_LENGTH = 10  # of the lists that the probabilities are fitted to

# So many nodes are tried that have a hidden link, and as many that have none.
_FEWEST_NODES_WITH_ROWS = 200
_MOST_NODES = 2000
_SHARE_OF_A_SEARCH = 0.15  # of the pairs that a search may score, for each of the two groups
# Below the lists' lowest scores, the curve is fitted to a sample of all the other candidates too.
_LOW_SCORES = 0.1  # as a quantile of the lists' scores
_UNLISTED_PAIRS = 500
_LABELLED = "labelled pairs"  # the key of their calibration in the record


class _Examples(NamedTuple):
    """Scored pairs whose truth is known, and how many pairs each of them stands for."""

    scores: Floats
    is_link: Array
    weights: Floats


class Backtests:
    """Gives the accuracy of each kind of list, and the one calibration of each kind of pair.

    Attributes:
        record: Every result so far. A result that is there is never computed again.
    """

    def __init__(self, trials: Trials, search_pairs: int, record: BacktestRecord) -> None:
        """Go on from a record, for a model that can score `search_pairs` pairs in a search."""
        self.record = record
        self._trials = trials
        self._search_pairs = search_pairs
        self._tried: dict[str, list[TriedLists]] = {}

    def metrics(
        self, audience: Audience, scope: Scope, request: SearchRequest
    ) -> BacktestMetrics | None:
        """Say how a search fares. None if no test link is like those that it seeks.

        Args:
            request: Its `among` is about the nodes of the graph that the run was trained on.
        """
        kind = "per node" if request.per_node else "whole graph"
        key = f"{kind}, {_describe(audience, scope, request.count, request.among)}"
        if key not in self.record.metrics:
            self.record.metrics[key] = self._measure(audience, scope, request)
        return self.record.metrics[key]

    def calibration(self, audience: Audience) -> Calibration | None:
        """Give the curve from scores to chances for the audience's pairs, if there can be one."""
        key = _describe_audience(audience)
        if key not in self.record.calibrations:
            self.record.calibrations[key] = self._calibrate(audience)
        return self.record.calibrations[key]

    def calibration_of_signs(self) -> Calibration | None:
        """Give the curve from scores to the chance of a good link, fitted to the labelled test."""
        if _LABELLED not in self.record.calibrations:
            test = self._trials.task.test
            pairs = np.concatenate([test.positives, test.negatives.pairs], dtype=np.int64)
            is_link = np.arange(len(pairs)) < len(test.positives)
            scores = self._trials.on_known.score(pairs)
            self.record.calibrations[_LABELLED] = Calibration.fit(
                scores, is_link, np.ones(len(pairs))
            )
        return self.record.calibrations[_LABELLED]

    def free_memory(self) -> None:
        """Drop the trials' graphs and all that the model has prepared for them."""
        self._trials = replace(self._trials)
        self._tried.clear()

    def _measure(
        self, audience: Audience, scope: Scope, request: SearchRequest
    ) -> BacktestMetrics | None:
        """Repeat a search without the test links, and compare what it finds with them."""
        if request.per_node:
            length = max(request.count, USUAL_LIST_LENGTH)
            tried = self._try_lists(audience, scope, length, request.among)
            cut = [lists.first(request.count) for lists in tried]
            return per_node_metrics(cut, audience, request.count)
        for trial in self._trials.for_audience(audience, _MOST_NODES):
            return whole_graph_metrics(trial, trial.on.search(audience, scope), request.count)
        return None

    def _calibrate(self, audience: Audience) -> Calibration | None:
        """Fit the curve to the usual lists of every node, whatever the user has asked for."""
        on = self._trials.on_known
        request = SearchRequest(USUAL_LIST_LENGTH, True, self._search_pairs)
        scope = on.scope(audience, on.usual_queries(audience, on.linked_nodes(audience)), request)
        tried = self._try_lists(audience, scope, USUAL_LIST_LENGTH, None)
        if not any(lists.has_hidden_links and len(lists.found.pairs) for lists in tried):
            return None
        listed = _joined([_listed_examples(lists) for lists in tried])
        most_pairs = _UNLISTED_PAIRS // len(tried)
        unlisted = _joined([_unlisted_examples(lists, audience, most_pairs) for lists in tried])
        is_low = unlisted.scores < np.quantile(listed.scores, _LOW_SCORES)
        examples = _joined([listed, _Examples(*(column[is_low] for column in unlisted))])
        return Calibration.fit(*examples, tried[0].trial.known_share)

    def _try_lists(
        self, audience: Audience, scope: Scope, length: int, among: Array | None
    ) -> list[TriedLists]:
        """Make the lists of a sample of the audience's nodes, or recall them."""
        key = _describe(audience, scope, length, among)
        if key not in self._tried:
            affordable = int(_SHARE_OF_A_SEARCH * self._search_pairs) // max(scope.width, 1)
            has_rows = scope.kind == "own rows"
            fewest = _FEWEST_NODES_WITH_ROWS if has_rows else FEWEST_BACKTESTED_NODES
            most = min(max(affordable, fewest), _MOST_NODES)
            self._tried[key] = [
                lists
                for trial in self._trials.for_audience(audience, most)
                for lists in _try_sample(trial, audience, scope, length, among, most)
            ]
        return self._tried[key]


def _try_sample(
    trial: Trial, audience: Audience, scope: Scope, length: int, among: Array | None, most: int
) -> list[TriedLists]:
    """List the partners of at most `most` nodes with a hidden link, and as many without one."""
    search = trial.on.search(audience, scope, among)
    hidden = trial.hidden
    if among is not None:
        # Each link is taken from its asked end, since only its other end must be allowed.
        links = hidden.outgoing.take_rows(trial.nodes).pairs(trial.nodes)
        hidden = replace(hidden, relation=replace(hidden.relation, directed=True))
        hidden = hidden.on_same_nodes(links[among[links[:, 1]]])
    shuffled = RandomState(0).permutation(trial.nodes)
    has_hidden_link = hidden.out_degrees[shuffled] > 0
    if not has_hidden_link.any() and trial.known_share == 1:
        return []
    tried = []
    for group in shuffled[has_hidden_link], shuffled[~has_hidden_link]:
        if len(group):
            nodes = np.sort(group[:most])
            found = search.top_k_per_node(nodes, length, hidden)
            weight = len(group) / len(nodes)
            tried.append(TriedLists(trial._replace(hidden=hidden), search, nodes, weight, found))
    return tried


def _listed_examples(lists: TriedLists) -> _Examples:
    """Give the pairs of some lists as examples."""
    found = lists.found
    is_link = lists.trial.hidden.has_links(found.pairs)
    return _Examples(found.scores, is_link, np.full(len(is_link), lists.weight))


def _unlisted_examples(lists: TriedLists, audience: Audience, most_pairs: int) -> _Examples:
    """Score a sample of the nodes' hidden links, and one of their other candidates.

    The pairs that the lists hold are left out of both.
    """
    random = RandomState(0)
    hidden = lists.trial.hidden
    candidates = lists.search.candidates
    all_links = hidden.outgoing.take_rows(lists.nodes).pairs(lists.nodes)
    links = random.permutation(all_links)[: 2 * most_pairs]
    drawn = candidates.sample(random.choice(lists.nodes, most_pairs), random)
    others = drawn.pairs[drawn.found & ~hidden.has_links(drawn.pairs)]

    pairs = np.concatenate([links, others])
    is_link = np.arange(len(pairs)) < len(links)
    link_weight = len(all_links) / max(len(links), 1)
    other_weight = candidates.count(lists.nodes).sum() / most_pairs
    weights = lists.weight * np.where(is_link, link_weight, other_weight)
    as_key = np.array([hidden.num_nodes, 1])
    is_kept = ~np.isin(pairs @ as_key, lists.found.pairs @ as_key) & candidates.contains(pairs)
    on = lists.trial.on
    scores = on.score(on.as_links(audience, pairs[is_kept])) if is_kept.any() else np.zeros(0)
    return _Examples(scores, is_link[is_kept], weights[is_kept])


def _joined(parts: Sequence[_Examples]) -> _Examples:
    """Join several sets of examples into one."""
    return _Examples(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _describe_audience(audience: Audience) -> str:
    """Name an audience for the record, as in "linked sources"."""
    state = "new" if audience.newcomers else "linked"
    relations = f" of {[*audience.relations]}" if audience.relations else ""
    return f"{state} {'targets' if audience.targets else 'sources'}{relations}"


def _describe(audience: Audience, scope: Scope, count: int, among: Array | None) -> str:
    """Name a search for the record, by all that its figures depend on."""
    width = f" of {scope.width}" if scope.kind == "shortlist" else ""
    text = f"{_describe_audience(audience)}, top {count}, {scope.kind}{width}"
    if among is None:
        return text
    return f"{text}, among {hashlib.sha256(among.tobytes()).hexdigest()[:12]}"
