"""The runs folder: the only store, which can be copied, merged and moved. It holds no pickle."""

import json
import logging
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.numpy
from filelock import FileLock, Timeout
from safetensors import safe_open

from lpcli.arrays import Array
from lpcli.datasets.storage import UNREADABLE, open_dataset, save_dataset
from lpcli.errors import InputError, RunError
from lpcli.evaluation.evaluation import Evaluation
from lpcli.files import whole_file
from lpcli.models.base import Epoch
from lpcli.models.outside_code import OutsideCode
from lpcli.runs.migrations.source_hashes import SourceHashes, renamed_hashes
from lpcli.runs.record_files import DamagedError, RecordT, read_record, read_records, reading
from lpcli.runs.records import (
    DatasetRecord,
    Failure,
    InputFile,
    Record,
    RenamedHashes,
    Run,
    RunSpec,
    Scaling,
    Sent,
    Trial,
    Tuning,
    digest,
    slug,
)
from lpcli.runs.run_folder import (
    EVALUATIONS_FOLDER,
    HISTORY_FILE,
    RUN_FILE,
    SCORES_FILE,
    WEIGHTS_FILE,
    read_test_scores,
    scored_files,
    write_folder,
)
from lpcli.runs.tunings import Tunings
from lpcli.tasks.dataset import Dataset

log = logging.getLogger(__name__)


# Beside the runs' folders
_PARTIAL = "partial"
_GRAPHS = "graphs"
_FOLDERS: dict[type[Record], str] = {
    Failure: "failures",
    DatasetRecord: "datasets",
    InputFile: "inputs",
    RenamedHashes: "revisions",
    Scaling: "timings",
    Sent: "sent",
    Tuning: "tuning",
}


@dataclass(frozen=True)
class Store:
    """A runs folder, through which runs and all other records are read and written.

    Each run has a folder in `root`, and each other kind of record has one. Every file and every
    run appears by one rename, so that several processes can share a store.
    """

    root: Path

    def folder(self, run: Run) -> Path:
        """Locate a run, or a later evaluation inside its run."""
        parent = self.root / run.trained_as / EVALUATIONS_FOLDER if run.trained_as else self.root
        return parent / run.spec.name

    def workplace(self, name: str) -> Path:
        """Locate the folder in which an unfinished job keeps its checkpoints and its log."""
        return self.root / _PARTIAL / name

    def try_lock(self, name: str) -> ExitStack | None:
        """Lock a run or a search against other processes, without waiting.

        Returns:
            The lock, held until it is closed or the process ends. None if another process has it.
        """
        path = self.root / _PARTIAL / f"{name}.lock"
        held = ExitStack()
        with self.writing(), suppress(Timeout):
            held.enter_context(FileLock(path, blocking=False))
            held.callback(_remove_lock, path)
            return held
        return None

    def find(self, spec: RunSpec, quietly: bool = False) -> Run | None:
        """Find the finished run of `spec`. A damaged one counts as absent, so it gets repeated.

        Args:
            quietly: Whether to leave out the warning about a damaged run.
        """
        folder = self.root / spec.name
        if not folder.exists():
            return None
        try:
            run = read_record(Run, folder / RUN_FILE)
            self.history(run)
            for path in (folder / SCORES_FILE, folder / WEIGHTS_FILE):
                with reading(path):
                    safe_open(path, "np")  # which checks the header against the length
        except DamagedError as error:
            log.log(logging.DEBUG if quietly else logging.WARNING, "%s It will be repeated.", error)
            return None
        return run

    def runs(self) -> list[Run]:
        """Read every run and later evaluation, oldest first, and once even if it has copies."""
        paths = [
            *self.root.glob(f"*/{RUN_FILE}"),
            *self.root.glob(f"*/{EVALUATIONS_FOLDER}/*/{RUN_FILE}"),
        ]
        by_name = {run.spec.name: run for run in read_records(Run, sorted(paths, key=str))}
        return list(by_name.values())

    def runs_beside(self, specs: Collection[RunSpec]) -> list[Run]:
        """Read the stored runs that have the model and dataset of one of `specs`, but are none."""
        stems = {spec.stem for spec in specs}
        names = {spec.name for spec in specs}
        others = []
        for path in self.root.glob(f"*/{RUN_FILE}"):
            name = path.parent.name
            stem = name.rpartition("-seed")[0]
            if stem in stems and name not in names:
                others.append(path)
        return read_records(Run, others)

    def records(self, kind: type[RecordT]) -> list[RecordT]:
        """Read every record of a kind, oldest first."""
        return read_records(kind, sorted(self.root.glob(f"{_FOLDERS[kind]}/*.json")))

    def tunings(self) -> Tunings:
        """Read and index every finished hyperparameter search."""
        return Tunings(self.records(Tuning))

    def revisions_of(self, model: str) -> list[int | str]:
        """List the distinct revisions of a model's runs and then of its searches, latest first."""
        stem = slug(model)
        search_paths = self.root.glob(f"{_FOLDERS[Tuning]}/{stem}-*.json")
        searches = read_records(Tuning, [*search_paths], quietly=True)
        runs = read_records(Run, [*self.root.glob(f"{stem}-*/{RUN_FILE}")], quietly=True)
        setups = [*(search.setup for search in searches), *(run.spec.setup for run in runs)]
        return [*dict.fromkeys(each.revision for each in reversed(setups) if each.model == model)]

    def source_hashes(self) -> SourceHashes:
        """Read what it takes to compare a user's model with the hashes in this folder's runs."""
        records = self.records(RenamedHashes)
        return SourceHashes({old: new for each in records for old, new in each.hashes.items()})

    def test_scores(self, run: Run) -> Evaluation:
        """Read the pairs that a run was tested on, with their scores."""
        return read_test_scores(self.folder(run))

    def history(self, run: Run) -> list[Epoch]:
        """Read a run's training epochs. A later evaluation has those of the run that it scored."""
        path = self.root / (run.trained_as or run.spec.name) / HISTORY_FILE
        with reading(path):
            return [Epoch(**epoch) for epoch in json.loads(path.read_bytes())]

    def trials(self, study: str) -> list[Trial]:
        """Read a search's trials so far."""
        return read_records(Trial, [*(self.root / _FOLDERS[Tuning] / study).glob("*.json")])

    def was_sent(self, run: Run, destination: str) -> bool:
        """Say whether a run has been sent to this place of an experiment tracker."""
        return self._sent_path(run, destination).exists()

    def save_run(
        self, run: Run, history: list[Epoch], test: Evaluation, weights: dict[str, Array]
    ) -> None:
        """Store a finished run with its history, its test scores and its weights."""
        files = {
            HISTORY_FILE: json.dumps([*map(asdict, history)]).encode(),
            WEIGHTS_FILE: safetensors.numpy.save(weights),
        }
        self.add_run(run, files | scored_files(run, test))

    def add_run(self, run: Run, files: dict[str, bytes]) -> None:
        """Store a run's folder from its files' contents, and delete its checkpoints and failure.

        The folder is written aside and appears by one rename, so it is whole or absent.
        """
        with self.writing():
            write_folder(self.folder(run), self.workplace(run.spec.name), files)
        shutil.rmtree(self.workplace(run.spec.name), ignore_errors=True)
        self._failure_path(run.spec).unlink(missing_ok=True)

    def save_failure(self, failure: Failure) -> None:
        """Store why a run failed, in place of any earlier failure of that run."""
        self._write(self._failure_path(failure.spec), failure)

    def save_statistics(self, record: DatasetRecord) -> None:
        """Store a dataset's statistics, under its name and fingerprint."""
        name = f"{slug(record.dataset)}-{record.fingerprint}.json"
        self._write(self.root / _FOLDERS[DatasetRecord] / name, record)

    def save_inputs(self, paths: Iterable[Path]) -> None:
        """Remember the files that runs are made from."""
        for path in {path.resolve() for path in paths if path.is_file()}:
            name = f"{slug(path.name)}-{digest(str(path))}.json"
            record = InputFile(path=path, size=path.stat().st_size)
            self._write(self.root / _FOLDERS[InputFile] / name, record)

    def save_hashes(self, code: OutsideCode) -> None:
        """Note today's hashes of a model, if its revision here is the old hash of these bytes."""
        hashes = renamed_hashes(code)
        if code.revision in hashes:
            name = f"{slug(code.name)}-{code.revision}.json"
            self._write(self.root / _FOLDERS[RenamedHashes] / name, RenamedHashes(hashes=hashes))

    def save_scaling(self, record: Scaling) -> None:
        """Store one transformer's timings from a scaling study."""
        self._write(self.root / _FOLDERS[Scaling] / f"{record.key}.json", record)

    def save_sent(self, run: Run, destination: str) -> None:
        """Note that a run has been sent to this place of an experiment tracker."""
        record = Sent(run=run.spec.name, destination=destination)
        self._write(self._sent_path(run, destination), record)

    def save_trial(self, study: str, trial: Trial) -> None:
        """Store one trial in the folder of its hyperparameter search."""
        self._write(self.root / _FOLDERS[Tuning] / study / f"{trial.number}.json", trial)

    def save_tuning(self, study: str, tuning: Tuning) -> None:
        """Store the conclusion of a search, beside any that it had under other budgets."""
        name = f"{study}-{digest(tuning.budget.model_dump())}.json"
        self._write(self.root / _FOLDERS[Tuning] / name, tuning)

    def save_graph(self, dataset: Dataset) -> None:
        """Keep a user's graph, so that its runs outlive the file."""
        folder = self.graph_folder(dataset.fingerprint)
        with self.writing(), FileLock(self.claim() / "graphs.lock"):
            try:
                open_dataset(dataset.name, folder, verify=True)
            except UNREADABLE:
                save_dataset(dataset, folder)

    def holds(self, path: Path) -> bool:
        """Say whether `path` lies in a run's folder, or in another that the store keeps."""
        root = self.root.resolve()
        path = path.resolve()
        if root not in path.parent.parents:
            return False
        folder = root / path.relative_to(root).parts[0]
        is_for_records = folder.name in (*_FOLDERS.values(), _PARTIAL, _GRAPHS)
        return is_for_records or (folder / RUN_FILE).exists()

    def graph_folder(self, fingerprint: str) -> Path:
        """Locate the store's copy of the user's graph that has this fingerprint."""
        return self.root / _GRAPHS / fingerprint

    def claim(self) -> Path:
        """Create and return the folder for work in progress.

        Raises:
            InputError: If nothing can be written there, so that this shows before any training.
        """
        partial = self.root / _PARTIAL
        try:
            partial.mkdir(parents=True, exist_ok=True)
            TemporaryDirectory(dir=partial).cleanup()
        except OSError as error:
            raise InputError(
                f"cannot write runs to {self.root} ({error.strerror}). Choose another with --runs."
            ) from error
        return partial

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turn an OSError in the block, as from a full or read-only disk, into a RunError."""
        try:
            yield
        except OSError as error:
            raise RunError(
                f"cannot write to {self.root}: {error.strerror}. The finished runs are intact. "
                "Free some disk space, and run the same command again to continue."
            ) from error

    def _write(self, path: Path, record: Record) -> None:
        """Write a record as JSON, whole or not at all."""
        with self.writing(), whole_file(path) as draft:
            draft.write_text(record.model_dump_json(indent=2), "utf-8")

    def _sent_path(self, run: Run, destination: str) -> Path:
        """Locate the note that a run was sent. A run that was repeated since counts as another."""
        key = digest([run.written.isoformat(), destination])
        return self.root / _FOLDERS[Sent] / f"{run.spec.name}-{key}.json"

    def _failure_path(self, spec: RunSpec) -> Path:
        """Locate a run's failure. Without the fingerprint, a later outcome replaces a "no data"."""
        name = spec.model_copy(update={"fingerprint": None}).name
        return self.root / _FOLDERS[Failure] / f"{name}.json"


def _remove_lock(path: Path) -> None:
    """Remove a lock's file while it is held. Windows refuses; there filelock does so afterwards."""
    with suppress(PermissionError):
        path.unlink(missing_ok=True)
