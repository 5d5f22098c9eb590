import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from rich.console import Console

from lpcli.datasets.catalog import SOURCES
from lpcli.evaluation.scoring import score_pairs
from lpcli.execution.hardware import claim_hardware
from lpcli.execution.saved_run import SavedRun
from lpcli.models.registry import MODELS
from lpcli.tasks.splitting import split_dataset
from tests.graphs import all_pairs, random_graph, to_networkx

LESMIS = nx.les_miserables_graph()


def train(lpcli, arguments, *more):
    return lpcli(f"train {arguments} --json", *more).json["runs"][0]["path"]


def rows_of(outcome):
    return list(csv.DictReader(io.StringIO(outcome.out)))


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if not model.needs])
def test_the_top_pairs_equal_brute_force_on_all_known_links(lpcli, name):
    Path("links.csv").write_text("".join(f"n{u},n{v}\n" for u, v in random_graph(20, 60).links))
    brief = [f"--set={key}=1" for key in ("epochs", "walk_epochs") if MODELS[name].has_setting(key)]
    folder = train(lpcli, f"{name} --dataset links.csv", *brief)
    saved = SavedRun(Path(folder), None)
    graph, ids = saved.dataset.graph, saved.dataset.names.ids
    model = saved.model(saved.split(), claim_hardware("cpu", 1), lambda share, activity: None)
    network = to_networkx(graph)
    pairs = np.array([pair for pair in all_pairs(graph) if not network.has_edge(*pair)])
    scores = score_pairs(model.scorer(graph), pairs)
    expected = {(ids[u], ids[v]): score for (u, v), score in zip(pairs, scores, strict=True)}

    found = lpcli("predict --top 15 --json", folder).json["predictions"]
    assert len({(row["source"], row["target"]) for row in found}) == 15
    best = pytest.approx(np.sort(scores)[::-1][:15], rel=1e-4, abs=1e-5)
    assert [expected[row["source"], row["target"]] for row in found] == best
    assert [row["score"] for row in found] == best


def test_a_nodes_links_and_their_evidence_equal_networkx(lpcli):
    folder = train(lpcli, "aa --dataset lesmis")
    rows = lpcli("predict --node Myriel --top 999 --explain --json", folder).json["predictions"]
    assert {row["target"] for row in rows} == set(nx.non_neighbors(LESMIS, "Myriel"))
    for row in rows:
        pair = row["source"], row["target"]
        paths = list(nx.all_shortest_paths(LESMIS, *pair))
        assert (pair[0], row["distance"], row["paths"]) == ("Myriel", len(paths[0]) - 1, len(paths))
        assert set(row["via"]) == set(nx.common_neighbors(LESMIS, *pair))
        [(*_, adamic_adar)] = nx.adamic_adar_index(LESMIS, [pair])
        [(*_, jaccard)] = nx.jaccard_coefficient(LESMIS, [pair])
        expected = pytest.approx([adamic_adar, adamic_adar, jaccard])
        assert [row["score"], row["adamic_adar"], row["jaccard"]] == expected


def test_a_node_that_is_linked_to_all_has_no_missing_link(lpcli):
    Path("wheel.csv").write_text("".join(f"{u},{v}\n" for u, v in nx.wheel_graph(20).edges))
    outcome = lpcli("predict --node 0 --explain", train(lpcli, "cn --dataset wheel.csv"))
    assert outcome.out == "source,target,score\n"


def test_the_case_study_of_sieg(lpcli, real_data, monkeypatch):
    monkeypatch.setenv("LPCLI_DATA", str(real_data("cora")))
    Path("pair.csv").write_text("1111,1273\n")
    [row] = rows_of(lpcli("predict --pairs pair.csv --explain", train(lpcli, "cn --dataset cora")))
    assert (row["common_neighbours"], row["via"]) == ("4", "2129; 2125; 2126; 1119")
    assert (row["note"], row["distance"], row["paths"]) == ("known link", "2", "4")
    assert float(row["adamic_adar"]) == pytest.approx(2.2135, abs=1e-4)
    assert float(row["jaccard"]) == pytest.approx(4 / 7)


def test_trust_is_the_same_search_with_the_test_links_hidden(lpcli):
    outcome = lpcli("predict --top 20 --json", train(lpcli, "ra --dataset lesmis"))
    dataset = SOURCES["lesmis"].load(None)
    hidden = split_dataset(dataset, SOURCES["lesmis"].protocol, 0).test.positives.tolist()
    known = to_networkx(dataset.graph)
    known.remove_edges_from(hidden)
    known.remove_nodes_from(list(nx.isolates(known)))
    hidden = [link for link in hidden if all(end in known for end in link)]
    pairs = sorted(map(sorted, nx.non_edges(known)))

    def precision(measure):
        ranked = sorted(measure(known, pairs), key=lambda entry: -round(entry[2], 9))
        return np.mean([[u, v] in hidden for u, v, _ in ranked[:20]])

    trust = outcome.json["trust"]
    assert trust["precision"] == precision(nx.resource_allocation_index)
    assert trust["degree_precision"] == precision(nx.preferential_attachment)
    assert (trust["chance"], trust["candidate_recall"]) == (len(hidden) / len(pairs), 1)
    assert "All 2,672 possible pairs were scored" in outcome.err


def test_a_large_graph_is_searched_through_candidates_whose_recall_is_reported(lpcli):
    folder = train(lpcli, "ra --dataset demo")
    whole, narrowed = (
        lpcli(f"predict --top 10 --json {o}", folder) for o in ("", "--max-pairs 8000")
    )
    for found, expected in zip(
        narrowed.json["predictions"], whole.json["predictions"], strict=True
    ):
        assert found == expected | {"probability": pytest.approx(expected["probability"], abs=0.02)}
    assert (whole.json["exhaustive"], narrowed.json["exhaustive"]) == (True, False)
    assert narrowed.json["candidates"] <= 8000
    assert 0.3 < narrowed.json["trust"]["candidate_recall"] < 1
    assert "The candidates held" in narrowed.err


def test_one_node_gets_a_shortlist_where_the_backtest_of_all_its_pairs_is_too_long(
    lpcli, monkeypatch
):
    folder = train(lpcli, "gae --dataset demo --set epochs=2")
    # One node of `demo` has under 400 candidates, and the smallest backtest has 40 times as many.
    monkeypatch.setitem(MODELS, "gae", replace(MODELS["gae"], search_pairs=5000))
    by_default = lpcli("predict --node 3 --json", folder).json
    with_own_limit = lpcli("predict --node 3 --max-pairs 5000 --json", folder).json
    assert not by_default["exhaustive"]
    assert by_default["candidates"] <= 200
    assert with_own_limit["exhaustive"]


@pytest.mark.parametrize(
    "search", ["--top 9999", "--top 50 --max-pairs 300", "--node source:3 --top 99"]
)
def test_bipartite_predictions_join_a_source_to_a_target(lpcli, search):
    rated = {(str(u), str(v)) for u, v in np.random.RandomState(0).randint([30, 10], size=(120, 2))}
    Path("rated.csv").write_text("".join(f"{user},{item}\n" for user, item in sorted(rated)))
    rows = rows_of(lpcli(f"predict {search}", train(lpcli, "ppr --dataset rated.csv --bipartite")))
    found = {(row["source"], row["target"]) for row in rows}
    free = {(u, v) for u, _ in rated for _, v in rated} - rated
    assert len(found) == len(rows) > 0
    assert found <= free
    assert found == free or "9999" not in search


def test_ids_come_back_as_written_in_a_file_and_in_the_terminal(lpcli, monkeypatch):
    ids = ["007", "NA", "#tag", "a,b", 'say "hi"', "[/bold]", ":smile:", "=1+1", "é中", "\x1b[2J"]
    with Path("links.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(ids[u], ids[v]) for u, v in random_graph(10, 20).links]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    folder = train(lpcli, "cn --dataset links.csv")
    assert not lpcli("predict --top 99 -o top.csv", folder).out
    again = lpcli("predict --pairs top.csv", folder)
    written = csv.DictReader(io.StringIO(Path("top.csv").read_text("utf-8")))
    assert [row | {"probability": ""} for row in rows_of(again)] == [
        row | {"probability": ""} for row in written
    ]
    assert {row[end] for row in rows_of(again) for end in ("source", "target")} == {
        "'=1+1",
        *ids,
    } - {"=1+1"}
    terminal = Console(force_terminal=True, width=80, color_system=None)
    monkeypatch.setattr("lpcli.cli.predict.results", terminal)
    shown = lpcli("predict --top 99 --explain", folder).out
    assert all(name.replace("\x1b", r"\x1b") in shown for name in ids)


@pytest.mark.parametrize(
    ("options", "pairs", "message"),
    [
        ("", "", "give --top K"),
        ("--top 3 --pairs pairs.csv", "", "give --top K"),
        ("--node Nobody", "", "lesmis has no node 'Nobody'"),
        ("--top 3 -o absent/top.csv", "", "a folder that exists"),
        ("--pairs pairs.csv", "from,to\n\njavert,myriel\n", "line 3: .* 'javert'. Did .* 'Javert'"),
        ("--node valjaen --node Nobody", "", "no node 'valjaen'. Did you mean 'Valjean'"),
        ("--top 3 --among pairs.csv", "Javert", "Give --per-node or --node"),
        ("--node Javert --among pairs.csv", "Nobody", "none of the ids in among has a link"),
        ("--pairs pairs.csv", "Javert,Javert\n", "line 1: a node cannot be linked to itself"),
    ],
)
def test_bad_questions_get_a_message(lpcli, options, pairs, message):
    Path("pairs.csv").write_text(pairs)
    folder = train(lpcli, "cn --dataset lesmis")
    assert re.search(message, lpcli(f"predict {options}", folder, status=2).err)


def test_an_unknown_id_does_not_abort_a_batch(lpcli):
    folder = train(lpcli, "cn --dataset lesmis")
    Path("pairs.csv").write_text("order,from,to\n007,Javert,Myriel\n008,Javert,javert\n")
    outcome = lpcli("predict --pairs pairs.csv --explain -o page.html --json", folder)
    known, unknown = outcome.json["predictions"]
    assert (known["score"], known["order"], known["note"]) == (1, "007", "")
    assert 0 < known["probability"] < 1
    assert (unknown["target"], unknown["score"], unknown["order"]) == ("javert", None, "008")
    assert unknown["note"] == "unknown target"
    assert "Did you mean 'Javert'" in outcome.err

    rows = rows_of(lpcli("predict --node Nobody --node Myriel --top 2", folder))
    most_linked = sorted(LESMIS, key=LESMIS.degree, reverse=True)[:2]
    assert [(row["target"], row["score"], row["note"]) for row in rows[:2]] == [
        (name, "", "unknown node: popular partner") for name in most_linked
    ]
    assert [row["source"] for row in rows] == ["Nobody"] * 2 + ["Myriel"] * 2


def test_among_limits_the_partners_and_the_backtest_alike(lpcli):
    folder = train(lpcli, "ra --dataset lesmis")
    allowed = sorted(LESMIS)[::2]
    Path("among.txt").write_text("\n".join(["id", *allowed]))
    outcome = lpcli("predict --per-node --top 77 --among among.txt --json", folder)
    assert {(row["source"], row["target"]) for row in outcome.json["predictions"]} == {
        (node, other)
        for node in LESMIS
        for other in nx.non_neighbors(LESMIS, node)
        if other in allowed
    }
    assert "left out 1 id without a link (id)" in outcome.err
    unlimited = lpcli("predict --per-node --top 77 --json", folder).json["trust"]
    assert outcome.json["trust"]["recall"] == 1
    assert 0 < outcome.json["trust"]["hidden_links"] < unlimited["hidden_links"]


def test_a_backtest_is_stored_with_its_run_and_made_again_if_damaged(lpcli, monkeypatch):
    folder = train(lpcli, "ra --dataset lesmis")
    first = lpcli("predict --per-node --json", folder)
    Path(folder, "backtests.json").write_text("{")
    assert lpcli("predict --per-node --json", folder) == first
    monkeypatch.delattr("lpcli.prediction.trials.Trials.for_audience")
    assert lpcli("predict --per-node --json", folder) == first
    assert lpcli("predict --node Myriel --json", folder).json["trust"] == first.json["trust"]


def test_a_forecast_says_when_it_starts_and_whether_its_file_has_changed(lpcli):
    links = np.random.RandomState(0).permutation(random_graph(30, 200).links)
    lines = [f"n{u},n{v},{time}\n" for time, (u, v) in enumerate(links)]
    Path("log.csv").write_text("".join(["source,target,time\n", *lines[:150]]))
    folder = train(lpcli, "ra --dataset log.csv")
    before = lpcli("predict --top 5 --json", folder)
    assert (before.json["forecast_from"], before.json["file_has_changed"]) == ("149", False)
    assert len(before.err.splitlines()) == 4

    Path("log.csv").write_text("".join(["source,target,time\n", *lines]))
    after = lpcli("predict --top 5 --json", folder)
    assert (after.json["forecast_from"], after.json["file_has_changed"]) == ("149", True)
    assert "at 149. log.csv has changed since training" in after.err
    anew = lpcli("predict --top 5 --json --dataset log.csv", folder)
    assert anew.json["forecast_from"] == str(len(lines) - 1)


@pytest.mark.parametrize("model", ["recency", "stack"])
def test_a_forecast_is_the_same_on_a_file_with_another_unit_of_time(lpcli, model):
    links = np.random.RandomState(0).permutation(random_graph(40, 400).links)
    seconds = 1_600_000_000 + 3600 * np.arange(len(links))
    for name, times in ("seconds.csv", seconds), ("milliseconds.csv", 1000 * seconds):
        lines = [f"n{u},n{v},{time}\n" for (u, v), time in zip(links, times, strict=True)]
        Path(name).write_text("".join(["source,target,time\n", *lines]))
    folder = train(lpcli, f"{model} --dataset seconds.csv --horizon 2d --repeats")

    own = lpcli("predict --top 20 --json", folder).json
    other = lpcli("predict --top 20 --json --dataset milliseconds.csv", folder).json
    assert (own["horizon"], other["horizon"]) == (2 * 86_400, 2 * 86_400_000)
    own_scores = [row["score"] for row in own["predictions"]]
    assert [row["score"] for row in other["predictions"]] == pytest.approx(own_scores, rel=1e-4)
