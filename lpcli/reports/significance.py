"""The tests of whether one row beats another by more than luck."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lpcli.arrays import Floats

MOST_EXACT_SPLITS = 50  # beyond, the sum of the signed ranks is as good as normal
MIN_SEEDS = 3  # of a stochastic model on one split; fewer say too little about its spread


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

    leads, lead = (
        leader.by_resample - rival.by_resample,
        leader.by_seed.mean() - rival.by_seed.mean(),
    )
    variance, pooled = welch(leads, freedom, [leader.by_seed, rival.by_seed])
    if lead <= 1e-12 or not variance:
        return float(lead <= 1e-12)
    return float(2 * stdtr(pooled, -lead / math.sqrt(variance)))


def welch(by_resample: Floats, freedom: int, by_seed: list[Floats]) -> tuple[float, float]:
    """Add the variance of the test pairs to that of some rows' means over their seeds.

    Returns the sum, and its degrees of freedom.
    """
    sources = [(float(by_resample.var(ddof=1)), freedom)]
    sources += [
        (float(each.var(ddof=1)) / len(each), len(each) - 1) for each in by_seed if len(each) > 1
    ]
    if (variance := sum(part for part, _ in sources)) <= 1e-24:
        return 0.0, freedom
    return variance, variance**2 / sum(part**2 / max(own, 1) for part, own in sources)
