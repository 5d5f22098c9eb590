"""A batch that is padded for a recorded step gives what the plain batch gives."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array
from torch.utils._pytree import tree_leaves

from lpcli.graph.graph import Graph
from lpcli.kernels.padding import with_stored_zeros
from lpcli.models.rows import take_rows
from lpcli.models.subgraph.dgcnn import highest_rows_by_one_sort
from tests.graphs import build, close, random_digraph, random_graph, randomise

PLAIN = random_graph(300, 700)
WORDS = random_array((300, 500), density=0.01, rng=0, dtype=np.float32).toarray()
GRAPHS = {
    "no features": PLAIN,
    "dense features": random_graph(300, 700, dimensions=4),
    "sparse features": Graph.from_rows(300, PLAIN.links, WORDS),
    "directed": random_digraph(300, 900, dimensions=4),
}
MODELS = {
    "seal": ("seal", {}),
    "ngnn": ("ngnn", {}),
    "sieg": ("sieg", {}),
    "sieg with neighbour features": ("sieg", {"neighbour_features": True}),
    "sieg without a transformer": ("sieg", {"transformer": "none"}),
}


def sort_pool_as_on_a_gpu(rows, keys, batch):
    return take_rows(rows, highest_rows_by_one_sort(keys, batch))


def logits_and_gradients(network, batch):
    logits = network(batch)
    loss = logits @ torch.linspace(-1, 1, len(logits))
    return logits, torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
@pytest.mark.parametrize(("name", "settings"), MODELS.values(), ids=MODELS)
def test_padding_changes_no_logit_and_no_gradient(name, settings, graph, monkeypatch):
    model = randomise(build(name, graph, batch_size=21, **settings), 0.1)
    batch, _ = next(iter(model.batches()))
    expected = logits_and_gradients(model.network, batch)

    for module in ("dgcnn", "sieg"):
        monkeypatch.setattr(f"lpcli.models.subgraph.{module}.sort_pool", sort_pool_as_on_a_gpu)
    close(logits_and_gradients(model.network, model.pad_batch(batch)), expected)


@pytest.mark.parametrize("name", ["seal", "sieg"])
def test_the_padded_batches_of_an_epoch_have_few_shapes(name):
    model = build(name, GRAPHS["sparse features"], batch_size=50)

    def shape_of(batch):
        return tuple(getattr(leaf, "shape", leaf) for leaf in tree_leaves(batch))

    batches = [batch for batch, _ in model.batches()]
    assert len({shape_of(batch) for batch in batches}) == len(batches) == 28
    assert len({shape_of(model.pad_batch(batch)) for batch in batches}) <= 4


@given(st.integers(1, 20), st.integers(0, 20), st.integers(0, 100), st.integers(0, 1000))
def test_stored_zeros_leave_a_matrix_as_it_is_and_are_spread_over_its_rows(
    num_rows, added_rows, num_zeros, seed
):
    matrix = random_array((num_rows, 10), density=0.3, rng=seed, dtype=np.float32, format="csr")
    all_rows = num_rows + added_rows
    indptr, indices, values = with_stored_zeros(
        matrix.indptr, matrix.indices, matrix.data, all_rows, matrix.nnz + num_zeros
    )
    assert indptr[-1] == len(indices) == matrix.nnz + num_zeros

    added_entries = np.diff(indptr) - np.pad(np.diff(matrix.indptr), (0, added_rows))
    assert np.ptp(added_entries) <= 1
    padded = csr_array((values, indices, indptr), shape=(all_rows, 10)).toarray()
    np.testing.assert_array_equal(padded, np.pad(matrix.toarray(), [(0, added_rows), (0, 0)]))
