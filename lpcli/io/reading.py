"""What a user can say about how their files are to be read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from lpcli.arrays import Array
from lpcli.io.unpacking import require_file
from lpcli.schema import Schema

Separator = Literal["double-colon", "tab", "semicolon", "comma", "pipe", "space"]
Layout = Literal["edges", "matrix", "adjacency-list"]
TimeFormat = Literal["day-first", "month-first", "year-first", "number"]

# Of two that split a file equally well, the earlier is chosen.
SEPARATORS = {
    "double-colon": "::",
    "tab": "\t",
    "semicolon": ";",
    "comma": ",",
    "pipe": "|",
    "space": " ",
}
FILE_OPTIONS = ("features", "source_features", "target_features", "labels")
# The columns that a HeteroData is read into.
HETERO_RELATION = "relation"
HETERO_NODE_TYPE = "node_type"


def _number_as_text(given: Any) -> Any:
    """Turn a whole number into text, since a column's number may be given as either."""
    return str(given) if type(given) is int else given


ColumnName = Annotated[str, BeforeValidator(_number_as_text), Field(min_length=1)]  # or its number


class Reading(Schema):
    """The options that say how a user's files are read, such as --weight and --bipartite.

    None leaves a choice to the reader, which asks where a file allows two readings.
    """

    features: str | None = None
    source_features: str | None = None
    target_features: str | None = None
    labels: str | None = None
    source: ColumnName | None = None
    target: ColumnName | None = None
    header: bool | None = None
    separator: Separator | None = None
    comments: bool | None = None  # whether every line that starts with # or % is one
    weight: ColumnName | None = None
    min_weight: float | None = None
    unweighted: bool = False  # the weight only filters
    directed: bool | None = None
    time: Literal[False] | ColumnName | None = None
    time_format: TimeFormat | None = None
    bipartite: bool | None = None
    relation: Literal[False] | ColumnName | None = None
    node_type: ColumnName | None = None  # a column of the attributes
    layout: Layout | None = None
    encoding: str | None = None  # of every text file

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        """Refuse the name of a text encoding that Python does not know."""
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"'{name}' is unknown; try cp1252, latin-1 or utf-16.") from None
        return name

    @model_validator(mode="after")
    def _check_pairs_of_options(self) -> Self:
        """Refuse options that lack the option that they need, or that contradict one another."""
        if self.weight is None and self.min_weight is not None:
            raise ValueError("--min-weight needs --weight, to name the column that it filters by.")
        if self.unweighted and self.min_weight is None:
            raise ValueError(
                "--unweighted needs --weight and --min-weight. It makes the weights serve only to "
                "filter the rows."
            )
        if self.time_format and self.time is False:
            raise ValueError(
                "--time-format says how times are written, so it cannot go with --no-time."
            )
        if (self.source is None) != (self.target is None):
            raise ValueError("--source and --target go together: name both columns.")
        if (self.source_features or self.target_features) and not self.bipartite:
            raise ValueError(
                "--source-features and --target-features need a bipartite graph. Give --bipartite."
            )
        if self.node_type and not self.relation:
            raise ValueError(
                "--node-type limits the candidates of each relation, so it needs --relation."
            )
        return self

    @property
    def is_directed(self) -> bool:
        """Whether links keep their direction. Between two sides it would add nothing."""
        return bool((self.directed or self.is_typed) and not self.bipartite)

    @property
    def is_typed(self) -> bool:
        """Whether each link has a relation."""
        return bool(self.relation)

    @property
    def is_weighted(self) -> bool:
        """Whether links keep the weights of --weight, which may also serve only to filter."""
        return self.weight is not None and not self.unweighted

    @property
    def column_names(self) -> list[str]:
        """The columns that were asked for by name, which shows that there is a header."""
        asked = self.source, self.target, self.weight, self.time, self.relation
        return [name for name in asked if name and not name.isdecimal()]

    @property
    def reading_options(self) -> dict[str, Any]:
        """The options of this class that were given, without those that a subclass adds."""
        return self.model_dump(include=set(Reading.model_fields), exclude_defaults=True)

    @property
    def link_options(self) -> dict[str, Any]:
        """The options that were given, but for those that name files of attributes."""
        given = self.reading_options
        return {option: value for option, value in given.items() if option not in FILE_OPTIONS}

    def with_options(self, options: Mapping[str, Any]) -> "Reading":
        """Add options or replace them. Those that do not go together raise an InputError."""
        return Reading.parse({**self.reading_options, **options}, "option")


@dataclass(frozen=True)
class NodeFiles:
    """Where the nodes' attributes and classes are: each a path, a DataFrame or None.

    Attributes:
        encoding: A trained run's encoders, as arrays, to apply in place of fitting new ones.
    """

    features: Any = None
    source_features: Any = None
    target_features: Any = None
    labels: Any = None
    encoding: Mapping[str, Array] | None = None

    @classmethod
    def from_reading(cls, reading: Reading, base: Path = Path()) -> "NodeFiles":
        """Collect the files that `reading` names, with their paths relative to `base`."""
        names = {option: getattr(reading, option) for option in FILE_OPTIONS}
        paths: dict[str, Any] = {
            option: base / Path(name).expanduser() for option, name in names.items() if name
        }
        return cls(**paths)

    @property
    def paths(self) -> list[Path]:
        """Those that are files. One that does not exist raises a MissingDataError."""
        return [require_file(each) for each in vars(self).values() if isinstance(each, Path)]


def is_frame(value: object) -> bool:
    """Say whether a value is a pandas DataFrame, without importing pandas to find out."""
    return hasattr(value, "iloc") and hasattr(value, "columns")


def is_hetero_data(value: object) -> bool:
    """Say whether a value is a HeteroData of PyG, without importing PyG to find out."""
    return hasattr(value, "edge_types") and hasattr(value, "node_types")
