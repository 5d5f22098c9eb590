"""One run's test scores, reduced to curves that are small and that can be averaged over runs."""

from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.evaluation.evaluation import Evaluation

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201) ** 2  # dense where good models differ
RECALLS = np.arange(1, 201) / 200
STRETCHES = 8  # of a test period
BINS = 32  # 0, 1, 2-3, 4-7 and so on: a count's bin is its number of binary digits


@dataclass(frozen=True, eq=False)
class Curves:
    """The first two are None if links have their own negatives; `binned` if no degree is stored."""

    true_positive_rates: Floats | None  # at FALSE_POSITIVE_RATES
    precisions: Floats | None  # at RECALLS
    binned: Floats | None  # [degree or common neighbours, the metric's sum or links, BINS]
    in_time: Floats | None  # with times: [new or repeated, the metric's sum or links, STRETCHES]


def curves_of(test: Evaluation, metric: str) -> Curves:
    binned = None
    if test.smaller_degrees is not None and test.common_neighbours is not None:
        values, counts = test.per_link[metric], (test.smaller_degrees, test.common_neighbours)
        weights = test.link_weights(metric)
        binned = np.array([_binned(values, weights, each[test.is_link]) for each in counts])
    if test.own_counts is not None:
        return Curves(None, None, binned, _in_time(test, metric))
    order = np.argsort(-test.scores)
    last_of_tie = np.flatnonzero(np.diff(test.scores[order], append=-np.inf))
    hits = np.cumsum(test.is_link[order])[last_of_tie]  # [thresholds]
    misses, recall = last_of_tie + 1 - hits, hits / hits[-1]
    return Curves(
        np.interp(FALSE_POSITIVE_RATES, np.r_[0, misses / misses[-1]], np.r_[0, recall]),
        # The step function whose area is the average precision.
        (hits / (hits + misses))[np.searchsorted(recall, RECALLS)],
        binned,
        _in_time(test, metric),
    )


def _in_time(test: Evaluation, metric: str) -> Floats | None:
    if test.times is None or test.is_repeat is None:
        return None
    earlier = np.sort(test.times).searchsorted(test.times)
    cells = test.is_repeat * STRETCHES + earlier * STRETCHES // len(earlier)
    weights = test.link_weights(metric)
    sums = [
        np.bincount(cells, each, 2 * STRETCHES)
        for each in (weights * test.per_link[metric], weights)
    ]
    return np.stack([each.reshape(2, STRETCHES) for each in sums], axis=1)


def bin_start(number: int) -> int:
    return (1 << number) // 2


def _binned(values: Floats, weights: Floats, counts: Ints) -> Floats:
    bins = np.frexp(counts)[1]
    return np.array([np.bincount(bins, values * weights, BINS), np.bincount(bins, weights, BINS)])
