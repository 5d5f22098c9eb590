"""The rows of a given split's files: each part's links, and any negatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lpcli.errors import InputError
from lpcli.graph.node_names import Ids
from lpcli.io.formats.registry import open_graph
from lpcli.io.links.pair_reading import read_pairs, require_certain_header
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.links.relation_column import require_settled_relation
from lpcli.io.links.signs import find_sign_column
from lpcli.io.links.two_kinds import require_one_kind
from lpcli.io.reading import Reading
from lpcli.io.splits.file_names import PartFiles, SplitFiles
from lpcli.io.tables.column_options import find_column
from lpcli.io.tables.values import numbers


@dataclass(frozen=True, eq=False)
class PartRows:
    """The rows of one part of a split: its links, and any negatives."""

    links: PairRows
    negatives: PairRows | None


@dataclass(frozen=True, eq=False)
class SplitRows:
    """The rows of a given split, by part. Validation may be absent."""

    train: PartRows
    valid: PartRows | None
    test: PartRows

    @property
    def parts(self) -> list[PartRows]:
        """The two or three parts that there are, in their order."""
        return [part for part in (self.train, self.valid, self.test) if part]

    @property
    def tables(self) -> list[PairRows]:
        """The links and the negatives of every part."""
        return [rows for part in self.parts for rows in (part.links, part.negatives) if rows]

    @property
    def relation_ids(self) -> list[Ids]:
        """The distinct relations of each table, or nothing if the links have no types."""
        return [rows.relations.dictionary for rows in self.tables if rows.relation is not None]

    def describe(self, uses: dict[int, str]) -> str:
        """Say which files were read, and which column of the training file was used as what."""
        files = ", ".join(dict.fromkeys(rows.table.path.name for rows in self.tables))
        return f"Read: {files}. {self.train.links.describe(uses)}"

    def warnings(self) -> list[str]:
        """Gather the warnings about all the files, each once."""
        return list(dict.fromkeys(text for rows in self.tables for text in rows.warnings()))


def read_split_rows(files: SplitFiles, reading: Reading) -> SplitRows:
    """Read the files of a split. The later parts' ends go by the training file's header."""
    train = _read_part(files.train, reading, ())
    end_names = train.links.end_names
    valid = _read_part(files.valid, reading, end_names) if files.valid else None
    test = _read_part(files.test, reading, end_names)
    split = SplitRows(train, valid, test)
    if valid and (valid.negatives is None) != (test.negatives is None):
        folder = files.train.links.parent
        raise InputError(f"{folder}: give negatives for both valid and test, or for neither.")
    for rows in split.tables:
        require_certain_header(rows, [other for other in split.tables if other is not rows])
    if reading.bipartite is None:
        require_one_kind(train.links)
    if reading.relation is None:
        table = train.links.table
        used = [find_column(table, name) for name in (reading.weight, reading.time) if name]
        require_settled_relation(train.links, used)
    return split


def _read_part(files: PartFiles, reading: Reading, end_names: Sequence[str]) -> PartRows:
    """Read one part, whose negatives are in a file of their own or have the label 0."""
    rows = _read_rows(files.links, reading, end_names)
    negatives = None
    if files.negatives:
        negatives = _read_rows(files.negatives, reading, end_names or rows.end_names)
    column = rows.column("label")
    if column is None:
        return PartRows(rows, negatives)

    labels = numbers(rows.table, column)
    is_faulty = (labels != 0) & (labels != 1)
    if is_faulty.any():
        where = rows.table.at(int(is_faulty.argmax()))
        raise InputError(f"{where}: a label is 1 for a link and 0 for none.")
    if not labels.any():
        raise InputError(f"{files.links} has no link.")
    if not labels.all():
        if files.negatives:
            raise InputError(
                f"{files.links} has rows with the label 0, and {files.negatives} has negatives "
                "too. Keep the negatives in one file."
            )
        negatives = rows.filter(labels == 0)
    return PartRows(rows.filter(labels == 1), negatives)


def _read_rows(path: Path, reading: Reading, end_names: Sequence[str]) -> PairRows:
    """Read one file of pairs, and refuse it if it seems to have labels under another name."""
    table = open_graph(path, reading.model_copy(update={"layout": "edges"})).table
    rows = read_pairs(table, reading, end_names)
    may_hide_labels = rows.column("label") is None and (rows.table.header or not reading.source)
    used = rows.ends if rows.relation is None else (*rows.ends, rows.relation)
    sign_column = find_sign_column(rows.table, used) if may_hide_labels else None
    if sign_column is not None:
        raise InputError(
            f"{path}: {sign_column.doubt}. Give the file a header with a column 'label', of 1 for "
            "a link and 0 for none."
        )
    return rows
