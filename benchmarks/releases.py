"""Running a checkout of lpcli in other processes, so that two releases can be timed in one run."""

import os
import subprocess
import sys

from benchmarks.timing import seconds


class Release:
    """One checkout of lpcli, with a folder of its own for runs and caches."""

    def __init__(self, checkout, folder, data_dir=None):
        folder.mkdir()
        self.folder = folder
        self.environment = os.environ | {
            "PYTHONPATH": str(checkout.resolve()),
            "LPCLI_CACHE": str(folder / "cache"),
            "LPCLI_RUNS": str(folder / "runs"),
            "PYTHONDONTWRITEBYTECODE": "",  # an installation has its bytecode
        }
        if data_dir:
            self.environment["LPCLI_DATA"] = str(data_dir.resolve())

    def python(self, *arguments):
        """Run Python on this checkout, and give what it prints."""
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def time_command(self, *arguments):
        """Give the seconds that an lpcli command takes, from the start of Python to its exit."""
        return seconds(lambda: self.python("-m", "lpcli", *arguments))
