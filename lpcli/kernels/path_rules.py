"""Counting how often the paths of each type end where a relation's link does.

A rule is a path type with a relation. The counts are of distinct pairs of a path's first and last
node, and are kept in a hash table under `extended_key(type's key, relation)`. A type's own total
is under `extended_key(type's key, ANY_RELATION)`.
"""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import borrowing_kernel, inlined, kernel
from lpcli.kernels.relation_paths import Paths, extended_key, find_paths
from lpcli.kernels.typed_links import TypedLinks

ANY_RELATION = -1
# The columns of a rule's counts. The last two are over the first nodes that have the relation.
SUPPORT = 0  # pairs that the type joins, and the relation too
REACHED = 1  # pairs that the type joins
ANSWERS = 2  # links of the relation from the nodes at which the type starts
NUM_COUNTS = 3

_UNSEEN_PAIRS = 4.0  # are added to what a rule has reached, so that a rare one is not trusted
_FULLEST = 0.7  # share of the table's slots


class RuleTable(NamedTuple):
    """A hash table with open addressing, whose size is a power of two.

    Attributes:
        keys: [slots] int64, and 0 in an empty slot.
        counts: [slots, NUM_COUNTS] float32.
    """

    keys: Ints
    counts: Floats


def empty_table(capacity: int) -> RuleTable:
    """Make a table with room for at least so many rules."""
    size = 1 << int(capacity / _FULLEST + 1).bit_length()
    return RuleTable(np.zeros(size, np.int64), np.zeros((size, NUM_COUNTS), np.float32))


@inlined
def slot_of(table: RuleTable, key: int) -> int:
    """Find the slot that has a key, or else the empty one in which it would be put."""
    mask = len(table.keys) - 1
    slot = (key >> 16) & mask
    while table.keys[slot] != key and table.keys[slot] != 0:
        slot = (slot + 1) & mask
    return slot


@inlined
def find_rule(table: RuleTable, type_key: int, relation: int) -> int:
    """Find the slot of a path type's rule for a relation, or −1 if there is no such rule."""
    slot = slot_of(table, extended_key(type_key, relation))
    return slot if table.keys[slot] else -1


@inlined
def confidence(table: RuleTable, slot: int) -> float:
    """Give the share of a rule's paths that end in its link, from nodes that have the relation."""
    return float(table.counts[slot, SUPPORT] / (table.counts[slot, REACHED] + _UNSEEN_PAIRS))


@borrowing_kernel
def insert_rules(table: RuleTable, keys: Ints, supports: Floats) -> None:
    """Put rules with their supports into a table that has room for them."""
    for position in range(len(keys)):
        slot = slot_of(table, keys[position])
        table.keys[slot] = keys[position]
        table.counts[slot, SUPPORT] = supports[position]


@kernel
def count_supports(links: TypedLinks, nodes: Ints, paths: Paths, table: RuleTable) -> int:
    """Add every rule that some link from these nodes supports, for as long as the table has room.

    Returns:
        How many of the nodes were counted.
    """
    last_links = np.full(len(links.node_lengths), -1, np.int32)
    chained_links = np.empty((len(links.partners), 2), np.int32)
    hits = np.zeros(2 * links.num_relations, np.int64)
    relations_hit = np.empty(len(hits), np.int64)
    room = int(_FULLEST * len(table.keys))
    for num_counted in range(len(nodes)):
        if room <= 0:
            return num_counted
        _chain_links(links, nodes[num_counted], last_links, chained_links)
        num_types = find_paths(links, nodes[num_counted], paths)
        room = _add_supports(
            paths, num_types, last_links, chained_links, hits, relations_hit, table, room
        )
        _unchain_links(links, nodes[num_counted], last_links)
    return len(nodes)


@borrowing_kernel
def count_reached(
    links: TypedLinks, nodes: Ints, paths: Paths, table: RuleTable, counts: Floats
) -> None:
    """Add to [slots, NUM_COUNTS] `counts` what the table's rules reach from these nodes."""
    for node in nodes:
        for path_type in range(1, find_paths(links, node, paths)):
            key = paths.keys[path_type]
            slot = find_rule(table, key, ANY_RELATION)
            if slot < 0:
                continue
            size = paths.starts[path_type + 1] - paths.starts[path_type]
            counts[slot, REACHED] += size
            for row in range(links.node_rows[node], links.node_rows[node + 1]):
                slot = find_rule(table, key, links.row_relations[row])
                if slot >= 0:
                    counts[slot, REACHED] += size
                    counts[slot, ANSWERS] += links.row_sizes[row]


@borrowing_kernel
def _chain_links(links: TypedLinks, node: int, last_links: Ints, chained_links: Ints) -> None:
    """Chain up a node's links by their partner, each as its relation and the link before it."""
    count = 0
    for row in range(links.node_rows[node], links.node_rows[node + 1]):
        for entry in range(links.row_starts[row], links.row_starts[row] + links.row_sizes[row]):
            partner = links.partners[entry]
            chained_links[count, 0] = links.row_relations[row]
            chained_links[count, 1] = last_links[partner]
            last_links[partner] = count
            count += 1


@borrowing_kernel
def _unchain_links(links: TypedLinks, node: int, last_links: Ints) -> None:
    """Undo `_chain_links`."""
    for row in range(links.node_rows[node], links.node_rows[node + 1]):
        for entry in range(links.row_starts[row], links.row_starts[row] + links.row_sizes[row]):
            last_links[links.partners[entry]] = -1


@borrowing_kernel
def _add_supports(
    paths: Paths,
    num_types: int,
    last_links: Ints,
    chained_links: Ints,
    hits: Ints,
    relations_hit: Ints,
    table: RuleTable,
    room: int,
) -> int:
    """Count one node's links among the arrivals of each type, and return the room that is left."""
    for path_type in range(1, num_types):
        num_hit = 0
        for arrival in range(paths.starts[path_type], paths.starts[path_type + 1]):
            link = last_links[paths.nodes[arrival]]
            while link >= 0:
                relation = chained_links[link, 0]
                if not hits[relation]:
                    relations_hit[num_hit] = relation
                    num_hit += 1
                hits[relation] += 1
                link = chained_links[link, 1]
        key = paths.keys[path_type]
        is_one_link = paths.lengths[path_type] == 1
        for relation in relations_hit[:num_hit]:
            is_the_link_itself = is_one_link and relation == paths.last_relations[path_type]
            if room > 0 and not is_the_link_itself:
                room -= _add_support(table, extended_key(key, relation), hits[relation])
                room -= _add_support(table, extended_key(key, ANY_RELATION), hits[relation])
            hits[relation] = 0
    return room


@inlined
def _add_support(table: RuleTable, key: int, support: int) -> bool:
    """Add to the support under a key, and say whether the key is new."""
    slot = slot_of(table, key)
    is_new = table.keys[slot] == 0
    table.keys[slot] = key
    table.counts[slot, SUPPORT] += support
    return bool(is_new)
