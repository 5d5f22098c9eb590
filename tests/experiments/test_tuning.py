import csv
import json
import shutil
import statistics
from pathlib import Path

import pytest

from lpcli.experiments.tuning.proposals import propose
from lpcli.models.registry import MODELS

TUNE = "tune gcn --dataset lesmis --set epochs=4 --set hidden=8 --seeds 1 --json"


def trials(runs="runs"):
    paths = sorted(Path(runs).glob("tuning/*/*.json"), key=lambda path: int(path.stem))
    keys = ("proposal", "state", "scores")
    return [{key: json.loads(path.read_text())[key] for key in keys} for path in paths]


def test_other_test_links_change_nothing_that_is_chosen(lpcli):
    lpcli("prepare demo --export one")
    shutil.copytree("one", "other")
    header, *rows = csv.reader(Path("one/test.csv").read_text().splitlines())
    swapped = [header, *([a, b, str(1 - int(label))] for a, b, label in rows)]
    Path("other/test.csv").write_text("".join(",".join(row) + "\n" for row in swapped))
    one, other = (
        lpcli(f"{TUNE.replace('lesmis', name)} --trials 14 --splits 2 --runs {name}-runs").json
        for name in ("one", "other")
    )
    assert one["tuning"]["winner"]["number"] > 0
    assert trials("one-runs") == trials("other-runs")
    assert one["settings"] == other["settings"]
    assert one["mean"]["auc"] == pytest.approx(1 - other["mean"]["auc"])  # the test did change
    assert one["mean"]["auc"] > 0.55


def test_a_search_resumes_prunes_and_ignores_the_number_of_workers(lpcli):
    whole = lpcli(f"{TUNE} --trials 14 --jobs 2 --runs whole").json
    short = lpcli(f"{TUNE} --trials 6").json
    longer = lpcli(f"{TUNE} --trials 14")
    assert longer.err.count(": validation AUC") == 8
    assert trials() == trials("whole")
    assert (longer.json["settings"], longer.json["mean"]) == (whole["settings"], whole["mean"])
    assert lpcli(f"{TUNE} --trials 6").json["tuning"] == short["tuning"]

    made = trials()
    complete = [trial for trial in made if trial["state"] == "complete"]
    best = max(complete, key=lambda trial: statistics.mean(trial["scores"]))
    assert whole["tuning"]["winner"]["proposal"] == best["proposal"]
    assert whole["settings"] == whole["settings"] | best["proposal"] | {"epochs": 4, "hidden": 8}
    assert made[0]["proposal"] == {}
    assert 0 < whole["tuning"]["pruned"] == sum(len(trial["scores"]) < 3 for trial in made)
    assert len(list(Path("whole").glob("*/scores.safetensors"))) == 1  # only the winner is tested


def test_a_budget_in_minutes_ends_with_the_trial_that_passes_it(lpcli):
    assert lpcli(f"{TUNE} --minutes 1e-6 --jobs 2").json["tuning"]["trials"] == 1


def test_the_printed_row_repeats_the_winner_in_a_suite(lpcli):
    out = lpcli("tune ppr --dataset lesmis --trials 4").out
    row = out.partition("in a suite:\n")[2]
    Path("mine.yaml").write_text(f"columns: [lesmis]\nseeds: 3\nrows:{row}")
    assert "teleport" in row
    err = lpcli("suite run mine.yaml").err
    assert "Reusing 3 finished runs" in err
    assert "ahead" not in err


def test_a_suite_gives_every_row_one_budget_and_the_report_says_so(lpcli):
    Path("mine.yaml").write_text(
        "columns: [lesmis, demo]\nrows: [aa, ppr, katz]\ntuning: {trials: 5}\nstandings: true"
    )
    lpcli("train ppr --dataset lesmis")
    before = lpcli("report --suite mine.yaml --json").json["cells"]
    assert {cell["status"] for cell in before} == {"not run"}
    assert "4 cells to tune first" in lpcli("suite run mine.yaml --dry-run").err

    document = lpcli("suite run mine.yaml --json").json
    assert lpcli("report --suite mine.yaml --json").json == document
    spent = {(c["model"], c["tuning"] and c["tuning"]["trials"]) for c in document["cells"][:6]}
    assert spent == {("aa", None), ("ppr", 5), ("katz", 5)}
    shown = lpcli("report --suite mine.yaml").text
    assert "ppr: tuned on validation for lesmis, demo, with a budget of 5 trials each" in shown
    assert "Not tuned here: aa." in shown
    assert "with a budget of 5 trials" in lpcli("report").text


def test_a_search_in_which_every_trial_fails_says_why(lpcli):
    err = lpcli("tune gcn --dataset lesmis --trials 2 --set lr=1e30 --seeds 1", status=1).err
    assert "no trial succeeded" in err
    assert "not finite" in err


@pytest.mark.parametrize("model", [m for m in MODELS.values() if m.space], ids=lambda m: m.name)
def test_a_declared_space_gives_valid_settings(model):
    start = model.resolve("", {}).model_dump()
    for number in range(1, 6):
        model.resolve("", propose(model.space, start, [], number))


def test_a_report_says_whose_preset_was_tuned(lpcli, real_data):
    Path("mine.yaml").write_text(
        "columns: [texas]\nsettings: {epochs: 1}\n"
        "rows: [sage, {model: sage, label: plain, presets: false}, gcn]"
    )
    shown = lpcli("suite run mine.yaml --data-dir", real_data("texas")).text
    assert "sage on texas: a preset tuned with 32 trials. Not tuned here: plain, gcn." in shown
