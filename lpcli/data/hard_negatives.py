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
    if not (count := int(_free_partners(graph, graph.links).sum(axis=1).min())):
        raise InputError(
            "both ends of a link are linked to every node, so it can have no hard negative. "
            "Use --negatives random."
        )
    return min(count, wanted)


def hard_negatives(
    graph: Graph, train: Graph, links: Pairs, wanted: int, random: RandomState
) -> Ints:
    """Generate [links, negatives, 2] pairs: for a link (a, b), first (a, x) and then (x, b).

    If b is among the closest to a on `train`, the x are the others of those, hardest first. If it
    is not, they are drawn from the nodes that are not either. Only nodes with a training link take
    part, which the links' ends must be. No link of `graph` becomes a negative.
    """
    seen = np.flatnonzero(train.degrees)
    graph, train, links = graph.induced(seen), train.induced(seen), seen.searchsorted(links)
    shares = _shares(graph, links, wanted)
    longest = int(shares.max())
    both_ways = np.stack([links, links[:, ::-1]], axis=1)  # [links, 2 ends, the end and the other]
    if graph.directed:  # a link's target gets sources, as the source does in the reversed graph
        of_sources = _partners(graph, train, both_ways[:, 0], longest, random)
        of_targets = _partners(graph.reversed, train.reversed, both_ways[:, 1], longest, random)
        partners = np.stack([of_sources, of_targets], axis=1)
    else:
        partners = _partners(graph, train, both_ways.reshape(-1, 2), longest, random)
    negatives = _as_pairs(links, partners.reshape(len(links), 2, -1), shares, graph.directed)
    return seen.astype(np.int32)[negatives]


def _partners(graph: Graph, train: Graph, links: Pairs, count: int, random: RandomState) -> Ints:
    """[links, count] nodes to put in the place of each link's second end, padded with zeros."""
    partners, places = np.zeros((len(links), count), np.int32), links[:, 0].argsort(kind="stable")
    ends, starts = np.unique(links[places, 0], return_index=True)
    most_held_out = int((graph.out_degrees - train.out_degrees).max())
    rankings = closest_non_neighbours(train, train, ends, count + most_held_out, _EFFORT, random)
    for end, ranking, own in zip(ends, rankings, np.split(places, starts[1:]), strict=True):
        is_negative = ~graph.has_links(np.column_stack([np.full(len(ranking), end), ranking]))
        close = ranking[is_negative][:count]
        partners[own, : len(close)] = close
        in_reach = ranking[np.cumsum(is_negative) < count]
        if len(distant := own[~np.isin(links[own, 1], in_reach)]):
            partners[distant, : len(close)] = _others_than(close, graph, end, random)
    return partners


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
    return _as_pairs(links, closest[positions.reshape(-1, 2)], shares, directed=False)


def _shares(graph: Graph, links: Pairs, wanted: int) -> Ints:
    """[links, 2] negatives of each end: half, unless one is linked to nearly everything."""
    count, free = hard_negatives_per_link(graph, wanted), _free_partners(graph, links)
    of_first = np.clip(count // 2, count - free[:, 1], free[:, 0])
    return np.column_stack([of_first, count - of_first])


def _free_partners(graph: Graph, links: Pairs) -> Ints:
    """[links, 2] how many more targets each link's source could have, and sources its target."""
    sources, targets = links.T
    return np.column_stack([graph.free_degrees[sources], graph.reversed.free_degrees[targets]])


def _others_than(close: Ints, graph: Graph, node: int, random: RandomState) -> Ints:
    """As many random non-neighbours of `node` as `close` has, and from its end if they run out."""
    side, (indptr, indices, _) = graph.sides.partners(node), graph.outgoing
    taken = np.sort(np.concatenate([close, indices[indptr[node] : indptr[node + 1]], [node]]))
    taken = taken[(taken >= side.start) & (taken < side.stop)] - side.start
    free = len(side) - len(taken)
    ranks = distinct_draws(free, min(free, len(close)), random)
    drawn = side.start + ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
    return np.concatenate([drawn, close[::-1]])[: len(close)]


def _as_pairs(links: Pairs, partners: Ints, shares: Ints, directed: bool) -> Ints:
    """Join each end with its share of its `partners`, which are [links, 2, at least that many]."""
    count = int(shares[0].sum())
    negatives = np.empty((len(links), count, 2), np.int32)
    for cut in np.unique(shares[:, 0]):
        chosen = np.flatnonzero(shares[:, 0] == cut)
        negatives[chosen, :cut, 0], negatives[chosen, cut:, 0] = links[chosen].T[:, :, None]
        negatives[chosen, :cut, 1] = partners[chosen, 0, :cut]
        negatives[chosen, cut:, 1] = partners[chosen, 1, : count - cut]
        if directed:
            negatives[chosen, cut:] = negatives[chosen, cut:, ::-1]
    return negatives
