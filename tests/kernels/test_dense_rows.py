"""The kernels on dense rows, against NumPy: dot products of pairs, and each row's best scores."""

import numpy as np
import pytest
from numpy.random import RandomState
from scipy.sparse import csr_array

from lpcli.graph.csr import Csr
from lpcli.kernels.top_k import highest_of_rows
from lpcli.kernels.vectors import (
    banded_dots,
    dense_product,
    nearest_neighbour_dots,
    pair_dots,
    sparse_pair_dots,
)


@pytest.mark.parametrize("num_columns", [1, 5, 6, 39, 64, 80, 1003, 3000])
@pytest.mark.parametrize("count", [0, 1, 5, 60, 1500])
def test_the_highest_of_each_row_are_those_of_a_stable_sort(num_columns, count):
    random = RandomState(num_columns)
    rows = [
        random.randn(num_columns),
        random.randint(4, size=num_columns),
        np.zeros(num_columns),
        random.choice([0.0, -0.0, 1e-45, -1e-45, np.inf], num_columns),
        random.lognormal(sigma=9, size=num_columns),
        np.arange(num_columns),
        -np.arange(num_columns),
        np.where(random.rand(num_columns) < 0.97, -np.inf, random.randn(num_columns)),
    ]
    scores = np.array(rows, np.float32)
    expected = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    columns, best = highest_of_rows(scores, count)
    found = expected.shape[1]
    np.testing.assert_array_equal(columns[:, :found], expected)
    np.testing.assert_array_equal(best[:, :found], np.take_along_axis(scores, expected, axis=1))
    assert best.shape == (len(rows), count)
    assert np.isneginf(best[:, found:]).all()


@pytest.mark.parametrize("width", [1, 3, 70])
def test_dot_products_are_exact_on_small_whole_numbers(width):
    random = RandomState(width)
    first, second = random.randint(-5, 6, (2, 9, width)).astype(np.float32)
    pairs = random.randint(9, size=(40, 2))
    terms = first[pairs[:, 0]] * second[pairs[:, 1]]
    np.testing.assert_array_equal(pair_dots(first, second, pairs), terms.sum(axis=1))

    ends = np.array([0, width // 2, width])
    partial_sums = [terms[:, :end].sum(axis=1) for end in ends]
    np.testing.assert_array_equal(banded_dots(first, second, pairs, ends), partial_sums)

    # The neighbours of node v are the nodes before it.
    indptr = np.append(0, np.cumsum(np.arange(9)))
    indices = np.concatenate([np.arange(node, dtype=np.int32) for node in range(9)])
    largest = [max(first[:v] @ first[u], default=np.nan) for u, v in pairs]
    np.testing.assert_array_equal(nearest_neighbour_dots(indptr, indices, first, pairs, 9), largest)


@pytest.mark.parametrize("seed", range(3))
def test_products_of_sparse_rows_are_those_of_the_dense_ones(seed):
    random = RandomState(seed)
    dense = random.randint(-5, 6, (9, 30)) * (random.rand(9, 30) < 0.3)
    dense[0] = 0
    rows = Csr.from_scipy(csr_array(dense))
    products = dense @ dense.T

    pairs = np.column_stack([random.randint(9, size=20).repeat(2), random.randint(9, size=40)])
    np.testing.assert_array_equal(sparse_pair_dots(rows, 30, pairs), products[*pairs.T])
    chosen = np.array([4, 0, 4, 8])
    transposed = Csr.from_scipy(csr_array(dense.T))
    np.testing.assert_array_equal(dense_product(rows, transposed, chosen, 9), products[chosen])
