"""A saved predictor: one zip file of JSON and plain arrays, which needs no runs folder or data."""

import shutil
import weakref
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

import safetensors.numpy
from pydantic import BaseModel
from safetensors import SafetensorError

from lpcli.api.given_ids import GivenIds
from lpcli.api.trained_model import TrainedModel
from lpcli.datasets.storage import UNREADABLE, open_dataset, save_dataset
from lpcli.errors import InputError
from lpcli.execution.saved_run import built_in_model, possible_model_paths
from lpcli.files import whole_file
from lpcli.models.declaration import Declaration
from lpcli.models.outside import declare_exactly
from lpcli.models.registry import find_code
from lpcli.prediction.record import BacktestRecord
from lpcli.runs.migrations.graphs import completed_graph, copy_link_order
from lpcli.runs.records import RunSpec
from lpcli.tasks.dataset import Dataset
from lpcli.version import __version__

FORMAT = 1

_DESCRIPTION = "predictor.json"
_WEIGHTS = "weights.safetensors"
_BACKTESTS = "backtests.json"
_IDS = "ids.json"
_TRAINED_ON = "trained_on"
_UPDATED = "updated"


class SavedPredictor(NamedTuple):
    """All that a saved predictor holds. `dataset` is the graph to predict on, after any update."""

    trained: TrainedModel
    dataset: Dataset
    given_ids: GivenIds


class _Format(BaseModel):
    """The one field that the description has in every format."""

    format: int


class _OutsideSource(BaseModel):
    """Where the code of a user's own model was, and the hashes that it must still have."""

    reference: str
    entry_digest: str
    digest: str
    named_inputs: bool


class _Description(_Format):
    """What a saved predictor says of itself."""

    lpcli: str
    spec: RunSpec
    outside_source: _OutsideSource | None


def write_predictor(saved: SavedPredictor, path: Path) -> None:
    """Write a predictor's file, whole or not at all. It replaces only another such file."""
    if path.exists() and not _is_predictor(path):
        raise InputError(f"{path} exists and is not a saved predictor. Choose another name.")
    trained = saved.trained
    source = None
    if code := trained.declaration.code:
        source = _OutsideSource(
            reference=code.reference,
            entry_digest=code.entry_digest,
            digest=code.digest,
            named_inputs=code.named_inputs,
        )
    description = _Description(
        format=FORMAT, lpcli=__version__, spec=trained.spec, outside_source=source
    )
    try:
        with TemporaryDirectory() as scratch, whole_file(path.resolve()) as draft:
            folder = Path(scratch)
            save_dataset(trained.dataset, folder / _TRAINED_ON)
            copy_link_order(trained.dataset, folder / _TRAINED_ON)
            if saved.dataset is not trained.dataset:
                save_dataset(saved.dataset, folder / _UPDATED)
            with ZipFile(draft, "w") as archive:
                archive.writestr(_DESCRIPTION, description.model_dump_json(indent=2))
                archive.writestr(_WEIGHTS, safetensors.numpy.save(trained.weights))
                archive.writestr(_BACKTESTS, trained.record.to_json())
                archive.writestr(_IDS, saved.given_ids.to_json())
                for file in sorted(folder.glob("*/*")):
                    archive.write(file, file.relative_to(folder))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from error


def read_predictor(path: Path) -> SavedPredictor:
    """Read a predictor's file. Its graphs are unpacked to a temporary folder, for as long as used.

    Raises:
        InputError: If the file is damaged or from a newer lpcli, or its model's code has changed.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a saved predictor, or a run's folder.")
    try:
        with ZipFile(path) as archive:
            text = archive.read(_DESCRIPTION)
            version = _Format.model_validate_json(text).format
            if version > FORMAT:
                raise InputError(f"{path} has format {version}, from a newer lpcli. Upgrade lpcli.")
            description = _Description.model_validate_json(text)
            weights = safetensors.numpy.load(archive.read(_WEIGHTS))
            record = BacktestRecord.from_json(archive.read(_BACKTESTS))
            given_ids = GivenIds.from_json(archive.read(_IDS))
            name = description.spec.setup.dataset
            trained_on = _unpack_dataset(archive, _TRAINED_ON, name)
            dataset = trained_on
            if any(member.startswith(_UPDATED) for member in archive.namelist()):
                dataset = _unpack_dataset(archive, _UPDATED, name)
    except InputError:
        raise
    except (*UNREADABLE, BadZipFile, SafetensorError) as error:
        raise InputError(f"{path} is damaged, or is not a saved predictor.") from error
    if description.outside_source:
        declaration = _outside_model(description.outside_source, description.spec, path)
    else:
        declaration = built_in_model(description.spec.setup, path)
    trained = TrainedModel(declaration, description.spec, trained_on, weights, record)
    return SavedPredictor(trained, dataset, given_ids)


def _is_predictor(path: Path) -> bool:
    """Say whether a file looks like a saved predictor."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return _DESCRIPTION in archive.namelist()


def _unpack_dataset(archive: ZipFile, part: str, name: str) -> Dataset:
    """Open one of the file's datasets from a temporary folder."""
    members = [member for member in archive.namelist() if member.startswith(f"{part}/")]
    folder = Path(mkdtemp(prefix="lpcli-"))
    try:
        archive.extractall(folder, members)
        dataset = completed_graph(open_dataset(name, folder / part))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(dataset, shutil.rmtree, folder, ignore_errors=True)
    return dataset


def _outside_model(source: _OutsideSource, spec: RunSpec, path: Path) -> Declaration:
    """Find a user's own model where a run's would be, and import it only if it is unchanged."""
    for place in possible_model_paths(source.reference, path.resolve()):
        try:
            code = find_code(str(place))
        except InputError:
            continue
        if code.entry_digest != source.entry_digest:
            continue
        code = code.with_modules_from_elsewhere()
        if code.digest == source.digest:
            revision = str(spec.setup.revision)
            as_it_ran = replace(code, named_inputs=source.named_inputs, stored_revision=revision)
            return declare_exactly(as_it_ran)
    raise InputError(
        f"{source.reference}, or a module that it imports, has changed or moved since {path} was "
        "saved. Fit it again, or load it in the folder that has the model as it was."
    )
