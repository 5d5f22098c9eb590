"""Two workers against one, on the WebKB part of `heterophily`. Further options reach the suite."""

import json
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

SUITE = "suite run heterophily --dataset texas --dataset wisconsin --dataset cornell --json"


def run(options):
    with TemporaryDirectory() as runs:
        command = [sys.executable, "-m", "lpcli", *SUITE.split(), "--runs", runs, *options.split()]
        started = time.perf_counter()
        done = subprocess.run([*command, *sys.argv[1:]], check=True, capture_output=True)
        return time.perf_counter() - started, json.loads(done.stdout)


def main():
    (one, expected), (two, found) = run("--jobs 1 --threads 1"), run("--jobs 2")
    runs = sum(cell["n"] for cell in found["cells"] if cell["model"])
    print(f"{runs} runs: {one:.0f} s on one worker, {two:.0f} s on two, {one / two:.2f} times")
    print(f"The same numbers: {found == expected}")


if __name__ == "__main__":
    main()
