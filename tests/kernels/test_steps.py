"""The exact walks of two and three steps, and what is built on them, against dense products."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from lpcli.graph.csr import Csr
from lpcli.kernels.neighbours import common_neighbour_sums
from lpcli.kernels.similar_items import nearest_by_cosine
from lpcli.kernels.steps import three_step_sums, two_step_rows, two_step_sums

SIZE = 20
PAIRS = np.argwhere(np.ones((SIZE, SIZE))).copy()
THROUGH = np.arange(SIZE) / 7  # no walk passes through node 0


def random_matrix(seed, columns=SIZE):
    """Make a directed, weighted matrix whose rows range from empty to dense."""
    random = np.random.RandomState(seed)
    has_entry = random.rand(SIZE, columns) < np.linspace(0, 0.8, SIZE)[:, None]
    return has_entry * random.lognormal(size=has_entry.shape)


def sparse(matrix):
    return Csr.from_scipy(csr_array(matrix))


def test_sums_for_pairs_are_entries_of_the_products():
    first, second, last = map(random_matrix, range(3))
    two = two_step_sums(sparse(first), sparse(last), THROUGH, PAIRS)
    three = three_step_sums(sparse(first), sparse(second), sparse(last), THROUGH, PAIRS, SIZE)
    np.testing.assert_allclose(two, (first * THROUGH @ last.T).ravel(), 1e-5)
    np.testing.assert_allclose(three, (first * THROUGH @ second * THROUGH @ last.T).ravel(), 1e-5)


@pytest.mark.parametrize("most", [1, 3, 100])
def test_three_steps_through_a_hub_are_the_same_alone_as_in_a_list(most):
    """A lone pair is found by intersecting rows, and a list by spreading from its source."""
    size = 3000
    random = np.random.RandomState(0)
    links = (random.rand(size, size) < 0.001) * random.normal(size=(size, size))
    links[:, 0] = links[0, :] = 1
    through = random.rand(size)
    steps = sparse(links), sparse(links), sparse(links.T)
    sources, targets = np.arange(1, 6), np.arange(100)

    sampled = np.zeros((len(sources), size))
    for row, source in enumerate(sources):
        neighbours = np.flatnonzero(links[source])
        followed = neighbours[:: -(-len(neighbours) // most)]
        sampled[row, followed] = links[source, followed] * len(neighbours) / len(followed)
    expected = (sampled * through @ links * through @ links)[:, targets]

    grid = np.stack(np.meshgrid(sources, targets, indexing="ij"), axis=2)
    in_lists = three_step_sums(*steps, through, grid.reshape(-1, 2), most)
    alone = three_step_sums(*steps, through, grid.transpose(1, 0, 2).reshape(-1, 2), most)
    np.testing.assert_allclose(in_lists, expected.ravel(), 1e-4, 1e-4)
    np.testing.assert_allclose(alone, expected.T.ravel(), 1e-4, 1e-4)


def test_common_neighbours_are_walks_of_two_steps_without_weights():
    linked = (random_matrix(0) + random_matrix(0).T > 0) * 1.0
    sums = common_neighbour_sums(*sparse(linked)[:2], PAIRS, THROUGH)
    np.testing.assert_allclose(sums, (linked * THROUGH @ linked).ravel())


def test_rows_hold_each_positive_entry_of_the_product_once():
    links = random_matrix(0)
    rows = Csr(*two_step_rows(sparse(links), THROUGH, np.arange(SIZE)))
    product = links * THROUGH @ links
    assert len(rows.indices) == np.count_nonzero(product)
    np.testing.assert_allclose(rows.to_scipy().toarray(), product, 1e-5)


@pytest.mark.parametrize("largest", [100, 6])
def test_the_nearest_items_have_the_highest_cosines_over_the_smaller_sources(largest):
    matrix = random_matrix(0, columns=12)
    lengths = np.linalg.norm(matrix, axis=0)
    smaller = matrix[np.count_nonzero(matrix, axis=1) <= largest]
    expected = smaller.T @ smaller / np.outer(lengths, lengths) * (1 - np.eye(12))
    nearest, cosines = nearest_by_cosine(
        sparse(matrix.T), sparse(matrix), lengths.astype(np.float32), np.arange(12), 4, largest
    )
    np.testing.assert_allclose(cosines, -np.sort(-expected)[:, :4], 1e-5)
    of_nearest = np.take_along_axis(expected, nearest, axis=1)
    np.testing.assert_allclose(cosines[cosines > 0], of_nearest[cosines > 0], 1e-5)
