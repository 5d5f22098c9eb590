"""Reading a CSV of one and of ten million rows."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.scale import in_own_process, quietly

ROWS_PER_NODE = 10


def write_csv(path, rows):
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("source,target,weight\n")
        for _ in range(rows // 100_000):
            block = random.integers(rows // ROWS_PER_NODE, size=(100_000, 2)).tolist()
            file.writelines(f"node-{a},node-{b},0.5\n" for a, b in block)


def measure(label, *arguments):
    _, elapsed, peak = in_own_process(quietly, *arguments)
    print(f"{label:<36}{elapsed:>7.1f} s{peak:>7.2f} GB", flush=True)


def main():
    with TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ |= {"LPCLI_CACHE": str(work / "cache"), "LPCLI_RUNS": str(work / "runs")}
        for rows in (10**6, 10**7):
            write_csv(work / "links.csv", rows)
            measure(f"prepare, {rows:,} rows", "prepare", work / "links.csv")


if __name__ == "__main__":
    main()
