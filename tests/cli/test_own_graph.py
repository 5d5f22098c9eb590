"""A user's graph through the commands: protocols, given splits, exports and outside scores."""

import csv
import re
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from lpcli.datasets.catalog import find_source
from lpcli.io.reading import Reading
from lpcli.tasks.protocol import ProtocolChoices
from lpcli.tasks.splitting import split_dataset
from tests.graphs import build, random_graph, to_networkx

LINKS = [(f"n{u}", f"n{v}") for u, v in random_graph(40, 200).links]


def write(path, rows, header=None):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([*([header.split(",")] if header else []), *rows])


def read(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def split_of(path, choices, seed=0, **reading):
    source = find_source(path, reading=Reading(**reading)).choose(ProtocolChoices(**choices))
    dataset = source.load(None)
    return dataset, split_dataset(dataset, source.protocol, seed)


def test_prepare_says_what_it_read_and_did(lpcli):
    write("ring.csv", [(*link, 7) for link in [*nx.cycle_graph(30).edges, "xy"]], "from,to,score")
    shown = lpcli("prepare ring.csv").text
    assert "read the sources from column 'from' and the targets from column 'to'." in shown
    assert "Column 'score' is ignored." in shown
    assert all(fact in shown for fact in ("nodes 32", "components 2", "nodes in the largest 30"))


def test_validation_links_as_input_are_recorded_and_never_pooled(lpcli):
    write("ring.csv", [*nx.cycle_graph(30).edges, "xy"])
    for option, inputs in (("", 25), ("--valid-as-input", 28)):
        document = lpcli(f"prepare ring.csv --json {option}").json
        assert (document["nodes"], document["split"]["input_links"]) == (32, inputs)
        lpcli(f"train ppr --dataset ring.csv {option}")
    cells = lpcli("report --json").json["cells"]
    assert sorted(cell["protocol"]["input_graph"] for cell in cells) == ["train", "train+valid"]
    first, second = lpcli("report --json").json["tables"][0]["notes"][1:3]
    assert first.startswith("ring.csv (1): ")
    assert first.endswith("training links as input.")
    assert second.startswith("ring.csv (2): ")
    assert second.endswith("training and validation links as test input.")


def test_keeping_the_graph_connected_holds_or_refuses(lpcli):
    leaves = [(node, 20 + node) for node in range(10)]
    write("ring.csv", [*nx.cycle_graph(20).edges, *leaves])
    assert "only 1 can go" in lpcli("prepare ring.csv --keep-connected", status=2).err
    write("links.csv", [*random_graph(20, 40).links.tolist(), *leaves, "xy"])
    for seed in range(20):
        dataset, split = split_of("links.csv", {"keep_connected": True, "split": "60/20/20"}, seed)
        whole, train = to_networkx(dataset.graph), to_networkx(split.train)
        assert nx.number_connected_components(train) == nx.number_connected_components(whole)
        assert len(split.test.positives) == 10


def test_the_negative_ratio_is_part_of_the_protocol(lpcli):
    write("links.csv", LINKS)
    for dataset, test_links in (("links.csv", 20), ("lesmis", 25)):
        document = lpcli(f"prepare {dataset} --negative-ratio 7 --json").json
        assert document["split"]["test_negatives"] == 7 * test_links
        assert document["protocol"]["negatives_per_link"] == 7


def test_a_split_by_time_holds_out_the_latest_links_and_keeps_each_time_together(lpcli):
    write("links.csv", [(*link, 2000 + n // 15) for n, link in enumerate(LINKS)], "u,v,year")
    dataset, split = split_of("links.csv", {}, time="year")
    year = {frozenset(link): 2000 + n // 15 for n, link in enumerate(LINKS)}
    train, valid, test = (
        {year[frozenset(dataset.names.ids[node] for node in link)] for link in links}
        for links in (split.train.links, split.valid.positives, split.test.positives)
    )
    assert (max(train), valid, test) == (2010, {2011}, {2012, 2013})
    runs = lpcli("train aa --dataset links.csv --time year --seeds 2 --json").json["runs"]
    assert [run["split_seed"] for run in runs] == [0, 0]


@pytest.mark.parametrize("negatives", ["random", "hard"])
def test_a_bipartite_graphs_negatives_all_cross_the_sides(lpcli, negatives):
    write("rated.csv", np.random.RandomState(0).randint([60, 40], size=(150, 2)).tolist())
    dataset, split = split_of("rated.csv", {"negatives": negatives}, bipartite=True)
    pairs = np.sort(split.test.negatives.pairs.reshape(-1, 2))
    assert ((pairs < len(dataset.graph.sources)) == [True, False]).all()
    assert not dataset.graph.has_links(pairs).any()
    if negatives == "random":
        unseen = [(split.train.degrees[p] == 0).sum(0) for p in (pairs, split.test.positives)]
        assert unseen[0].tolist() == unseen[1].tolist() != [0, 0]


def test_a_bipartite_model_trains_against_pairs_across_the_sides(lpcli):
    write("rated.csv", np.random.RandomState(0).randint([30, 20], size=(200, 2)).tolist())
    _, split = split_of("rated.csv", {}, bipartite=True)
    [(batch, _)] = build("gcn", split.train).batches()
    assert ((batch.pairs < len(split.train.sources)) == [True, False]).all()


@pytest.mark.parametrize(
    ("rows", "message"),
    [(nx.complete_graph(8).edges, "the graph is complete"), ([(1, 2), (2, 3)], "set empty")],
)
def test_a_complete_or_tiny_graph_is_explained(lpcli, rows, message):
    write("links.csv", rows)
    assert message in lpcli("train cn --dataset links.csv", status=2).err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("prepare lesmis --features x.csv", "--features does not apply to lesmis"),
        ("prepare links.csv --features x.csv", "x.csv does not exist"),
        ("prepare links.csv --weight 2 --unweighted", "needs --weight and --min-weight"),
        ("prepare links.csv --time 2 --keep-connected", "--keep-connected does not apply"),
        ("prepare ogbl-ddi --negative-ratio 3", "--negative-ratio does not apply"),
        ("prepare links.csv --export .", "not empty"),
        ("suite run compare.yaml", "--dataset"),
        ("evaluate --scores links.csv", "--scores FILE with --dataset"),
    ],
)
def test_options_that_do_not_fit_are_refused(lpcli, command, message):
    write("links.csv", LINKS)
    assert message in lpcli(command, status=2).err


def test_a_suite_reads_files_beside_it_and_tells_equal_names_apart(lpcli):
    write("study/edges.csv", LINKS)
    write("study/other/edges.csv", LINKS[:150])
    write("study/x.csv", [(f"n{node}", node % 3) for node in range(40)])
    Path("study/mine.yaml").write_text(
        "columns: [{dataset: edges.csv, features: x.csv}, other/edges.csv]\nrows: [pa]"
    )
    cells = lpcli("suite run study/mine.yaml --json").json["cells"]
    assert [cell["dataset"] for cell in cells] == ["edges.csv", "other/edges.csv"]
    assert lpcli("report --suite study/mine.yaml --json").json["cells"] == cells


def test_a_dataset_given_to_a_papers_suite_gets_no_published_figure(lpcli, real_data):
    command = "suite run sieg-table4 --model aa --seeds 1 --dataset cora --json --data-dir"
    for option, published in (("--device=cpu", 0.7148), ("--valid-as-input", None)):
        [cell] = lpcli(command, real_data("cora"), option).json["cells"]
        assert cell["published"] == published


@pytest.fixture
def given(lpcli):
    write("given/train.csv", ["ab", "bc", "cd", "de", "ef", "ac"], "source,target")
    write("given/valid.csv", ["af1", "cf0"], "source,target,label")
    write("given/test.csv", ["bd1", "ad0", "be0"], "source,target,label")


def test_a_given_splits_own_negatives_are_exactly_those_scored(lpcli, given):
    dataset, split = split_of("given", {}, seed=5)
    assert ["".join(dataset.names.ids[n] for n in pair) for pair in split.test.negatives.pairs] == [
        "ad",
        "be",
    ]
    document = lpcli("train cn --dataset given --json").json
    assert (document["protocol"]["negatives"], document["mean"]["auc"]) == ("supplied", 0.75)


def test_a_given_split_without_negatives_gets_random_ones(lpcli):
    for name, rows in (("train", LINKS[:160]), ("val", LINKS[160:180]), ("test", LINKS[180:])):
        write(f"given/{name}.txt", rows)
    document = lpcli("prepare given --json").json
    assert (document["protocol"]["negatives"], document["split"]["test_negatives"]) == (
        "random",
        20,
    )
    for name in ("valid", "test"):
        write(f"given/{name}_neg.txt", [(f"n{node}", name) for node in range(5)])
    assert lpcli("prepare given --json").json["split"]["test_negatives"] == 5


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["ba1", "ad0"], "test.csv, line 2: b – a is also a link in train.csv"),
        (["fa1", "ad0"], "is also a link in valid.csv"),
        (["bd1", "cb0"], "line 3: c – b is also a link in train.csv"),
        (["bd1", "fc0"], "is also a negative in valid.csv"),
        (["bd1", "ad2"], "line 3: a label is 1 for a link"),
        (["bd1"], "both valid and test"),
        (["bb1", "ad0"], "self-loop"),
    ],
)
def test_a_faulty_given_split_is_an_error(lpcli, given, rows, message):
    write("given/test.csv", rows, "source,target,label")
    assert message in lpcli("prepare given", status=2).err


@pytest.mark.parametrize(
    "options", ["", "--negatives hard --negative-ratio 9", "--bipartite --valid-as-input"]
)
def test_an_exported_split_is_the_same_dataset_again(lpcli, options):
    odd = {"n1": "#one", "n2": 'a,"b"', "n3": "x;y"}
    write("links.csv", [(odd.get(a, a).replace("#", "_"), odd.get(b, b)) for a, b in LINKS])
    lpcli(f"prepare links.csv --seed 3 --export out {options}")
    original = lpcli(f"train ppr --dataset links.csv --seed 3 --json {options}").json
    assert lpcli("train ppr --dataset out --json").json["mean"] == original["mean"]


def test_an_export_brings_the_features_and_the_nodes_without_links(lpcli):
    before = lpcli("prepare demo --export out --json").json
    after = lpcli("prepare out --json").json
    assert all(before[key] == after[key] for key in ("nodes", "edges", "features"))
    assert after["warnings"] == []


@pytest.fixture
def outside_scores(lpcli):
    """Another program's Adamic-Adar on an exported split, with its rows turned and shuffled."""
    lpcli("prepare lesmis --seed 2 --export out")
    graph = nx.Graph([(row["source"], row["target"]) for row in read("out/train.csv")])
    pairs = [(row["target"], row["source"]) for row in read("out/test.csv")]
    graph.add_nodes_from(node for pair in pairs for node in pair)
    return list(nx.adamic_adar_index(graph, pairs))


def test_outside_scores_join_the_leaderboard_as_external(lpcli, outside_scores):
    write("mine.csv", sorted(outside_scores), "source,target,score")
    judged = lpcli("evaluate --scores mine.csv --dataset lesmis --seed 2 --json").json
    labels = [row["label"] == "1" for row in read("out/test.csv")]
    expected = roc_auc_score(labels, [score for *_, score in outside_scores])
    assert judged["mean"]["auc"] == pytest.approx(expected)
    lpcli("train cn --dataset lesmis --seed 2")
    cells = lpcli("report --json --time").json["cells"]
    assert {cell["label"] for cell in cells} == {"cn", "mine (external)"}
    assert len({cell["fingerprint"] for cell in cells}) == 1
    assert "needs 3 seeds" in lpcli("report --json").out
    assert "no model" in lpcli("predict --top 1", judged["runs"][0]["path"], status=2).err

    write("mine.csv", [(a, b, -score) for a, b, score in outside_scores])
    assert "--name" in lpcli("evaluate --scores mine.csv --dataset lesmis --seed 2", status=2).err


def test_missing_conflicting_or_unknown_pairs_are_errors(lpcli, outside_scores):
    source, target, score = outside_scores[0]
    for rows, seed, message in [
        (outside_scores[1:], 2, "no score for 1 test pairs"),
        (outside_scores, 0, "seed that it was exported with"),
        ([*outside_scores, (target, source, score + 1)], 2, "line 52: .* than in line 2"),
        ([*outside_scores, ("Nobody", source, 1)], 2, "line 52: lesmis has no node 'Nobody'"),
        ([(source, target, "nan"), *outside_scores[1:]], 2, "line 2, column score"),
    ]:
        write("mine.csv", rows, "source,target,score")
        error = lpcli(f"evaluate --scores mine.csv --dataset lesmis --seed {seed}", status=2).err
        assert re.search(message, error), error
    assert not Path("runs").exists()


def test_a_moved_runs_folder_needs_neither_the_cache_nor_the_files(lpcli, monkeypatch, tmp_path):
    write("in/links.csv", [(*link, n % 10) for n, link in enumerate(LINKS)], "u,v,w")
    write("in/x.csv", [(f"n{node}", node % 3, 1) for node in range(40)])
    options = "--features in/x.csv --weight w --min-weight 1 --set epochs=3 --json"
    trained = lpcli(f"train gcn --dataset in/links.csv {options}").json
    name = Path(trained["runs"][0]["path"]).name
    predicted = lpcli(f"predict {name} --top 500").out
    shutil.rmtree("in")
    shutil.move("runs", "elsewhere")
    monkeypatch.setenv("LPCLI_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("LPCLI_RUNS", "elsewhere")
    assert "GCN" in lpcli("report").out
    assert lpcli(f"evaluate {name} --json").json["mean"] == trained["mean"]
    assert lpcli(f"predict {name} --top 500").out == predicted
