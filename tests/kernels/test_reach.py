"""Every column of `reach`, against dense algebra on graphs that are within its budgets."""

from functools import cache

import numpy as np
import pytest
from scipy.sparse import csr_array

from lpcli.graph.csr import Csr
from lpcli.kernels.reach import reach
from lpcli.kernels.reach_walks import LEVELS, empty_walks

COLUMNS = [f"{level}_{channel}" for level, channels in LEVELS.items() for channel in channels]
KINDS = ["weighted", "bipartite", "unweighted"]
SIZE = 70
FIRST_SIDE = 32
NUM_SIMILAR = 6
NUM_LOOK_ALIKES = 40  # so many that some have a negative cosine


def random_links(kind):
    """Make a dense symmetric matrix. Node 0 has no link, and node 1 has a single one."""
    random = np.random.RandomState(0)
    links = np.triu(random.rand(SIZE, SIZE) < (0.2 if kind == "bipartite" else 0.1), 1) * 1.0
    links[:2] = 0
    links[1, -1] = 1
    if kind == "bipartite":
        links[:FIRST_SIDE, :FIRST_SIDE] = 0
        links[FIRST_SIDE:, FIRST_SIDE:] = 0
    if kind != "unweighted":
        links *= random.lognormal(sigma=0.5, size=links.shape)
    return links + links.T


def cosines_between(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, 0)
    return cosines


def ranks_in_rows(matrix):
    """Rank the entries of each row from 0, the highest first."""
    return np.argsort(np.argsort(-matrix, axis=1, kind="stable"), axis=1)


def similarities(links):
    """Keep in row z the cosines of z with its most similar nodes."""
    cosines = cosines_between(links)
    return np.where(ranks_in_rows(cosines) < NUM_SIMILAR, cosines, 0)


def content_cosines():
    """Keep in row u the cosines of u with its look-alikes, and −inf elsewhere."""
    cosines = cosines_between(np.random.RandomState(1).randn(SIZE, 5))
    np.fill_diagonal(cosines, -np.inf)
    cosines[ranks_in_rows(cosines) >= NUM_LOOK_ALIKES] = -np.inf
    cosines[2] = -np.inf  # a node without any
    return cosines


def max_product(left, right):
    """Multiply two matrices, with a maximum in the place of the sum."""
    return (left[:, :, None] * right[None]).max(axis=1)


def over_row_maximum(matrix):
    return matrix / matrix.max(axis=1, keepdims=True).clip(1e-300)


def two_step_level(links):
    linked = 1.0 * (links > 0)
    degrees = linked.sum(axis=1).clip(1)
    return {
        "count": linked @ linked,
        "smooth": links * degrees**-0.5 @ links,
        "flow": links / degrees @ links,
        "adamic_adar": links / np.log(degrees + 1) @ links,
        "gentle": links * degrees**-0.25 @ links,
        "steep": links / degrees**2 @ links,
        "unweighted": links @ links,
        "best": max_product(linked / degrees, linked),
    }


def next_level(level, links):
    """Extend the walks of a level by one link, unless they stand where they started."""
    linked = 1.0 * (links > 0)
    degrees = linked.sum(axis=1).clip(1)
    away = 1 - np.eye(SIZE)
    strengths = away * level["smooth"] / np.sqrt(degrees)
    cosines = away * level["count"] / np.sqrt(np.outer(degrees, degrees))
    is_closest = (ranks_in_rows(strengths) < 20) & (strengths > 0)
    # Where the 20th and the 21st strongest are tied, either may be among the closest.
    twentieth, twenty_first = -np.sort(-strengths, axis=1)[:, 19:21].T
    is_tied = (twenty_first > 0) & np.isclose(twentieth, twenty_first, 1e-5, 0)
    return {
        "count": away * level["count"] @ linked,
        "smooth": away * level["smooth"] / degrees @ links,
        "flow": away * level["flow"] / degrees @ links,
        "cosine": cosines @ links,
        "cosine_2": cosines**2 @ links,
        "sharp": over_row_maximum(strengths) ** 3 @ links,
        "closest": np.where(is_tied[:, None], np.nan, is_closest @ links),
        "best": max_product(cosines, linked),
    }


def similar_level(links, similar, divisors):
    linked = 1.0 * (links > 0)
    degrees = linked.sum(axis=1).clip(1)
    return {
        "count": linked @ (similar > 0),
        "sum": links @ similar,
        "sum_2": links @ similar**2,
        "sum_3": links @ similar**3,
        "of_rare": links / np.sqrt(degrees) @ similar,
        "of_common": links * np.sqrt(degrees) @ similar,
        "flow": links / divisors.clip(1e-12) @ similar,
        "best": max_product(linked, similar),
    }


def votes_level(links, cosines):
    linked = 1.0 * (links > 0)
    degrees = linked.sum(axis=1).clip(1)
    votes = cosines.clip(0)
    return {
        "count": (votes > 0) @ linked,
        "smooth": votes**2 / np.sqrt(degrees) @ links,
        "flow": votes / degrees @ links,
        "cosine": votes @ links,
        "cosine_2": votes**2 @ links,
        "sharp": over_row_maximum(votes) ** 6 @ links,
        "closest": ((ranks_in_rows(votes) < 5) & (votes > 0)) @ links,
        "best": max_product(votes, linked),
    }


@cache
def twins(kind):
    """Compute each column for all pairs, as a matrix."""
    links = random_links(kind)
    similar = similarities(links)
    back = similar.T
    lowest_numbered = back[np.arange(SIZE), (back > 0).argmax(axis=1)]
    levels = {"walks_2": two_step_level(links)}
    for steps in (3, 4, 5):
        levels[f"walks_{steps}"] = next_level(levels[f"walks_{steps - 1}"], links)
    levels["similar"] = similar_level(links, similar, similar.max(axis=1))
    levels["similar_back"] = similar_level(links, back, lowest_numbered)
    levels["votes"] = votes_level(links, content_cosines())
    levels["votes_2"] = next_level(levels["votes"], links)
    return {
        f"{name}_{channel}": matrix
        for name, level in levels.items()
        for channel, matrix in level.items()
    }


def sparse(matrix):
    return Csr.from_scipy(csr_array(matrix))


def highest_first(matrix):
    """Make the CSR whose rows are ordered by falling weight."""
    rows = sparse(matrix)
    order = np.lexsort([-rows.weights, np.repeat(np.arange(len(matrix)), rows.sizes)])
    return Csr(rows.indptr, rows.indices[order], rows.weights[order])


def run_reach(links, count, given, excluded=None, allowed=None):
    """Ask about every node. By default its neighbours are excluded, and any other is allowed."""
    similar = similarities(links)
    cosines = content_cosines()
    look_alikes = np.argsort(-cosines, axis=1)[:, :NUM_LOOK_ALIKES]
    alike_cosines = np.take_along_axis(cosines, look_alikes, axis=1)
    look_alikes[np.isinf(alike_cosines)] = -1
    return reach(
        sparse(links),
        (highest_first(similar), sparse(similar.T)),
        sparse(links if excluded is None else excluded)[:2],
        np.ones(SIZE, bool) if allowed is None else allowed,
        np.arange(SIZE),
        (look_alikes.astype(np.int32), alike_cosines.clip(-1).astype(np.float32)),
        np.full((SIZE, 1, count), -1, np.int32),
        count,
        given[:2],
        empty_walks(SIZE),
    )


@cache
def columns_of_all_pairs(kind):
    _, _, features = run_reach(random_links(kind), 0, sparse(np.ones((SIZE, SIZE))))
    matrices = features.reshape(SIZE, SIZE, -1).transpose(2, 0, 1)
    return dict(zip(COLUMNS, matrices, strict=True))


def test_no_column_lacks_a_twin():
    assert sorted(twins("weighted")) == sorted(COLUMNS)


def test_no_twin_could_stand_in_for_another():
    matrices = np.array([*twins("weighted").values()])
    assert np.isfinite(matrices).all()
    for matrix in matrices:
        assert matrix.std() > 0
        assert sum(np.allclose(matrix, other, 1e-2, 0) for other in matrices) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_each_column_equals_its_twin(kind):
    for name, column in columns_of_all_pairs(kind).items():
        twin = twins(kind)[name]
        is_defined = ~np.isnan(twin)
        assert is_defined.mean() > 0.5, name
        np.testing.assert_allclose(column[is_defined], twin[is_defined], 1e-4, 1e-9, err_msg=name)


@pytest.mark.parametrize("kind", KINDS)
def test_candidates_are_allowed_and_have_the_features_of_their_pairs(kind):
    links = random_links(kind)
    allowed = np.arange(SIZE) % 5 > 0
    indptr, partners, features = run_reach(links, 12, Csr.empty(SIZE), allowed=allowed)
    nodes = np.repeat(np.arange(SIZE), np.diff(indptr))
    assert np.diff(indptr).max() == 12
    assert len({*zip(nodes, partners, strict=True)}) == len(partners)
    assert (allowed[partners] & (links[nodes, partners] == 0) & (nodes != partners)).all()
    expected = [matrix[nodes, partners] for matrix in columns_of_all_pairs(kind).values()]
    np.testing.assert_array_equal(features.reshape(len(partners), -1).T, expected)


def test_the_first_candidates_are_the_best_of_each_rule():
    links = random_links("weighted")
    one_way = np.triu(links)  # as in a directed graph, where the other links can be returned
    twin = twins("weighted")
    degrees = (links > 0).sum(axis=1).clip(1)
    pagerank = sum(0.7 ** (steps - 2) * twin[f"walks_{steps}_flow"] for steps in range(2, 6))
    rules = [
        twin["walks_3_smooth"] / degrees**0.25,
        pagerank,
        twin["similar_sum"],
        twin["votes_smooth"],
        (links > 0) * np.arange(SIZE, 0, -1),
    ]
    is_candidate = (one_way == 0) & ~np.eye(SIZE, dtype=bool)
    indptr, partners, _ = run_reach(links, 30, Csr.empty(SIZE), excluded=one_way)
    for node in range(SIZE):
        scores = [rule[node] * is_candidate[node] for rule in rules]
        winners = list(dict.fromkeys(each.argmax() for each in scores if each.any()))
        assert partners[indptr[node] : indptr[node] + len(winners)].tolist() == winners


def test_walks_start_from_the_1000_neighbours_of_lowest_degree():
    hub, common, rare = range(3)
    links = np.zeros((1103, 1103))
    links[[hub, common], 3:] = 1
    links[rare, 3:153] = 1  # so these 150 neighbours have three links, and the other 950 two
    nothing = Csr.empty(len(links))
    _, _, features = reach(
        sparse(links + links.T),
        (nothing, nothing),
        nothing[:2],
        np.ones(len(links), bool),
        np.array([hub]),
        (np.zeros((1, 0), np.int32), np.zeros((1, 0), np.float32)),
        np.zeros((1, 0, 0), np.int32),
        0,
        (np.array([0, 2]), np.array([common, rare], np.int32)),
        empty_walks(len(links)),
    )
    assert features.reshape(2, -1)[:, COLUMNS.index("walks_2_count")].tolist() == [1000, 50]
