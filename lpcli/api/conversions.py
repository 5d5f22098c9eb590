"""Converting a predictor's arguments to lists and DataFrames, and its answers to DataFrames."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from lpcli.errors import InputError
from lpcli.io.reading import is_frame
from lpcli.tasks.protocol import ProtocolChoices

if TYPE_CHECKING:  # `lpcli --help` must not import pandas
    import pandas as pd

Relations: TypeAlias = str | Sequence[str] | None


def as_frame(columns: dict[str, Any]) -> "pd.DataFrame":
    """Make a DataFrame of an answer's columns, in which ids that are all numbers are numbers."""
    import pandas as pd

    return pd.DataFrame(columns).infer_objects()


def frame_of_pairs(pairs: Any, is_typed: bool) -> "pd.DataFrame":
    """Make a DataFrame of a list or an array of pairs or, for a typed graph, perhaps of triples."""
    import pandas as pd

    rows = as_list(pairs, "pairs")
    sizes = {
        len(row) if hasattr(row, "__len__") and not isinstance(row, str) else 0 for row in rows
    }
    if is_typed and sizes == {3}:
        return pd.DataFrame([tuple(row) for row in rows], columns=["source", "relation", "target"])
    if sizes - {2}:
        raise InputError("pairs must be a DataFrame, a file, or a list of (source, target).")
    return pd.DataFrame([tuple(row) for row in rows], columns=["source", "target"])


def relation_names(relation: Relations) -> tuple[str, ...]:
    """List the relations that a caller has named: one, several or none."""
    if relation is None:
        return ()
    return ProtocolChoices.parse({"target_relation": relation}, "relation").target_relation


def as_list(given: Any, name: str) -> list[Any]:
    """Make a list of a collection. A single id is refused, since text would fall into letters."""
    if isinstance(given, str | bytes) or is_frame(given) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list, not a {type(given).__name__}.")
    return given.tolist() if hasattr(given, "tolist") else list(given)


def is_empty_frame(given: Any) -> bool:
    """Say whether something is a DataFrame without rows."""
    return is_frame(given) and not len(given)
