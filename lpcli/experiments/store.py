"""The runs folder: the only store, which can be copied, merged and moved. It holds no pickle."""

import json
import logging
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from lpcli.arrays import Array
from lpcli.data.dataset import Dataset
from lpcli.data.prepared import UNREADABLE, open_dataset, save_dataset
from lpcli.errors import InputError
from lpcli.experiments.evaluator import Evaluation
from lpcli.experiments.records import (
    FORMAT,
    DatasetRecord,
    Failure,
    Record,
    Run,
    RunSpec,
    Scaling,
    slug,
)
from lpcli.files import whole_file, whole_folder
from lpcli.models.base import Epoch

log = logging.getLogger(__name__)

RecordT = TypeVar("RecordT", bound=Record)

_PARTIAL, _EVALUATIONS = "partial", "evaluations"
_FOLDERS: dict[type[Record], str] = {
    Failure: "failures",
    DatasetRecord: "datasets",
    Scaling: "timings",
}


class DamagedError(InputError):
    """A file of the runs folder cannot be read."""


@dataclass(frozen=True)
class Store:
    root: Path

    def folder(self, run: Run) -> Path:
        parent = self.root / run.trained_as / _EVALUATIONS if run.trained_as else self.root
        return parent / run.spec.name

    def workplace(self, spec: RunSpec) -> Path:
        """Where an unfinished run keeps its checkpoints."""
        return self.root / _PARTIAL / spec.name

    def find(self, spec: RunSpec) -> Run | None:
        """The finished run of `spec`. A damaged one counts as absent, so it gets repeated."""
        path = self.root / spec.name / "run.json"
        try:
            return _read(Run, path) if path.exists() else None
        except DamagedError as error:
            log.warning("%s It will be repeated.", error)
            return None

    def runs(self) -> list[Run]:
        """Every run and later evaluation once, however many copies of its folder there are."""
        paths = [*self.root.glob("*/run.json"), *self.root.glob(f"*/{_EVALUATIONS}/*/run.json")]
        found = _read_all(Run, sorted(paths))
        return list({run.spec.name: run for run in found}.values())

    def records(self, kind: type[RecordT]) -> list[RecordT]:
        return _read_all(kind, sorted(self.root.glob(f"{_FOLDERS[kind]}/*.json")))

    def test_scores(self, run: Run) -> Evaluation:
        return read_test_scores(self.folder(run))

    def history(self, run: Run) -> list[Epoch]:
        path = self.root / (run.trained_as or run.spec.name) / "history.json"
        try:
            return [Epoch(**epoch) for epoch in json.loads(path.read_bytes())]
        except (OSError, ValueError, TypeError) as error:
            raise DamagedError(f"{path} is missing or damaged.") from error

    def save_run(
        self, run: Run, history: list[Epoch], test: Evaluation, weights: dict[str, Array]
    ) -> None:
        """The folder is written aside and appears by one rename, so it is whole or absent."""
        with whole_folder(self.folder(run), self.claim()) as draft:
            (draft / "history.json").write_text(json.dumps([*map(asdict, history)]), "utf-8")
            (draft / "weights.safetensors").write_bytes(safetensors.numpy.save(weights))
            _write_scored(draft, run, test)
        shutil.rmtree(self.workplace(run.spec), ignore_errors=True)
        self._failure_path(run.spec).unlink(missing_ok=True)

    def save_failure(self, failure: Failure) -> None:
        _write(self._failure_path(failure.spec), failure)

    def save_statistics(self, record: DatasetRecord) -> None:
        name = f"{slug(record.dataset)}-{record.fingerprint}.json"
        _write(self.root / _FOLDERS[DatasetRecord] / name, record)

    def save_scaling(self, record: Scaling) -> None:
        _write(self.root / _FOLDERS[Scaling] / f"{record.key}.json", record)

    def save_graph(self, dataset: Dataset) -> None:
        """Keep a user's graph, so that its runs outlive the file."""
        try:
            open_dataset(dataset.name, self.graph_folder(dataset.fingerprint))
        except UNREADABLE:
            save_dataset(dataset, self.graph_folder(dataset.fingerprint))

    def graph_folder(self, fingerprint: str) -> Path:
        return self.root / "graphs" / fingerprint

    def claim(self) -> Path:
        """Create the folder for work in progress; this fails early if nothing can be written."""
        partial = self.root / _PARTIAL
        try:
            partial.mkdir(parents=True, exist_ok=True)
            TemporaryDirectory(dir=partial).cleanup()
        except OSError as error:
            raise InputError(
                f"cannot write runs to {self.root} ({error.strerror}). Choose another with --runs."
            ) from error
        return partial

    def _failure_path(self, spec: RunSpec) -> Path:
        # Named without the fingerprint, so that a later outcome replaces a "no data".
        name = spec.model_copy(update={"fingerprint": None}).name
        return self.root / _FOLDERS[Failure] / f"{name}.json"


def read_run(folder: Path) -> Run:
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run folder. Give a path that `lpcli train` printed.")
    return _read(Run, folder / "run.json")


def read_weights(folder: Path) -> dict[str, Array]:
    return _read_arrays(folder / "weights.safetensors")


def read_test_scores(folder: Path) -> Evaluation:
    arrays: dict[str, Any] = _read_arrays(folder / "scores.safetensors")
    return Evaluation(**arrays)


def trained_folder(folder: Path) -> Path:
    """The folder with the weights: `folder` itself, or the one that holds this later evaluation."""
    return folder.resolve().parents[1] if read_run(folder).trained_as else folder


def save_evaluation(run_folder: Path, later: Run, test: Evaluation) -> Path:
    folder = run_folder / _EVALUATIONS / later.spec.name
    with whole_folder(folder, folder.parent) as draft:
        _write_scored(draft, later, test)
    return folder


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        return safetensors.numpy.load_file(path)
    except (OSError, SafetensorError) as error:
        raise DamagedError(f"{path} is missing or damaged. Repeat the run with --force.") from error


def _write(path: Path, record: Record) -> None:
    with whole_file(path) as draft:
        draft.write_text(record.model_dump_json(indent=2), "utf-8")


def _write_scored(folder: Path, run: Run, test: Evaluation) -> None:
    arrays = {key: value for key, value in vars(test).items() if isinstance(value, np.ndarray)}
    (folder / "scores.safetensors").write_bytes(safetensors.numpy.save(arrays))
    _write(folder / "run.json", run)


def _read(kind: type[RecordT], path: Path) -> RecordT:
    try:
        content = path.read_bytes()
        version = Record.model_validate_json(content).format
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, from a newer lpcli. Upgrade lpcli.")
        return kind.model_validate_json(content)
    except (OSError, ValueError) as error:
        raise DamagedError(f"{path} is damaged.") from error


def _read_all(kind: type[RecordT], paths: list[Path]) -> list[RecordT]:
    """The readable records, oldest first."""
    records = []
    for path in paths:
        try:
            records.append(_read(kind, path))
        except InputError as error:
            log.warning("%s It is left out.", error)
    return sorted(records, key=lambda record: record.written)
