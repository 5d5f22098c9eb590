"""The two promises: what a release stored still opens, and programs written for it still run.

The releases' folders stand beside the datasets, in `released/VERSION`.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RELEASED = Path(os.environ.get("LPCLI_DATA", "")).resolve().parent / "released/0.1.0"
RUNS = sorted(path.stem for path in RELEASED.glob("expected/*-seed*.csv"))

pytestmark = pytest.mark.skipif(not RUNS, reason="there is no released/0.1.0 beside LPCLI_DATA")


@pytest.fixture
def released(lpcli, tmp_path):
    """The command line, in a writable copy of the release's folder."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in [tmp_path, *tmp_path.rglob("*/")]:
        path.chmod(0o755)
    return lpcli


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def stored_files():
    return {path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file()}


def test_the_report_has_every_mean(released):
    def means(text):
        keys = ("model", "dataset", "fingerprint", "metric", "status", "n")
        return sorted((*(row[key] for key in keys), float(row["mean"])) for row in rows(text))

    before, outcome = stored_files(), released("report --format csv")
    assert means(outcome.out) == means(Path("expected/report.csv").read_text())
    assert "left out" not in outcome.err
    assert stored_files() == before


def test_the_page_finds_every_runs_files(released):
    assert "damaged" not in released("report --format html -o page.html").err


@pytest.mark.parametrize("run", RUNS)
def test_weights_score_as_they_did(released, run):
    pairs = next((f"{name}-pairs.csv" for name in ("shop", "lesmis") if name in run), "pairs.csv")
    found = rows(released(f"predict runs/{run} --pairs {pairs}").out)
    expected = rows(Path(f"expected/{run}.csv").read_text())
    assert [(r["source"], r["target"]) for r in found] == [
        (r["source"], r["target"]) for r in expected
    ]
    scores = [float(row["score"]) for row in expected]
    assert [float(row["score"]) for row in found] == pytest.approx(scores, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("run", RUNS)
def test_a_run_evaluates_on_its_own_pairs(released, run):
    stored = json.loads(Path(f"runs/{run}/run.json").read_text())["result"]
    [again] = released(f"evaluate runs/{run} --json").json["runs"]
    for part in ("valid", "test"):
        assert again[part]["auc"] == pytest.approx(stored[part]["auc"], abs=2e-3)


def test_the_suite_runs(released):
    outcome = released("suite run mine.yaml --json")
    assert {cell["status"] for cell in outcome.json["cells"]} == {"ok"}


def test_an_edge_list_keeps_its_fingerprint_and_so_its_runs(released):
    settings = "--set epochs=1 --set ease=false --set newcomer_trees=false"
    assert (
        "Reusing 1 finished run"
        in released(f"train stack --dataset shop.csv --bipartite {settings}").err
    )


def test_a_stored_split_by_time_keeps_its_protocol_beside_a_forecast(released):
    released("train ra --dataset links.csv --weight weight --min-weight 2 --unweighted --time day")
    cells = released("report --model ra --json").json["cells"]
    assert sorted((c["protocol"]["by_time"], c["protocol"]["events"]) for c in cells) == [
        (True, False),
        (True, True),
    ]
    [old] = Path("runs").glob("ra-links-csv-seed0-88fdd*")
    assert released(f"predict {old} --top 5 --json").json["trust"]["proposed"] == 5


def test_pairs_go_by_the_header_of_an_old_runs_file(released):
    [run] = Path("runs").glob("stack-shop-*")
    Path("turned.csv").write_text("item,who\ni1,u0\n")
    assert released(f"predict {run} --pairs turned.csv").out.splitlines()[1].startswith("u0,i1,")


def test_the_model_of_the_manual_trains_and_predicts(released):
    [run] = released("train my_model.py:MyModel --dataset demo --set steps=3 --json").json["runs"]
    assert run["test"]["auc"] > 0.7
    assert len(released(f"predict {run['path']} --top 3 --json").json["predictions"]) == 3


def test_the_script_of_the_manual_runs(released):
    done = subprocess.run([sys.executable, "api_example.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| stack" in done.stdout


def test_old_searches_and_hard_negatives_are_marked_and_stay_apart(released):
    released("evaluate runs/gcn-lesmis-seed0-07d3b037d976 --negatives hard")
    released("tune katz --dataset lesmis --trials 3 --seeds 1")
    cells = released("report --dataset lesmis --json").json["cells"]
    found = [(c["model"], c["metric"], c["n"], bool(c["leak"])) for c in cells]
    assert sorted(cell for cell in found if cell[0] == "katz" or cell[1] == "mrr") == [
        ("gcn", "mrr", 1, False),
        ("gcn", "mrr", 1, True),
        ("katz", "auc", 1, False),
        ("katz", "auc", 1, True),
    ]
    assert released("report").text.count("leaky, because") == 2


def test_a_suite_says_that_it_passes_over_runs_of_changed_models(released):
    for command in ("report --suite mine.yaml", "suite run mine.yaml --dry-run"):
        err = " ".join(released(command).err.split())
        assert "disenlink" in err.partition("Passing over")[2]
        assert "`lpcli report` without --suite" in err


def test_the_old_value_of_a_new_setting_reuses_the_stored_run(released):
    settings = "--set epochs=3 --set hidden=16 --set node_embeddings=linear"
    assert "Reusing 1 finished run" in released(f"train ncn --dataset lesmis {settings}").err


@pytest.mark.parametrize("source", ["links.csv", "nodes.csv", "shop.csv"])
def test_no_output_replaces_a_source_of_an_old_run(released, source):
    before = Path(source).read_bytes()
    released(f"report -o {source}", status=2)
    released(f"predict runs/{RUNS[0]} --top 3 -o {source}", status=2)
    assert Path(source).read_bytes() == before
