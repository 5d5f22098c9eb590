"""Random negatives with as many unseen ends as the links that they are ranked against.

An end is unseen if it has no link in the model's input. In an edge list such a node exists only
because of a held-out link, and among plain random negatives it would give that link away.
"""

from itertools import pairwise

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.tasks.candidate_pairs import CandidatePairs
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.task import unseen_ends

_MOST_UNMATCHED = 0.02  # of the negatives; it can raise an AUC by half as much


def matched_negatives(
    candidates: Candidates, input_graph: Graph, links: Pairs, random: RandomState
) -> Pairs:
    """Draw for each link a distinct candidate pair whose ends are unseen where the link's are."""
    candidates.pairs().require(len(links))
    pools, pool_of_link = _pools(candidates, input_graph, links)
    # On a tiny graph one pool can run out. Its excess then moves to a neighbouring pool.
    order = range(len(pools))
    for pool, substitute in (*pairwise(reversed(order)), *pairwise(order)):
        excess = np.flatnonzero(pool_of_link == pool)[pools[pool].count :]
        pool_of_link[excess] = substitute
    negatives = np.empty_like(links)
    for number, pairs in enumerate(pools):
        wanted = np.flatnonzero(pool_of_link == number)
        negatives[wanted] = pairs.sample_distinct(len(wanted), random)
    return negatives


def require_matches(candidates: Candidates, input_graph: Graph, links: Pairs, each: int) -> None:
    """Raise an InputError if too few pairs have unseen ends to give each link `each` like it."""
    pools, pool_of_link = _pools(candidates, input_graph, links)
    wanted = each * np.bincount(pool_of_link, minlength=len(pools))
    unmatched = np.maximum(wanted - [pool.count for pool in pools], 0).sum()
    if unmatched > _MOST_UNMATCHED * wanted.sum():
        raise InputError(
            "some held-out links have an end without a training link, and too few non-links have "
            f"such an end to give each link {each} negatives like it. A model could then find "
            "those links by looking for isolated nodes. Lower --negative-ratio."
        )


def _pools(
    candidates: Candidates, input_graph: Graph, links: Pairs
) -> tuple[list[CandidatePairs], Ints]:
    """Divide the candidate pairs into pools by their unseen ends, and find each link's pool."""
    is_unseen = input_graph.degrees == 0
    seen = np.flatnonzero(~is_unseen)
    unseen = np.flatnonzero(is_unseen & candidates.is_present(np.arange(len(is_unseen))))
    if not input_graph.has_roles:
        pools = [candidates.pairs(seen), candidates.pairs(seen, unseen), candidates.pairs(unseen)]
        return pools, unseen_ends(input_graph, links)
    groups = seen, unseen
    pools = [candidates.pairs(sources, targets) for sources in groups for targets in groups]
    return pools, is_unseen[links] @ [2, 1]
