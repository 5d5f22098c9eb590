"""The loss of `stack`, against its formula and against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit, logit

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
    total = loss.total(scores)
    assert total == pytest.approx(by_formula(loss, scores))

    gradients, hessians = loss.derivatives(scores)
    slopes = approx_fprime(scores, lambda values: by_formula(loss, values))
    np.testing.assert_allclose(gradients, slopes, atol=1e-5)
    steps = 1e-3 * np.eye(14)
    sums = [by_formula(loss, scores + step) + by_formula(loss, scores - step) for step in steps]
    curvatures = (np.array(sums) - 2 * total) / 1e-6
    np.testing.assert_allclose(hessians, curvatures, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_with_missing_links_only_a_share_of_the_true_links_are_positives(seed):
    plain, scores = random_loss(seed)
    loss = replace(plain, missing_per_positive=3.0)

    def by_bayes(values):
        """A pair is a link by odds of 4 exp(score), and one link in four is a positive."""
        return by_formula(plain, logit(expit(values + np.log(4)) / 4))

    assert loss.total(scores) == pytest.approx(by_bayes(scores))
    gradients, hessians = loss.derivatives(scores)
    np.testing.assert_allclose(gradients, approx_fprime(scores, by_bayes), atol=1e-5)
    assert (hessians > 0).all()


def test_a_negative_that_is_surely_a_missing_link_is_not_pushed_down():
    plain, scores = random_loss(0)
    scores[0] = 12
    assert plain.derivatives(scores).gradients[0] > 1
    assert replace(plain, missing_per_positive=3.0).derivatives(scores).gradients[0] < 1e-5


@pytest.mark.parametrize("missing", [0.0, 3.0])
@pytest.mark.parametrize("score_of_a_positive", [-2000.0, 2000.0])
def test_extreme_scores_give_finite_derivatives(missing, score_of_a_positive):
    loss = replace(random_loss(0)[0], missing_per_positive=missing)
    scores = np.where(LABELS, score_of_a_positive, -score_of_a_positive)
    assert np.isfinite(loss.total(scores))
    assert np.isfinite(loss.derivatives(scores)).all()


def test_an_anchor_pulls_back_only_the_likeliest_pairs():
    plain, scores = random_loss(0)
    scores[:2] = 12, -12
    free = replace(plain, missing_per_positive=3.0)
    anchored = free.anchored_at(scores)
    assert anchored.total(scores) == free.total(scores)

    moved = scores + 1
    gradients = anchored.derivatives(moved).gradients
    np.testing.assert_allclose(gradients, approx_fprime(moved, anchored.total), atol=1e-5)
    pulls = gradients - free.derivatives(moved).gradients
    assert pulls[0] > 0.01
    assert pulls[1] == pytest.approx(0, abs=1e-6)


def test_examples_that_do_not_count_move_nothing():
    plain, scores = random_loss(0)
    loss = replace(plain, missing_per_positive=3.0).anchored_at(scores + 1)
    is_kept = np.arange(14) % 3 > 0
    part = loss.over(is_kept)
    assert not part.derivatives(scores).gradients[~is_kept].any()
    assert part.total(scores + ~is_kept) == pytest.approx(part.total(scores))
