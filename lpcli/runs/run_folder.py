"""The files in the folder of one run, which can be read without the store around it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from lpcli.arrays import Array
from lpcli.errors import InputError
from lpcli.evaluation.evaluation import Evaluation
from lpcli.files import whole_file, whole_folder
from lpcli.runs.record_files import read_record, reading
from lpcli.runs.records import (
    Run,
)

RUN_FILE = "run.json"
HISTORY_FILE = "history.json"
SCORES_FILE = "scores.safetensors"
WEIGHTS_FILE = "weights.safetensors"
EVALUATIONS_FOLDER = "evaluations"
_BACKTESTS_FILE = "backtests.json"


def read_run(folder: Path) -> Run:
    """Read a run folder's record, or raise an InputError."""
    if not (folder / RUN_FILE).is_file():
        raise InputError(f"{folder} is not a run folder. Give a path that `lpcli train` printed.")
    return read_record(Run, folder / RUN_FILE)


def read_weights(folder: Path) -> dict[str, Array]:
    """Read the model's arrays, by name, from a run's folder."""
    return _read_arrays(folder / WEIGHTS_FILE)


def read_backtests(folder: Path) -> bytes:
    """Read what `predict` has stored of a run's backtests. It is empty if there is nothing."""
    with suppress(OSError):
        return (folder / _BACKTESTS_FILE).read_bytes()
    return b""


def save_backtests(folder: Path, text: str) -> None:
    """Store a run's backtests. They can be made again, so a read-only folder is no error."""
    if text.encode() != read_backtests(folder):
        with suppress(OSError), whole_file(folder / _BACKTESTS_FILE) as draft:
            draft.write_text(text, "utf-8")


def read_test_scores(folder: Path) -> Evaluation:
    """Read the test pairs and their scores from a run's folder."""
    arrays: dict[str, Any] = _read_arrays(folder / SCORES_FILE)
    with reading(folder / SCORES_FILE):
        return Evaluation(**arrays)


def trained_folder(folder: Path) -> Path:
    """Locate the weights: in `folder` itself or, if it is a later evaluation, in its run's."""
    return folder.resolve().parents[1] if read_run(folder).trained_as else folder


def save_evaluation(run_folder: Path, later: Run, test: Evaluation) -> Path:
    """Store scores under other negatives inside their run, and return their folder."""
    folder = run_folder / EVALUATIONS_FOLDER / later.spec.name
    write_folder(folder, folder.parent, scored_files(later, test))
    return folder


def _read_arrays(path: Path) -> dict[str, Array]:
    """Read a safetensors file's arrays by name. A missing or bad file raises a DamagedError."""
    with reading(path):
        return safetensors.numpy.load_file(path)


def scored_files(run: Run, test: Evaluation) -> dict[str, bytes]:
    """Serialise the two files that runs and later evaluations both have: record and scores."""
    arrays = {key: value for key, value in vars(test).items() if isinstance(value, np.ndarray)}
    record = run.model_dump_json(indent=2).encode()
    return {SCORES_FILE: safetensors.numpy.save(arrays), RUN_FILE: record}


def write_folder(folder: Path, workplace: Path, files: dict[str, bytes]) -> None:
    """Write a folder of these files, by name, in `workplace`, and then move it into its place."""
    with whole_folder(folder, workplace) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
