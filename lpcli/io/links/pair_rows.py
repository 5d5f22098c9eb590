"""A table of pairs, such as an edge list or a part of a split, as `pair_reading` has read it."""

from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lpcli.arrays import Array, Ints, Pairs
from lpcli.graph.node_names import NodeNames
from lpcli.io.links.id_columns import IdColumn, encode_ids
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.values import matches
from lpcli.io.tables.vocabulary import NULL_WORD, name_key
from lpcli.wording import in_prose, plural

_CYTOSCAPE_NAME = r"^(?P<source>.+) \([^()]*\) (?P<target>.+)$"
_UNUSED_COLUMNS_SHOWN = 8


@dataclass(frozen=True, eq=False)
class PairRows:
    """A table in which each row is a pair of node ids, with its header and its ends settled.

    Attributes:
        ends: The columns of the source and the target. In Cytoscape's edge table they are one.
        certain_header: False if the first row may be a header after all.
        lines_without_id: Where the rows with an empty id stood. They have been left out.
        relation: The column of the links' types, if they have any.
    """

    table: FileTable
    ends: tuple[int, int]
    certain_header: bool = True
    lines_without_id: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    relation: int | None = None

    @cached_property
    def ids(self) -> list[IdColumn]:
        """The sources and the targets, each an Arrow dictionary array of text."""
        return _run_for_both_sides(self._encode_side)

    @cached_property
    def relations(self) -> IdColumn:
        """The relation of each row, as an Arrow dictionary array. The rows must have relations."""
        assert self.relation is not None
        return encode_ids(self.table.text(self.relation))

    @property
    def end_names(self) -> list[str]:
        """The header's names for the source and the target, or none without a header."""
        return [self.table.header[end] for end in self.ends] if self.table.header else []

    def filter(self, mask: Array) -> "PairRows":
        """Keep the rows that a [rows] mask marks."""
        return replace(self, table=self.table.take(np.flatnonzero(mask)))

    def column(self, name: str) -> int | None:
        """Find the column whose name has this `name_key`, or None if there is none."""
        return find_by_key(self.table, name)

    def spell(self, row: int) -> str:
        """Write a row's two ids as `a – b`, with any relation between them, for a message."""
        sources, targets = self.ids
        columns = (
            [sources, targets] if self.relation is None else [sources, self.relations, targets]
        )
        return " – ".join(column[row].as_py() for column in columns)

    def numbered(self, names: NodeNames) -> Pairs:
        """Translate the rows into [rows, 2] pairs as a graph has them, with -1 for what is unknown.

        With relations, a pair's first number is the query about its source and its relation.
        """
        pairs = self.node_numbers(names)
        if self.relation is not None:
            relations = names.relation_numbers(self.relations.dictionary)[self.relations.indices]
            pairs[:, 0] = names.queries(pairs[:, 0], relations)
        return pairs

    def node_numbers(self, names: NodeNames) -> Pairs:
        """Translate the rows' ends into [rows, 2] nodes, with -1 for an id that `names` lacks."""
        pairs = np.empty((self.table.num_rows, 2), np.int64)

        def number_side(side: int) -> None:
            """Fill in the node numbers of the sources (0) or the targets (1)."""
            ids = self.ids[side]
            pairs[:, side] = names.numbers(ids.dictionary, side).astype(np.int32)[ids.indices]

        _run_for_both_sides(number_side)
        return pairs

    def as_one_kind(self) -> Pairs:
        """Number the ids in any order, with one number for an id that is in both columns."""
        sources, targets = self.ids
        ids = pa.concat_arrays([sources.dictionary, targets.dictionary])
        numbers = np.asarray(ids.dictionary_encode().indices, np.int64)
        target_numbers = numbers[len(sources.dictionary) :]
        return np.column_stack([numbers[sources.indices], target_numbers[targets.indices]])

    def has_id_matching(self, pattern: str) -> Array:
        """Say of each row whether one of its two ids matches a regular expression."""
        found = np.zeros(self.table.num_rows, bool)
        for ids in self.ids:
            is_match = matches(ids.dictionary, pattern)
            if is_match.any():
                found |= is_match[ids.indices]
        return found

    def count_id(self, node_id: str) -> int:
        """Count how often an id stands in the two columns of the ends."""
        columns = (self.table.text(end) for end in self.ends)
        return sum(pc.sum(pc.equal(column, node_id)).as_py() or 0 for column in columns)

    def warnings(self) -> list[str]:
        """Warn of the rows that were left out, and of ids such as NULL, which may be no ids."""
        name = self.table.path.name
        warnings = []
        if len(self.lines_without_id):
            count = plural(len(self.lines_without_id), "row")
            first = f"{self.table.unit} {self.lines_without_id[0]}"
            field = "id" if self.relation is None else "id or relation"
            warnings.append(f"{name}: left out {count} with an empty {field}, from {first} on.")
        null_words = set()
        for ids in self.ids:
            is_null_word = matches(ids.dictionary, NULL_WORD)
            null_words.update(ids.dictionary.filter(is_null_word).to_pylist())
        if null_words:
            listed = " and ".join(map(repr, sorted(null_words)))
            count = plural(int(self.has_id_matching(NULL_WORD).sum()), "row")
            warnings.append(
                f"{name}: {listed} is read as a node's id, in {count}. If it stands for a missing "
                "id, make those fields empty, and their rows are left out."
            )
        return warnings

    def describe(
        self, other_uses: dict[int, str], fate: str = "ignored", replaced: Collection[str] = ()
    ) -> str:
        """Say which column was read as what, and what becomes of the remaining columns.

        Args:
            other_uses: What the columns beside the ends were read as, such as {2: "weight"}.
            fate: The word for what becomes of the remaining columns.
            replaced: The names of the columns that get new values instead, if the table has them.
        """
        source, target = self.ends
        contents = {source: "sources", target: "targets"}
        if source == target:
            contents = {source: "sources and targets"}
        if self.relation is not None:
            contents[self.relation] = "relations"
        contents |= {column: f"{use}s" for column, use in other_uses.items()}
        places = [
            f"the {content} from column {self._spell_column(column)}"
            for column, content in contents.items()
        ]
        sentences = [] if self.table.header else ["There is no header."]
        sentences.append(f"lpcli read {in_prose(places)}.")

        columns_by_fate = defaultdict(list)
        for column, name in enumerate(self.table.names):
            if name and column not in contents:
                columns_by_fate["replaced" if name in replaced else fate].append(column)
        for outcome, columns in columns_by_fate.items():
            sentences.append(self._describe_fate(columns, outcome))
        return " ".join(sentences)

    def _describe_fate(self, columns: list[int], fate: str) -> str:
        """Say in a sentence what becomes of some columns, as in "Column 'note' is ignored."."""
        shown = [self._spell_column(column) for column in columns[:_UNUSED_COLUMNS_SHOWN]]
        if len(columns) == 1:
            return f"Column {shown[0]} is {fate}."
        if len(columns) > len(shown):
            shown.append(f"{len(columns) - len(shown):,} more")
        return f"Columns {in_prose(shown)} are {fate}."

    def _spell_column(self, column: int) -> str:
        """Write a column's name in quotes or, if it has none, its number from 1."""
        name = self.table.header[column] if self.table.header else ""
        return f"'{name}'" if name else str(column + 1)

    def _encode_side(self, side: int) -> IdColumn:
        """Dictionary-encode the ids of the sources (0) or the targets (1)."""
        texts = self.table.text(self.ends[side])
        if self.ends[0] == self.ends[1]:
            both_ends = pc.extract_regex(texts, _CYTOSCAPE_NAME)
            texts = pc.struct_field(both_ends, side).fill_null("")
        return encode_ids(texts)


def find_by_key(table: FileTable, key: str) -> int | None:
    """Find the first column whose name in the header has this `name_key`, if there is one."""
    keys = [name_key(name) for name in table.header or []]
    return keys.index(key) if key in keys else None


def _run_for_both_sides(work: Callable[[int], Any]) -> list[Any]:
    """Call `work` with 0 and with 1 in two threads, and return both results."""
    with ThreadPoolExecutor() as threads:  # Arrow and the kernels release the GIL
        return list(threads.map(work, (0, 1)))
