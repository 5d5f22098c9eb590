"""Features of a pair from the short walks that start at its two ends, at a bounded cost.

Unlike the exact sums of `steps`, these walks are sampled beyond a budget, and the walks of the two
ends meet in the middle, so that four steps from each give walks of up to eight.

A pair is (u, v), or (low, high). With P the transition matrix of a random walk, the features are:

| Name | Meaning |
|---|---|
| `common_neighbours`, `adamic_adar` | The usual heuristics |
| `rarest_common_degree` | The lowest degree of a common neighbour, or infinity |
| `walks_4` | The walks of four steps whose middle node is neither end |
| `walks_3` | The walks of three steps. One that revisits an end counts half, or 0 if both |
| `damped_walks_3`, `damped_walks_4` | The same, with a factor of 1/√degree for each inner node |
| `common_neighbour_links` | The links among the common neighbours, as far as the budget goes |
| `neighbours_within_2_low` | The neighbours of u within two steps of v. `_high` is the converse |
| `within_k_of_both` | The nodes that both ends reach in 1 to k steps |
| `flow_k` | Pᵏ[u, v] / degree(v), which is symmetric |
| `return_k_low` | Pᵏ[u, u]. `_high` is that of v |
| `reach_k_low` | The other nodes within k steps of u. `_high` is that of v |
"""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.jit import borrowing_kernel, kernel
from lpcli.kernels.randomness import below, mix

_STEPS = 4  # from each end, so that walks of up to twice as many are seen
_LATER_BUDGET_DIVISOR = 8  # steps after the second get less, since short walks say the most

# The slots that each node has for the walks from one end.
_AFTER_1, _AFTER_2, _AFTER_3, _AFTER_4 = range(_STEPS)  # the chance of being here after k steps
_COUNT = _STEPS  # the number of walks of two steps that end here
_DAMPED = _STEPS + 1  # the same, with a factor of 1/√degree for the middle node
_DEPTH = _STEPS + 2  # the first step that came here, or 0
_NUM_SLOTS = _STEPS + 4  # one is padding, to a power of two

_END_FEATURES = ["return_2", "return_3", "return_4", "return_6", "return_8", "reach_2", "reach_3"]
_RETURN_2, _RETURN_3, _RETURN_4, _RETURN_6, _RETURN_8, _REACH_2, _REACH_3 = range(7)
_NUM_END_FEATURES = len(_END_FEATURES)

WALK_FEATURES = [
    *("common_neighbours", "adamic_adar", "rarest_common_degree"),
    *("walks_3", "walks_4", "damped_walks_3", "damped_walks_4"),
    *("common_neighbour_links", "neighbours_within_2_low", "neighbours_within_2_high"),
    *("within_2_of_both", "within_3_of_both"),
    *(f"flow_{length}" for length in range(2, 2 * _STEPS + 1)),
    *(f"{name}_{end}" for end in ("low", "high") for name in _END_FEATURES),
]
_COMMON_NEIGHBOURS, _ADAMIC_ADAR, _RAREST_COMMON_DEGREE = range(3)
_WALKS_3, _WALKS_4, _DAMPED_WALKS_3, _DAMPED_WALKS_4 = range(3, 7)
_COMMON_NEIGHBOUR_LINKS, _NEIGHBOURS_WITHIN_2_LOW, _NEIGHBOURS_WITHIN_2_HIGH = range(7, 10)
_WITHIN_2_OF_BOTH, _WITHIN_3_OF_BOTH = range(10, 12)
_FLOW_2 = WALK_FEATURES.index("flow_2")
_FIRST_END_FEATURE = WALK_FEATURES.index("return_2_low")
_NUM_FEATURES = len(WALK_FEATURES)


@kernel
def walk_features(indptr: Ints, indices: Ints, pairs: Pairs, budget: int) -> Floats:
    """Count and weigh the walks between each pair's ends, in a symmetric adjacency.

    Args:
        pairs: [pairs, 2]. Consecutive pairs share the walks of an end that they have in common,
            so sorted pairs are faster.
        budget: A step that would follow more links than this follows a weighted sample of them.

    Returns:
        [pairs, WALK_FEATURES] the features.
    """
    num_nodes = len(indptr) - 1
    features = np.zeros((len(pairs), _NUM_FEATURES), np.float32)
    # The latest walks from each of the two ends.
    sources = np.full(2, -1)
    walks = np.zeros((2, num_nodes, _NUM_SLOTS), np.float32)
    reached = np.empty((2, num_nodes), np.int32)
    num_reached = np.zeros(2, np.int64)
    end_features = np.zeros((2, _NUM_END_FEATURES), np.float32)
    for pair in range(len(pairs)):
        for end in range(2):
            source = pairs[pair, end]
            if sources[end] != source:
                for node in reached[end, : num_reached[end]]:
                    for slot in range(_NUM_SLOTS):
                        walks[end, node, slot] = 0
                size = _walk_from(indptr, indices, source, budget, walks[end], reached[end])
                sources[end] = source
                num_reached[end] = size
                _describe_end(indptr, source, walks[end], reached[end, :size], end_features[end])
            start = _FIRST_END_FEATURE + end * _NUM_END_FEATURES
            features[pair, start : start + _NUM_END_FEATURES] = end_features[end]
        reached_by_low = reached[0, : num_reached[0]]
        _join_walks(indptr, indices, walks[0], walks[1], reached_by_low, budget, features[pair])
    return features


@kernel
def _walk_from(
    indptr: Ints, indices: Ints, source: int, budget: int, walks: Floats, reached: Ints
) -> int:
    """Follow the walks of up to `_STEPS` steps from `source`, and count the nodes that they reach.

    Args:
        walks: [nodes, _NUM_SLOTS], all 0. Receives what the walks bring to each node.
        reached: [nodes]. Receives the nodes that they reach.
    """
    degree = indptr[source + 1] - indptr[source]
    reached[:degree] = indices[indptr[source] : indptr[source + 1]]
    for neighbour in reached[:degree]:
        walks[neighbour, _AFTER_1] = 1 / degree
        walks[neighbour, _DEPTH] = 1
    size = degree
    for slot in range(_AFTER_2, _STEPS):
        step_budget = budget if slot == _AFTER_2 else budget // _LATER_BUDGET_DIVISOR
        size = _take_step(indptr, indices, source, slot, step_budget, walks, reached, size)
    return int(size)


@borrowing_kernel
def _take_step(
    indptr: Ints,
    indices: Ints,
    source: int,
    slot: int,
    budget: int,
    walks: Floats,
    reached: Ints,
    size: int,
) -> int:
    """Extend the walks from `source` by one step, along a sample of the links if over `budget`.

    Args:
        slot: The slot of `walks` that receives the chances. The slot before holds the last step's.
        walks: [nodes, _NUM_SLOTS] what the walks have brought to each node.
        reached: The `size` nodes reached so far. New ones are appended.

    Returns:
        The new number of nodes in `reached`.
    """
    num_links = 0
    for node in reached[:size]:
        has_walk = walks[node, slot - 1] > 0
        num_links += has_walk * (indptr[node + 1] - indptr[node])
        if num_links > budget:
            break

    carried = 0.5  # the fraction of a sampled link that earlier nodes left over
    for node in reached[:size]:
        chance = walks[node, slot - 1]
        if chance == 0:
            continue
        degree = indptr[node + 1] - indptr[node]
        if num_links > budget and chance * budget < degree:
            # Systematic sampling: each link's expected share is its exact one.
            carried += chance * budget
            if carried < 1:
                continue
            num_followed = int(carried)
            carried -= num_followed
            share = 1 / budget
            offset = below(mix(np.uint64(source * len(indptr) + node)), degree)
        else:
            num_followed = degree
            share = chance / degree
            offset = np.int64(0)
        copies = share * degree / chance  # how many links each sampled one stands for
        damped_copies = copies / np.sqrt(degree)
        for nth in range(num_followed):
            position = nth if num_followed == degree else (nth * degree + offset) // num_followed
            neighbour = indices[indptr[node] + position]
            if not walks[neighbour, _DEPTH]:
                walks[neighbour, _DEPTH] = slot + 1
                reached[size] = neighbour
                size += 1
            walks[neighbour, slot] += share
            if slot == _AFTER_2 and neighbour != source:
                walks[neighbour, _COUNT] += copies
                walks[neighbour, _DAMPED] += damped_copies
    return size


@borrowing_kernel
def _describe_end(
    indptr: Ints, source: int, walks: Floats, reached: Ints, features: Floats
) -> None:
    """Write into `features` how often the walks from `source` return, and how far they reach."""
    features[:] = 0
    degree = indptr[source + 1] - indptr[source]
    for node in reached:
        here = walks[node]
        # The chance of a walk back to the source is that of the walk out, times this ratio.
        ratio = degree / (indptr[node + 1] - indptr[node])
        features[_RETURN_2] += ratio * here[_AFTER_1] * here[_AFTER_1]
        features[_RETURN_3] += ratio * here[_AFTER_1] * here[_AFTER_2]
        features[_RETURN_4] += ratio * here[_AFTER_2] * here[_AFTER_2]
        features[_RETURN_6] += ratio * here[_AFTER_3] * here[_AFTER_3]
        features[_RETURN_8] += ratio * here[_AFTER_4] * here[_AFTER_4]
        features[_REACH_2] += here[_DEPTH] <= 2 and node != source
        features[_REACH_3] += here[_DEPTH] <= 3 and node != source


@borrowing_kernel
def _join_walks(
    indptr: Ints,
    indices: Ints,
    low_walks: Floats,
    high_walks: Floats,
    reached: Ints,
    budget: int,
    features: Floats,
) -> None:
    """Write a pair's joint features, by summing over the nodes where its two ends' walks meet.

    Args:
        low_walks: [nodes, _NUM_SLOTS] the walks from the pair's first node.
        high_walks: [nodes, _NUM_SLOTS] those from its second.
        reached: The nodes that the first node's walks reach.
        budget: The most links that are followed to count those among the common neighbours.
        features: [WALK_FEATURES], with 0 in all the joint features.
    """
    features[_RAREST_COMMON_DEGREE] = np.inf
    for node in reached:
        low = low_walks[node]
        high = high_walks[node]
        if not high[_DEPTH]:
            continue
        degree = indptr[node + 1] - indptr[node]
        next_to_low = low[_DEPTH] == 1
        next_to_high = high[_DEPTH] == 1
        if next_to_low and next_to_high:
            features[_COMMON_NEIGHBOURS] += 1
            features[_ADAMIC_ADAR] += 1 / np.log(max(degree, 2))
            features[_RAREST_COMMON_DEGREE] = min(features[_RAREST_COMMON_DEGREE], degree)
            budget -= degree
            if budget > 0:
                for other in indices[indptr[node] : indptr[node + 1]]:
                    is_common = low_walks[other, _DEPTH] == 1 and high_walks[other, _DEPTH] == 1
                    features[_COMMON_NEIGHBOUR_LINKS] += is_common / 2  # seen from both its ends
        if next_to_low or next_to_high:
            # A walk of three steps is seen twice, once at each of its inner nodes.
            count = next_to_low * high[_COUNT] + next_to_high * low[_COUNT]
            damped = next_to_low * high[_DAMPED] + next_to_high * low[_DAMPED]
            features[_WALKS_3] += count / 2
            features[_DAMPED_WALKS_3] += damped / (2 * np.sqrt(degree))
            features[_NEIGHBOURS_WITHIN_2_LOW] += next_to_low and high[_DEPTH] <= 2
            features[_NEIGHBOURS_WITHIN_2_HIGH] += next_to_high and low[_DEPTH] <= 2
        features[_WALKS_4] += low[_COUNT] * high[_COUNT]
        features[_DAMPED_WALKS_4] += low[_DAMPED] * high[_DAMPED] / np.sqrt(degree)
        depth = max(low[_DEPTH], high[_DEPTH])
        features[_WITHIN_2_OF_BOTH] += depth <= 2
        features[_WITHIN_3_OF_BOTH] += depth <= 3
        for length in range(2, 2 * _STEPS + 1):
            # The slots of a walk's two halves. Either end may take the longer one.
            short = length // 2 - 1
            long = (length + 1) // 2 - 1
            both_ways = low[short] * high[long] + low[long] * high[short]
            features[_FLOW_2 + length - 2] += both_ways / (2 * degree)
