"""`LinkPredictor`: fitting once, answering in the user's ids, updating, saving and loading."""

import json
import os
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from lpcli import InputError, LinkPredictor, api
from lpcli.prediction.intervals import ratio_interval, wilson_interval
from lpcli.prediction.updates import update_reading
from lpcli.runs.migrations.graphs import completed_graph

QUICK = {"epochs": 2, "min_targets": 1}
KARATE = nx.karate_club_graph()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grouped_links(size=120, per_node=5, groups=6, seed=0):
    """Make distinct links, each within one of some groups of nodes."""
    generator = np.random.RandomState(seed)
    sources = generator.randint(size, size=per_node * size)
    targets = (sources + groups * generator.randint(1, size // groups, size=len(sources))) % size
    ends = np.unique(np.sort(np.column_stack([sources, targets])), axis=0)
    return pd.DataFrame(generator.permutation(ends), columns=["source", "target"])


def people(nodes):
    return pd.DataFrame({"id": nodes, "club": [f"c{node % 6}" for node in nodes]})


def purchases():
    """Make users and items that are both numbered from 0, with days and ratings."""
    generator = np.random.RandomState(0)
    frame = pd.DataFrame(generator.randint([30, 40], size=(400, 2)), columns=["user", "item"])
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400) // 4, "D")
    return frame.assign(stars=generator.randint(1, 6, 400), day=days)


def pairs_of(frame):
    return list(zip(frame.source, frame.target, strict=True))


def test_it_scores_as_networkx_does_and_leaves_no_trace():
    before = random.getstate(), np.random.get_state()[1].tolist(), dict(os.environ)
    model = LinkPredictor("ra").fit(KARATE)
    best = model.top_links(10)
    expected = sorted(score for *_, score in nx.resource_allocation_index(KARATE))[::-1][:10]
    assert best.score.tolist() == pytest.approx(expected)
    assert best.source.dtype == np.int64
    assert list(model.recommend([9]).columns) == [*best.columns, "rank"]
    assert (random.getstate(), np.random.get_state()[1].tolist(), dict(os.environ)) == before
    assert not list(Path().iterdir())


def test_pairs_keep_their_columns_and_an_unknown_id_gets_a_note():
    model = LinkPredictor("cn").fit(KARATE)
    asked = pd.DataFrame({"note": [*"abc"], "source": [0, 0, 99], "target": [33, 1, 2]}, [7, 7, 5])
    scored = model.score(asked)
    assert scored.index.tolist() == [7, 7, 5]
    assert scored.given_note.tolist() == [*"abc"]
    assert scored.note.tolist() == ["", "known link", "unknown source"]
    assert scored.score.tolist()[:2] == [4, 7]
    assert scored[["score", "probability"]].isna().sum().tolist() == [1, 1]
    assert list(asked.columns) == ["note", "source", "target"]

    reasons = model.explain([(0, 33), (99, 2)]).reasons.tolist()
    assert reasons[0][0].startswith("0 and 33 share 4 neighbours: ")
    assert reasons[1] == []


def test_an_unknown_node_gets_the_popular_partners():
    found = LinkPredictor("cn").fit(KARATE).recommend([99, 9], top=2)
    assert pairs_of(found)[:2] == [(99, 33), (99, 0)]
    assert found.note.tolist() == ["unknown node: popular partner"] * 2 + [""] * 2
    assert found["rank"].tolist() == [1, 2, 1, 2]
    assert found.score.isna().tolist() == [True, True, False, False]


def test_among_gives_the_best_of_those_partners_alone():
    links = purchases()[["user", "item"]]
    model = LinkPredictor("ease").fit(links, bipartite=True)
    in_stock = [*range(0, 40, 3), 999]
    everything = model.recommend([3, 4], top=40)
    expected = everything[everything.target.isin(in_stock)].groupby("source").head(4)
    assert pairs_of(model.recommend([3, 4], top=4, among=in_stock)) == pairs_of(expected)
    assert set(model.recommend(["target:3"], top=2).target) == {3}
    with pytest.raises(InputError, match="none of the ids in among has a link"):
        model.recommend([3], among=["x"])


@pytest.mark.slow
@pytest.mark.parametrize("few_pairs", [0, 200_000], ids=["retrieved", "every pair"])
def test_a_pair_has_one_score_and_one_probability_however_it_is_asked_for(few_pairs, monkeypatch):
    monkeypatch.setattr("lpcli.prediction.search._FEW_PAIRS", few_pairs)
    model = LinkPredictor(settings=QUICK | {"candidates": 30}).fit(grouped_links())
    figures = ["score", "probability"]
    narrowed = model.recommend(top=3, among=range(0, 120, 7))
    assert (narrowed.groupby("source").size() == 3).all()
    for found in model.recommend(), model.recommend([5], top=3), model.top_links(30), narrowed:
        turned = found.rename(columns={"source": "target", "target": "source"})
        for asked in found, turned:
            again = model.score(asked[["source", "target"]])
            np.testing.assert_array_equal(again[figures], found[figures])
    explained = model.explain(found[:5])
    totals = [sum(parts.values()) for parts in explained.contributions]
    assert totals == pytest.approx(explained.score.tolist())


@pytest.mark.slow
def test_remembered_lists_change_no_score(monkeypatch):
    monkeypatch.setattr("lpcli.prediction.search._FEW_PAIRS", 0)
    monkeypatch.setattr("lpcli.models.boosted.boosting.GrowingTrees.cross_validate", lambda *_: 2)
    model = LinkPredictor(settings=QUICK | {"candidates": 30, "column_share": 1.0})
    model.fit(grouped_links(), features=people(range(120))).save("model.lpcli")
    found = model.recommend()
    fresh = LinkPredictor.load("model.lpcli")
    explained = fresh.explain(found[["source", "target"]])
    np.testing.assert_array_equal(explained.score, found.score)
    assert pd.DataFrame(explained.contributions.tolist()).filter(like="_relative").any(axis=None)


def test_an_update_reads_the_time_column_that_was_found_at_first():
    dataset = api.load(purchases(), bipartite=True).dataset
    assert update_reading(dataset, {}).time == "day"
    note = "Columns: user as source, item as target, day as time; ignored: stars."
    as_released = replace(dataset, own=replace(dataset.own, time_column=None, notes=[note]))
    assert update_reading(completed_graph(as_released), {}).time == "day"


def test_an_update_gives_what_reading_all_the_rows_gives():
    rows = purchases()
    rows.loc[390:, ["user", "item"]] += 25
    options = {"bipartite": True, "weight": "stars", "min_weight": 2}
    model = LinkPredictor("item-knn").fit(rows[:380], **options)
    model.update(rows[380:381]).update(rows[381:])
    updated = model.answers.predictor.dataset
    assert updated.fingerprint == api.load(rows, **options).dataset.fingerprint
    assert set(model.recommend().source) == set(rows.user[rows.stars >= 2])
    with pytest.raises(InputError, match="stars"):
        model.update(rows[["user", "item", "day"]])
    assert model.answers.predictor.dataset is updated


@pytest.mark.slow
def test_an_embedding_takes_new_links_between_a_named_datasets_nodes_but_no_new_node():
    model = LinkPredictor("mf", {"epochs": 1}).fit("demo")
    best = model.top_links(2)
    assert pairs_of(model.update(best[:1]).top_links(1)) == pairs_of(best[1:])
    with pytest.raises(InputError, match="cannot score new nodes"):
        model.update(pd.DataFrame({"source": ["0"], "target": ["new"]}))


def test_new_attributes_get_the_encoding_of_training():
    model = LinkPredictor("cosine").fit(grouped_links(), features=people(range(120)))
    model.update(features=pd.DataFrame({"id": [500, 0], "club": ["c2", "c3"]}))
    assert {target % 6 for target in model.recommend([500], top=5).target} == {2}
    assert model.score([(0, 3), (0, 6)]).score.round(3).tolist() == [1, 0]
    with pytest.raises(InputError, match="lacks club"):
        model.update(features=pd.DataFrame({"id": [501], "team": ["c2"]}))


@pytest.mark.slow
def test_a_node_without_a_link_changes_no_other_score():
    model = LinkPredictor(settings=QUICK).fit(grouped_links(), features=people(range(120)))
    before = model.recommend()
    after = model.update(features=people([1000])).recommend()
    pd.testing.assert_frame_equal(after[after.source != 1000].reset_index(drop=True), before)
    own = after[after.source == 1000]
    np.testing.assert_array_equal(model.score(own).probability, own.probability)
    assert list(model.backtest.index) == ["recommend", "newcomers", "top_links"]


def test_newcomers_probabilities_add_up_to_what_comes_true():
    links = grouped_links(360, per_node=8, groups=12)
    is_withheld = links.max(axis=1) >= 300
    nodes = people(range(360)).assign(club=[f"c{node % 12}" for node in range(360)])
    model = LinkPredictor("cosine").fit(links[~is_withheld], features=nodes)
    found = model.recommend(range(300, 360))
    true = {frozenset(pair) for pair in pairs_of(links[is_withheld])}
    came_true = np.mean([frozenset(pair) in true for pair in pairs_of(found)])
    assert found.probability.mean() == pytest.approx(came_true, rel=0.25)
    assert model.backtest.precision["newcomers"] == pytest.approx(came_true, rel=0.25)


@pytest.mark.slow
def test_the_stated_precision_is_that_of_every_nodes_list():
    """Most nodes of so sparse a graph have no hidden link, and their lists count too."""
    links = grouped_links(3000, per_node=3, groups=250)
    withheld, given = links[: len(links) // 11], links[len(links) // 11 :]
    model = LinkPredictor("ppr").fit(given)
    found = model.recommend()
    true = {frozenset(pair) for pair in pairs_of(withheld)}
    came_true = np.mean([frozenset(pair) in true for pair in pairs_of(found)])
    stated = model.backtest.loc["recommend"]
    assert stated.precision == pytest.approx(came_true, rel=0.25)
    assert found.probability.mean() == pytest.approx(came_true, rel=0.25)
    assert stated.precision_interval[0] < stated.precision < stated.precision_interval[1]


def test_intervals_agree_with_scipy_and_widen_for_cases_that_go_together():
    from scipy.stats import binomtest

    expected = binomtest(7, 40).proportion_ci(method="wilson")
    assert wilson_interval(7 / 40, 40) == pytest.approx([*expected], abs=1e-4)
    all_or_nothing = np.repeat([10, 0], [7, 33])
    found = ratio_interval(all_or_nothing, np.full(40, 10), np.ones(40), 400)
    assert found == pytest.approx([*expected], abs=1e-4)


def test_a_saved_predictor_answers_alike_without_a_new_backtest(monkeypatch):
    grid = nx.grid_2d_graph(8, 8)
    model = LinkPredictor("ra").fit(grid).update(pd.DataFrame({"a": ["(0, 0)"], "b": ["far"]}))
    model.save("grid.lpcli")
    monkeypatch.delattr("lpcli.prediction.trials.Trials.for_audience")
    loaded = LinkPredictor.load("grid.lpcli")
    pd.testing.assert_frame_equal(loaded.recommend(), model.recommend())
    pd.testing.assert_frame_equal(loaded.backtest, model.backtest)
    assert set(loaded.recommend().source) == {*grid, "far"}
    with zipfile.ZipFile("grid.lpcli") as archive:
        suffixes = {Path(name).suffix for name in archive.namelist()}
    assert suffixes == {".json", ".npy", ".safetensors", ""}


def test_a_file_that_is_no_predictor_is_neither_read_nor_replaced():
    model = LinkPredictor("ra").fit(KARATE)
    Path("links.csv").write_text("a,b\n")
    with pytest.raises(InputError, match="Choose another name"):
        model.save("links.csv")
    with pytest.raises(InputError, match="damaged, or is not a saved predictor"):
        LinkPredictor.load("links.csv")
    with zipfile.ZipFile("later.lpcli", "w") as archive:
        archive.writestr("predictor.json", json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99, from a newer lpcli"):
        LinkPredictor.load("later.lpcli")


def test_a_users_own_model_is_loaded_only_as_it_was_saved():
    source = (
        "from lpcli.models.base import Model\n"
        "class Degrees(Model):\n"
        "    def scorer(self, graph):\n"
        "        return lambda pairs: 1.0 * graph.degrees[pairs].sum(axis=1)\n"
    )
    Path("mine.py").write_text(source)
    LinkPredictor("mine.py:Degrees").fit(KARATE).save("mine.lpcli")
    assert pairs_of(LinkPredictor.load("mine.lpcli").top_links(1)) == [(0, 33)]
    Path("mine.py").write_text(source.replace("1.0", "-1.0"))
    with pytest.raises(InputError, match="has changed or moved"):
        LinkPredictor.load("mine.lpcli")


@pytest.mark.slow
def test_a_fit_a_run_and_the_command_agree():
    links = grouped_links()
    [folder] = api.train("stack", api.load(links, negatives="all"), settings=QUICK).folders
    files = sorted(Path("runs").rglob("*"))
    from_run = LinkPredictor.load(folder).recommend()
    assert sorted(Path("runs").rglob("*")) == files
    pd.testing.assert_frame_equal(from_run, api.predict(folder, per_node=True))
    fitted = LinkPredictor(settings=QUICK).fit(links).recommend()
    pd.testing.assert_frame_equal(fitted.astype({"source": str, "target": str}), from_run)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LinkPredictor().recommend(), "not fitted"),
        (lambda: LinkPredictor("ra").fit(KARATE).recommend("12"), "nodes must be a list"),
        (lambda: LinkPredictor("ra").fit(KARATE).recommend(top=0), "top: should be greater"),
        (lambda: LinkPredictor("ra").fit(KARATE).score([1, 2]), "list of .source, target."),
        (lambda: LinkPredictor("ra", {"depth": 1}).fit(KARATE), "depth"),
        (lambda: LinkPredictor.load("absent.lpcli"), "does not exist"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises(InputError, match=message):
        call()
