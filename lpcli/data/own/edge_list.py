"""A user's graph in one file, perhaps with files of features and labels."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.data.dataset import Dataset, OwnData
from lpcli.data.graph import Graph
from lpcli.data.node_names import NodeNames
from lpcli.data.own.columns import Layout
from lpcli.data.own.node_data import NodeDataReader
from lpcli.data.own.pair_rows import PairRows, open_pairs, read_pairs, require_certain_header
from lpcli.data.own.reading import Reading
from lpcli.data.own.table import Table, require_file
from lpcli.data.prepared import prepared
from lpcli.errors import InputError

NodeData: TypeAlias = Callable[[NodeDataReader], tuple[Floats | None, Ints | None]]


@dataclass(frozen=True)
class NodeFiles:
    features: Path | None
    labels: Path | None

    @property
    def paths(self) -> list[Path]:
        return [require_file(path) for path in (self.features, self.labels) if path]

    def read(self, reader: NodeDataReader) -> tuple[Floats | None, Ints | None]:
        features = reader.features(self.features) if self.features else None
        return features, reader.labels(self.labels) if self.labels else None


@dataclass(frozen=True)
class EdgeListFile:
    path: Path
    reading: Reading
    node_files: NodeFiles

    def on_disk(self, data_dir: Path | None) -> bool:
        return self.path.is_file()

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        files = [require_file(self.path), *self.node_files.paths]
        return prepared(name, files, lambda: self._read(name), self.reading.reading_options)

    def _read(self, name: str) -> Dataset:
        table, layout = open_pairs(self.path, self.reading)
        return read_edge_table(name, table, layout, self.reading, self.node_files.read)


def read_edge_table(
    name: str, table: Table, layout: Layout, reading: Reading, node_data: NodeData
) -> Dataset:
    weight, time = (layout.find(table, c) if c else None for c in (reading.weight, reading.time))
    label = layout.position("label") if weight is None else None
    rows = read_pairs(table, layout, [c for c in {weight, time, label} if c is not None])
    require_certain_header(rows)
    if label is not None and set(rows.extras[label].used()) == {"0", "1"}:
        raise InputError(
            f"{table.path} has a column 'label' of 0 and 1, so some rows may be non-links. "
            "Give --weight label with --min-weight 1 to drop those, or 0 to keep them."
        )
    notes, weak = [_columns_note(rows, weight, time), *table.notes], None
    if weight is not None and reading.min_weight is not None:
        strong = rows.numbers(weight) >= reading.min_weight
        if not strong.any():
            raise InputError(f"no row of {table.path} reaches --min-weight. Lower it.")
        rows, weak = rows.rows(strong), rows.rows(~strong)
        notes.append(f"Rows under the weight {reading.min_weight:g}: {len(weak.lines):,}.")

    sides = (chain(c.used(), more) for c, more in zip(rows.ends, table.nodes, strict=True))
    names = NodeNames.of(next(sides), next(sides), reading.bipartite)
    reader = NodeDataReader(names, notes)
    features, labels = node_data(reader)
    pairs = rows.numbered(names)
    graph = Graph.from_rows(len(names.ids), pairs, features, names.first_side)
    if not len(graph.links):
        raise InputError(f"{table.path} has only self-loops, and so no link to predict.")
    times = None if time is None else _first_times(graph, pairs, rows.times(time))
    filtered = None if weak is None else _filtered_links(graph, weak.numbered(names))
    own = OwnData(list(names.ids), times, filtered, reader.notes, reader.warnings)
    return Dataset.of(name, graph, pairs, labels, own=own)


def _columns_note(rows: PairRows, weight: int | None, time: int | None) -> str:
    names, (source, target) = rows.layout.names, rows.layout.ends
    uses = {source: "source", target: "target", weight: "weight", time: "time"}
    uses |= {source: "both ends"} if source == target else {}
    used = [f"{names[column]} as {use}" for column, use in uses.items() if column is not None]
    ignored = [name for column, name in enumerate(names) if column not in uses and name]
    return (
        f"Columns{'' if rows.layout.header else ' (there is no header)'}: {', '.join(used)}"
        f"{'; ignored: ' + ', '.join(ignored) if ignored else ''}. Models see no weights."
    )


def _first_times(graph: Graph, pairs: Ints, times: Floats) -> Ints:
    """For each link, the rank of the earliest time at which a row has it."""
    proper = pairs[:, 0] != pairs[:, 1]
    first = np.full(len(graph.links), np.inf)
    np.minimum.at(first, graph.positions(pairs[proper]), times[proper])
    return np.unique(first, return_inverse=True)[1]


def _filtered_links(graph: Graph, pairs: Pairs) -> Pairs:
    pairs = pairs[(pairs >= 0).all(axis=1)]
    return Graph.from_rows(graph.num_nodes, pairs[~graph.has_links(pairs)]).links
