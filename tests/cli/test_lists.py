"""From a file to each node's best partners: one command, newcomers, other graphs, and the page."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lpcli import api
from lpcli.prediction.calibration import Calibration
from lpcli.tasks.splitting import split_dataset

GROUPS = 6
QUICK = "--set epochs=1 --set min_targets=1"


def write_graph(name="links.csv", size=120, seed=0):
    """Links mostly within a group, which a node's attributes tell."""
    random = np.random.RandomState(seed)
    sources = random.randint(size, size=5 * size)
    targets = (sources + GROUPS * random.randint(1, size // GROUPS, size=len(sources))) % size
    Path(name).write_text(
        "source,target\n" + "".join(f"n{u},n{v}\n" for u, v in zip(sources, targets, strict=True))
    )
    return {frozenset((f"n{u}", f"n{v}")) for u, v in zip(sources, targets, strict=True)}


def write_nodes(name="nodes.csv", size=120, more=""):
    Path(name).write_text(
        "id,club,age\n" + "".join(f"n{n},c{n % GROUPS},{20 + n % 7}\n" for n in range(size)) + more
    )


def group(name):
    return int(name[1:]) % GROUPS


def read(name):
    return list(csv.DictReader(Path(name).read_text("utf-8").splitlines()))


def test_one_command_trains_once_and_lists_every_node(lpcli):
    links = write_graph()
    first = lpcli("predict --dataset links.csv --top 4 --per-node -o out.csv")
    assert re.search(r"Recall@4.*% for ranking by popularity and [\d.]+% for the best", first.err)
    rows = read("out.csv")
    assert list(rows[0]) == ["source", "target", "score", "probability", "rank"]
    assert [row["rank"] for row in rows] == [*"1234"] * 120
    assert not {frozenset((row["source"], row["target"])) for row in rows} & links
    assert np.mean([group(row["source"]) == group(row["target"]) for row in rows]) > 0.95
    assert "Reusing" in lpcli("predict --dataset links.csv --top 3").err
    assert "Reusing 1" in lpcli("train stack --dataset links.csv --negatives all").err

    [run] = Path("runs").glob("stack-*")
    again = lpcli(f"predict {run} --pairs out.csv --json").json["predictions"]
    assert [row["score"] for row in again] == pytest.approx([float(row["score"]) for row in rows])
    frame = api.predict(dataset=Path("links.csv"), top=4, per_node=True)
    assert frame.target.tolist() == [row["target"] for row in rows]
    best = api.predict(run, top=5)
    assert best.score[0] == frame.score.max()
    assert len({frozenset(pair) for pair in zip(best.source, best.target, strict=True)}) == 5


def test_retrieval_finds_the_best_of_all_pairs_and_scores_them_alike(lpcli, monkeypatch):
    write_graph()
    [run] = lpcli(
        f"train stack --dataset links.csv --negatives all {QUICK} --set candidates=30 --json"
    ).json["runs"]
    whole = api.predict(run["path"], top=3, per_node=True)
    monkeypatch.setattr("lpcli.prediction.search._FEW_PAIRS", 0)
    retrieved = api.predict(run["path"], top=3, per_node=True)
    assert (whole.attrs["exhaustive"], retrieved.attrs["exhaustive"]) == (True, False)
    assert np.mean(whole.score == retrieved.score) > 0.9


def test_the_stated_recall_is_that_of_the_test(lpcli):
    write_graph()
    options = "--negatives all --valid-as-input --set penalty=10 --json"
    [run] = lpcli(f"train ease --dataset links.csv {options}").json["runs"]
    trust = lpcli("predict --top 10 --per-node --json", run["path"]).json["trust"]
    assert trust["recall"] == pytest.approx(run["test"]["recall@10"])
    assert trust["degree_recall"] < trust["heuristic_recall"]


def test_a_probability_is_the_share_that_comes_true():
    random = np.random.RandomState(0)
    scores = random.randn(50_000)
    chances = 1 / (1 + np.exp(4 - 1.5 * scores))
    fitted = Calibration.fit(scores, random.rand(len(scores)) < chances, np.ones(len(scores)))
    order = np.argsort(-scores)
    assert (np.diff(fitted(scores[order])) <= 0).all()
    for best in (order[:100], order[:2000], order):
        assert fitted(scores[best]).mean() == pytest.approx(chances[best].mean(), rel=0.15)


def test_rows_that_were_filtered_out_are_not_proposed_again(lpcli):
    ratings = {
        (f"u{u}", f"i{i}"): 1 + (u + i) % 5
        for u, i in np.random.RandomState(0).randint(15, size=(150, 2))
    }
    Path("rated.csv").write_text(
        "user,item,stars\n" + "".join(f"{u},{i},{r}\n" for (u, i), r in ratings.items())
    )
    options = "--bipartite --weight stars --min-weight 3 --json"
    [run] = lpcli(f"train item-knn --dataset rated.csv {options}").json["runs"]
    found = api.predict(run["path"], top=99, per_node=True)
    assert len(found) > 50
    assert not set(zip(found.source, found.target, strict=True)) & ratings.keys()


def test_held_out_nodes_are_never_met_in_training(lpcli):
    write_graph(), write_nodes()
    data = api.load("links.csv", features="nodes.csv", hold_out="nodes")
    task = split_dataset(data.dataset, data.source.protocol, 0)
    new = task.test.newcomers
    assert new.sum() == 12
    assert not task.known.degrees[new].any()
    assert not task.train.features[new].any()
    assert task.train.is_newcomer[new].all()
    assert new[task.test.negatives.nodes].all()
    assert task.test_input.features[new].any(axis=1).all()


@pytest.mark.parametrize("negatives", ["all", "random"])
def test_stack_serves_held_out_nodes_and_an_embedding_says_that_it_cannot(lpcli, negatives):
    write_graph(), write_nodes()
    data = f"--dataset links.csv --features nodes.csv --hold-out nodes --negatives {negatives}"
    assert lpcli(f"train stack {data} {QUICK} --json").json["mean"]["auc"] > 0.85
    assert "an embedding for each training node" in lpcli(f"train mf {data}", status=1).err


@pytest.mark.parametrize("negatives", ["all", "random"])
def test_a_run_applies_to_next_weeks_graph_and_its_newcomers(lpcli, negatives):
    write_graph(), write_nodes()
    data = f"--dataset links.csv --features nodes.csv --negatives {negatives}"
    [run] = lpcli(f"train stack {data} {QUICK} --json").json["runs"]
    links = write_graph("next.csv", 150, seed=1)
    write_nodes("next-nodes.csv", 150, "a,c2,33\nb,unheard of,1000\n")
    command = f"predict {run['path']} --dataset next.csv --top 5 --per-node --json"
    rows = lpcli(command, "--features", "next-nodes.csv").json["predictions"]
    assert len(rows) == 5 * 152
    assert not {frozenset((row["source"], row["target"])) for row in rows} & links
    assert [group(row["target"]) for row in rows if row["source"] == "a"] == [2] * 5
    assert len([*Path("runs").glob("stack-*")]) == 1
    assert "trained with attributes (club)" in lpcli(command, status=2).err
    assert (
        "another kind of graph"
        in lpcli(command, "--features", "next-nodes.csv", "--directed", status=2).err
    )


def test_next_weeks_attributes_get_the_runs_encoding(lpcli):
    write_graph(), write_nodes()
    [run] = lpcli("train cosine --dataset links.csv --features nodes.csv --json").json["runs"]
    Path("pairs.csv").write_text("n1,n7\nn2,n3\n")
    expected = api.predict(run["path"], pairs="pairs.csv").score.tolist()
    nodes = pd.read_csv("nodes.csv")[["id", "age", "club"]]
    nodes.loc[20:, ["age", "club"]] = 90, "another"  # which would shift any new fit
    data = api.load(pd.read_csv("links.csv"), features=nodes)
    assert api.predict(run["path"], dataset=data, pairs="pairs.csv").score.tolist() == expected


def test_an_embedding_takes_new_links_but_no_new_nodes(lpcli):
    write_graph(), write_graph("more.csv", seed=1)
    Path("renamed.csv").write_text(
        Path("links.csv").read_text().replace("n7,", "x,").replace("n7\n", "x\n")
    )
    [run] = lpcli("train lightgcn --dataset links.csv --set epochs=2 --json").json["runs"]
    lpcli("predict --top 3 --dataset more.csv", run["path"])
    assert (
        "cannot score new nodes"
        in lpcli("predict --top 3 --dataset renamed.csv", run["path"], status=2).err
    )


def test_reasons_are_true_and_in_the_users_ids(lpcli):
    links = write_graph()
    [run] = lpcli("train ra --dataset links.csv --json").json["runs"]
    for row in lpcli("predict --top 20 --explain --json", run["path"]).json["predictions"]:
        shared, *others = row["reasons"]
        source, target, count = row["source"], row["target"], row["common_neighbours"]
        assert shared.startswith(f"{source} and {target} share {count} neighbours: {row['via'][0]}")
        sentence = rf"{target} resembles (\w+), which is already linked to {source}\."
        [similar] = re.findall(sentence, " ".join(others))
        assert frozenset((row["source"], similar)) in links


def test_the_page_draws_each_link_and_keeps_ids_as_text(lpcli, visit):
    write_graph()
    name = "<img src=x>&"
    Path("links.csv").write_text(re.sub(r"\bn7\b", name, Path("links.csv").read_text()))
    [run] = lpcli("train ra --dataset links.csv --json").json["runs"]
    rows = lpcli("predict --top 2 --per-node --json -o page.html", run["path"]).json["predictions"]
    page = visit()
    assert page.locator("article").count() == page.locator("line.proposed").count() == len(rows)
    first = page.locator("article").first
    assert first.locator("h2").inner_text() == f"{name} – {rows[0]['target']}"
    assert first.locator("li").all_inner_texts() == rows[0]["reasons"]
    assert first.locator("circle.between").count() >= min(rows[0]["common_neighbours"], 5)
    page.fill("#filter", "<img")
    assert page.locator("article:visible").count() == sum(
        name in (r["source"], r["target"]) for r in rows
    )
    assert (
        "the limit is 10,000"
        in lpcli("predict --top 99 --per-node -o x.html", run["path"], status=2).err
    )


def test_another_programs_lists_are_judged_with_the_rest_ranked_last(lpcli):
    write_graph()
    lpcli("prepare links.csv --negatives all --export split")
    pd.read_csv("split/test.csv").assign(score=1).to_csv("all.csv", index=False)
    pd.read_csv("split/test.csv").assign(score=1)[:1].to_csv("one.csv", index=False)
    found = [
        lpcli(f"evaluate --scores {name}.csv --dataset links.csv --negatives all --json").json[
            "mean"
        ]
        for name in ("all", "one")
    ]
    assert found[0]["recall@10"] == 1
    assert 0.08 < found[1]["recall@10"] < 0.13
    direct, exported = (
        lpcli(f"train ra --dataset {data} --json").json["mean"]
        for data in ("links.csv --negatives all", "split")
    )
    assert direct == pytest.approx(exported)


def test_a_run_is_scored_again_under_full_ranking(lpcli):
    [run] = lpcli("train ra --dataset lesmis --json").json["runs"]
    later = lpcli("evaluate --negatives all --json", run["path"]).json
    assert later["mean"] == lpcli("train ra --dataset lesmis --negatives all --json").json["mean"]
    assert (
        "needs --negatives all"
        in lpcli("train ra --dataset lesmis --metric recall@10", status=2).err
    )
