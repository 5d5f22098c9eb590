"""The small generated graphs on which a model's contract is checked."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.graph.events import Events
from lpcli.graph.graph import Graph
from lpcli.graph.relations import Relations
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.dataset import Dataset

EVENTS_PER_TIME = 3  # in the generated streams


def planted() -> Dataset:
    """Generate a graph with six communities, uneven degrees, and features that tell community."""
    random = RandomState(1)
    size = 150
    community = np.arange(size) % 6
    activity = random.lognormal(sigma=0.9, size=size)
    first, second = np.triu_indices(size, k=1)
    closeness = np.where(community[first] == community[second], 100, 1)
    affinity = activity[first] * activity[second] * closeness
    chosen = random.choice(len(first), 800, replace=False, p=affinity / affinity.sum())
    links = np.column_stack([first[chosen], second[chosen]])
    features = np.eye(6)[community] + 0.2 * random.randn(size, 6)
    return Dataset.from_rows("planted", size, links, features.astype(np.float32))


def structureless() -> Dataset:
    """Generate a random graph with random features, on which nothing can be learned."""
    random = RandomState(0)
    size = 200
    links = _random_links(Graph.empty(size), 1200, random)
    return Dataset.from_rows("random", size, links, random.randn(size, 6).astype(np.float32))


def small_structureless() -> Dataset:
    """Generate a random graph with random features, in which a slow model can score every pair."""
    random = np.random.RandomState(0)
    size = 60
    links = _random_links(Graph.empty(size), 450, random)
    features = random.randn(size, 6).astype(np.float32)
    return Dataset.from_rows("small random", size, links, features)


def with_added_nodes(graph: Graph) -> Graph:
    """Add two nodes with the features of the first two: one linked to those, one without links."""
    size = graph.num_nodes
    rows = np.concatenate([graph.links, [[0, size], [1, size]]])
    features = graph.features
    if features is not None:
        features = np.concatenate([features, features[:2]])
    grown = Graph.from_rows(size + 2, rows, features)
    return replace(grown, newcomers=np.arange(size + 2) == size + 1)


def sparse_structureless() -> Dataset:
    """Generate a random graph like an edge list's: every node has a link, and many only one."""
    links = _random_links(Graph.empty(1500), 1500, RandomState(0))
    nodes, rows = np.unique(links, return_inverse=True)
    return Dataset.from_rows("sparse", len(nodes), rows.reshape(-1, 2))


def directed_structureless() -> Dataset:
    """Generate a sparse random graph with direction and weights, in which every node has a link."""
    random = RandomState(0)
    links = _random_links(Graph.empty(900, directed=True), 1500, random)
    nodes, rows = np.unique(links, return_inverse=True)
    weights = random.lognormal(size=1500)
    graph = Graph.from_rows(len(nodes), rows.reshape(-1, 2), directed=True, weights=weights)
    return Dataset.from_graph("directed", graph, graph.links)


def bare() -> Dataset:
    """Generate a graph of 53 nodes without features: node 0 is a hub, and three have no links."""
    spokes = np.column_stack([np.zeros(49, np.int64), np.arange(1, 50)])
    others = np.random.RandomState(0).randint(50, size=(100, 2), dtype=np.int64)
    return Dataset.from_rows("bare", 53, np.concatenate([spokes, others]))


def with_direction_and_weights(dataset: Dataset) -> Dataset:
    """Make each link point one way, the other or both, at random, and give it a random weight."""
    links = dataset.graph.links
    random = RandomState(0)
    kinds = random.randint(3, size=len(links))  # 0 is backward, 1 is forward, and 2 is both
    rows = np.concatenate([links[kinds != 0], links[kinds != 1, ::-1]])
    graph = Graph.from_rows(
        dataset.graph.num_nodes,
        rows,
        dataset.graph.features,
        directed=True,
        weights=random.lognormal(size=len(rows)),
    )
    return Dataset.from_graph(dataset.name, graph, rows)


def with_random_features(dataset: Dataset) -> Dataset:
    """Give a dataset random node features, unless it has features already."""
    graph = dataset.graph
    if graph.features is not None:
        return dataset
    features = np.random.RandomState(0).randn(graph.num_nodes, 6).astype(np.float32)
    given = [replace(task, train=replace(task.train, features=features)) for task in dataset.given]
    return Dataset.from_graph(
        dataset.name, replace(graph, features=features), graph.links, given=given
    )


def random_stream(changed_from: int | None = None) -> Dataset:
    """Generate uniform directed events, three to a time, among nodes of which some come late.

    Args:
        changed_from: The events after this position get other ends than they have without it.
    """
    random = RandomState(0)
    size = 60
    count = 1500
    present = np.linspace(size // 2, size, count).astype(int)
    pairs = _distinct_ends(present, random)
    if changed_from is not None:
        pairs[changed_from + 1 :] = _distinct_ends(present, random)[changed_from + 1 :]
    return _stream("random stream", size, pairs)


def planted_stream() -> Dataset:
    """Generate events of which most repeat a recent one, and a few nodes get most of the others."""
    random = RandomState(1)
    size = 80
    count = 1500
    sources = random.randint(10, size, size=count)
    targets = random.randint(10, size=count) ** 2 // 9  # the first ten nodes, unevenly
    pairs = np.column_stack([sources, targets])
    repeats = np.flatnonzero(random.rand(count) < 0.7)[20:]
    for event in repeats:
        pairs[event] = pairs[event - random.randint(1, 20)]
    return _stream("planted stream", size, pairs)


def typed_structureless(with_inverses: bool = False) -> Dataset:
    """Generate uniform links of three relations among 50 nodes, of which two have no link.

    Args:
        with_inverses: Whether every link is also listed backwards: under an inverse for the first
            two relations, and under the third itself, which makes it symmetric.
    """
    random = RandomState(0)
    ends = _distinct_ends(np.full(700, 48), random)
    relations = random.randint(3, size=len(ends))
    if with_inverses:
        ends = np.concatenate([ends, ends[:, ::-1]])
        relations = np.concatenate([relations, np.array([3, 4, 2])[relations]])
    return _typed("typed random", 50, ends, relations)


def typed_planted() -> Dataset:
    """Generate six groups of nodes, where each of three relations leads so many groups on."""
    random = RandomState(1)
    size = 60
    sources, relations, places = random.randint([size, 3, size // 6], size=(900, 3)).T
    targets = 6 * places + (sources + 1 + relations) % 6
    return _typed("typed planted", size, np.column_stack([sources, targets]), relations)


def _typed(name: str, size: int, ends: Pairs, relations: Ints) -> Dataset:
    """Make a typed dataset on `size` nodes, from each link's two nodes and its relation."""
    names = [f"r{number}" for number in range(relations.max() + 1)]
    no_loops = replace(Relations.unrestricted(names), loops=np.zeros(len(names), bool))
    empty = TypedGraph.on_nodes_of(Graph.empty(size), no_loops)
    rows = np.column_stack([empty.queries(ends[:, 0], relations), ends[:, 1]])
    return Dataset.from_graph(name, empty.on_same_nodes(rows), rows)


def _random_links(empty: Graph, count: int, random: RandomState) -> Pairs:
    """Draw `count` distinct links uniformly among the nodes of a graph without any."""
    return Candidates.from_graph(empty).pairs().sample_distinct(count, random)


def _distinct_ends(present: Ints, random: RandomState) -> Pairs:
    """Draw for each event two different nodes, both below its number of `present` nodes."""
    sources = random.randint(present)
    targets = (sources + random.randint(1, present)) % present
    return np.column_stack([sources, targets]).astype(np.int64)


def _stream(name: str, size: int, pairs: Pairs) -> Dataset:
    """Make a dataset of directed events on `size` nodes, in the pairs' order, three to a time."""
    times = np.arange(len(pairs)) // EVENTS_PER_TIME
    events = Events.in_order(pairs.astype(np.int64), times.astype(np.float64))
    return Dataset.from_graph(name, Graph.empty(size, directed=True).with_events(events), pairs)
