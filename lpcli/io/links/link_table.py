"""A table of links with all its columns settled: the two ends, and any weight and time.

Every question about a file's links is asked here or earlier, before its nodes are read.
"""

from dataclasses import dataclass, replace

import numpy as np

from lpcli.arrays import Array, Floats
from lpcli.errors import InputError
from lpcli.graph.clock import Clock
from lpcli.io.formats.graph_file import GraphFile
from lpcli.io.links.direction_and_weights import declared_direction, require_direction
from lpcli.io.links.pair_reading import read_pairs, require_certain_header
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.links.relation_column import require_settled_relation
from lpcli.io.links.signs import find_sign_column
from lpcli.io.links.time_column import find_time, placeholder_warnings, read_time_column
from lpcli.io.links.two_kinds import require_one_kind, share_no_id
from lpcli.io.questions import Question
from lpcli.io.reading import Reading
from lpcli.io.tables import values
from lpcli.io.tables.column_options import find_column
from lpcli.io.tables.times import Times
from lpcli.tasks.own_data import ShownLink

_LINKS_SHOWN = 3


@dataclass(frozen=True, eq=False)
class LinkTable:
    """Every row of a file of links, in its order, with its weight and its time if it has them.

    Attributes:
        time_column: The name or number of the column that the times were read from.
        is_link: [rows] False for the rows under --min-weight.
        declared_direction: What the file itself says about direction, if anything.
        notes: Sentences on how the table was read.
    """

    rows: PairRows
    weights: Floats | None
    times: Times | None
    time_column: str | None
    is_link: Array
    declared_direction: bool | None
    notes: list[str]
    warnings: list[str]


def read_link_table(file: GraphFile, reading: Reading) -> LinkTable:
    """Find the header, the ends, the weight and the time of a file's links, and read them.

    Raises:
        Question: If the file has several plausible readings that `reading` does not settle.
    """
    rows = read_pairs(file.table, reading)
    table = rows.table
    direction = declared_direction(replace(file, table=table))
    require_direction(table.path, direction, reading)
    require_certain_header(rows)
    if reading.bipartite is None and not file.declares_kinds:
        require_one_kind(rows)

    uses = {}
    weight_column = find_column(table, reading.weight) if reading.weight else None
    if weight_column is not None:
        uses[weight_column] = "weight"
    time = find_time(rows, reading)
    if time.column is not None:
        uses[time.column] = "time"
    if rows.relation in uses:
        raise InputError(
            f"{table.path}: one column cannot be both the relation and the {uses[rows.relation]}."
        )
    notes = [rows.describe(uses), *time.notes, *file.notes]
    warnings = [*rows.warnings(), *_check_signs(rows, weight_column, time.column, reading)]
    if reading.relation is None:
        require_settled_relation(rows, uses)

    weights = None if weight_column is None else values.numbers(table, weight_column)
    is_link = np.ones(table.num_rows, bool)
    if weights is not None and reading.min_weight is not None:
        is_link = weights >= reading.min_weight
        if not is_link.any():
            raise InputError(f"no row of {table.path} reaches --min-weight. Lower it.")
        notes.append(f"Rows under the weight {reading.min_weight:g}: {(~is_link).sum():,}.")
    if reading.bipartite is None and share_no_id(rows):
        notes.append("No id is in both columns; for two kinds of node, give --bipartite.")
    times = None
    time_column = None
    if time.column is not None:
        time_column = table.name_or_number(time.column)
        times = read_time_column(rows, time.column, reading)
        warnings += placeholder_warnings(rows, time.column, times)
    return LinkTable(rows, weights, times, time_column, is_link, direction, notes, warnings)


def first_links(
    rows: PairRows, weights: Floats | None, times: Times | None, is_link: Array
) -> list[ShownLink]:
    """Spell out the first few links as they were read, so that a person can spot a misreading."""
    sources, targets = rows.ids
    shown = []
    for row in np.flatnonzero(is_link)[:_LINKS_SHOWN].tolist():
        link = {"source": sources[row].as_py(), "target": targets[row].as_py()}
        if rows.relation is not None:
            link["relation"] = rows.relations[row].as_py()
        if weights is not None:
            link["weight"] = f"{weights[row]:g}"
        if times is not None:
            clock = Clock.from_times(times.values, times.are_dates, times.origin)
            link["time"] = clock.describe_time(times.values[row])
        shown.append(link)
    return shown


def _check_signs(
    rows: PairRows, weight_column: int | None, time_column: int | None, reading: Reading
) -> list[str]:
    """Ask about a column by which some rows may be no links. Beside --min-weight, only warn."""
    is_filtered = reading.min_weight is not None
    settled = [*rows.ends, rows.relation, time_column, weight_column if is_filtered else None]
    sign_column = find_sign_column(rows.table, [column for column in settled if column is not None])
    if sign_column is None:
        return []
    if not is_filtered:
        raise Question(f"{rows.table.path}: {sign_column.doubt}", sign_column.answers)
    return [
        f"{rows.table.path.name}: {sign_column.doubt}. They are kept as links, because "
        "--min-weight looks only at the --weight column."
    ]
