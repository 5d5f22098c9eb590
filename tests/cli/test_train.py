import json
import shutil
import statistics
from dataclasses import replace
from pathlib import Path

import pytest

from lpcli.models.registry import MODELS
from tests.graphs import random_graph

GCN = "train gcn --dataset lesmis --set epochs=5 --threads 1"


def write_edge_list(path, seed=0):
    Path(path).write_text("".join(f"n{u},n{v}\n" for u, v in random_graph(30, 100, seed).links))


def test_train_reports_each_run_and_their_mean(lpcli):
    document = lpcli(f"{GCN} --seeds 3 --json").json
    scores = [run["test"]["auc"] for run in document["runs"]]
    assert [(run["seed"], run["split_seed"]) for run in document["runs"]] == [
        (0, 0),
        (1, 1),
        (2, 2),
    ]
    assert document["mean"]["auc"] == pytest.approx(statistics.mean(scores))
    assert document["std"]["auc"] == pytest.approx(statistics.stdev(scores))
    assert document["mean"]["hits@50"] is None  # there are 25 negatives
    assert document["protocol"]["split"] == "80/10/10"
    for key in (
        "fit_seconds",
        "train_pairs_per_s",
        "score_pairs_per_s",
        "peak_memory_mb",
        "parameters",
    ):
        assert document["runs"][0][key] > 0
    shown = lpcli(f"{GCN} --seeds 3").text
    assert f"{100 * statistics.mean(scores):.2f} ± " in shown
    assert "Hits@50 undefined undefined" in shown
    assert "read no node features. It used learned embeddings instead." in shown


def test_a_finished_run_is_reused_unless_forced_or_changed(lpcli, monkeypatch):
    first = lpcli(f"{GCN} --json").json["runs"][0]
    again = lpcli(f"{GCN} --json")
    assert "Reusing 1 finished run" in again.err
    assert again.json["runs"] == [first]
    forced = lpcli(f"{GCN} --json --force").json["runs"][0]
    assert (forced["path"], forced["test"]) == (first["path"], first["test"])
    assert forced["fit_seconds"] != first["fit_seconds"]
    for change in ("--set lr=1e-3", "--split 60/20/20", "--split-seed 1"):
        assert "Reusing" not in lpcli(f"{GCN} {change}").err
    monkeypatch.setitem(MODELS, "gcn", replace(MODELS["gcn"], revision=2))
    Path("gcn.yaml").write_text("columns: [lesmis]\nrows: [gcn]")
    assert lpcli("suite run gcn.yaml --set epochs=5 --dry-run --json").json["done"] == 0
    assert lpcli("evaluate --json", first["path"]).json["runs"][0]["test"] == first["test"]


def test_an_edited_file_is_new_data_and_old_runs_outlive_it(lpcli):
    write_edge_list("links.csv")
    first = lpcli("train gcn --dataset links.csv --set epochs=3 --json").json
    assert first["protocol"]["match_unseen"]
    write_edge_list("links.csv", seed=1)
    assert "Reusing" not in lpcli("train gcn --dataset links.csv --set epochs=3").err
    assert len({cell["fingerprint"] for cell in lpcli("report --json").json["cells"]}) == 2

    Path("links.csv").unlink()
    shutil.move("runs", "moved")
    name = Path(first["runs"][0]["path"]).name
    assert lpcli(f"evaluate moved/{name} --json").json["mean"] == first["mean"]
    assert "GCN on links.csv" in lpcli(f"evaluate {name} --runs moved").out


def test_a_damaged_run_is_left_out_and_repeated_but_a_newer_one_is_refused(lpcli):
    record = Path(lpcli(f"{GCN} --seeds 2 --json").json["runs"][0]["path"]) / "run.json"
    whole = json.loads(record.read_text())
    record.write_text("{")
    report = lpcli("report --json")
    assert "run.json is missing or damaged" in report.err
    assert report.json["cells"][0]["n"] == 1
    assert "1 run to do" in lpcli(f"{GCN} --seeds 2").err
    (record.parent / "weights.safetensors").write_text("")
    assert "missing or damaged" in lpcli("evaluate", record.parent, status=2).err
    record.write_text(json.dumps(whole | {"format": 99}))
    assert "format 99" in lpcli(GCN, status=2).err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train seig --dataset demo", "did you mean 'sieg'?"),
        ("train gcn --dataset corra", "did you mean 'cora'?"),
        ("train gcn --dataset absent.csv", "absent.csv does not exist"),
        ("train gcn --dataset demo --set epoch=3", "did you mean 'epochs'?"),
        ("train gcn --dataset demo --set epochs", "write it as key=value"),
        ("train gcn --dataset demo --set epochs=true", "epochs: should be a valid integer"),
        ("train gcn --dataset demo --set lr=nan", "lr: should be a valid number"),
        ("train gcn --dataset demo --set target_share=1", "would mask every link"),
        ("train cn --dataset demo --set epochs=1", "unknown key 'epochs'"),
        ("train cn --dataset demo --split 80/10/5", "adds up to 95"),
        ("train cn --dataset lesmis --split 99.8/0.1/0.1", "validation set empty"),
        ("train cn --dataset demo --seed 1 --seeds 2", "not both"),
        ("train cn --dataset demo --device gpu", "unknown device 'gpu'"),
        ("train gcn --dataset demo --device cuda:99", "--device cpu"),
        ("train cn --dataset demo --runs /dev/null/runs", "--runs"),
        ("train cn --dataset demo --jobs 0", "jobs: should be greater"),
        ("train cn --dataset demo --jobs 2 --ray auto", "not both"),
        ("train gcn --dataset demo --ray auto --device cuda:1", "Ray allots the GPUs"),
        ("suite run quickstart --shard 0/2", "I from 1 to N"),
        ("tune gcn --dataset demo", "give a budget"),
        ("tune cn --dataset demo --trials 2", "declares no search space"),
        ("ablate cn --dataset demo", "--vary"),
        ("ablate gcn --dataset demo --vary layers=1,x", "layers: should be a valid integer"),
        ("evaluate nowhere", "not a run folder"),
        ("suite run quikstart.yaml", "did you mean 'quickstart'?"),
        ("suite run quickstart --model gat", "the suite has no 'gat'"),
        ("suite run quickstart --set epoks=1", "did you mean 'epochs'?"),
        ("report --metric f1", "unknown metric 'f1'"),
        ("report --latex --json", "choose one"),
    ],
)
def test_bad_input_gets_a_short_message_and_writes_nothing(lpcli, command, message):
    outcome = lpcli(command, status=2)
    assert message in outcome.err
    assert len(outcome.err.splitlines()) <= 2
    assert not outcome.out
    assert not Path("runs").exists()


def test_debug_shows_the_traceback(lpcli):
    assert "Traceback" in lpcli("train seig --debug --dataset demo", status=2).err


def test_a_missing_dataset_names_its_files_their_source_and_the_way_out(lpcli):
    message = lpcli("train cn --dataset roman-empire --data-dir data", status=2).err
    for part in (
        "roman_empire.npz",
        "github.com/yandex-research",
        "data/pyg/roman_empire/raw",
        "lesmis, demo",
    ):
        assert part in message


def test_nearly_constant_scores_are_flagged(lpcli):
    Path("pairs.csv").write_text("".join(f"{2 * i},{2 * i + 1}\n" for i in range(50)))
    outcome = lpcli("train cn --dataset pairs.csv")
    assert "nearly constant" in outcome.err
    assert "50.00†" in lpcli("report").out


def test_two_hubs_show_their_progress(lpcli, monkeypatch):
    monkeypatch.setattr("lpcli.cli.progress._LOG_INTERVAL_SECONDS", 0)
    Path("hubs.txt").write_text("a b\n" + "".join(f"a {n}\nb {n}\n" for n in range(50_000)))
    brief = "--set epochs=1 --set max_targets=128 --set hops=1 --split 99.8/0.1/0.1"
    outcome = lpcli(f"train sieg --dataset hubs.txt {brief} --threads 1")
    assert "epoch 1 (50%)" in outcome.err
    assert "were cut down by max_nodes_per_hop" in outcome.text


def test_threads_are_bounded(lpcli):
    Path("count.py").write_text(
        "import threadpoolctl, torch\n"
        "from lpcli.models.heuristics.neighbourhood import CommonNeighbours\n"
        "class Count(CommonNeighbours):\n"
        "    def count_parameters(self):\n"
        "        pools = [pool['num_threads'] for pool in threadpoolctl.threadpool_info()]\n"
        "        return max(torch.get_num_threads(), *pools)\n"
    )
    for option, threads in (("", 1), ("--threads 2", 2)):
        [run] = lpcli(f"train count.py:Count --dataset lesmis --force --json {option}").json["runs"]
        assert run["parameters"] == run["provenance"]["threads"] == threads


def test_prepare_says_what_it_read(lpcli):
    Path("ring.txt").write_text("".join(f"{(i + 1) % 20} {i}\n" for i in range(20)) + "3 3\n")
    document = lpcli("prepare ring.txt --json").json
    assert [document[key] for key in ("nodes", "edges", "self_loops")] == [20, 20, 1]
    assert [document["split"][part] for part in ("train", "valid", "test")] == [16, 2, 2]
    assert "Direction is ignored" in lpcli("prepare ring.txt").text


def test_ablate_pairs_each_variant_with_the_full_model(lpcli):
    cells = lpcli("ablate sieg --dataset lesmis --set epochs=1 --set hops=1 --seeds 2 --json").json[
        "cells"
    ]
    full, *variants = [cell for cell in cells if cell["metric"] == "auc"]
    assert [cell["label"] for cell in variants] == list(MODELS["sieg"].variants)
    for cell in variants:
        assert cell["difference"] == pytest.approx(cell["mean"] - full["mean"])
    assert len(list(Path("runs").glob("sieg-*"))) == 14  # without BST is also without FCT


def test_varying_the_depth_shows_the_parameter_counts(lpcli):
    def sizes(model):
        cells = lpcli(
            f"ablate {model} --dataset lesmis --set epochs=2 --vary layers=1,4 --json"
        ).json["cells"]
        return {cell["label"]: cell["mean"] for cell in cells if cell["metric"] == "parameters"}

    assert sizes("gcn")["layers=4"] - sizes("gcn")["layers=1"] == 3 * (64 * 64 + 64)
    assert sizes("graff-lp")["layers=4"] == sizes("graff-lp")["layers=1"]


def test_the_progress_tells_the_variants_of_one_model_apart(lpcli):
    progress = lpcli("ablate katz --dataset lesmis --vary beta=0.01,0.1").err
    assert "katz on lesmis, seed 0 (beta=0.01): test AUC" in progress
    assert "katz on lesmis, seed 0 (beta=0.1): test AUC" in progress
    assert "katz on lesmis, seed 1: test AUC" in lpcli("train katz --dataset lesmis --seed 1").err
