import pytest
import torch
from torch.nn import functional

from tests.graphs import (
    all_pairs,
    build,
    close,
    dense,
    messages,
    normalised,
    random_graph,
    randomise,
)

GRAPH = random_graph(20, 50, dimensions=5)
PAIRS = all_pairs(GRAPH)


def encoded(model):
    return model.network.encoder(model.nodes, messages(GRAPH))


def test_sums_of_the_first_embeddings_count_common_neighbours():
    embeddings = build("refined-gae", GRAPH, features=False, hidden=32).network.encoder.embeddings
    a = dense(GRAPH)
    close((a @ embeddings) @ (a @ embeddings).T, a @ a)


def test_the_embeddings_encoder_equals_its_dense_form():
    model = randomise(build("refined-gae", GRAPH, features=False, hidden=8, layers=2))
    h = e = model.network.encoder.embeddings
    for layer in model.network.encoder.layers:
        h = normalised(GRAPH) @ h @ layer.mix.weight + layer.bias + 0.1 * e
    close(encoded(model), h)


def test_the_features_encoder_equals_its_dense_form():
    model = randomise(build("refined-gae", GRAPH, hidden=8, layers=4))
    encoder, a = model.network.encoder, normalised(GRAPH)
    steps = [a @ torch.tensor(GRAPH.features) @ encoder.first.mix.weight + encoder.first.bias]
    for norm, _ in encoder.between:
        steps.append(a @ functional.layer_norm(steps[-1], [8], norm.weight, norm.bias))
    close(encoded(model), torch.stack(steps, dim=2) @ encoder.alpha.softmax(0))


@pytest.mark.parametrize(("residual", "activation"), [(True, "silu"), (False, "gelu")])
def test_the_head_equals_its_formula(residual, activation):
    settings = {"decoder_layers": 3, "decoder_residual": residual, "activation": activation}
    model = randomise(build("refined-gae", GRAPH, hidden=8, **settings))
    head = model.network.decoder.head
    state = products = encoded(model)[PAIRS].prod(1)
    for layer, (norm, *_) in zip(head.layers, head.after, strict=True):
        state = getattr(functional, activation)(norm(layer(state) + residual * products))
    close(torch.tensor(model.scorer(GRAPH)(PAIRS)), head.output(state)[:, 0].detach())


def test_a_step_clips_the_gradient_before_the_optimiser_reads_it():
    model = build("refined-gae", GRAPH, max_gradient_norm=0.01)
    model.make_optimizers()
    model.step(*next(model.batches()))
    moments = torch.cat([state["exp_avg"].flatten() for state in model.optimizer.state.values()])
    assert moments.norm().item() == pytest.approx((1 - 0.9) * 0.01, rel=1e-3)
