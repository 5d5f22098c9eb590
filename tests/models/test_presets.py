"""Presets come from a model's authors or from HeaRT, or bound a cost. lpcli searched for none."""

import json
from pathlib import Path

import pytest

from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import read_with_includes
from lpcli.models.registry import MODELS
from lpcli.tasks.protocol import Protocol

WEBKB, PLANETOID = ("texas", "wisconsin", "cornell"), ("cora", "citeseer")


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_on_the_small_graphs_only_a_models_authors_give_it_a_preset(model):
    assert set(model.authors_presets) <= model.presets.keys()
    assert model.presets.keys() & {*WEBKB, *PLANETOID} <= set(model.authors_presets)


def test_ncn_has_the_settings_of_its_authors_command_for_citeseer():
    settings = MODELS["ncn"].resolve("citeseer", {})
    assert (settings.encoder_lr, settings.lr, settings.batch_size) == (0.0085, 0.0078, 384)
    assert (settings.encoder_dropout, settings.dropout, settings.output_layers) == (0.75, 0.55, 2)


@pytest.mark.parametrize(
    ("dataset", "protocol", "expected"),
    [
        ("heart-cora", {"negatives": "supplied"}, "heart-cora"),
        ("heart-cora", {"negatives": "published-hard"}, "heart-cora (hard)"),
        ("heart-cora", {"negatives": "generated-hard"}, "heart-cora (hard)"),
        (
            "heart-cora",
            {"negatives": "published-hard", "checkpoint_negatives": "supplied"},
            "heart-cora",
        ),
        ("cora", {"negatives": "generated-hard"}, "cora"),
    ],
)
def test_the_negatives_that_chose_the_checkpoint_choose_the_preset(dataset, protocol, expected):
    is_hard = Protocol(**protocol).validates_on_hard
    assert MODELS["ncn"].preset_name(dataset, is_hard) == expected


@pytest.mark.slow
def test_a_suite_trains_with_hearts_settings_for_each_kind_of_negatives(lpcli, real_data):
    Path("mine.yaml").write_text(
        "columns: [{dataset: heart-citeseer, label: Easy},"
        " {dataset: heart-citeseer, label: Hard, negatives: hard}]\n"
        "settings: {epochs: 1, passes: 2}\nrows: [gcn]"
    )
    shown = lpcli("suite run mine.yaml --json --data-dir", real_data("heart-citeseer")).out
    assert "With HeaRT's presets: GCN on Easy, Hard." in shown
    records = [json.loads(path.read_text()) for path in Path("runs").glob("*/run.json")]
    setups = [record["spec"]["setup"] for record in records]
    widths = {setup["protocol"]["negatives"]: setup["settings"]["hidden"] for setup in setups}
    assert widths == {"supplied": 128, "published-hard": 256}


def test_a_row_takes_the_preset_in_place_of_its_settings_where_it_asks(lpcli):
    Path("mine.yaml").write_text(
        "columns: [cora, citeseer]\n"
        "rows: [{model: ncn, presets: false, settings: {hidden: 7}, preset_on: [cora]}]"
    )
    [grid] = make_grids(read_with_includes("mine.yaml"), Choices())
    on_cora, on_citeseer = (cell.setup.settings for cell in grid.cells)
    assert on_cora == MODELS["ncn"].resolve("cora", {}).model_dump()
    assert on_citeseer == MODELS["ncn"].resolve("", {"hidden": 7}).model_dump()
