"""Trees give the scores of LightGBM's own `predict`, bit for bit, and do so without LightGBM."""

import re
import subprocess
import sys

import lightgbm
import numpy as np
import pytest
from numpy.random import RandomState

from lpcli.errors import InputError
from lpcli.models.base import Context
from lpcli.models.boosted.trees import Trees
from lpcli.tasks.rules import TaskRules
from tests.graphs import build, random_graph
from tests.models.stacks import fit_with_trees

WIDTH = 7
TINY = np.float32(1e-35)  # LightGBM reads values up to this magnitude as 0
LARGEST = np.finfo(np.float32).max
SPECIAL = np.float32([np.nan, 0.0, -0.0, np.inf, -np.inf, LARGEST, -LARGEST, TINY, -TINY, 1e-45])


def training_rows(random, count):
    """The columns are plain, often missing, mostly 0, whole, infinite, 1 or missing, and equal."""
    rows = random.randn(count, WIDTH).astype(np.float32)
    rows[random.rand(count) < 0.3, 1] = np.nan
    rows[random.rand(count) < 0.7, 2] = 0
    rows[:, 3] = rows[:, 3].round()
    rows[:, 4] = np.where(np.abs(rows[:, 4]) > 1, np.inf * rows[:, 4], rows[:, 4])
    rows[:, 5] = np.where(rows[:, 5] > 0, 1, np.nan)
    rows[:, 6] = 1
    return rows


def fit(seed, leaves=15, trees=12, count=600, **more):
    random = RandomState(seed)
    rows = training_rows(random, count)
    effects = np.nan_to_num(rows, nan=random.randn()).clip(-2, 2) @ random.randn(WIDTH)
    parameters = {"num_leaves": leaves, "min_data_in_leaf": 1, "feature_fraction": 0.6}
    parameters |= {"seed": seed, "num_threads": 1, "verbose": -1} | more
    dataset = lightgbm.Dataset(rows, effects + random.randn(count), params=parameters)
    return lightgbm.train(parameters, dataset, trees)


def awkward_rows(booster, random, count):
    """Mix ordinary values with special ones, the trees' thresholds, and the neighbours of both."""
    lines = re.findall("\nthreshold=(.*)", booster.model_to_string())
    thresholds = np.array(" ".join(lines).split(), float).clip(-LARGEST, LARGEST)
    rows = training_rows(random, count)
    for values in (np.append(thresholds, 0).astype(np.float32), SPECIAL):
        with np.errstate(over="ignore"):
            around = [np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)]
        replaced = random.rand(*rows.shape) < 0.35
        rows[replaced] = random.choice(np.concatenate(around), replaced.sum())
    return rows


def needed_columns(trees, rows):
    return rows[:, [trees.names.index(name) for name in trees.needed_names]]


def assert_same_scores(booster, rows, first_tree=0, threads=1):
    trees = Trees(booster.model_to_string())
    expected = booster.predict(rows, first_tree, raw_score=True, num_threads=1)
    scores = trees.predict(needed_columns(trees, rows), first_tree, threads)
    assert scores.tobytes() == expected.tobytes()
    return trees


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("leaves", [2, 15, 33, 65, 300])
def test_the_scores_are_lightgbms_on_awkward_values(leaves, seed):
    booster = fit(seed, leaves)
    assert_same_scores(booster, awkward_rows(booster, RandomState(seed), 3000))


def test_a_tree_may_have_as_many_leaves_as_the_setting_allows():
    booster = fit(0, leaves=4096, trees=2, count=12_000, feature_fraction=1.0)
    trees = assert_same_scores(booster, awkward_rows(booster, RandomState(0), 3000))
    assert trees.count_leaves() == 2 * 4096


@pytest.mark.parametrize("threshold", [0.0, -0.0, 1e-40, -1e-40, TINY, -TINY, 0.1, 1e300, -1e300])
@pytest.mark.parametrize("decision_type", [0, 2, 8, 10])
def test_each_rule_for_missing_values_holds_at_each_edge_of_the_number_line(
    threshold, decision_type
):
    text = fit(0, leaves=2, trees=1).model_to_string()
    text = re.sub("\nthreshold=.*", f"\nthreshold={float(threshold)!r}", text)
    text = re.sub("\ndecision_type=.*", f"\ndecision_type={decision_type}", text)
    booster = lightgbm.Booster(model_str=re.sub("\ntree_sizes=.*", "", text))
    assert_same_scores(booster, awkward_rows(booster, RandomState(0), 1000))


@pytest.mark.parametrize("count", [1, 7, 511, 512, 513, 25_001])
@pytest.mark.parametrize(("first_tree", "threads"), [(0, 1), (5, 2)])
def test_any_number_of_rows_is_scored_from_any_tree_on(count, first_tree, threads):
    booster = fit(0)
    assert_same_scores(booster, awkward_rows(booster, RandomState(1), count), first_tree, threads)


def test_a_tree_of_one_leaf_needs_no_feature():
    booster = fit(0, min_data_in_leaf=1000, feature_pre_filter=False)
    trees = assert_same_scores(booster, training_rows(RandomState(1), 20))
    assert (trees.num_trees, trees.count_leaves(), trees.needed_names) == (1, 1, [])


def test_trees_of_one_leaf_may_stand_among_others():
    single = fit(0, min_data_in_leaf=1000, feature_pre_filter=False).model_to_string()
    single_leaf = single[single.index("Tree=0") : single.index("end of trees")]
    text = re.sub("\ntree_sizes=.*", "", fit(1).model_to_string())
    booster = lightgbm.Booster(model_str=text.replace("Tree=3\n", single_leaf + "Tree=3\n"))
    trees = assert_same_scores(booster, awkward_rows(booster, RandomState(0), 500))
    assert trees.num_trees == 13


def test_only_tested_features_are_needed_and_the_shapley_values_are_lightgbms():
    booster = fit(0)
    trees = Trees(booster.model_to_string())
    is_tested = booster.feature_importance() > 0
    assert trees.needed_names == list(np.array(booster.feature_name())[is_tested]) != trees.names

    rows = training_rows(RandomState(1), 50)
    parts = trees.shapley_values(needed_columns(trees, rows))
    assert list(parts) == [*trees.names, "baseline"]
    expected = booster.predict(rows, pred_contrib=True)
    np.testing.assert_array_equal(np.column_stack(list(parts.values())), expected)
    with pytest.raises(ValueError, match="columns"):
        trees.predict(rows)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(?s)Tree=7.*", ""),
        (r"(?s).*", ""),
        (r"\nthreshold=\S+ ", "\nthreshold="),
        (r"\nleaf_value=\S+ ", "\nleaf_value="),
        (r"\nleaf_value=\S+", "\nleaf_value=none"),
        (r"\nleft_child=\S+", "\nleft_child=0"),
        (r"\nleft_child=\S+", "\nleft_child=14"),
        (r"\nsplit_feature=\S+", "\nsplit_feature=7"),
        (r"\ndecision_type=\S+", "\ndecision_type=1"),
        (r"\ndecision_type=\S+", "\ndecision_type=6"),
    ],
)
def test_damaged_trees_and_other_kinds_of_split_are_refused(pattern, replacement):
    text = re.sub(pattern, replacement, fit(0).model_to_string(), count=1)
    with pytest.raises(InputError, match="stored trees"):
        Trees(text)


@pytest.mark.parametrize("negatives", ["sampled", "all"])
@pytest.mark.parametrize("leaf_pairs", [5, 10**6], ids=["some features", "no feature"])
def test_stack_scores_from_the_needed_features_as_validation_did_from_all(leaf_pairs, negatives):
    graph = random_graph(60, 240, dimensions=3)
    pairs = graph.oriented(RandomState(0).permutation(60).reshape(30, 2))
    settings = {"epochs": 1, "trees_per_epoch": 4, "min_targets": 1, "folds": 2}
    context = Context(rules=TaskRules(negatives))
    model = build("stack", graph, context, leaf_pairs=leaf_pairs, newcomer_trees=False, **settings)
    validated = []
    fit_with_trees(model, lambda scorer: validated.append(scorer(pairs)))

    assert len(model.ensemble.trees.needed_names) < len(model.ensemble.trees.names)
    np.testing.assert_array_equal(model.scorer(graph)(pairs), validated[-1])
    np.testing.assert_allclose(sum(model.contributions(graph, pairs).values()), validated[-1])


@pytest.mark.slow
@pytest.mark.parametrize("negatives", ["", "--negatives all"], ids=["pairs", "lists"])
def test_a_stored_run_scores_without_lightgbm_and_scikit_learn(lpcli, negatives):
    brief = "--set epochs=1 --set trees_per_epoch=5 --set min_targets=1 --set folds=2"
    [run] = lpcli(f"train stack --dataset demo {negatives} {brief} --json").json["runs"]
    script = (
        "import sys, lpcli\n"
        "lpcli.evaluate(sys.argv[1])\n"
        "assert len(lpcli.predict(sys.argv[1], top=3)) == 3\n"
        "print(sorted({'lightgbm', 'sklearn'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, run["path"]], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == "[]"
