import math

import numpy as np
import pytest
from scipy.stats import chi2

from lpcli.reports.friedman import Ranking, alike_groups, rank_models


def test_the_statistic_follows_the_textbook_formula():
    scores = np.random.default_rng(0).random((12, 5)) + np.arange(5) / 8
    ranks = 1 + (scores[:, None, :] > scores[:, :, None]).sum(axis=2)
    expected = 12 * 12 / (5 * 6) * ((ranks.mean(axis=0) ** 2).sum() - 5 * 6**2 / 4)
    ranking = rank_models(scores, 0.05)
    assert ranking.mean_ranks == pytest.approx(ranks.mean(axis=0))
    assert (ranking.statistic, ranking.p) == pytest.approx((expected, chi2.sf(expected, 4)))


@pytest.mark.parametrize(
    ("models", "alpha", "tabled"),
    [(3, 0.05, 2.343), (4, 0.05, 2.569), (10, 0.05, 3.164), (4, 0.1, 2.291), (10, 0.1, 2.920)],
)
def test_the_critical_difference_uses_nemenyis_tabled_values(models, alpha, tabled):
    ranking = rank_models(np.random.default_rng(0).random((14, models)), alpha)
    error = math.sqrt(models * (models + 1) / (6 * 14))
    assert ranking.critical_difference / error == pytest.approx(tabled, abs=1e-3)


def test_equal_scores_share_a_rank():
    assert rank_models(np.array([[0.1 + 0.2, 0.3, 0.1]] * 3), 0.05).mean_ranks.tolist() == [
        1.5,
        1.5,
        3,
    ]
    assert rank_models(np.ones((3, 3)), 0.05).p == 1


def test_bars_join_the_widest_groups_and_everything_without_a_rejection():
    ranks = np.array([4.4, 1.0, 2.0, 2.4, 3.3, 7.0])
    assert alike_groups(Ranking(ranks, 20, 0.01, 1.5), 0.05) == [(1, 2.4), (2, 3.3), (3.3, 4.4)]
    assert alike_groups(Ranking(ranks, 2, 0.2, 1.5), 0.05) == [(1, 7)]
