"""The command as a process of its own, to be signalled and killed."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

# A model that does what `act` says, until it has left its mark.
TROUBLE = """
import os, signal, time
from pathlib import Path
import numpy as np
from lpcli.models.base import Model
from lpcli.models.settings import Settings

class TroubleSettings(Settings):
    act: str = "nothing"
    mark: str = ""

class Trouble(Model[TroubleSettings]):
    def scorer(self, graph):
        act, mark = self.settings.act, Path(self.settings.mark or f"{self.settings.act}.pid")
        if act != "nothing" and not mark.exists():
            mark.write_text(str(os.getpid()))
            print(f"about to {act}")
            if act == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if act == "exit":
                os._exit(3)
            if act == "hang":
                time.sleep(600)
            if act == "swell":
                self.ballast = np.ones(50_000_000)
        return lambda pairs: graph.degrees[pairs].sum(axis=1)
""".lstrip()


def start(command, **more):
    arguments = [sys.executable, "-m", "lpcli", *command.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(arguments, text=True, start_new_session=True, **pipes | more)


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def marked_process(mark):
    return psutil.Process(int(wait_until(lambda: Path(mark).exists() and Path(mark).read_text())))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def scores(runs="runs"):
    """Every run's test scores, byte for byte."""
    return {path.parent.name: path.read_bytes() for path in Path(runs).glob("*/scores.safetensors")}
