"""Ranking metrics, with the tie rules of scikit-learn (AUC, AP) and OGB (MRR, Hits@K).

Under full ranking a tie counts as much as it would, on average, if it were broken at random.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.tasks.protocol import LIST_METRICS, METRICS

Metrics: TypeAlias = dict[str, float | None]  # fractions; None where a metric is undefined
PerLink: TypeAlias = dict[str, Floats]  # for each defined metric, the values whose mean it is

# The K of each metric that looks at the top K only.
_TOP_K: dict[str, int] = {name: int(name.partition("@")[2]) for name in METRICS if "@" in name}
_HITS_K = {name: k for name, k in _TOP_K.items() if name not in LIST_METRICS}


class SharedRanks(NamedTuple):
    """Where each positive ranks among negatives that all positives share.

    Attributes:
        above: The number of negatives that score above it.
        not_below: The number of negatives that score above it or tie with it.
        recalled: The number of positives that score at least as high, itself included.
    """

    above: Ints
    not_below: Ints
    recalled: Ints

    def per_link(self, metric: str, num_negatives: int) -> Floats:
        """Compute each positive's value of one metric. Their mean is the metric."""
        if metric == "ap":
            return np.asarray(self.recalled / np.maximum(self.recalled + self.not_below, 1))
        if metric in _HITS_K:  # a hit must beat the K-th negative, so a tie loses
            return (self.not_below < _HITS_K[metric]).astype(np.float64)
        return _from_mean_rank(metric, self.above, self.not_below, num_negatives)


def against_shared(positives: Floats, negatives: Floats) -> PerLink:
    """Compute every metric for each positive score, ranked against all the negative scores."""
    num_negatives = len(negatives)
    negatives = np.sort(negatives)
    # Scores are searched for in ascending order, which is several times as fast.
    order = np.argsort(positives)
    ascending = positives[order]
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    ranks = SharedRanks(
        above=num_negatives - np.searchsorted(negatives, ascending, side="right")[places],
        not_below=num_negatives - np.searchsorted(negatives, ascending, side="left")[places],
        recalled=len(positives) - np.searchsorted(ascending, ascending, side="left")[places],
    )
    defined = [name for name in METRICS if not why_undefined(name, num_negatives, "shared")]
    return {name: ranks.per_link(name, num_negatives) for name in defined}


def against_own(above: Ints, not_below: Ints, num_negatives: int) -> PerLink:
    """Compute every metric for each positive, ranked against negatives of its own.

    Args:
        above: For each positive, how many of its negatives score above it.
        not_below: How many score above it or tie with it.
        num_negatives: How many negatives each positive has.
    """
    defined = [name for name in METRICS if not why_undefined(name, num_negatives, "own")]
    return {name: _from_mean_rank(name, above, not_below, num_negatives) for name in defined}


def against_all(above: Array, not_below: Array, num_negatives: Array, peers: Ints) -> PerLink:
    """Compute every metric for each positive, ranked among all the candidates of its list.

    MRR and Hits@K leave out the list's other positives. Recall and NDCG count the places that
    those take.

    Args:
        above: For each positive, how many negatives of its list score above it.
        not_below: How many score above it or tie with it.
        num_negatives: How many negatives its list has.
        peers: [3, positives] how many positives of its list score above it, how many tie with it
            (itself included), and how many there are in all.
    """
    peers_above, peers_tied, num_positives = peers
    tied = not_below - above
    mean_ahead = above + tied / 2
    values: PerLink = {
        "auc": 1 - mean_ahead / num_negatives.clip(1),
        "mrr": 1 / (1 + mean_ahead),
    }
    for name, k in _HITS_K.items():
        values[name] = np.clip((k - above) / (tied + 1), 0, 1)

    # A positive is equally likely to stand in each of the places that follow those taken.
    places_taken = above + peers_above
    places_tied = tied + peers_tied
    for name in LIST_METRICS:
        gain_before = _cumulative_gain(name, places_taken)
        gain_after = _cumulative_gain(name, places_taken + places_tied)
        gain = (gain_after - gain_before) / places_tied
        if name.startswith("ndcg"):
            gain = gain * num_positives / _cumulative_gain(name, num_positives)
        values[name] = gain
    return values


def _cumulative_gain(metric: str, num_places: Array) -> Floats:
    """Sum what positives in the first `num_places` places would gain in recall@K or NDCG@K.

    A place in the top K gains 1 in recall, and 1 / log2(1 + place) in NDCG. Others gain nothing.
    """
    places = np.arange(_TOP_K[metric] + 1)
    if metric.startswith("recall"):
        totals = places
    else:
        totals = np.append(0, np.cumsum(1 / np.log2(places[1:] + 1)))
    return np.asarray(np.interp(num_places, places, totals))


def why_undefined(metric: str, num_negatives: int, kind: str) -> str | None:
    """Say why a metric is undefined against so many negatives, or return None if it is defined.

    Args:
        kind: "shared" if all positives share the negatives, "own" if each has its own, and "all"
            under full ranking.
    """
    if metric == "ap" and kind != "shared":
        return "ap is undefined unless all links share one set of negatives"
    if kind == "all":
        return None
    if metric in LIST_METRICS:
        return f"{metric} needs --negatives all"
    if num_negatives < _HITS_K.get(metric, 1):
        return f"{metric} is undefined with {num_negatives} negatives"
    return None


def nearly_constant(scores: Floats) -> bool:
    """Tell whether 98% of the scores agree up to rounding, so that their ranking means little."""
    low, high = np.quantile(scores, [0.01, 0.99])
    rounding = 100 * np.finfo(scores.dtype).eps
    return bool(high - low <= rounding * max(1, abs(low), abs(high)))


def _from_mean_rank(metric: str, above: Ints, not_below: Ints, num_negatives: int) -> Floats:
    """Compute each positive's AUC, MRR or Hits@K from its rank, where a tie counts half."""
    ahead = (above + not_below) / 2
    if metric in _HITS_K:
        return (1 + ahead <= _HITS_K[metric]).astype(np.float64)
    if metric == "auc":
        return 1 - ahead / num_negatives
    return np.asarray(1 / (1 + ahead))
