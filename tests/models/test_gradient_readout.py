import pytest
import torch

from lpcli.errors import InputError
from tests.graphs import all_pairs, build, close, dense, messages, random_graph, randomise

GRAPH = random_graph(20, 20, dimensions=5)
PAIRS = all_pairs(GRAPH)


@pytest.mark.parametrize("graph", [GRAPH, GRAPH.without([0, 3, 7])], ids=["whole", "masked"])
def test_the_readout_equals_its_dense_form_on_the_graph_that_carries_the_messages(graph):
    model = randomise(build("graff-lp", GRAPH, decoder="gradient", hidden=6))
    degrees = dense(graph).sum(1)
    assert degrees.min() == 0
    incidence = torch.eye(20)[PAIRS[:, 1]] - torch.eye(20)[PAIRS[:, 0]]
    z = model.network.encoder(model.nodes, messages(graph))
    gradients = incidence @ torch.diag(1 / (degrees.sqrt() + 1)) @ z
    expected = model.network.decoder.head(gradients**2).detach()
    close(torch.tensor(model.scorer(graph)(PAIRS)), expected)


def test_other_models_refuse_the_readout():
    with pytest.raises(InputError, match="decoder"):
        build("gcn", GRAPH, decoder="gradient")
