"""A run opened from its folder, with its data and its model."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lpcli.datasets.catalog import SOURCES, Source
from lpcli.datasets.storage import UNREADABLE, open_dataset
from lpcli.errors import InputError
from lpcli.execution.hardware import Hardware
from lpcli.execution.single_run import build_model
from lpcli.models.base import Context, Progress
from lpcli.models.declaration import Declaration
from lpcli.models.outside import declare_exactly
from lpcli.models.registry import find_code, find_model
from lpcli.models.viewed import ViewedModel
from lpcli.runs.migrations.graphs import completed_graph
from lpcli.runs.migrations.outside_models import has_same_imports, stored_entry_digest
from lpcli.runs.records import Run, RunSpec, Setup
from lpcli.runs.run_folder import read_run, read_weights
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import (
    Protocol,
)
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Task


@dataclass(frozen=True)
class _KeptGraph:
    """The origin of a user's graph that is read from the runs folder's copy, not from its file."""

    folder: Path

    def on_disk(self, data_dir: Path | None) -> bool:
        """Say whether the runs folder has the graph's folder. `data_dir` is not used."""
        return self.folder.is_dir()

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        """Open the runs folder's copy of the graph, and verify its checksums.

        Raises:
            InputError: If the copy is missing or damaged.
        """
        try:
            return completed_graph(open_dataset(name, self.folder, verify=True))
        except UNREADABLE as error:
            raise InputError(
                f"the graph of this run, {self.folder}, is missing or damaged. "
                "Copy the whole runs folder."
            ) from error


class SavedRun:
    """A stored run, opened with its model's code and its data, which must both be as they were.

    Attributes:
        run: Its record.
        declaration: Its model.
        store: The runs folder that it lies in.
        source: Where its data come from. A registered dataset has its default protocol here.
        dataset: The data that it was trained on.
    """

    def __init__(self, folder: Path, data_dir: Path | None) -> None:
        """Read a run's record, find its model, and load the data that it was trained on.

        Args:
            folder: The run's own folder, inside a runs folder.
            data_dir: A folder that is searched for raw datasets before the cache is.

        Raises:
            InputError: If the run holds only another program's scores, or its data have changed.
        """
        self.folder = folder
        self.data_dir = data_dir
        self.run = read_run(folder)
        setup = self.run.spec.setup
        if setup.is_external:
            raise InputError(f"{folder} holds another program's scores, and no model.")
        if self.run.model_reference is None:
            self.declaration = built_in_model(setup, folder)
        else:
            self.declaration = _outside_model(self.run, self.run.model_reference, folder)
        self.store = Store(folder.resolve().parent)
        self.source = _find_source(self.run.spec, self.store)
        self.dataset = replace(self.source, protocol=setup.protocol).load(data_dir)
        if self.dataset.fingerprint != self.run.spec.fingerprint:
            raise InputError(f"{setup.dataset} is not the data that this run was trained on.")

    @property
    def protocol(self) -> Protocol:
        """The protocol that it was trained under."""
        return self.run.spec.setup.protocol

    @property
    def files(self) -> list[Path]:
        """The files outside the runs folder that opening it has read."""
        files = list(self.dataset.files)
        if self.declaration.code:
            files += [module.path for module in self.declaration.code.modules]
        return files

    def split(self) -> Task:
        """Make the task that the run was trained on."""
        return split_dataset(self.dataset, self.protocol, self.run.spec.split_seed)

    def model(self, task: Task, hardware: Hardware, progress: Progress) -> ViewedModel:
        """Build the run's model on the task's training graph, with its stored weights."""
        context = Context(self.run.spec.seed, hardware.device, hardware.threads, progress)
        model = build_model(self.declaration, self.run.spec, task.valid_part, context)
        model.restore(read_weights(self.folder))
        return model


def _find_source(spec: RunSpec, store: Store) -> Source:
    """Find a run's data: a registered dataset, or else the store's copy of the user's graph."""
    setup = spec.setup
    if setup.dataset in SOURCES:
        return SOURCES[setup.dataset].as_read_for(setup.protocol)
    kept = _KeptGraph(store.graph_folder(str(spec.fingerprint)))
    return Source(setup.dataset, kept, setup.protocol)


def built_in_model(setup: Setup, folder: Path) -> Declaration:
    """Find a run's built-in model, or raise an InputError if it cannot open the run's revision."""
    model = find_model(setup.model)
    if not model.opens(setup.revision):
        raise InputError(
            f"{folder} was made by revision {setup.revision} of {setup.model}, and this lpcli "
            f"has revision {model.revision}. Upgrade lpcli, or train it again."
        )
    return model


def _outside_model(run: Run, reference: str, folder: Path) -> Declaration:
    """Find and import a run's model from outside lpcli, or raise an InputError if it has changed.

    A run holds no code, and the user's is run only if its hash is the one that was recorded.
    """
    revision = run.spec.setup.revision
    entry = stored_entry_digest(run.model_entry, revision)
    store = Store(folder.resolve().parent)
    hashes = store.source_hashes()
    for path in possible_model_paths(reference, store.root):
        with suppress(InputError):
            code = find_code(str(path))
            if not hashes.is_entry(entry, code):
                continue
            code = code.with_modules_from_elsewhere()  # which show only once it has run
            if has_same_imports(run.model_entry, revision, code, hashes):
                named_inputs = not hashes.lacked_named_inputs(entry, code)
                as_it_ran = replace(code, named_inputs=named_inputs, stored_revision=str(revision))
                return declare_exactly(as_it_ran)
    raise InputError(
        f"{reference}, or a module that it imports, has changed or moved since {folder} "
        "was made. Train it again, or run this in the folder that has the model as it was."
    )


def possible_model_paths(reference: str, runs_folder: Path) -> list[Path]:
    """List where a model's file may be, if its project has moved: ever longer endings of its path.

    A runs folder may come from anyone, so nothing inside it is ever imported by its own say.
    """
    parts = Path(reference).parts
    bare_name, *longer = [Path(*parts[start:]) for start in reversed(range(len(parts)))]
    outside_the_runs = [path for path in longer if not path.resolve().is_relative_to(runs_folder)]
    return [bare_name, *outside_the_runs]
