"""The one rule by which a measured figure is set against a published one."""

import logging
import math
from typing import NamedTuple

from lpcli.reports.entries import Entry, Summary
from lpcli.reports.estimates import lacks_seeds
from lpcli.reports.resampling import sampling_error
from lpcli.runs.record_files import DamagedError
from lpcli.runs.records import CompactRun, Run
from lpcli.runs.store import Store

log = logging.getLogger(__name__)

MIN_RUNS = 3
WIDEST_MATCH = 0.03
_ROUNDING = 0.0005  # the largest error, as a fraction, of a percentage rounded to one decimal

RULE = (
    "A difference from a published figure has a margin of two standard errors, which count the "
    "noise of our splits and of one published split. Where a dataset gives the test pairs, they "
    "count the noise of training alone. Beyond the margin a figure is above or below; otherwise it "
    f"matches. It is inconclusive with fewer than {MIN_RUNS} runs, unless a rerun could not "
    f"differ, or inside a margin wider than {100 * WIDEST_MATCH:.0f} points."
)


class Verdict(NamedTuple):
    """How a measured figure compares with a published one.

    Attributes:
        word: "matches", "above", "below", "inconclusive" or "not comparable".
        margin: The largest difference that noise would explain, as a fraction.
    """

    word: str
    margin: float | None = None


def judge_entry(entry: Entry, summary: Summary | None, store: Store) -> Verdict | None:
    """Compare an entry's mean with its published figure. None if no verdict can be given."""
    published = entry.published
    if published is None or published.mean is None:
        return None
    if entry.not_comparable or (summary and entry.leak):
        return Verdict("not comparable")
    if summary is None or not entry.as_declared:
        return None
    difference = summary.mean - published.mean / 100
    published_noise = (published.std or 0.0) / 100
    if entry.setup.protocol.has_one_given_test:
        return _judge_on_same_pairs(entry, summary, difference, published_noise)

    # A deviation from few splits can be small by luck, and from one split it misses split noise.
    try:
        least_noise = _sampling_error_of(entry.runs[0], store)
    except DamagedError as error:
        log.warning("%s Its cell gets no verdict.", error)
        return None
    noise = max(summary.std or 0.0, least_noise)
    judged = verdict(difference, noise, len(summary.by_split), published_noise)
    return judged if len(entry.runs) >= MIN_RUNS else judged._replace(word="inconclusive")


def _judge_on_same_pairs(
    entry: Entry, summary: Summary, difference: float, published_noise: float
) -> Verdict:
    """Compare a mean with a published figure that was measured on the same test pairs.

    The choice of those pairs affects both figures alike, so the margin counts only how much the
    score varies between seeds.
    """
    noise = max(summary.std or 0.0, _ROUNDING)
    judged = verdict(difference, noise, len(entry.runs), published_noise)
    return judged._replace(word="inconclusive") if lacks_seeds(entry) else judged


def _sampling_error_of(run: Run, store: Store) -> float:
    """Give the standard error of a run's own metric that is due to the draw of its test pairs."""
    if isinstance(run, CompactRun):
        return run.scores.sampling_error
    return sampling_error(store.test_scores(run), run.spec.setup.protocol.metric)


def verdict(difference: float, noise: float, draws: int, published_noise: float) -> Verdict:
    """Say whether a difference from a published figure exceeds two standard errors.

    The published figure counts as one draw, since papers often keep one split for all runs.

    Args:
        difference: The measured mean less the published one. Like the noises, it is a fraction.
        noise: The standard deviation of our score in one draw.
        draws: The number of splits behind the measured mean or, on given test pairs, of seeds.
        published_noise: The published standard deviation.
    """
    margin = 2 * math.sqrt(noise**2 / draws + max(noise, published_noise) ** 2)
    if abs(difference) > margin:
        return Verdict("above" if difference > 0 else "below", margin)
    return Verdict("matches" if margin <= WIDEST_MATCH else "inconclusive", margin)
