import networkx as nx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lpcli.errors import InputError
from lpcli.kernels.shells import second_shells
from lpcli.models.base import Context
from lpcli.models.pairwise.mplp import estimated_counts, second_shell_sums
from tests.graphs import (
    all_pairs,
    build,
    close,
    dense,
    graph_of,
    messages,
    normalised,
    random_graph,
    randomise,
    small_graphs,
    to_networkx,
)

GRAPH = random_graph(20, 40, dimensions=5)
A, PAIRS = dense(GRAPH), all_pairs(GRAPH)
DEGREES = A.sum(1)
EXACT = {"one_hot_hubs": 20, "signature_size": 21}  # every node has a coordinate of its own


def encode(model):
    return model.network.encoder(model.nodes, messages(GRAPH))


def counts(model):
    return estimated_counts(encode(model), PAIRS, messages(GRAPH))


def dense_counts(weights):
    """The 15 counts, where node w counts `weights[w]`."""
    shell = torch.tensor(nx.floyd_warshall_numpy(to_networkx(GRAPH)) == 2).float()
    walks, far, (u, v) = A @ A - DEGREES.diag(), 1 - A - shell, PAIRS.T

    def shared(first, second):
        return (first * second) @ weights

    columns = [
        *(shared(a[u], b[v]) for a in (A, walks) for b in (A, walks)),
        *(shared(A[end], walks[end]) for end in (u, v)),
        *(DEGREES[u], DEGREES[v]),
        *(shared(a[u], b[v]) for a, b in [(A, shell), (shell, A), (shell, shell)]),
        *(shared(a[end], far[other]) for end, other in [(u, v), (v, u)] for a in (A, shell)),
    ]
    return torch.stack(columns, dim=1)


@pytest.mark.parametrize("one_hot_hubs", [0, 4])
def test_unscaled_signatures_estimate_common_neighbours_without_bias(one_hot_hubs):
    model = build("mplp", GRAPH, scaling="none", signature_size=37, one_hot_hubs=one_hot_hubs)
    model.network.train()  # which draws new signatures for every pass
    with torch.no_grad():
        estimates = torch.stack([counts(model)[:, 0] for _ in range(500)])
    common = (A @ A)[*PAIRS.T]
    assert (estimates[0] - common).abs().max() > 0.5
    assert (estimates.mean(0) - common).abs().max() < 0.2


@pytest.mark.parametrize(("form", "columns"), [("distances", 15), ("walks", 8)])
@pytest.mark.parametrize(("scaling", "power"), [("none", 0), ("ra", -1)])
def test_orthogonal_signatures_give_the_dense_counts(form, columns, scaling, power):
    model = build("mplp", GRAPH, form=form, scaling=scaling, **EXACT)
    close(counts(model), dense_counts((DEGREES + 1) ** power)[:, :columns])


def test_learned_scales_have_the_values_and_gradients_of_the_dense_counts():
    model = randomise(build("mplp", GRAPH, scaling="learned", hidden=4, **EXACT), 0.1)
    encoder = model.network.encoder
    scales = 1 + encoder.scaler(torch.cat([encode(model).vectors, DEGREES[:, None]], dim=1))
    actual, expected = counts(model), dense_counts(scales[:, 0] ** 2)
    close(actual, expected)
    probe, parameters = torch.randn_like(actual), list(encoder.parameters())
    gradients = [torch.autograd.grad((c * probe).mean(), parameters) for c in (actual, expected)]
    close(*gradients)


@pytest.mark.parametrize("settings", [{}, {"jumping_knowledge": False}])
def test_the_node_vectors_mix_the_layers_of_a_linear_gcn(settings):
    model = randomise(build("mplp", GRAPH, **settings))
    encoder, outputs = model.network.encoder, [torch.tensor(GRAPH.features)]
    for layer in encoder.layers:
        outputs.append(normalised(GRAPH) @ outputs[-1] @ layer.mix.weight + layer.bias)
    first, second = (0, 1) if settings else encoder.layer_weights
    close(encode(model).vectors, first * outputs[1] + second * outputs[2])


def test_training_drops_out_features_but_not_whole_nodes():
    def varies(graph, **settings):
        model = build("mplp", graph, **settings)
        encoder = model.network.train().encoder
        return not torch.equal(*(encoder(model.nodes, messages(graph)).vectors for _ in range(2)))

    assert varies(GRAPH)
    assert not varies(GRAPH, feature_dropout=0.0)
    assert not varies(random_graph(20, 40), embeddings=True)


def test_the_product_of_the_ends_passes_through_two_layers():
    model = randomise(build("mplp", GRAPH, hidden=8))
    head, h = model.network.decoder.head, encode(model).vectors
    first, first_norm, _, _, second, second_norm, _, _ = head.from_ends
    ends = second_norm(second(first_norm(first(h[PAIRS].prod(1))).relu())).relu()
    expected = head.output(torch.cat([head.from_counts(counts(model).asinh()), ends], dim=1))
    close(head(counts(model), h, PAIRS), expected[:, 0])


def test_scoring_signatures_depend_on_the_seed_alone():
    first, other, again = (
        build("mplp", GRAPH, Context(seed), one_hot_hubs=0) for seed in (1, 2, 1)
    )
    assert torch.equal(counts(first), counts(again))
    assert not torch.equal(counts(first), counts(other))


@given(small_graphs(), st.integers(2, 8), st.integers(1, 50))
def test_second_shells_in_blocks_skip_only_the_paths_through_hubs(graph, max_degree, at_once):
    a, eye = dense(graph), torch.eye(graph.num_nodes)
    expected = ((a * (a.sum(0) <= max_degree)) @ a > 0) & (a + eye == 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lpcli.models.pairwise.mplp._SHELL_ENTRIES_AT_ONCE", at_once)
        close(second_shell_sums(graph, max_degree, eye), expected.float())


def test_a_hub_neither_fills_a_block_beyond_its_bound_nor_goes_unreported():
    star = graph_of([(0, leaf) for leaf in range(1, 2001)])
    _, found = second_shells(*star.adjacency, 0, 2000, 10_000)
    assert 10_000 <= len(found) < 10_000 + star.num_nodes
    assert build("mplp", star).details["hubs_not_crossed"] == 1


def test_hubs_cannot_take_every_coordinate():
    with pytest.raises(InputError, match="less than signature_size"):
        build("mplp", GRAPH, signature_size=8, one_hot_hubs=8)
