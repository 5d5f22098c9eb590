"""How the trees of `stack` grow, on examples whose right scores are known."""

import numpy as np
import pytest
from numpy.random import RandomState

from lpcli.models.base import Context
from lpcli.models.boosted.boosting import GrowingTrees
from lpcli.models.boosted.examples import Examples
from lpcli.models.boosted.loss import Loss
from lpcli.models.registry import MODELS

SETTINGS = MODELS["stack"].resolve("", {"column_share": 1.0})


def examples_of(names, features, labels, weights=None):
    weights = np.ones(len(labels)) if weights is None else weights
    return Examples(names, [features], Loss.logistic(labels, weights), np.arange(len(labels)) % 3)


def boosted(examples, count, settings=SETTINGS):
    """Grow trees from the constant score that fits best."""
    start = np.full(len(examples.cuts), examples.loss.log_odds)
    trees = GrowingTrees(examples, start, settings, Context())
    trees.boost(count)
    return trees


def test_rare_positives_around_a_hub_approach_their_true_log_odds_without_overshooting():
    """Half of the hub's pairs are links, and the other pairs stand for millions of non-links.

    At the start, the loss is nearly flat for the hub's pairs, so a whole Newton step would carry
    their score far past its true value of 0.
    """
    is_of_hub = np.arange(100_000) < 2000
    labels = np.arange(100_000) < 1000
    weights = np.where(is_of_hub, 4.0, 80.0)
    features = is_of_hub[:, None].astype(np.float32)
    examples = examples_of(["is_of_hub"], features, labels, weights)
    trees = boosted(examples, 0)
    scores = []
    for _ in range(150):
        trees.boost(1)
        scores.extend(examples.loss.log_odds + trees.predict(np.ones((1, 1), np.float32)))
    assert max(scores) < 0.05
    assert scores[-1] == pytest.approx(0.0, abs=0.05)


def test_the_trees_use_no_more_bins_than_the_saved_model_says():
    random = RandomState(0)
    features = random.rand(20_000, 1).astype(np.float32)
    labels = random.rand(20_000) < 0.5 + 0.4 * np.sin(200 * features[:, 0])
    trees = boosted(examples_of(["wavy"], features, labels), 200)

    text = trees.text
    stated_bins = int(text.partition("[max_bin: ")[2].partition("]")[0])
    thresholds = {
        threshold
        for line in text.splitlines()
        if line.startswith("threshold=")
        for threshold in line.removeprefix("threshold=").split()
    }
    assert stated_bins // 2 < len(thresholds) < stated_bins


def test_a_rare_feature_is_kept_where_a_leaf_may_be_that_small():
    """LightGBM's own default would drop a feature that sets apart fewer than 20 examples."""
    random = RandomState(0)
    is_rare = np.arange(2000) < 10
    labels = is_rare | (random.rand(2000) < 0.1)
    features = np.column_stack([is_rare, random.rand(2000)]).astype(np.float32)
    settings = SETTINGS.model_copy(update={"leaf_pairs": 5})
    trees = boosted(examples_of(["rare", "noise"], features, labels), 50, settings)
    with_it, without_it = trees.predict(np.float32([[1, 0.5], [0, 0.5]]))
    assert with_it > without_it + 1


@pytest.mark.parametrize(("signal", "keeps_trees"), [(0.0, False), (0.8, True)])
def test_cross_validation_keeps_trees_only_where_there_is_something_to_learn(signal, keeps_trees):
    random = RandomState(0)
    features = random.rand(3000, 5).astype(np.float32)
    labels = random.rand(3000) < 0.1 + signal * (features[:, 0] > 0.7)
    trees = boosted(examples_of(list("abcde"), features, labels), 0)
    assert (trees.cross_validate(20, 10, least_gain=0.02) > 0) == keeps_trees
    assert trees.cross_validate(20, 10, least_gain=0.9) == 0
