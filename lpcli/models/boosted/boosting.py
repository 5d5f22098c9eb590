"""Growing trees with LightGBM, a few at a time. Only training imports this module."""

from typing import Any

import lightgbm
import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.models.base import Context
from lpcli.models.boosted.declarations import BoostingSettings
from lpcli.models.boosted.examples import NUM_CUTS, Examples
from lpcli.models.boosted.loss import Loss
from lpcli.models.boosted.trees import Trees

_BINS = 63  # into which the values of a feature are sorted
_EXAMPLES_FOR_BINS = 10_000
# The most log-odds that a leaf may add, before the learning rate. Where positives are rare the loss
# is nearly flat, so an unbounded Newton step can be thousands, and the trees then diverge.
_LARGEST_STEP = 8.0
_LEAST_GAIN_OF_AN_EPOCH = 0.01  # as a share of the held-out loss


class GrowingTrees(Trees):
    """Trees that are still being boosted. They ask for every feature, as the next tree may."""

    def __init__(
        self, examples: Examples, start: Floats, settings: BoostingSettings, context: Context
    ) -> None:
        """Begin without any tree. `boost` will add trees to the examples' `start` scores."""
        self._loss = examples.loss
        self._cuts = examples.cuts
        self._start = start
        self._parameters = _lightgbm_parameters(settings, context)
        # The dataset makes the bins and filters the features, so it needs the parameters too.
        self._dataset = lightgbm.Dataset(
            examples.features,
            examples.loss.labels,
            init_score=start,
            feature_name=examples.names,
            params=self._parameters,
        )
        self._booster = lightgbm.Booster(self._parameters, self._dataset)
        self._text_without_trees = self._booster.model_to_string()
        super().__init__(self._text_without_trees)

    def boost(self, count: int) -> float:
        """Add `count` trees, and return the examples' loss for each positive."""
        _add_trees(self._booster, self._loss, count)
        self._read(self._booster.model_to_string())
        return _total_loss(self._booster, self._loss) / self._loss.positive_weight

    def text_of_first(self, count: int) -> str:
        """Write the first `count` trees as LightGBM's text."""
        return self._booster.model_to_string(count) if count else self._text_without_trees

    def cross_validate(self, trees_per_epoch: int, most_epochs: int, least_gain: float) -> int:
        """Choose the number of epochs by cross-validation. 0 means that the trees do not help.

        For each cut of the examples, separate trees are trained on the other cuts. Epochs are added
        for as long as they lower the total loss on the held-out cuts.

        Args:
            least_gain: The result is 0 unless the held-out loss falls by at least this share.
        """
        cuts = range(NUM_CUTS)
        boosters = [lightgbm.Booster(self._parameters, self._dataset) for _ in cuts]
        fitted = [self._loss.over(self._cuts != cut) for cut in cuts]
        held_out = [self._loss.over(self._cuts == cut) for cut in cuts]
        losses = [sum(loss.total(self._start) for loss in held_out)]
        while len(losses) <= most_epochs:
            for booster, loss in zip(boosters, fitted, strict=True):
                _add_trees(booster, loss, trees_per_epoch)
            latest_loss = sum(map(_total_loss, boosters, held_out))
            if latest_loss > (1 - _LEAST_GAIN_OF_AN_EPOCH) * losses[-1]:
                break
            losses.append(latest_loss)
        return len(losses) - 1 if losses[-1] <= (1 - least_gain) * losses[0] else 0

    def _needed_columns(self, tested_columns: Ints) -> Ints:
        """Ask for all columns, so that validation's cached features also serve later trees."""
        return np.arange(len(self.names))


def _add_trees(booster: lightgbm.Booster, loss: Loss, count: int) -> None:
    """Boost `count` more trees under a loss."""
    for _ in range(count):
        booster.update(fobj=lambda scores, _dataset: loss.derivatives(scores))


def _total_loss(booster: lightgbm.Booster, loss: Loss) -> float:
    """Compute a loss at the scores that a booster's trees so far give its examples."""
    [result] = booster.eval_train(lambda scores, _: ("loss", loss.total(scores), False))
    return float(result[2])


def _lightgbm_parameters(settings: BoostingSettings, context: Context) -> dict[str, Any]:
    """Translate the settings into LightGBM's parameters, for a fit that repeats exactly."""
    return {
        "objective": "none",  # the loss is lpcli's own
        "learning_rate": settings.lr,
        "num_leaves": settings.leaves,
        "min_data_in_leaf": settings.leaf_pairs,
        "lambda_l2": settings.l2,
        "feature_fraction": settings.column_share,
        "feature_pre_filter": False,
        # Few features are mostly 0, and looking for them takes longer than it saves.
        "is_enable_sparse": False,
        "enable_bundle": False,
        "max_bin": _BINS,
        "bin_construct_sample_cnt": _EXAMPLES_FOR_BINS,
        "max_delta_step": _LARGEST_STEP,
        "seed": context.seed % 2**31,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": context.threads,
        "verbose": -1,
    }
