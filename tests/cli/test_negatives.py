"""Hard negatives from the command line: each kind is named, and kinds are never pooled."""

from pathlib import Path

from tests.graphs import random_graph

GCN = "train gcn --dataset demo --set epochs=10 --json"


def test_rescoring_under_hard_negatives_records_what_chose_the_checkpoint(lpcli):
    trained = lpcli(GCN).json
    folder = Path(trained["runs"][0]["path"])
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    rescored = lpcli("evaluate --negatives hard --json", folder).json
    protocol = rescored["protocol"]
    assert (protocol["negatives"], protocol["metric"]) == ("generated-hard", "mrr")
    assert (protocol["checkpoint_negatives"], protocol["checkpoint_metric"]) == ("random", "auc")
    assert rescored["mean"]["auc"] < trained["mean"]["auc"]
    assert before == {name: (folder / name).read_bytes() for name in before}
    assert lpcli("evaluate --json", rescored["runs"][0]["path"]).json["mean"] == trained["mean"]

    lpcli(f"{GCN} --negatives hard")
    assert [cell["n"] for cell in lpcli("report --json").json["cells"]] == [1, 1, 1]
    assert "checkpoint by validation AUC on random negatives" in lpcli("report").text


def test_rescoring_a_heuristic_equals_running_it_under_those_negatives(lpcli):
    Path("links.csv").write_text("".join(f"{u},{v}\n" for u, v in random_graph(40, 200).links))
    easy, hard = (
        lpcli("train aa --dataset links.csv --seed 2 --json --negatives", kind).json
        for kind in ("random", "hard")
    )
    for run, kind, expected in ((easy, "hard", hard), (hard, "random", easy)):
        rescored = lpcli("evaluate --json --negatives", kind, run["runs"][0]["path"]).json
        assert rescored["mean"] == expected["mean"]


def test_a_suite_judges_a_winner_under_hard_negatives_and_refuses_ap(lpcli):
    suite = "columns: [{dataset: demo, negatives: hard, metric: %s}]\nrows: [cn, pa, mlp]"
    Path("hard.yaml").write_text(suite % "mrr")
    assert "t-test" in lpcli("suite run hard.yaml --set epochs=2 --seeds 3 --split-seed 0").text
    Path("hard.yaml").write_text(suite % "ap")
    assert "ap is undefined" in lpcli("suite run hard.yaml", status=1).err
