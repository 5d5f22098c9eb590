"""Presets come from a model's authors or bound a cost. None was searched for on a graph's links."""

import pytest

from lpcli.models.registry import MODELS

WEBKB, PLANETOID = ("texas", "wisconsin", "cornell"), ("cora", "citeseer")


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_on_the_small_graphs_only_a_models_authors_give_it_a_preset(model):
    assert set(model.authors_presets) <= model.presets.keys()
    assert model.presets.keys() & {*WEBKB, *PLANETOID} <= set(model.authors_presets)


@pytest.mark.parametrize("dataset", ["citeseer", "heart-citeseer"])
def test_ncn_has_the_settings_of_its_authors_command_for_citeseer(dataset):
    settings = MODELS["ncn"].resolve(dataset, {})
    assert (settings.encoder_lr, settings.lr, settings.batch_size) == (0.0085, 0.0078, 384)
    assert (settings.encoder_dropout, settings.dropout, settings.output_layers) == (0.75, 0.55, 2)
