"""Walks from one node, and the eight sums that each kind of them brings to the nodes it reaches.

A step goes on only from the strongest nodes of the step before, within a budget of links. So,
unlike the exact sums of `steps`, its cost does not grow with the graph. Unlike the samples of
`walk_features`, it estimates nothing: what is left out counts as 0.

A level is one kind of walk from the node u to a partner v, and a channel is one sum over such
walks. A feature is named `{level}_{channel}`. Below, z is the node before v, A holds the links'
weights, and d counts a node's links. `count` is the number of walks and `best` is a maximum over z,
and neither reads a weight. Every other channel sums a term over z.

`walks_2` goes through each neighbour z of u. A term is A[u, z] · A[z, v], times:

| `smooth` | `flow` | `adamic_adar` | `gentle` | `steep` | `unweighted` | `best` is the highest |
|---|---|---|---|---|---|---|
| 1/√d(z) | 1/d(z) | 1/log(d(z) + 1) | d(z)^-¼ | 1/d(z)² | 1 | 1/d(z) |

So `unweighted` does read the links' weights, and lacks only a factor for the degree.

`walks_3`, `walks_4`, `walks_5` and `votes_2` extend the level before them, through its strongest
nodes z other than u. The strength of z is smooth(z) / √d(z) in that level, and must be positive.
There, c is count(z) / √(d(z) · d(u)). In `walks_3` that is the cosine of the neighbours of u and z,
but in the other three it is no cosine, and can exceed 1. `votes` goes through the look-alikes z of
u, and its c is the cosine of their contents, which must be positive. A term is A[z, v], times:

| Channel | After another level | In `votes` |
|---|---|---|
| `smooth` | smooth(z) / d(z) | c² / √d(z) |
| `flow` | flow(z) / d(z) | c / d(z) |
| `cosine`, `cosine_2` | c, c² | c, c² |
| `sharp` | (strength / the highest strength)³ | (c / the highest c)⁶ |
| `closest` | 1 for the 20 strongest z, else 0 | 1 for the first 5 z, else 0 |
| `best` is the highest | c | c |

`similar` goes from each neighbour z of u to the items v most similar to z, and `similar_back` to
the items v that have z among their most similar. With s their cosine, a term is A[u, z], times:

| `sum` | `sum_2` | `sum_3` | `of_rare` | `of_common` | `flow` | `best` is the highest |
|---|---|---|---|---|---|---|
| s | s² | s³ | s/√d(z) | s·√d(z) | s / the first s in the row of z | s |

In `similar` that first cosine is the highest of z. The rows of `similar_back` are in the order of
the nodes' numbers, so `similar_back_flow` divides by an arbitrary one of the cosines of z.
"""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.csr import CsrArrays
from lpcli.kernels.jit import borrowing_kernel, kernel
from lpcli.kernels.lanes import accumulate, zero_rows
from lpcli.kernels.top_k import highest

_TWO_STEP = ("count", "smooth", "flow", "adamic_adar", "gentle", "steep", "unweighted", "best")
_ONWARD = ("count", "smooth", "flow", "cosine", "cosine_2", "sharp", "closest", "best")
_SIMILAR = ("count", "sum", "sum_2", "sum_3", "of_rare", "of_common", "flow", "best")
LEVELS = {
    "walks_2": _TWO_STEP,
    "walks_3": _ONWARD,
    "walks_4": _ONWARD,
    "walks_5": _ONWARD,
    "similar": _SIMILAR,
    "similar_back": _SIMILAR,
    "votes": _ONWARD,
    "votes_2": _ONWARD,
}
NUM_LEVELS = len(LEVELS)
WALKS_2, WALKS_3, WALKS_4, WALKS_5, SIMILAR, SIMILAR_BACK, VOTES, VOTES_2 = range(NUM_LEVELS)

NUM_CHANNELS = len(_ONWARD)
COUNT, SMOOTH, FLOW, _COSINE, _COSINE_2, _SHARP, _CLOSEST, _BEST = range(NUM_CHANNELS)
# The channels in which `_TWO_STEP` differs from `_ONWARD`.
_ADAMIC_ADAR, _GENTLE, _STEEP, _UNWEIGHTED = range(3, 7)

# For each level, the most nodes that its last step goes on from, and the most links it follows.
_BEAM_WIDTHS = (1000, 400, 100, 100)  # from `walks_2` to `walks_5`
_BUDGETS = (30_000, 20_000, 6_000, 6_000)
_VOTES_BEAM_WIDTH = 100
_VOTES_BUDGET = 6_000  # for each look-alike in `votes`, and for all of `votes_2`

_NUM_CLOSEST = 20
_NUM_CLOSEST_LOOK_ALIKES = 5


class Walks(NamedTuple):
    """The sums that the walks from one node have brought to the other nodes, level by level.

    Attributes:
        sums: [levels, nodes, channels], which is 0 where a level has not come.
        reached: [levels, nodes + 1] the nodes that each level has reached.
        num_reached: [levels] how many those are.
    """

    sums: Floats
    reached: Ints
    num_reached: Ints


def empty_walks(num_nodes: int) -> Walks:
    """Allocate `Walks` that have reached no node."""
    return Walks(
        zero_rows(NUM_LEVELS, num_nodes),
        np.empty((NUM_LEVELS, num_nodes + 1), np.int32),
        np.zeros(NUM_LEVELS, np.int64),
    )


@borrowing_kernel
def clear_walks(walks: Walks) -> None:
    """Make `walks` empty again, touching only the nodes that they reached."""
    sums, reached, num_reached = walks
    for level in range(NUM_LEVELS):
        level_sums = sums[level]
        for position in range(num_reached[level]):
            node = np.uint32(reached[level, position])
            for channel in range(NUM_CHANNELS):
                level_sums[node, channel] = 0
        num_reached[level] = 0


@kernel
def walk_all_levels(
    links: CsrArrays,
    similar: tuple[CsrArrays, CsrArrays],
    degrees: Floats,
    root_degrees: Floats,
    node: int,
    look_alikes: Ints,
    cosines: Floats,
    keys: Floats,
    walks: Walks,
) -> None:
    """Fill every level of the empty `walks` with the walks from `node`.

    Args:
        similar: The cosines of each item with its most similar ones, and their transpose.
        degrees: [nodes] the number of each node's links, but at least 1.
        root_degrees: [nodes] their square roots.
        look_alikes: The nodes whose content is most like this node's, padded with −1.
        cosines: The cosine of each look-alike, in descending order.
        keys: [nodes + 1] scratch.
    """
    first_steps = _choose_first_steps(links, degrees, node, keys)
    _walk_two_steps(links, degrees, first_steps, walks)
    for level in range(WALKS_3, WALKS_5 + 1):
        _extend_level(
            links, root_degrees, node, level, _BEAM_WIDTHS[level], _BUDGETS[level], keys, walks
        )
    for level, similarities in enumerate(similar, SIMILAR):
        _walk_to_similar(links, similarities, degrees, first_steps, level, walks)
    if len(look_alikes):
        _walk_from_look_alikes(links, root_degrees, look_alikes, cosines, walks)
        _extend_level(
            links, root_degrees, node, VOTES_2, _VOTES_BEAM_WIDTH, _VOTES_BUDGET, keys, walks
        )


@kernel
def _choose_first_steps(links: CsrArrays, degrees: Floats, node: int, keys: Floats) -> Ints:
    """List the entries of a node's row that its walks start along, the lowest degree first."""
    indptr, indices, _ = links
    start = indptr[node]
    stop = indptr[node + 1]
    for entry in range(start, stop):
        keys[entry - start] = -degrees[indices[entry]]
    beam = np.empty(_BEAM_WIDTHS[WALKS_2], np.int64)
    width = highest(keys[: stop - start], beam)
    entries: Ints = start + beam[:width]
    return entries


@kernel
def _walk_two_steps(links: CsrArrays, degrees: Floats, first_steps: Ints, walks: Walks) -> None:
    """Fill the level `walks_2`, by going on from the entries of `links` in `first_steps`."""
    _, indices, weights = links
    sums = walks.sums[WALKS_2]
    reached = walks.reached[WALKS_2]
    terms = np.empty(NUM_CHANNELS, np.float32)
    links_left = _BUDGETS[WALKS_2]
    size = 0
    for entry in first_steps:
        middle = indices[entry]
        weight = weights[entry]
        degree = degrees[middle]
        terms[COUNT] = 1
        terms[SMOOTH] = weight / np.sqrt(degree)
        terms[FLOW] = weight / degree
        terms[_ADAMIC_ADAR] = weight / np.log(degree + 1)
        terms[_GENTLE] = weight / np.sqrt(np.sqrt(degree))
        terms[_STEEP] = weight / degree**2
        terms[_UNWEIGHTED] = weight
        terms[_BEST] = 1 / degree
        size = _add_to_neighbours(links, middle, terms, links_left, sums, reached, size)
        links_left -= int(degree)
    walks.num_reached[WALKS_2] = size


@kernel
def _walk_to_similar(
    links: CsrArrays,
    similarities: CsrArrays,
    degrees: Floats,
    first_steps: Ints,
    level: int,
    walks: Walks,
) -> None:
    """Fill a level with the walks that take one of `first_steps`, then one in `similarities`."""
    _, neighbours, weights = links
    indptr, items, cosines = similarities
    sums = walks.sums[level]
    reached = walks.reached[level]
    links_left = _BUDGETS[WALKS_2]
    one = np.float32(1)
    size = 0
    for entry in first_steps:
        middle = neighbours[entry]
        weight = weights[entry]
        root_degree = np.sqrt(degrees[middle])
        start = indptr[middle]
        stop = min(indptr[middle + 1], start + links_left)
        for onward in range(start, stop):
            item = np.uint32(items[onward])
            cosine = cosines[onward]
            term = weight * cosine
            reached[size] = item
            size += sums[item, COUNT] == 0
            in_order_of_channels = (
                one,
                term,
                term * cosine,
                term * cosine * cosine,
                term / root_degree,
                term * root_degree,
                term / cosines[start],
                cosine,
            )
            accumulate(sums, item, in_order_of_channels, one)
        links_left -= stop - start
    walks.num_reached[level] = size


@kernel
def _walk_from_look_alikes(
    links: CsrArrays, root_degrees: Floats, look_alikes: Ints, cosines: Floats, walks: Walks
) -> None:
    """Fill the level `votes`, where each look-alike of positive cosine votes for its partners."""
    sums = walks.sums[VOTES]
    reached = walks.reached[VOTES]
    terms = np.empty(NUM_CHANNELS, np.float32)
    size = 0
    for rank, voter in enumerate(look_alikes):
        cosine = cosines[rank]
        if voter >= 0 and cosine > 0:
            terms[COUNT] = 1
            terms[SMOOTH] = cosine**2 / root_degrees[voter]
            terms[FLOW] = cosine / root_degrees[voter] ** 2
            terms[_COSINE] = cosine
            terms[_COSINE_2] = cosine**2
            terms[_SHARP] = (cosine / cosines[0]) ** 6
            terms[_CLOSEST] = rank < _NUM_CLOSEST_LOOK_ALIKES
            terms[_BEST] = cosine
            size = _add_to_neighbours(links, voter, terms, _VOTES_BUDGET, sums, reached, size)
    walks.num_reached[VOTES] = size


@kernel
def _extend_level(
    links: CsrArrays,
    root_degrees: Floats,
    node: int,
    level: int,
    beam_width: int,
    budget: int,
    keys: Floats,
    walks: Walks,
) -> None:
    """Fill a level by one more step from the `beam_width` strongest nodes of the level before.

    It follows about `budget` links at most, and never goes on from `node`, where the walks began.
    """
    previous = walks.sums[level - 1]
    frontier = walks.reached[level - 1, : walks.num_reached[level - 1]]
    strengths = keys[: len(frontier)]
    for position, middle in enumerate(frontier):
        strength = previous[middle, SMOOTH] / root_degrees[middle]
        strengths[position] = strength if middle != node else np.float32(0)
    beam = np.empty(beam_width, np.int64)
    beam = beam[: highest(strengths, beam)]

    sums = walks.sums[level]
    reached = walks.reached[level]
    terms = np.empty(NUM_CHANNELS, np.float32)
    size = 0
    for rank, chosen in enumerate(beam):
        if budget <= 0 or strengths[chosen] <= 0:
            break
        middle = frontier[chosen]
        degree = root_degrees[middle] ** 2
        cosine = previous[middle, COUNT] / (root_degrees[middle] * root_degrees[node])
        terms[COUNT] = previous[middle, COUNT]
        terms[SMOOTH] = previous[middle, SMOOTH] / degree
        terms[FLOW] = previous[middle, FLOW] / degree
        terms[_COSINE] = cosine
        terms[_COSINE_2] = cosine**2
        terms[_SHARP] = (strengths[chosen] / strengths[beam[0]]) ** 3
        terms[_CLOSEST] = rank < _NUM_CLOSEST
        terms[_BEST] = cosine
        size = _add_to_neighbours(links, middle, terms, budget, sums, reached, size)
        budget -= int(degree)
    walks.num_reached[level] = size


@borrowing_kernel
def _add_to_neighbours(
    links: CsrArrays, node: int, terms: Floats, limit: int, sums: Floats, reached: Ints, size: int
) -> int:
    """Add a node's terms to the sums of its first `limit` neighbours, in one level.

    Args:
        terms: [channels]. The count is added as it is, and the best is kept if it is higher. The
            others are multiplied by the link's weight.
        sums: [nodes, channels] of the level.
        reached: The `size` nodes that the level has reached. New ones are appended.

    Returns:
        The new number of nodes in `reached`.
    """
    indptr, indices, weights = links
    # As a tuple, the terms stay in a register.
    held = terms[0], terms[1], terms[2], terms[3], terms[4], terms[5], terms[6], terms[7]
    start = np.uint64(indptr[node])
    stop = np.uint64(min(indptr[node + 1], indptr[node] + limit))
    for entry in range(start, stop):
        neighbour = np.uint32(indices[entry])
        reached[np.uint64(size)] = neighbour
        size += sums[neighbour, COUNT] == 0
        accumulate(sums, neighbour, held, weights[entry])
    return size
