"""What the runs folder holds: a run's specification, and its result or its failure."""

import hashlib
import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from lpcli.evaluation.evaluation import RelationScores
from lpcli.evaluation.metrics import Metrics
from lpcli.runs.budget import Budget
from lpcli.runs.migrations.added_settings import with_added_settings, without_added_settings
from lpcli.runs.migrations.protocols import with_stored_rules
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.statistics import GraphStatistics
from lpcli.tasks.untested import Coverage

FORMAT = 2
EXTERNAL = " (external)"  # ends the name of another program's model


def digest(value: object) -> str:
    """Hash any JSON value to twelve hexadecimal digits."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def slug(text: str) -> str:
    """Turn text into a safe part of a file name: up to 40 small letters, digits and hyphens."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:40]


class Setup(BaseModel, frozen=True):
    """A model with its settings on a dataset under a protocol: what a cell's runs share."""

    model: str
    revision: int | str  # for a model from outside, the hash of its source
    settings: dict[str, Any]
    dataset: str
    protocol: Protocol

    @field_validator("settings")
    @classmethod
    def _fill_added_settings(cls, stored: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """Give a stored run the settings that its model has gained since, at their old values."""
        return with_added_settings(info.data.get("model", ""), stored)

    @field_validator("protocol")
    @classmethod
    def _apply_stored_rules(cls, protocol: Protocol) -> Protocol:
        """Make the protocol of an old run split and draw negatives as it did then."""
        return with_stored_rules(protocol)

    @property
    def is_external(self) -> bool:
        """Whether the scores came from another program, so that there is no model to open."""
        return self.model.endswith(EXTERNAL)

    @property
    def key(self) -> str:
        """A hash of the whole setup, which is equal for equal setups in every release."""
        settings = without_added_settings(self.model, self.settings)
        protocol = self.protocol.model_dump(exclude_defaults=True)
        return digest([self.model, self.revision, settings, self.dataset, protocol])


class TuningSearch(BaseModel, frozen=True):
    """The definition of a hyperparameter search, which is made anew for each split."""

    key: str  # of all that its course depends on, but for the data and the split
    budget: Budget
    start: dict[str, Any]  # the settings of its first trial
    fixed: list[str] = []  # the settings of the model's space that were given, and not searched
    overrides: dict[str, Any] = {}  # what a variant in an ablation puts over each split's winner


class RunSpec(BaseModel, frozen=True):
    """A run's identity. Device, threads and versions are provenance, and are not part of it."""

    setup: Setup
    fingerprint: str | None  # of the data; None if they could not be loaded
    split_seed: int
    seed: int
    search: TuningSearch | None = None  # that chose the settings for this split

    @property
    def untuned(self) -> Setup:
        """The setup with the settings that it had before any search."""
        if self.search is None:
            return self.setup
        return self.setup.model_copy(update={"settings": self.search.start})

    @property
    def cell(self) -> str:
        """The key that the runs of one table cell share, whatever the version of their data."""
        return cell_key(self.untuned, self.search)

    @property
    def stem(self) -> str:
        """The start of the run's name: its model and its dataset, as `gcn-cora`."""
        return f"{slug(self.setup.model)}-{slug(self.setup.dataset)}"

    @property
    def name(self) -> str:
        """The name of the run's folder: its model, dataset and seed, and a hash of all the rest."""
        identity = [self.setup.key, self.fingerprint, self.split_seed, self.seed]
        if self.search:
            identity.append(self.cell)
        return f"{self.stem}-seed{self.seed}-{digest(identity)}"

    def __str__(self) -> str:
        """Name the run by its model, dataset and seed, and by its split's seed if that differs."""
        split = "" if self.split_seed == self.seed else f", split {self.split_seed}"
        return f"{self.setup.model} on {self.setup.dataset}, seed {self.seed}{split}"


def cell_key(untuned: Setup, search: TuningSearch | None) -> str:
    """Name a table cell by its setup and by the search that tunes it, if any."""
    if search is None:
        return untuned.key
    identity = [untuned.key, search.key, search.budget.model_dump()]
    if search.overrides:
        identity.append(search.overrides)
    return digest(identity)


class Record(BaseModel, frozen=True):
    """The base of every JSON document in a runs folder, with its format and its time of writing."""

    format: int = FORMAT
    written: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # Whether it is one of the reference results. Its place decides that, so it is never written.
    is_reference: bool = Field(default=False, exclude=True)


class Result(BaseModel, frozen=True):
    """What a run measured: its validation and test metrics, and what it cost."""

    valid: Metrics
    test: Metrics
    nearly_constant: bool  # whether the test's scores hardly differ, so that its metrics mislead
    details: dict[str, str | int | float]  # whatever else the model reports of itself
    test_coverage: Coverage | None = None  # None in runs from before version 0.3
    by_relation: dict[str, RelationScores] = {}  # the test of a typed graph, relation by relation
    # The costs, none of which is known for another program's scores.
    epochs: int | None = None
    best_epoch: int | None = None
    fit_seconds: float | None = None
    epoch_seconds: float | None = None  # a training pass, with extraction and without validation
    train_pairs_per_s: float | None = None
    score_pairs_per_s: float | None = None
    peak_memory_mb: float | None = None
    parameters: int | None = None


class OutsideModel(BaseModel, frozen=True):
    """What a report must know of a model from outside, which it never imports."""

    defaults: dict[str, Any]
    presets: dict[str, dict[str, Any]]
    space: dict[str, str]  # the `repr` of each range
    imports: dict[Path, str]  # the hash of each module from another folder
    citation: str = ""


class Run(Record, frozen=True):
    """The record of a finished run: what was asked for, what was measured, and on what machine."""

    spec: RunSpec
    result: Result
    provenance: dict[str, str | int]
    command: str | None = None  # that repeats it, if one can
    model_reference: str | None = None  # where a model from outside was found
    model_entry: str | None = None  # the hash of its source, without that from other folders
    outside_model: OutsideModel | None = None
    trained_as: str | None = None  # for a later evaluation, the name of the run that it scored


class ScoreSummary(BaseModel, frozen=True):
    """What a table's statistics need of a run's test scores, in the metric of its protocol."""

    pairs_digest: str  # of the test pairs
    digest: str  # of their scores
    sampling_error: float
    freedom: int  # of the variance over the bootstrap samples
    by_resample: list[float] | None  # the metric on each sample, where the cell has one split


class CompactRun(Run, frozen=True):
    """A run of an archive or of the reference results, without weights, epochs or test scores."""

    scores: ScoreSummary


class Omission(Record, frozen=True):
    """The recorded reason why a cell has no reference runs."""

    setup: Setup
    search: TuningSearch | None
    reason: str

    @property
    def cell(self) -> str:
        """The key of the cell, as its runs would have it."""
        return cell_key(self.setup, self.search)


class Failure(Record, frozen=True):
    """The record of a run that did not finish, and why."""

    spec: RunSpec
    status: Literal["no data", "out of memory", "timed out", "failed"]
    reason: str
    traceback: str = ""
    log: str = ""  # the end of what the worker printed


class Trial(Record, frozen=True):
    """The record of one trial of a hyperparameter search: some settings, judged on validation."""

    number: int
    proposal: dict[str, Any]  # empty for the first trial, which keeps the settings as they are
    state: Literal["complete", "pruned", "failed"]
    scores: list[float] = []  # one for each validation set that it came to
    seconds: float = 0.0
    reason: str = ""  # of a failure

    @property
    def mean(self) -> float:
        """The mean of its validation scores."""
        return sum(self.scores) / len(self.scores)


class Tuning(Record, frozen=True):
    """The record of a finished hyperparameter search on one split: its winner and its counts."""

    search: str  # the key of what was searched, whatever the data's version and the budget
    fingerprint: str
    split_seed: int | None = None  # None in format 1, where one search served all splits
    budget: Budget
    setup: Setup  # with the winner's settings
    winner: Trial | None  # None if every trial failed
    untuned: Trial
    trials: int
    pruned: int
    failed: int
    seconds: float


class DatasetRecord(Record, frozen=True):
    """The statistics of a dataset that was loaded, so that reports need not load it."""

    dataset: str
    fingerprint: str
    statistics: GraphStatistics


class Scaling(Record, frozen=True):
    """The seconds that each stage of a transformer takes on subgraphs of growing size."""

    key: str
    sizes: list[int]
    seconds: dict[str, list[float]]  # by stage, per subgraph
    provenance: dict[str, str | int]


class RenamedHashes(Record, frozen=True):
    """The hashes that older runs have of a user's model, each with today's of the same source."""

    hashes: dict[str, str]


class Sent(Record, frozen=True):
    """The note that a run has been sent to an experiment tracker, so that it goes only once."""

    run: str
    destination: str


class InputFile(Record, frozen=True):
    """A file of the user's that runs were made from, and that no output may replace."""

    path: Path
    size: int | None = None  # None where a run of format 1 only names the file
