"""What is gathered about the candidates of one typed query: a row of named numbers for each."""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import inlined
from lpcli.kernels.typed_links import TypedLinks

# Retrieval orders the candidates by a weighted sum of the square roots of these.
RETRIEVAL_CHANNELS = (
    "path_best",  # the highest confidence among the path types that reach the candidate
    "path_second",
    "path_sum",
    "path_focus_sum",  # a type's share of the relation's links, over the nodes that it reaches here
    "path_local_best",  # a confidence that leans on the query's own known answers
    "path_flow",  # the same share, times a random walk's chance of ending at the candidate
    "token_best",  # the highest share of a token's other holders that have the candidate
    "token_mean",
    "neighbour_votes",  # the share of the most similar nodes that have the candidate
    "back_spread",  # the candidate's tokens that best mark the known answers
    "role_share",  # the candidate's share of the relation's links
    "role_lacking",  # how much its other relations suggest this one, if it has none of it
    "factor_sum",
    "direct_links",  # how many other relations link the two nodes
    "same_link",  # whether the relation itself does, which counts only if links can repeat
    "is_self",
)
CHANNELS = (
    *RETRIEVAL_CHANNELS,
    *("path_best_1", "path_best_2", "path_best_3", "path_best_longer"),
    *("path_third", "path_types", "path_plain_best", "path_focus_best", "path_local_sum"),
    *("path_walks", "closeness"),
    *("direct_worst", "direct_weight", "direct_relation", "direct_rate", "direct_popularity"),
    *("token_second", "token_sum", "token_best_same", "token_best_rare"),
    *("neighbour_best", "neighbour_sum"),
    *("back_best", "back_second", "back_sum", "back_mean", "back_cosine"),
    "retrieval_score",
)
_MOST_CANDIDATES = 2**15  # that one query gathers evidence on
_MOST_TALLIED = 2**17


class Evidence(NamedTuple):
    """The candidates that one query has met so far, and scratch for its tokens.

    Attributes:
        size: [1] how many candidates there are.
        nodes: [slots] the candidate in each slot.
        slots: [all nodes] each node's slot, or −1.
        values: [slots + 1, CHANNELS] float32. The last row takes what finds no slot.
        is_answer: [all nodes] marks the query's known answers.
        tallies: [all nodes] scratch, which is all 0 between uses.
        tallied: Scratch for the nodes that have a tally.
        similarities: [all nodes] the rarity of the tokens that each shares with the query's node.
        similar: The nodes that have a similarity.
        token_counts: [tokens] how many of the known answers have each token.
        counted_tokens: The tokens that have a count.
    """

    size: Ints
    nodes: Ints
    slots: Ints
    values: Floats
    is_answer: Ints
    tallies: Ints
    tallied: Ints
    similarities: Floats
    similar: Ints
    token_counts: Ints
    counted_tokens: Ints


def empty_evidence(links: TypedLinks) -> Evidence:
    """Make room for the evidence of any one query on a graph."""
    num_nodes = len(links.node_lengths)
    num_slots = min(num_nodes, _MOST_CANDIDATES)
    return Evidence(
        size=np.zeros(1, np.int64),
        nodes=np.zeros(num_slots, np.int32),
        slots=np.full(num_nodes, -1, np.int32),
        values=np.zeros((num_slots + 1, len(CHANNELS)), np.float32),
        is_answer=np.zeros(num_nodes, np.uint8),
        tallies=np.zeros(num_nodes, np.int32),
        tallied=np.zeros(min(num_nodes, _MOST_TALLIED), np.int32),
        similarities=np.zeros(num_nodes, np.float32),
        similar=np.zeros(num_nodes, np.int32),
        token_counts=np.zeros(len(links.row_sizes), np.int32),
        counted_tokens=np.zeros(len(links.row_sizes), np.int32),
    )


@inlined
def slot_for(evidence: Evidence, node: int) -> int:
    """Give the row of `values` for a node, and make it a candidate if it is none yet."""
    slot = evidence.slots[node]
    if slot >= 0:
        return int(slot)
    new_slot = evidence.size[0]
    if new_slot < len(evidence.nodes):
        evidence.slots[node] = new_slot
        evidence.nodes[new_slot] = node
        evidence.size[0] += 1
    return int(new_slot)


@inlined
def raise_to(values: Floats, slot: int, channel: int, value: float) -> float:
    """Keep the higher of a stored value and a new one, and return the lower."""
    stored = values[slot, channel]
    values[slot, channel] = max(stored, np.float32(value))
    return min(stored, np.float32(value))  # type: ignore[return-value]
