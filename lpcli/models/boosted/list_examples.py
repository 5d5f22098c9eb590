"""The examples for trees that rank lists: the very candidates that retrieval will hand them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Floats, Ints, Pairs, distinct
from lpcli.errors import RunError
from lpcli.features.pipeline import FeaturePipeline
from lpcli.features.retrieval import CandidateLists
from lpcli.kernels.threads import side_by_side
from lpcli.models.base import Context
from lpcli.models.boosted.examples import Examples, cuts_by_pair, cuts_in_order
from lpcli.models.boosted.feature_source import FeatureSource
from lpcli.models.boosted.loss import Loss
from lpcli.tasks.resplits import TrainingQueries

# So many of a list's first candidates are kept. Of the later ones, fewer and fewer are.
_ALWAYS_KEPT = 3
_ALWAYS_KEPT_WITHOUT_A_POSITIVE = 1
_ALWAYS_KEPT_IN_A_STREAM = 12

_SOFTMAX_SHARE = 0.5  # of the loss, outside a stream. The rest is the logistic loss
# A fold hides 8.5% of the links, and the validation and the test lack 15%. The rest of this number
# stands for the links that the user's graph lacks.
_MISSING_PER_HIDDEN_LINK = 3.0

# These bound the memory of the graphs that are prepared at once. A node's vectors take about as
# much of it as a hundred links do.
_LINKS_AT_ONCE = 2**22
_LINKS_PER_NODE = 100

# Stored trees may read this feature, but it depends on how the nodes are numbered.
_RETIRED = r"similar_back_flow"
# These only grow as time passes, so a forecast would meet values that training never saw.
_DRIFTING = r"(node|partner)_(new_)?(in|out)_(count|first_age)|\w+_seconds"


class _SampledLists(NamedTuple):
    """The kept entries of some lists, one list after another.

    Attributes:
        names: The names of the features.
        features: [entries, names].
        pairs: [entries, 2] the list's node and the candidate.
        times_positive: [entries] 0 for a negative. Events can make a pair a positive repeatedly.
        stands_for: [entries] the inverse of the entry's chance of being kept.
        sizes: [lists] the number of kept entries.
        sample_weights: [lists] how many queries like it each one stands for.
        num_positives: [lists] all the query's true partners, whether they were retrieved or not.
    """

    names: list[str]
    features: Floats
    pairs: Pairs
    times_positive: Ints
    stands_for: Floats
    sizes: Ints
    sample_weights: Ints
    num_positives: Ints


def list_examples(
    query_sets: Iterable[TrainingQueries],
    source: FeatureSource,
    context: Context,
    random: RandomState,
) -> Examples:
    """Retrieve candidates for each training query, and compute the features of a sample of them.

    Raises:
        RunError: If no positive was retrieved.
    """
    has_times = source.train.events is not None
    is_stream = bool(context.rules.update)
    left_out = f"{_RETIRED}|{_DRIFTING}" if has_times and not is_stream else _RETIRED
    # A small graph has few blocks of lists, and preparing it is serial, so each thread takes a set.
    size = source.train.num_nodes * _LINKS_PER_NODE + len(source.train.links)
    sets_at_once = 1 if is_stream else int(np.clip(_LINKS_AT_ONCE // size, 1, context.threads))

    def sample_lists(task: tuple[TrainingQueries, int]) -> list[_SampledLists]:
        """Retrieve and sample the lists of one set of queries, under the set's own seed."""
        queries, seed = task
        threads = context.threads // sets_at_once
        retrieval, pipeline = source.retrieval_and_pipeline(queries.graph, threads)
        sampler = _ListSampler(queries, pipeline, left_out, is_stream, seed)
        blocks = retrieval.map_blocks(sampler, queries.nodes, queries.cutoffs, source.list_length)
        return list(blocks)

    tasks = ((queries, random.randint(2**31)) for queries in query_sets if len(queries.nodes))
    parts: list[_SampledLists] = []
    with side_by_side(sample_lists, tasks, sets_at_once) as results:
        for number, blocks in enumerate(results, 1):
            context.progress(0.5 - 0.5 / (1 + number / 4), "retrieving candidates to learn from")
            parts += blocks

    parts = [part for part in parts if len(part.pairs)]
    if not any(part.times_positive.any() for part in parts):
        raise RunError("the training links are too few to learn a ranking from. Use a heuristic.")
    lists = _joined(parts)
    loss = _stream_loss(lists) if is_stream else _list_loss(lists)
    if not has_times:
        loss = replace(loss, missing_per_positive=_MISSING_PER_HIDDEN_LINK)
    cuts = cuts_in_order(len(lists.pairs)) if has_times else cuts_by_pair(lists.pairs)
    return Examples(lists.names, [part.features for part in parts], loss, cuts)


class _ListSampler:
    """Keeps all the positives of retrieved lists and a sample of their negatives."""

    def __init__(
        self,
        queries: TrainingQueries,
        pipeline: FeaturePipeline,
        left_out: str,
        is_stream: bool,
        seed: int,
    ) -> None:
        """Prepare to sample the lists of some queries.

        Args:
            left_out: A regular expression for the names of the features not to learn from.
            is_stream: If so, lists without a positive are dropped, because they teach no order.
        """
        self._queries = queries
        self._pipeline = pipeline
        self._left_out = re.compile(left_out)
        self._is_stream = is_stream
        self._seed = seed
        self._positive_keys = np.sort(self._keys(queries.positives))
        self._num_positives = np.bincount(queries.positives[:, 0], minlength=len(queries.nodes))

    def __call__(self, lists: CandidateLists) -> _SampledLists:
        """Label and sample the entries of one block of lists, and compute their features."""
        rows = lists.rows
        entries = rows.pairs(lists.positions)
        times_positive = self._count_positives(entries)
        chances = self._chances(entries[:, 0], times_positive > 0, lists)
        # Each block has its own generator, so that the threads' order does not matter.
        kept = RandomState([self._seed, lists.positions[0]]).rand(len(entries)) < chances

        names, values = self._pipeline.list_features(lists, kept)
        is_learned = np.array([not self._left_out.fullmatch(name) for name in names])
        return _SampledLists(
            names=[name for name, learned in zip(names, is_learned, strict=True) if learned],
            features=values.T[is_learned].T,
            pairs=rows.pairs(lists.nodes)[kept],
            times_positive=times_positive[kept],
            stands_for=1 / chances[kept],
            sizes=rows.keep_entries(kept).sizes,
            sample_weights=self._queries.sample_weights[lists.positions],
            num_positives=self._num_positives[lists.positions],
        )

    def _chances(self, entry_queries: Ints, labels: Array, lists: CandidateLists) -> Floats:
        """Give each entry's chance of being kept, which for a negative falls with its rank."""
        rows = lists.rows
        ranks = 1 + np.arange(len(labels)) - np.repeat(rows.indptr[:-1], rows.sizes)
        has_positive = np.isin(entry_queries, entry_queries[labels])
        if self._is_stream:
            always_kept = np.where(has_positive, _ALWAYS_KEPT_IN_A_STREAM, 0)
        else:
            always_kept = np.where(has_positive, _ALWAYS_KEPT, _ALWAYS_KEPT_WITHOUT_A_POSITIVE)
        return np.where(labels, 1, np.minimum(always_kept / ranks, 1))

    def _count_positives(self, entries: Ints) -> Ints:
        """Count how often each (query, partner) is a positive. Events can repeat one."""
        keys = self._keys(entries)
        positive_keys = self._positive_keys
        return positive_keys.searchsorted(keys, "right") - positive_keys.searchsorted(keys)

    def _keys(self, entries: Ints) -> Ints:
        """Give each of [entries, 2] pairs of a query and a partner one number of its own."""
        return np.asarray(entries @ [self._queries.graph.num_nodes, 1])


def _joined(parts: list[_SampledLists]) -> _SampledLists:
    """Join several blocks of lists, but for their features, which are too large to copy."""
    columns = [np.concatenate(column) for column in zip(*(p[2:] for p in parts), strict=True)]
    return _SampledLists(parts[0].names, parts[0].features[:0], *columns)


def _stream_loss(lists: _SampledLists) -> Loss:
    """Make the softmax alone, in which every event counts once, as it does in a stream's metric."""
    labels = lists.times_positive > 0
    weights = np.where(labels, lists.times_positive, lists.stands_for)
    return Loss(labels, np.zeros(len(labels)), weights, np.append(0, np.cumsum(lists.sizes)))


def _list_loss(lists: _SampledLists) -> Loss:
    """Make the loss for lists that are judged one by one, and also set side by side.

    Recall is a mean over the sources, so in the softmax each source's positives share one weight.
    Several folds or periods may hide the same link, and both its ends may ask for it. All weights
    are divided by the mean number of such copies, so that the trees' penalty holds a small graph
    back as much as its few distinct links warrant.
    """
    labels = lists.times_positive > 0
    links = np.sort(lists.pairs[labels], axis=1)  # so that both orders of a pair are one link
    num_distinct = len(distinct(links @ [links.max() + 1, 1]))
    per_copy = num_distinct / np.count_nonzero(labels)

    pair_weights = np.repeat(lists.sample_weights, lists.sizes) * lists.stands_for
    logistic_weights = (1 - _SOFTMAX_SHARE) * per_copy * pair_weights

    shares_of_recall = 1 / np.repeat(lists.num_positives.clip(1), lists.sizes)
    positive_weights = shares_of_recall / shares_of_recall[labels].mean()
    softmax_weights = np.where(
        labels, _SOFTMAX_SHARE * per_copy * positive_weights, lists.stands_for
    )
    return Loss(labels, logistic_weights, softmax_weights, np.append(0, np.cumsum(lists.sizes)))
