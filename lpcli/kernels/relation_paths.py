"""The paths from a node of a typed graph, grouped by their sequence of relations.

Such a sequence is a path type. A path visits no node twice. The work for one node is bounded: a
type is dropped where it fans out too widely, and only the cheaper types are extended. So the paths
are six links long in a sparse graph, and two or three in a dense one.
"""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import borrowing_kernel, inlined
from lpcli.kernels.typed_links import TypedLinks

LONGEST_PATH = 6
WIDEST_SECOND_STEP = 500

# By a path's length: the most paths that one type may have, and the most work for all its types.
_WIDEST_TYPES = (0, 5000, WIDEST_SECOND_STEP, 150, 150, 100, 100)
_MOST_WORK = (0, 0, 20_000, 4000, 3000, 2000, 1000)
_MOST_ARRIVALS = 2**16
_MOST_TYPES = 2**14
_MULTIPLIER = -7046029254386353131  # an odd number whose bits look random


class Paths(NamedTuple):
    """The paths from one node, and room to find them. Type 0 is the empty path.

    An arrival is a node that the paths of one type reach.

    Attributes:
        starts: [types + 1] where each type's arrivals begin.
        keys: [types] a hash of each type's relations.
        lengths: [types] how many links each type's paths have.
        last_relations: [types] the relation of their last link.
        costs: [types] about how much work it is to extend them by one more link.
        nodes: [arrivals] the node.
        previous: [arrivals] the arrival before it on one of its paths, or −1 at the start.
        counts: [arrivals] how many paths of the type end there.
        flows: [arrivals] the chance that a random walk along the type's relations ends there.
        places: [all nodes] each node's latest arrival, which may be out of date.
        fan_outs: [relations and inverses] scratch, which is all 0 between calls.
        relations_met: Scratch for the relations that lead on from one type.
        last_steps: [relations and inverses] scratch for the head of each one's chain of steps.
        steps: [steps, 3] scratch for each step's arrival, its row, and the step before it.
    """

    starts: Ints
    keys: Ints
    lengths: Ints
    last_relations: Ints
    costs: Ints
    nodes: Ints
    previous: Ints
    counts: Floats
    flows: Floats
    places: Ints
    fan_outs: Ints
    relations_met: Ints
    last_steps: Ints
    steps: Ints


def empty_paths(links: TypedLinks) -> Paths:
    """Make room for the paths from any one node of a graph."""
    num_relations = 2 * links.num_relations
    return Paths(
        starts=np.zeros(_MOST_TYPES + 1, np.int64),
        keys=np.zeros(_MOST_TYPES, np.int64),
        lengths=np.zeros(_MOST_TYPES, np.int64),
        last_relations=np.zeros(_MOST_TYPES, np.int64),
        costs=np.zeros(_MOST_TYPES, np.int64),
        nodes=np.zeros(_MOST_ARRIVALS, np.int32),
        previous=np.full(_MOST_ARRIVALS, -1, np.int32),
        counts=np.ones(_MOST_ARRIVALS, np.float32),
        flows=np.ones(_MOST_ARRIVALS, np.float32),
        places=np.zeros(len(links.node_lengths), np.int32),
        fan_outs=np.zeros(num_relations, np.int64),
        relations_met=np.zeros(num_relations, np.int64),
        last_steps=np.zeros(num_relations, np.int64),
        steps=np.zeros((max(*_MOST_WORK, num_relations), 3), np.int32),
    )


@inlined
def extended_key(key: int, relation: int) -> int:
    """Hash a path type's key with one more relation, or with −1. The result is never 0."""
    mixed = (key + relation + 2) * _MULTIPLIER
    return (mixed ^ (mixed >> 29)) | 1


@borrowing_kernel
def find_paths(links: TypedLinks, node: int, paths: Paths) -> int:
    """Fill `paths` with the paths from a node, shortest first, and return the number of types."""
    paths.nodes[0] = node
    paths.starts[1] = 1
    num_types = 1
    first = 0
    for length in range(1, LONGEST_PATH + 1):
        stop = num_types
        highest_cost = _highest_affordable(paths.costs[first:stop], _MOST_WORK[length])
        num_extended = 0
        for path_type in range(first, stop):
            if paths.costs[path_type] <= highest_cost:
                num_types = _extend(links, paths, path_type, num_types)
                num_extended += 1
        if length > 2 and 2 * num_extended < stop - first:
            break  # the graph is dense here, so longer paths would be a tiny sample
        first = stop
    return num_types


@inlined
def _highest_affordable(costs: Ints, budget: int) -> int:
    """Halve a limit until the costs that are within it add up to no more than the budget."""
    limit = budget
    while True:
        total = 0
        for cost in costs:
            total += cost if cost <= limit else 0
        if total <= budget:
            return limit
        limit //= 2


@borrowing_kernel
def _extend(links: TypedLinks, paths: Paths, path_type: int, num_types: int) -> int:
    """Add a type for each relation that leads on from a type. Return the new number of types."""
    length = paths.lengths[path_type] + 1
    for relation in paths.relations_met[: _gather_steps(links, paths, path_type)]:
        fan_out = paths.fan_outs[relation]
        paths.fan_outs[relation] = 0
        start = paths.starts[num_types]
        has_room = start + fan_out <= _MOST_ARRIVALS and num_types < _MOST_TYPES
        if fan_out > _WIDEST_TYPES[length] or not has_room:
            continue
        stop = _take_steps(links, paths, paths.last_steps[relation], start)
        if stop == start:
            continue
        cost = 0
        for arrival in range(start, stop):
            cost += links.step_costs[paths.nodes[arrival]]
        paths.keys[num_types] = extended_key(paths.keys[path_type], relation)
        paths.lengths[num_types] = length
        paths.last_relations[num_types] = relation
        paths.costs[num_types] = cost
        num_types += 1
        paths.starts[num_types] = stop
    return num_types


@inlined
def _gather_steps(links: TypedLinks, paths: Paths, path_type: int) -> int:
    """Chain up by relation the rows of a type's arrivals, and count the relations among them."""
    num_relations = 0
    num_steps = 0
    for arrival in range(paths.starts[path_type], paths.starts[path_type + 1]):
        node = paths.nodes[arrival]
        if arrival and node == paths.nodes[0]:
            continue  # a self-loop is a path of its own, but leads no further
        for row in range(links.node_rows[node], links.node_rows[node + 1]):
            relation = links.row_relations[row]
            if not paths.fan_outs[relation]:
                paths.relations_met[num_relations] = relation
                paths.last_steps[relation] = -1
                num_relations += 1
            paths.fan_outs[relation] += links.row_sizes[row]
            paths.steps[num_steps, 0] = arrival
            paths.steps[num_steps, 1] = row
            paths.steps[num_steps, 2] = paths.last_steps[relation]
            paths.last_steps[relation] = num_steps
            num_steps += 1
    return num_relations


@inlined
def _take_steps(links: TypedLinks, paths: Paths, last_step: int, start: int) -> int:
    """Write the arrivals of a chain of steps from `start` on, and return where they stop."""
    stop = start
    step = last_step
    while step >= 0:
        arrival = paths.steps[step, 0]
        row = paths.steps[step, 1]
        count = paths.counts[arrival]
        flow = paths.flows[arrival] / links.row_sizes[row]
        for entry in range(links.row_starts[row], links.row_starts[row] + links.row_sizes[row]):
            partner = links.partners[entry]
            if arrival and _has_visited(paths, arrival, partner):
                continue
            place = paths.places[partner]
            if start <= place < stop and paths.nodes[place] == partner:
                paths.counts[place] += count
                paths.flows[place] += flow
                continue
            paths.places[partner] = stop
            paths.nodes[stop] = partner
            paths.previous[stop] = arrival
            paths.counts[stop] = count
            paths.flows[stop] = flow
            stop += 1
        step = paths.steps[step, 2]
    return stop


@inlined
def _has_visited(paths: Paths, last_arrival: int, node: int) -> bool:
    """Say whether the one recorded path to an arrival has this node on it."""
    arrival = last_arrival
    while arrival >= 0:
        if paths.nodes[arrival] == node:
            return True
        arrival = paths.previous[arrival]
    return False
