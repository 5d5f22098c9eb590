"""Intervals and p-values of a column's rows: of each mean, and of its difference from another."""

import logging
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats
from lpcli.models.registry import MODELS
from lpcli.reports.entries import Entry, Summary
from lpcli.reports.resampling import Resamples
from lpcli.reports.significance import (
    MIN_SEEDS,
    Judgement,
    OneSplit,
    holm,
    one_split_p,
    splits_needed,
    welch,
    wilcoxon_p,
)
from lpcli.runs.store import DamagedError, Store

log = logging.getLogger(__name__)

LEVEL = 0.95
_RUNS_RESAMPLED = 5  # of a row. With fewer than all, the estimate errs towards more noise

Interval = tuple[float, float]


class Difference(NamedTuple):
    mean: float
    interval: Interval | None
    p_value: float | None  # two-sided, and Holm-corrected over the column


class ColumnEstimates:
    """Over several splits the splits are the sample. On one, the test pairs and the seeds are."""

    def __init__(self, ranked: list[tuple[Entry, Summary]], metric: str, store: Store) -> None:
        """`ranked` are the rows that have a score, the best first."""
        self._summaries, self._metric, self._store = dict(ranked), metric, store
        self._resampled: dict[Entry, OneSplit | None] = {}
        self._resamples: dict[int, tuple[Resamples, int]] = {}  # by split, with their freedom

    def interval(self, entry: Entry) -> Interval | None:
        """The 95% interval of a row's own mean; None if it has too few runs."""
        summary = self._summaries[entry]
        if len(summary.by_split) > 1:
            return _t_interval(np.array([*summary.by_split.values()]))
        if (row := self._on_one_split(entry)) is None:
            return None
        low, high = _around(
            summary.mean, *welch(row.by_resample, self._freedom(entry), [row.by_seed])
        )
        return max(low, 0.0), min(high, 1.0)

    def differences(self, base: Entry) -> dict[Entry, Difference]:
        """Each other row less `base`, on the splits that the two share."""
        found = {
            e: d for e in self._summaries if e is not base and (d := self._difference(e, base))
        }
        tested = {entry: each.p_value for entry, each in found.items() if each.p_value is not None}
        corrected = dict(zip(tested, holm([*tested.values()]), strict=True))
        return {entry: each._replace(p_value=corrected.get(entry)) for entry, each in found.items()}

    def judge_winner(self, rows: int, alpha: float) -> Judgement:
        """Whether the best row beats every other. `rows` counts those without a score too."""
        entries, summaries = list(self._summaries), list(self._summaries.values())
        if len(entries) < rows:
            return Judgement("incomplete")
        if entries[0].leak:
            return Judgement("leaky")
        shared = set.intersection(*(set(summary.by_split) for summary in summaries))
        on_one = bool(shared) and all(len(summary.by_split) == 1 for summary in summaries)
        if not on_one and len(shared) < (needed := splits_needed(len(entries) - 1, alpha)):
            return Judgement("too few splits", splits_needed=needed)
        if on_one and any(map(_has_too_few_seeds, entries)):
            return Judgement("too few seeds")
        if on_one and None in map(self._on_one_split, entries):
            return Judgement("damaged")
        beaten = all(
            d.mean < 0 and d.p_value is not None and d.p_value < alpha
            for d in self.from_the_best.values()
        )
        return Judgement("one split" if on_one else "wilcoxon", beaten)

    @cached_property
    def from_the_best(self) -> dict[Entry, Difference]:
        return self.differences(next(iter(self._summaries)))

    def _difference(self, entry: Entry, base: Entry) -> Difference | None:
        own, other = self._summaries[entry].by_split, self._summaries[base].by_split
        if not (shared := sorted(own.keys() & other.keys())):
            return None
        gaps = np.array([own[split] - other[split] for split in shared])
        mean = float(gaps.mean())
        if len(gaps) > 1:
            return Difference(mean, _t_interval(gaps), wilcoxon_p(gaps if mean > 0 else -gaps))
        if (
            len(own) > 1
            or len(other) > 1
            or not (row := self._on_one_split(entry))
            or not (rival := self._on_one_split(base))
        ):
            return Difference(mean, None, None)
        freedom = self._freedom(entry)
        noise = welch(row.by_resample - rival.by_resample, freedom, [row.by_seed, rival.by_seed])
        leader, trailer = (row, rival) if mean > 0 else (rival, row)
        return Difference(mean, _around(mean, *noise), one_split_p(leader, trailer, freedom))

    def _on_one_split(self, entry: Entry) -> OneSplit | None:
        if entry not in self._resampled:
            self._resampled[entry] = None if _has_too_few_seeds(entry) else self._resample(entry)
        return self._resampled[entry]

    def _resample(self, entry: Entry) -> OneSplit | None:
        split, resampled = entry.runs[0].spec.split_seed, []
        try:
            for test in map(self._store.test_scores, entry.runs[:_RUNS_RESAMPLED]):
                if split not in self._resamples:
                    drawn = Resamples.of(test)
                    self._resamples[split] = drawn, drawn.freedom(test, self._metric)
                resampled.append(self._resamples[split][0].metric(test, self._metric))
        except DamagedError as error:
            log.warning("%s Its column gets no star.", error)
            return None
        return OneSplit(
            np.array([*self._summaries[entry].by_run.values()]), np.mean(resampled, axis=0)
        )

    def _freedom(self, entry: Entry) -> int:
        return self._resamples[entry.runs[0].spec.split_seed][1]


def _has_too_few_seeds(entry: Entry) -> bool:
    """Nothing is known of a model from outside, so it counts as stochastic."""
    stochastic = entry.setup.model not in MODELS or MODELS[entry.setup.model].stochastic
    return stochastic and len(entry.runs) < MIN_SEEDS


def _t_interval(values: Floats) -> Interval:
    return _around(float(values.mean()), float(values.var(ddof=1)) / len(values), len(values) - 1)


def _around(mean: float, variance: float, freedom: float) -> Interval:
    from scipy.special import stdtrit  # slow to import

    half = float(stdtrit(max(freedom, 1), (1 + LEVEL) / 2)) * math.sqrt(variance)
    return mean - half, mean + half
