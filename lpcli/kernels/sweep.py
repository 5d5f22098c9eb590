"""A stream's state, which takes in one event after another, and what it says of a node's partners.

Time is a clock that counts the events of earlier times, so its unit cannot matter. A decayed count
is kept as its logarithm at its last change. Pairs have a place only if they ever have an event.
"""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import inlined, kernel
from lpcli.kernels.neighbours import lower_bound
from lpcli.kernels.ranking import highest, interleave

RATES = 6
_OWN_RATES = (0.5, 0.12, 0.02)  # of a pair's count, for each event of its source
# A tally has its decayed counts, and then these.
_COUNT, _WEIGHT, _OWN = RATES, RATES + 1, RATES + 2
_LAST, _PREVIOUS, _FIRST, _TURN = range(4)  # its events, and its source's count at the last
_OUT, _IN, _NEW_OUT, _NEW_IN = range(4)  # a node's tallies: its events, and its new links
PAIR_VALUES, NODE_TALLIES, MARKS = _OWN + len(_OWN_RATES), 4, 4

_OF_A_TALLY = [*(f"decayed_{rate}" for rate in range(RATES)), "count", "weight", "age", "seconds"]
_OF_A_TALLY += ["previous_age", "first_age"]
_TALLIES = ["pair", "back"]
_TALLIES += [
    f"{end}_{kind}" for end in ("partner", "node") for kind in ("out", "in", "new_out", "new_in")
]
RECENT_FEATURES = [f"{tally}_{name}" for tally in _TALLIES for name in _OF_A_TALLY]
RECENT_FEATURES += [*(f"pair_by_turns_{rate}" for rate in range(len(_OWN_RATES))), "pair_turns_ago"]
RECENT_FEATURES += ["contact_rank", "activity_rank"]
RECENT_FEATURES += ["recent_walks_2", "recent_count_2", "recent_walks_3", "recent_count_3"]
_PER_TALLY, _COLUMNS, _AFTER_TALLIES = (
    len(_OF_A_TALLY),
    len(RECENT_FEATURES),
    len(_TALLIES) * len(_OF_A_TALLY),
)

_CONTACTS, _ACTIVE = (
    128,
    768,
)  # the latest partners of a node, and the latest nodes, that are ranked
_FANS = (16, 16, 6)  # the latest partners that each step of a walk follows
_OWN_LISTS, _NONE = 5, -1e6


class Stream(NamedTuple):
    """The events, which never change."""

    ends: Ints  # [events, 2]
    entries: Ints  # [events, 2] its pair's place in the CSR, from each end
    clock: Floats  # [events]
    times: Floats  # [events] in mean gaps between the training events
    weights: Floats  # [events]
    indptr: Ints  # of all pairs that ever have an event, whichever way round
    indices: Ints
    rates: Floats  # [RATES]
    sides: Ints  # [nodes] which list of active nodes each is in
    directed: bool
    repeats: bool


class State(NamedTuple):
    done: Ints  # [1] the events that have been taken in
    pair_values: Floats  # [entries, PAIR_VALUES] of the events from the row's node to the entry's
    pair_marks: Ints  # [entries, MARKS]
    node_values: Floats  # [NODE_TALLIES * nodes, _OWN]
    node_marks: Ints  # [NODE_TALLIES * nodes, MARKS]
    # Doubly linked lists, the latest first: of each node's entries, and of each side's nodes.
    contact_heads: Ints  # [nodes]
    contact_links: Ints  # [entries, 2] the later and the earlier one
    active_heads: Ints  # [2]
    active_links: Ints  # [nodes, 2]

    @classmethod
    def empty(cls, num_nodes: int, entries: int) -> "State":
        def unset(*shape: int) -> Ints:
            return np.full(shape, -1, np.int32)

        return cls(
            np.zeros(1, np.int64),
            np.zeros((entries, PAIR_VALUES), np.float32),
            unset(entries, MARKS),
            np.zeros((NODE_TALLIES * num_nodes, _OWN), np.float32),
            unset(NODE_TALLIES * num_nodes, MARKS),
            unset(num_nodes),
            unset(entries, 2),
            unset(2),
            unset(num_nodes, 2),
        )


@kernel
def sweep(
    stream: Stream,
    state: State,
    nodes: Ints,
    visible: Ints,
    proposed: tuple[Ints, Ints],
    count: int,
    given: tuple[Ints, Ints],
) -> tuple[Ints, Ints, Floats]:
    """Find up to `count` candidates of each node, to which its `given` ones are added.

    Each node is asked when the state has its `visible` events, which must not decrease. `proposed`
    are more candidates. Returns the rows as a CSR, and [entries, RECENT_FEATURES].
    """
    num_nodes, (given_starts, given_partners) = len(stream.sides), given
    starts = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(len(nodes) * count + len(given_partners), np.int32)
    found = np.empty((len(partners), _COLUMNS), np.float32)
    near = np.zeros((num_nodes, 6), np.float32)  # the last six features
    reached = np.empty(_CONTACTS + _FANS[0] * _FANS[1] * (1 + _FANS[2]), np.int32)
    active, num_active, ranked_for = np.empty(_ACTIVE, np.int32), 0, (-1, -1)
    taken_in, two_sides = np.full(num_nodes, -1, np.int32), stream.sides.any()
    lists = np.empty((_OWN_LISTS + 2, count), np.int32)
    for row, node in enumerate(nodes):
        _advance(stream, state, visible[row])
        side = 1 - stream.sides[node] if two_sides else 0
        if ranked_for != (visible[row], side):
            for other in active[:num_active]:
                near[other, 1] = 0
            num_active, ranked_for = _rank_active(state, side, active, near), (visible[row], side)
        num_reached = _walk(stream, state, node, near, reached)

        size, taken_in[node] = starts[row], row
        if count:
            lists[:] = -1
            _own_lists(
                stream, state, node, side, near, reached[:num_reached], active[:num_active], lists
            )
            others = proposed[1][proposed[0][row] : proposed[0][row + 1]]
            for place in range(min(len(others), 2 * count)):  # they get two turns in each round
                if _is_free(stream, state, node, others[place]):
                    lists[_OWN_LISTS + place % 2, place // 2] = others[place]
            size += interleave(lists, count, taken_in, row, partners[size:])
        for other in given_partners[given_starts[row] : given_starts[row + 1]]:
            partners[size] = other
            size += 1
        starts[row + 1] = size
        _describe(
            stream, state, node, partners[starts[row] : size], near, found[starts[row] : size]
        )
        for other in reached[:num_reached]:
            near[other, 0] = near[other, 2] = near[other, 3] = near[other, 4] = near[other, 5] = 0
    return starts, partners[: starts[-1]], found[: starts[-1]]


@kernel
def _advance(stream: Stream, state: State, count: int) -> None:
    """Take in the events up to `count`. In an undirected stream each runs both ways."""
    clock, rates, weights, ends, entries = (
        stream.clock,
        stream.rates,
        stream.weights,
        stream.ends,
        stream.entries,
    )
    _, pairs, pair_marks, nodes, node_marks, contact_heads, contacts, active_heads, active = state
    for event in range(state.done[0], count):
        for end in range(2):
            node, other, entry = ends[event, end], ends[event, 1 - end], entries[event, end]
            _move_to_front(contact_heads, contacts, node, entry)
            _move_to_front(active_heads, active, stream.sides[node], node)
            if end and stream.directed:
                continue
            is_new, turn = not pairs[entry, _COUNT], int(nodes[NODE_TALLIES * node + _OUT, _COUNT])
            for number, rate in enumerate(_OWN_RATES):
                kept = np.exp(-rate * (turn - pair_marks[entry, _TURN]))
                pairs[entry, _OWN + number] = 1 + kept * pairs[entry, _OWN + number]
            pair_marks[entry, _TURN] = turn
            _tally(pairs, pair_marks, entry, event, clock, rates, weights[event])
            for kind in range(NODE_TALLIES if is_new else _NEW_OUT):
                place = NODE_TALLIES * (other if kind % 2 else node) + kind
                _tally(nodes, node_marks, place, event, clock, rates, weights[event])
    state.done[0] = count


@inlined
def _tally(
    values: Floats, marks: Ints, place: int, event: int, clock: Floats, rates: Floats, weight: float
) -> None:
    last = marks[place, _LAST]
    if last < 0:
        marks[place, _FIRST] = event
    else:
        for rate in range(RATES):
            decayed = values[place, rate] - rates[rate] * (clock[event] - clock[last])
            values[place, rate] = np.log1p(np.exp(decayed)) if decayed > -16 else 0
    values[place, _COUNT] += 1
    values[place, _WEIGHT] += weight
    if last >= 0 and clock[last] < clock[event]:
        marks[place, _PREVIOUS] = last
    marks[place, _LAST] = event


@inlined
def _move_to_front(heads: Ints, links: Ints, owner: int, item: int) -> None:
    head, later, earlier = heads[owner], links[item, 0], links[item, 1]
    if head != item:
        if later >= 0:
            links[later, 1] = earlier
        if earlier >= 0:
            links[earlier, 0] = later
        if head >= 0:
            links[head, 0] = item
        heads[owner], links[item, 0], links[item, 1] = item, -1, head


@kernel
def _rank_active(state: State, side: int, active: Ints, near: Floats) -> int:
    node, size, links = state.active_heads[side], 0, state.active_links
    while node >= 0 and size < len(active):
        active[size], near[node, 1] = node, 1 / (1 + size)
        node, size = links[node, 1], size + 1
    return size


@kernel
def _walk(stream: Stream, state: State, node: int, near: Floats, reached: Ints) -> int:
    """Rank the node's latest partners, and walk on over theirs. Returns how many were reached."""
    heads, links, indices = state.contact_heads, state.contact_links, stream.indices
    entry, size = heads[node], 0
    while entry >= 0 and size < _CONTACTS:
        reached[size], near[indices[entry], 0] = indices[entry], 1 / (1 + size)
        entry, size = links[entry, 1], size + 1
    for first in range(min(size, _FANS[0])):
        entry = heads[reached[first]]
        for second in range(_FANS[1]):
            if entry < 0:
                break
            middle, entry, share = indices[entry], links[entry, 1], 1 / ((2 + first) * (2 + second))
            if middle == node:
                continue
            size = _arrive(near, reached, size, middle, 2, share)
            onward = heads[middle]
            for third in range(_FANS[2]):
                if onward < 0:
                    break
                if indices[onward] != reached[first]:
                    size = _arrive(near, reached, size, indices[onward], 4, share / (2 + third))
                onward = links[onward, 1]
    return size


@inlined
def _arrive(near: Floats, reached: Ints, size: int, node: int, column: int, share: float) -> int:
    if not (near[node, 0] or near[node, 3] or near[node, 5]):
        reached[size] = node
        size += 1
    near[node, column] += share
    near[node, column + 1] += 1
    return size


@kernel
def _own_lists(
    stream: Stream,
    state: State,
    node: int,
    side: int,
    near: Floats,
    reached: Ints,
    active: Ints,
    lists: Ints,
) -> None:
    """Rank by the last contact, by recent walks, and by activity at three rates."""
    keys, clock = np.empty(max(len(reached), len(active)), np.float32), stream.clock
    best, values, marks = (
        np.empty(lists.shape[1] + _CONTACTS, np.int64),
        state.node_values,
        state.node_marks,
    )
    kind = _IN if stream.repeats else _NEW_IN
    for source in range(_OWN_LISTS):
        pool = reached if source < 2 else active
        for place, other in enumerate(pool):
            if stream.sides[other] != side:
                keys[place] = _NONE
            elif source == 0:
                keys[place] = near[other, 0] or _NONE
            elif source == 1:
                keys[place] = near[other, 2] + near[other, 4] or _NONE
            elif source == 2:
                keys[place] = near[other, 1]
            else:
                rate, tally = source - 1, NODE_TALLIES * other + kind
                age = clock[state.done[0] - 1] - clock[marks[tally, _LAST]]
                decayed = values[tally, rate] - stream.rates[rate] * age
                keys[place] = decayed if marks[tally, _LAST] >= 0 else _NONE
        size, wanted = 0, best[: lists.shape[1]] if stream.repeats else best
        for place in wanted[: highest(keys[: len(pool)], wanted)]:
            if (
                size < lists.shape[1]
                and keys[place] > _NONE
                and _is_free(stream, state, node, pool[place])
            ):
                lists[source, size] = pool[place]
                size += 1


@inlined
def _is_free(stream: Stream, state: State, node: int, other: int) -> bool:
    if stream.repeats:
        return True
    entry = _entry(stream.indptr, stream.indices, node, other)
    return entry < 0 or not state.pair_values[entry, _COUNT]


@inlined
def _entry(indptr: Ints, indices: Ints, node: int, other: int) -> int:
    place = lower_bound(indices, indptr[node], indptr[node + 1], other)
    return place if place < indptr[node + 1] and indices[place] == other else -1


@kernel
def _describe(
    stream: Stream, state: State, node: int, partners: Ints, near: Floats, found: Floats
) -> None:
    indptr, indices, clock, times, rates = (
        stream.indptr,
        stream.indices,
        stream.clock,
        stream.times,
        stream.rates,
    )
    now, pairs, pair_marks, nodes, node_marks = (
        state.done[0] - 1,
        state[1],
        state[2],
        state[3],
        state[4],
    )
    turn = nodes[NODE_TALLIES * node + _OUT, _COUNT]
    for row, other in enumerate(partners):
        entry = _entry(indptr, indices, node, other)
        back = _entry(indptr, indices, other, node) if entry >= 0 else -1
        for tally in range(2 + 2 * NODE_TALLIES):
            if tally < 2:
                values, marks, place = pairs, pair_marks, back if tally else entry
            else:
                owner, kind = (
                    other if tally < 2 + NODE_TALLIES else node,
                    (tally - 2) % NODE_TALLIES,
                )
                values, marks, place = nodes, node_marks, NODE_TALLIES * owner + kind
            column, last = tally * _PER_TALLY, marks[place, _LAST] if place >= 0 else -1
            if last < 0:
                for offset in range(_PER_TALLY):
                    found[row, column + offset] = np.nan
                continue
            age, previous = clock[now] - clock[last], marks[place, _PREVIOUS]
            for rate in range(RATES):
                found[row, column + rate] = values[place, rate] - rates[rate] * age
            column += RATES
            found[row, column] = values[place, _COUNT]
            found[row, column + 1] = values[place, _WEIGHT] / values[place, _COUNT]
            found[row, column + 2], found[row, column + 3] = age, times[now] - times[last]
            found[row, column + 4] = clock[now] - clock[previous] if previous >= 0 else np.nan
            found[row, column + 5] = clock[now] - clock[marks[place, _FIRST]]
        met = entry >= 0 and pairs[entry, _COUNT] > 0
        turns = turn - pair_marks[entry, _TURN] if met else np.nan
        for number, fading in enumerate(_OWN_RATES):
            by_turns = pairs[entry, _OWN + number] * np.exp(-fading * turns) if met else 0
            found[row, _AFTER_TALLIES + number] = by_turns
        found[row, _AFTER_TALLIES + len(_OWN_RATES)] = turns
        for offset in range(near.shape[1]):
            found[row, _COLUMNS - near.shape[1] + offset] = near[other, offset]
