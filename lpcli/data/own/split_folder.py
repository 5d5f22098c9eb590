"""A folder with a given split, such as `prepare --export` writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from lpcli.arrays import Floats
from lpcli.data.dataset import Dataset, OwnData
from lpcli.data.graph import Graph
from lpcli.data.node_names import NodeNames
from lpcli.data.own.ends import find_column
from lpcli.data.own.formats import open_graph
from lpcli.data.own.link_kinds import row_weights, weight_warnings
from lpcli.data.own.manifest import FEATURES, MANIFEST, read_manifest
from lpcli.data.own.node_features import with_features
from lpcli.data.own.nodes import read_nodes
from lpcli.data.own.pair_rows import PairRows, read_pairs, require_certain_header, require_one_kind
from lpcli.data.own.reading import NodeFiles, Reading
from lpcli.data.own.signs import find_signs
from lpcli.data.own.values import numbers
from lpcli.data.prepared import prepared
from lpcli.data.task import Queries, Task
from lpcli.errors import InputError

_STEMS = {"train": ["train"], "valid": ["valid", "val", "validation", "dev"], "test": ["test"]}


@dataclass(frozen=True, eq=False)
class _Part:
    links: PairRows
    negatives: PairRows | None


@dataclass(frozen=True)
class SplitFolder:
    path: Path
    reading: Reading

    def negatives(self) -> tuple[bool, bool]:
        """Whether the folder has held-out negatives, and whether each link has its own."""
        part = self._part("valid")
        return part.negatives is not None, part.links.column("group") is not None

    def load(self, name: str, node_files: NodeFiles) -> Dataset:
        manifest = self.path / MANIFEST
        if not node_files.features and manifest.exists() and (self.path / FEATURES).exists():
            node_files = replace(node_files, features=self.path / FEATURES)
        files = [*map(self._file, _STEMS), *chain(*(self._files(part, "_neg") for part in _STEMS))]
        files += [*node_files.paths, *[manifest] * manifest.exists()]
        options = self.reading.reading_options
        return prepared(name, files, lambda: self.read(name, node_files), options)

    def _files(self, part: str, *endings: str) -> list[Path]:
        stems = [stem + ending for stem in _STEMS[part] for ending in endings]
        found = [p for p in sorted(self.path.iterdir()) if p.name.lower().split(".")[0] in stems]
        if len(found) > 1:
            raise InputError(f"{self.path} has both {found[0].name} and {found[1].name}. Keep one.")
        return found

    def _file(self, part: str) -> Path:
        if not (found := self._files(part, "", "_pos")):
            raise InputError(
                f"{self.path} is a folder without {part}.csv. A given split needs train, valid "
                "and test files; for an edge list, give the file itself."
            )
        return found[0]

    def _rows(self, path: Path, end_names: Sequence[str]) -> PairRows:
        table = open_graph(path, self.reading.model_copy(update={"layout": "edges"})).table
        rows = read_pairs(table, self.reading, end_names)
        may_hide_labels = rows.column("label") is None and (
            rows.table.header or not self.reading.source
        )
        if may_hide_labels and (signs := find_signs(rows.table, rows.ends)):
            raise InputError(
                f"{path}: {signs.doubt}. Give the file a header with a column 'label', of 1 for a "
                "link and 0 for none."
            )
        return rows

    def _part(self, part: str, end_names: Sequence[str] = ()) -> _Part:
        rows = self._rows(self._file(part), end_names)
        apart = [
            self._rows(path, end_names or rows.end_names) for path in self._files(part, "_neg")
        ]
        if (column := rows.column("label")) is None:
            return _Part(rows, apart[0] if apart else None)
        labels = numbers(rows.table, column)
        if (odd := (labels != 0) & (labels != 1)).any():
            where = rows.table.at(int(odd.argmax()))
            raise InputError(f"{where}: a label is 1 for a link and 0 for none.")
        if not labels.any() or (apart and not labels.all()):
            fault = "has negatives in two files" if labels.any() else "has no link"
            raise InputError(f"{self.path}: the part '{part}' {fault}.")
        negatives = apart[0] if apart else None if labels.all() else rows.rows(labels == 0)
        return _Part(rows.rows(labels == 1), negatives)

    def read(self, name: str, node_files: NodeFiles) -> Dataset:
        train = self._part("train")
        valid, test = (self._part(part, train.links.end_names) for part in ("valid", "test"))
        if (valid.negatives is None) != (test.negatives is None):
            raise InputError(
                f"{self.path}: give negatives for both valid and test, or for neither."
            )
        manifest, parts = read_manifest(self.path), [train, valid, test]
        files = [rows for part in parts for rows in (part.links, part.negatives) if rows]
        for rows in files:
            require_certain_header(rows, [other for other in files if other is not rows])
        if self.reading.bipartite is None:
            require_one_kind(train.links)
        unpaired = manifest.unpaired_nodes if manifest else ([], [])
        sources, targets = (
            [unpaired[s], *(rows.ids[s].dictionary for rows in files)] for s in (0, 1)
        )
        nodes = read_nodes(sources, targets, node_files, self.reading)
        names = nodes.names
        train_rows, directed = train.links.numbered(names), self.reading.is_directed
        empty = Graph.from_rows(len(names.ids), train_rows[:0], None, names.first_side, directed)
        held_out = [
            replace(_held_out(part, names), weights=self._weights(part.links, empty, names))
            for part in (valid, test)
        ]
        if held_out[0].shared != held_out[1].shared:
            raise InputError(f"{self.path}: give a column 'group' in both valid and test.")
        if not (manifest and manifest.overlapping):
            _refuse_overlap(parts, empty, names, held_out[0].shared)

        graph = empty.with_rows(train_rows, self._weights(train.links, empty, names))
        if not len(graph.links):
            raise InputError(f"{train.links.table.path} has only self-loops.")
        read = ", ".join(dict.fromkeys(rows.table.path.name for rows in files))
        label = {
            column: use
            for use in ("label", "group")
            if (column := train.links.column(use)) is not None
        }
        if self.reading.weight:
            label[find_column(train.links.table, self.reading.weight)] = "weight"
        note = f"Read: {read}. {train.links.describe(label)}"
        own = OwnData(
            end_names=train.links.end_names, notes=[note], warnings=weight_warnings(graph)
        )
        # A node that the split names is no newcomer, even if it is only in a negative.
        listed = np.zeros(len(names.ids), bool)
        for rows in files:
            listed[rows.numbered(names)] = True
        for side, ids in enumerate(unpaired):
            listed[names.numbers(ids, side)] = True
        graph, own = with_features(graph, nodes, own, listed)
        given = train.negatives.numbered(names) if train.negatives else None
        official = Task(replace(graph, given_negatives=given), held_out[0], held_out[1])
        return Dataset.of_split(name, official, train_rows, nodes.labels(), own)

    def _weights(self, links: PairRows, nodes: Graph, names: NodeNames) -> Floats | None:
        if self.reading.weight is None:
            return None
        weights = numbers(links.table, find_column(links.table, self.reading.weight))
        return row_weights(nodes, links.numbered(names), weights)


def _held_out(part: _Part, names: NodeNames) -> Queries:
    links = part.links.numbered(names)
    if part.negatives is None:
        return Queries(links, np.empty((0, 2), np.int64))
    negatives, column = part.negatives.numbered(names), part.links.column("group")
    if column is None:
        return Queries(links, negatives)
    owners = np.full(len(negatives), -1)
    if (theirs := part.negatives.column("group")) is not None:
        groups = pc.index_in(part.negatives.table.text(theirs), part.links.table.text(column))
        owners = np.asarray(groups.fill_null(-1))
    if (owners < 0).any() or len(set(np.bincount(owners, minlength=len(links)))) > 1:
        raise InputError(
            f"{part.links.table.path}: each group needs one link, and all groups equally many "
            "negatives."
        )
    return Queries(links, negatives[np.argsort(owners, kind="stable")].reshape(len(links), -1, 2))


def _refuse_overlap(parts: list[_Part], nodes: Graph, names: NodeNames, shared: bool) -> None:
    """Only links' own negatives may recur, since two links can have an end in common."""
    links = [part.links for part in parts]
    negatives = [part.negatives for part in parts if part.negatives]
    clashes = [*combinations(links, 2), *((one, other) for one in links for other in negatives)]
    for earlier, later in clashes + (list(combinations(negatives, 2)) if shared else []):
        known = nodes.with_rows(earlier.numbered(names))
        if (both := known.has_links(later.numbered(names))).any():
            row = int(both.argmax())
            raise InputError(
                f"{later.table.at(row)}: {later.spell(row)} is also "
                f"{'a link' if earlier in links else 'a negative'} in {earlier.table.path.name}. "
                f"The parts of a split must not overlap; pairs that do: {both.sum():,}."
            )
    for rows in links[1:]:
        if (loops := np.equal(*rows.numbered(names).T)).any():
            where = rows.table.at(int(loops.argmax()))
            raise InputError(f"{where}: a held-out link cannot be a self-loop.")
