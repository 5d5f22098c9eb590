"""The loss of `stack`, against its formula and against finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_expit

from lpcli.models.boosted.loss import Loss

LIST_STARTS = np.array([0, 7, 7, 12, 14])  # the second list is empty, and the last has no positive
LABELS = np.isin(np.arange(14), [1, 5, 9])


def random_loss(seed):
    random = np.random.RandomState(seed)
    return Loss(LABELS, random.rand(14), 1 + random.rand(14), LIST_STARTS), 2 * random.randn(14)


def by_formula(loss, scores):
    total = -loss.logistic_weights @ log_expit(np.where(LABELS, scores, -scores))
    lists = np.repeat(np.arange(4), np.diff(LIST_STARTS))
    for positive in np.flatnonzero(LABELS):
        rivals = (lists == lists[positive]) & ~LABELS
        odds = np.exp(scores[positive])
        chance = odds / (odds + loss.softmax_weights[rivals] @ np.exp(scores[rivals]))
        total -= loss.softmax_weights[positive] * np.log(chance)
    return total


@pytest.mark.parametrize("seed", range(5))
def test_the_loss_and_its_derivatives_are_those_of_the_formula(seed):
    loss, scores = random_loss(seed)
    value = loss(scores)
    assert value.total == pytest.approx(by_formula(loss, scores))

    slopes = approx_fprime(scores, lambda values: by_formula(loss, values))
    np.testing.assert_allclose(value.gradients, slopes, atol=1e-5)
    steps = 1e-3 * np.eye(14)
    sums = [by_formula(loss, scores + step) + by_formula(loss, scores - step) for step in steps]
    curvatures = (np.array(sums) - 2 * value.total) / 1e-6
    np.testing.assert_allclose(value.hessians, curvatures, atol=1e-4)


def test_extreme_scores_give_finite_derivatives():
    loss, _ = random_loss(0)
    value = loss(np.where(LABELS, -2000.0, 2000.0))
    assert np.isfinite([value.total, *value.gradients, *value.hessians]).all()


def test_examples_that_do_not_count_move_nothing():
    loss, scores = random_loss(0)
    is_kept = np.arange(14) % 3 > 0
    part = loss.over(is_kept)
    assert not part(scores).gradients[~is_kept].any()
    assert part(scores + ~is_kept).total == pytest.approx(part(scores).total)
