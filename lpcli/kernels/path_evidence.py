"""What the paths from a query's node say about each candidate."""

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.csr import lower_bound, sample_stride
from lpcli.kernels.evidence import CHANNELS, Evidence, raise_to, slot_for
from lpcli.kernels.jit import borrowing_kernel, inlined, kernel
from lpcli.kernels.path_rules import (
    ANSWERS,
    ANY_RELATION,
    REACHED,
    SUPPORT,
    RuleTable,
    confidence,
    find_rule,
)
from lpcli.kernels.relation_paths import LONGEST_PATH, Paths, extended_key, find_paths
from lpcli.kernels.typed_links import TypedLinks, answers_of, inverse_of

_BEST = CHANNELS.index("path_best")
_SECOND = CHANNELS.index("path_second")
_THIRD = CHANNELS.index("path_third")
_BEST_OF_LENGTH_1 = CHANNELS.index("path_best_1")  # the other lengths follow
_SUM = CHANNELS.index("path_sum")
_TYPES = CHANNELS.index("path_types")
_PLAIN_BEST = CHANNELS.index("path_plain_best")
_FOCUS_BEST = CHANNELS.index("path_focus_best")
_FOCUS_SUM = CHANNELS.index("path_focus_sum")
_LOCAL_BEST = CHANNELS.index("path_local_best")
_LOCAL_SUM = CHANNELS.index("path_local_sum")
_FLOW = CHANNELS.index("path_flow")
_WALKS = CHANNELS.index("path_walks")
_CLOSENESS = CHANNELS.index("closeness")
_SAME_LINK = CHANNELS.index("same_link")
_DIRECT_LINKS = CHANNELS.index("direct_links")
_DIRECT_WORST = CHANNELS.index("direct_worst")
_DIRECT_WEIGHT = CHANNELS.index("direct_weight")
_DIRECT_RELATION = CHANNELS.index("direct_relation")
_DIRECT_RATE = CHANNELS.index("direct_rate")
_DIRECT_POPULARITY = CHANNELS.index("direct_popularity")

_PRIOR_PAIRS = 6.0  # the weight of a rule's confidence, beside what one node or partner shows
_PARTNERS_COMPARED = 64


@borrowing_kernel
def add_path_evidence(
    rules: RuleTable, relation: int, paths: Paths, num_types: int, evidence: Evidence
) -> None:
    """Give each node that a path reaches the confidences of the rules for the query's relation."""
    values = evidence.values
    for path_type in range(1, num_types):
        rule = find_rule(rules, paths.keys[path_type], relation)
        if rule < 0:
            continue
        start = paths.starts[path_type]
        stop = paths.starts[path_type + 1]
        num_known = 0
        for arrival in range(start, stop):
            num_known += evidence.is_answer[paths.nodes[arrival]]

        support = rules.counts[rule, SUPPORT]
        overall = confidence(rules, rule)
        of_type = find_rule(rules, paths.keys[path_type], ANY_RELATION)
        plain = support / (rules.counts[of_type, REACHED] + _PRIOR_PAIRS)
        local = (num_known + _PRIOR_PAIRS * overall) / (stop - start + _PRIOR_PAIRS)
        share_of_links = support / (rules.counts[rule, ANSWERS] + _PRIOR_PAIRS)
        focus = share_of_links / max(stop - start - num_known, 1)
        of_length = _BEST_OF_LENGTH_1 + min(paths.lengths[path_type], 4) - 1
        for arrival in range(start, stop):
            slot = slot_for(evidence, paths.nodes[arrival])
            runner_up = raise_to(values, slot, _BEST, overall)
            raise_to(values, slot, _THIRD, raise_to(values, slot, _SECOND, runner_up))
            raise_to(values, slot, of_length, overall)
            raise_to(values, slot, _PLAIN_BEST, plain)
            raise_to(values, slot, _FOCUS_BEST, focus)
            raise_to(values, slot, _LOCAL_BEST, local)
            values[slot, _SUM] += overall
            values[slot, _TYPES] += 1
            values[slot, _FOCUS_SUM] += focus
            values[slot, _LOCAL_SUM] += local
            values[slot, _FLOW] += share_of_links * paths.flows[arrival]
            values[slot, _WALKS] += overall * np.sqrt(paths.counts[arrival])


@borrowing_kernel
def add_direct_links(
    links: TypedLinks, rules: RuleTable, relation: int, paths: Paths, evidence: Evidence
) -> None:
    """Describe the links that join the query's node to each candidate already.

    `direct_relation` becomes one more than the relation with the highest confidence.
    """
    values = evidence.values
    node = paths.nodes[0]
    for row in range(links.node_rows[node], links.node_rows[node + 1]):
        other_relation = links.row_relations[row]
        rule = find_rule(rules, extended_key(0, other_relation), relation)
        overall = np.float32(confidence(rules, rule) if rule >= 0 else 0)
        for entry in range(links.row_starts[row], links.row_starts[row] + links.row_sizes[row]):
            slot = slot_for(evidence, links.partners[entry])
            raise_to(values, slot, _DIRECT_WEIGHT, links.weights[entry])
            if other_relation == relation:
                values[slot, _SAME_LINK] = 1
                continue
            if not values[slot, _DIRECT_LINKS] or overall < values[slot, _DIRECT_WORST]:
                values[slot, _DIRECT_WORST] = overall
            if overall >= values[slot, _BEST_OF_LENGTH_1]:
                values[slot, _DIRECT_RELATION] = 1 + other_relation
            values[slot, _DIRECT_LINKS] += 1


@borrowing_kernel
def add_closeness(paths: Paths, num_types: int, evidence: Evidence) -> None:
    """Give the candidates so far the flow of the longer paths to them, whatever their relations."""
    for path_type in range(1, num_types):
        if paths.lengths[path_type] == 1:
            continue
        damping = 0.25 ** paths.lengths[path_type]
        for arrival in range(paths.starts[path_type], paths.starts[path_type + 1]):
            slot = evidence.slots[paths.nodes[arrival]]
            if slot >= 0:
                evidence.values[slot, _CLOSENESS] += damping * paths.flows[arrival]


@inlined
def describe_direct_link(links: TypedLinks, relation: int, partner: int, row: Floats) -> None:
    """Say how often the best direct relation goes with the query's, among one partner's links.

    For a viewed item, that is the share of its viewers who bought it.
    """
    if not row[_DIRECT_RELATION]:
        return
    direct = inverse_of(links, int(row[_DIRECT_RELATION]) - 1)
    start, stop = answers_of(links, partner, direct)
    first, last = answers_of(links, partner, inverse_of(links, relation))
    stride = sample_stride(last - first, _PARTNERS_COMPARED)
    num_both = 0
    for entry in range(first, last, stride):
        place = lower_bound(links.partners, start, stop, links.partners[entry])
        num_both += place < stop and links.partners[place] == links.partners[entry]
    prior = _PRIOR_PAIRS * row[_BEST_OF_LENGTH_1]
    row[_DIRECT_RATE] = (num_both * stride + prior) / (stop - start + _PRIOR_PAIRS)
    row[_DIRECT_POPULARITY] = stop - start


@kernel
def best_paths(
    links: TypedLinks, rules: RuleTable, triples: Pairs, paths: Paths, count: int
) -> tuple[Ints, Ints, Floats]:
    """Find for each (source, relation, target) one path of each of its most confident types.

    Returns:
        [triples, count, LONGEST_PATH + 1] the nodes of each path, [triples, count, LONGEST_PATH]
        its relations, both padded with −1, and [triples, count, 3] its rule's confidence, its
        support, and how many pairs its type joins in all. The best path comes first.
    """
    nodes = np.full((len(triples), count, LONGEST_PATH + 1), -1, np.int64)
    relations = np.full((len(triples), count, LONGEST_PATH), -1, np.int64)
    records = np.zeros((len(triples), count, 3))
    for number in range(len(triples)):
        source, relation, target = triples[number]
        num_types = find_paths(links, source, paths)
        type_starts = paths.starts[: num_types + 1]
        arrivals = 1 + np.flatnonzero(paths.nodes[1 : type_starts[-1]] == target)
        keys = paths.keys[np.searchsorted(type_starts, arrivals, "right") - 1]
        slots = np.array([find_rule(rules, key, relation) for key in keys])
        confidences = np.array([confidence(rules, slot) if slot >= 0 else 0.0 for slot in slots])
        for rank, best in enumerate(np.argsort(-confidences, kind="mergesort")[:count]):
            if slots[best] < 0:
                break
            records[number, rank, 0] = confidences[best]
            records[number, rank, 1] = rules.counts[slots[best], SUPPORT]
            of_type = find_rule(rules, keys[best], ANY_RELATION)
            records[number, rank, 2] = rules.counts[of_type, REACHED]
            nodes[number, rank, 0] = source
            arrival = arrivals[best]
            while arrival:
                path_type = np.searchsorted(type_starts, arrival, "right") - 1
                length = paths.lengths[path_type]
                nodes[number, rank, length] = paths.nodes[arrival]
                relations[number, rank, length - 1] = paths.last_relations[path_type]
                arrival = paths.previous[arrival]
    return nodes, relations, records
