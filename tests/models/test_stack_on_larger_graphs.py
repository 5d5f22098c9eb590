"""A run of `stack` on a graph that is too large for some of the features that it was trained on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.random import RandomState

from lpcli.graph.graph import Graph
from lpcli.models.base import Context
from lpcli.models.boosted.trees import Trees
from lpcli.tasks.rules import TaskRules
from tests.graphs import build, random_graph
from tests.models.stacks import fit_with_trees

PAIRS = np.array([[0, 5], [1, 7], [2, 9]])
both_pipelines = pytest.mark.parametrize("negatives", ["sampled", "all"])


def padded(graph, num_nodes):
    """The graph with more nodes, which have features and no links. The last is a newcomer."""
    features = None
    if graph.features is not None:
        features = RandomState(0).randn(num_nodes, graph.features.shape[1]).astype(np.float32)
    larger = Graph.from_rows(num_nodes, graph.links, features)
    return replace(larger, newcomers=np.arange(num_nodes) == num_nodes - 1)


def fitted(graph, negatives="sampled"):
    context = Context(rules=TaskRules(negatives))
    model = build("stack", graph, context, epochs=1, trees_per_epoch=5, min_targets=1, folds=2)
    fit_with_trees(model)
    return model


def features_without_a_value(model, graph, monkeypatch):
    """Score some pairs, and name the features that reached the trees as NaN for all of them."""
    unknown = set()
    predict = Trees.predict

    def watch(trees, features, *more, **options):
        unknown.update(np.array(trees.needed_names)[np.isnan(features).all(axis=0)])
        return predict(trees, features, *more, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Trees, "predict", watch)
        assert np.isfinite(model.scorer(graph)(PAIRS)).all()
    return unknown


@both_pipelines
@pytest.mark.parametrize(
    ("train", "num_nodes", "prefixes"),
    [
        (random_graph(40, 300), 6001, ("ease",)),
        (random_graph(40, 120, dimensions=2), 50_001, ("look_alike_", "ease")),
    ],
    ids=["ease", "look-alikes"],
)
def test_exactly_the_features_that_it_cannot_have_are_missing_and_the_user_is_told_once(
    train, num_nodes, prefixes, negatives, monkeypatch
):
    warnings = []
    monkeypatch.setattr(
        "logging.Logger.warning", lambda _, text, *values: warnings.append(text % values)
    )
    model = fitted(train, negatives)
    assert not features_without_a_value(model, train, monkeypatch)
    assert warnings == []

    expected = {name for name in model.ensemble.trees.names if name.startswith(prefixes)}
    needed = expected & set(model.ensemble.trees.needed_names)
    larger = padded(train, num_nodes)
    assert features_without_a_value(model, larger, monkeypatch) == needed != set()
    model.scorer(larger)
    [warning] = warnings
    assert f"too large for {len(expected)} of" in warning


def test_the_trees_for_newcomers_do_without_them_too():
    train = random_graph(40, 120, dimensions=2)
    model = fitted(train)
    assert "newcomer_trees" in model.weights()
    assert np.isfinite(model.scorer(padded(train, 50_001))(np.array([[0, 50_000]]))).all()


@both_pipelines
@pytest.mark.parametrize("name", ["degree_typo", "ease_typo", "look_alike_typo"])
def test_a_misspelt_feature_fails_on_the_training_graph(name, negatives):
    train = random_graph(40, 300, dimensions=2)
    model = fitted(train, negatives)
    model.ensemble.trees.needed_names[0] = name
    with pytest.raises(KeyError, match=name):
        model.scorer(train)(PAIRS)


def test_predict_says_so_and_explains_its_scores(lpcli):
    def write(name, links):
        Path(name).write_text("source,target\n" + "".join(f"n{u},n{v}\n" for u, v in links))

    write("small.csv", random_graph(40, 400).links)
    write("large.csv", random_graph(6500, 20_000).links)
    write("pairs.csv", PAIRS)
    [run] = lpcli("train stack --dataset small.csv --set epochs=1 --json").json["runs"]
    outcome = lpcli("predict --dataset large.csv --pairs pairs.csv --explain --json", run["path"])
    assert " ".join(outcome.err.split()).count("EASE's scores. They count as missing") == 1
    for row in outcome.json["predictions"]:
        assert sum(row["contributions"].values()) == pytest.approx(row["score"])
