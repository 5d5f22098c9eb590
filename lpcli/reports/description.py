"""A dataset and its split, as `prepare` shows them."""

from lpcli.data.dataset import Dataset
from lpcli.data.protocol import Protocol
from lpcli.data.statistics import SplitStatistics
from lpcli.reports.table import Cell, Line, Table


def description_tables(
    title: str, dataset: Dataset, split: SplitStatistics, protocol: Protocol, seed: int
) -> list[Table]:
    graph = dataset.statistics
    facts = {
        "nodes": graph.nodes,
        "links": graph.edges,
        "of them two-way": graph.two_way_links or None,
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
    parts: dict[str, list[int | None]] = {
        "links (targets)": [split.train, split.valid, split.test],
        "negatives": [split.train_negatives, split.valid_negatives, split.test_negatives],
        "input links": [split.train, split.train, split.input_links],
        "targets with an unseen end": [
            None,
            split.valid_with_unseen_end,
            split.test_with_unseen_end,
        ],
    }
    if split.test_lists:
        del parts["negatives"]
        parts["lists that are ranked"] = [None, split.valid_lists, split.test_lists]
    if split.valid_in_input or split.test_in_input:
        parts["targets that are also input"] = [None, split.valid_in_input, split.test_in_input]
    pool = "the supplied ones" if split.train_negatives else "the training graph's non-links"
    pool = "the links' reverses" if protocol.negatives == "reversed" else pool
    rules = [
        f"Protocol: {protocol.describe()}.",
        f"Models draw training negatives from {pool}. An unseen end has no training link.",
    ]
    heading = "The split" if protocol.has_one_split else f"Split {seed}"
    graph_lines = [
        Line([name], [_cell(value)]) for name, value in facts.items() if value is not None
    ]
    split_lines = [Line([name], [*map(_cell, values)]) for name, values in parts.items()]
    return [
        Table(
            "graph",
            title,
            [""],
            ["graph"],
            graph_lines,
            [*dataset.own.notes, dataset.describe_cleaning(), *dataset.own.warnings],
        ),
        Table("split", heading, [""], ["train", "validation", "test"], split_lines, rules),
    ]


def _cell(value: float | None) -> Cell:
    if value is None:
        return Cell()
    return Cell(f"{value:.3f}" if isinstance(value, float) else f"{value:,}")
