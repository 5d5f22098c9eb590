"""The two terms of the loss that `stack` minimises, and their derivatives by each log-odds.

The kernels take the odds themselves, because NumPy's vectorised `exp` is several times as fast as
a call for each example.
"""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.jit import borrowing_kernel, inlined

_TINY = 1e-150


@borrowing_kernel
def add_logistic_derivatives(
    odds: Floats, labels: Array, weights: Floats, gradients: Floats, hessians: Floats
) -> None:
    """Add the first and the second derivatives of each example's weighted logistic loss."""
    for example in range(len(odds)):
        chance_against = 1 / (1 + odds[example])
        chance = odds[example] * chance_against
        error = -chance_against if labels[example] else chance
        gradients[example] += weights[example] * error
        hessians[example] += weights[example] * chance * chance_against


@borrowing_kernel
def softmax_loss(odds: Floats, labels: Array, weights: Floats, list_starts: Ints) -> float:
    """Sum the cross-entropy of picking each positive from itself and its list's negatives.

    Args:
        weights: [examples] for a positive the weight of its loss, and for a negative the number of
            negatives that it stands for.
        list_starts: [lists + 1] where each list's examples begin.
    """
    loss = 0.0
    for number in range(len(list_starts) - 1):
        start = list_starts[number]
        stop = list_starts[number + 1]
        negative_odds = _sum_negative_odds(odds, labels, weights, start, stop)
        for example in range(start, stop):
            if labels[example]:
                loss += weights[example] * np.log1p(negative_odds / odds[example])
    return loss


@borrowing_kernel
def add_softmax_derivatives(
    odds: Floats,
    labels: Array,
    weights: Floats,
    list_starts: Ints,
    gradients: Floats,
    hessians: Floats,
) -> None:
    """Add the first and the second derivatives of `softmax_loss`, which has the same arguments."""
    for number in range(len(list_starts) - 1):
        start = list_starts[number]
        stop = list_starts[number + 1]
        negative_odds = _sum_negative_odds(odds, labels, weights, start, stop)

        # Every positive pushes the negatives down, each in proportion to its odds.
        push = 0.0
        push_curvature = 0.0
        for example in range(start, stop):
            if labels[example]:
                weight = weights[example]
                total = odds[example] + negative_odds
                chance_against = negative_odds / total
                gradients[example] -= weight * chance_against
                hessians[example] += weight * chance_against * odds[example] / total
                push += weight / total
                push_curvature += weight / total**2
        if not push:
            continue
        for example in range(start, stop):
            if not labels[example]:
                weighted_odds = weights[example] * odds[example]
                gradients[example] += weighted_odds * push
                hessians[example] += weighted_odds * (push - weighted_odds * push_curvature)


@inlined
def _sum_negative_odds(
    odds: Floats, labels: Array, weights: Floats, start: int, stop: int
) -> float:
    """Sum the weighted odds of the negatives among the examples from `start` to `stop`."""
    total = _TINY
    for example in range(start, stop):
        total += 0.0 if labels[example] else weights[example] * odds[example]
    return total
