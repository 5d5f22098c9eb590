"""Typed links in files, folders and Python objects."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import HeteroData

import lpcli as api
from lpcli.errors import InputError
from tests.io.own_files import suggestions, write
from tests.typed_graphs import named_triples, shop, towns

TOWNS = towns(people=30)[0]
ROWS = [*map(tuple, TOWNS.to_numpy().tolist())]


@pytest.mark.parametrize(
    ("header", "separator"), [("head,relation,tail", ","), ("from,type,to", ","), (None, "\t")]
)
def test_a_column_of_relations_is_asked_about_and_both_answers_work(lpcli, header, separator):
    file = write("graph.txt", ROWS, header, separator)
    ends = [] if header else ["--source", "1", "--target", "3"]
    question = lpcli("prepare", file, *ends, status=2).err
    assert "looks like the links' type (is_in, likes, lives_in, works_at)" in " ".join(
        question.split()
    )
    typed, merged = suggestions(question)
    described = lpcli("prepare --json", file, *typed).json
    assert described["relations"] == TOWNS.relation.value_counts().to_dict()
    assert described["first_links"][0] == dict(
        zip(["source", "relation", "target"], ROWS[0], strict=True)
    )
    assert lpcli("prepare --json", file, *ends, *merged).json["relations"] == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [("Type", ["Directed", "Undirected"]), ("type", ["knows"]), ("country", ["fr", "de"])],
)
def test_a_column_that_is_no_relation_raises_no_question(lpcli, name, values):
    rows = [(h, t, values[number % len(values)]) for number, (h, _, t) in enumerate(ROWS)]
    assert lpcli("prepare --json", write("graph.csv", rows, f"source,target,{name}")).json["edges"]


def test_the_order_of_the_rows_and_their_repeats_change_nothing():
    shuffled = pd.concat([TOWNS, TOWNS[:7]]).sample(frac=1, random_state=0)
    first, second = (api.load(frame, relation="relation").dataset for frame in (TOWNS, shuffled))
    assert first.fingerprint == second.fingerprint
    assert named_triples(first) == set(ROWS)
    renamed = TOWNS.replace("likes", "likes_much")
    assert api.load(renamed, relation="relation").dataset.fingerprint != first.fingerprint


def test_a_row_without_a_relation_is_left_out_with_a_warning(lpcli):
    file = write("graph.csv", [*ROWS, ("person1", "", "town1")], "head,relation,tail")
    described = lpcli("prepare --relation relation --json", file).json
    assert described["edges"] == len(ROWS)
    assert "left out 1 row with an empty id or relation" in described["warnings"][0]


def test_prepare_says_which_relations_are_held_out_together(lpcli):
    employers = [(t, "employs", h) for h, r, t in ROWS if r == "works_at"]
    file = write("graph.csv", ROWS + employers, "head,relation,tail")
    assert "works_at is the inverse of employs" in lpcli("prepare --relation relation", file).text


@pytest.mark.parametrize("relation", ["key", "kind"])
def test_a_multigraph_has_its_relations_in_its_keys_or_in_an_attribute(relation):
    graph = nx.MultiDiGraph()
    for h, r, t in ROWS:
        graph.add_edge(h, t, **{relation: r})
    assert named_triples(api.load(graph, relation=relation).dataset) == set(ROWS)
    with pytest.raises(InputError, match="looks like the links' type"):
        api.load(graph)


def test_an_undirected_multigraph_has_symmetric_relations():
    graph = nx.MultiGraph([(h, t, {"kind": r}) for h, r, t in ROWS])
    both_ways = {*ROWS, *((t, r, h) for h, r, t in ROWS)}
    assert named_triples(api.load(graph, relation="kind").dataset) == both_ways


def test_hetero_data_brings_its_relations_types_and_features():
    data = HeteroData()
    data["user"].x = torch.tensor([[0.5], [0.25], [1.0]])
    data["item"].num_nodes = 2
    data["tag"].x = torch.tensor([[0.0, 2.5]])
    data["user", "buys", "item"].edge_index = torch.tensor([[0, 2, 1], [1, 1, 0]])
    data["user", "has", "tag"].edge_index = torch.tensor([[1], [0]])
    data["item", "has", "tag"].edge_index = torch.tensor([[0], [0]])
    dataset = api.load(data).dataset
    assert named_triples(dataset) == {
        ("user:0", "buys", "item:1"),
        ("user:2", "buys", "item:1"),
        ("user:1", "buys", "item:0"),
        ("user:1", "user__has__tag", "tag:0"),
        ("item:0", "item__has__tag", "tag:0"),
    }
    graph = dataset.graph
    rows = dict(zip(dataset.names.ids, graph.features.tolist(), strict=True))
    assert rows["user:1"] == [0.25, 0, 0]
    assert rows["item:0"] == [0, 0, 0]
    assert rows["tag:0"] == [0, 0, 2.5]
    of_buys = graph.partner_pools[graph.pool_of(graph.queries(np.array([0]), 0))[0]]
    assert np.array(dataset.names.ids)[of_buys].tolist() == ["item:0", "item:1"]
    assert api.load(data, relation=False).dataset.graph.relation_names == ()

    data["user", "buys", "item"].edge_index = torch.tensor([[0], [2]])
    with pytest.raises(InputError, match="edge_index of"):
        api.load(data)


def test_a_given_split_is_kept_as_it_is_with_its_loops_and_unseen_entities(lpcli):
    test = [*ROWS[60:70], ("stranger", "likes", "town1"), ("town1", "likes", "town1")]
    write("kg/train.txt", ROWS[:60] + ROWS[80:], separator="\t")
    write("kg/valid.txt", ROWS[70:80], separator="\t")
    write("kg/test.txt", test, separator="\t")
    described = lpcli("prepare ./kg --relation 2 --json").json
    assert described["split"]["test_coverage"] == {"tested": 12, "untested": {}}
    assert (described["protocol"]["negatives"], described["protocol"]["metric"]) == ("all", "mrr")
    targeted = lpcli("prepare ./kg --relation 2 --target-relation likes --json").json
    num_likes = sum(relation == "likes" for _, relation, _ in test)
    assert targeted["split"]["test_coverage"]["untested"] == {"other_relation": 12 - num_likes}


@pytest.mark.parametrize("negatives", ["all", "random"])
def test_an_exported_typed_split_gives_the_same_scores(lpcli, negatives):
    shop().to_csv("shop.csv", index=False)
    options = (
        f"--bipartite --no-time --relation event --target-relation buy --negatives {negatives}"
    )
    lpcli(f"prepare shop.csv {options} --export split")
    assert Path("split/test.csv").read_text().startswith("source,target,relation,label\n")
    direct = lpcli(f"train pa --dataset shop.csv {options} --json").json
    assert lpcli("train pa --dataset ./split --json").json["mean"] == pytest.approx(direct["mean"])


def test_a_count_of_one_relations_links_is_no_attribute():
    frame = shop()
    counts = frame[frame.event == "buy"].item.value_counts().rename("sold")
    items = counts.reindex(frame.item.unique(), fill_value=0).rename_axis("item").reset_index()
    items["price"] = np.random.RandomState(0).rand(len(items))
    dataset = api.load(frame, bipartite=True, relation="event", target_features=items).dataset
    assert any("left out sold" in warning for warning in dataset.own.warnings)


@pytest.mark.parametrize(
    ("name", "entities", "relations", "sizes"),
    [
        ("umls", 135, 46, [5216, 652, 661]),
        ("codex-s", 2034, 42, [32_888, 1827, 1828]),
        ("wn18rr", 40_943, 11, [86_835, 3034, 3134]),
        ("fb15k-237", 14_541, 237, [272_115, 17_535, 20_466]),
    ],
)
def test_the_benchmarks_have_their_published_sizes(
    lpcli, real_data, name, entities, relations, sizes
):
    described = lpcli("prepare --json", name, "--data-dir", real_data(name)).json
    assert (described["nodes"], len(described["relations"])) == (entities, relations)
    assert [described["split"][part] for part in ("train", "valid", "test")] == sizes
    assert described["split"]["test_coverage"] == {"tested": sizes[2], "untested": {}}
