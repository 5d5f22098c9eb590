"""From a score to the share of pairs with such a score that turned out to be links."""

from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Array, Floats, Ints

# The best pairs are few and differ the most, so the groups start small and grow down the ranking.
_FIRST_GROUP_SIZE = 24
_GROUP_GROWTH = 1.3
_HIGHEST_CHANCE = 0.99


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rising curve that turns a model's score into the chance that the pair is a link.

    Attributes:
        scores: The scores at which the curve is known, in ascending order.
        chances: The chance at each of them. Between them the curve is straight.
    """

    scores: Floats
    chances: Floats

    @classmethod
    def fit(
        cls, scores: Floats, is_link: Array, weights: Floats, known_share: float = 1.0
    ) -> "Calibration":
        """Fit the curve to scored pairs whose truth is known, by isotonic regression.

        The regression is over groups of pairs, so that no single link makes a certainty.

        Args:
            weights: How many pairs each stands for, where the pairs are a sample.
            known_share: The share of the links that `is_link` marks, where those are a sample.
        """
        from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

        groups = _group_by_rank(scores, _FIRST_GROUP_SIZE / known_share)
        totals = np.bincount(groups, weights)
        hits = np.bincount(groups, weights * is_link)
        overall_rate = (hits.sum() + 0.5) / (totals.sum() + 1)
        smoothed_rates = (hits + overall_rate) / (totals + 1)
        chances = isotonic_regression(smoothed_rates, weights=totals).x
        mean_scores = np.bincount(groups, weights * scores) / totals
        return cls(mean_scores, np.minimum(chances / known_share, _HIGHEST_CHANCE))

    def __call__(self, scores: Floats) -> Floats:
        """Return the chance of a link at each score."""
        return np.asarray(np.interp(scores, self.scores, self.chances))


def _group_by_rank(scores: Floats, first_size: float) -> Ints:
    """Number each score's group, from the lowest scores up. Equal scores share a group."""
    _, distinct_of_score = np.unique(scores, return_inverse=True)
    num_above = len(scores) - np.cumsum(np.bincount(distinct_of_score))
    growth_needed = np.log1p(num_above * (_GROUP_GROWTH - 1) / first_size)
    groups_from_top = np.floor(growth_needed / np.log(_GROUP_GROWTH))
    _, groups = np.unique(-groups_from_top, return_inverse=True)
    return np.asarray(groups[distinct_of_score])
