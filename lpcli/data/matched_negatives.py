"""Random negatives with as many unseen ends as the links that they are ranked against.

An end is unseen if it has no link in the model's input. In an edge list such a node exists only
because of a held-out link, and among plain random negatives it would give that link away.
"""

from itertools import pairwise

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.data.graph import Graph
from lpcli.data.negatives import NonLinks
from lpcli.data.task import unseen_ends
from lpcli.errors import InputError

_MOST_UNMATCHED = 0.02  # of the negatives; it can raise an AUC by half as much


def matched_negatives(graph: Graph, seen: Graph, links: Pairs, random: RandomState) -> Pairs:
    """For each link, a non-link of `graph` with as many ends that `seen` lacks, on those sides."""
    NonLinks.of(graph).require(len(links))
    pools, kinds = _pools_and_kinds(graph, seen, links)
    # On a tiny graph one kind of non-link can run out; the excess moves to a neighbouring kind.
    order = range(len(pools))
    for kind, substitute in (*pairwise(reversed(order)), *pairwise(order)):
        kinds[np.flatnonzero(kinds == kind)[pools[kind].count :]] = substitute
    negatives = np.empty_like(links)
    for kind, pool in enumerate(pools):
        wanted = np.flatnonzero(kinds == kind)
        negatives[wanted] = pool.draw_distinct(len(wanted), random)
    return negatives


def require_matches(graph: Graph, seen: Graph, links: Pairs, each: int) -> None:
    """Refuse a number of negatives for each link that the non-links of some kind cannot meet."""
    pools, kinds = _pools_and_kinds(graph, seen, links)
    wanted = each * np.bincount(kinds, minlength=len(pools))
    unmatched = np.maximum(wanted - [pool.count for pool in pools], 0).sum()
    if unmatched > _MOST_UNMATCHED * wanted.sum():
        raise InputError(
            f"too few non-links have an end without a training link to give each link {each} "
            "negatives like it, so such ends would give links away. Lower --negative-ratio."
        )


def _pools_and_kinds(graph: Graph, seen: Graph, links: Pairs) -> tuple[list[NonLinks], Ints]:
    """The non-links of each kind, and each link's kind."""
    known = np.flatnonzero(seen.degrees)
    unseen = np.flatnonzero((seen.degrees == 0) & ~graph.is_newcomer)
    if not graph.has_roles:
        pools = [NonLinks(graph, known), NonLinks(graph, known, unseen), NonLinks(graph, unseen)]
        return pools, unseen_ends(seen, links)
    pools = [
        NonLinks.between(graph, sources, targets)
        for sources in (known, unseen)
        for targets in (known, unseen)
    ]
    return pools, (seen.degrees[links] == 0) @ [2, 1]
