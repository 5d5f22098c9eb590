"""A dataset and its split, as `prepare` shows them."""

from dataclasses import asdict
from typing import Any

from lpcli.graph.copies import describe_copies
from lpcli.graph.typed_graph import TypedGraph
from lpcli.reports.table import Cell, Line, Table
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.statistics import SplitStatistics, describe_split, part_times
from lpcli.tasks.task import Task
from lpcli.tasks.typed_resplits import TypedFolds
from lpcli.wording import plural, some

_RELATIONS_SHOWN = 20


def description_tables(
    title: str, dataset: Dataset, task: Task, protocol: Protocol, seed: int
) -> list[Table]:
    """Make the tables of the graph, of its first links if they are a user's, and of its split."""
    tables = [_graph_table(title, dataset)]
    if dataset.own.first_links:
        tables.append(_first_links_table(dataset))
    if dataset.statistics.relations:
        tables.append(_relations_table(dataset.statistics.relations, protocol.target_relations))
    tables.append(_split_table(dataset, task, protocol, seed))
    return tables


def split_document(dataset: Dataset, task: Task) -> dict[str, Any]:
    """Describe a split for the JSON of `prepare`."""
    counts = describe_split(task)
    return asdict(counts) | {
        "valid_coverage": counts.valid_coverage.model_dump(),
        "test_coverage": counts.test_coverage.model_dump(),
        "held_out_together": _copies_held_out_together(task),
        "times": _written_times(dataset, task),
    }


def _graph_table(title: str, dataset: Dataset) -> Table:
    """Tabulate a dataset's counts and homophily, with the notes from reading and cleaning it."""
    graph = dataset.statistics
    facts = {
        "nodes": graph.nodes,
        "links": graph.edges,
        "of them two-way": None if graph.relations else graph.two_way_links or None,
        "relations": len(graph.relations) or None,
        "events": graph.events,
        "nodes without a link": graph.isolated_nodes,
        "of them newcomers": graph.newcomers or None,
        "components": graph.components,
        "nodes in the largest": graph.largest_component,
        "median degree": graph.median_degree,
        "largest degree": graph.max_degree,
        "features": graph.features,
        "classes": graph.classes,
        "edge homophily": graph.edge_homophily,
        "adjusted homophily": graph.adjusted_homophily,
    }
    lines = [
        Line([name], [_number_cell(value)]) for name, value in facts.items() if value is not None
    ]
    notes = [*dataset.own.notes, dataset.describe_cleaning(), *dataset.own.warnings]
    return Table("graph", title, [""], ["graph"], lines, notes)


def _first_links_table(dataset: Dataset) -> Table:
    """Tabulate the first links of a user's file, so that the user can see how it was read."""
    links = dataset.own.first_links
    ends = ["source", "target"]
    others = [key for key in links[0] if key not in ends]
    lines = [
        Line([link[end] for end in ends], [Cell(link[key]) for key in others]) for link in links
    ]
    return Table("first links", "The first links, as they were read", ends, others, lines)


def _relations_table(counts: dict[str, int], targets: tuple[str, ...]) -> Table:
    """Tabulate the links of the target relations, and then of the largest others."""
    names = sorted(counts, key=lambda name: (name not in targets, -counts[name], name))
    lines = [
        Line(
            [name],
            [_number_cell(counts[name]), Cell("yes" if name in (targets or names) else "no")],
        )
        for name in names[:_RELATIONS_SHOWN]
    ]
    num_others = len(names) - len(lines)
    notes = [f"The JSON also has the other {plural(num_others, 'relation')}."] if num_others else []
    return Table("relations", "The relations", [""], ["links", "target"], lines, notes)


def _copies_held_out_together(task: Task) -> list[str]:
    """Say which relations are copies of one another, if the split has kept their rows together."""
    resplit = task.rules.resplit
    if isinstance(resplit, TypedFolds) and isinstance(task.train, TypedGraph):
        return describe_copies(task.train, list(resplit.copies))
    return []


def _split_table(dataset: Dataset, task: Task, protocol: Protocol, seed: int) -> Table:
    """Tabulate the links, negatives and times of the training, validation and test parts."""
    split = describe_split(task)
    lines = [
        Line([name], [*map(_number_cell, values)]) for name, values in _split_counts(split).items()
    ]
    times = _written_times(dataset, task)
    if times:
        for end in ("first", "last"):
            lines.append(Line([f"{end} time"], [Cell(part[end]) for part in times.values()]))

    notes = [f"Protocol: {protocol.describe()}."]
    for part, coverage in (("validation", split.valid_coverage), ("test", split.test_coverage)):
        if coverage.untested:
            notes.append(f"{coverage.describe(f'{part} links')}.")
    if copies := _copies_held_out_together(task):
        notes.append(f"A link is held out together with its copies: {some(copies)}.")
    if protocol.negatives == "reversed":
        pool = "the links' reverses"
    elif protocol.negatives == "labelled":
        pool = "the labelled ones"
    elif split.train_negatives:
        pool = "the supplied ones"
    else:
        pool = "the training graph's non-links"
    notes.append(f"Models draw training negatives from {pool}. An unseen end has no training link.")
    heading = "The split" if protocol.has_one_split else f"Split {seed}"
    return Table("split", heading, [""], ["train", "validation", "test"], lines, notes)


def _split_counts(split: SplitStatistics) -> dict[str, list[int | None]]:
    """Name each row of the split's table, with its counts for training, validation and the test."""
    valid = split.valid_coverage
    test = split.test_coverage
    rows: dict[str, list[int | None]] = {}
    rows["links to predict"] = [split.train, valid.held_out, test.held_out]
    if valid.untested or test.untested:
        rows["of them tested"] = [None, valid.tested, test.tested]
    unseen = split.valid_with_unseen_end, split.test_with_unseen_end
    rows["links with an unseen end"] = [None, *unseen]
    if split.valid_in_input or split.test_in_input:
        rows["links that are also input"] = [None, split.valid_in_input, split.test_in_input]
    if split.test_lists:
        rows["lists that are ranked"] = [None, split.valid_lists, split.test_lists]
    else:
        rows["negatives"] = [split.train_negatives, split.valid_negatives, split.test_negatives]
    rows["input links"] = [split.train, split.train, split.input_links]
    return rows


def _written_times(dataset: Dataset, task: Task) -> dict[str, dict[str, str]] | None:
    """Write the first and the last time of each part, or return None for a graph without times."""
    if not dataset.has_times:
        return None
    written = {}
    for part, (first, last) in part_times(dataset.graph, task).items():
        written[part] = {
            "first": dataset.clock.describe_time(first),
            "last": dataset.clock.describe_time(last),
        }
    return written or None


def _number_cell(value: float | None) -> Cell:
    """Show a count with commas, a fraction to three decimals, and None as an empty cell."""
    if value is None:
        return Cell()
    return Cell(f"{value:.3f}" if isinstance(value, float) else f"{value:,}")
