"""The two terms of the loss that `stack` minimises, with their derivatives by each score."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.jit import kernel

_TINY = 1e-30


@kernel
def add_logistic_loss(
    scores: Floats, labels: Array, weights: Floats, gradients: Floats, hessians: Floats
) -> float:
    """Sum each example's weighted logistic loss, and add its first and second derivatives."""
    loss = 0.0
    for example, score in enumerate(scores):
        weight = weights[example]
        if weight == 0:
            continue
        # These forms neither overflow nor lose a tiny chance, whatever the sign of the score.
        smaller_odds = np.exp(-abs(score))
        larger_chance = 1 / (1 + smaller_odds)
        smaller_chance = smaller_odds * larger_chance
        chance = larger_chance if score > 0 else smaller_chance
        loss += weight * (max(score, 0) - labels[example] * score - np.log(larger_chance))
        gradients[example] += weight * (chance - labels[example])
        hessians[example] += weight * larger_chance * smaller_chance
    return loss


@kernel
def add_softmax_loss(
    scores: Floats,
    labels: Array,
    weights: Floats,
    list_starts: Ints,
    gradients: Floats,
    hessians: Floats,
) -> float:
    """Sum the cross-entropy of picking each positive from itself and its list's negatives.

    The first and the second derivatives are added to `gradients` and `hessians`.

    Args:
        weights: [examples] for a positive the weight of its loss, and for a negative the number of
            negatives that it stands for.
        list_starts: [lists + 1] where each list's examples begin.
    """
    loss = 0.0
    odds = np.empty(len(scores))
    for number in range(len(list_starts) - 1):
        start = list_starts[number]
        stop = list_starts[number + 1]
        if not labels[start:stop].any():
            continue

        highest = scores[start:stop].max()
        negative_odds = _TINY
        for example in range(start, stop):
            odds[example] = np.exp(scores[example] - highest)
            if not labels[example]:
                odds[example] *= weights[example]
                negative_odds += odds[example]

        # Every positive pushes the negatives down, each in proportion to its odds.
        push = 0.0
        push_curvature = 0.0
        for example in range(start, stop):
            if labels[example]:
                weight = weights[example]
                total = odds[example] + negative_odds
                chance = odds[example] / total
                loss += weight * (np.log(total) + highest - scores[example])
                gradients[example] -= weight * (1 - chance)
                hessians[example] += weight * chance * (1 - chance)
                push += weight / total
                push_curvature += weight / total**2
        for example in range(start, stop):
            if not labels[example]:
                gradients[example] += odds[example] * push
                hessians[example] += odds[example] * (push - odds[example] * push_curvature)
    return loss
