"""The stream's state and the temporal rules, against a replay of the events in plain Python."""

import numpy as np
import pytest

from lpcli import api
from lpcli.features.temporal_retriever import TemporalRetriever
from lpcli.graph.csr import Csr
from lpcli.tasks.splitting import split_dataset
from tests.streams import message_rows, write_rows


def stream(lpcli, rows=None, **options):
    data = api.load(write_rows(rows or message_rows()), **{"directed": True} | options)
    return data, split_dataset(data.dataset, data.source.protocol, 0)


@pytest.mark.parametrize("repeats", [True, False])
def test_the_state_equals_a_replay(lpcli, repeats):
    graph = stream(lpcli)[0].dataset.graph
    events, recent = graph.timeline, TemporalRetriever(graph, graph.timeline, repeats)
    clock, rate = events.times.searchsorted(events.times), 1 / np.geomspace(8, len(events), 6)[2]
    none = Csr.empty(1)
    for node, visible in [(3, 100), (5, 100), (3, 400), (7, 250)]:  # the last goes back
        found = recent(np.array([node]), np.array([visible]), none, 30, none)
        (sources, targets), ages = events.pairs[:visible].T, clock[visible - 1] - clock[:visible]
        latest = [
            *dict.fromkeys(u + v - node for u, v in events.pairs[:visible][::-1] if node in (u, v))
        ]
        allowed = (
            {*sources, *targets} - {node} - (set() if repeats else {*targets[sources == node]})
        )
        assert set(found.rows.indices) == allowed
        for place, other in enumerate(found.rows.indices):
            tallies = {
                "pair": (sources == node) & (targets == other),
                "back": (sources == other) & (targets == node),
                "partner_in": targets == other,
                "node_out": sources == node,
            }
            for name, own in tallies.items():
                values = [
                    found.columns[f"{name}_{part}"][place] for part in ("count", "age", "decayed_2")
                ]
                expected = (
                    [own.sum(), ages[own].min(), np.log(np.exp(-rate * ages[own]).sum())]
                    if own.any()
                    else [np.nan] * 3
                )
                np.testing.assert_allclose(values, expected, atol=1e-3)
            rank = 1 / (1 + latest.index(other)) if other in latest else 0
            assert found.columns["contact_rank"][place] == pytest.approx(rank)


def replayed_mrr(data, task, score, repeats, update):
    events, start, ranks = data.dataset.graph.timeline, len(task.known.timeline), []
    pairs, times = [*map(tuple, events.pairs.tolist())], events.times
    for number in range(start, len(events)):
        (source, target), earlier = pairs[number], int((times < times[number]).sum())
        seen = pairs[: start + (earlier - start) // update * update]
        present = {node for pair in seen for node in pair}
        if not {source, target} <= present or (not repeats and pairs[number] in pairs[:number]):
            continue
        true = {
            v
            for (u, v), time in zip(pairs, times, strict=True)
            if u == source and time == times[number]
        }
        linked = set() if repeats else {v for u, v in pairs[:earlier] if u == source}
        rivals = np.array([score(seen, source, v) for v in present - true - linked - {source}])
        own = score(seen, source, target)
        ranks.append(1 + (rivals > own).sum() + (rivals == own).sum() / 2)
    return np.mean(1 / np.array(ranks))


def two_steps(seen, source, target):
    return len({v for u, v in seen if u == source} & {u for u, v in seen if v == target})


@pytest.mark.parametrize("update", [1, 7])
@pytest.mark.parametrize(
    ("model", "score", "repeats"),
    [
        ("edgebank", lambda seen, *pair: pair in seen, True),
        ("cn", two_steps, True),
        ("cn", two_steps, False),
    ],
)
def test_a_streams_mrr_equals_a_replay(lpcli, model, score, repeats, update):
    data, task = stream(lpcli, negatives="all", repeats=repeats, update=update)
    trained = api.train(model, data)
    assert trained.mean["mrr"] == pytest.approx(replayed_mrr(data, task, score, repeats, update))
    assert trained.runs[0].result.details.get("ignored") == ("time" if model == "cn" else None)


def test_recency_puts_the_latest_contact_first(lpcli):
    rows = [[*row[:2], number] for number, row in enumerate(message_rows())]
    data, task = stream(lpcli, rows, negatives="all", repeats=True, update=1)

    def latest(seen, source, target):
        last = max((n for n, pair in enumerate(seen) if pair == (source, target)), default=None)
        return (
            1e6 + last
            if last is not None
            else max((n for n, p in enumerate(seen) if p[1] == target), default=-1)
        )

    trained = api.train("recency", data, settings={"memory": 0.05, "both_ways": False})
    assert trained.mean["mrr"] == pytest.approx(replayed_mrr(data, task, latest, True, 1))


@pytest.mark.parametrize("model", ["stack", "recency"])
@pytest.mark.parametrize(
    "options", [{"repeats": True, "update": 1}, {}], ids=["stream", "forecast"]
)
def test_the_unit_of_time_does_not_matter(lpcli, model, options):
    found = []
    for scale, shift in ((1, 0), (1024, 2**40)):
        rows = [[u, v, time * scale + shift] for u, v, time in message_rows()]
        data, _ = stream(lpcli, rows, negatives="all", **options)
        found.append(
            api.train(model, data, settings={"epochs": 1} if model == "stack" else {}).mean
        )
    assert found[0] == found[1]


def test_edgebank_has_the_published_figures(lpcli, real_data):
    data = api.load("tgbl-wiki", data_dir=real_data("tgbl-wiki"), update=200)
    task = split_dataset(data.dataset, data.source.protocol, 0)
    assert (len(task.train.timeline), len(task.valid.positives), len(task.test.positives)) == (
        110_232,
        23_621,
        23_621,
    )
    result = api.train("edgebank", data).runs[0].result
    assert (round(result.valid["mrr"], 3), round(result.test["mrr"], 3)) == (0.527, 0.495)
