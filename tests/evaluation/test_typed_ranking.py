"""The filtered ranking of typed links, against a dense oracle that follows the literature."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lpcli.evaluation.evaluator import evaluate
from lpcli.graph.csr import Csr
from lpcli.models.base import Context
from lpcli.models.ranker import Ranker
from lpcli.models.registry import MODELS
from lpcli.models.viewed import ViewedModel
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import OFFICIAL, Protocol, with_typed_links
from lpcli.tasks.queries import Queries
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Task
from tests.typed_graphs import as_pairs, random_triples, typed_graph, with_inverses

NODES = 16  # of which the last two are only in the test


def given_task(seed, targets=()):
    triples = np.random.RandomState(seed).permutation(random_triples(seed, count=140)).tolist()
    triples = [*map(tuple, triples)]
    train, valid, test = triples[40:], triples[:15], [*triples[15:40], (14, 0, 3), (2, 1, 15)]
    graph = typed_graph(train, NODES)
    task = Task(graph, Queries(as_pairs(graph, valid)), Queries(as_pairs(graph, test)))
    protocol = with_typed_links(Protocol(split=OFFICIAL, target_relations=targets))
    task = split_dataset(Dataset.from_split("given", task, graph.links), protocol, 0)
    return task, train + valid + test, test


def oracle(scores, all_triples, test):
    """Give MRR and Hits@3 of [node, relation or inverse, answer] scores.

    A tie takes the mean rank in MRR, and in Hits@3 the chance that a random order gives a hit.
    """
    true = with_inverses(all_triples)
    reciprocal_ranks, hits = [], []
    for h, r, t in [*test, *((t, 3 + r, h) for h, r, t in test)]:
        others = np.array([scores[h, r, e] for e in range(NODES) if (h, r, e) not in true])
        above, tied = (others > scores[h, r, t]).sum(), (others == scores[h, r, t]).sum()
        reciprocal_ranks.append(1 / (1 + above + tied / 2))
        hits.append(np.mean(1 + above + np.arange(tied + 1) <= 3))
    return {"mrr": np.mean(reciprocal_ranks), "hits@3": np.mean(hits)}


def ranker_of(scores, graph, kind):
    def score(pairs):
        return scores[graph.nodes_of(pairs[:, 0]), graph.relations_of(pairs[:, 0]), pairs[:, 1]]

    def rows(queries):
        dense = scores[graph.nodes_of(queries), graph.relations_of(queries)]
        every = Csr.from_dense(dense, range(NODES))
        return every.keep_entries(every.weights > 0) if kind == "short rows" else every

    return score if kind == "pairs" else Ranker.with_rows(score, rows, NODES)


@given(st.integers(0, 10**6), st.sampled_from(["pairs", "rows", "short rows"]), st.integers(1, 50))
def test_the_metrics_are_the_oracles_with_ties_loops_and_unseen_entities(seed, kind, levels):
    task, all_triples, test = given_task(seed)
    scores = np.random.RandomState(seed).randint(levels, size=(NODES, 6, NODES)).astype(float)
    evaluation = evaluate(ranker_of(scores, task.train, kind), task.test)
    expected = oracle(scores, all_triples, test)
    assert {name: evaluation.metrics[name] for name in expected} == pytest.approx(expected)
    for number in range(3):
        own = [triple for triple in test if triple[1] == number]
        broken_down = evaluation.by_relation(task.train)[f"r{number}"]
        assert broken_down.ranked == 2 * len(own)
        mrr = oracle(scores, all_triples, own)["mrr"]
        assert broken_down.metrics["mrr"] == pytest.approx(mrr, abs=1e-6)


@pytest.mark.parametrize("name", ["cn", "pa", "katz", "item-knn"])
def test_a_model_without_relations_scores_the_merged_target_links(name):
    task, all_triples, test = given_task(0, targets=("r0", "r1"))
    declaration = MODELS[name]

    def fitted(graph, context):
        model = ViewedModel(declaration, declaration.resolve("", {}), graph, context)
        model.fit(lambda _: 0.0, graph)
        return model

    merged = task.train.merged(["r0", "r1"])
    every_pair = np.argwhere(np.ones((NODES, NODES)))
    forward = fitted(merged, Context()).scorer(merged)(every_pair).reshape(NODES, NODES)
    np.fill_diagonal(forward, -1)
    scores = np.stack([forward] * 3 + [forward.T] * 3, axis=1)

    model = fitted(task.train, Context(rules=task.rules))
    assert "relations" in model.details["ignored"]
    pair_scorer = model.scorer(task.train).__call__
    expected = oracle(scores, all_triples, [triple for triple in test if triple[1] < 2])["mrr"]
    assert evaluate(pair_scorer, task.test).metrics["mrr"] == pytest.approx(expected)
    # Its rows leave out a node itself, which then ties with the other nodes that score 0.
    by_rows = evaluate(model.scorer(task.train), task.test).metrics["mrr"]
    assert by_rows == pytest.approx(expected, abs=0.01)
