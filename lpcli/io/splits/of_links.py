"""A given split of distinct links, whose held-out pairs are used exactly as they are."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from lpcli.arrays import Floats
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.graph.node_names import NodeNames
from lpcli.io.attributes.degree_columns import LinkRows, link_row_sets
from lpcli.io.attributes.node_features import with_features
from lpcli.io.attributes.nodes import read_nodes
from lpcli.io.links.direction_and_weights import row_weights, weight_warnings
from lpcli.io.links.link_table import first_links
from lpcli.io.links.pair_rows import PairRows
from lpcli.io.links.time_column import may_have_times
from lpcli.io.questions import Answer, Question
from lpcli.io.reading import NodeFiles, Reading
from lpcli.io.splits.manifest import Manifest
from lpcli.io.splits.parts import PartRows, SplitRows
from lpcli.io.splits.validation import with_validation
from lpcli.io.tables.column_options import find_column
from lpcli.io.tables.values import numbers
from lpcli.io.typed_links import empty_graph, with_relations
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.own_data import OwnData
from lpcli.tasks.queries import OwnNegatives, Queries, SharedNegatives
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.task import Task
from lpcli.wording import plural


def read_split_of_links(
    name: str, split: SplitRows, reading: Reading, node_files: NodeFiles, manifest: Manifest | None
) -> Dataset:
    """Make the dataset of a split whose parts have no link in common. Any times are ignored."""
    unpaired = manifest.unpaired_nodes if manifest else ([], [])
    sources, targets = (
        [unpaired[side], *(rows.ids[side].dictionary for rows in split.tables)] for side in (0, 1)
    )
    nodes = with_relations(read_nodes(sources, targets, node_files, reading), split.relation_ids)
    names = nodes.names
    train_rows = split.train.links.numbered(names)
    all_rows = np.concatenate([part.links.numbered(names) for part in split.parts])
    ranks_own_node = manifest is None or manifest.ranks_own_node
    empty, nodes = empty_graph(nodes, reading, all_rows, ranks_own_node)

    def weights_of(part: PartRows) -> Floats | None:
        """Say what each row of a part adds to its link's weight, if there are weights."""
        return row_weights(empty, part.links.numbered(names), _read_weights(part.links, reading))

    test = replace(_held_out_queries(split.test, names), weights=weights_of(split.test))
    valid = None
    if split.valid:
        valid = replace(_held_out_queries(split.valid, names), weights=weights_of(split.valid))
        if valid.negatives.kind != test.negatives.kind:
            folder = split.test.links.table.path.parent
            raise InputError(f"{folder}: give a column 'group' in both valid and test.")
    if not (manifest and manifest.overlapping):
        _refuse_overlap(split, empty, names, reading, test.negatives.kind == "shared")
        _refuse_held_out_self_loops(split, names)
    graph = empty.on_same_nodes(train_rows, weights_of(split.train))
    if not len(graph.links):
        raise InputError(f"{split.train.links.table.path} has only self-loops.")

    # A node that the split names is no newcomer, even if it is only in a negative.
    is_in_split = np.zeros(len(names.ids), bool)
    for rows in split.tables:
        is_in_split[rows.node_numbers(names)] = True
    for side, ids in enumerate(unpaired):
        is_in_split[names.numbers(ids, side)] = True
    own = _describe(split, graph, reading)
    graph, own = with_features(
        graph, nodes, own, _row_sets(split, graph, names, reading), is_in_split
    )
    supplied = split.train.negatives
    rules = TaskRules(supplied_negatives=supplied.numbered(names) if supplied else None)

    if valid is not None:
        task = Task(graph, valid, test, rules)
        return Dataset.from_split(name, task, train_rows, nodes.labels(), own)
    task = replace(with_validation(graph, test), rules=rules)
    count = plural(len(task.valid.positives), "random training link")
    note = f"{own.notes[0]} There is no validation file, so validation takes {count}."
    own = replace(own, notes=[note, *own.notes[1:]])
    is_validation = graph.on_same_nodes(task.valid.positives).has_links(train_rows)
    return Dataset.from_split(name, task, train_rows[~is_validation], nodes.labels(), own)


def _read_weights(links: PairRows, reading: Reading) -> Floats | None:
    """Read the column that --weight names, or return None without that option."""
    if reading.weight is None:
        return None
    return numbers(links.table, find_column(links.table, reading.weight))


def _describe(split: SplitRows, graph: Graph, reading: Reading) -> OwnData:
    """Make the notes, warnings and first links that tell the user how the files were read."""
    rows = split.train.links
    uses = {}
    for use in ("label", "group"):
        column = rows.column(use)
        if column is not None:
            uses[column] = use
    if reading.weight:
        uses[find_column(rows.table, reading.weight)] = "weight"
    every_row = np.ones(rows.table.num_rows, bool)
    return OwnData(
        end_names=rows.end_names,
        first_links=first_links(rows, _read_weights(rows, reading), None, every_row),
        reading=reading.model_dump(include={"relation", "node_type"}, exclude_none=True),
        notes=[split.describe(uses)],
        warnings=[*split.warnings(), *weight_warnings(graph)],
    )


def _row_sets(split: SplitRows, graph: Graph, names: NodeNames, reading: Reading) -> list[LinkRows]:
    """List the rows on which degrees may have been counted: up to and including each part."""
    pairs = [part.links.numbered(names) for part in split.parts]
    weights = [_read_weights(part.links, reading) for part in split.parts]
    row_sets = []
    for count in range(1, len(pairs) + 1):
        present_weights = [each for each in weights[:count] if each is not None]
        joined_weights = np.concatenate(present_weights) if present_weights else None
        row_sets += link_row_sets(graph, np.concatenate(pairs[:count]), joined_weights)
    return row_sets


def _held_out_queries(part: PartRows, names: NodeNames) -> Queries:
    """Number a part's links and negatives. A column `group` gives each link its own negatives."""
    links = part.links.numbered(names)
    if part.negatives is None:
        return Queries(links)
    negatives = part.negatives.numbered(names)
    link_groups = part.links.column("group")
    if link_groups is None:
        return Queries(links, SharedNegatives(negatives))
    owners = np.full(len(negatives), -1)  # the link that each negative belongs to
    negative_groups = part.negatives.column("group")
    if negative_groups is not None:
        group_of_link = part.links.table.text(link_groups)
        group_of_negative = part.negatives.table.text(negative_groups)
        owners = np.asarray(pc.index_in(group_of_negative, group_of_link).fill_null(-1))
    if (owners < 0).any() or len(set(np.bincount(owners, minlength=len(links)))) > 1:
        raise InputError(
            f"{part.links.table.path}: each value of the column 'group' must have exactly one "
            "link, and all groups must have the same number of negatives."
        )
    by_link = negatives[np.argsort(owners, kind="stable")]
    return Queries(links, OwnNegatives(by_link.reshape(len(links), -1, 2)))


def _refuse_overlap(
    split: SplitRows, nodes: Graph, names: NodeNames, reading: Reading, has_shared_negatives: bool
) -> None:
    """Refuse a pair that is in two parts, or is both a link and a negative.

    Only the links' own negatives may recur, since two links can have an end in common.
    """
    links = [part.links for part in split.parts]
    negatives = [part.negatives for part in split.parts if part.negatives]
    clashes = [*combinations(links, 2), *((one, other) for one in links for other in negatives)]
    if has_shared_negatives:
        clashes += combinations(negatives, 2)
    for earlier, later in clashes:
        both = nodes.on_same_nodes(earlier.numbered(names)).has_links(later.numbered(names))
        if not both.any():
            continue
        row = int(both.argmax())
        fault = (
            f"{later.table.at(row)}: {later.spell(row)} is also "
            f"{'a link' if earlier in links else 'a negative'} in {earlier.table.path.name}. "
            f"The parts of a split must not overlap; pairs that do: {both.sum():,}"
        )
        if not negatives and may_have_times(split.train.links, reading):
            meaning = "if the rows are events in time, whose pairs can recur"
            raise Question(fault, [Answer({"repeats": True}, meaning)])
        raise InputError(f"{fault}.")


def _refuse_held_out_self_loops(split: SplitRows, names: NodeNames) -> None:
    """Raise an InputError if a validation or test link joins a node to itself."""
    for part in split.parts[1:]:
        sources, targets = part.links.numbered(names).T
        is_loop = sources == targets
        if is_loop.any():
            where = part.links.table.at(int(is_loop.argmax()))
            raise InputError(f"{where}: a held-out link cannot be a self-loop.")
