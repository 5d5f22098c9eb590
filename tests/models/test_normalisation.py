"""Features that are rescaled for one model, as on ogbl-vessel."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn.functional import normalize
from torch_geometric.data import Data
from torch_geometric.transforms import NormalizeFeatures

from lpcli.models import normalisation
from lpcli.models.registry import MODELS
from tests.graphs import all_pairs, build, random_graph, randomise

COORDINATES = np.random.RandomState(0).uniform(-1, 4, (30, 4)) * [900, 30, 1, 0]
GRAPH = replace(random_graph(30, 70), features=COORDINATES.astype(np.float32))
ORACLES = {
    "columns": lambda x: normalize(x, dim=0),
    "rows": lambda x: NormalizeFeatures()(Data(x=x)).x,
}
ON_VESSEL = {
    **dict.fromkeys(("mlp", "gcn", "sage", "gat", "gin", "agdn", "node2vec"), "columns"),
    **dict.fromkeys(("seal", "ngnn", "surel"), "columns"),
    "s3grl": "rows",
}


def scores(name, graph, feature_norm):
    model = randomise(build(name, graph, features=True, feature_norm=feature_norm), 0.1)
    return model.scorer(graph)(all_pairs(graph))


@pytest.mark.parametrize(("name", "norm"), [*ON_VESSEL.items(), ("sieg", "columns")])
def test_a_model_scores_as_on_normalised_features_and_leaves_the_graphs_own(name, norm):
    normalised = replace(GRAPH, features=ORACLES[norm](torch.tensor(GRAPH.features)).numpy())
    found = scores(name, GRAPH, norm)
    np.testing.assert_allclose(found, scores(name, normalised, "none"), atol=1e-4)
    assert not np.allclose(found, scores(name, GRAPH, "none"), atol=1e-3)
    np.testing.assert_array_equal(GRAPH.features, COORDINATES.astype(np.float32))


def test_on_vessel_only_sieg_reads_the_raw_coordinates_as_its_authors_do():
    settings = {
        name: model.resolve("ogbl-vessel", {})
        for name, model in MODELS.items()
        if "ogbl-vessel" in model.presets
    }
    found = {name: each.feature_norm for name, each in settings.items() if each.reads_features}
    assert found == ON_VESSEL | {"sieg": "none"}


@pytest.mark.parametrize("norm", ORACLES)
def test_sparse_features_are_rescaled_as_dense_ones_are_and_stay_sparse(norm):
    counts = np.random.RandomState(0).poisson(0.3, (30, 20)).astype(np.float32)
    found = normalisation.normalised(csr_array(counts), norm)
    assert isinstance(found, csr_array)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found.toarray(), ORACLES[norm](torch.tensor(counts)), atol=1e-6)
