"""What the models make of direction and weights, against dense formulas and PyG."""

from dataclasses import replace
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.nn import GCNConv

from lpcli.features.group import PairBlock
from lpcli.features.groups.direction import DirectionFeatures
from lpcli.features.groups.weights import WeightFeatures
from lpcli.features.inputs import FeatureInputs
from lpcli.kernels.subgraphs import SubgraphExtractor
from lpcli.models.base import Context
from lpcli.models.registry import MODELS
from lpcli.models.sparse import constant_product
from lpcli.models.subgraph.batch import SubgraphBatch
from lpcli.models.viewed import ViewedModel
from tests.graphs import build, close, messages, random_digraph, randomise, weight_matrix

DIGRAPH = random_digraph(20, 70, dimensions=5)
PAIRS = np.array(list(permutations(range(20), 2)))
VIEWS = {
    "directed": DIGRAPH.view(direction=True),
    "weighted": DIGRAPH.view(weights=True),
    "both": DIGRAPH,
}


def pagerank(matrix):
    """[from, at]. A walk ends at a node that no link leaves."""
    steps = matrix / np.maximum(matrix.sum(1, keepdims=True), 1e-30)
    return 0.15 * np.linalg.inv(np.eye(len(matrix)) - 0.85 * steps)


@pytest.mark.parametrize("view", VIEWS)
def test_the_heuristics_are_their_dense_formulas(view):
    graph = VIEWS[view]
    a = weight_matrix(graph)
    squares = (a**2).sum(1)[:, None] + (a**2).sum(0)
    expected = {
        "cn": a @ a,
        "aa": a / np.log(np.maximum((a + a.T > 0).sum(1), 2)) @ a,
        "ra": a / np.maximum(a.sum(1), 1e-30) @ a,
        "jaccard": a @ a / np.maximum(squares - a @ a, 1e-30),
        "pa": np.outer(a.sum(1), a.sum(0)),
        "katz": np.linalg.inv(np.eye(20) - 0.005 * a),
        "ppr": pagerank(a) + pagerank(a.T).T,
    }
    for name, matrix in expected.items():
        scores = build(name, graph).scorer(graph)(PAIRS)
        np.testing.assert_allclose(scores, matrix[*PAIRS.T], 1e-4, 1e-7, err_msg=name)


def test_stacks_directed_walks_are_products_of_the_matrix_and_its_transpose():
    graph = VIEWS["directed"]
    group = DirectionFeatures(FeatureInputs(graph, np.ones((20, 1), np.float32)))
    found, a = group.columns(PairBlock(PAIRS, PAIRS)), weight_matrix(graph)
    steps, damping = {"out": a, "in": a.T}, np.diag(graph.degrees**-0.5)
    np.testing.assert_array_equal(found["reverse_link"], a.T[*PAIRS.T])
    for first, last in product(steps, repeat=2):
        expected = steps[first] @ steps[last]
        np.testing.assert_allclose(found[f"walks_{first}_{last}"], expected[*PAIRS.T])
        for second in steps:
            expected = steps[first] @ damping @ steps[second] @ damping @ steps[last]
            name = f"damped_walks_{first}_{second}_{last}"
            np.testing.assert_allclose(found[name], expected[*PAIRS.T])


def test_stacks_weighted_features_do_not_depend_on_the_unit():
    graph, signals = VIEWS["weighted"], np.random.RandomState(0).randn(20, 8).astype(np.float32)
    found, in_cents = (
        WeightFeatures(FeatureInputs(scaled, signals)).columns(PairBlock(PAIRS, PAIRS))
        for scaled in (graph, replace(graph, weights=128 * graph.weights))
    )
    a = weight_matrix(graph)
    np.testing.assert_allclose(found["weighted_walks_2"], (a @ a)[*PAIRS.T], 1e-5)
    np.testing.assert_equal(found, in_cents)


def test_a_weighted_gcn_layer_is_pygs():
    graph = VIEWS["weighted"]
    layer = randomise(build("gcn", graph, encoder="none")).network.encoder.layers[0]
    stock, x = GCNConv(*layer.mix.weight.shape), torch.tensor(graph.features)
    stock.lin.weight.data, stock.bias.data = layer.mix.weight.T, layer.bias
    a = torch.tensor(weight_matrix(graph), dtype=torch.float32)
    close(layer(x, messages(graph)), stock(x, a.nonzero().T, a[a > 0]))


@pytest.mark.parametrize("layers", [1, 2])
def test_digae_and_its_gradients_are_the_dense_formulas(layers):
    model = build("digae", DIGRAPH, layers=layers, alpha=0.2, beta=0.8)
    a = torch.tensor(weight_matrix(DIGRAPH) + np.eye(20), dtype=torch.float32)
    from_targets, from_sources = (
        m.sum(1)[:, None] ** -0.2 * m * m.sum(0) ** -0.8 for m in (a, a.T)
    )

    def encode(branch, matrices):
        vectors = torch.tensor(DIGRAPH.features)
        for depth, (layer, matrix) in enumerate(
            zip(branch.layers, matrices[-layers:], strict=True)
        ):
            vectors = matrix @ ((vectors.relu() if depth else vectors) @ layer.weight + layer.bias)
        return vectors

    encoder = model.network.encoder
    sources = encode(encoder.sources, [from_sources, from_targets])
    expected = (sources @ encode(encoder.targets, [from_targets, from_sources]).T)[*PAIRS.T]
    actual = model.network.decoder(
        encoder(model.nodes, messages(DIGRAPH)), PAIRS, messages(DIGRAPH)
    )
    close(actual, expected)
    close(
        *(
            torch.autograd.grad(s.square().mean(), [*encoder.parameters()])
            for s in (actual, expected)
        )
    )


def test_messages_in_a_directed_subgraph_follow_the_links_without_the_targets_own():
    graph = VIEWS["directed"]
    oracle = nx.DiGraph(graph.links.tolist())
    two_way = graph.links[graph.has_links(graph.links[:, ::-1])][0]
    for pair in (graph.links[0], two_way, PAIRS[100]):
        simple = SubgraphExtractor(*graph.adjacency, 1, None, 0)(pair[None])
        a = nx.to_numpy_array(oracle, simple.nodes.tolist())
        a[:2, :2] = 0
        a += np.eye(len(a))
        expected = torch.tensor(a / np.sqrt(np.outer(a.sum(1), a.sum(0))), dtype=torch.float32).T
        batch = SubgraphBatch.from_subgraphs(
            simple.directed(*graph.outgoing[:2]), 10, None, torch.device("cpu")
        )
        rows = torch.eye(len(a), requires_grad=True)
        close(gathered := constant_product(batch.adjacency, batch.transpose, rows), expected)
        close(torch.autograd.grad(gathered.trace(), rows)[0], expected.T)


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        *(
            (name, {})
            for name in MODELS
            if name != "stack" and MODELS[name].needs not in ("time", "relations")
        ),
        ("sage", {"aggregation": "max", "encoder": "linear"}),
    ],
)
def test_a_model_uses_exactly_what_it_does_not_say_that_it_ignores(name, overrides):
    declaration = MODELS[name]
    model = ViewedModel(declaration, declaration.resolve("", overrides), DIGRAPH, Context())
    if name != "mf" and hasattr(model._model, "network"):
        randomise(model._model)
    if declaration.library is None:
        model.fit(lambda scorer: 0.5, DIGRAPH)
    scores, ignored = model.scorer(DIGRAPH)(PAIRS), model.details.get("ignored", "")
    others = {
        "direction": DIGRAPH.reversed,
        "weights": replace(DIGRAPH, weights=DIGRAPH.weights[::-1]),
    }
    for changed, graph in others.items():
        assert np.allclose(model.scorer(graph)(PAIRS), scores, atol=1e-9) == (changed in ignored)
