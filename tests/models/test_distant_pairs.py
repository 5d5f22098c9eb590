"""The short way for distant pairs gives the scores of their whole subgraphs."""

import networkx as nx
import numpy as np
import pytest

from lpcli.kernels.pieces import are_distant, hop_sizes
from lpcli.models.base import Context
from lpcli.models.subgraph import distant_pairs
from lpcli.models.subgraph.frame import SubgraphModel
from tests.graphs import build, random_digraph, random_graph, randomise

SIZE = 150
GRAPHS = {
    "plain": random_graph(SIZE, 170),
    "features": random_graph(SIZE, 170, dimensions=5),
    "directed": random_digraph(SIZE, 170, dimensions=5),
}
PAIRS = np.random.RandomState(0).randint(SIZE, size=(3000, 2))
PAIRS = PAIRS[PAIRS[:, 0] != PAIRS[:, 1]]
MODELS = {
    "seal": ("seal", {}),
    "seal, capped": ("seal", {"max_nodes_per_hop": 9}),
    "ngnn, one hop": ("ngnn", {"hops": 1, "max_nodes_per_hop": None, "ngnn_layers": "all"}),
    "sieg": ("sieg", {"sortpool_k": 10}),
    "sieg, three blocks": ("sieg", {"blocks": 3, "spd_scope": "graph"}),
    "sieg with neighbour features": ("sieg", {"neighbour_features": True, "transformer": "none"}),
}


def random_model(name, graph, threads=1, **settings):
    model = randomise(build(name, graph, Context(threads=threads), **settings), 0.1)
    model.network.eval()
    return model


def assert_scores_as_whole_subgraphs(model, graph, calls=1):
    expected = SubgraphModel.scorer(model, graph)(PAIRS)
    assert expected.std() > 1e-3
    scorer = model.scorer(graph)
    for _ in range(calls):
        np.testing.assert_allclose(scorer(PAIRS), expected, rtol=1e-5, atol=1e-5)


@pytest.fixture
def scored_as_distant(monkeypatch):
    """Lists how many pairs each call has taken the short way."""
    counts = []
    score = distant_pairs.DistantPairs.score

    def counting(self, pairs):
        counts.append(len(pairs))
        return score(self, pairs)

    monkeypatch.setattr(distant_pairs.DistantPairs, "score", counting)
    return counts


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
@pytest.mark.parametrize(("name", "settings"), MODELS.values(), ids=MODELS)
def test_the_scores_are_those_of_the_whole_subgraphs(name, settings, graph, scored_as_distant):
    assert_scores_as_whole_subgraphs(random_model(name, graph, **settings), graph)
    [count] = scored_as_distant
    assert 1000 <= count < len(PAIRS)


def test_rows_whose_keys_tie_keep_the_order_of_the_whole_subgraph(scored_as_distant):
    graph = GRAPHS["features"]
    model = random_model("sieg", graph, sortpool_k=10)
    model.network.branches[0].fuse.bias.data[-1] = -100  # the ReLU makes every key 0
    assert_scores_as_whole_subgraphs(model, graph)
    assert scored_as_distant


@pytest.mark.parametrize("threads", [1, 2])
def test_a_full_cache_changes_no_score(monkeypatch, scored_as_distant, threads):
    monkeypatch.setattr(distant_pairs, "_MOST_ROWS", 300)
    monkeypatch.setattr(distant_pairs, "_ROWS_OF_A_BLOCK", 400)
    graph = GRAPHS["features"]
    assert_scores_as_whole_subgraphs(random_model("seal", graph, threads), graph, calls=2)
    assert len(scored_as_distant) == 2


def test_pairs_whose_ends_do_not_recur_are_scored_as_whole_subgraphs(scored_as_distant):
    graph = random_graph(4000, 3000)
    random_model("seal", graph).scorer(graph)(np.arange(4000).reshape(-1, 2))
    assert scored_as_distant == []


@pytest.mark.parametrize("hops", [1, 2, 3])
def test_distances_and_hop_sizes_agree_with_networkx(hops):
    graph = GRAPHS["plain"]
    oracle = nx.empty_graph(SIZE)
    oracle.add_edges_from(graph.links.tolist())
    distances = nx.floyd_warshall_numpy(oracle, range(SIZE))
    pairs = np.argwhere(np.ones((SIZE, SIZE)))
    found = are_distant(*graph.adjacency, pairs, hops)
    np.testing.assert_array_equal(found, distances.ravel() > 2 * hops + 1)
    sizes = hop_sizes(*graph.adjacency, np.arange(SIZE), hops, SIZE)
    expected = (distances[:, :, None] == np.arange(1, hops + 1)).sum(axis=1)
    np.testing.assert_array_equal(sizes, expected)
