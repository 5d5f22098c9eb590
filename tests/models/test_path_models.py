"""LPFormer against PyG's own forward pass, and NBFNet against a loop over edges."""

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.nn.models import LPFormer

from lpcli.kernels.proximity import pagerank_rows
from lpcli.models.pairwise.declarations import LpFormerSettings
from lpcli.models.pairwise.lpformer import attended_nodes
from tests.graphs import all_pairs, build, close, edge_index, random_graph, randomise, to_networkx


def pageranks(graph):
    indptr, indices, values = pagerank_rows(*graph.adjacency, np.arange(graph.num_nodes), 1e-9)
    return torch.sparse_csr_tensor(
        *map(torch.tensor, (indptr, indices.astype(int), values))
    ).to_dense()


def test_the_rows_of_pagerank_are_those_of_networkx():
    graph = random_graph(30, 90)
    expected = nx.pagerank(to_networkx(graph), 0.85, {4: 1}, tol=1e-12, max_iter=1000)
    np.testing.assert_allclose(pageranks(graph)[4], [*expected.values()], atol=1e-6)


def test_lpformer_scores_as_pygs_does_with_its_own_search():
    graph = random_graph(40, 70, dimensions=5)
    model = randomise(
        build("lpformer", graph, hidden=8, tolerance=1e-9, near_threshold=0.02, far_threshold=0.03)
    )
    encoder, ranks, pairs = model.network.encoder, pageranks(graph), all_pairs(graph)
    # PyG's would attend to an end that is close to the other.
    distant = np.maximum(ranks[*pairs.T], ranks[*pairs.T[::-1]]).numpy() < 0.02
    pairs = pairs[distant & ~graph.has_links(pairs) & (graph.degrees[pairs] > 0).all(axis=1)]
    stock = LPFormer(8, 8, 1, ppr_thresholds=[0, 0.02, 0.03]).eval()
    stock.load_state_dict(encoder.network.state_dict())
    with torch.no_grad():
        expected = stock(
            torch.tensor(pairs.T), encoder.embed(model.nodes), edge_index(graph), ranks.to_sparse()
        )
    assert len(pairs) > 200
    close(torch.tensor(model.scorer(graph)(pairs)), expected, 1e-3)


def test_with_thresholds_of_one_lpformer_attends_to_the_common_neighbours_alone():
    graph = random_graph(40, 50)
    pairs = all_pairs(graph)[::29]
    settings = LpFormerSettings(tolerance=1e-9, near_threshold=1, far_threshold=1)
    common, near, far = attended_nodes(graph, pairs, settings)
    assert near.places.size == far.places.size == 0

    network = to_networkx(graph)
    expected = {
        (place, node)
        for place, pair in enumerate(pairs)
        for node in nx.common_neighbors(network, *pair)
    }
    assert expected
    assert set(map(tuple, common.places.T)) == expected
    places, nodes = common.places
    from_each_end = pageranks(graph).numpy()[pairs[places].T, nodes]
    np.testing.assert_allclose(common.pageranks, from_each_end, 1e-5)


@pytest.mark.parametrize("aggregation", ["sum", "pna"])
@pytest.mark.parametrize("size", [(12, 20), (20, 19)], ids=["near pairs", "far pairs too"])
def test_nbfnet_is_the_iteration_of_its_paper(aggregation, size, monkeypatch):
    monkeypatch.setattr("lpcli.models.pairwise.nbfnet._VALUES_AT_ONCE", 100)  # several blocks
    monkeypatch.setattr("lpcli.models.pairwise.nbfnet._MOST_KEPT_VALUES", 400)
    graph = random_graph(*size)
    model, network = (
        build("nbfnet", graph, hidden=4, layers=3, aggregation=aggregation),
        to_networkx(graph),
    )
    decoder = model.network.decoder
    scales = torch.tensor(np.log(graph.degrees + 2), dtype=torch.float32)

    def aggregate(node, sent):
        if aggregation == "sum":
            return [sent.sum(0)]
        scale = scales[node] / scales.mean()
        parts = (
            sent.mean(0),
            sent.amax(0),
            sent.amin(0),
            sent.var(0, correction=0).clamp(min=1e-6).sqrt(),
        )
        return [part * factor for part in parts for factor in (1, scale, 1 / scale)]

    def states_from(source):
        states = boundary = [decoder.query * (node == source) for node in network]
        for step in decoder.steps:
            sent = [
                torch.stack([boundary[v], *(states[u] * step.relation for u in [v, *network[v]])])
                for v in network
            ]
            states = [
                step.norm(step.combine(torch.cat([states[v], *aggregate(v, sent[v])]))).relu()
                + states[v]
                for v in network
            ]
        return states

    states = [states_from(source) for source in network]
    every_pair = all_pairs(graph)
    # With few targets for each source, most states are skipped. One pair is there twice.
    few_pairs = every_pair[[0, *range(0, len(every_pair), 9)]]
    for pairs in every_pair, few_pairs:
        paths = [torch.cat([(states[u][v] + states[v][u]) / 2, decoder.query]) for u, v in pairs]
        expected = decoder.head(torch.stack(paths))
        close(torch.tensor(model.scorer(graph)(pairs)), expected.detach(), 1e-3)

    logits = decoder.train()(None, few_pairs, model.messages(graph))
    parameters = list(decoder.parameters())
    gradients = torch.autograd.grad(logits.sum(), parameters)
    expected_gradients = torch.autograd.grad(expected.sum(), parameters)
    for gradient, expected_gradient in zip(gradients, expected_gradients, strict=True):
        close(gradient, expected_gradient, 1e-2)
