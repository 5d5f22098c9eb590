"""Predicting and reporting on typed links, as a user does."""

import io

import numpy as np
import pandas as pd
import pytest

import lpcli as api
from lpcli.errors import InputError
from tests.typed_graphs import shop, towns

TOWNS, HOMES = towns()
SHOP = "--dataset shop.csv --bipartite --relation event --target-relation buy"


@pytest.fixture(scope="module")
def model():
    return api.LinkPredictor().fit(TOWNS, relation="relation")


def rows_of(frame, columns):
    return set(map(tuple, frame[columns].to_numpy().tolist()))


def test_only_the_target_relation_is_proposed_and_a_viewed_item_can_be(lpcli):
    events = shop()
    events.to_csv("shop.csv", index=False)
    found = pd.read_csv(io.StringIO(lpcli(f"predict {SHOP} --no-time --top 20").out))
    assert set(found.relation) == {"buy"}
    proposed = rows_of(found, ["source", "target"])
    viewed, bought = (rows_of(events[events.event == e], ["user", "item"]) for e in ("view", "buy"))
    assert not proposed & bought
    assert len(proposed & viewed) >= 18


@pytest.mark.parametrize("protocol", ["", "--repeats --update 50", "--weight time --no-time"])
def test_relations_combine_with_time_weights_and_attributes(lpcli, protocol):
    shop(users=150).to_csv("shop.csv", index=False)
    items = pd.DataFrame({"item": [f"i{n}" for n in range(40)], "shelf": [*"abc" * 13, "a"]})
    items.to_csv("items.csv", index=False)
    options = f"{SHOP} --target-features items.csv {protocol}"
    typed = lpcli(f"train stack {options} --json").json["mean"]["mrr"]
    assert typed > 1.3 * lpcli(f"train pa {options} --json").json["mean"]["mrr"]
    found = lpcli(f"predict {options} --node u3 --top 3 --explain --json").json
    assert [row["relation"] for row in found["predictions"]] == ["buy"] * 3
    assert found["trust"]["recall"] > 0.3


def test_each_person_gets_a_town_and_no_town_is_asked_where_it_lives(model):
    found = model.recommend(top=1, relation="lives_in")
    assert all(found.source.str.startswith("person"))
    assert sum(found.set_index("source").target[[*HOMES]] == [*HOMES.values()]) >= 9


def test_the_best_links_of_the_graph_are_those_of_people_without_a_home():
    model = api.LinkPredictor().fit(TOWNS, relation="relation", target_relation="lives_in")
    assert len(rows_of(model.top_links(10), ["source", "target"]) & set(HOMES.items())) >= 8


def test_a_node_has_a_list_for_each_relation_that_nodes_like_it_have(model):
    found = model.recommend(["person0", "firm0", "nobody"], top=2)
    lists = found.groupby(["source", "relation"], sort=False)["rank"].agg(list)
    assert lists.index.tolist()[:4] == [
        ("person0", "likes"),
        ("person0", "lives_in"),
        ("person0", "works_at"),
        ("firm0", "is_in"),
    ]
    assert lists.tolist() == [[1, 2]] * 8
    popular = found[(found.source == "nobody") & (found.relation == "lives_in")]
    residents = TOWNS[TOWNS.relation == "lives_in"]["tail"].value_counts()
    assert residents[popular.target].tolist() == residents[:2].tolist()


def test_a_link_has_one_score_and_one_probability_however_it_is_asked_for(model):
    answers = [
        model.recommend(["person1", "person2"], top=3),
        model.recommend(["target:town1"], top=5, relation="lives_in"),
        model.top_links(10),
        model.top_links(10, relation="lives_in"),
    ]
    assert set(answers[1].target) == {"town1"}
    for found in answers:
        scored = model.score(found[["source", "relation", "target"]])
        np.testing.assert_allclose(scored.score, found.score, atol=1e-4)
        np.testing.assert_allclose(scored.probability, found.probability, rtol=2e-3)


def test_pairs_name_their_relation_or_are_given_one(model):
    triples = [
        ("person0", "lives_in", "town1"),
        ("person0", "hates", "town1"),
        ("x", "likes", "town1"),
    ]
    scored = model.score(triples)
    assert scored.note.tolist() == ["", "not a target relation", "unknown source"]
    assert model.score([("person0", "town1")], relation="lives_in").score[0] == scored.score[0]
    with pytest.raises(InputError, match="no column of relations"):
        model.score([("person0", "town1")])
    with pytest.raises(InputError, match="lives_in"):
        model.recommend(relation="live_in")


def test_a_reason_gives_the_path_in_words_with_its_record(model):
    firm = TOWNS[(TOWNS["head"] == "person0") & (TOWNS.relation == "works_at")]["tail"].item()
    [reasons] = model.explain([("person0", "lives_in", HOMES["person0"])]).reasons
    by_relation = {name: rows.set_index("head")["tail"] for name, rows in TOWNS.groupby("relation")}
    town_of_firm = by_relation["works_at"].map(by_relation["is_in"])
    support = (town_of_firm == by_relation["lives_in"].reindex(town_of_firm.index)).sum()
    assert reasons[0] == (
        f"person0 works at {firm}, which is in {HOMES['person0']}; {support / 150:.0%} of such "
        f"paths end in a `lives_in` link ({support} of 150)."
    )


def test_a_saved_predictor_answers_alike_and_takes_new_entities(model, tmp_path):
    model.save(tmp_path / "towns.lpcli")
    loaded = api.LinkPredictor.load(tmp_path / "towns.lpcli")
    pd.testing.assert_frame_equal(loaded.top_links(5), model.top_links(5))
    loaded.update(pd.DataFrame([("anna", "works_at", "firm3")], columns=TOWNS.columns))
    town = TOWNS[TOWNS["head"] == "firm3"]["tail"].item()
    assert loaded.recommend(["anna"], top=1, relation="lives_in").target.item() == town
    with pytest.raises(InputError, match="unknown relation 'hates'"):
        loaded.update(pd.DataFrame([("anna", "hates", "firm3")], columns=TOWNS.columns))


def test_node_types_limit_the_partners_also_after_an_update():
    ids = sorted({*TOWNS["head"], *TOWNS["tail"]})
    kinds = pd.DataFrame({"id": ids, "kind": [name.rstrip("0123456789") for name in ids]})
    options = {"relation": "relation", "target_relation": "lives_in", "node_type": "kind"}
    model = api.LinkPredictor("pa").fit(TOWNS, features=kinds, **options)
    assert set(model.recommend(["person0"], top=50).target) == {f"town{n}" for n in range(8)}
    model.update(
        pd.DataFrame([("person1", "likes", "Bath")], columns=TOWNS.columns),
        features=pd.DataFrame({"id": ["Bath"], "kind": ["town"]}),
    )
    assert "Bath" in set(model.recommend(["person0"], top=50).target)
    with pytest.raises(InputError, match="no links can be proposed for 'firm0'"):
        model.recommend(["firm0"])


def test_a_run_scores_a_file_of_triples_and_draws_a_page(lpcli, tmp_path):
    TOWNS.to_csv("towns.csv", index=False)
    [run] = api.train(
        "stack", api.load("towns.csv", relation="relation"), settings={"epochs": 2}
    ).folders
    (tmp_path / "asked.tsv").write_text("person0\tlives_in\ttown1\nperson1\tlikes\ttown2\n")
    found = lpcli("predict --pairs asked.tsv --json", run).json
    assert [row["relation"] for row in found["predictions"]] == ["lives_in", "likes"]
    assert found["file_has_changed"] is False
    lpcli("predict --top 3 --target-relation lives_in -o page.html", run)
    assert "of such paths end in" in (tmp_path / "page.html").read_text()


def test_a_report_breaks_scores_down_by_relation_and_says_who_ignores_them(lpcli):
    TOWNS.to_csv("towns.csv", index=False)
    options = "--dataset towns.csv --relation relation"
    lpcli(f"train complex {options} --set epochs=3 --set rank=8")
    mrr = lpcli(f"train aa {options} --json").json["mean"]["mrr"]
    assert "the links of the target relations are merged" in lpcli("report").text
    cells = lpcli("report --by-relation --model aa --json").json["cells"]
    [result] = [run.result for run in api.report().store.runs() if run.spec.setup.model == "aa"]
    ranked = [result.by_relation[cell["relation"]].ranked for cell in cells]
    assert np.average([cell["mean"] for cell in cells], weights=ranked) == pytest.approx(
        mrr, abs=1e-5
    )
    assert "Hits@10 by relation" in lpcli("report --by-relation --metric hits@10").text


def test_the_command_of_a_run_repeats_it_with_its_target_relations(lpcli):
    TOWNS.to_csv("towns.csv", index=False)
    targets = "--target-relation lives_in --target-relation likes"
    lpcli(f"train aa --dataset towns.csv --relation relation {targets}")
    [run] = api.report().store.runs()
    lpcli(run.command.removeprefix("lpcli "))
    assert [each.spec for each in api.report().store.runs()] == [run.spec]
    assert run.spec.setup.protocol.target_relations == ("likes", "lives_in")


@pytest.mark.parametrize("name", ["complex", "nbfnet"])
def test_a_model_that_reads_relations_is_not_said_to_ignore_their_direction(name):
    data = api.load(TOWNS, relation="relation")
    [run] = api.train(name, data, settings={"epochs": 1, "max_targets": 32}).runs
    assert "ignored" not in run.result.details
