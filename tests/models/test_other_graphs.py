"""A scorer reads the nodes and the features of the graph that it is given."""

from dataclasses import replace

import numpy as np
import pytest

from lpcli.errors import InputError
from lpcli.models.registry import MODELS
from tests.graphs import all_pairs, build, random_graph
from tests.models.stacks import fit_with_trees

GRAPH, LARGER = random_graph(30, 90, dimensions=5), random_graph(36, 120, seed=1, dimensions=5)
GENERAL_MODELS = [name for name, model in MODELS.items() if not model.needs]
FEATURE_MODELS = [name for name in GENERAL_MODELS if "features" in MODELS[name].uses]


def built(name, graph):
    settings = {"epochs": 1, "min_targets": 400, "leaf_pairs": 5} if name == "stack" else {}
    if name in FEATURE_MODELS:
        settings["features"] = True
    model = build(name, graph, **settings)
    if name == "stack":
        fit_with_trees(model)
    elif MODELS[name].library != "torch":
        model.fit(lambda scorer: 0.5)
    return model


@pytest.mark.parametrize("name", FEATURE_MODELS)
def test_other_features_give_other_scores_and_an_equal_copy_the_same(name):
    model, pairs = built(name, GRAPH), all_pairs(GRAPH)
    scores = model.scorer(GRAPH)(pairs)
    copied, other = (
        replace(GRAPH, features=x) for x in (GRAPH.features.copy(), LARGER.features[:30])
    )
    np.testing.assert_array_equal(model.scorer(copied)(pairs), scores)
    assert not np.allclose(model.scorer(other)(pairs), scores, atol=1e-9)
    with pytest.raises(InputError, match="trained on 5 features, and this graph has 4"):
        model.scorer(replace(GRAPH, features=GRAPH.features[:, :4]))(pairs)


@pytest.mark.parametrize("with_features", [True, False])
@pytest.mark.parametrize("name", GENERAL_MODELS)
def test_new_nodes_are_scored_unless_a_model_has_a_vector_for_each(name, with_features):
    train, larger = (g if with_features else replace(g, features=None) for g in (GRAPH, LARGER))
    model = built(name, train)
    if with_features:
        assert getattr(model, "learns_node_vectors", False) == (
            name in ("mf", "node2vec", "lightgcn")
        )
    if getattr(model, "learns_node_vectors", False):
        with pytest.raises(InputError, match="an embedding for each training node"):
            model.scorer(larger)
    else:
        assert np.isfinite(model.scorer(larger)(all_pairs(larger))).all()
