"""The links of a typed graph, as the kernels take them.

A row is one node's partners under one relation, which may be an inverse. A token is a relation
with a partner, such as (born in, Paris). The nodes that have this token are the row of Paris under
the inverse of "born in", so a token is known by the number of that row.
"""

from typing import NamedTuple

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import inlined


class TypedLinks(NamedTuple):
    """Every link from both its ends, which can be reached by query, by node and by token.

    Attributes:
        num_relations: Without their inverses.
        query_starts: [queries + 1] where each query's known answers begin in `partners`.
        partners: [entries] int32, ascending within a row.
        weights: [entries] each link's relative weight.
        entry_tokens: [entries] int32, the token that each entry gives its row's node.
        node_rows: [nodes + 1] the first row of each node. Only rows that have an entry count.
        row_relations: [rows] int32.
        row_starts: [rows] where each row begins in `partners`.
        row_sizes: [rows] int32.
        rarities: [rows] as a token, its inverse document frequency.
        node_lengths: [nodes] the square root of the sum of the rarities of a node's tokens.
        step_costs: [nodes] about how much work it is to extend a path that ends at the node.
    """

    num_relations: int
    query_starts: Ints
    partners: Ints
    weights: Floats
    entry_tokens: Ints
    node_rows: Ints
    row_relations: Ints
    row_starts: Ints
    row_sizes: Ints
    rarities: Floats
    node_lengths: Floats
    step_costs: Ints


@inlined
def answers_of(links: TypedLinks, node: int, relation: int) -> tuple[int, int]:
    """Give the start and the stop in `partners` of a node's partners under one relation."""
    query = (1 + relation) * len(links.node_lengths) + node
    return links.query_starts[query], links.query_starts[query + 1]


@inlined
def inverse_of(links: TypedLinks, relation: int) -> int:
    """Give the number of a relation's inverse."""
    return (relation + links.num_relations) % (2 * links.num_relations)
