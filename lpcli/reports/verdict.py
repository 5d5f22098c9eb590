"""The one rule by which a measured figure is set against a published one."""

import logging
import math

from lpcli.experiments.results.store import DamagedError, Store
from lpcli.reports.entries import Entry, Summary
from lpcli.reports.significance import sampling_error

log = logging.getLogger(__name__)

MIN_RUNS = 3
WIDEST_MATCH = 0.03

RULE = (
    "A difference beyond two standard errors, which count the noise of our splits and of one "
    "published split, is above or below; otherwise it matches. It is inconclusive with fewer "
    f"than {MIN_RUNS} runs, or inside a margin wider than {100 * WIDEST_MATCH:.0f} points."
)


def judge_entry(entry: Entry, summary: Summary | None, store: Store) -> str | None:
    published = entry.published
    if published is None or published.mean is None:
        return None
    if entry.not_comparable:
        return "not comparable"
    if summary is None or not entry.as_declared:
        return None
    if len(entry.runs) < MIN_RUNS:
        return "inconclusive"
    # A deviation from few splits can be small by luck, and from one split it misses split noise.
    try:
        floor = sampling_error(entry.runs[0], entry.arena.protocol.metric, store)
    except DamagedError as error:
        log.warning("%s Its cell gets no verdict.", error)
        return None
    return verdict(
        summary.mean - published.mean / 100,
        noise=max(summary.std or 0.0, floor),
        splits=len(summary.by_split),
        published_noise=(published.std or 0.0) / 100,
    )


def verdict(difference: float, noise: float, splits: int, published_noise: float) -> str:
    """The published figure counts as one draw, since papers often keep one split for all runs."""
    margin = 2 * math.sqrt(noise**2 / splits + max(noise, published_noise) ** 2)
    if abs(difference) > margin:
        return "above" if difference > 0 else "below"
    return "matches" if margin <= WIDEST_MATCH else "inconclusive"
