"""The rows that a tuned ablation leaves in a report, and the sign of a best cell on few splits."""

import csv
import json
from pathlib import Path

import pytest

TUNE = "tune katz --dataset lesmis --trials 4 --seeds 3"
ABLATE = "ablate katz --dataset lesmis --seeds 3 --tuned"

MODEL_WITH_VARIANTS = """
from lpcli.models.base import Model
from lpcli.models.settings import Settings
from lpcli.models.space import Range

class MySettings(Settings):
    power: float = 0.01
    sign: int = 1

class Mine(Model[MySettings]):
    space = {"power": Range(0.1, 3.0)}
    variants = {"reversed": {"sign": -1}, "flat": {"power": 0.01}}

    def scorer(self, graph):
        powers = graph.degrees ** self.settings.power
        return lambda pairs: self.settings.sign * powers[pairs].sum(axis=1)
"""


def scores(outcome):
    return {cell["label"]: cell for cell in outcome.json["cells"] if cell["metric"] == "auc"}


def stored_specs():
    return [json.loads(path.read_text())["spec"] for path in Path("runs").glob("*/run.json")]


@pytest.mark.slow
def test_a_tuned_ablation_leaves_one_row_for_the_model_and_one_for_each_variant(lpcli):
    Path("mine.py").write_text(MODEL_WITH_VARIANTS)
    data = "mine.py:Mine --dataset lesmis --seeds 3"
    tuned = lpcli(f"tune {data} --trials 4 --json").json
    winners = {run["seed"]: run["settings"]["power"] for run in tuned["runs"]}
    assert len(set(winners.values())) > 1

    ablation = lpcli(f"ablate {data} --tuned --json")
    report = lpcli("report --json")
    assert {label: (cell["splits"], cell["mean"]) for label, cell in scores(report).items()} == {
        "mine.py:Mine": (3, tuned["mean"]["auc"]),
        "mine.py:Mine (sign=-1)": (3, pytest.approx(1 - tuned["mean"]["auc"])),
        "mine.py:Mine (power=0.01)": (3, scores(ablation)["flat"]["mean"]),
    }
    assert "Reusing 3 finished runs" in ablation.err
    reversed_specs = [spec for spec in stored_specs() if spec["setup"]["settings"]["sign"] == -1]
    assert {spec["seed"]: spec["setup"]["settings"]["power"] for spec in reversed_specs} == winners

    caption = " ".join(report.json["tables"][0]["caption"])
    assert "That made 12 trials" in caption
    assert "Not tuned here" not in caption
    assert "): not tuned anew" in caption


@pytest.mark.slow
def test_a_varied_value_that_the_search_had_anyway_is_the_models_own_row(lpcli):
    lpcli(f"{TUNE} --set tolerance=0.25")
    lpcli(f"{ABLATE} --vary tolerance=0.25,0.5")
    assert list(scores(lpcli("report --json"))) == ["katz", "katz (tolerance=0.5)"]


def test_an_ablation_never_mixes_the_winners_of_two_budgets(lpcli):
    lpcli("tune katz --dataset lesmis --trials 2 --seeds 2")
    lpcli("tune katz --dataset lesmis --trials 3 --seeds 1")
    command = "ablate katz --dataset lesmis --tuned --vary tolerance=0.5 --json"
    for seeds, trials in [(1, 3), (2, 2)]:
        [cell] = scores(lpcli(f"{command} --seeds {seeds}")).values()
        assert (cell["tuning"]["budget"]["trials"], cell["splits"]) == (trials, seeds)
    assert "has not been tuned" in lpcli(f"{command} --seeds 3", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "sign"), [("table", "§"), ("markdown", "§"), ("html", "§"), ("latex", r"\S")]
)
def test_a_best_cell_on_fewer_splits_has_a_sign(lpcli, form, sign):
    lpcli("train pa --dataset lesmis --seeds 2")
    lpcli("train ra --dataset lesmis --seeds 1")
    text = " ".join(lpcli(f"report --format {form}").out.split())
    assert text.count(sign) == 2
    assert f"{sign} This cell rests on fewer splits" in text.replace("$", "")
    assert form != "html" or "on fewer splits than another row" in text

    lpcli("train ra --dataset lesmis --seeds 2")
    assert "fewer splits" not in lpcli(f"report --format {form}").text


def test_data_formats_say_which_cells_have_fewer_splits(lpcli):
    lpcli("train pa --dataset lesmis --seeds 2")
    lpcli("train ra --dataset lesmis --seeds 1")
    cells = scores(lpcli("report --json"))
    assert cells["ra"]["mean"] > cells["pa"]["mean"]
    assert (cells["ra"]["fewer_splits"], cells["pa"]["fewer_splits"]) == (True, False)
    rows = csv.DictReader(lpcli("report --format csv").out.splitlines())
    assert {row["label"]: row["fewer_splits"] for row in rows} == {"ra": "true", "pa": "false"}
