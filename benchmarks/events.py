"""How a run of `stack` grows with a synthetic stream. No accuracy on it means anything."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import lpcli
from benchmarks.timing import seconds

EVENTS_PER_NODE, REPEATED_SHARE, TYPICAL_GAP = 100, 0.7, 2000


def stream(count):
    """Most events repeat a recent one. The others join nodes that are drawn by their activity."""
    random = np.random.default_rng(0)
    activity = random.lognormal(0, 1, count // EVENTS_PER_NODE)
    pairs = random.choice(len(activity), (count, 2), p=activity / activity.sum())
    gaps = random.geometric(1 / TYPICAL_GAP, count) * (random.random(count) < REPEATED_SHARE)
    origins = np.maximum(np.arange(count) - gaps, 0)
    while (origins != origins[origins]).any():
        origins = origins[origins]
    return pd.DataFrame(pairs[origins], columns=["source", "target"]).assign(time=np.arange(count))


def measure(count, model, threads, work):
    stream(count).to_parquet(work / "events.parquet")

    def train():
        data = lpcli.load(
            work / "events.parquet",
            directed=True,
            repeats=True,
            update=1,
            negatives="all",
            split="98/1/1",
        )
        [run] = lpcli.train(
            model, data, threads=threads, runs=work / f"runs-{count}", force=True
        ).runs
        peaks.append(run.result.peak_memory_mb / 1000)

    peaks = []
    return seconds(train), peaks[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    parser.add_argument("--model", default="stack")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["LPCLI_CACHE"], before = folder, None
        for count in arguments.events:
            elapsed, peak = measure(count, arguments.model, arguments.threads, Path(folder))
            growth = f"; {elapsed / before:.1f}× the one before" if before else ""
            print(f"{count:>12,} events: {elapsed:.0f} s, {peak:.1f} GB{growth}", flush=True)
            before = elapsed


if __name__ == "__main__":
    main()
