"""Features of a pair from the short walks that start at its two ends, at a bounded cost."""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.jit import kernel
from lpcli.kernels.randomness import below, mix

_STEPS = 4  # from each end, so that walks of up to twice as many are seen
# What a node holds of the walks from one end: the chance of standing on it after 1 to _STEPS
# steps, the number of two-step walks, the same damped by 1/√degree, and the first step that came.
_COUNT, _DAMPED, _DEPTH = _STEPS, _STEPS + 1, _STEPS + 2
_SLOTS = _STEPS + 4

_OF_AN_END = ["return_2", "return_3", "return_4", "return_6", "return_8", "reach_2", "reach_3"]
WALK_FEATURES = [
    *("common_neighbours", "adamic_adar", "rarest_common_degree"),
    *("walks_3", "walks_4", "damped_walks_3", "damped_walks_4"),
    *("common_neighbour_links", "neighbours_within_2_low", "neighbours_within_2_high"),
    *("within_2_of_both", "within_3_of_both"),
    *(f"flow_{length}" for length in range(2, 2 * _STEPS + 1)),
    *(f"{name}_{end}" for end in ("low", "high") for name in _OF_AN_END),
]
_FLOWS, _ENDS, _PER_END, _COLUMNS = (
    WALK_FEATURES.index("flow_2"),
    WALK_FEATURES.index("return_2_low"),
    len(_OF_AN_END),
    len(WALK_FEATURES),
)


@kernel
def walk_features(indptr: Ints, indices: Ints, pairs: Pairs, budget: int) -> Floats:
    """Count and weigh the walks between each pair's ends: [pairs, WALK_FEATURES].

    `low` is each pair's first node, and `high` its second.
    With P the walk's transition matrix, flow_k is Pᵏ[u, v] / degree(v), which is symmetric. A
    step that would follow more than `budget` links follows a weighted sample of them instead.
    """
    num_nodes = len(indptr) - 1
    found = np.zeros((len(pairs), _COLUMNS), np.float32)
    held = np.zeros((2, num_nodes, _SLOTS), np.float32)
    reached, sizes = np.empty((2, num_nodes), np.int32), np.zeros(2, np.int64)
    sources, of_ends = np.full(2, -1), np.zeros((2, _PER_END), np.float32)
    for pair in range(len(pairs)):
        for end in range(2):
            if sources[end] != pairs[pair, end]:  # sorted pairs share an end's walks
                for node in reached[end, : sizes[end]]:
                    for slot in range(_SLOTS):
                        held[end, node, slot] = 0
                sources[end] = source = pairs[pair, end]
                sizes[end] = _spread(indptr, indices, source, budget, held[end], reached[end])
                _describe(indptr, source, held[end], reached[end, : sizes[end]], of_ends[end])
            found[pair, _ENDS + end * _PER_END : _ENDS + (end + 1) * _PER_END] = of_ends[end]
        _meet(indptr, indices, held[0], held[1], reached[0, : sizes[0]], budget, found[pair])
    return found


@kernel
def _spread(
    indptr: Ints, indices: Ints, source: int, budget: int, held: Floats, reached: Ints
) -> int:
    size = indptr[source + 1] - indptr[source]
    reached[:size] = indices[indptr[source] : indptr[source + 1]]
    for node in reached[:size]:
        held[node, 0], held[node, _DEPTH] = 1 / size, 1
    for step in range(1, _STEPS):
        allowed = budget if step == 1 else budget // 8  # short walks say the most
        size = _step(indptr, indices, source, step, allowed, held, reached, size)
    return int(size)


@kernel
def _step(
    indptr: Ints,
    indices: Ints,
    source: int,
    step: int,
    budget: int,
    held: Floats,
    reached: Ints,
    size: int,
) -> int:
    links, carried = 0, 0.5
    for node in reached[:size]:
        links += (held[node, step - 1] > 0) * (indptr[node + 1] - indptr[node])
    for node in reached[:size]:
        chance, degree = held[node, step - 1], indptr[node + 1] - indptr[node]
        taken, share, offset = degree * (chance > 0), chance / degree, np.int64(0)
        if links > budget and 0 < chance * budget < degree:
            # Systematic sampling: each link's expected share is its exact one.
            carried += chance * budget
            taken, share = int(carried), 1 / budget
            carried -= taken
            offset = below(mix(np.uint64(source * len(indptr) + node)), degree)
        copies = share * degree / chance  # how many links each sampled one stands for
        damped = copies / np.sqrt(degree)
        for nth in range(taken):
            entry = nth if taken == degree else (nth * degree + offset) // taken
            other = indices[indptr[node] + entry]
            if not held[other, _DEPTH]:
                held[other, _DEPTH], reached[size] = step + 1, other
                size += 1
            held[other, step] += share
            if step == 1 and other != source:
                held[other, _COUNT] += copies
                held[other, _DAMPED] += damped
    return size


@kernel
def _describe(indptr: Ints, source: int, held: Floats, reached: Ints, found: Floats) -> None:
    found[:] = 0
    degree = indptr[source + 1] - indptr[source]
    for node in reached:
        walks, weight = held[node], degree / (indptr[node + 1] - indptr[node])
        found[0] += weight * walks[0] * walks[0]
        found[1] += weight * walks[0] * walks[1]
        found[2] += weight * walks[1] * walks[1]
        found[3] += weight * walks[2] * walks[2]
        found[4] += weight * walks[3] * walks[3]
        found[5] += walks[_DEPTH] <= 2 and node != source
        found[6] += walks[_DEPTH] <= 3 and node != source


@kernel
def _meet(
    indptr: Ints,
    indices: Ints,
    low: Floats,
    high: Floats,
    reached: Ints,
    budget: int,
    found: Floats,
) -> None:
    found[2] = np.inf
    for node in reached:
        a, b = low[node], high[node]
        if not b[_DEPTH]:
            continue
        degree = indptr[node + 1] - indptr[node]
        near_low, near_high = a[_DEPTH] == 1, b[_DEPTH] == 1
        if near_low and near_high:
            found[0] += 1
            found[1] += 1 / np.log(max(degree, 2))
            found[2] = min(found[2], degree)
            if (budget := budget - degree) > 0:
                for other in indices[indptr[node] : indptr[node + 1]]:
                    found[7] += (low[other, _DEPTH] == 1 and high[other, _DEPTH] == 1) / 2
        if near_low or near_high:
            found[3] += (near_low * b[_COUNT] + near_high * a[_COUNT]) / 2
            found[5] += (near_low * b[_DAMPED] + near_high * a[_DAMPED]) / (2 * np.sqrt(degree))
            found[8] += near_low and b[_DEPTH] <= 2
            found[9] += near_high and a[_DEPTH] <= 2
        found[4] += a[_COUNT] * b[_COUNT]
        found[6] += a[_DAMPED] * b[_DAMPED] / np.sqrt(degree)
        found[10] += max(a[_DEPTH], b[_DEPTH]) <= 2
        found[11] += max(a[_DEPTH], b[_DEPTH]) <= 3
        for length in range(2, 2 * _STEPS + 1):
            short, long = length // 2 - 1, (length + 1) // 2 - 1
            found[_FLOWS + length - 2] += (a[short] * b[long] + a[long] * b[short]) / (2 * degree)


@kernel
def bounded_distances(indptr: Ints, indices: Ints, pairs: Pairs, budget: int) -> Floats:
    """By a search from both ends. Infinite without a path, and NaN after `budget` links."""
    num_nodes = len(indptr) - 1
    found = np.zeros(len(pairs), np.float32)
    side_of = np.full(num_nodes, -1, np.int8)
    queues = np.empty((2, num_nodes), np.int32)
    heads, tails = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for pair in range(len(pairs)):
        for side in range(2):
            queues[side, 0], side_of[pairs[pair, side]] = pairs[pair, side], side
            heads[side], tails[side] = 0, 1
        left, met = budget, pairs[pair, 0] == pairs[pair, 1]
        while not met and np.isfinite(found[pair]):
            side = int(tails[1] - heads[1] < tails[0] - heads[0])  # the narrower front goes on
            front = queues[side, heads[side] : tails[side]]
            heads[side] = tails[side]
            found[pair] += 1 if len(front) else np.inf
            for node in front:
                for other in indices[indptr[node] : indptr[node + 1]]:
                    met |= side_of[other] == 1 - side
                    if side_of[other] < 0:
                        side_of[other], queues[side, tails[side]] = side, other
                        tails[side] += 1
                if met:
                    break
                if (left := left - (indptr[node + 1] - indptr[node])) < 0:
                    found[pair] = np.nan
                    break
        for side in range(2):
            for node in queues[side, : tails[side]]:
                side_of[node] = -1
    return found
