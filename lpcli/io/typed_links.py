"""From a user's rows to a graph without links: a typed one, if the rows have relations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lpcli.arrays import Array, Ints, Pairs
from lpcli.errors import InputError, unknown
from lpcli.graph.graph import Graph
from lpcli.graph.node_names import Ids, NodeNames
from lpcli.graph.relations import Relations
from lpcli.graph.typed_graph import TypedGraph
from lpcli.io.attributes.attribute_files import Attributes
from lpcli.io.attributes.nodes import Nodes
from lpcli.io.reading import Reading
from lpcli.io.tables.column_options import find_column


def with_relations(nodes: Nodes, relation_ids: Sequence[Ids]) -> Nodes:
    """Give the nodes' names the relations too, from the distinct values of each table's column."""
    relations = NodeNames.from_ids(relation_ids, [], bipartite=False).ids if relation_ids else []
    return replace(nodes, names=replace(nodes.names, relations=tuple(relations)))


def empty_graph(
    nodes: Nodes, reading: Reading, pairs: Pairs, ranks_own_node: bool = False
) -> tuple[Graph, Nodes]:
    """Make the graph of these nodes, as yet without links, of the kind that the options ask for.

    Args:
        pairs: All the links that it may get. They show which types of node each relation joins.
        ranks_own_node: Whether every relation may link a node to itself, as in the benchmarks of
            knowledge graphs. Otherwise only those may that do so in `pairs`.

    Returns:
        The graph, and the nodes without the column of --node-type, which is no feature.
    """
    names = nodes.names
    graph = Graph.empty(len(names.ids), None, names.first_side, reading.is_directed)
    if not reading.is_typed:
        return graph, nodes
    relations = Relations.unrestricted(names.relations)
    relations = replace(relations, loops=relations.loops & ranks_own_node)
    declared_types = None
    if reading.node_type:
        type_of_node = np.full(graph.num_nodes, "", object)
        attributes = read_node_types(nodes.attributes, names, reading.node_type, type_of_node)
        if not any(type_of_node):
            columns = [name for each in nodes.attributes if each.table for name in each.table.names]
            problem = unknown("column of attributes", reading.node_type, columns)
            raise InputError(f"--node-type: {problem if columns else 'give --features too.'}")
        nodes = replace(nodes, attributes=attributes)
        relations, declared_types = with_node_types(relations, type_of_node)
    return TypedGraph.on_nodes_of(graph, relations, declared_types).admitting(pairs), nodes


def both_ways(graph: TypedGraph, rows: Pairs) -> Pairs:
    """List typed rows, and then each of them with the same relation in the other direction."""
    return np.concatenate([rows, graph.reverses(rows)])


def read_node_types(
    attributes: Sequence[Attributes], names: NodeNames, column_name: str, type_of_node: Array
) -> list[Attributes]:
    """Write the types from each table that has their column into [nodes] `type_of_node`.

    Returns:
        The attributes without that column, and without the tables that had no other.
    """
    remaining = []
    for each in attributes:
        table = each.table
        if table is None or column_name.lower() not in map(str.lower, table.names):
            remaining.append(each)
            continue
        column = find_column(table, column_name)
        row_nodes = each.row_nodes(names)
        types = np.array(table.text(column).to_pylist(), object)
        type_of_node[row_nodes[row_nodes >= 0]] = types[row_nodes >= 0]
        has_other_type = (row_nodes >= 0) & (type_of_node[row_nodes] != types)
        if has_other_type.any():
            row = int(has_other_type.argmax())
            raise InputError(
                f"{each.at(row)}: '{each.ids[row]}' has a second row, of another type."
            )
        others = [other for other in range(table.num_columns) if other != column]
        if any(table.names[other] for other in others):
            columns = [table.columns[other] for other in others]
            header = [table.names[other] for other in others]
            remaining.append(replace(each, table=replace(table, columns=columns, header=header)))
    return remaining


def with_node_types(relations: Relations, type_of_node: Array) -> tuple[Relations, Ints]:
    """Number the [nodes] names of types, and give relations that as yet join none of them."""
    type_names, numbers = np.unique(np.append("", type_of_node), return_inverse=True)
    joins = np.zeros((2 * len(relations), len(type_names)), bool)
    relations = replace(relations, type_names=tuple(type_names.tolist()), joins=joins)
    return relations, numbers[1:].astype(np.int32)
