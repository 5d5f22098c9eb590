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
from lpcli.runs.record_files import DamagedError
from lpcli.runs.records import CompactRun, Run
from lpcli.runs.store import Store

log = logging.getLogger(__name__)

LEVEL = 0.95
RUNS_RESAMPLED = 5  # of a row. With fewer than all, the estimate errs towards more noise

Interval = tuple[float, float]


class Difference(NamedTuple):
    """The mean paired difference between two rows' scores.

    Attributes:
        interval: Its 95% interval, if there are enough runs.
        p_value: Two-sided, and Holm-corrected over the column.
    """

    mean: float
    interval: Interval | None
    p_value: float | None


class ColumnEstimates:
    """Computes the intervals, paired differences and p-values of one metric on one benchmark.

    Over several splits, the splits are the sample. On one split, the test pairs and the seeds are.
    """

    def __init__(self, ranked: dict[Entry, Summary], metric: str, store: Store) -> None:
        """Take the entries that have a score, with the best first."""
        self._summaries = ranked
        self._metric = metric
        self._store = store
        self._one_split_scores: dict[Entry, OneSplit | None] = {}
        self._resamples_by_split: dict[int, Resamples] = {}
        self._freedom_by_split: dict[int, int] = {}

    @property
    def entries(self) -> list[Entry]:
        """The entries that have a score, with the best first."""
        return list(self._summaries)

    def interval(self, entry: Entry) -> Interval | None:
        """Estimate the 95% interval of a row's own mean. None if it has too few runs."""
        summary = self._summaries[entry]
        if len(summary.by_split) > 1:
            return _sample_interval(np.array(list(summary.by_split.values())))
        scores = self._scores_on_one_split(entry)
        if scores is None:
            return None
        variance, freedom = welch(scores.by_resample, self._freedom(entry), [scores.by_seed])
        low, high = _t_interval(summary.mean, variance, freedom)
        return max(low, 0.0), min(high, 1.0)

    def differences_from(self, baseline: Entry) -> dict[Entry, Difference]:
        """Subtract the baseline from each other row, on the splits that the two share."""
        differences = {}
        for entry in self._summaries:
            difference = None if entry is baseline else self._difference(entry, baseline)
            if difference:
                differences[entry] = difference
        p_values = {
            entry: difference.p_value
            for entry, difference in differences.items()
            if difference.p_value is not None
        }
        corrected = dict(zip(p_values, holm(list(p_values.values())), strict=True))
        return {
            entry: difference._replace(p_value=corrected.get(entry))
            for entry, difference in differences.items()
        }

    @cached_property
    def differences_from_best(self) -> dict[Entry, Difference]:
        """Each other row's paired difference from the row with the highest mean."""
        return self.differences_from(self.entries[0])

    def judge_winner(self, num_rows: int, alpha: float) -> Judgement:
        """Test whether the best row beats every other, or say why that cannot be tested.

        Args:
            num_rows: The rows of the table, including those without a score.
        """
        entries = self.entries
        if len(entries) < num_rows:
            return Judgement("incomplete")
        if entries[0].leak:
            return Judgement("leaky")

        splits = [set(summary.by_split) for summary in self._summaries.values()]
        shared_splits = set.intersection(*splits)
        on_one_split = bool(shared_splits) and all(len(own) == 1 for own in splits)
        if on_one_split:
            if any(lacks_seeds(entry) for entry in entries):
                return Judgement("too few seeds")
            if any(self._lacks_resamples(entry) for entry in entries):
                return Judgement("not kept")
            if any(self._scores_on_one_split(entry) is None for entry in entries):
                return Judgement("damaged")
        else:
            needed = splits_needed(len(entries) - 1, alpha)
            if len(shared_splits) < needed:
                return Judgement("too few splits", splits_needed=needed)

        beats_all = all(
            difference.mean < 0 and difference.p_value is not None and difference.p_value < alpha
            for difference in self.differences_from_best.values()
        )
        return Judgement("one split" if on_one_split else "wilcoxon", beats_all)

    def _difference(self, entry: Entry, baseline: Entry) -> Difference | None:
        """Subtract the baseline from a row, with an uncorrected p. None if they share no split."""
        own = self._summaries[entry].by_split
        other = self._summaries[baseline].by_split
        shared_splits = sorted(own.keys() & other.keys())
        if not shared_splits:
            return None
        gaps = np.array([own[split] - other[split] for split in shared_splits])
        mean = float(gaps.mean())
        if len(gaps) > 1:
            leads = gaps if mean > 0 else -gaps
            return Difference(mean, _sample_interval(gaps), wilcoxon_p(leads))
        if len(own) > 1 or len(other) > 1:
            return Difference(mean, None, None)
        return self._difference_on_one_split(entry, baseline, mean)

    def _difference_on_one_split(self, entry: Entry, baseline: Entry, mean: float) -> Difference:
        """Give Welch's interval and p to the mean difference of two rows that share one split."""
        own = self._scores_on_one_split(entry)
        other = self._scores_on_one_split(baseline) if own else None
        if own is None or other is None:
            return Difference(mean, None, None)
        freedom = self._freedom(entry)
        gaps = own.by_resample - other.by_resample
        variance, pooled_freedom = welch(gaps, freedom, [own.by_seed, other.by_seed])
        leader, trailer = (own, other) if mean > 0 else (other, own)
        interval = _t_interval(mean, variance, pooled_freedom)
        return Difference(mean, interval, one_split_p(leader, trailer, freedom))

    def _scores_on_one_split(self, entry: Entry) -> OneSplit | None:
        """Give a row's scores by seed and by resample, which are computed only once.

        None if the row has too few seeds, or if its scores are damaged or were not kept.
        """
        if entry not in self._one_split_scores:
            is_untestable = lacks_seeds(entry) or self._lacks_resamples(entry)
            self._one_split_scores[entry] = None if is_untestable else self._resample(entry)
        return self._one_split_scores[entry]

    def _resample(self, entry: Entry) -> OneSplit | None:
        """Score a row's first runs on its split's bootstrap samples. None if one is damaged."""
        try:
            resampled = [self._resample_run(run) for run in entry.runs[:RUNS_RESAMPLED]]
        except DamagedError as error:
            log.warning("%s Its column gets no star.", error)
            return None
        by_seed = np.array(list(self._summaries[entry].by_run.values()))
        return OneSplit(by_seed, np.mean(resampled, axis=0))

    def _resample_run(self, run: Run) -> Floats:
        """Score a run on its split's bootstrap samples. A compact run has recorded those scores."""
        split = run.spec.split_seed
        if isinstance(run, CompactRun):
            self._freedom_by_split[split] = run.scores.freedom
            return np.array(run.scores.by_resample)
        test = self._store.test_scores(run)
        if split not in self._resamples_by_split:
            resamples = Resamples.draw(test)
            self._resamples_by_split[split] = resamples
            self._freedom_by_split[split] = resamples.degrees_of_freedom(test, self._metric)
        return self._resamples_by_split[split].metric(test, self._metric)

    def _lacks_resamples(self, entry: Entry) -> bool:
        """Say whether a row needs a compact run that did not keep this metric's resamples."""
        is_own_metric = self._metric == entry.benchmark.protocol.metric
        return any(
            isinstance(run, CompactRun) and not (is_own_metric and run.scores.by_resample)
            for run in entry.runs[:RUNS_RESAMPLED]
        )

    def _freedom(self, entry: Entry) -> int:
        """Look up the degrees of freedom of the resamples of a row's one split."""
        return self._freedom_by_split[entry.runs[0].spec.split_seed]


def lacks_seeds(entry: Entry) -> bool:
    """Say whether a stochastic model has too few runs for a test on one split.

    Nothing is known of a model from outside, so it counts as stochastic.
    """
    stochastic = entry.setup.model not in MODELS or MODELS[entry.setup.model].stochastic
    return stochastic and len(entry.runs) < MIN_SEEDS


def _sample_interval(values: Floats) -> Interval:
    """Compute Student's 95% interval of the mean of some independent values."""
    variance_of_mean = float(values.var(ddof=1)) / len(values)
    return _t_interval(float(values.mean()), variance_of_mean, len(values) - 1)


def _t_interval(mean: float, variance: float, freedom: float) -> Interval:
    """Compute Student's 95% interval around a mean, from its variance and degrees of freedom."""
    from scipy.special import stdtrit  # slow to import

    half_width = float(stdtrit(max(freedom, 1), (1 + LEVEL) / 2)) * math.sqrt(variance)
    return mean - half_width, mean + half_width
