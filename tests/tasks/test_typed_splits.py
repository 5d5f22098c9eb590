"""Which typed links are held out, and who their candidates are."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import RandomState

import lpcli
from lpcli.errors import InputError
from lpcli.experiments.check_graphs import typed_structureless
from lpcli.graph.events import Cutoffs
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.protocol import Protocol, with_typed_links
from lpcli.tasks.resplits import TrainingBudget
from lpcli.tasks.splitting import split_dataset, validation_split
from tests.typed_graphs import named_triples, shop, towns, triple_set

TYPED = with_typed_links(Protocol())


def split(data, seed=0):
    return split_dataset(data.dataset, data.source.protocol, seed)


def node_pairs(graph, links):
    return set(map(frozenset, graph.nodes_of(links).tolist()))


@pytest.mark.parametrize("seed", range(3))
def test_a_link_is_held_out_with_its_copies_also_in_tuning_and_in_training(seed):
    dataset = typed_structureless(with_inverses=True)
    inverse_of = [3, 4, 2, 0, 1]

    def assert_no_copy(graph, held_out):
        copies = {(t, inverse_of[r], h) for h, r, t in triple_set(graph, held_out)}
        assert copies
        assert not copies & triple_set(graph)

    task = split_dataset(dataset, TYPED, seed)
    assert_no_copy(task.train, task.held_out_links)
    assert_no_copy(task.known, task.test.positives)
    tuning = validation_split(dataset, TYPED, seed, draw=1)
    assert_no_copy(tuning.graph, tuning.queries.positives)
    budget = TrainingBudget(10, 100, 1000)
    for queries in task.rules.resplit.training_queries(task.train, budget, RandomState(0)):
        asked, answers = queries.positives.T
        assert_no_copy(queries.graph, np.column_stack([queries.nodes[asked], answers]))


def test_the_inverse_of_a_target_is_hidden_but_not_tested():
    dataset = typed_structureless(with_inverses=True)
    task = split_dataset(dataset, TYPED.model_copy(update={"target_relations": ("r0",)}), 0)
    held_out = triple_set(dataset.graph, task.held_out_links)
    assert {r for _, r, _ in held_out} == {0}
    copies = {(t, 3, h) for h, _, t in held_out}
    assert triple_set(dataset.graph) - triple_set(task.train) == held_out | copies


def test_only_target_links_are_held_out_and_a_viewed_item_is_a_candidate():
    options = {"bipartite": True, "relation": "event", "target_relation": "buy", "time": False}
    data = lpcli.load(shop(), **options)
    task = split(data)
    everything = named_triples(data.dataset)
    held_out = named_triples(data.dataset, task.held_out_links)
    assert {relation for _, relation, _ in held_out} == {"buy"}
    assert named_triples(data.dataset, task.train.links) == everything - held_out
    assert all((user, "view", item) in everything for user, _, item in held_out)
    assert (
        task.test.coverage.tested == len(task.test.positives) == len(task.test.negatives.positives)
    )


def test_a_forecast_hides_every_later_event_and_tests_only_the_targets():
    frame = shop()
    task = split(lpcli.load(frame, bipartite=True, relation="event", target_relation="buy"))
    assert task.known.timeline.times.max() < task.test.times.min()
    later = frame[frame.time > task.known.timeline.times.max()]
    assert task.test.coverage.untested["other_relation"] == (later.event == "view").sum()
    assert len(task.test.positives) == (later.event == "buy").sum()


@pytest.mark.parametrize("typed_nodes", [False, True])
def test_the_candidates_of_every_query_are_those_of_a_plain_rule(typed_nodes):
    frame, _ = towns(people=20)
    frame.loc[len(frame)] = "firm1", "is_in", "firm1"
    ids = sorted({*frame["head"], *frame["tail"]})
    kind = {name: name.rstrip("0123456789") if typed_nodes else "" for name in ids}
    options = {"features": pd.DataFrame(kind.items(), columns=["id", "kind"]), "node_type": "kind"}
    dataset = lpcli.load(frame, relation="relation", **(options if typed_nodes else {})).dataset
    graph = dataset.graph
    candidates = Candidates.from_graph(graph)
    triples = named_triples(dataset)
    for number, relation in enumerate(graph.relation_names * 2):
        is_inverse = number >= len(graph.relations)
        links = {(t, h) if is_inverse else (h, t) for h, r, t in triples if r == relation}
        joined = {kind[answer] for _, answer in links}
        expected = [
            [
                (a, b) not in links and kind[b] in joined and (a != b or relation == "is_in")
                for b in ids
            ]
            for a in ids
        ]
        queries = graph.queries(np.arange(len(ids)), number)
        everyone = candidates.whole_rows(queries)
        contained = candidates.contains(everyone.pairs(queries)).reshape(len(ids), -1)
        assert contained.tolist() == expected
        rows, counts = candidates.keep(everyone, queries, Cutoffs.frozen(len(ids)))
        assert rows.indices.tolist() == np.nonzero(expected)[1].tolist()
        assert counts.tolist() == candidates.count(queries).tolist() == np.sum(expected, 1).tolist()
        drawn = candidates.sample(queries, RandomState(0))
        assert drawn.found.all()
        assert candidates.contains(drawn.pairs).all()


def test_held_out_nodes_lose_all_their_typed_links():
    data = lpcli.load(towns()[0], relation="relation", hold_out="nodes")
    task = split(data)
    lists = task.test.negatives
    asked = task.train.nodes_of(lists.nodes)
    assert len(asked)
    assert not task.test_input.degrees[asked].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_relation": "live_in"}, "lives_in"),
        ({"negatives": "hard"}, "--negatives hard does not work with typed links"),
        ({"keep_connected": True}, "typed links"),
        ({"relation": False, "target_relation": "likes"}, "--target-relation needs typed links"),
    ],
)
def test_choices_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        split(lpcli.load(towns()[0], **{"relation": "relation"} | options))
