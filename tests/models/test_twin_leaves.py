"""Merging twin leaves gives the scores of the whole subgraphs, from fewer rows."""

import networkx as nx
import numpy as np
import pytest

from lpcli.graph.graph import Graph
from lpcli.kernels.leaves import merge_twin_leaves
from lpcli.kernels.subgraphs import SubgraphExtractor
from lpcli.models.base import Context
from lpcli.models.subgraph import twin_leaves
from lpcli.models.subgraph.frame import SubgraphModel
from tests.graphs import build, randomise

SIZE = 120
RANDOM = np.random.RandomState(0)
# A tree with hubs has many leaves, and a few more links give it cycles.
TREE = np.array(nx.barabasi_albert_graph(SIZE, 1, seed=0).edges)
LINKS = np.concatenate([TREE, np.column_stack([np.arange(15), np.arange(15) + 50])])
FEATURES = RANDOM.randn(SIZE, 5).astype(np.float32)
TURNED = np.where(RANDOM.rand(len(LINKS), 1) < 0.5, LINKS, LINKS[:, ::-1])
GRAPHS = {
    "plain": Graph.from_rows(SIZE, LINKS),
    "features": Graph.from_rows(SIZE, LINKS, FEATURES),
    "directed": Graph.from_rows(
        SIZE, np.concatenate([TURNED, TURNED[::4, ::-1]]), FEATURES, directed=True
    ),
}
# These are too few for the way of distant pairs. Some of the links end at a leaf.
PAIRS = np.concatenate([RANDOM.randint(SIZE, size=(600, 2)), LINKS])
PAIRS = PAIRS[PAIRS[:, 0] != PAIRS[:, 1]]
MODELS = {
    "sieg": ("sieg", {}),
    "sieg, few rows kept": ("sieg", {"sortpool_k": 10}),
    "sieg, capped": ("sieg", {"max_nodes_per_hop": 9, "blocks": 2, "spd_scope": "graph"}),
    "sieg without a transformer": ("sieg", {"transformer": "none"}),
    "seal": ("seal", {"features": False}),
    "ngnn, one hop": ("ngnn", {"features": False, "hops": 1, "ngnn_layers": "all"}),
}


@pytest.fixture
def dropped_rows(monkeypatch):
    """Lists how many rows each merge has saved."""
    counts = []

    def counting(subgraphs):
        merged, stand_ins = merge_twin_leaves(subgraphs)
        counts.append(len(subgraphs.nodes) - len(merged.nodes))
        return merged, stand_ins

    monkeypatch.setattr(twin_leaves, "merge_twin_leaves", counting)
    return counts


def random_model(name, graph, **settings):
    model = randomise(build(name, graph, Context(threads=1), **settings), 0.1)
    model.network.eval()
    return model


def assert_scores_as_whole_subgraphs(model, graph):
    expected = SubgraphModel.scorer(model, graph)(PAIRS)
    assert expected.std() > 1e-3
    np.testing.assert_allclose(model.scorer(graph)(PAIRS), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
@pytest.mark.parametrize(("name", "settings"), MODELS.values(), ids=MODELS)
def test_the_scores_are_those_of_the_whole_subgraphs(name, settings, graph, dropped_rows):
    assert_scores_as_whole_subgraphs(random_model(name, graph, **settings), graph)
    assert sum(dropped_rows) > 100


def test_rows_whose_keys_tie_keep_the_order_of_the_whole_subgraph(dropped_rows):
    graph = GRAPHS["features"]
    model = random_model("sieg", graph, sortpool_k=10)
    model.network.branches[0].fuse.bias.data[-1] = -100  # the ReLU makes every key 0
    assert_scores_as_whole_subgraphs(model, graph)
    assert sum(dropped_rows)


@pytest.mark.parametrize(
    ("name", "settings"), [("seal", {}), ("sieg", {"neighbour_features": True})]
)
def test_leaves_whose_features_are_read_are_not_merged(name, settings, dropped_rows):
    graph = GRAPHS["features"]
    assert_scores_as_whole_subgraphs(random_model(name, graph, **settings), graph)
    assert dropped_rows == []


def test_each_node_keeps_exactly_one_of_its_leaves_as_networkx_counts_them():
    whole = nx.Graph(LINKS.tolist())
    expected_sizes = []
    for pair in PAIRS.tolist():
        without_link = nx.restricted_view(whole, [], [tuple(pair)])
        nodes = nx.multi_source_dijkstra_path_length(without_link, set(pair), cutoff=2)
        subgraph = without_link.subgraph(nodes)
        leaves = [node for node, degree in subgraph.degree if degree == 1 and node not in pair]
        parents = {parent for leaf in leaves for parent in subgraph[leaf]}
        expected_sizes.append(len(subgraph) - len(leaves) + len(parents))

    subgraphs = SubgraphExtractor(*GRAPHS["plain"].adjacency, hops=2, cap=None, seed=0)(PAIRS)
    merged, stand_ins = merge_twin_leaves(subgraphs)
    assert np.diff(merged.starts).tolist() == expected_sizes
    np.testing.assert_array_equal(merged.labels[stand_ins], subgraphs.labels)
