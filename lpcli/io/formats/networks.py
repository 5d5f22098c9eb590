"""Graphs that networkx holds or parses: GraphML, GML, GEXF and node-link JSON."""

import io
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from lpcli.errors import InputError
from lpcli.io.formats.graph_file import GraphFile, table_from_columns
from lpcli.io.reading import Reading
from lpcli.io.tables.table import FileTable
from lpcli.io.unpacking import UnpackedFile

_ENDS = ("source", "target")
_SIDE_ATTRIBUTES = ("bipartite", "type")  # as networkx and igraph call them
# A drawing places linked nodes together, so its coordinates would give held-out links away.
_DRAWING = {"x", "y", "z", "size", "r", "g", "b", "color", "colour", "shape", "vx", "vy", "index"}


def read_graphml(file: UnpackedFile, reading: Reading) -> GraphFile:
    """Parse GraphML. Its nodes go by their attribute `name`, if each has its own."""
    graph = nx.read_graphml(io.BytesIO(file.data), force_multigraph=True)
    return graph_from_networkx(file.path, graph, "name", reading)


def read_gexf(file: UnpackedFile, reading: Reading) -> GraphFile:
    """Parse GEXF. Its nodes go by their attribute `label`, if each has its own."""
    graph = nx.read_gexf(io.BytesIO(file.data))
    return graph_from_networkx(file.path, graph, "label", reading)


def read_gml(file: UnpackedFile, reading: Reading) -> GraphFile:
    """Parse GML as a multigraph, since networkx otherwise refuses a file that repeats a link."""
    text = re.sub(r"(?m)^\s*multigraph\s+\d\s*$", "", file.text(reading.encoding))
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return graph_from_networkx(file.path, nx.parse_gml(text, label=None), "label", reading)


def read_node_link_json(file: UnpackedFile, reading: Reading) -> GraphFile:
    """Parse JSON as networkx and D3 write it. A link names its ends by id, or by their place."""
    document = json.loads(file.text(reading.encoding))
    has_nodes = isinstance(document, dict) and "nodes" in document
    if not has_nodes or ("links" not in document and "edges" not in document):
        raise InputError(f"{file.path} is not node-link JSON: it needs 'nodes' and 'links'.")
    nodes = document["nodes"]
    links = document["links"] if "links" in document else document["edges"]
    links = [{name: value for name, value in link.items() if name != "key"} for link in links]
    declared_direction = document.get("directed")  # D3's files do not say
    directed = reading.is_directed if declared_direction is None else declared_direction
    document |= {"directed": directed, "multigraph": True}

    graph = nx.node_link_graph(document | {"links": links}, edges="links")
    has_unlisted_ends = len(graph) > len(nodes)
    if has_unlisted_ends:
        links = _places_to_ids(file.path, links, list(graph), len(nodes))
        graph = nx.node_link_graph(document | {"links": links}, edges="links")
    id_attribute = None if any("id" in node for node in nodes) else "name"
    graph_file = graph_from_networkx(file.path, graph, id_attribute, reading)
    return replace(graph_file, directed=declared_direction)


def graph_from_networkx(
    path: Path, graph: Any, id_attribute: str | None, reading: Reading
) -> GraphFile:
    """Make tables of a networkx graph's links and of its nodes' attributes.

    Args:
        id_attribute: The attribute that serves as the nodes' ids, if each has its own value of it.
    """
    notes = []
    ids = {node: data.get(id_attribute) for node, data in graph.nodes(data=True)}
    are_usable = None not in ids.values() and len(set(map(str, ids.values()))) == len(ids)
    if not are_usable:
        ids = {node: node for node in graph}
        id_attribute = None
    if id_attribute:
        notes.append(f"Nodes are named by their '{id_attribute}'.")

    second_side: set[Any] = set()
    side_attribute = None
    if reading.bipartite:
        second_side, side_attribute = _find_second_side(path, graph)
    sources = [node for node in graph if node not in second_side]
    targets = [node for node in graph if node in second_side]

    attribute_names = {name for _, data in graph.nodes(data=True) for name in data}
    drawing_names = sorted(name for name in attribute_names if str(name).lower() in _DRAWING)
    if drawing_names:
        notes.append(f"Ignored as part of a drawing: {', '.join(drawing_names)}.")
    ignored = {id_attribute, side_attribute, "bipartite", *drawing_names}
    return GraphFile(
        table=_links_table(path, graph, ids, second_side, reading),
        nodes=(
            [str(ids[node]).strip() for node in sources],
            [str(ids[node]).strip() for node in targets],
        ),
        attributes=(
            _attributes_table(path, graph, sources, ids, ignored),
            _attributes_table(path, graph, targets, ids, ignored),
        ),
        notes=notes,
        directed=graph.is_directed(),
        declares_kinds=True,
    )


def _places_to_ids(
    path: Path, links: list[dict[str, Any]], node_ids: list[Any], listed_count: int
) -> list[dict[str, Any]]:
    """Rewrite links whose ends are places in the list of nodes, so that their ends are ids.

    Args:
        node_ids: The `listed_count` nodes that the file lists, and then those that only links name.
    """
    id_by_place = dict(enumerate(node_ids[:listed_count]))
    if not all(link[end] in id_by_place for link in links for end in _ENDS):
        raise InputError(f"{path}: a link names '{node_ids[-1]}', which is no node.")
    return [link | {end: id_by_place[link[end]] for end in _ENDS} for link in links]


def _links_table(
    path: Path, graph: Any, ids: dict[Any, Any], second_side: set[Any], reading: Reading
) -> FileTable:
    """Make a table of a networkx graph's links and their attributes. `second_side` are targets.

    The keys of a multigraph's links are the column `key`, if they are the relations or are words.
    """
    edges = [
        (end, start, data) if start in second_side else (start, end, data)
        for start, end, data in graph.edges(data=True)
    ]
    columns = {
        "source": [ids[source] for source, _, _ in edges],
        "target": [ids[target] for _, target, _ in edges],
    }
    keys = [key for *_, key in graph.edges(keys=True)] if graph.is_multigraph() else []
    are_recurring_words = all(isinstance(key, str) for key in keys) and len(set(keys)) < len(keys)
    if keys and (reading.relation == "key" or are_recurring_words):
        columns["key"] = keys
    attribute_names = {name for _, _, data in edges for name in data} - set(_ENDS)
    for name in sorted(attribute_names, key=str):
        columns[str(name)] = [data.get(name) for _, _, data in edges]
    return table_from_columns(path, columns, "edge")


def _attributes_table(
    path: Path, graph: Any, nodes: list[Any], ids: dict[Any, Any], ignored: set[Any]
) -> FileTable | None:
    """Make a table of these nodes' ids and attributes, or return None if they have none to use.

    An attribute is used if it holds single values, and says more than the id does.
    """
    names = dict.fromkeys(
        name
        for node in nodes
        for name, value in graph.nodes[node].items()
        if name not in ignored and np.isscalar(value)
    )
    id_column = [str(ids[node]) for node in nodes]
    columns = {str(name): [graph.nodes[node].get(name) for node in nodes] for name in names}
    informative = {
        name: values for name, values in columns.items() if list(map(str, values)) != id_column
    }
    if not informative:
        return None
    return table_from_columns(path, {"": id_column, **informative}, "node")


def _find_second_side(path: Path, graph: Any) -> tuple[set[Any], str | None]:
    """Find a bipartite graph's targets, by an attribute of the nodes or by the links' direction.

    Returns:
        The nodes, and the attribute that marks them if one does.
    """

    def splits_every_link(side: set[Any]) -> bool:
        """Say whether every link has exactly one of its ends among these nodes."""
        return all((start in side) != (end in side) for start, end in graph.edges())

    for attribute in _SIDE_ATTRIBUTES:
        values = {node: str(value) for node, value in graph.nodes(data=attribute)}
        first_side_value = min(values.values(), default="")
        side = {node for node, value in values.items() if value != first_side_value}
        if splits_every_link(side):
            return side, attribute
    if graph.is_directed():
        side = {node for node in graph if graph.in_degree(node)}
        if splits_every_link(side):
            return side, None
    raise InputError(f"{path} does not show two sides. Give its nodes an attribute 'bipartite'.")
