"""The examples for trees that score single pairs: hidden links, and negatives for them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.graph.graph import Graph
from lpcli.models.base import Context
from lpcli.models.boosted.declarations import BoostingSettings
from lpcli.models.boosted.examples import Examples, cuts_by_pair
from lpcli.models.boosted.feature_source import FeatureSource
from lpcli.models.boosted.loss import Loss
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.resplits import TrainingBudget, hide_nodes, link_folds
from lpcli.tasks.rules import TaskRules

_NEWCOMER_FOLDS = 2
_LINKS_PER_NEWCOMER_FOLD = 5000


class TrainingPairs(NamedTuple):
    """Positive and negative pairs, with the graph on which their features are computed.

    Attributes:
        graph: The training graph without the positives.
    """

    graph: Graph
    positives: Pairs
    negatives: Pairs


def masked_link_pairs(
    train: Graph,
    rules: TaskRules,
    budget: TrainingBudget,
    settings: BoostingSettings,
    random: RandomState,
) -> Iterator[TrainingPairs]:
    """Yield each fold of the training links, with negatives of the kind that the task asks for."""
    task_negatives = rules.training_negatives(train)
    candidates = Candidates.from_graph(train)
    # Negatives that the task prescribes are used as they are.
    anchored_share = 0.0 if task_negatives.is_prescribed else settings.anchored_share
    for masked, positives in link_folds(train, budget, random):
        count = math.ceil(settings.negative_ratio * len(positives))
        anchored = _anchored_negatives(candidates, positives, int(anchored_share * count), random)
        others = task_negatives.draw(count - len(anchored), random, against=positives)
        yield TrainingPairs(train.without(masked), positives, np.concatenate([anchored, others]))


def labelled_pairs(
    train: Graph, budget: TrainingBudget, random: RandomState
) -> Iterator[TrainingPairs]:
    """Yield each fold of the training links with a fold of the labelled negatives, both masked."""
    negatives = train.labelled_negatives
    assert negatives is not None
    num_folds = min(budget.folds, len(train.links))
    parts: list[Ints] = []
    for masked, positives in link_folds(train, budget, random):
        parts = parts or np.array_split(random.permutation(len(negatives.links)), num_folds)
        masked_negatives = parts.pop()
        graph = replace(
            train.without(masked), labelled_negatives=negatives.without(masked_negatives)
        )
        count = math.ceil(len(masked_negatives) * len(positives) / len(masked))
        yield TrainingPairs(graph, positives, negatives.links[masked_negatives[:count]])


def newcomer_pairs(
    train: Graph, settings: BoostingSettings, random: RandomState
) -> Iterator[TrainingPairs]:
    """Hide some nodes whole, and yield their links, with other partners of theirs as negatives.

    Masking links alone would seldom leave a node without any.
    """
    candidates = Candidates.from_graph(train)
    for _ in range(_NEWCOMER_FOLDS):
        graph, positives = hide_nodes(train, random)
        positives = random.permutation(positives)[:_LINKS_PER_NEWCOMER_FOLD]
        newcomers = np.repeat(positives[:, 0], math.ceil(settings.negative_ratio))
        drawn = np.column_stack([newcomers, candidates.sample_present(newcomers, random)])
        negatives = drawn[candidates.among(graph.degrees > 0).contains(drawn)]
        if len(positives):
            yield TrainingPairs(graph, train.oriented(positives), train.oriented(negatives))


def pair_examples(
    folds: Iterable[TrainingPairs], source: FeatureSource, context: Context, num_positives: int
) -> Examples:
    """Compute the features and labels of the pairs of some folds, each on its own graph.

    Args:
        num_positives: About how many positives the folds have, for the reports of progress.
    """
    blocks = []
    labels = []
    cuts = []
    num_done = 0
    for fold in folds:
        context.progress(num_done / num_positives / 2, "pair features")
        pairs = np.concatenate([fold.positives, fold.negatives])
        names, values = source.pipeline(fold.graph).pair_features(pairs, threads=context.threads)
        blocks.append(values)
        labels.append(np.arange(len(pairs)) < len(fold.positives))
        cuts.append(cuts_by_pair(pairs))
        num_done += len(fold.positives)
    all_labels = np.concatenate(labels)
    loss = Loss.logistic(all_labels, np.ones(len(all_labels)))
    return Examples(names, blocks, loss, np.concatenate(cuts))


def _anchored_negatives(
    candidates: Candidates, links: Pairs, count: int, random: RandomState
) -> Pairs:
    """Draw up to `count` non-links that keep one end of a link.

    They teach the order among one node's partners.
    """
    positions = random.randint(links.size, size=count)
    anchors = links.ravel()[positions]
    pairs = np.column_stack([anchors, candidates.sample_present(anchors, random)])
    was_second_end = positions[:, None] % 2 == 1
    pairs = candidates.excluded.oriented(np.where(was_second_end, pairs[:, ::-1], pairs))
    return pairs.compress(candidates.contains(pairs), axis=0)
