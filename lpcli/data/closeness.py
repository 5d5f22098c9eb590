"""The non-neighbours that lie closest to a node: hard negatives, and candidates for prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Floats, Ints, chunks
from lpcli.data.graph import Graph

_NODES_AT_ONCE = 128
_TIE_BREAK = 1e-9  # the relative noise on scores; well above their rounding


@dataclass(frozen=True)
class Effort:
    tolerance: float  # of PageRank, whose cost is inverse to it
    most_nodes_for_cosines: int  # they cost nodes × dimensions for each node
    popular: bool = False  # whether the nodes of highest degree count as close to all


def closest_non_neighbours(
    graph: Graph, seen: Graph, nodes: Ints, count: int, effort: Effort, random: RandomState
) -> Iterator[Ints]:
    """For each node, up to `count` others in the order of their best rank under any measure.

    Closeness is measured on the simple view of `seen`. The node links to none of them in `graph`.
    """
    from lpcli.kernels.proximity import Proximity  # reports import this module, but never numba

    proximity, (indptr, indices, _) = Proximity(*seen.adjacency), graph.outgoing
    allowed = np.ones(graph.num_nodes, bool)
    sides = {graph.sides.sources, graph.sides.targets}
    popular = {side: _most_linked(seen, side, 2 * count * effort.popular) for side in sides}
    for node, cosines in zip(nodes, _cosines(seen, nodes, effort), strict=True):
        known = np.append(indices[indptr[node] : indptr[node + 1]], node)
        partners = graph.sides.partners(node)
        allowed[known] = False
        measures = [proximity.resource_allocation(node), proximity.pagerank(node, effort.tolerance)]
        rankings = [
            _top(*measure, allowed, partners, count, random)
            for measure in (*measures, *cosines, popular[partners])
        ]
        ranks = np.concatenate([np.arange(len(ranking)) for ranking in rankings])
        chosen = _first_of_each(np.concatenate(rankings)[np.argsort(ranks, kind="stable")])
        while len(chosen) < min(count, graph.free_degrees[node]):  # too few are close at all
            draws = random.randint(partners.start, partners.stop, size=2 * count)
            chosen = _first_of_each(np.concatenate([chosen, draws[allowed[draws]]]))
        allowed[known] = True
        yield chosen[:count]


def _most_linked(graph: Graph, side: range, count: int) -> tuple[Ints, Floats]:
    nodes = side.start + np.argsort(-graph.degrees[side.start : side.stop], kind="stable")[:count]
    return nodes, graph.degrees[nodes].astype(np.float64)


def _cosines(graph: Graph, nodes: Ints, effort: Effort) -> Iterator[Sequence[tuple[Ints, Floats]]]:
    """For each node, its features' cosines with all nodes', if the graph gets that measure."""
    if graph.features is None or graph.num_nodes > effort.most_nodes_for_cosines:
        yield from ([] for _ in nodes)
        return
    unit, everyone = graph.features.astype(np.float64), np.arange(graph.num_nodes)
    if isinstance(unit, np.ndarray):
        unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), np.finfo(np.float64).tiny)
    else:
        unit.data /= np.repeat(np.sqrt((unit * unit).sum(axis=1)), np.diff(unit.indptr))
    for block in chunks(nodes, _NODES_AT_ONCE):
        cosines = unit[block] @ unit.T
        rows = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
        yield from ([(everyone, row)] for row in rows)


def _top(
    nodes: Ints, scores: Floats, allowed: Array, partners: range, count: int, random: RandomState
) -> Ints:
    """A node without a positive score has no rank. Ties fall at random, not by node number."""
    ranked = (
        allowed[nodes] & (scores > _TIE_BREAK) & (nodes >= partners.start) & (nodes < partners.stop)
    )
    nodes, scores = nodes[ranked], scores[ranked]
    keys = -scores * (1 + _TIE_BREAK * random.rand(len(nodes)))
    best = np.argpartition(keys, count)[:count] if len(keys) > count else np.arange(len(keys))
    return nodes[best[np.argsort(keys[best])]]


def _first_of_each(nodes: Ints) -> Ints:
    return nodes[np.sort(np.unique(nodes, return_index=True)[1])]
