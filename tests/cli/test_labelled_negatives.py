"""Telling good links from bad ones with --negatives labelled."""

import numpy as np
import pandas as pd
import pytest

import lpcli as api
from lpcli.errors import InputError
from lpcli.tasks.splitting import split_dataset

LABELLED = {"weight": "rating", "min_weight": 1, "negatives": "labelled", "directed": True}


def ratings(signs_are_random=False, nodes=500, count=3000):
    """Most ratings of every fifth node are bad, and so some nodes have no good one."""
    random = np.random.RandomState(0)
    pairs = np.unique(random.randint(nodes, size=(count, 2)), axis=0)
    pairs = random.permutation(pairs[pairs[:, 0] != pairs[:, 1]])
    chance_of_bad = 0.3 if signs_are_random else np.where(pairs[:, 1] % 5 == 0, 0.9, 0.05)
    is_bad = random.rand(len(pairs)) < chance_of_bad
    frame = pd.DataFrame(pairs, columns=["source", "target"]).astype(str).radd("n")
    return frame.assign(rating=np.where(is_bad, -1, 1) * random.randint(1, 5, len(pairs)))


def named(data, pairs):
    return {tuple(data.dataset.names.ids[node] for node in pair) for pair in pairs}


@pytest.mark.parametrize("timed", [False, True])
def test_every_light_row_is_a_negative_of_exactly_one_part(timed):
    frame = ratings(nodes=1500)
    data = api.load(frame.assign(time=frame.index) if timed else frame, **LABELLED)
    task = split_dataset(data.dataset, data.source.protocol, 0)
    parts = [task.rules.supplied_negatives, task.valid.negatives.pairs, task.test.negatives.pairs]
    train, valid, test = (named(data, pairs) for pairs in parts)
    bad = frame[frame.rating < 0]
    assert sorted([*train, *valid, *test]) == sorted(zip(bad.source, bad.target, strict=True))
    assert len(test) == pytest.approx(0.1 * len(bad), rel=0.3 if timed else 0.02)
    assert named(data, task.train.labelled_negatives.links) == train
    assert named(data, task.known.labelled_negatives.links) == train | valid
    if timed:
        latest = bad[bad.index >= task.test.times.min()]
        assert test == set(zip(latest.source, latest.target, strict=True))


@pytest.mark.parametrize("nodes", [300, 2000])
def test_random_signs_stay_at_chance_also_where_many_nodes_have_one_row(nodes):
    data = api.load(ratings(True, nodes), **LABELLED, split="60/10/30")
    trained = api.train("stack", data, settings={"min_targets": 1})
    assert trained.mean["auc"] == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("kind", [{}, {"directed": False}, {"bipartite": True}])
def test_stack_learns_the_signs_and_gives_the_chance_of_a_good_link(kind):
    model = api.LinkPredictor(settings={"min_targets": 1}).fit(ratings(), **LABELLED | kind)
    scored = model.score([(f"n{n + 201}", f"n{n}") for n in range(200)])
    is_distrusted = np.arange(200) % 5 == 0
    gap = scored.probability[~is_distrusted].mean() - scored.probability[is_distrusted].mean()
    assert gap > (0.15 if kind == {"directed": False} else 0.4)
    with pytest.raises(InputError, match="whether a link is good or bad"):
        model.top_links()


def test_the_command_scores_pairs_and_refuses_what_does_not_fit(lpcli):
    ratings().to_csv("ratings.csv", index=False)
    pd.DataFrame({"source": ["n1", "n1"], "target": ["n10", "n11"]}).to_csv(
        "asked.csv", index=False
    )
    options = "--dataset ratings.csv --directed --weight rating --min-weight 1 --negatives labelled"
    found = lpcli(f"predict {options} --pairs asked.csv --json").json
    distrusted, trusted = (row["probability"] for row in found["predictions"])
    assert distrusted < 0.6 < trusted
    assert found["file_has_changed"] is False
    assert "to score with --pairs" in lpcli(f"predict {options} --top 5", status=2).err
    assert "another task" in lpcli("evaluate --negatives random", found["run"], status=2).err
    assert "--min-weight" in lpcli("train aa --dataset lesmis --negatives labelled", status=2).err
    gcn = lpcli(f"train gcn {options} --set epochs=30 --json").json["mean"]["auc"]
    assert gcn > 0.6
