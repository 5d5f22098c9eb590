"""Retrieving and describing the candidates of typed queries, from paths, tokens and counts."""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.csr import AdjacencyArrays, CsrArrays
from lpcli.kernels.evidence import CHANNELS, RETRIEVAL_CHANNELS, Evidence, slot_for
from lpcli.kernels.jit import borrowing_kernel, inlined, kernel
from lpcli.kernels.path_evidence import (
    add_closeness,
    add_direct_links,
    add_path_evidence,
    describe_direct_link,
)
from lpcli.kernels.path_rules import RuleTable
from lpcli.kernels.relation_paths import Paths, find_paths
from lpcli.kernels.token_evidence import (
    add_neighbour_votes,
    add_token_evidence,
    count_answer_tokens,
    describe_own_tokens,
    rate_answer_tokens,
    spread_answer_tokens,
    take_cosines,
)
from lpcli.kernels.top_k import highest
from lpcli.kernels.typed_links import TypedLinks, answers_of, inverse_of

_PATH_BEST = CHANNELS.index("path_best")
_ROLE_SHARE = CHANNELS.index("role_share")
_ROLE_LACKING = CHANNELS.index("role_lacking")
_FACTOR_SUM = CHANNELS.index("factor_sum")
_IS_SELF = CHANNELS.index("is_self")
_RETRIEVAL_SCORE = CHANNELS.index("retrieval_score")
_NUM_CHANNELS = len(CHANNELS)
_NUM_RETRIEVAL_CHANNELS = len(RETRIEVAL_CHANNELS)

_NEAREST_NODES = 40
_TOKENS_SPREAD = 64
_PROPOSED_BY_FACTORS = 150


class RelationHints(NamedTuple):
    """What is known of the candidates of one relation's queries, before any path is followed.

    Attributes:
        relation: Its number, which may be that of an inverse.
        is_candidate: [all nodes] marks those that may be retrieved.
        may_loop: Whether a query's own node may be.
        role_shares: [all nodes] the channel `role_share`.
        role_lacking: [all nodes] the channel `role_lacking`.
        usual_nodes: The best by those two, which are candidates of every query.
        pool: The nodes that the factors have scored.
        pool_places: [all nodes] each node's place in `pool`, or −1.
    """

    relation: int
    is_candidate: Array
    may_loop: bool
    role_shares: Floats
    role_lacking: Floats
    usual_nodes: Ints
    pool: Ints
    pool_places: Ints


@kernel
def retrieve_typed(
    links: TypedLinks,
    rules: RuleTable,
    hints: RelationHints,
    nodes: Ints,
    counts: Ints,
    factor_scores: Floats,
    excluded: AdjacencyArrays,
    given: AdjacencyArrays,
    retrieval_weights: Floats,
    paths: Paths,
    evidence: Evidence,
) -> tuple[Ints, Ints, Floats]:
    """Find the best candidates of some queries about one relation, and describe each.

    Args:
        nodes: [queries] the node of each query.
        counts: [queries] how many candidates to retrieve for each.
        factor_scores: [queries, pool] float32.
        excluded: For each query, the nodes that it must not retrieve.
        given: For each query, more partners to append to its row and to describe.
        retrieval_weights: [RETRIEVAL_CHANNELS] float32.

    Returns:
        [queries + 1] where each row starts, [entries] the partners with the best first, and
        [CHANNELS, entries] their evidence.
    """
    excluded_starts, excluded_nodes = excluded
    given_starts, given_nodes = given
    starts = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(counts.sum() + len(given_nodes), np.int32)
    columns = np.empty((_NUM_CHANNELS, len(partners)), np.float32)
    scores = np.empty(len(evidence.nodes), np.float32)
    size = 0
    for query, node in enumerate(nodes):
        factors = factor_scores[query]
        num_tokens, share_read, total_length = _gather(
            links, rules, hints, node, factors, paths, evidence
        )
        barred = excluded_nodes[excluded_starts[query] : excluded_starts[query + 1]]
        _score(hints, node, factors, barred, retrieval_weights, evidence, scores)
        best = np.empty(counts[query], np.int64)
        for slot in best[: highest(scores[: evidence.size[0]], best)]:
            if scores[slot] > -np.inf:
                partners[size] = evidence.nodes[slot]
                size += 1
        for partner in given_nodes[given_starts[query] : given_starts[query + 1]]:
            partners[size] = partner
            size += 1
        starts[query + 1] = size
        _describe(
            links,
            hints,
            node,
            factors,
            share_read,
            total_length,
            retrieval_weights,
            evidence,
            partners[starts[query] : size],
            columns[:, starts[query] : size],
        )
        _clear(links, node, hints.relation, num_tokens, evidence)
    return starts, partners[:size], columns[:, :size]


@kernel
def most_confident_ends(
    links: TypedLinks,
    rules: RuleTable,
    nodes: Ints,
    relations: Ints,
    counts: Ints,
    paths: Paths,
    evidence: Evidence,
) -> CsrArrays:
    """List for each query its `counts` best nodes by `path_best` alone. The popular win ties."""
    starts = np.zeros(len(nodes) + 1, np.int64)
    partners = np.empty(counts.sum(), np.int32)
    scores = np.empty(len(partners), np.float32)
    for query, node in enumerate(nodes):
        relation = relations[query]
        add_path_evidence(rules, relation, paths, find_paths(links, node, paths), evidence)
        of_slots = evidence.values[: evidence.size[0], _PATH_BEST].copy()
        for slot in range(len(of_slots)):
            first, last = answers_of(links, evidence.nodes[slot], inverse_of(links, relation))
            of_slots[slot] *= 1 + 1e-4 * np.log1p(last - first)
        best = np.empty(counts[query], np.int64)
        best = best[: highest(of_slots, best)]
        starts[query + 1] = starts[query] + len(best)
        partners[starts[query] : starts[query + 1]] = evidence.nodes[best]
        scores[starts[query] : starts[query + 1]] = of_slots[best]
        _clear(links, node, relation, 0, evidence)
    return starts, partners[: starts[-1]], scores[: starts[-1]]


@kernel
def _gather(
    links: TypedLinks,
    rules: RuleTable,
    hints: RelationHints,
    node: int,
    factors: Floats,
    paths: Paths,
    evidence: Evidence,
) -> tuple[int, float, float]:
    """Gather the evidence of one query from every source. Return what `count_answer_tokens` did."""
    relation = hints.relation
    first, last = answers_of(links, node, relation)
    evidence.is_answer[links.partners[first:last]] = 1

    by_factors = np.empty(_PROPOSED_BY_FACTORS + last - first, np.int64)
    _propose(node, hints.pool[by_factors[: highest(factors, by_factors)]], hints, evidence)

    num_types = find_paths(links, node, paths)
    add_path_evidence(rules, relation, paths, num_types, evidence)

    cosines = np.empty(add_token_evidence(links, node, relation, evidence), np.float32)
    take_cosines(links, node, evidence, cosines)
    nearest = np.empty(_NEAREST_NODES, np.int64)
    add_neighbour_votes(links, relation, nearest[: highest(cosines, nearest)], cosines, evidence)

    num_tokens, share_read, total_length = count_answer_tokens(links, node, relation, evidence)
    precisions = np.empty(num_tokens, np.float32)
    rate_answer_tokens(links, share_read, evidence, precisions)
    best_tokens = np.empty(_TOKENS_SPREAD, np.int64)
    spread_answer_tokens(
        links, best_tokens[: highest(precisions, best_tokens)], precisions, evidence
    )

    add_direct_links(links, rules, relation, paths, evidence)
    add_closeness(paths, num_types, evidence)
    return num_tokens, share_read, total_length


@borrowing_kernel
def _propose(node: int, by_factors: Ints, hints: RelationHints, evidence: Evidence) -> None:
    """Make candidates of the query's node, the factors' best, and the relation's usual answers."""
    slot_for(evidence, node)
    for candidate in by_factors:
        slot_for(evidence, candidate)
    for candidate in hints.usual_nodes:
        slot_for(evidence, candidate)


@borrowing_kernel
def _score(
    hints: RelationHints,
    node: int,
    factors: Floats,
    barred: Ints,
    weights: Floats,
    evidence: Evidence,
    scores: Floats,
) -> None:
    """Write the retrieval score of each slot, which is −inf if its node may not be retrieved."""
    for slot in range(evidence.size[0]):
        candidate = evidence.nodes[slot]
        scores[slot] = -np.inf
        if hints.is_candidate[candidate] and (candidate != node or hints.may_loop):
            scores[slot] = _complete(
                hints, node, candidate, factors, weights, evidence.values[slot]
            )
    for candidate in barred:
        if evidence.slots[candidate] >= 0:
            scores[evidence.slots[candidate]] = -np.inf


@inlined
def _complete(
    hints: RelationHints, node: int, candidate: int, factors: Floats, weights: Floats, row: Floats
) -> float:
    """Add the hints to a candidate's row of evidence, and return its retrieval score."""
    place = hints.pool_places[candidate]
    row[_FACTOR_SUM] = max(factors[place], np.float32(0)) if place >= 0 else 0
    row[_ROLE_SHARE] = hints.role_shares[candidate]
    row[_ROLE_LACKING] = hints.role_lacking[candidate]
    row[_IS_SELF] = candidate == node
    score = np.float32(0)
    for channel in range(_NUM_RETRIEVAL_CHANNELS):
        score += weights[channel] * np.sqrt(row[channel])
    return score  # type: ignore[return-value]


@borrowing_kernel
def _describe(
    links: TypedLinks,
    hints: RelationHints,
    node: int,
    factors: Floats,
    share_read: float,
    total_length: float,
    weights: Floats,
    evidence: Evidence,
    partners: Ints,
    columns: Floats,
) -> None:
    """Write [CHANNELS, partners] `columns`, with the evidence that only listed partners get."""
    row = evidence.values[-1]
    for position, partner in enumerate(partners):
        slot = evidence.slots[partner]
        for channel in range(_NUM_CHANNELS):
            row[channel] = evidence.values[slot, channel] if slot >= 0 else 0
        row[_RETRIEVAL_SCORE] = _complete(hints, node, partner, factors, weights, row)
        describe_direct_link(links, hints.relation, partner, row)
        describe_own_tokens(links, partner, share_read, total_length, evidence, row)
        for channel in range(_NUM_CHANNELS):
            columns[channel, position] = row[channel]


@borrowing_kernel
def _clear(
    links: TypedLinks, node: int, relation: int, num_tokens: int, evidence: Evidence
) -> None:
    """Forget one query's evidence, to make room for the next one's."""
    first, last = answers_of(links, node, relation)
    for answer in links.partners[first:last]:
        evidence.is_answer[answer] = 0
    for token in evidence.counted_tokens[:num_tokens]:
        evidence.token_counts[token] = 0
    for slot in range(evidence.size[0]):
        evidence.slots[evidence.nodes[slot]] = -1
        for channel in range(_NUM_CHANNELS):
            evidence.values[slot, channel] = 0
    evidence.size[0] = 0
