"""Typed links that are copies of one another, such as "a is married to b" and its reverse."""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Ints
from lpcli.graph.typed_graph import TypedGraph

_LEAST_SHARE = 0.95  # of each of two relations' links that must have a copy in the other


class CopiedRelation(NamedTuple):
    """Two relations that list the same links. An inverse lists them the other way round."""

    first: int
    second: int


def copied_relations(graph: TypedGraph) -> list[CopiedRelation]:
    """Find the relations that are symmetric, and those that repeat or invert another."""
    from scipy.sparse import csr_array  # slow to import, and reports never need it

    sources, _, targets = graph.triples(graph.links).T
    links = graph.links[sources != targets]
    pairs = np.concatenate([links, graph.turned(links)])
    node_pairs = graph.nodes_of(pairs) @ [graph.num_nodes, 1]
    distinct_pairs, pair_numbers = np.unique(node_pairs, return_inverse=True)
    has_relation = csr_array(
        (np.ones(len(pairs)), (pair_numbers, graph.relations_of(pairs[:, 0]))),
        (len(distinct_pairs), 2 * len(graph.relations)),
    )
    shared = (has_relation.T @ has_relation).tocoo()
    sizes = shared.diagonal()
    first, second = shared.row, shared.col
    are_copies = shared.data >= _LEAST_SHARE * np.maximum(sizes[first], sizes[second])
    # Each finding comes up to four times: in either order, and for the two inverses.
    is_first_form = (first < second) & (first <= second % len(graph.relations))
    chosen = are_copies & is_first_form & (first < len(graph.relations))
    return sorted(map(CopiedRelation, first[chosen].tolist(), second[chosen].tolist()))


def describe_copies(graph: TypedGraph, copies: list[CopiedRelation]) -> list[str]:
    """Put each of `copied_relations` into a clause, such as "married is symmetric"."""
    names = graph.relation_names
    clauses = []
    for first, second in copies:
        other = names[second % len(names)]
        if second < len(names):
            clauses.append(f"{other} repeats {names[first]}")
        elif other == names[first]:
            clauses.append(f"{other} is symmetric")
        else:
            clauses.append(f"{other} is the inverse of {names[first]}")
    return clauses


def copy_groups(graph: TypedGraph, copies: list[CopiedRelation]) -> Ints:
    """Give [links] numbers that are equal for links that are copies of one another."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    sources, relations, targets = graph.triples(graph.links).T
    edges = [np.empty((0, 2), np.int64)]
    for first, second in copies:
        originals = np.flatnonzero(relations == first)
        copied = np.column_stack([graph.queries(sources[originals], second), targets[originals]])
        positions = graph.positions(copied)
        edges.append(np.column_stack([originals, positions])[positions >= 0])
    ends = np.concatenate(edges).T
    matrix = csr_array((np.ones(ends.shape[1]), tuple(ends)), (len(graph.links),) * 2)
    return np.asarray(connected_components(matrix, directed=False)[1])
