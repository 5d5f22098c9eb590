import numpy as np
import pytest
import torch

from lpcli.kernels.neighbours import neighbour_lists, renumber
from lpcli.models.base import Context
from tests.graphs import (
    all_pairs,
    build,
    close,
    dense,
    graph_of,
    messages,
    normalised,
    random_graph,
    ring,
    to_networkx,
)

GRAPH = random_graph(20, 50, dimensions=5)
A, PAIRS = dense(GRAPH), all_pairs(GRAPH)


def dense_score(decoder, h, pairs, weights):
    """`weights` is [pairs, nodes]: how much each node counts as a common neighbour."""
    sums = weights @ (h + decoder.as_neighbour(h))
    product = h[pairs[:, 0]] * h[pairs[:, 1]]
    return decoder.output(decoder.beta * decoder.from_neighbours(sums) + decoder.from_ends(product))


def scores(model, pairs=PAIRS):
    return torch.tensor(model.scorer(GRAPH)(np.ascontiguousarray(pairs)))


def test_ncn_equals_its_dense_form_from_either_end():
    model = build("ncn", GRAPH, hidden=16)
    encoder = model.network.encoder
    h = encoder.gain * normalised(GRAPH) @ encoder.embed(model.nodes)
    close(scores(model), dense_score(model.network.decoder, h, PAIRS, A[PAIRS].prod(1)).detach())
    close(scores(model), scores(model, PAIRS[:, ::-1]))


def test_ncnc_equals_its_dense_form_from_either_end():
    model = build("ncnc", GRAPH, hidden=16, offset=0.1, alpha=0.7)
    decoder, h = model.network.decoder, model.network.encoder(model.nodes, messages(GRAPH))
    every = np.argwhere(np.ones((20, 20)))
    inner = dense_score(decoder, h + decoder.as_neighbour(h), every, A[every].prod(1)).view(20, 20)
    p = torch.sigmoid(4.3 * (inner - 0.1))
    belief = 0.7 * 0.75 * p / (0.75 * p + 1 - p) * (1 - A - torch.eye(20))
    u, v = PAIRS.T
    weights = A[u] * A[v] + A[u] * belief[v] + A[v] * belief[u]
    close(scores(model), dense_score(decoder, h, PAIRS, weights).detach())
    close(scores(model), scores(model, PAIRS[:, ::-1]))


@pytest.mark.parametrize("name", ["ncn", "ncnc"])
def test_without_features_the_nodes_start_orthonormal_whatever_the_seed(name):
    graph = random_graph(20, 50)
    for seed in range(3):
        model = build(name, graph, Context(seed), hidden=32)
        h = model.network.encoder(model.nodes, messages(graph))
        close(h @ h.T, normalised(graph) @ normalised(graph))


def test_a_large_graphs_embeddings_have_orthonormal_columns_and_no_large_decomposition(monkeypatch):
    shapes, qr = [], torch.linalg.qr
    monkeypatch.setattr("torch.linalg.qr", lambda matrix: shapes.append(matrix.shape) or qr(matrix))
    vectors = build("ncn", ring(50_001), hidden=8).network.encoder.embed.weight.detach()
    close(vectors.T @ vectors, torch.eye(8))
    assert max(shapes) < (10_000, 8)


def test_ncnc_without_completion_is_ncn():
    close(scores(build("ncnc", GRAPH, alpha=0.0)), scores(build("ncn", GRAPH)))


def test_a_hubs_sampled_neighbours_weigh_as_much_as_all_of_them():
    star = graph_of([(0, leaf) for leaf in range(2, 1002)])
    _, found, weights = neighbour_lists(*star.adjacency, np.array([[0, 1]]), False, 64)
    assert len(found) <= 64
    assert round(weights.sum()) == 1000


@pytest.mark.parametrize("shared", [True, False])
def test_neighbour_lists_agree_with_sets_whether_a_row_is_marked_or_searched(shared):
    links = [*random_graph(80, 60).links, *((0, node) for node in range(1, 70))]
    graph = graph_of(links, 82)
    neighbours_of = {node: set(row) for node, row in to_networkx(graph).adjacency()}
    pairs = np.concatenate([all_pairs(graph), all_pairs(graph)[:, ::-1]])

    starts, found, weights = neighbour_lists(*graph.adjacency, pairs, shared, graph.num_nodes)
    assert (weights == 1).all()
    combine = set.intersection if shared else set.difference
    for (node, other), row in zip(pairs, np.split(found, starts[1:-1]), strict=True):
        assert row.tolist() == sorted(combine(neighbours_of[node], neighbours_of[other]) - {other})


@pytest.mark.parametrize("count", [0, 5, 500])
def test_renumbering_gives_what_numpy_does(count):
    nodes = np.random.RandomState(0).randint(50, size=count, dtype=np.int32)
    np.testing.assert_equal(renumber(nodes, 50), np.unique(nodes, return_inverse=True))


def test_jumping_knowledge_mixes_every_power_of_the_propagation():
    model = build("ncn", GRAPH, hidden=16, layers=3, jumping_knowledge=True)
    encoder = model.network.encoder
    powers = [normalised(GRAPH).matrix_power(power) for power in (1, 2, 3)]
    mixed = sum(gain * power for gain, power in zip(encoder.gain, powers, strict=True))
    close(encoder(model.nodes, messages(GRAPH)), mixed @ encoder.embed(model.nodes))
