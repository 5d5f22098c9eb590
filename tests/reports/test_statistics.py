import numpy as np
import pytest
from scipy.stats import wilcoxon
from sklearn.metrics import roc_auc_score

from lpcli.experiments.scoring.evaluator import Evaluation
from lpcli.reports.significance import bootstrap_p, holm, sampling_error, splits_needed, wilcoxon_p
from lpcli.reports.timing import fitted_exponent
from lpcli.reports.verdict import verdict


def test_holm_steps_down_and_stays_monotone():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@pytest.mark.parametrize(
    ("rivals", "alpha", "needed"), [(1, 0.05, 6), (1, 0.01, 8), (5, 0.01, 10), (1, 0.0625, 6)]
)
def test_the_splits_needed_are_those_at_which_a_clean_sweep_counts(rivals, alpha, needed):
    assert splits_needed(rivals, alpha) == needed
    assert (
        rivals * wilcoxon_p(np.arange(1.0, needed + 1))
        < alpha
        <= rivals * wilcoxon_p(np.arange(1.0, needed))
    )


def test_the_wilcoxon_p_is_two_sided_and_only_for_the_leader():
    leads = np.random.RandomState(0).normal(0.5, 1, 12)
    assert wilcoxon_p(leads) == pytest.approx(wilcoxon(leads).pvalue)
    assert wilcoxon_p(-leads) == wilcoxon_p(np.zeros(20)) == 1


def test_the_bootstrap_agrees_with_the_normal_approximation():
    noise = np.random.RandomState(0).normal(size=400)
    noise = (noise - noise.mean()) / noise.std()
    leads = np.column_stack([noise + 1.96 / 20, 0 * noise])
    assert bootstrap_p([leads]) == pytest.approx([0.05, 1], abs=0.015)


def test_the_sampling_error_is_the_spread_of_the_auc_over_fresh_test_sets():
    random, is_link = np.random.RandomState(0), np.arange(600) < 300
    draws = [random.normal(size=600) + 1.5 * is_link for _ in range(300)]

    class OneRun:
        def test_scores(self, run):
            return Evaluation(None, is_link, draws[0])

    spread = np.std([roc_auc_score(is_link, scores) for scores in draws])
    assert sampling_error(None, "auc", OneRun()) == pytest.approx(spread, rel=0.15)


def test_the_margin_counts_our_splits_and_one_published_split():
    # With noise 0.01 and 3 splits it is 2 sqrt(1/3 + 1) = 2.31 points.
    assert [verdict(gap, 0.01, 3, 0) for gap in (0.024, 0.023, -0.024)] == [
        "above",
        "matches",
        "below",
    ]
    assert verdict(0.024, 0.01, 3, 0.02) == "inconclusive"


def test_the_exponent_comes_from_the_largest_sizes():
    assert fitted_exponent([8, 16, 32, 64], [999, 16**2, 32**2, 64**2]) == pytest.approx(2)


@pytest.mark.parametrize(("splits", "digits"), [(8, 0), (10, 1), (30, 9), (80, 1)])
def test_the_signed_rank_test_is_scipys_with_ties_and_zeros_too(splits, digits):
    for seed in range(3):
        leads = (np.random.RandomState(seed).randn(splits) + 0.7).round(digits)
        expected = min(1, 2 * wilcoxon(leads, alternative="greater").pvalue)
        assert wilcoxon_p(leads) == pytest.approx(expected)
