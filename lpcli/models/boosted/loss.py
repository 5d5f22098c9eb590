"""What the rule and the trees of `stack` are fitted to minimise."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.ranking_loss import (
    add_logistic_derivatives,
    add_softmax_derivatives,
    softmax_loss,
)

_LEAST_CURVATURE = 1e-9  # LightGBM divides by sums of the second derivatives
_LARGEST_SCORE = 150.0  # so that even the square of the odds is a finite number
_ANCHOR_STRENGTH = 0.05  # of the likeliest pairs, relative to their weight in the logistic loss


class _Anchor(NamedTuple):
    """A third term of the loss: half of each example's weight times its squared move."""

    scores: Floats
    weights: Floats


class Derivatives(NamedTuple):
    """The [examples] first and second derivatives of a loss by each example's score."""

    gradients: Floats
    hessians: Floats


@dataclass(frozen=True, eq=False)
class Loss:
    """The sum of a logistic loss over all pairs and a softmax within each list.

    The softmax teaches the order of one source's partners, and is blind to a shift of a whole list.
    The logistic loss makes a score mean the same in every list, which a list for the whole graph
    needs. Either term is switched off by weights of 0.

    In a graph with missing links, those links are among the negatives, and they look just like the
    positives, which were hidden for training. Trees would learn to recognise them and rank them
    low, though they are what the user seeks. So both terms can allow for them, as in learning from
    positive and unlabelled examples (Elkan and Noto 2008). A pair's odds of being a positive then
    level off as its score grows, and a negative with a very high score is left where it is.

    Attributes:
        labels: [examples] marks the positives.
        logistic_weights: [examples] how much each counts in the logistic loss.
        softmax_weights: [examples] for a positive how much it counts in the softmax, and for a
            negative how many of its list's negatives it stands for.
        list_starts: [lists + 1] where each list's examples begin.
        missing_per_positive: How many missing links are assumed for each positive.
        anchor: What `anchored_at` has added, if anything.
    """

    labels: Array
    logistic_weights: Floats
    softmax_weights: Floats
    list_starts: Ints
    missing_per_positive: float = 0.0
    anchor: _Anchor | None = None

    @classmethod
    def logistic(cls, labels: Array, weights: Floats) -> "Loss":
        """Make the loss of single pairs, which are in no list."""
        return cls(labels, weights, np.zeros(len(labels)), np.zeros(1, np.int64))

    def total(self, scores: Floats) -> float:
        """Sum the loss at the examples' scores."""
        odds = self._odds_of_being_positive(scores)
        odds_against_label = np.where(self.labels, 1 / odds, odds)
        logistic = self.logistic_weights @ np.log1p(odds_against_label)
        softmax = softmax_loss(odds, self.labels, self.softmax_weights, self.list_starts)
        moves = self.anchor.weights @ (scores - self.anchor.scores) ** 2 if self.anchor else 0
        return float(logistic + softmax + moves / 2)

    def derivatives(self, scores: Floats) -> Derivatives:
        """Differentiate the loss by each example's score.

        Where the odds level off, the second derivatives are those of the Gauss-Newton method,
        which are never negative.
        """
        odds = self._odds_of_being_positive(scores)
        gradients = np.zeros(len(scores), np.float32)
        hessians = np.zeros(len(scores), np.float32)
        add_logistic_derivatives(odds, self.labels, self.logistic_weights, gradients, hessians)
        add_softmax_derivatives(
            odds, self.labels, self.softmax_weights, self.list_starts, gradients, hessians
        )
        if self.missing_per_positive:
            slopes = (1 - self.missing_per_positive * odds).astype(np.float32)  # of the log-odds
            gradients *= slopes
            hessians *= slopes**2
        if self.anchor:
            gradients += self.anchor.weights * (scores - self.anchor.scores)
            hessians += self.anchor.weights
        hessians += _LEAST_CURVATURE
        return Derivatives(gradients, hessians)

    @property
    def positive_weight(self) -> float:
        """How much the positives count in both terms together."""
        return float((self.logistic_weights + self.softmax_weights) @ self.labels)

    @property
    def log_odds(self) -> float:
        """The constant score with the least logistic loss, or 0 if that term is switched off."""
        positives = self.logistic_weights @ self.labels
        negatives = self.logistic_weights @ ~self.labels
        return float(np.log(positives / negatives)) if positives and negatives else 0.0

    def over(self, is_kept: Array) -> "Loss":
        """Give the loss in which only the examples of a mask count."""
        anchor = self.anchor and self.anchor._replace(weights=self.anchor.weights * is_kept)
        return replace(
            self,
            logistic_weights=self.logistic_weights * is_kept,
            softmax_weights=self.softmax_weights * is_kept,
            anchor=anchor,
        )

    def anchored_at(self, scores: Floats) -> "Loss":
        """Give the loss that also holds the likeliest pairs near these scores.

        Where the odds have levelled off, the labels say next to nothing, and trees would reorder
        those pairs at random.
        """
        levelled_off = self.missing_per_positive * self._odds_of_being_positive(scores)  # 0 to 1
        weights = _ANCHOR_STRENGTH * self.logistic_weights * levelled_off**2
        return replace(self, anchor=_Anchor(scores, weights))

    def _odds_of_being_positive(self, scores: Floats) -> Floats:
        """Turn scores into odds, which stay under one over `missing_per_positive`."""
        odds = np.exp(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), dtype=np.float64)
        if self.missing_per_positive:
            odds /= 1 + self.missing_per_positive * odds
        return np.asarray(odds)
