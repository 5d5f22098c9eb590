"""Ranking metrics, with the tie rules of scikit-learn (AUC, AP) and OGB (MRR, Hits@K)."""

from typing import TypeAlias

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.data.protocol import METRICS

Metrics: TypeAlias = dict[str, float | None]  # fractions; None where a metric is undefined
PerLink: TypeAlias = dict[str, Floats]  # for each defined metric, the values whose mean it is

_HITS: dict[str, int] = {name: int(name.partition("@")[2]) for name in METRICS if "@" in name}


def against_shared(positives: Floats, negatives: Floats) -> PerLink:
    """Each positive score ranked against all the negative ones, by sorting."""
    negatives = np.sort(negatives)
    above = len(negatives) - np.searchsorted(negatives, positives, side="right")
    not_below = len(negatives) - np.searchsorted(negatives, positives, side="left")
    recalled = len(positives) - np.searchsorted(np.sort(positives), positives, side="left")
    return {
        **_by_rank(above, not_below, len(negatives)),
        "ap": recalled / (recalled + not_below),
        # A hit must beat the K-th negative, so a tie loses.
        **_hits(1.0 + not_below, len(negatives)),
    }


def against_own(above: Ints, not_below: Ints, rivals: int) -> PerLink:
    """From how many of each link's own `rivals` negatives score above it, and not below it."""
    return _by_rank(above, not_below, rivals) | _hits(1 + (above + not_below) / 2, rivals)


def mean_metrics(per_link: PerLink) -> Metrics:
    return {name: float(per_link[name].mean()) if name in per_link else None for name in METRICS}


def why_undefined(metric: str, rivals: int, shared: bool) -> str | None:
    if metric == "ap" and not shared:
        return "ap is undefined where each link has negatives of its own"
    return (
        f"{metric} is undefined with {rivals} negatives" if rivals < _HITS.get(metric, 1) else None
    )


def nearly_constant(scores: Floats) -> bool:
    """Whether 98% of the scores agree up to rounding, so that a ranking means little."""
    low, high = np.quantile(scores, [0.01, 0.99])
    rounding = 100 * np.finfo(scores.dtype).eps
    return bool(high - low <= rounding * max(1, abs(low), abs(high)))


def _by_rank(above: Ints, not_below: Ints, rivals: int) -> PerLink:
    ahead = (above + not_below) / 2  # a tie counts half
    return {"auc": 1 - ahead / rivals, "mrr": 1 / (1 + ahead)}


def _hits(ranks: Floats, rivals: int) -> PerLink:
    return {name: (ranks <= k).astype(np.float64) for name, k in _HITS.items() if k <= rivals}
