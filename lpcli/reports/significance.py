"""Whether the best row of a column beats every other one by more than luck."""

import logging
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lpcli.arrays import Floats
from lpcli.experiments.results.records import Run
from lpcli.experiments.results.store import DamagedError, Store
from lpcli.experiments.scoring.metrics import against_shared
from lpcli.reports.entries import Entry, Summary

log = logging.getLogger(__name__)

MOST_EXACT_SPLITS = 50  # beyond, the sum of the signed ranks is as good as normal
RESAMPLES = 4000
MOST_PAIRS_RESAMPLED = 20_000  # beyond, the resampled mean is as good as normal


@dataclass(frozen=True)
class Judgement:
    method: Literal["wilcoxon", "bootstrap", "too few splits", "damaged"]
    significant: bool
    splits: int
    splits_needed: int


def judge_winner(
    ranked: list[tuple[Entry, Summary]], metric: str, alpha: float, store: Store
) -> Judgement:
    """Two-sided tests of the first entry against each other one, Holm-corrected."""
    summaries = [summary for _, summary in ranked]
    shared = sorted(set.intersection(*(set(summary.by_split) for summary in summaries)))
    needed = splits_needed(len(ranked) - 1, alpha)
    if len(shared) >= needed:
        scores = np.array([[summary.by_split[split] for split in shared] for summary in summaries])
        p_values = [wilcoxon_p(scores[0] - rival) for rival in scores[1:]]
        return Judgement("wilcoxon", max(holm(p_values)) < alpha, len(shared), needed)
    if shared and all(len(summary.by_split) == 1 for summary in summaries):
        try:
            per_entry = [_mean_parts(entry.runs, metric, store) for entry, _ in ranked]
        except DamagedError as error:
            log.warning("%s Its column gets no star.", error)
            return Judgement("damaged", False, 1, needed)
        # For the links, then the negatives: the winner's lead over each rival, [pairs, rivals].
        leads = [
            np.array([own - other for other in rest]).T
            for own, *rest in zip(*per_entry, strict=True)
        ]
        return Judgement("bootstrap", max(holm(bootstrap_p(leads))) < alpha, 1, needed)
    return Judgement("too few splits", False, len(shared), needed)


def splits_needed(rivals: int, alpha: float) -> int:
    """With n splits the p-value is at least 2/2^n, and Holm multiplies the least by `rivals`."""
    return math.floor(math.log2(2 * rivals / alpha)) + 1


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(stepped, 1)[np.argsort(order)]]


def wilcoxon_p(leads: Floats) -> float:
    """The signed-rank p-value, or 1 if the ranks do not favour the leader.

    SciPy's enumerates all signs where there are ties, which is too slow for a large table.
    """
    leads = leads.round(12)  # so that equal differences tie
    leads = leads[leads != 0]
    _, places, ties = np.unique(np.abs(leads), return_inverse=True, return_counts=True)
    ranks = (2 * np.cumsum(ties) - ties + 1)[places]  # doubled, so that shared ranks are whole
    against = int(ranks[leads < 0].sum())
    if len(leads) > MOST_EXACT_SPLITS:
        lead = ranks.sum() - 2 * against
        return min(1.0, math.erfc(lead / math.sqrt(2 * np.square(ranks, dtype=float).sum())))
    chances = np.ones(1)  # of each sum of the ranks that random signs would put against the leader
    for rank in ranks:
        chances = (np.append(chances, np.zeros(rank)) + np.append(np.zeros(rank), chances)) / 2
    return min(1.0, 2 * float(chances[: against + 1].sum()))


def bootstrap_p(leads: list[Floats]) -> list[float]:
    """Per rival, twice the share of resampled test sets on which the winner does not lead."""
    if sum(map(len, leads)) > MOST_PAIRS_RESAMPLED:
        means = np.sum([part.mean(axis=0) for part in leads], axis=0)
        errors = np.sqrt(np.sum([2 * part.var(axis=0) / len(part) for part in leads], axis=0))
        return [min(1.0, math.erfc(z)) for z in means / np.maximum(errors, 1e-12)]
    random = np.random.RandomState(0)
    not_ahead = np.zeros(leads[0].shape[1])
    for _ in range(RESAMPLES):
        draws = [np.bincount(random.randint(len(p), size=len(p)), minlength=len(p)) for p in leads]
        lead = sum(counts @ part / len(part) for counts, part in zip(draws, leads, strict=True))
        not_ahead += lead <= 1e-12
    return [min(1.0, 2 * (count + 1) / (RESAMPLES + 1)) for count in not_ahead]


def sampling_error(run: Run, metric: str, store: Store) -> float:
    """The standard error of one run's metric that is due to the draw of its test pairs."""
    return math.sqrt(sum(part.var() / len(part) for part in _parts(run, metric, store)))


def _parts(run: Run, metric: str, store: Store) -> list[Floats]:
    """Values per test pair, whose means add up to the metric.

    Every metric is a mean over the links. AUC is also a mean over shared negatives, so their
    centred values join in; otherwise the negatives count as fixed.
    """
    test = store.test_scores(run)
    parts = [test.per_link[metric]]
    if metric == "auc" and test.own_counts is None:
        positives, negatives = test.scores[test.is_link], test.scores[~test.is_link]
        parts.append(against_shared(-negatives, -positives)["auc"] - parts[0].mean())
    return parts


def _mean_parts(runs: list[Run], metric: str, store: Store) -> list[Floats]:
    per_run = [_parts(run, metric, store) for run in runs]
    return [np.mean(part, axis=0) for part in zip(*per_run, strict=True)]
