"""--directed and --weight, from a user's file to tables, exports and predictions."""

import csv
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data

import lpcli as api
from tests.graphs import random_digraph
from tests.ogb_layout import write_ogb_folder

DIGRAPH = random_digraph(40, 300)
ROWS = [
    (f"n{a}", f"n{b}", w)
    for (a, b), w in zip(DIGRAPH.links.tolist(), DIGRAPH.weights.tolist(), strict=True)
]
ORACLE = nx.DiGraph([(a, b, {"amount": weight}) for a, b, weight in ROWS])
BOTH = "--directed --weight amount"


def write(rows, header="source,target,amount", name="links.csv"):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def links_of(data):
    """Each link by its ids, with its weight."""
    graph, ids = data.dataset.graph, data.dataset.names.ids
    weights = [None] * len(graph.links) if graph.weights is None else graph.weights.tolist()
    return {(ids[a], ids[b]): w for (a, b), w in zip(graph.links.tolist(), weights, strict=True)}


def test_every_form_of_a_directed_graph_keeps_its_order_and_its_weights(lpcli):
    write(ROWS)
    nx.write_graphml(ORACLE, "links.graphml")
    nx.write_gexf(ORACLE, "links.gexf")
    document = nx.node_link_data(ORACLE, edges="links")
    del document["directed"]  # as D3's files are
    Path("links.json").write_text(json.dumps(document))
    for form in ("links.csv", "links.graphml", "links.gexf", "links.json", ORACLE):
        found = links_of(api.load(form, directed=True, weight="amount"))
        assert found == {(a, b): weight for a, b, weight in ROWS}
    pyg = Data(edge_index=torch.tensor(DIGRAPH.links.T), num_nodes=40)
    assert {*links_of(api.load(pyg, directed=True))} == {(a[1:], b[1:]) for a, b, _ in ROWS}
    described = lpcli("prepare links.csv --directed --json").json
    assert (described["directed"], described["bipartite"], described["edges"]) == (True, False, 300)


def test_pajeks_edges_run_both_ways_beside_its_arcs(lpcli):
    Path("mixed.net").write_text("*Vertices 3\n*Arcs\n2 1 5\n*Edges\n2 3 7\n")
    found = links_of(api.load("mixed.net", directed=True, weight="weight"))
    assert found == {("2", "1"): 5, ("2", "3"): 7, ("3", "2"): 7}


def test_signs_of_direction_bring_a_hint_until_the_user_has_said(lpcli):
    write(ROWS)
    one_way = [row for row in ROWS if row[0] < row[1]]
    write(one_way, name="plain.csv")
    write([*one_way, *((b, a, w) for a, b, w in one_way)], name="mirrored.csv")
    write([(a, b, "Directed") for a, b, _ in one_way], "Source,Target,Type", "gephi.csv")
    nx.write_graphml(nx.DiGraph([row[:2] for row in one_way]), "declared.graphml")
    for name in ("links.csv", "gephi.csv", "declared.graphml"):
        assert "give --directed" in lpcli(f"prepare {name}").text
        assert "--directed" not in lpcli(f"prepare {name} --no-directed").text
    for name in ("plain.csv", "mirrored.csv"):
        assert "--directed" not in lpcli(f"prepare {name}").text
    assert "leave out --directed" in lpcli("prepare mirrored.csv --directed").text


def test_repeats_add_up_but_a_symmetric_listing_counts_once(lpcli):
    write([("a", "b", 1), ("a", "b", 2), ("b", "a", 4), ("b", "c", 5)])
    assert links_of(api.load("links.csv", weight="amount")) == {("a", "b"): 7, ("b", "c"): 5}
    directed = links_of(api.load("links.csv", weight="amount", directed=True))
    assert directed == {("a", "b"): 3, ("b", "a"): 4, ("b", "c"): 5}
    write([("a", "b", 2), ("b", "a", 2), ("b", "c", 5), ("c", "b", 5)])
    assert links_of(api.load("links.csv", weight="amount")) == {("a", "b"): 2, ("b", "c"): 5}


def test_with_times_a_later_row_adds_to_a_links_weight_only_from_then_on(lpcli):
    rows = [
        ("a", "b", 1, 1),
        ("a", "b", 2, 1),
        ("b", "c", 5, 2),
        ("a", "b", 90, 3),
        ("c", "c", 9, 3),
    ]
    write(rows, "source,target,amount,day")
    graph = api.load("links.csv", weight="amount", time="day").dataset.graph
    assert (graph.before(3).weights.tolist(), graph.weights.tolist()) == ([3, 5], [93, 5])


def test_a_weight_that_only_filters_gives_the_plain_graph(lpcli):
    write(ROWS)
    data = api.load("links.csv", weight="amount", min_weight=1, unweighted=True)
    assert set(links_of(data).values()) == {None}
    assert not data.source.protocol.weighted


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("prepare links.csv --negatives reversed", "needs --directed"),
        ("prepare links.csv --directed --bipartite --negatives reversed", "one kind of node"),
        ("prepare links.csv --directed --negatives reversed --negative-ratio 2", "does not apply"),
        ("prepare mirrored.csv --directed --negatives reversed", "also runs the other way"),
        ("prepare undirected.graphml --directed", "says that it is undirected"),
        ("prepare lesmis --directed", "which is undirected"),
        ("prepare dir-citeseer --no-directed", "does not apply"),
        ("prepare signed.csv --weight rating", "may be distrust"),
        ("prepare links.csv --min-weight 1", "--min-weight needs --weight"),
    ],
)
def test_what_makes_no_sense_is_refused(lpcli, command, message):
    write(ROWS)
    write([*ROWS, *((b, a, w) for a, b, w in ROWS)], name="mirrored.csv")
    write([(a, b, 3 if w > 1 else -2) for a, b, w in ROWS], "source,target,rating", "signed.csv")
    nx.write_graphml(nx.Graph(ORACLE), "undirected.graphml")
    assert message in lpcli(command, status=2).err


@pytest.mark.parametrize("negatives", ["random", "hard --negative-ratio 4", "reversed"])
def test_an_export_keeps_the_order_and_the_weights(lpcli, negatives):
    write(ROWS)
    options = f"{BOTH} --negatives {negatives}"
    lpcli(f"prepare links.csv {options} --export out")
    for part in ("train", "valid", "test"):
        for row in csv.DictReader(Path(f"out/{part}.csv").read_text().splitlines()):
            link = ORACLE.get_edge_data(row["source"], row["target"])
            assert (row["label"], row["weight"]) == (
                ("1", repr(link["amount"])) if link else ("0", "")
            )
    original = lpcli(f"train katz --dataset links.csv {options} --json").json["mean"]
    assert lpcli("train katz --dataset out --json").json["mean"] == pytest.approx(original)


def test_another_programs_scores_can_differ_by_order(lpcli):
    write(ROWS)
    lpcli("prepare links.csv --directed --negatives reversed --export out")
    Path("scores.csv").write_text(Path("out/test.csv").read_text().replace("label", "score"))
    command = "evaluate --scores scores.csv --dataset links.csv --directed --negatives reversed"
    assert lpcli(f"{command} --json").json["mean"]["auc"] == 1


def test_predictions_are_ordered_pairs(lpcli):
    write(ROWS)
    [run] = lpcli("train cn --dataset links.csv --directed --json").json["runs"]

    def paths(row):
        return len(set(ORACLE.succ[row["source"]]) & set(ORACLE.pred[row["target"]]))

    found = lpcli("predict --top 2000 --json", run["path"]).json["predictions"]
    assert {(row["source"], row["target"]) for row in found} == set(nx.non_edges(ORACLE))
    assert [row["score"] for row in found] == [*map(paths, found)]
    for options in ("", "--max-pairs 10"):
        own = lpcli(f"predict --node n7 --top 5 --explain {options} --json", run["path"]).json
        assert [(row["source"], row["score"]) for row in own["predictions"]] == [
            ("n7", paths(row)) for row in own["predictions"][:5]
        ]
    write([("n1", "n2"), ("n2", "n1")], "source,target", "pairs.csv")
    asked = lpcli("predict --pairs pairs.csv --json", run["path"]).json["predictions"]
    assert [row["score"] for row in asked] == [*map(paths, asked)]


@pytest.mark.slow
def test_only_a_model_that_uses_direction_tells_a_link_from_its_reverse(lpcli):
    growth = nx.barabasi_albert_graph(300, 4, seed=0)
    write([sorted(link, reverse=True) for link in growth.edges], "source,target")
    Path("s.yaml").write_text(
        "seeds: 1\nsettings: {epochs: 3}\n"
        "rows: [stack, {model: digae, settings: {epochs: 60}}, gcn, mf]\n"
        "columns: [{dataset: links.csv, directed: true, negatives: reversed}]"
    )
    stack, digae, *others = (
        cell["mean"] for cell in lpcli("suite run s.yaml --json").json["cells"]
    )
    assert (stack > 0.95, digae > 0.8, others) == (True, True, [0.5, 0.5])
    assert "links.csv: GCN, MF ignore direction." in lpcli("report --suite s.yaml").text
    [folder] = Path("runs").glob("stack-*")
    assert "which way a link points" in lpcli("predict --top 3", folder, status=2).err
    assert lpcli("evaluate --negatives random --json", folder).json["protocol"]["directed"]


def test_stack_finds_a_signal_that_only_the_weights_carry(lpcli):
    """Nodes link to those of a like size, which shows in their links' weights and hardly else."""
    random, size = np.random.RandomState(0), 3000
    sources = random.randint(size, size=3 * size)
    targets = sources + random.randint(-size // 6, size // 6, size=len(sources))
    rows = [(a, b, (a + b) / 2 + 1) for a, b in zip(sources, targets, strict=True) if 0 <= b < size]
    write(rows[:size])
    command = "train stack --dataset links.csv --split 70/10/20 --set min_targets=4000 --json"
    plain, weighted = (lpcli(f"{command} {o}").json["mean"]["auc"] for o in ("", "--weight amount"))
    assert plain < 0.58
    assert weighted > 0.68


@pytest.mark.slow
def test_citation2_can_be_given_its_direction(lpcli):
    write_ogb_folder(Path("data/ogb/ogbl_citation2"), "ogbl-citation2")
    command = "train seal --dataset ogbl-citation2 --data-dir data --set epochs=1 --json"
    plain, directed = (lpcli(f"{command} {option}").json for option in ("", "--directed"))
    assert (plain["protocol"]["directed"], directed["protocol"]["directed"]) == (False, True)
    again = lpcli("evaluate --data-dir data --json", directed["runs"][0]["path"]).json
    assert again["mean"] == directed["mean"] != plain["mean"]


def test_models_say_what_they_use(lpcli):
    uses = {model["name"]: model["uses"] for model in lpcli("models --json").json}
    assert uses["stack"] == ["direction", "weights", "time", "relations", "features"]
    assert (uses["aa"], uses["gat"], uses["mf"]) == (["direction", "weights"], ["features"], [])
