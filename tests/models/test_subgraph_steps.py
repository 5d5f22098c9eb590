"""The fast paths of a subgraph step give what the plain operations give."""

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves

from lpcli.kernels.top_k import highest_rows
from lpcli.models.sparse import constant_product
from lpcli.models.subgraph.dgcnn import _GatherTanh, highest_rows_by_one_sort
from lpcli.models.transfer import packed, unpacked
from tests.graphs import build, close, random_digraph, random_graph, randomise

GRAPH = random_graph(60, 200, dimensions=4)


def first_batch(name, graph=GRAPH):
    return next(iter(build(name, graph).batches()))[0]


@pytest.mark.parametrize("width", [1, 32])
def test_the_fused_convolution_has_torchs_values_and_gradients(width):
    batch = first_batch("seal", random_digraph(60, 300))
    mixed, bias = (
        (5 * torch.randn(len(batch.labels), width)).requires_grad_(),
        torch.randn(width, requires_grad=True),
    )
    fused = _GatherTanh.apply(batch, mixed, bias)
    plain = (constant_product(batch.adjacency, batch.transpose, mixed) + bias).tanh()
    close(fused, plain, 1e-5)
    pull = torch.randn_like(plain)
    close(*(torch.autograd.grad(each, [mixed, bias], pull) for each in (fused, plain)), 1e-3)


def test_sortpool_keeps_the_same_rows_on_any_device():
    batch = first_batch("seal")
    keys = torch.randint(-3, 3, (len(batch.labels),)) / 2
    assert (
        highest_rows(keys.numpy(), batch.starts.numpy(), batch.k).tolist()
        == highest_rows_by_one_sort(keys, batch).tolist()
    )


def test_attention_among_few_tokens_equals_that_among_many(monkeypatch):
    score = randomise(build("sieg", GRAPH, blocks=2)).scorer(GRAPH)
    expected = score(GRAPH.links)
    monkeypatch.setattr("lpcli.models.subgraph.transformer._FEW_TOKENS", 0)
    np.testing.assert_allclose(score(GRAPH.links), expected, atol=1e-4)


def test_a_batch_survives_being_sent_in_one_piece():
    tensors = [leaf for leaf in tree_leaves(first_batch("sieg")) if torch.is_tensor(leaf)]
    whole, starts = packed(tensors, is_pinned=False)
    assert len(tensors) > 10
    assert all(
        torch.equal(unpacked(whole, *each), each[1]) for each in zip(starts, tensors, strict=True)
    )
