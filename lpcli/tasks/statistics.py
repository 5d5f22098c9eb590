"""What `prepare` says about a dataset and its split."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lpcli.arrays import Ints, Pairs, distinct
from lpcli.graph.graph import Graph
from lpcli.tasks.queries import Queries
from lpcli.tasks.task import Task, unseen_ends
from lpcli.tasks.untested import Coverage


@dataclass(frozen=True)
class GraphStatistics:
    """The counts that describe a whole graph, and what was dropped of its source's rows."""

    nodes: int
    edges: int  # distinct pairs, without self-loops; ordered ones in a directed graph
    rows: int  # edges + self_loops + repeats + reversed_rows
    self_loops: int
    repeats: int
    reversed_rows: int
    isolated_nodes: int
    components: int
    largest_component: int
    median_degree: int
    max_degree: int
    features: int
    classes: int
    edge_homophily: float | None
    adjusted_homophily: float | None
    newcomers: int = 0  # nodes that have attributes and no link
    directed: bool = False
    bipartite: bool = False
    two_way_links: int = 0  # of a directed graph: those whose reverse is a link too
    events: int | None = None  # of a graph with times: its rows, but for the self-loops
    relations: dict[str, int] = field(default_factory=dict)  # the links of each type

    @property
    def entries(self) -> int:
        """The number of edges as many papers count them: both ways, and each self-loop once."""
        directions = 1 if self.directed else 2
        return directions * self.edges + self.self_loops


@dataclass(frozen=True)
class SplitStatistics:
    """The numbers of links and negatives in each part of a split, and their overlaps."""

    train: int
    valid: int
    test: int
    input_links: int  # for the test
    train_negatives: int | None  # None unless they are supplied
    valid_negatives: int
    test_negatives: int
    valid_with_unseen_end: int  # held-out links with an end that has no training link
    test_with_unseen_end: int
    valid_in_input: int  # held-out links that are also input, which only official splits have
    test_in_input: int
    valid_coverage: Coverage
    test_coverage: Coverage
    valid_lists: int | None = None  # under full ranking, the lists that are ranked
    test_lists: int | None = None


def describe_graph(graph: Graph, rows: Pairs, labels: Ints | None) -> GraphStatistics:
    """Count what `graph` holds, and what was dropped of the `rows` that it was made from."""
    distinct_rows = len(distinct(rows[:, 0].astype(np.int64) * graph.num_nodes + rows[:, 1]))
    loops = distinct(rows[rows[:, 0] == rows[:, 1], 0])  # a typed graph keeps its own as links
    merged = graph.merged()
    edge_homophily, adjusted_homophily = _homophily(merged, loops, labels)
    sizes = _component_sizes(merged)
    return GraphStatistics(
        nodes=graph.num_nodes,
        edges=len(graph.links),
        rows=len(rows),
        self_loops=len(loops),
        repeats=len(rows) - distinct_rows,
        reversed_rows=distinct_rows - len(loops) - len(graph.links),
        isolated_nodes=int((graph.degrees == 0).sum()),
        components=len(sizes),
        largest_component=int(sizes.max()),
        median_degree=int(np.quantile(graph.degrees, 0.5, method="lower")),
        max_degree=int(graph.degrees.max()),
        features=0 if graph.features is None else graph.features.shape[1],
        classes=0 if labels is None else len(np.unique(labels[labels >= 0])),
        edge_homophily=edge_homophily,
        adjusted_homophily=adjusted_homophily,
        newcomers=int(graph.is_newcomer.sum()),
        directed=graph.directed,
        bipartite=graph.bipartite,
        events=len(graph.events) if graph.events else None,
        two_way_links=2 * (len(merged.links) - len(graph.view(weights=True).links)),
        relations=_count_by_relation(graph),
    )


def describe_split(split: Task) -> SplitStatistics:
    """Count a task's links, negatives and overlaps."""
    train = split.train
    valid = split.valid
    test = split.test
    supplied = split.rules.supplied_negatives
    return SplitStatistics(
        train=len(train.links),
        valid=len(valid.positives),
        test=len(test.positives),
        input_links=len(split.test_input.links),
        train_negatives=None if supplied is None else len(supplied),
        valid_negatives=valid.negatives.pairs.size // 2,
        test_negatives=test.negatives.pairs.size // 2,
        valid_lists=valid.num_lists,
        test_lists=test.num_lists,
        valid_with_unseen_end=_count_with_unseen_end(train, valid),
        test_with_unseen_end=_count_with_unseen_end(train, test),
        valid_coverage=valid.coverage,
        test_coverage=test.coverage,
        valid_in_input=int(train.has_links(valid.positives).sum()),
        test_in_input=int(split.test_input.has_links(test.positives).sum()),
    )


def part_times(graph: Graph, split: Task) -> dict[str, tuple[float, float]]:
    """Find the first and the last time of each part of a split, given the whole graph.

    The result is empty unless the split is by time.
    """
    if split.train.events is None:
        return {}
    times = graph.timeline.times
    bounds = [0, len(split.train.timeline), len(split.known.timeline), len(times)]
    parts = zip(("train", "valid", "test"), pairwise(bounds), strict=True)
    return {part: (float(times[start]), float(times[stop - 1])) for part, (start, stop) in parts}


def _count_by_relation(graph: Graph) -> dict[str, int]:
    """Count the links of each relation, if the graph has any."""
    names = graph.relation_names
    if not names:
        return {}
    counts = np.bincount(graph.relations_of(graph.links[:, 0]), minlength=len(names))
    return dict(zip(names, counts.tolist(), strict=True))


def _count_with_unseen_end(train: Graph, queries: Queries) -> int:
    """Count the held-out links, tested or not, with an end that has no training link."""
    held_out = np.concatenate([queries.tested, *queries.untested.values()])
    return int(np.count_nonzero(unseen_ends(train, held_out)))


def _component_sizes(graph: Graph) -> Ints:
    """Count the nodes in each connected component of a graph, ignoring direction."""
    from scipy.sparse import csr_array  # slow to import, and reports never need it
    from scipy.sparse.csgraph import connected_components

    sources, targets = graph.links.T  # sorted, as the entries of a CSR matrix are
    indptr = np.searchsorted(sources, np.arange(graph.num_nodes + 1)).astype(np.int32)
    shape = (graph.num_nodes, graph.num_nodes)
    matrix = csr_array((np.ones(len(targets)), targets.astype(np.int32), indptr), shape)
    _, components = connected_components(matrix, connection="weak")
    return np.bincount(components)


def _homophily(graph: Graph, loops: Ints, labels: Ints | None) -> tuple[float | None, float | None]:
    """Compute the share of edges that join two nodes of one class, and that share above chance.

    Edges are counted as the graph was published: in both directions, and each self-loop once.

    Args:
        loops: The nodes that had a self-loop.

    Returns:
        The edge homophily and the adjusted homophily. Each is None where it is undefined.
    """
    if labels is None:
        return None, None
    edges = np.concatenate([graph.links, graph.links[:, ::-1], np.column_stack([loops, loops])])
    classes = labels[edges]
    classes = classes[(classes >= 0).all(axis=1)]
    if not len(classes):
        return None, None
    within = float(np.mean(classes[:, 0] == classes[:, 1]))
    class_shares = np.bincount(classes[:, 0]) / len(classes)
    chance = float(np.sum(class_shares**2))
    if chance >= 1:
        return within, None
    return within, (within - chance) / (1 - chance)
