"""Walks from one node at a time, which find its candidates and say what speaks for each.

A step goes on only from the strongest nodes of the step before, within a budget of links. So the
cost of a node does not grow with the graph.
"""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.jit import inlined, kernel
from lpcli.kernels.ranking import highest, interleave
from lpcli.kernels.steps import Matrix

# What each level holds of a node. The first channel is a count and the last a maximum.
_ONWARD = ("count", "smooth", "flow", "cosine", "cosine_2", "sharp", "closest", "best")
_SIMILAR = ("count", "sum", "sum_2", "sum_3", "of_rare", "of_common", "flow", "best")
LEVELS = {
    "walks_2": ("count", "smooth", "flow", "adamic_adar", "gentle", "steep", "unweighted", "best"),
    "walks_3": _ONWARD,
    "walks_4": _ONWARD,
    "walks_5": _ONWARD,
    "similar": _SIMILAR,  # the candidate is among the most similar to the node's partners
    "similar_back": _SIMILAR,  # they are among the most similar to it
    "votes": _ONWARD,  # the node's look-alikes link to the candidate
    "votes_2": _ONWARD,
}
_SIMILAR_LEVEL, _VOTES_LEVEL, _NUM_LEVELS, _CHANNELS = 4, 6, len(LEVELS), 8
_COUNT, _SMOOTH, _FLOW = 0, 1, 2
_BEAMS = (1000, 400, 100, 100)  # the nodes from which each step of the walks goes on
_BUDGETS = (30_000, 20_000, 6_000, 6_000)  # and the links that it follows
_OWN_LISTS, _CLOSEST, _FEW, _DAMPING = 5, 20, 4, 0.7


@kernel
def reach(
    links: Matrix,
    similar: tuple[Matrix, Matrix],
    taken: tuple[Ints, Ints],
    allowed: Array,
    nodes: Ints,
    look_alikes: tuple[Ints, Floats],
    proposed: Ints,
    count: int,
    given: tuple[Ints, Ints],
) -> tuple[Ints, Ints, Floats]:
    """Find up to `count` `allowed` candidates of each node, to which its `given` ones are added.

    `proposed` is [nodes, lists, count]: more lists of candidates, padded with −1. Returns the rows
    as a CSR, and [entries, levels, channels].
    """
    num_nodes, (given_starts, given_partners) = len(allowed), given
    starts = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(len(nodes) * count + len(given_partners), np.int32)
    found = np.empty((len(partners), _NUM_LEVELS, _CHANNELS), np.float32)
    held = np.zeros((_NUM_LEVELS, num_nodes, _CHANNELS), np.float32)
    reached, sizes = (
        np.empty((_NUM_LEVELS, num_nodes + 1), np.int32),
        np.zeros(_NUM_LEVELS, np.int64),
    )
    taken_in, keys = np.full(num_nodes, -1, np.int32), np.empty(num_nodes + 1, np.float32)
    degrees = np.maximum(np.diff(links[0]), 1).astype(np.float32)
    roots, lists = np.sqrt(degrees), np.empty((_OWN_LISTS + proposed.shape[1], count), np.int32)
    for row, node in enumerate(nodes):
        _first_steps(links, similar, degrees, node, keys, held, reached, sizes)
        for level in range(1, len(_BEAMS)):
            _step(
                links,
                roots,
                node,
                level,
                _BEAMS[level],
                _BUDGETS[level],
                keys,
                held,
                reached,
                sizes,
            )
        if look_alikes[0].shape[1]:
            sizes[_VOTES_LEVEL] = _vote(
                links,
                roots,
                look_alikes[0][row],
                look_alikes[1][row],
                held[_VOTES_LEVEL],
                reached[_VOTES_LEVEL],
            )
            _step(
                links,
                roots,
                node,
                _VOTES_LEVEL + 1,
                _BEAMS[-1],
                _BUDGETS[-1],
                keys,
                held,
                reached,
                sizes,
            )

        taken_in[node], size = row, starts[row]
        for other in taken[1][taken[0][node] : taken[0][node + 1]]:
            taken_in[other] = row
        if count:
            _own_lists(
                links, roots, allowed, taken_in, row, node, keys, held, reached, sizes, lists
            )
            lists[_OWN_LISTS:] = proposed[row]
            size += interleave(lists, count, taken_in, row, partners[size:])
        for other in given_partners[given_starts[row] : given_starts[row + 1]]:
            partners[size] = other
            size += 1
        starts[row + 1] = size
        for level in range(_NUM_LEVELS):
            for entry in range(starts[row], size):
                for channel in range(_CHANNELS):
                    found[entry, level, channel] = held[level, partners[entry], channel]
            own = held[level]
            for place in range(sizes[level]):
                other = np.uint32(reached[level, place])
                for channel in range(_CHANNELS):
                    own[other, channel] = 0
    return starts, partners[: starts[-1]], found[: starts[-1]]


@kernel
def _first_steps(
    links: Matrix,
    similar: tuple[Matrix, Matrix],
    degrees: Floats,
    node: int,
    keys: Floats,
    held: Floats,
    reached: Ints,
    sizes: Ints,
) -> None:
    """Go on from the node's neighbours, the least linked first: along links, and to the similar."""
    first, last = links[0][node], links[0][node + 1]
    for entry in range(first, last):
        keys[entry - first] = -degrees[links[1][entry]]
    beam, values = np.empty(_BEAMS[0], np.int64), np.empty(_CHANNELS, np.float32)
    beam, left = beam[: highest(keys[: last - first], beam)], _BUDGETS[0]
    sizes[:] = 0
    for entry in first + beam:
        other, weight = links[1][entry], links[2][entry]
        degree = degrees[other]
        values[0], values[1], values[2] = 1, weight / np.sqrt(degree), weight / degree
        values[3], values[4] = weight / np.log(degree + 1), weight / np.sqrt(np.sqrt(degree))
        values[5], values[6], values[7] = weight / degree**2, weight, 1 / degree
        sizes[0] = _push(links, other, values, left, held[0], reached[0], sizes[0])
        left -= int(degree)
    for level, (indptr, indices, cosines) in enumerate(similar, _SIMILAR_LEVEL):
        own, left = held[level], _BUDGETS[0]
        for entry in first + beam:
            other, weight = links[1][entry], links[2][entry]
            root, stop = np.sqrt(degrees[other]), min(indptr[other + 1], indptr[other] + left)
            for onward in range(indptr[other], stop):
                item, cosine = np.uint32(indices[onward]), cosines[onward]
                reached[level, sizes[level]] = item
                sizes[level] += own[item, _COUNT] == 0
                own[item, 0] += 1
                own[item, 1] += weight * cosine
                own[item, 2] += weight * cosine * cosine
                own[item, 3] += weight * cosine * cosine * cosine
                own[item, 4] += weight * cosine / root
                own[item, 5] += weight * cosine * root
                own[item, 6] += weight * cosine / cosines[indptr[other]]
                own[item, 7] = max(own[item, 7], cosine)
            left -= stop - indptr[other]


@kernel
def _step(
    links: Matrix,
    roots: Floats,
    node: int,
    level: int,
    width: int,
    budget: int,
    keys: Floats,
    held: Floats,
    reached: Ints,
    sizes: Ints,
) -> None:
    """Go on from the `width` strongest nodes of the level before."""
    before, front = held[level - 1], reached[level - 1, : sizes[level - 1]]
    for place, other in enumerate(front):
        keys[place] = (other != node) * before[other, _SMOOTH] / roots[other]
    beam, values = np.empty(width, np.int64), np.empty(_CHANNELS, np.float32)
    for rank, place in enumerate(beam[: highest(keys[: len(front)], beam)]):
        if budget <= 0 or keys[place] <= 0:
            break
        other = front[place]
        degree, cosine = roots[other] ** 2, before[other, _COUNT] / (roots[other] * roots[node])
        values[0], values[1] = before[other, _COUNT], before[other, _SMOOTH] / degree
        values[2], values[3], values[4] = before[other, _FLOW] / degree, cosine, cosine**2
        values[5], values[6], values[7] = (
            (keys[place] / keys[beam[0]]) ** 3,
            rank < _CLOSEST,
            cosine,
        )
        sizes[level] = _push(
            links, other, values, budget, held[level], reached[level], sizes[level]
        )
        budget -= int(degree)


@kernel
def _vote(
    links: Matrix, roots: Floats, look_alikes: Ints, cosines: Floats, held: Floats, reached: Ints
) -> int:
    values, size = np.empty(_CHANNELS, np.float32), 0
    for rank, other in enumerate(look_alikes):
        if other >= 0 and cosines[rank] > 0:
            cosine = cosines[rank]
            values[0], values[1], values[2] = (
                1,
                cosine**2 / roots[other],
                cosine / roots[other] ** 2,
            )
            values[3], values[4], values[5] = cosine, cosine**2, (cosine / cosines[0]) ** 6
            values[6], values[7] = rank < _CLOSEST // 4, cosine
            size = _push(links, other, values, _BUDGETS[-1], held, reached, size)
    return size


@inlined
def _push(
    links: Matrix, node: int, values: Floats, most: int, held: Floats, reached: Ints, size: int
) -> int:
    """Add `values` to the first `most` neighbours of a node. Returns how many are now reached."""
    indptr, indices, weights = links
    count, a, b, c = values[0], values[1], values[2], values[3]
    d, e, f, best = values[4], values[5], values[6], values[7]
    for entry in range(indptr[node], min(indptr[node + 1], indptr[node] + most)):
        other, weight = np.uint32(indices[entry]), weights[entry]  # unsigned, it needs no wrapping
        reached[size] = other
        size += held[other, 0] == 0  # a branch here could not be predicted
        held[other, 0] += count
        held[other, 1] += weight * a
        held[other, 2] += weight * b
        held[other, 3] += weight * c
        held[other, 4] += weight * d
        held[other, 5] += weight * e
        held[other, 6] += weight * f
        held[other, 7] = max(held[other, 7], best)
    return size


@kernel
def _own_lists(
    links: Matrix,
    roots: Floats,
    allowed: Array,
    taken_in: Ints,
    row: int,
    node: int,
    keys: Floats,
    held: Floats,
    reached: Ints,
    sizes: Ints,
    lists: Ints,
) -> None:
    """Rank by three steps, PageRank, similarity and votes; and list the free neighbours."""
    lists[:] = -1
    best, pool = np.empty((lists.shape[1] * 2 + 2) // 3, np.int64), np.empty(len(keys), np.int32)
    for kind, level in enumerate((1, 0, _SIMILAR_LEVEL, _VOTES_LEVEL)):
        size, own = 0, held[level]
        for place in range(sizes[level]):
            other = np.uint32(reached[level, place])
            pool[size], keys[size] = other, own[other, _SMOOTH]
            if kind == 0:
                keys[size] /= np.sqrt(roots[other])
            size += allowed[other] & (taken_in[other] != row)
        if kind == 1:  # PageRank, which looks further only where the near nodes are few
            for later in range(1, len(_BEAMS)):
                for place in range(sizes[later] if size < _FEW * len(best) else 0):
                    other = reached[later, place]
                    pool[size] = other
                    is_first = _first_level(held, other) == later
                    size += allowed[other] & (taken_in[other] != row) & is_first
            for place in range(size):
                keys[place] = 0
                for later in range(len(_BEAMS) - 1, -1, -1):
                    keys[place] = _DAMPING * keys[place] + held[later, pool[place], _FLOW]
        for place in range(highest(keys[:size], best)):
            lists[kind, place] = pool[best[place]]
    size = 0
    for other in links[1][links[0][node] : links[0][node + 1]]:  # as where a link is to be returned
        if allowed[other] and taken_in[other] != row and size < lists.shape[1]:
            lists[_OWN_LISTS - 1, size] = other
            size += 1


@inlined
def _first_level(held: Floats, node: int) -> int:
    level = 0
    while not held[level, node, _COUNT]:
        level += 1
    return level
