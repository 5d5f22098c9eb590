"""The rules that a typed graph's paths give: how often each path type ends in each relation."""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Floats, Ints, row_entries
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.path_rules import (
    SUPPORT,
    RuleTable,
    count_reached,
    count_supports,
    empty_table,
    insert_rules,
)
from lpcli.kernels.relation_paths import WIDEST_SECOND_STEP, empty_paths
from lpcli.kernels.threads import map_ahead
from lpcli.kernels.typed_links import TypedLinks

_MOST_NODES = 50_000  # whose paths are counted
_RULES_PER_LINK = 30  # that there is room for at first, within the next limit
_MOST_RULES = 5_000_000
_LEAST_SUPPORT = 2


@dataclass(frozen=True, eq=False)
class PathRules:
    """A typed graph as the kernels take it, with the counts of its path rules."""

    links: TypedLinks
    table: RuleTable

    @classmethod
    def of_graph(cls, graph: TypedGraph, threads: int = 1) -> "PathRules":
        """Count the rules of a graph, or recall them if that has been done."""
        if graph not in _COUNTED:
            links = typed_links(graph)
            _COUNTED[graph] = cls(links, _count_rules(links, threads))
        return _COUNTED[graph]


_COUNTED: WeakKeyDictionary[TypedGraph, PathRules] = WeakKeyDictionary()


def typed_links(graph: TypedGraph) -> TypedLinks:
    """Index the links of a typed graph by query, by node and by token."""
    indptr, partners, weights = graph.outgoing
    queries = np.flatnonzero(graph.out_degrees)
    queries = queries[np.argsort(graph.nodes_of(queries), kind="stable")]
    row_nodes = graph.nodes_of(queries)
    row_sizes = graph.out_degrees[queries]

    _, entries = row_entries(indptr, queries)
    pairs = np.column_stack([np.repeat(queries, row_sizes), partners[entries]])
    by_query = np.argsort(queries)
    tokens = by_query[queries[by_query].searchsorted(graph.turned(pairs)[:, 0])]
    entry_tokens = np.empty(len(partners), np.int32)
    entry_tokens[entries] = tokens

    num_linked = len(np.unique(row_nodes))  # so that a node without links changes nothing
    rarities = np.log1p(num_linked / row_sizes)
    node_rarities = np.bincount(graph.nodes_of(pairs[:, 0]), rarities[tokens], graph.num_nodes)
    row_costs = 1 + np.where(row_sizes <= WIDEST_SECOND_STEP, row_sizes, 0)
    return TypedLinks(
        num_relations=len(graph.relations),
        query_starts=indptr,
        partners=partners,
        weights=weights,
        entry_tokens=entry_tokens,
        node_rows=row_nodes.searchsorted(np.arange(graph.num_nodes + 1)),
        row_relations=graph.relations_of(queries).astype(np.int32),
        row_starts=indptr[queries],
        row_sizes=row_sizes.astype(np.int32),
        rarities=rarities.astype(np.float32),
        node_lengths=np.sqrt(node_rarities).astype(np.float32),
        step_costs=np.bincount(row_nodes, row_costs, graph.num_nodes).astype(np.int64),
    )


def _count_rules(links: TypedLinks, threads: int) -> RuleTable:
    """Find the rules that several links support, and then count all that their paths reach.

    A large graph is counted on a random sample of its nodes.
    """
    nodes = RandomState(0).permutation(np.flatnonzero(np.diff(links.node_rows)))[:_MOST_NODES]
    found = empty_table(min(_RULES_PER_LINK * len(links.partners), _MOST_RULES))
    nodes = nodes[: count_supports(links, nodes, empty_paths(links), found)]

    is_kept = found.counts[:, SUPPORT] >= _LEAST_SUPPORT
    table = empty_table(int(np.count_nonzero(is_kept)))
    insert_rules(table, found.keys[is_kept], found.counts[is_kept, SUPPORT])
    shares = np.array_split(np.sort(nodes), threads)
    for counts in map_ahead(partial(_count_reached, links, table), shares, threads * (threads > 1)):
        table.counts[:] += counts
    return table


def _count_reached(links: TypedLinks, table: RuleTable, nodes: Ints) -> Floats:
    """Count what the table's rules reach from some nodes, in an array like its `counts`."""
    counts = np.zeros(table.counts.shape)
    count_reached(links, nodes, empty_paths(links), table, counts)
    return counts
