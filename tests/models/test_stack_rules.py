"""`stack` starts from the best simple rule, and delivers it if the trees add nothing."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.random import RandomState
from scipy.special import expit

import lpcli as package
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.models.base import Context
from lpcli.models.boosted.examples import Examples
from lpcli.models.boosted.loss import Loss
from lpcli.models.boosted.rules import (
    Rule,
    blend_with_trends,
    rule_of_best_list,
    rule_of_least_loss,
)
from lpcli.tasks.rules import TaskRules
from tests.graphs import all_pairs, build, graph_of, random_graph
from tests.models.stacks import fit_with_trees

BRIEF = {"epochs": 2, "trees_per_epoch": 6, "min_targets": 1, "folds": 4}


def examples_from(columns, labels):
    features = np.column_stack(list(columns.values())).astype(np.float32)
    loss = Loss.logistic(labels, np.ones(len(labels)))
    return Examples(list(columns), [features], loss, np.zeros(len(labels), int))


@pytest.mark.parametrize(
    ("feature", "name"), [("adamic_adar", "Adamic-Adar"), ("ease", "EASE")], ids=str
)
def test_the_rule_that_made_the_labels_is_found_with_their_log_odds(feature, name):
    random = RandomState(0)
    columns = {each: random.lognormal(size=20_000) for each in ("adamic_adar", "ease", "pagerank")}
    log_odds = 1.5 * np.arcsinh(columns[feature] / 0.6) - 5
    examples = examples_from(columns, random.rand(20_000) < expit(log_odds))

    rule = rule_of_least_loss(examples)
    assert rule.name == name
    assert np.abs(rule.example_scores(examples) - log_odds).mean() < 0.2
    assert Rule.from_array(rule.to_array()) == rule


def test_a_feature_that_speaks_against_links_is_never_turned_round():
    values = RandomState(0).rand(2000)
    [factor] = rule_of_least_loss(examples_from({"adamic_adar": values}, values < 0.2)).factors
    assert factor.slope > 0


def test_a_blend_finds_the_trend_that_no_single_rule_has():
    random = RandomState(0)
    slow = 3 + random.randn(20_000)
    trend = random.randn(20_000) / 2
    columns = {"partner_in_decayed_2": slow + trend, "partner_in_decayed_4": slow}
    examples = examples_from(columns, random.rand(20_000) < expit(2 * trend - 2))
    slopes = [factor.slope for factor in blend_with_trends(examples).factors]
    assert slopes == pytest.approx([2, -2], abs=0.3)


def test_a_blend_is_chosen_where_two_heuristics_add_up():
    random = RandomState(0)
    columns = {each: random.lognormal(size=20_000) for each in ("walks_2_flow", "similar_sum")}
    log_odds = 2 * sum(np.log(values) for values in columns.values()) - 5
    rule = rule_of_best_list(examples_from(columns, random.rand(20_000) < expit(log_odds)))
    assert rule.is_blend
    assert {factor.feature for factor in rule.factors} == set(columns)


def test_one_heuristic_is_chosen_where_another_orders_only_the_unlikely_pairs():
    random = RandomState(0)
    columns = {each: random.lognormal(size=20_000) for each in ("walks_2_flow", "similar_sum")}
    is_likely = columns["walks_2_flow"] > 5
    chances = np.where(is_likely, 0.9, 0.1 * (columns["similar_sum"] > 1))
    examples = examples_from(columns, random.rand(20_000) < chances)
    factors_of_a_blend = blend_with_trends(examples).factors
    assert all(factor.slope > 0.2 for factor in factors_of_a_blend)
    assert rule_of_best_list(examples).name == "resource allocation"


def test_a_damaged_rule_is_refused():
    with pytest.raises(InputError, match="stored rule"):
        Rule.from_array(np.frombuffer(b'{"name": "EASE"}', np.uint8))


def test_trees_that_validation_does_not_confirm_leave_the_order_of_the_rule():
    network = nx.convert_node_labels_to_integers(nx.les_miserables_graph())
    graph = graph_of(list(network.edges))
    model = build("stack", graph, **BRIEF)
    training = model.fit(lambda scorer: 0.5)
    assert (training.best_epoch, model.details["trees"]) == (None, 0)
    assert model.details["delivered_rule"] == "resource allocation"

    pairs = np.array(sorted(map(sorted, nx.non_edges(network))))
    expected = [index for *_, index in nx.resource_allocation_index(network, pairs.tolist())]
    scores = model.scorer(graph)(pairs)
    assert (np.diff(scores[np.argsort(expected)]) > -1e-5).all()
    assert np.corrcoef(scores, expected)[0, 1] > 0.8


@pytest.mark.parametrize("negatives", ["sampled", "all"])
@pytest.mark.parametrize("keeps_trees", [False, True])
def test_the_stored_weights_and_the_contributions_give_the_same_scores(negatives, keeps_trees):
    graph = random_graph(50, 200, dimensions=3)
    context = Context(rules=TaskRules(negatives))
    model = build("stack", graph, context, leaf_pairs=5, **BRIEF)
    if keeps_trees:
        fit_with_trees(model)
    else:
        model.fit(lambda scorer: 0.5)
    assert ("delivered_rule" in model.details) != keeps_trees

    pairs = all_pairs(graph)[::7]
    scores = model.scorer(graph)(pairs)
    restored = build("stack", graph, context, **BRIEF)
    restored.restore(model.weights())
    np.testing.assert_array_equal(restored.scorer(graph)(pairs), scores)
    np.testing.assert_allclose(sum(restored.contributions(graph, pairs).values()), scores)
    assert restored.details == model.details


def test_newcomers_keep_the_trees_where_linked_nodes_get_the_rule():
    linked = random_graph(50, 200, dimensions=3)
    features = np.vstack([linked.features, np.ones((1, 3), np.float32)])
    graph = Graph.from_rows(51, linked.links, features)
    model = build("stack", graph, Context(rules=TaskRules("all")), leaf_pairs=5, **BRIEF)
    model.fit(lambda scorer: 0.5)
    rule_features = {factor.feature for factor in model.ensemble.rule.factors}

    def features_that_count(node):
        pairs = np.column_stack([np.full(20, node), np.arange(20, 40)])
        parts = model.contributions(graph, pairs)
        return {name for name, values in parts.items() if values.any()} - {"baseline"}

    assert features_that_count(0) <= rule_features
    assert features_that_count(50) - rule_features


def test_train_and_predict_say_that_a_rule_is_delivered(lpcli):
    links = random_graph(60, 200).links
    pd.DataFrame(links, columns=["source", "target"]).to_csv("random.csv", index=False)
    brief = "--set epochs=1 --set min_targets=1"
    trained = lpcli(f"train stack --dataset random.csv --negatives all {brief}")
    assert "In 1 of 1 run, the trees did no better than a simple rule" in trained.text

    [run] = Path("runs").glob("stack-*")
    rule = lpcli("predict", run, "--top", 3, "--json").json["delivered_rule"]
    summary = lpcli("predict", run, "--top", 3).err
    assert f"A simple rule, {rule}, scored" in " ".join(summary.split())


def timed_links(sizes):
    """Make new links within groups of ten nodes, with so many at each of a few times."""
    pairs = np.argwhere(np.triu(np.kron(np.eye(20), np.ones((10, 10))), 1))
    links = pd.DataFrame(RandomState(0).permutation(pairs)[: sum(sizes)], columns=["a", "b"])
    return links.assign(time=np.repeat(np.arange(len(sizes)), sizes))


@pytest.mark.parametrize("sizes", [(300, 100, 100), (300, 30, 70, 70)], ids=str)
def test_a_few_distinct_times_are_enough_for_a_forecast(sizes):
    model = package.LinkPredictor(settings=BRIEF).fit(timed_links(sizes))
    best = model.top_links(20)
    assert (best.source // 10 == best.target // 10).all()


def test_other_units_of_time_and_weight_change_no_score():
    links = timed_links([10] * 50).assign(amount=1 + np.arange(500) % 7)
    in_other_units = links.assign(time=64 * links.time + 1000, amount=128 * links.amount)
    train, other = (
        package.load(each, weight="amount").dataset.graph for each in (links, in_other_units)
    )
    model = build("stack", train, Context(rules=TaskRules("all", update=1)), **BRIEF)
    pairs = all_pairs(train)[::50]

    def features(graph):
        retrieval, pipeline = model._source.retrieval_and_pipeline(graph, threads=1)
        [found] = retrieval.map_blocks(pipeline.list_features, np.unique(pairs)[:9], None, 20)
        return found

    expected = features(train)
    assert {"partner_in_weight", "partner_in_seconds"} <= set(expected.names)
    np.testing.assert_allclose(features(other).values, expected.values, rtol=1e-5, atol=1e-6)


def test_links_that_all_come_from_new_sources_get_the_reason(lpcli):
    rows = [(paper, cited, paper) for paper in range(5, 90) for cited in (paper // 2, paper % 5)]
    pd.DataFrame(rows, columns=["source", "target", "time"]).to_csv("cites.csv", index=False)
    refusal = lpcli("predict --dataset cites.csv --directed --top 3", status=2)
    assert "comes from a source that has no earlier link" in " ".join(refusal.err.split())
