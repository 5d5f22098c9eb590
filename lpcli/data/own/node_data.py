"""Node features and labels, matched to the graph's nodes by id."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.data.node_names import NodeNames
from lpcli.data.own.formats import numpy_arrays, open_table, parsing
from lpcli.data.own.reading import Reading
from lpcli.data.own.table import Record, Table, format_suffix
from lpcli.data.own.values import is_missing, is_number, parse_number
from lpcli.errors import InputError

MAX_FEATURE_VALUES = 4_000_000_000  # nodes × dimensions
LARGEST_UNSCALED = 10  # networks train badly on larger values

_ID_NAMES = ("id", "node", "node_id", "name")
_LABEL_NAMES = ("label", "class", "y")
_NAMED_AT_MOST = 5
_FORMATTED = re.compile(r"[(\-+]?[$€£]?\s?\d[\d,.'\s]*[%$€£)]?")  # as a spreadsheet shows it


@dataclass
class NodeDataReader:
    names: NodeNames
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if groups := [" and ".join(map(repr, ids)) for ids in self.names.look_alikes()]:
            self.warnings.append(
                f"Ids that look alike, but are different nodes: {len(groups):,} ({_some(groups)})."
            )

    def features(self, path: Path) -> Floats:
        """[nodes, dimensions]; zero wherever the file has no value."""
        is_array = format_suffix(path) in (".npy", ".npz")
        return self._cleaned(
            path, self._array_features(path) if is_array else self._table_features(path)
        )

    def given_features(self, ids: Sequence[str], matrix: Any) -> Floats:
        """The same from a dense or sparse matrix in memory, whose rows belong to `ids`."""
        if matrix.shape[:1] != (len(ids),):
            raise InputError(f"features must have a row for each of the {len(ids):,} nodes.")
        return self._cleaned(Path("features"), self._by_node(Path("features"), ids, matrix))

    def _cleaned(self, path: Path, features: Floats) -> Floats:
        if gaps := int(np.isnan(features).sum()):
            self.warnings.append(f"{path.name}: {gaps:,} missing values count as 0.")
            features = np.nan_to_num(features, posinf=np.inf, neginf=-np.inf)
        largest = np.abs(features).max(axis=0)
        if not np.isfinite(largest).all():
            raise InputError(f"{path} has infinite or huge values. Replace them.")
        if (large := largest > LARGEST_UNSCALED).any():
            features[:, large] /= largest[large]
            self.notes.append(
                f"Feature columns with values beyond ±{LARGEST_UNSCALED}, divided by their largest "
                f"magnitude: {large.sum():,}."
            )
        return features + np.float32(0)  # so that -0 and 0 have one fingerprint

    def labels(self, path: Path) -> Ints:
        """[nodes] class numbers; -1 for a node without a label."""
        if format_suffix(path) in (".npy", ".npz"):
            ids, values = self._array(path)
            if values.ndim != 1:
                raise InputError(f"{path} must hold one label per node.")
            rows = ((str(path), name, str(value)) for name, value in zip(ids, values, strict=True))
        else:
            table, key, header, records = self._keyed_table(path)
            columns = [
                c for c in _value_columns(table, key, header) if table.sample[0][c] or not header
            ]
            named = [c for c in columns if header and header[c].lower() in _LABEL_NAMES]
            if len(named or columns) != 1:
                raise InputError(f"{path} must have one column of classes. Call it 'label'.")
            [column] = named or columns
            rows = ((table.at(line), row[key], row[column].strip()) for line, row in records)
        found = {node: text for node, text in self._match(path, rows) if not is_missing(text)}
        labels = np.full(len(self.names.ids), -1)
        labels[list(found)] = np.unique(list(found.values()), return_inverse=True)[1]
        return labels

    def _table_features(self, path: Path) -> Floats:
        table, key, header, records = self._keyed_table(path)
        body = table.sample[bool(header) :]
        columns = _value_columns(table, key, header)
        numeric = [
            c for c in columns if _may_be_numbers([row[c] for row in body], header[c : c + 1])
        ]
        texts = [c for c in columns if c not in numeric and any(row[c] for row in body)]
        if ignored := [header[c] if header else str(c + 1) for c in texts]:
            self.warnings.append(f"{path.name}: text columns are ignored: {_some(ignored)}.")
        if not numeric:
            raise InputError(f"{path} has no column of numbers after its ids.")
        features = self._zeros(path, len(numeric))
        rows = (
            (table.at(line), row[key], _numbers(table, line, [row[c] for c in numeric]))
            for line, row in records
        )
        for node, values in self._match(path, rows):
            features[node] = values
        return features

    def _array_features(self, path: Path) -> Floats:
        return self._by_node(path, *self._array(path))

    def _by_node(self, path: Path, ids: Sequence[str], matrix: Any) -> Floats:
        if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
            raise InputError(f"{path} must hold a matrix of numbers, with a row per node.")
        matrix = matrix.reshape(len(ids), -1)
        features = self._zeros(path, matrix.shape[1])
        rows = dict(self._match(path, ((str(path), name, row) for row, name in enumerate(ids))))
        chosen = (matrix if isinstance(matrix, np.ndarray) else matrix.tocsr())[list(rows.values())]
        with np.errstate(over="ignore"):
            features[list(rows)] = chosen if isinstance(chosen, np.ndarray) else chosen.toarray()
        return features

    def _zeros(self, path: Path, dimensions: int) -> Floats:
        if len(self.names.ids) * dimensions > MAX_FEATURE_VALUES:
            raise InputError(
                f"{path}: {dimensions:,} features for {len(self.names.ids):,} nodes are past the "
                f"limit of {MAX_FEATURE_VALUES:,} values. Reduce them first."
            )
        return np.zeros((len(self.names.ids), dimensions), np.float32)

    def _keyed_table(self, path: Path) -> tuple[Table, int, list[str], Iterator[Record]]:
        """The table, the column of its ids, its header if it has one, and its other records."""
        table = open_table(path, Reading(), lambda row: row[0].strip().lower() in _ID_NAMES)
        if not table.sample or len(table.sample[0]) < 2:
            raise InputError(f"{path} needs a column of node ids, and values beside it.")
        first, key = table.sample[0], self._id_column(table.sample)
        # A first row that is no node's says nothing, so it can safely pass for a header.
        header = first if table.named or not self.names.nodes_called(first[key]) else []
        records = islice(table.records(), bool(header), None)
        return table, key, header, (r for r in records if any(r[1]) and r[1] != header)

    def _id_column(self, rows: list[list[str]]) -> int:
        """The first, unless it is an index or names no node, and one called id does better."""
        named = [c for c, name in enumerate(rows[0]) if name.lower() in _ID_NAMES]
        columns = [*named, 0] if not rows[0][0] else [0, *named]
        matches = (c for c in columns if any(self.names.nodes_called(row[c]) for row in rows))
        return next(matches, 0)

    def _array(self, path: Path) -> tuple[Sequence[str], Any]:
        """The rows' ids and the rows. Without an array `ids`, row i belongs to the node i."""
        with parsing(path):
            arrays = numpy_arrays(path)
            ids = arrays.pop("ids", None)
            if len(arrays) != 1:
                raise InputError(f"{path} must hold one array, and perhaps its rows' `ids`.")
            [values] = arrays.values()
            count = values.shape[0]
            if ids is not None and ids.shape != (count,):
                raise InputError(f"{path} has {count:,} rows, but {ids.size:,} ids.")
        if ids is not None:
            return ids.astype(str).tolist(), values
        if not all(name.isdecimal() for name in self.names.ids):
            raise InputError(
                f"{path} does not say which row is which node. Save an array `ids` beside it in "
                "an .npz file, or use a table whose first column is the id."
            )
        first = int(not self.names.nodes_called("0") and bool(self.names.nodes_called(str(count))))
        self.notes.append(f"The first row of {path.name} belongs to the node {first}.")
        return [str(first + row) for row in range(count)], values

    def _match(self, path: Path, rows: Iterable[tuple[str, str, Any]]) -> Iterator[tuple[int, Any]]:
        """Each row's node and value, from its place, id and value. What is left over is named."""
        values: dict[int, Any] = {}
        strangers = []
        for where, name, value in rows:
            match self.names.nodes_called(name.strip()):
                case []:
                    strangers.append(name.strip())
                case [node] if node not in values:
                    values[node] = value
                    yield node, value
                case [node]:
                    if str(np.asarray(values[node]).tolist()) != str(np.asarray(value).tolist()):
                        raise InputError(f"{where}: '{name}' has a second row, with other values.")
                case _:
                    raise InputError(f"{where}: both sides have a '{name}'. Make the ids differ.")
        absent = [name for node, name in enumerate(self.names.ids) if node not in values]
        if not values:
            raise InputError(
                f"no id in the first column of {path} ({_some(strangers)}) is a node of the graph "
                f"({_some(absent)})."
            )
        for kind, ids in (("ids not in the graph", strangers), ("nodes without a row", absent)):
            if ids:
                self.warnings.append(f"{path.name}: {kind}: {len(ids):,} ({_some(ids)}).")


def _value_columns(table: Table, key: int, header: list[str]) -> list[int]:
    """All but the ids and an unnamed index before them."""
    return [
        c for c in range(len(table.sample[0])) if c > key or (c < key and header[c : c + 1] != [""])
    ]


def _may_be_numbers(texts: list[str], name: list[str]) -> bool:
    """If most values are numbers, any other is a mistake to report, not a reason to drop all."""
    present = [text for text in texts if not is_missing(text)]
    if not present:
        return any(name)  # an unnamed, empty column is a separator at the end of each line
    return 2 * sum(is_number(t) or bool(_FORMATTED.fullmatch(t)) for t in present) >= len(present)


def _numbers(table: Table, line: int, texts: list[str]) -> Array:
    if not table.decimal_comma:
        with suppress(ValueError), np.errstate(over="ignore"):
            return np.array(texts, np.float32)
    try:
        numbers = [np.nan if is_missing(t) else parse_number(t, table.decimal_comma) for t in texts]
    except ValueError as error:
        raise InputError(f"{table.at(line)}: {error}.") from error
    return np.array(numbers, np.float32)


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMED_AT_MOST], *["…"] * (len(names) > _NAMED_AT_MOST)])
