import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata


def write_suite(text):
    Path("mine.yaml").write_text(text, encoding="utf-8")


def statuses(outcome):
    return {(cell["label"], cell["dataset"]): cell["status"] for cell in outcome.json["cells"]}


def test_the_quickstart_ends_in_a_leaderboard(lpcli):
    outcome = lpcli("suite run quickstart.yaml --seeds 1 --set epochs=2 --json")
    assert "10 runs to do" in outcome.err
    assert list(statuses(outcome).values()) == ["ok"] * 10
    latex = lpcli("report --latex").out
    assert all(f"\n{model} & " in latex for model in ("AA", "GCN", "GRAFF-LP", "SIEG", "stack"))
    assert r"\documentclass" not in latex


def test_a_cell_without_data_or_that_fails_costs_only_itself(lpcli):
    write_suite("""
    columns: [questions, lesmis, roman-empire]
    rows:
      - {model: gcn, label: diverges, settings: {lr: 1e30}}
      - {model: mf, label: huge, settings: {hidden: 1000000000000000}}
      - aa
    """)
    outcome = lpcli("suite run mine.yaml --json", status=1)
    assert outcome.err.index("Cannot use questions, roman-empire") < outcome.err.index(
        "3 runs to do"
    )
    on_lesmis = {"diverges": "failed", "huge": "out of memory", "aa": "ok"}
    assert statuses(outcome) == {
        (row, dataset): status if dataset == "lesmis" else "no data"
        for row, status in on_lesmis.items()
        for dataset in ("questions", "lesmis", "roman-empire")
    }
    assert statuses(lpcli("report --suite mine.yaml --json")) == statuses(outcome)
    shown = lpcli("report").text
    assert all(reason in shown for reason in ("no data", "not finite", "lower hidden"))


def test_no_data_is_forgotten_once_the_file_is_there(lpcli):
    Path("study").mkdir()
    Path("study/suite.yaml").write_text("columns: [links.csv]\nrows: [pa]\nseeds: 2")
    lpcli("suite run study/suite.yaml", status=1)
    Path("study/links.csv").write_text("".join(f"{i},{i // 2}\n" for i in range(1, 40)))
    lpcli("suite run study/suite.yaml --seeds 1")
    assert statuses(lpcli("report --json")) == {("pa", "links.csv"): "ok"}


def test_a_dry_run_writes_nothing(lpcli):
    assert lpcli("suite run quickstart --dry-run --json").json["todo"] == 30
    assert not Path("runs").exists()


def test_part_of_a_grid_and_an_added_model(lpcli):
    outcome = lpcli("suite run quickstart --dataset LESMIS --model aa --add-model ra --json")
    assert statuses(outcome) == {("aa", "lesmis"): "ok", ("ra", "lesmis"): "ok"}
    assert (
        statuses(lpcli("report --suite quickstart --add-model ra --json"))["ra", "lesmis"] == "ok"
    )


def test_a_timing_suite_measures_growth_and_speed_ups(lpcli):
    write_suite("""
    kind: timing
    source: a paper
    settings: {epochs: 1, hops: 1}
    columns: [lesmis]
    rows: [{model: sieg, label: BST}, {model: sieg, label: FCT, settings: {transformer: fct}}]
    speedups: [{row: BST, over: FCT, published: {lesmis: 10}}]
    scaling:
      sizes: [8, 16, 32]
      transformers: [{label: FCA, settings: {transformer: fct, blocks: 2}, stated: {spd: O(N²)}}]
    """)
    cells = {
        (c["label"], c["metric"]): c for c in lpcli("suite run mine.yaml --json").json["cells"]
    }
    ratio = cells["FCT", "epoch_time"]["mean"] / cells["BST", "epoch_time"]["mean"]
    assert cells["BST over FCT", "speedup"]["mean"] == pytest.approx(ratio)
    assert cells["FCA", "attention_seconds@32"]["mean"] > 0
    assert cells["FCA", "spd_exponent"]["status"] == "ok"
    assert "stated O(N²)" in lpcli("report --suite mine.yaml").text


def test_graff_table_1_matches_the_datasets_at_hand(lpcli, real_data):
    names = ["texas", "wisconsin", "cornell", "minesweeper"]
    folders = [real_data(name) for name in names]
    chosen = " ".join(f"--dataset {name}" for name in names)
    cells = lpcli(f"suite run graff-table1 {chosen} --json --data-dir", folders[0]).json["cells"]
    assert [cell["verdict"] for cell in cells] == ["matches"] * 24


def test_the_standings_rank_on_the_splits_that_all_rows_have(lpcli):
    write_suite("columns: [lesmis, demo]\nrows: [cn, aa, jaccard, pa]\nseeds: 2\nstandings: true")
    cells = lpcli("suite run mine.yaml --json").json["cells"]
    means = np.reshape([cell["mean"] for cell in cells[:8]], (2, 4))
    expected = dict(
        zip(["cn", "aa", "jaccard", "pa"], rankdata(-means, axis=1).mean(0), strict=True)
    )
    lpcli("train pa --dataset lesmis --seeds 9")
    cells = lpcli("report --suite mine.yaml --json").json["cells"]
    assert {c["model"]: c["mean"] for c in cells if c["metric"] == "mean_rank"} == expected
    assert all(c["mean"] > 0 for c in cells if c["metric"] == "time")


def test_a_runs_command_repeats_it(lpcli):
    Path("my study").mkdir()
    Path("my study/links.txt").write_text("".join(f"{i} {i // 2} {i % 5}\n" for i in range(1, 99)))
    Path("my study/mine.yaml").write_text("""
    columns:
      - {dataset: links.txt, header: false, weight: 3, min_weight: 1, metric: ap, splits: 2,
         input_graph: train+valid, negative_ratio: 2}
    rows: [{model: gcn, settings: {epochs: 2, fanout: [3, 2], weight_decay: 1e-5}}]
    """)
    lpcli("suite run", "my study/mine.yaml")
    for record in Path("runs").glob("gcn-*/run.json"):
        _, *words = shlex.split(json.loads(record.read_text())["command"])
        [run] = lpcli("", *words, "--json").json["runs"]
        assert Path(run["path"]).name == record.parent.name
