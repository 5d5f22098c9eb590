"""Whether a column holds each link's type. Merging such types would blur what is predicted."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow.compute as pc

from lpcli.graph.node_names import NodeNames
from lpcli.graph.typed_graph import MAX_RELATIONS
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.questions import Answer, Question
from lpcli.io.tables.column_options import column_option
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.values import matches
from lpcli.io.tables.vocabulary import DATE, MISSING, NUMBER, RELATIONS, name_key
from lpcli.wording import some

_ROWS_SAMPLED = 100_000
_DIRECTIONS = r"(?i)^(un)?directed$|^mixed$"  # the values of Gephi's column `Type`


def require_settled_relation(rows: PairRows, used_columns: Collection[int | None]) -> None:
    """Ask whether the links are typed, if a column that has no other use looks like a relation.

    It does if it has a few values that recur, and is named like a relation. Without a header, it
    does if those values are words.
    """
    table = rows.table
    for column in range(table.num_columns):
        if column in rows.ends or column in used_columns:
            continue
        values = _values_if_relation(table, column)
        if values:
            raise Question(
                f"{table.path}: the column {table.names[column]} looks like the links' type "
                f"({some(values)})",
                [
                    Answer({"relation": column_option(table, column)}, "to keep the types apart"),
                    Answer({"relation": False}, "to merge them"),
                ],
            )


def find_known_relations(table: FileTable, names: Sequence[str], preferred: object) -> int | None:
    """Find the column of a table of pairs that holds a graph's relations, if there is one.

    That is the column called `preferred` or `relation`, or else one that is mostly such `names`.
    """
    header = table.header or table.row(0)
    for name in (preferred, "relation"):
        if name in header and not str(name).isdecimal():
            return header.index(str(name))
    if table.num_columns < 3:
        return None
    sample = table.sample(_ROWS_SAMPLED)
    known = NodeNames(names)
    shares = [
        np.mean(known.numbers(sample.text(column), 0) >= 0) for column in range(table.num_columns)
    ]
    return int(np.argmax(shares)) if max(shares) >= 0.5 else None


def _values_if_relation(table: FileTable, column: int) -> list[str]:
    """List a column's distinct values if they look like relations, and otherwise none."""
    if table.header and name_key(table.names[column]) not in RELATIONS:
        return []
    values = pc.unique(table.text(column))
    values = values.filter(~matches(values, f"{MISSING}|{_DIRECTIONS}"))
    if not 1 < len(values) <= min(MAX_RELATIONS, table.num_rows / 2):
        return []
    if not table.header and matches(values, f"{NUMBER}|{DATE}").any():
        return []
    return sorted(values.to_pylist())
