"""Every column of `sweep`, against a plain reading of the events before each cutoff."""

from collections import defaultdict
from functools import cache
from math import exp, nan
from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import logsumexp

from lpcli.graph.csr import Csr
from lpcli.kernels.stream_features import RECENT_FEATURES
from lpcli.kernels.stream_state import State, Stream
from lpcli.kernels.sweep import sweep

SIZE = 30  # the last node never has an event
NUM_EVENTS = 400
CUTOFFS = [0, 1, 7, 90, NUM_EVENTS]
RATES = [0.3, 0.1, 0.04, 0.02, 0.006, 0.001]
TURN_RATES = [0.5, 0.12, 0.02]


class Event(NamedTuple):
    source: int
    target: int
    time: float
    clock: int
    weight: float


class Kind(NamedTuple):
    directed: bool
    first_side: int | None = None

    def side(self, node):
        return int(self.first_side is not None and node >= self.first_side)

    def partner_side(self, node):
        return int(self.first_side is not None and node < self.first_side)


DIRECTED = Kind(directed=True)
KINDS = [DIRECTED, Kind(False), Kind(False, first_side=6), Kind(True, first_side=6)]


@cache
def random_events(kind):
    """Draw weighted events, with repeated pairs, equal times, and nodes of over 16 contacts."""
    random = np.random.RandomState(0)
    times = np.sort(random.randint(250, size=NUM_EVENTS)) * 0.7
    events = []
    for time in times.tolist():
        if kind.first_side:
            ends = random.randint([0, kind.first_side], [kind.first_side, SIZE - 1])
        else:
            popularity = 1 / np.arange(2, SIZE + 1)
            ends = random.choice(SIZE - 1, 2, replace=False, p=popularity / popularity.sum())
        events.append(Event(*ends.tolist(), time, int((times < time).sum()), random.lognormal()))
    return events


def stream_of(events, kind, repeats, size=SIZE):
    ends = [(event.source, event.target) for event in events]
    pairs = sorted({*ends, *(pair[::-1] for pair in ends)})
    entry = {pair: position for position, pair in enumerate(pairs)}
    return Stream(
        ends=np.array(ends, np.int32),
        entries=np.array([(entry[pair], entry[pair[::-1]]) for pair in ends], np.int32),
        clock=np.array([event.clock for event in events], float),
        times=np.array([event.time for event in events], float),
        weights=np.array([event.weight for event in events], np.float32),
        indptr=np.searchsorted([row for row, _ in pairs], np.arange(size + 1)),
        indices=np.array([column for _, column in pairs], np.int32),
        rates=np.array(RATES),
        sides=np.array([kind.side(node) for node in range(size)], np.int8),
        directed=kind.directed,
        repeats=repeats,
    )


def run_sweep(stream, nodes, cutoffs, count, given):
    state = State.empty(len(stream.sides), len(stream.indices))
    proposed = Csr.empty(len(nodes))[:2]
    columns = np.arange(len(RECENT_FEATURES))
    indptr, partners, found = sweep(
        stream, state, nodes, cutoffs, proposed, count, given[:2], columns
    )
    return indptr, partners, found.T


def latest_first(items):
    return list(dict.fromkeys(reversed(items)))


class History:
    """Some events, sorted into the lists that the features speak of."""

    def __init__(self, events, kind):
        self.kind = kind
        self.latest = events[-1] if events else None
        self.of_pair = defaultdict(list)
        self.of_node = defaultdict(list)
        met = defaultdict(list)
        for event in events:
            met[event.source].append(event.target)
            met[event.target].append(event.source)
            self._file(event)
            if not kind.directed:
                self._file(event._replace(source=event.target, target=event.source))
        self.contacts = defaultdict(list, {node: latest_first(met[node]) for node in met})
        self.active = latest_first([end for event in events for end in event[:2]])

    def _file(self, event):
        if not self.of_pair[event.source, event.target]:
            self.of_node[event.source, "new_out"].append(event)
            self.of_node[event.target, "new_in"].append(event)
        self.of_pair[event.source, event.target].append(event)
        self.of_node[event.source, "out"].append(event)
        self.of_node[event.target, "in"].append(event)

    def tally(self, events):
        """Describe a list of events, or return nothing if it is empty."""
        if not events:
            return {}
        ages = np.array([self.latest.clock - event.clock for event in events])
        distinct_ages = sorted(set(ages))
        return {f"decayed_{k}": logsumexp(-rate * ages) for k, rate in enumerate(RATES)} | {
            "count": len(events),
            "weight": np.mean([event.weight for event in events]),
            "age": min(ages),
            "seconds": self.latest.time - events[-1].time,
            "previous_age": distinct_ages[1] if len(distinct_ages) > 1 else nan,
            "first_age": max(ages),
        }

    @cache  # noqa: B019
    def node_tally(self, node, name):
        return self.tally(self.of_node[node, name])

    @cache  # noqa: B019
    def walks(self, node):
        """List the weights of the walks from a node, by their length and their last node."""
        weights = defaultdict(list)
        for i, first in enumerate(self.contacts[node][:16], 1):
            for j, second in enumerate(self.contacts[first][:16], 1):
                if second != node:
                    weights[2, second].append(1 / (i + 1) / (j + 1))
                    for k, third in enumerate(self.contacts[second][:6], 1):
                        if third != first:
                            weights[3, third].append(1 / (i + 1) / (j + 1) / (k + 1))
        return weights

    def features(self, node, partner):
        """Compute the features of a pair. Those of a tally without events are left out."""
        tallies = {
            "pair": self.tally(self.of_pair[node, partner]),
            "back": self.tally(self.of_pair[partner, node]),
        }
        for name in ("out", "in", "new_out", "new_in"):
            tallies[f"node_{name}"] = self.node_tally(node, name)
            tallies[f"partner_{name}"] = self.node_tally(partner, name)
        features = {
            f"{prefix}_{name}": value
            for prefix, tally in tallies.items()
            for name, value in tally.items()
        }

        sent = self.of_node[node, "out"]
        turns_ago = [k for k, event in enumerate(reversed(sent), 1) if event.target == partner]
        features["pair_turns_ago"] = min(turns_ago, default=nan)
        for k, rate in enumerate(TURN_RATES):
            features[f"pair_by_turns_{k}"] = sum(exp(-rate * ago) for ago in turns_ago)

        side = self.kind.partner_side(node)
        active = [other for other in self.active if self.kind.side(other) == side]
        features["contact_rank"] = reciprocal_rank(partner, self.contacts[node][:128])
        features["activity_rank"] = reciprocal_rank(partner, active[:768])
        for steps in (2, 3):
            features[f"recent_walks_{steps}"] = sum(self.walks(node)[steps, partner])
            features[f"recent_count_{steps}"] = len(self.walks(node)[steps, partner])
        return features


def reciprocal_rank(item, items):
    return 1 / (1 + items.index(item)) if item in items else 0


@cache
def histories(kind):
    return {cutoff: History(random_events(kind)[:cutoff], kind) for cutoff in CUTOFFS}


def every_node_at_every_cutoff():
    return np.tile(np.arange(SIZE), len(CUTOFFS)), np.repeat(CUTOFFS, SIZE)


def as_table(rows):
    return np.array([[row.get(name, nan) for name in RECENT_FEATURES] for row in rows])


def assert_columns_equal(features, twins):
    for name, column, twin in zip(RECENT_FEATURES, features.T, twins.T, strict=True):
        np.testing.assert_allclose(column, twin, rtol=1e-5, atol=1e-5, err_msg=name)


@cache
def twins_of_all_pairs(kind):
    """List the features of every node with every partner, at one cutoff after another."""
    return [
        history.features(node, partner)
        for history in histories(kind).values()
        for node in range(SIZE)
        for partner in range(SIZE)
    ]


def test_no_column_lacks_a_twin():
    assert sorted(set().union(*twins_of_all_pairs(DIRECTED))) == sorted(RECENT_FEATURES)


def test_no_twin_could_stand_in_for_another():
    twins = as_table(twins_of_all_pairs(DIRECTED)[::7]).T
    twin_of = dict(zip(RECENT_FEATURES, twins, strict=True))
    for name, twin in twin_of.items():
        assert np.nanstd(twin) > 0, name
        alike = [key for key in twin_of if np.allclose(twin, twin_of[key], 1e-3, equal_nan=True)]
        # A node's first event is also the first of its pair.
        has_equal = name.startswith(("node", "partner")) and name.endswith("first_age")
        assert len(alike) == (2 if has_equal else 1), alike


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_each_column_equals_its_twin(kind):
    nodes, cutoffs = every_node_at_every_cutoff()
    everyone = Csr.from_dense(np.zeros((len(nodes), SIZE)), range(SIZE))
    stream = stream_of(random_events(kind), kind, repeats=True)
    _, _, features = run_sweep(stream, nodes, cutoffs, 0, everyone)
    assert max(map(len, histories(kind)[NUM_EVENTS].contacts.values())) > 16
    assert_columns_equal(features, as_table(twins_of_all_pairs(kind)))


def test_ranks_end_after_128_contacts_and_768_active_nodes():
    size = 801
    star = [Event(0, leaf, leaf, leaf - 1, 1.0) for leaf in range(1, size)]
    everyone = Csr.from_dense(np.zeros((1, size)), range(size))
    stream = stream_of(star, DIRECTED, repeats=True, size=size)
    _, _, features = run_sweep(stream, np.array([0]), np.array([len(star)]), 0, everyone)
    history = History(star, DIRECTED)
    assert_columns_equal(features, as_table(history.features(0, other) for other in range(size)))


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_the_first_candidates_are_the_best_of_each_rule(kind, repeats):
    nodes, cutoffs = every_node_at_every_cutoff()
    stream = stream_of(random_events(kind), kind, repeats)
    indptr, partners, _ = run_sweep(stream, nodes, cutoffs, SIZE, Csr.empty(len(nodes)))
    received = "partner_in" if repeats else "partner_new_in"
    for row, node in enumerate(nodes.tolist()):
        twins = twins_of_all_pairs(kind)[row * SIZE : (row + 1) * SIZE]
        eligible = [
            other
            for other, twin in enumerate(twins)
            if twin["activity_rank"] and (repeats or "pair_count" not in twin)
        ]
        found = partners[indptr[row] : indptr[row + 1]].tolist()
        assert sorted(found) == [other for other in eligible if other != node]

        rules = [
            [twin["contact_rank"] for twin in twins],
            [twin["recent_walks_2"] + twin["recent_walks_3"] for twin in twins],
            [twin["activity_rank"] for twin in twins],
            [exp(twin.get(f"{received}_decayed_2", -np.inf)) for twin in twins],
            [exp(twin.get(f"{received}_decayed_3", -np.inf)) for twin in twins],
        ]
        for turn, scores in enumerate(rules, 1):
            best = max((scores[other] for other in eligible), default=0)
            winners = {other for other in eligible if scores[other] == pytest.approx(best)}
            if best and node not in winners:
                assert winners & set(found[:turn])
