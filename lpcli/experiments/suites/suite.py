"""A suite is data: columns, rows, seeds and published figures."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_serializer, model_validator

from lpcli.experiments.suites.latex_labels import check_latex_label
from lpcli.io.reading import Reading
from lpcli.runs.budget import Budget
from lpcli.schema import Schema
from lpcli.tasks.protocol import ProtocolChoices

MAX_SEEDS = 1000

Count = Annotated[int, Field(ge=1, le=MAX_SEEDS)]
Label = Annotated[str, Field(min_length=1)]
LatexLabel = Annotated[Label, AfterValidator(check_latex_label)]
Statistic = Literal[
    "nodes", "entries", "features", "classes", "edge_homophily", "adjusted_homophily"
]


class Published(Schema):
    """A paper's figure in percent, written `93.92` or `93.92 ± 0.05`; or `OOM`, without a mean."""

    mean: float | None = None
    std: float | None = None
    text: str  # with the paper's own digits

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        """Parse the figure as a suite writes it into the fields `mean`, `std` and `text`."""
        if given == "OOM":
            return {"text": given}
        text = str(given) if isinstance(given, str | float | int) else ""
        match = re.fullmatch(r"(\d+\.?\d*)(?: *(?:±|\+-) *(\d+\.?\d*))?", text)
        if match is None:
            raise ValueError("write a percentage as 93.92 or 93.92 ± 0.05, or write OOM.")
        mean, std = match.groups()
        text = f"{mean} ± {std}" if std else mean
        return {"mean": float(mean), "std": float(std) if std else None, "text": text}

    @model_serializer
    def _to_text(self) -> str:
        """Write the figure as a suite does, so that it can be read again."""
        return self.text


class Column(Reading, ProtocolChoices):
    """A column of a suite as it is written: a dataset, how to read it, and its protocol."""

    dataset: Label
    label: Label | None = None
    latex_label: LatexLabel | None = None
    seeds: Count | None = None
    splits: Count | None = None
    settings: dict[str, Any] = Field(default_factory=dict)  # for the rows that have the key
    published: dict[Statistic, float] = Field(default_factory=dict)  # in a statistics suite

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        """Accept a bare name as short for `{dataset: name}`."""
        return {"dataset": given} if isinstance(given, str) else given

    def among(self, names: Collection[str]) -> str:
        """Return this column's key among `names`: its label if that is there, else its dataset."""
        return self.label if self.label and self.label in names else self.dataset

    def is_called(self, name: str) -> bool:
        """Say whether `name` is this column's dataset or its file's name, in any letter case."""
        return name.lower() in (self.dataset.lower(), Path(self.dataset).name.lower())


class Row(Schema):
    """A row of a suite as it is written: a model, its settings, and its published figures."""

    model: Label
    label: Label | None = None
    latex_label: LatexLabel | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    presets: bool | None = None  # whether the model's preset for each dataset applies
    only_with_time: bool = False  # it is no row on a graph without times
    # The remaining keys go by a column's label or dataset.
    per_dataset: dict[str, dict[str, Any]] = Field(default_factory=dict)
    preset_on: list[str] = Field(default_factory=list)  # where the preset replaces `settings`
    skip: list[str] = Field(default_factory=list)
    published: dict[str, Published] = Field(default_factory=dict)
    not_comparable: dict[str, str] = Field(default_factory=dict)  # why the protocols differ

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        """Accept a bare name as short for `{model: name}`."""
        return {"model": given} if isinstance(given, str) else given

    @property
    def title(self) -> str:
        """The row's heading: its label, or else its model with its settings."""
        name = self.model if ":" in self.model else self.model.lower()
        return self.label or " ".join([name, *spell_settings(self.settings)])

    def has_preset_on(self, column: Column) -> bool:
        """Say whether the model's preset takes the place of the row's settings in a column."""
        return column.among(self.preset_on) in self.preset_on

    @property
    def needs(self) -> set[str]:
        """The `Protocol.link_properties` that a column must have for this row to run on it."""
        return {"time"} if self.only_with_time else set()


class Lead(Schema):
    """A suite's request to relate a row's lead over the best of some others to homophily."""

    row: str
    over: list[str] = Field(min_length=1)
    published: dict[Statistic, float] = Field(default_factory=dict)


class Speedup(Schema):
    """A suite's request to report how many times faster one row's epoch is than another's."""

    row: str
    over: str
    published: dict[str, float] = Field(default_factory=dict)  # by dataset


class Transformer(Schema):
    """A setting of SIEG whose transformer is timed, with the stated complexity of each stage."""

    label: Label
    settings: dict[str, Any] = Field(default_factory=dict)
    stated: dict[Literal["spd", "attention"], str] = Field(default_factory=dict)


class ScalingStudy(Schema):
    """A suite's request to time some of SIEG's transformers on subgraphs of these sizes."""

    sizes: list[Annotated[int, Field(ge=8, le=4096)]] = Field(min_length=3)
    transformers: list[Transformer] = Field(min_length=1)


class Suite(Schema):
    """A suite file as it is written: the columns and rows of a table, and how to run them."""

    title: str = ""
    kind: Literal["accuracy", "timing", "statistics"] = "accuracy"
    source: str = ""  # of the published figures
    include: list[str] = Field(default_factory=list)
    seeds: Count = 1
    splits: Count | None = None  # None: each seed has its own split
    alpha: float = Field(0.05, gt=0, lt=1)
    settings: dict[str, Any] = Field(default_factory=dict)  # for the rows that have the key
    tuning: Budget | None = None  # for every row, on every column
    standings: bool = False  # whether to add the rows' mean ranks and times
    full_ranking: bool = False  # for a --dataset whose negatives are not chosen
    columns: list[Column] = Field(default_factory=list)
    rows: list[Row] = Field(default_factory=list)
    lead: Lead | None = None
    speedups: list[Speedup] = Field(default_factory=list)
    scaling: ScalingStudy | None = None

    def gives_presets(self, row: Row, column: Column) -> bool:
        """Say whether a row starts from its model's preset for a column's dataset.

        Under a budget it does only if it asks, because a preset is tuning that was done beforehand.
        """
        if row.has_preset_on(column):
            return True
        return self.tuning is None if row.presets is None else row.presets

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        """Refuse a suite that lacks a part, or has one that does not go with its `kind`."""
        if not (self.columns or self.rows or self.include):
            raise ValueError("columns: list at least one dataset.")
        if self.columns and self.kind == "statistics" and self.rows:
            raise ValueError(
                "rows: a statistics suite describes only datasets, so it cannot have rows."
            )
        if self.columns and self.kind != "statistics" and not self.rows:
            raise ValueError("rows: list at least one model.")
        if self.kind != "timing" and (self.speedups or self.scaling):
            raise ValueError("kind: speedups and scaling need `kind: timing`.")
        if self.kind != "accuracy" and (self.tuning or self.standings):
            raise ValueError("kind: tuning and standings need `kind: accuracy`.")
        if self.kind != "statistics" and any(column.published for column in self.columns):
            raise ValueError("columns: outside a statistics suite, `published` goes in the rows.")
        rows_quote = any(row.published for row in self.rows)
        columns_quote = any(column.published for column in self.columns)
        if (rows_quote or columns_quote) and not self.source:
            raise ValueError("source: say where the published figures are from.")
        return self


def spell_settings(settings: dict[str, Any]) -> list[str]:
    """Write each setting as `key=value`, as `--set` would take it."""
    return [f"{key}={spell_value(value)}" for key, value in settings.items()]


def spell_value(value: object) -> str:
    """Write a setting's value as on the command line: `null`, `true`, `0.5` or `10,5`."""
    if isinstance(value, list):
        items = [str(item) if isinstance(item, str | int) else "…" for item in value]
        return ",".join(items) or "[]"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
