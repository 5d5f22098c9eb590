"""The CPU kernels that replace torch's operations in training give exactly torch's numbers.

Reference results repeat only as long as that is so, because training magnifies any rounding.
"""

import numpy as np
import pytest
import torch

from lpcli.models.dropout import Dropout
from lpcli.models.node.pair_vectors import ends, pair_dots, pair_products
from lpcli.models.subgraph.linear import Linear


def result_and_gradient(function, values):
    """Apply a function and backpropagate a fixed, uneven gradient through it."""
    values = values.clone().requires_grad_()
    result = function(values)
    (result * torch.linspace(-1, 2, result.numel()).view_as(result)).sum().backward()
    return result.detach(), values.grad


@pytest.mark.parametrize("share", [0.1, 0.5, 0.7])
@pytest.mark.parametrize("shape", [(312, 16), (101, 67), (3, 50, 99)])
@pytest.mark.parametrize("earlier_draws", [0, 1, 623, 624])
def test_dropout_takes_its_mask_from_torchs_generator(share, shape, earlier_draws):
    def plain_dropout(values):
        is_kept = torch.rand(shape, dtype=torch.float64) < 1 - share
        return values * (is_kept / (1 - share))

    values = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    outcomes = []
    for dropout in Dropout(share), plain_dropout:
        torch.manual_seed(earlier_draws)
        torch.rand(earlier_draws)  # each takes one of the generator's 624 words
        result, gradient = result_and_gradient(dropout, values)
        later_draws = torch.rand(700)
        outcomes.append([result, gradient, later_draws])
    for ours, plain in zip(*outcomes, strict=True):
        assert torch.equal(ours, plain)


def test_dropout_of_everything_gives_zeros():
    assert not Dropout(1.0)(torch.ones(100, 100)).any()


@pytest.mark.parametrize("shape", [(30, 17), (30, 3, 5)])
@pytest.mark.parametrize("num_pairs", [0, 200])
def test_pair_products_give_torchs_values_and_gradients(shape, num_pairs):
    vectors = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    pairs = np.random.default_rng(0).integers(30, size=(num_pairs, 2))

    def used_twice(multiply):
        return lambda vectors: torch.cat([multiply(vectors), vectors**2])

    ours = result_and_gradient(used_twice(lambda each: pair_products(each, pairs)), vectors)
    torchs = result_and_gradient(used_twice(lambda each: torch.mul(*ends(each, pairs))), vectors)
    assert torch.equal(ours[0], torchs[0])
    assert torch.equal(ours[1], torchs[1])


@pytest.mark.parametrize("num_pairs", [0, 200, 4097])
def test_pair_dots_give_torchs_values_and_gradients(num_pairs):
    vectors = torch.randn((30, 70), generator=torch.Generator().manual_seed(0))
    pairs = np.random.default_rng(0).integers(30, size=(num_pairs, 2))
    ours = result_and_gradient(lambda each: pair_dots(each, pairs), vectors)
    torchs = result_and_gradient(lambda each: torch.mul(*ends(each, pairs)).sum(1), vectors)
    assert torch.equal(ours[0], torchs[0])
    assert torch.equal(ours[1], torchs[1])


def test_a_pair_whose_node_has_no_vector_is_refused():
    with pytest.raises(IndexError, match="node 4"):
        pair_products(torch.ones(4, 2), np.array([[0, 4]]))


@pytest.mark.parametrize("shape", [(700, 3, 64), (5, 64)], ids=["large", "small"])
def test_the_subgraph_models_linear_layer_scores_as_torchs_and_trains_exactly_as_it(shape):
    torch.manual_seed(0)
    layer = Linear(64, 96)
    inputs = torch.randn(shape)
    expected = torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    assert torch.equal(layer(inputs), expected)
    with torch.no_grad():
        torch.testing.assert_close(layer(inputs), expected)
