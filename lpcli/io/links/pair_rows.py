"""The one reader of tables of pairs: edge lists, the parts of a split, queries and scores."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lpcli.arrays import Array, Ints, Pairs
from lpcli.errors import InputError
from lpcli.graph.node_names import NodeNames
from lpcli.io.links.ends import choose_ends
from lpcli.io.links.header import settle_header
from lpcli.io.links.id_columns import IdColumn, encode_ids
from lpcli.io.questions import Answer, Question
from lpcli.io.reading import Reading
from lpcli.io.tables.column_options import find_column
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.values import matches
from lpcli.io.tables.vocabulary import NULL_WORD, NUMBER, name_key
from lpcli.wording import in_prose, plural

_CYTOSCAPE_NAME = r"^(?P<source>.+) \([^()]*\) (?P<target>.+)$"
_UNUSED_COLUMNS_SHOWN = 8
_LARGEST_EXACT_FLOAT = 2**53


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
        return _find_by_key(self.table, name)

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


def read_pairs(table: FileTable, reading: Reading, end_names: Sequence[str] = ()) -> PairRows:
    """Find a table's header and ends. Columns called as `end_names` are the ends, in that order."""
    if table.num_columns == 1:
        raise InputError(
            f"{table.at(0)}: expected two node ids, found {table.row(0)[0][:60]!r}. Separate them "
            "by a comma, semicolon, tab or spaces."
        )
    _require_rows(table)
    end_keys = [name_key(name) for name in end_names]
    expected_names = {key for key in end_keys if key.isalpha()}
    table, certain_header = settle_header(table, reading, expected_names)
    _require_rows(table)
    if table.header and table.first_row_is_one_short:
        table = _align_short_header(table, table.header, reading)
    ends = _find_ends(table, reading, end_keys)
    relation = find_column(table, reading.relation) if reading.relation else None
    if relation in ends:
        raise InputError(
            f"{table.path}: the column {reading.relation} holds the links' sources or targets, so "
            "it cannot also be the relation."
        )
    rows = PairRows(table, ends, certain_header, relation=relation)
    rows = _without_repeated_header(rows)
    _refuse_damaged_ids(rows)
    return _without_empty_ids(rows)


def require_certain_header(rows: PairRows, other_files: Sequence[PairRows] = ()) -> None:
    """Ask whether a doubtful first row is a header, unless one of its ids recurs in any file."""
    if rows.certain_header:
        return
    first_row = rows.table.row(0)
    source, target = (first_row[end] for end in rows.ends)
    for node_id in (source, target):
        if sum(file.count_id(node_id) for file in (rows, *other_files)) > 1:
            return
    raise Question(
        f"{rows.table.at(0)}: '{source}' and '{target}' may be column names or node ids",
        [Answer({"header": True}), Answer({"header": False})],
    )


def _require_rows(table: FileTable) -> None:
    """Raise an InputError if a table has no rows, and so no links."""
    if not table.num_rows:
        raise InputError(f"{table.path} has no links. Write one per line, as two node ids.")


def _align_short_header(table: FileTable, header: list[str], reading: Reading) -> FileTable:
    """Decide which column has no name under a header that is one name short.

    It is the first if that holds R's row names, and else the last.
    """
    first_column = table.text(0)
    has_repeats = pc.count_distinct(first_column).as_py() < len(first_column)
    if has_repeats or reading.source == "1":
        return table
    counts_rows = first_column.to_pylist() == [str(row + 1) for row in range(table.num_rows)]
    if reading.source == "2" or (counts_rows and not matches(table.text(1), NUMBER).any()):
        return replace(table, header=["", *header[:-1]])
    raise Question(
        f"{table.at(0)}: it has one field more than the header, so the first may name the row",
        [Answer({"source": 2, "target": 3}, "if so"), Answer({"source": 1, "target": 2}, "if not")],
        "Give every column a name in the header.",
    )


def _find_ends(table: FileTable, reading: Reading, end_keys: list[str]) -> tuple[int, int]:
    """Find the source and target columns: by the options, by `end_keys`, or else by their look."""
    if reading.source and reading.target:
        ends = (find_column(table, reading.source), find_column(table, reading.target))
        if ends[0] == ends[1]:
            raise InputError(f"{table.path}: --source and --target name the same column.")
        for use, name in (("weight", reading.weight), ("time", reading.time)):
            if name and find_column(table, name) in ends:
                raise InputError(
                    f"{table.path}: the column {name} holds the links' sources or targets, so it "
                    f"cannot also be the {use}."
                )
        return ends
    match [_find_by_key(table, key) for key in end_keys]:
        case [int(source), int(target)] if source != target:
            return source, target
        case [None, int(target)] if table.num_columns == 2:
            return 1 - target, target
        case [int(source), None] if table.num_columns == 2:
            return source, 1 - source
    other_uses = reading.weight, reading.time, reading.relation
    used_columns = [find_column(table, name) for name in other_uses if name]
    return choose_ends(table, used_columns, reading.bipartite)


def _find_by_key(table: FileTable, key: str) -> int | None:
    """Find the first column whose name in the header has this `name_key`, if there is one."""
    keys = [name_key(name) for name in table.header or []]
    return keys.index(key) if key in keys else None


def _without_repeated_header(rows: PairRows) -> PairRows:
    """Drop the header where files that were joined repeat it."""
    names = rows.end_names
    if not names or rows.table.unit != "line" or any(name.isdecimal() for name in names):
        return rows
    is_header = np.ones(rows.table.num_rows, bool)
    for ids, name in zip(rows.ids, names, strict=True):
        is_header &= np.asarray(pc.equal(ids.dictionary, name))[ids.indices]
    if not is_header.any():
        return rows
    remaining = rows.filter(~is_header)
    _require_rows(remaining.table)
    return remaining


def _refuse_damaged_ids(rows: PairRows) -> None:
    """Refuse ids that hold a line break, and floats that are too large to be exact."""
    table = rows.table
    for end, ids in zip(rows.ends, rows.ids, strict=True):
        spans_lines = matches(ids.dictionary, "\n")
        if spans_lines.any():
            where = table.at(int(spans_lines[ids.indices].argmax()))
            raise InputError(f"{where}: expected two node ids, but one has an unclosed quote.")
        column = table.columns[end]
        if not pa.types.is_floating(column.type):
            continue
        largest = pc.max(pc.abs(column)).as_py() or 0
        if largest > _LARGEST_EXACT_FLOAT:
            raise InputError(
                f"{table.path}: the ids in the column {table.names[end]} are too large to be held "
                "as numbers, so some may have merged. Store them as text."
            )


def _without_empty_ids(rows: PairRows) -> PairRows:
    """Leave out the rows that lack an id or their relation, and remember where they stood."""
    is_empty = rows.has_id_matching("^$")
    if rows.relation is not None:
        lacks_relation = matches(rows.relations.dictionary, "^$")[rows.relations.indices]
        if lacks_relation.all():
            raise InputError(f"{rows.table.path}: the column of relations is empty.")
        is_empty |= lacks_relation
    if not is_empty.any():
        return rows
    if is_empty.all():
        raise InputError(f"{rows.table.at(0)}: expected two node ids, but no row has both.")
    table = rows.table.take(np.flatnonzero(~is_empty))
    # pandas turns a column of whole numbers into floats if it has a gap, so that 7 becomes 7.0.
    columns = list(table.columns)
    for end in rows.ends:
        texts = table.text(end)
        if matches(texts, r"^\d+\.0$").all():
            columns[end] = pc.utf8_slice_codeunits(texts, 0, -len(".0"))
    lines = rows.table.lines[is_empty]
    return replace(rows, table=replace(table, columns=columns), lines_without_id=lines)


def _run_for_both_sides(work: Callable[[int], Any]) -> list[Any]:
    """Call `work` with 0 and with 1 in two threads, and return both results."""
    with ThreadPoolExecutor() as threads:  # Arrow and the kernels release the GIL
        return list(threads.map(work, (0, 1)))
