"""What the rule and the trees of `stack` are fitted to minimise."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.ranking_loss import add_logistic_loss, add_softmax_loss

_LEAST_CURVATURE = 1e-9  # LightGBM divides by sums of the second derivatives


class LossValue(NamedTuple):
    """The summed loss at some scores, and its [examples] derivatives by each of them."""

    total: float
    gradients: Floats
    hessians: Floats


@dataclass(frozen=True, eq=False)
class Loss:
    """The sum of a logistic loss over all pairs and a softmax within each list.

    The softmax teaches the order of one source's partners, and is blind to a shift of a whole list.
    The logistic loss makes a score mean the same in every list, which a list for the whole graph
    needs. Either term is switched off by weights of 0.

    Attributes:
        labels: [examples] marks the positives.
        logistic_weights: [examples] how much each counts in the logistic loss.
        softmax_weights: [examples] for a positive how much it counts in the softmax, and for a
            negative how many of its list's negatives it stands for.
        list_starts: [lists + 1] where each list's examples begin.
    """

    labels: Array
    logistic_weights: Floats
    softmax_weights: Floats
    list_starts: Ints

    @classmethod
    def logistic(cls, labels: Array, weights: Floats) -> "Loss":
        """Make the loss of single pairs, which are in no list."""
        return cls(labels, weights, np.zeros(len(labels)), np.zeros(1, np.int64))

    def __call__(self, scores: Floats) -> LossValue:
        """Compute the loss of the examples' scores."""
        gradients = np.zeros(len(scores), np.float32)
        hessians = np.full(len(scores), _LEAST_CURVATURE, np.float32)
        total = add_logistic_loss(scores, self.labels, self.logistic_weights, gradients, hessians)
        total += add_softmax_loss(
            scores, self.labels, self.softmax_weights, self.list_starts, gradients, hessians
        )
        return LossValue(total, gradients, hessians)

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
        return replace(
            self,
            logistic_weights=self.logistic_weights * is_kept,
            softmax_weights=self.softmax_weights * is_kept,
        )
