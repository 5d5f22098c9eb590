"""The two promises: what a release stored still opens, and programs written for it still run.

The releases' folders stand beside the datasets, in `released/VERSION`.

Stored weights score as they did, whatever revision their model has reached since. Only two
exceptions are allowed, now and later:

- The fault in `tgn`, which gave a node without messages the message of another. It arose only in
  training, so the released weights need no allowance and are given none.
- The order of an undirected pair in `stack`. A run that learned from lists scored (u, v) and (v, u)
  differently. Such a pair may leave its released score only by getting one score in both orders.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lpcli import LinkPredictor

RELEASES = Path(os.environ.get("LPCLI_DATA", "")).resolve().parent / "released"
SUITES = {"0.1.0": "mine.yaml", "0.2.0": "paper.yaml"}
VERSIONS = list(SUITES)
RUNS = [
    (version, path.stem)
    for version in VERSIONS
    for path in sorted((RELEASES / version).glob("expected/*-seed*.csv"))
]
# The runs of `stack` that learned from lists, on an undirected graph with one kind of node.
STACK_RUNS_THAT_SAW_PAIRS_IN_ORDER = {
    "stack-links-csv-seed0-4c9e7d7c2366",
    "stack-links-csv-seed0-c4019ef71067",
}
# The expected scores come from OpenBLAS's routines for AVX2. Those for AVX-512 round otherwise,
# which moves some of this run's features across a tree's threshold, in release 0.2.0 too.
RUNS_THAT_NEED_AVX2 = {"stack-links-csv-seed0-54b6e2c8cab0"}

pytestmark = pytest.mark.skipif(not RUNS, reason="there is no released/ beside LPCLI_DATA")
every_release = pytest.mark.parametrize("version", VERSIONS)
every_run = pytest.mark.parametrize(("version", "run"), RUNS)
first_release = pytest.mark.parametrize("version", ["0.1.0"])
second_release = pytest.mark.parametrize("version", ["0.2.0"])


@pytest.fixture
def released(lpcli, tmp_path, version):
    """The command line, in a writable copy of the release's folder."""
    shutil.copytree(RELEASES / version, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in [tmp_path, *tmp_path.rglob("*/")]:
        path.chmod(0o755)
    return lpcli


def with_avx2(command):
    """Give the output of a command in a new process, since OpenBLAS chooses as it is loaded."""
    environment = os.environ | {"OPENBLAS_CORETYPE": "Haswell"}
    words = [sys.executable, "-m", "lpcli", *command.split()]
    return subprocess.run(words, env=environment, check=True, capture_output=True, text=True).stdout


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def ends_of(scored_rows):
    return [(row["source"], row["target"]) for row in scored_rows]


def scores_of(scored_rows):
    return np.array([float(row["score"]) for row in scored_rows])


def same_scores(first, second):
    return np.isclose(first, second, rtol=1e-4, atol=1e-5)


def stored_files():
    return {path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file()}


@every_release
def test_the_report_has_every_mean(released):
    def means(text):
        keys = ("model", "dataset", "fingerprint", "metric", "status", "n")
        return sorted((*(row[key] for key in keys), float(row["mean"])) for row in rows(text))

    before, outcome = stored_files(), released("report --format csv")
    assert means(outcome.out) == means(Path("expected/report.csv").read_text())
    assert "left out" not in outcome.err
    assert stored_files() == before


@every_release
def test_the_page_finds_every_runs_files(released):
    assert "damaged" not in released("report --format html -o page.html").err


@every_run
def test_weights_score_as_they_did(released, run):
    pairs = next((f"{name}-pairs.csv" for name in ("shop", "lesmis") if name in run), "pairs.csv")
    command = f"predict runs/{run} --pairs {pairs}"
    found = rows(with_avx2(command) if run in RUNS_THAT_NEED_AVX2 else released(command).out)
    expected = rows(Path(f"expected/{run}.csv").read_text())
    assert ends_of(found) == ends_of(expected)

    is_allowed = same_scores(scores_of(found), scores_of(expected))
    if run in STACK_RUNS_THAT_SAW_PAIRS_IN_ORDER:
        lines = [f"{target},{source}" for source, target in ends_of(expected)]
        Path("turned.csv").write_text("\n".join(["source,target", *lines]))
        turned = rows(released(f"predict runs/{run} --pairs turned.csv").out)
        is_allowed |= same_scores(scores_of(found), scores_of(turned))
        assert np.corrcoef(scores_of(found), scores_of(expected))[0, 1] > 0.9
    assert is_allowed.all(), scores_of(found) - scores_of(expected)


@pytest.mark.slow
@every_run
def test_a_run_becomes_a_saved_predictor_that_needs_no_runs_folder(released, run):
    before = stored_files()
    predictor = LinkPredictor.load(f"runs/{run}", data_dir=RELEASES.parent / "data")
    pairs = ends_of(rows(Path(f"expected/{run}.csv").read_text()))
    expected = predictor.score(pairs)
    predictor.save("saved.lpcli")
    assert stored_files() == before
    shutil.move("runs", "gone")
    assert LinkPredictor.load("saved.lpcli").score(pairs).equals(expected)


@every_run
def test_a_run_evaluates_on_its_own_pairs(released, run):
    record = json.loads(Path(f"runs/{run}/run.json").read_text())
    [again] = released(f"evaluate runs/{run} --json").json["runs"]
    for part in ("valid", "test"):
        for metric in {"auc", record["spec"]["setup"]["protocol"]["metric"]}:
            assert again[part][metric] == pytest.approx(record["result"][part][metric], abs=2e-3)


@every_release
def test_the_suite_runs(released, version):
    outcome = released(f"suite run {SUITES[version]} --json")
    assert {cell["status"] for cell in outcome.json["cells"]} == {"ok"}


@every_release
def test_the_model_of_the_manual_trains_and_predicts(released):
    [run] = released("train my_model.py:MyModel --dataset demo --set steps=3 --json").json["runs"]
    assert run["test"]["auc"] > 0.7
    assert len(released(f"predict {run['path']} --top 3 --json").json["predictions"]) == 3


@second_release
@pytest.mark.parametrize("model", ["my_gnn.py:MyGnn", "my_subgraphs.py:MySubgraphs"])
def test_the_pyg_models_of_the_manual_train_and_predict(released, model):
    command = f"train {model} --dataset links.csv --features nodes.csv --set epochs=10 --json"
    [run] = released(command).json["runs"]
    assert run["test"]["auc"] > 0.65
    assert len(released(f"predict {run['path']} --top 3 --json").json["predictions"]) == 3


@second_release
def test_a_users_model_keeps_its_runs_and_then_outlives_a_comment(released):
    command = "train my_gnn.py:MyGnn --dataset links.csv --features nodes.csv --set epochs=3"
    [run] = Path("runs").glob("my-gnn-*")
    assert "Reusing 1 finished run" in released(command).err
    Path("my_gnn.py").write_text(Path("my_gnn.py").read_text() + "# A comment\n")
    outcome = released(command)
    assert "Reusing 1 finished run" in outcome.err
    assert run.name in outcome.out
    released(f"evaluate {run}")


@every_release
def test_the_script_of_the_manual_runs(released):
    done = subprocess.run([sys.executable, "api_example.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| stack" in done.stdout


@second_release
def test_an_edge_list_keeps_its_fingerprint_and_so_its_runs(released):
    command = "train ease --dataset shop.csv --bipartite --no-time --negatives all"
    assert "Reusing 1 finished run" in released(command).err


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("0.1.0", "--dataset shop.csv --bipartite --set ease=false --set newcomer_trees=false"),
        ("0.2.0", "--dataset links.csv --features nodes.csv"),
    ],
)
def test_a_run_of_an_earlier_revision_is_trained_again_and_keeps_its_own_cell(released, options):
    outcome = released(f"train stack {options} --set epochs=1 --json")
    assert "Reusing" not in outcome.err
    [run] = outcome.json["runs"]
    spec = json.loads(Path(run["path"], "run.json").read_text())["spec"]
    cells = [
        cell
        for cell in released("report --model stack --json").json["cells"]
        if cell["fingerprint"] == spec["fingerprint"]
        and cell["protocol"] == spec["setup"]["protocol"]
    ]
    assert sorted((cell["label"], cell["n"]) for cell in cells) == [
        ("stack", 1),
        ("stack candidates=180 revision=1", 1),
    ]


@first_release
def test_a_stored_split_by_time_keeps_its_protocol_beside_a_forecast(released):
    released("train ra --dataset links.csv --weight weight --min-weight 2 --unweighted --time day")
    cells = released("report --model ra --json").json["cells"]
    assert sorted((c["protocol"]["by_time"], c["protocol"]["events"]) for c in cells) == [
        (True, False),
        (True, True),
    ]
    [old] = Path("runs").glob("ra-links-csv-seed0-88fdd*")
    assert released(f"predict {old} --top 5 --json").json["trust"]["proposed"] == 5


@second_release
def test_a_backtest_without_the_times_of_filtered_rows_says_that_it_is_optimistic(released):
    [run] = Path("runs").glob("stack-shop-*")
    outcome = released(f"predict {run} --top 5 --json")
    assert outcome.json["backtest_is_optimistic"]
    assert "This backtest is optimistic" in outcome.err


@first_release
def test_pairs_go_by_the_header_of_an_old_runs_file(released):
    [run] = Path("runs").glob("stack-shop-*")
    Path("turned.csv").write_text("item,who\ni1,u0\n")
    assert released(f"predict {run} --pairs turned.csv").out.splitlines()[1].startswith("u0,i1,")


@first_release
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


@first_release
def test_a_suite_says_that_it_passes_over_runs_of_changed_models(released):
    for command in ("report --suite mine.yaml", "suite run mine.yaml --dry-run"):
        err = " ".join(released(command).err.split())
        assert "disenlink" in err.partition("Passing over")[2]
        assert "`lpcli report` without --suite" in err


@first_release
def test_the_old_value_of_a_new_setting_reuses_the_stored_run(released):
    settings = "--set epochs=3 --set hidden=16 --set node_embeddings=linear"
    assert "Reusing 1 finished run" in released(f"train ncn --dataset lesmis {settings}").err


@first_release
@pytest.mark.parametrize("source", ["links.csv", "nodes.csv", "shop.csv"])
def test_no_output_replaces_a_source_of_an_old_run(released, source):
    before = Path(source).read_bytes()
    released(f"report -o {source}", status=2)
    released(f"predict runs/{RUNS[0][1]} --top 3 -o {source}", status=2)
    assert Path(source).read_bytes() == before
