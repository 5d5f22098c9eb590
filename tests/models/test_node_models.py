import numpy as np
import pytest
import torch
from torch.func import functional_call
from torch_geometric.nn import GATConv, GCNConv, GINConv, SAGEConv

from lpcli.errors import RunError
from lpcli.graph.graph import Graph
from lpcli.models.features import FeatureLinear, NodeFeatures, as_dense
from lpcli.models.node.layers import AgdnLayer, GatLayer, GcnLayer, GinLayer, SageLayer
from lpcli.models.sparse import product
from tests.graphs import (
    all_pairs,
    as_set,
    build,
    close,
    dense,
    edge_index,
    graph_of,
    messages,
    normalised,
    random_graph,
    randomise,
)

GRAPH = random_graph(30, 40, dimensions=5)  # sparse enough to have isolated nodes
FEATURES = torch.tensor(GRAPH.features)


def assert_same_function(ours, theirs, inputs):
    """Equal outputs, and equal gradients with respect to `inputs`."""
    first, second = ours(), theirs()
    close(first, second)
    weights = torch.randn_like(first)
    close(torch.autograd.grad(first, inputs, weights), torch.autograd.grad(second, inputs, weights))


def pyg_twin(kind):
    """A layer, and PyG's with the same weights."""
    torch.manual_seed(0)
    if kind in ("mean", "max"):
        ours, theirs = SageLayer(5, 8, kind, normalise=True), SAGEConv(5, 8, kind, normalize=True)
        theirs.lin_l.weight.data, theirs.lin_r.weight.data = (
            ours.neighbours.weight.T,
            ours.own.weight.T,
        )
        theirs.lin_l.bias.data = ours.own.bias
    elif kind == "gin":
        ours = GinLayer(5, 8)
        ours.epsilon.data.fill_(0.3)
        theirs = GINConv(torch.nn.Identity(), eps=0.3)
        return ours, lambda x, edges: ours.second((ours.mix(theirs(x, edges)) + ours.bias).relu())
    else:
        ours, theirs = (
            (GcnLayer(5, 8), GCNConv(5, 8)) if kind == "gcn" else (GatLayer(5, 8), GATConv(5, 8))
        )
        theirs.lin.weight.data = ours.mix.weight.T
        if kind == "gat":
            theirs.att_src.data, theirs.att_dst.data = ours.attention.view(2, 1, 1, 8)
    return ours, theirs


@pytest.mark.parametrize("kind", ["gcn", "gat", "gin", "mean", "max"])
def test_a_layer_equals_pygs(kind):
    assert GRAPH.degrees.min() == 0
    (ours, theirs), x = pyg_twin(kind), FEATURES.clone().requires_grad_()
    assert_same_function(
        lambda: ours(x, messages(GRAPH)), lambda: theirs(x, edge_index(GRAPH)), [x]
    )


@pytest.mark.parametrize("name", ["gcn", "sage", "gat", "gin", "agdn", "graff-lp"])
def test_automorphic_nodes_with_equal_features_get_equal_vectors(name):
    graph = graph_of("0-1 1-2 2-3 3-4", features=np.ones((5, 3), np.float32))
    graph.features[2] = -1
    model = randomise(build(name, graph))
    vectors = model.network.encoder(model.nodes, messages(graph))
    close(vectors, vectors.flip(0))
    assert not torch.allclose(vectors[0], vectors[1])


@pytest.mark.parametrize("self_loops", [True, False])
@pytest.mark.parametrize("linear", [True, False])
def test_graff_steps_equal_the_dense_formula(self_loops, linear):
    model = build(
        "graff-lp", GRAPH, hidden=6, layers=3, step_size=0.4, self_loops=self_loops, linear=linear
    )
    flow = model.network.encoder
    [step] = flow.steps

    def dense_formula():
        upper = torch.zeros(6, 6).index_put(tuple(torch.triu_indices(6, 6, 1)), step.off_diagonal)
        s = upper + upper.T
        w = s + torch.diag(step.diagonal_scale * s.abs().sum(1) + step.diagonal_shift)
        h = h0 = FEATURES @ flow.encoder[0].weight
        for _ in range(3):
            change = (
                normalised(GRAPH, self_loops) @ h @ w
                - h @ torch.diag(step.damping)
                - step.source * h0
            )
            h = h + 0.4 * (change if linear else change.relu())
        return h

    assert_same_function(
        lambda: flow(FEATURES, messages(GRAPH)), dense_formula, [*flow.parameters()]
    )


def test_graff_shares_symmetric_weights_unless_a_variant_says_otherwise():
    def size(**overrides):
        return build("graff-lp", GRAPH, **overrides).count_parameters()

    assert size(layers=1) == size(layers=9) < size(layers=9, shared_weights=False)
    for symmetric in (True, False):
        w = build("graff-lp", GRAPH, symmetric=symmetric).network.encoder.steps[0].mixing_matrix()
        assert torch.equal(w, w.T) == symmetric


def test_agdn_equals_its_dense_form_and_sees_exactly_that_far():
    path, layer = graph_of("0-1 1-2 2-3 3-4 4-5"), AgdnLayer(5, 8, hops=3, attention_dropout=0)
    x = torch.randn(6, 5, requires_grad=True)
    mixed = layer.mix(x)
    attention = product(layer.attention_matrix(mixed, messages(path)), torch.eye(6))
    hops = torch.stack([attention.matrix_power(k) @ mixed + layer.hop_vectors[k] for k in range(4)])
    logits = hops[0] @ layer.hop_attention[0] + hops @ layer.hop_attention[1]
    weights = torch.nn.functional.leaky_relu(logits, 0.2).softmax(0)
    close(layer.aggregate(mixed, messages(path)), (weights[..., None] * hops).sum(0))
    [gradient] = torch.autograd.grad(layer(x, messages(path))[0].sum(), x)
    assert (gradient.abs().sum(1) > 0).tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize(("settings", "summed"), [({}, 1), ({"link_totals": "receiver"}, 2)])
def test_disenlink_equals_its_dense_form_and_by_default_divides_by_the_senders_total(
    settings, summed
):
    model = randomise(build("disenlink", GRAPH, factors=3, **settings), deviation=0.05)
    pairs, network = all_pairs(GRAPH), model.network

    def dense_form():
        z = torch.stack(network.encoder.factor_vectors(FEATURES))
        similarity = z @ z.transpose(1, 2)
        shares = similarity.softmax(0)
        weights = shares * (shares == shares.max(0).values) * dense(GRAPH)  # [k, to, from]
        h = 0.6 * z + 0.4 * weights / weights.sum(summed, keepdim=True).clamp(min=1e-9) @ z
        return (similarity.clamp(max=10).exp() * (h @ h.transpose(1, 2))).sum(0)[*pairs.T]

    def sparse_form():
        return network.decoder(network.encoder(FEATURES, messages(GRAPH)), pairs, None).double()

    sparse, full = sparse_form(), dense_form().double()
    close(sparse, full, 1e-3)
    weight = network.encoder.first.weight
    gradients = [torch.autograd.grad(logits.mean(), weight) for logits in (sparse, full)]
    close(*gradients, 1e-3)


def test_ps2_mixes_depths_while_searching_and_then_picks_one():
    decoder, products = build("ps2", GRAPH).decoder, torch.randn(7, 9, 32)
    assert decoder.selection_weights(products)[..., 0].sort().values.tolist() == [[0] * 8 + [1]] * 7
    decoder.searching = True
    assert decoder.selection_weights(products).min() > 0


@pytest.mark.parametrize(("settings", "length"), [({}, 1), ({"max_gradient_norm": None}, 5)])
def test_ps2_clips_the_gradients_of_its_network_and_of_its_selector_apart(settings, length):
    model = build("ps2", GRAPH, **settings)
    model.make_optimizers()
    for parameter in model.network.parameters():
        parameter.grad = torch.zeros_like(parameter)
    for optimizer in (model.optimizer, model.selector_optimizer):
        first, *_, last = optimizer.param_groups[0]["params"]
        first.grad.view(-1)[0], last.grad.view(-1)[0] = 3, 4
    for optimizer in (model.optimizer, model.selector_optimizer):
        optimizer.step()
        first, *_, last = optimizer.param_groups[0]["params"]
        assert [first.grad.sum(), last.grad.sum()] == pytest.approx(
            [0.6 * length, 0.8 * length], 1e-4
        )


def test_ps2s_dropout_reaches_its_head():
    head, products = build("ps2", GRAPH).decoder.head.train(), torch.ones(50, 32)
    assert len(head(products).unique()) > 40


def test_ps2s_selector_gradient_is_that_of_the_unrolled_step(monkeypatch):
    # Through linear layers in double precision, the exact second derivative is at hand.
    monkeypatch.setattr("lpcli.models.node.layers.symmetric_product", lambda _, vectors: vectors)
    monkeypatch.setattr("lpcli.models.node.ps2._PROBE_LENGTH", 1e-7)
    model = build("ps2", GRAPH, lr=0.5, temperature=1.0, selector_hidden=8)
    network, model.decoder.searching = model.network.double(), True
    training, held_out = (
        (batch._replace(nodes=FEATURES.double()), labels.double())
        for batch, labels in (next(model.batches()), next(model.batches()))
    )
    weights = {name: w for name, w in network.named_parameters() if "selector" not in name}
    loss = model.loss(network(training[0]), training[1])
    slopes = torch.autograd.grad(loss, [*weights.values()], create_graph=True)
    ahead = {
        name: w - 0.5 * slope for (name, w), slope in zip(weights.items(), slopes, strict=True)
    }
    unrolled = model.loss(functional_call(network, ahead, (held_out[0],)), held_out[1])
    expected = torch.autograd.grad(unrolled, [*model.decoder.selector.parameters()])
    close(model.selector_gradients(training, held_out), list(expected), 1e-8)


def test_the_mlp_ignores_the_links_and_mf_ignores_the_features():
    pairs, other = all_pairs(GRAPH), random_graph(30, 90, seed=1, dimensions=5)
    mlp = build("mlp", GRAPH)
    np.testing.assert_array_equal(
        mlp.scorer(GRAPH)(pairs), mlp.scorer(GRAPH.on_same_nodes(other.links))(pairs)
    )
    graphs = GRAPH, Graph.from_rows(30, GRAPH.links, other.features)
    np.testing.assert_array_equal(*(build("mf", graph).scorer(graph)(pairs) for graph in graphs))


def test_the_mlp_over_heuristics_ties_all_pairs_without_a_common_neighbour():
    pairs = all_pairs(GRAPH)
    scores = build("mlp", GRAPH, inputs="heuristics").scorer(GRAPH)(pairs)
    shares_none = (dense(GRAPH) @ dense(GRAPH))[*pairs.T].numpy() == 0
    assert np.array_equal(np.isclose(scores, scores[shares_none][0], atol=1e-6), shares_none)


@pytest.mark.parametrize("name", ["gcn", "sage", "gat", "graff-lp", "disenlink", "ncn", "surel"])
def test_by_default_a_steps_links_carry_no_messages(name):
    batches = list(build(name, GRAPH, batch_size=5).batches())
    assert len(batches) > 1
    for batch, labels in batches:
        targets, negatives = (as_set(batch.pairs[labels.numpy() == label]) for label in (1, 0))
        assert as_set(batch.messages.graph.links) == as_set(GRAPH.links) - targets
        assert not negatives & as_set(GRAPH.links)
    assert next(build(name, GRAPH, masking=False).batches())[0].messages.graph is GRAPH


def test_sparse_and_dense_features_are_encoded_alike():
    matrix = (np.random.RandomState(0).rand(20, 300) < 0.01).astype(np.float32)
    nodes, layer = np.array([3, 3, 19, 0]), FeatureLinear(300, 4)
    rows = NodeFeatures(matrix).rows(nodes, torch.device("cpu"))
    assert not torch.is_tensor(rows)
    assert_same_function(
        lambda: layer(rows), lambda: layer(torch.tensor(matrix[nodes])), [layer.weight]
    )


@pytest.mark.parametrize("density", [0.01, 0.1, 0.5])
def test_the_rows_of_all_nodes_are_encoded_as_the_dense_matrix_is(density):
    random = np.random.RandomState(0)
    matrix = (random.randn(20, 300) * (random.rand(20, 300) < density)).astype(np.float32)
    matrix[[0, 7, 19]] = 0  # nodes without a word
    matrix[:, [0, 299]] = 0  # words that no node has
    rows = NodeFeatures(matrix).all_rows(torch.device("cpu"))
    assert torch.is_tensor(rows) == (density == 0.5)
    assert np.array_equal(as_dense(rows, 300), matrix)
    layer = FeatureLinear(300, 4)
    assert_same_function(lambda: layer(rows), lambda: layer(torch.tensor(matrix)), [layer.weight])


def test_a_feature_that_dropout_removes_gets_no_gradient():
    matrix = (np.random.RandomState(0).rand(30, 40) < 0.1).astype(np.float32)
    layer = FeatureLinear(40, 40, dropout=0.5, bias=False)
    torch.nn.init.eye_(layer.weight)
    torch.manual_seed(0)
    # With the identity as its weights, the layer gives the features after their dropout.
    dropped = layer(NodeFeatures(matrix).all_rows(torch.device("cpu")))
    assert 0 < dropped.count_nonzero() < np.count_nonzero(matrix)
    upstream = torch.randn(30, 40)
    dropped.backward(upstream)
    torch.testing.assert_close(layer.weight.grad, dropped.detach().T @ upstream)


def test_training_stops_when_patience_ends_and_returns_to_the_best_epoch():
    model, pairs, seen = build("gcn", GRAPH, patience=3), all_pairs(GRAPH), []

    def validate(scorer):
        seen.append(scorer(pairs))
        return [0.5, 0.7, 0.6, 0.7, 0.65, 0.99][len(seen) - 1]

    training = model.fit(validate)
    assert (len(training.history), training.best_epoch) == (5, 2)
    np.testing.assert_array_equal(model.scorer(GRAPH)(pairs), seen[1])
    assert not np.array_equal(seen[1], seen[-1])


def test_a_diverging_loss_fails_the_run():
    with pytest.raises(RunError, match="not finite"):
        build("gcn", GRAPH, lr=1e30).fit(lambda scorer: 0.5)
