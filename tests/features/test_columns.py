"""Every column of every feature group equals its twin. A column without a twin fails here."""

from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import pytest
from numpy.random import RandomState

from lpcli.features.content import Content
from lpcli.features.inputs import FeatureInputs
from lpcli.features.pipeline import FeaturePipeline
from lpcli.features.registry import EVENT_LIST_GROUPS, LIST_GROUPS, PAIR_GROUPS
from lpcli.features.retrieval import Retrieval
from lpcli.graph.csr import Csr
from lpcli.graph.events import Events
from lpcli.graph.graph import Graph
from lpcli.tasks.rules import TaskRules
from tests.features import twins
from tests.graphs import random_graph

SIZE = 28
SIGNALS = RandomState(0).choice(np.float32([-1, 1]), (SIZE, 128))
FEATURES = (RandomState(1).randn(SIZE, 5) * (RandomState(2).rand(SIZE, 5) < 0.9)).astype(np.float32)


def make_graphs():
    """Those with one kind of node have a leaf, a second component and a node without links."""
    random = RandomState(3)
    core = np.array(nx.gnm_random_graph(24, 70, seed=0, directed=True).edges)
    rows = np.concatenate([core, core[:8, ::-1], [[0, 24], [25, 26]]])
    weights = random.randint(1, 6, len(rows)).astype(float)
    purchases = np.array(nx.bipartite.gnmk_random_graph(13, 15, 60, seed=0).edges)
    events = Events.in_order(core[random.randint(70, size=200)], np.arange(200.0) // 2)
    ratings = Graph.from_rows(SIZE, rows, directed=True)
    is_bad = RandomState(4).rand(len(ratings.links)) < 0.3
    good, bad = (ratings.on_same_nodes(ratings.links[kept]) for kept in (~is_bad, is_bad))
    return {
        "plain": Graph.from_rows(SIZE, rows),
        "content": Graph.from_rows(SIZE, rows, FEATURES),
        "directed and weighted": Graph.from_rows(SIZE, rows, FEATURES, None, True, weights),
        "bipartite": Graph.from_rows(SIZE, purchases, FEATURES, first_side=13),
        "signed": replace(good, labelled_negatives=bad),
        "timed": Graph.empty(SIZE, directed=True).with_events(events),
    }


GRAPHS = make_graphs()
UNTIMED = [name for name, graph in GRAPHS.items() if graph.events is None]


def inputs_of(graph, signals=SIGNALS):
    content = None
    if graph.features is not None:
        content = Content.from_features(graph.features, RandomState(0))
    return FeatureInputs(graph, signals, content, use_ease=True)


def possible_pairs(graph):
    return np.array([(u, v) for u in graph.sources for v in graph.targets if u != v])


def assert_all_equal_their_twins(names, values, expected):
    assert [name for name in names if name not in expected] == [], "these columns have no twin"
    for name, column in zip(names, values.T, strict=True):
        # In single precision, a cosine that should be 0 comes to 1.2e-4 on some processors.
        np.testing.assert_allclose(column, expected[name], rtol=1e-3, atol=3e-4, err_msg=name)


def retrieve(inputs, nodes, rules=None, cutoff=None):
    """Retrieve six candidates for each of some nodes of one side, and add three given partners."""
    graph = inputs.graph
    side = graph.opposite_side(nodes[0])
    partners = [[other for other in side if other != node][-3:] for node in nodes]
    given = Csr.from_indices(3 * np.arange(len(nodes) + 1), np.ravel(partners))
    cutoffs = None if cutoff is None else np.full(len(nodes), cutoff)
    retrieval = Retrieval(graph, graph, rules or TaskRules(), inputs.content, threads=1)
    [lists] = retrieval.map_blocks(lambda lists: lists, np.array(nodes), cutoffs, 6, given)
    return lists


def list_twins(names, values, lists, graph):
    """Give the twins of the lists' columns. The retrievers' kernels have oracles of their own."""
    pairs = lists.rows.pairs(lists.nodes)
    expected = dict(lists.columns)
    if graph is not None:
        expected |= twins.of_list_entries(graph, SIGNALS, pairs)
        roots = np.sqrt(expected["degree_partner"].clip(1))
        expected |= {f"{name}_by_degree": each / roots for name, each in lists.columns.items()}
    # These start from the computed column, since a share of a best of nearly 0 magnifies rounding.
    for name, column in zip(names, values.T, strict=True):
        if f"{name}_relative" in names:
            relative = twins.relative_to_best(name, column, pairs[:, 0], lists.is_given)
            expected[f"{name}_relative"] = relative
    return expected


@pytest.mark.parametrize("kind", UNTIMED)
def test_the_columns_of_single_pairs_equal_their_twins(kind):
    graph = GRAPHS[kind]
    pairs = graph.oriented(possible_pairs(graph))
    names, values = FeaturePipeline(inputs_of(graph)).pair_features(pairs)
    assert_all_equal_their_twins(names, values, twins.of_single_pairs(graph, SIGNALS, pairs))


@pytest.mark.parametrize("side", ["sources", "targets"])
@pytest.mark.parametrize("kind", UNTIMED)
def test_the_columns_of_lists_equal_their_twins(kind, side):
    graph = GRAPHS[kind]
    inputs = inputs_of(graph)
    lists = retrieve(inputs, getattr(graph, side))
    names, values = FeaturePipeline(inputs).list_features(lists)
    assert_all_equal_their_twins(names, values, list_twins(names, values, lists, graph))


@pytest.mark.parametrize("in_lists", [False, True], ids=["pairs", "lists"])
@pytest.mark.parametrize("kind", ["directed and weighted", "bipartite"])
def test_a_column_is_the_same_when_it_alone_is_asked_for(kind, in_lists):
    graph = GRAPHS[kind]
    inputs = inputs_of(graph)
    pipeline = FeaturePipeline(inputs)
    compute = partial(pipeline.pair_features, graph.links)
    if in_lists:
        compute = partial(pipeline.list_features, retrieve(inputs, graph.sources))
    names, values = compute()
    for name, column in zip(names, values.T, strict=True):
        np.testing.assert_array_equal(compute(names=[name]).values[:, 0], column, err_msg=name)


def test_the_columns_of_a_forecast_equal_their_twins_on_the_graph_before_its_cutoff():
    inputs = inputs_of(GRAPHS["timed"])
    lists = retrieve(inputs, range(24), TaskRules(repeats=True), cutoff=80)
    names, values = FeaturePipeline(inputs).list_features(lists)
    expected = list_twins(names, values, lists, inputs.graph.before(80))
    assert_all_equal_their_twins(names, values, expected)


def test_the_columns_of_a_stream_of_repeats_equal_their_twins():
    inputs = inputs_of(GRAPHS["timed"])
    lists = retrieve(inputs, range(24), TaskRules(repeats=True, update=10), cutoff=150)
    names, values = FeaturePipeline(inputs).list_features(lists)
    assert "pair_decayed_0_relative" in names
    assert_all_equal_their_twins(names, values, list_twins(names, values, lists, None))


def test_the_low_rank_scores_equal_their_twins_where_even_a_sixteenth_of_the_rank_is_not_0():
    graph = random_graph(200, 800)
    inputs = inputs_of(graph, np.ones((200, 1), np.float32))
    lists = retrieve(inputs, range(200))
    pairs = lists.rows.pairs(lists.nodes)
    expected = {name: each[*pairs.T] for name, each in twins.retrieval_low_rank(graph).items()}
    assert expected["low_rank_over_16"].any()
    names, values = FeaturePipeline(inputs).list_features(lists, names=list(expected))
    assert_all_equal_their_twins(names, values, expected)


@pytest.mark.parametrize("group", dict.fromkeys([*PAIR_GROUPS, *LIST_GROUPS, *EVENT_LIST_GROUPS]))
def test_every_group_applies_to_one_of_these_graphs(group):
    assert any(group.applies_to(inputs_of(GRAPHS[kind])) for kind in UNTIMED)
