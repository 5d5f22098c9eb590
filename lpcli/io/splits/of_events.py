"""A given split of events in time: training, validation and the test are consecutive periods."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from lpcli.arrays import Floats
from lpcli.errors import InputError
from lpcli.graph.clock import Clock
from lpcli.io.attributes.degree_columns import link_row_sets
from lpcli.io.attributes.node_features import with_features
from lpcli.io.attributes.nodes import read_nodes
from lpcli.io.edge_list import with_weights_and_times
from lpcli.io.links.direction_and_weights import weight_warnings
from lpcli.io.links.link_table import first_links
from lpcli.io.links.time_column import find_time
from lpcli.io.reading import NodeFiles, Reading
from lpcli.io.splits.parts import SplitRows
from lpcli.io.splits.validation import count_validation_links
from lpcli.io.tables.column_options import column_option, find_column
from lpcli.io.tables.table import FileTable
from lpcli.io.tables.times import read_times
from lpcli.io.tables.values import numbers
from lpcli.io.typed_links import empty_graph, with_relations
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.own_data import OwnData
from lpcli.wording import plural


def read_split_of_events(
    name: str, split: SplitRows, reading: Reading, node_files: NodeFiles
) -> Dataset:
    """Make one dataset of all the events, which knows where validation and the test begin."""
    train = split.train.links
    folder = train.table.path.parent
    if any(part.negatives for part in split.parts):
        raise InputError(
            f"{folder} has negatives, which a split of events cannot use. Leave out --repeats, or "
            "remove the negatives."
        )
    time_column = _find_time_column(split, reading)
    uses = {time_column: "time"}
    times = read_times(_joined_column(split, time_column), 0, reading.time_format)
    weights = None
    if reading.weight:
        weight_column = find_column(train.table, reading.weight)
        uses[weight_column] = "weight"
        weights = numbers(_joined_column(split, weight_column), 0)

    sources, targets = ([rows.ids[side].dictionary for rows in split.tables] for side in (0, 1))
    nodes = with_relations(read_nodes(sources, targets, node_files, reading), split.relation_ids)
    names = nodes.names
    rows = np.concatenate([part.links.numbered(names) for part in split.parts])
    empty, nodes = empty_graph(nodes, reading, rows)
    graph = with_weights_and_times(empty.on_same_nodes(rows), rows, weights, times.values)

    sizes = [part.links.table.num_rows for part in split.parts]
    periods = np.split(times.values, np.cumsum(sizes)[:-1])
    clock = Clock.from_times(times.values, times.are_dates, times.origin)
    warnings = _check_periods(split, periods, clock)
    note = split.describe(uses)
    starts = [period.min() for period in periods[1:]]
    if split.valid is None:
        starts.insert(0, _choose_validation_start(periods[0], periods[-1]))
        note += " There is no validation file, so validation takes the latest training events."
    first_valid, first_test = graph.timeline.times.searchsorted(starts).tolist()
    if not 0 < first_valid < first_test < len(graph.timeline):
        raise InputError(
            f"{folder}: training, validation and the test each need an event at a time of their "
            "own, and one of them has none."
        )

    own = OwnData(
        dates=times.are_dates,
        time_origin=times.origin,
        period_starts=np.array([first_valid, first_test]),
        end_names=train.end_names,
        time_column=train.table.name_or_number(time_column),
        first_links=first_links(train, weights, times, np.ones(sizes[0], bool)),
        reading=reading.model_dump(include={"relation", "node_type"}, exclude_none=True),
        notes=[note],
        warnings=[*split.warnings(), *warnings, *weight_warnings(graph)],
    )
    graph, own = with_features(graph, nodes, own, link_row_sets(graph, rows, weights))
    return Dataset.from_graph(name, graph, rows, nodes.labels(), own=own)


def _choose_validation_start(train_times: Floats, test_times: Floats) -> float:
    """Choose the time from which on the training events become validation events."""
    count = count_validation_links(len(train_times), len(test_times))
    test_start = test_times.min()
    earlier_times = np.sort(train_times[train_times < test_start])
    return float(earlier_times[-count:].min(initial=test_start))


def _find_time_column(split: SplitRows, reading: Reading) -> int:
    """Find the training file's column of times, and raise an InputError if it has none."""
    rows = split.train.links
    column = find_time(rows, reading).column
    if column is None:
        raise InputError(
            f"--repeats needs times. If {rows.table.path} has them, name their column with --time."
        )
    return column


def _joined_column(split: SplitRows, column: int) -> FileTable:
    """Join a column of the training file with the same column of the other parts."""
    first = split.train.links.table
    tables = [part.links.table for part in split.parts]
    texts = [table.text(find_column(table, column_option(first, column))) for table in tables]
    pieces = [piece for each in texts for piece in getattr(each, "chunks", [each])]
    return replace(
        first,
        path=first.path.parent,
        columns=[pa.chunked_array(pieces)],
        lines=np.concatenate([table.lines for table in tables]),
        header=[first.names[column]],
    )


def _check_periods(split: SplitRows, periods: list[Floats], clock: Clock) -> list[str]:
    """Refuse parts that overlap in time. Return a warning for each two that share just one time."""
    files = [part.links.table.path for part in split.parts]
    warnings = []
    for (earlier_file, earlier), (later_file, later) in pairwise(zip(files, periods, strict=True)):
        start = later.min()
        if earlier.max() > start:
            raise InputError(
                f"{later_file} begins at {clock.describe_time(start)}, before {earlier_file.name} "
                f"ends at {clock.describe_time(earlier.max())}, so a model would train on the "
                "future. A split of events needs consecutive periods; give all the rows as one "
                "file, and lpcli splits them by time."
            )
        tied = int(np.count_nonzero(earlier == start))
        if tied:
            warnings.append(
                f"{earlier_file.name} has {plural(tied, 'row')} at the first time of "
                f"{later_file.name}. Events of one time stay together, in the later part."
            )
    return warnings
