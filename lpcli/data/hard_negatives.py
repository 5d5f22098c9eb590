"""Hard negatives, after HeaRT (Li et al. 2023): a link's ends with their closest non-neighbours.

Chosen by closeness alone, they would give away every link whose ends are not close, or have no
training link. So they are matched to their link: the choice then says nothing about it.
"""

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.data.closeness import Effort, closest_non_neighbours
from lpcli.data.graph import Graph
from lpcli.data.negatives import distinct_draws
from lpcli.errors import InputError

_EFFORT = Effort(tolerance=1e-5, most_nodes_for_cosines=100_000)


def hard_negatives_per_link(graph: Graph, wanted: int) -> int:
    """`wanted`, or fewer on a graph where some link's ends have no more non-links."""
    if not (count := int(graph.free_degrees[graph.links].sum(axis=1).min())):
        raise InputError(
            "both ends of a link are linked to every node, so it can have no hard negative. "
            "Use --negatives random."
        )
    return min(count, wanted)


def hard_negatives(
    graph: Graph, train: Graph, links: Pairs, wanted: int, random: RandomState
) -> Ints:
    """[links, negatives, 2]: for a link (a, b), pairs (a, x) and then pairs (b, x).

    If b is among the closest to a on `train`, the x are the others of those, hardest first. If it
    is not, they are drawn from the nodes that are not either. Only nodes with a training link take
    part, which the links' ends must be. No link of `graph` becomes a negative.
    """
    seen = np.flatnonzero(train.degrees)
    graph, train, links = graph.induced(seen), train.induced(seen), seen.searchsorted(links)
    shares = _shares(graph, links, wanted)
    longest, most_held_out = int(shares.max()), int((graph.degrees - train.degrees).max())
    partners = np.zeros((links.size, longest), np.int32)  # a row for each end of each link
    places, others = np.argsort(links.ravel(), kind="stable"), links[:, ::-1].ravel()
    ends, starts = np.unique(links.ravel()[places], return_index=True)
    rankings = closest_non_neighbours(train, train, ends, longest + most_held_out, _EFFORT, random)
    for end, ranking, own in zip(ends, rankings, np.split(places, starts[1:]), strict=True):
        is_negative = ~graph.has_links(np.column_stack([np.full(len(ranking), end), ranking]))
        close = ranking[is_negative][:longest]
        partners[own, : len(close)] = close
        in_reach = ranking[np.cumsum(is_negative) < longest]
        if len(distant := own[~np.isin(others[own], in_reach)]):
            partners[distant, : len(close)] = _others_than(close, graph, end, random)
    negatives = _as_pairs(links, partners.reshape(len(links), 2, -1), shares)
    return seen.astype(np.int32)[negatives]


def unmatched_hard_negatives(
    graph: Graph, train: Graph, links: Pairs, wanted: int, random: RandomState
) -> Ints:
    """The closest non-neighbours for every link, on which runs of format 1 were tested."""
    shares = _shares(graph, links, wanted)
    ends, positions = np.unique(links.ravel(), return_inverse=True)
    closest = np.zeros((len(ends), shares.max()), np.int32)
    found = closest_non_neighbours(graph, train, ends, closest.shape[1], _EFFORT, random)
    for row, nodes in enumerate(found):
        closest[row, : len(nodes)] = nodes
    return _as_pairs(links, closest[positions.reshape(-1, 2)], shares)


def _shares(graph: Graph, links: Pairs, wanted: int) -> Ints:
    """[links, 2] negatives of each end: half, unless one is linked to nearly everything."""
    count, free = hard_negatives_per_link(graph, wanted), graph.free_degrees[links]
    of_first = np.clip(count // 2, count - free[:, 1], free[:, 0])
    return np.column_stack([of_first, count - of_first])


def _others_than(close: Ints, graph: Graph, node: int, random: RandomState) -> Ints:
    """As many random non-neighbours of `node` as `close` has, and from its end if they run out."""
    side, (indptr, indices) = graph.side_for(node), graph.adjacency
    taken = np.sort(np.concatenate([close, indices[indptr[node] : indptr[node + 1]], [node]]))
    taken = taken[(taken >= side.start) & (taken < side.stop)] - side.start
    free = len(side) - len(taken)
    ranks = distinct_draws(free, min(free, len(close)), random)
    drawn = side.start + ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
    return np.concatenate([drawn, close[::-1]])[: len(close)]


def _as_pairs(links: Pairs, partners: Ints, shares: Ints) -> Ints:
    """Join each end with its share of its `partners`, which are [links, 2, at least that many]."""
    count = int(shares[0].sum())
    negatives = np.empty((len(links), count, 2), np.int32)
    for cut in np.unique(shares[:, 0]):
        chosen = np.flatnonzero(shares[:, 0] == cut)
        negatives[chosen, :cut, 0], negatives[chosen, cut:, 0] = links[chosen].T[:, :, None]
        negatives[chosen, :cut, 1] = partners[chosen, 0, :cut]
        negatives[chosen, cut:, 1] = partners[chosen, 1, : count - cut]
    return negatives
