"""What tokens say about the candidates of a typed query, as in collaborative filtering.

A node is a bag of tokens, as a user is a bag of items. For the query (h, r), each token of h asks
its other holders for their r-partners, and so do the nodes that are most like h. Going back, a
candidate is likely if it has the tokens that mark the known answers. Hubs are sampled.
"""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.csr import sample_stride
from lpcli.kernels.evidence import CHANNELS, Evidence, raise_to, slot_for
from lpcli.kernels.jit import borrowing_kernel, inlined
from lpcli.kernels.typed_links import TypedLinks, answers_of

_BEST = CHANNELS.index("token_best")
_SECOND = CHANNELS.index("token_second")
_SUM = CHANNELS.index("token_sum")
_MEAN = CHANNELS.index("token_mean")
_BEST_SAME = CHANNELS.index("token_best_same")
_BEST_RARE = CHANNELS.index("token_best_rare")
_VOTES = CHANNELS.index("neighbour_votes")
_NEIGHBOUR_BEST = CHANNELS.index("neighbour_best")
_NEIGHBOUR_SUM = CHANNELS.index("neighbour_sum")
_BACK_SPREAD = CHANNELS.index("back_spread")
_BACK_BEST = CHANNELS.index("back_best")
_BACK_SECOND = CHANNELS.index("back_second")
_BACK_SUM = CHANNELS.index("back_sum")
_BACK_MEAN = CHANNELS.index("back_mean")
_BACK_COSINE = CHANNELS.index("back_cosine")

_TOKENS_OF_A_NODE = 160  # about so many are read, shared out among its relations
_FEWEST_TOKENS_OF_A_ROW = 4
_HOLDERS_ASKED = 160
_MOST_TALLIES_OF_A_TOKEN = 2000
_WIDEST_HOLDER = 300  # one with more partners under the relation does not vote
_HOLDERS_OF_A_RARE_TOKEN = 20
_UNSEEN_HOLDERS = 3.0  # are added to a token's, so that a rare token is not trusted
_ANSWERS_READ = 600
_WIDEST_ROW_READ = 256
_MOST_TOKENS_COUNTED = 100_000
WIDEST_TOKEN_SPREAD = 1000


@borrowing_kernel
def add_token_evidence(links: TypedLinks, node: int, relation: int, evidence: Evidence) -> int:
    """Let each token of a node propose the partners that its other holders have.

    Returns:
        The number of `similar` nodes: those that have the relation, and share a token with it.
    """
    values = evidence.values
    num_similar = 0
    total_rarity = 0.0
    per_row = _tokens_per_row(links, node)
    for row in range(links.node_rows[node], links.node_rows[node + 1]):
        start = links.row_starts[row]
        size = links.row_sizes[row]
        for entry in range(start, start + size, sample_stride(size, per_row)):
            token = links.entry_tokens[entry]
            num_voters, num_tallied, num_similar = _ask_holders(
                links, token, node, relation, evidence, num_similar
            )
            rarity = links.rarities[token] * num_voters / (num_voters + _UNSEEN_HOLDERS)
            total_rarity += rarity
            is_rare = num_voters <= _HOLDERS_OF_A_RARE_TOKEN
            for partner in evidence.tallied[:num_tallied]:
                tally = evidence.tallies[partner]
                evidence.tallies[partner] = 0
                if tally == 1 and not is_rare:
                    continue
                share = tally / (num_voters + _UNSEEN_HOLDERS)
                slot = slot_for(evidence, partner)
                raise_to(values, slot, _SECOND, raise_to(values, slot, _BEST, share))
                values[slot, _SUM] += share
                values[slot, _MEAN] += rarity * share
                if links.row_relations[row] == relation:
                    raise_to(values, slot, _BEST_SAME, share)
                if is_rare:
                    raise_to(values, slot, _BEST_RARE, share)
    if total_rarity:
        for slot in range(evidence.size[0]):
            values[slot, _MEAN] /= total_rarity
    return num_similar


@inlined
def _ask_holders(
    links: TypedLinks, token: int, node: int, relation: int, evidence: Evidence, num_similar: int
) -> tuple[int, int, int]:
    """Tally the partners of a token's other holders, and raise those holders' similarity.

    Returns:
        How many holders voted, how many partners were tallied, and the number of similar nodes.
    """
    start = links.row_starts[token]
    size = links.row_sizes[token]
    stride = sample_stride(size, _HOLDERS_ASKED)
    num_voters = 0
    num_tallied = 0
    num_tallies = 0
    similar_so_far = num_similar
    for holder in links.partners[start : start + size : stride]:
        first, last = answers_of(links, holder, relation)
        if holder == node or first == last:
            continue
        if not evidence.similarities[holder]:
            evidence.similar[similar_so_far] = holder
            similar_so_far += 1
        evidence.similarities[holder] += links.rarities[token]
        if last - first > _WIDEST_HOLDER or num_tallies > _MOST_TALLIES_OF_A_TOKEN:
            continue
        num_voters += 1
        num_tallies += last - first
        for partner in links.partners[first:last]:
            if not evidence.tallies[partner]:
                evidence.tallied[num_tallied] = partner
                num_tallied += 1
            evidence.tallies[partner] += 1
    return num_voters, num_tallied, similar_so_far


@borrowing_kernel
def take_cosines(links: TypedLinks, node: int, evidence: Evidence, cosines: Floats) -> None:
    """Write each `similar` node's cosine with a node, and clear the similarities."""
    for position in range(len(cosines)):
        other = evidence.similar[position]
        lengths = links.node_lengths[node] * links.node_lengths[other]
        cosines[position] = evidence.similarities[other] / lengths
        evidence.similarities[other] = 0


@borrowing_kernel
def add_neighbour_votes(
    links: TypedLinks, relation: int, nearest: Ints, cosines: Floats, evidence: Evidence
) -> None:
    """Let the `similar` nodes at the positions `nearest` vote for their partners, by cosine²."""
    values = evidence.values
    total = 1e-12
    for position in nearest:
        total += cosines[position] ** 2
    for position in nearest:
        cosine = cosines[position]
        first, last = answers_of(links, evidence.similar[position], relation)
        for partner in links.partners[first : last : sample_stride(last - first, 2000)]:
            slot = slot_for(evidence, partner)
            raise_to(values, slot, _NEIGHBOUR_BEST, cosine)
            values[slot, _NEIGHBOUR_SUM] += cosine**2
            values[slot, _VOTES] += cosine**2 / total


@borrowing_kernel
def count_answer_tokens(
    links: TypedLinks, node: int, relation: int, evidence: Evidence
) -> tuple[int, float, float]:
    """Count how many of a query's known answers have each token.

    Returns:
        The number of `counted_tokens`, the share of the answers that were read, and the sum of
        those answers' lengths.
    """
    first, last = answers_of(links, node, relation)
    num_tokens = 0
    num_read = 0
    num_counted = 0
    total_length = 0.0
    for answer in links.partners[first : last : sample_stride(last - first, _ANSWERS_READ)]:
        if num_counted > _MOST_TOKENS_COUNTED:
            break
        num_read += 1
        total_length += links.node_lengths[answer]
        for row in range(links.node_rows[answer], links.node_rows[answer + 1]):
            start = links.row_starts[row]
            size = links.row_sizes[row]
            if size > _WIDEST_ROW_READ:
                continue
            num_counted += size
            for token in links.entry_tokens[start : start + size]:
                if links.row_starts[token] == first:
                    continue  # this token is the query itself, which every answer has
                if not evidence.token_counts[token]:
                    evidence.counted_tokens[num_tokens] = token
                    num_tokens += 1
                evidence.token_counts[token] += 1
    return num_tokens, num_read / max(last - first, 1), total_length


@inlined
def token_precision(links: TypedLinks, token: int, share_read: float, evidence: Evidence) -> float:
    """Estimate the share of a token's holders that are known answers of the query."""
    holders_read = max(share_read * links.row_sizes[token], evidence.token_counts[token])
    return float(evidence.token_counts[token] / (holders_read + _UNSEEN_HOLDERS))


@borrowing_kernel
def rate_answer_tokens(
    links: TypedLinks, share_read: float, evidence: Evidence, precisions: Floats
) -> None:
    """Write the precision of each of the `counted_tokens`, or 0 if it can propose nothing new."""
    for position in range(len(precisions)):
        token = evidence.counted_tokens[position]
        can_propose = evidence.token_counts[token] < links.row_sizes[token] <= WIDEST_TOKEN_SPREAD
        precisions[position] = can_propose * token_precision(links, token, share_read, evidence)


@borrowing_kernel
def spread_answer_tokens(
    links: TypedLinks, best: Ints, precisions: Floats, evidence: Evidence
) -> None:
    """Propose the holders of the `counted_tokens` at the positions `best`."""
    for position in best:
        token = evidence.counted_tokens[position]
        if not precisions[position]:
            break
        start = links.row_starts[token]
        for holder in links.partners[start : start + links.row_sizes[token]]:
            evidence.values[slot_for(evidence, holder), _BACK_SPREAD] += precisions[position]


@inlined
def describe_own_tokens(
    links: TypedLinks,
    candidate: int,
    share_read: float,
    total_length: float,
    evidence: Evidence,
    row: Floats,
) -> None:
    """Say how well the tokens of one candidate mark the query's known answers."""
    if not total_length:
        return
    best = 0.0
    second = 0.0
    total = 0.0
    overlap = 0.0
    num_read = 0
    per_row = _tokens_per_row(links, candidate)
    for own_row in range(links.node_rows[candidate], links.node_rows[candidate + 1]):
        start = links.row_starts[own_row]
        size = links.row_sizes[own_row]
        stride = sample_stride(size, per_row)
        for token in links.entry_tokens[start : start + size : stride]:
            num_read += stride
            if evidence.token_counts[token]:
                precision = token_precision(links, token, share_read, evidence)
                second = max(second, min(best, precision))
                best = max(best, precision)
                total += stride * precision
                overlap += stride * links.rarities[token] * evidence.token_counts[token]
    row[_BACK_BEST] = best
    row[_BACK_SECOND] = second
    row[_BACK_SUM] = total
    row[_BACK_MEAN] = total / max(num_read, 1)
    row[_BACK_COSINE] = overlap / (total_length * np.maximum(links.node_lengths[candidate], 1e-6))


@inlined
def _tokens_per_row(links: TypedLinks, node: int) -> int:
    """Say how many tokens to read at most of each of a node's rows."""
    num_rows = max(links.node_rows[node + 1] - links.node_rows[node], 1)
    return int(max(2 * _TOKENS_OF_A_NODE // (num_rows + 1), _FEWEST_TOKENS_OF_A_ROW))
