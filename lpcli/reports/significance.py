"""Whether the best row of a column beats every other one by more than luck."""

import logging
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lpcli.arrays import Floats
from lpcli.models.registry import MODELS
from lpcli.reports.entries import Entry, Summary
from lpcli.reports.resampling import Resamples
from lpcli.runs.store import DamagedError, Store

log = logging.getLogger(__name__)

MOST_EXACT_SPLITS = 50  # beyond, the sum of the signed ranks is as good as normal
MIN_SEEDS = 3  # of a stochastic model on one split; fewer say too little about its spread
_RUNS_RESAMPLED = 5  # of a row. With fewer than all, the estimate errs towards more noise


@dataclass(frozen=True)
class Judgement:
    method: Literal[
        "wilcoxon", "one split", "too few splits", "too few seeds", "incomplete", "leaky", "damaged"
    ]
    significant: bool = False
    splits_needed: int = 0


class OneSplit(NamedTuple):
    """A row's scores on a split that all rows share."""

    by_seed: Floats
    by_resample: Floats  # of the test pairs, averaged over the seeds


def judge_winner(
    ranked: list[tuple[Entry, Summary]], rows: int, metric: str, alpha: float, store: Store
) -> Judgement:
    """Two-sided tests of the first entry against each other one, Holm-corrected.

    `rows` counts the table's rows, those without a score in this column too.
    """
    if len(ranked) < rows:
        return Judgement("incomplete")
    if ranked[0][0].leak:
        return Judgement("leaky")
    summaries = [summary for _, summary in ranked]
    shared = sorted(set.intersection(*(set(summary.by_split) for summary in summaries)))
    needed = splits_needed(len(ranked) - 1, alpha)
    if len(shared) >= needed:
        scores = np.array([[summary.by_split[split] for split in shared] for summary in summaries])
        p_values = [wilcoxon_p(scores[0] - rival) for rival in scores[1:]]
        return Judgement("wilcoxon", max(holm(p_values)) < alpha)
    if shared and all(len(summary.by_split) == 1 for summary in summaries):
        return _judge_on_one_split(ranked, metric, alpha, store)
    return Judgement("too few splits", splits_needed=needed)


def _judge_on_one_split(
    ranked: list[tuple[Entry, Summary]], metric: str, alpha: float, store: Store
) -> Judgement:
    if any(len(entry.runs) < MIN_SEEDS and _is_stochastic(entry) for entry, _ in ranked):
        return Judgement("too few seeds")
    try:
        first = store.test_scores(ranked[0][0].runs[0])
        resamples, rows = Resamples.of(first), []
        for entry, summary in ranked:
            tests = map(store.test_scores, entry.runs[:_RUNS_RESAMPLED])
            resampled = np.mean([resamples.metric(test, metric) for test in tests], axis=0)
            rows.append(OneSplit(np.array([*summary.by_run.values()]), resampled))
    except DamagedError as error:
        log.warning("%s Its column gets no star.", error)
        return Judgement("damaged")
    p_values = [one_split_p(rows[0], rival, resamples.freedom(first, metric)) for rival in rows[1:]]
    return Judgement("one split", max(holm(p_values)) < alpha)


def _is_stochastic(entry: Entry) -> bool:
    """Nothing is known of a model from outside, so it counts as stochastic."""
    return entry.setup.model not in MODELS or MODELS[entry.setup.model].stochastic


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


def one_split_p(leader: OneSplit, rival: OneSplit, freedom: int) -> float:
    """Welch's t-test of a lead, whose noise is that of the test pairs and of both trainings.

    `freedom` is the degrees of freedom of the variance over the resamples.
    """
    from scipy.special import stdtr  # slow to import

    leads = leader.by_resample - rival.by_resample
    sources = [(leads.var(ddof=1), freedom)]  # each a variance and its degrees of freedom
    for seeds in (leader.by_seed, rival.by_seed):
        if len(seeds) > 1:
            sources.append((seeds.var(ddof=1) / len(seeds), len(seeds) - 1))
    lead, variance = leader.by_seed.mean() - rival.by_seed.mean(), sum(v for v, _ in sources)
    if lead <= 1e-12 or variance <= 1e-24:
        return float(lead <= 1e-12)
    pooled = variance**2 / sum(part**2 / own for part, own in sources)
    return float(2 * stdtr(pooled, -lead / math.sqrt(variance)))
