"""The direction and the weights of a user's links: how rows get them, and what to say of them."""

from pathlib import Path

import numpy as np

from lpcli.arrays import Floats, Pairs
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.io.formats.graph_file import GraphFile
from lpcli.io.reading import Reading
from lpcli.tasks.statistics import GraphStatistics

_MANY_BOTH_WAYS = 0.05  # of the links


def row_weights(nodes: Graph, rows: Pairs, weights: Floats | None) -> Floats | None:
    """Say what each row adds to the weight of its link among these nodes.

    That is its own weight, unless an undirected graph lists every link both ways, with equal
    weights, as a symmetric matrix does. Then it is half.
    """
    if weights is None or nodes.has_roles:
        return weights
    listed = Graph.from_rows(nodes.num_nodes, rows, directed=True, weights=weights)
    turned = listed.reversed
    if not np.array_equal(listed.links, turned.links):
        return weights
    is_symmetric = np.allclose(np.asarray(listed.weights), np.asarray(turned.weights), atol=0)
    return weights / 2 if is_symmetric else weights


def weight_warnings(graph: Graph) -> list[str]:
    """Warn of links with a weight of 0 or less, which models that use weights pass over."""
    count = 0 if graph.weights is None else int((graph.weights <= 0).sum())
    if not count:
        return []
    return [
        f"Links with a weight of 0 or less: {count:,}. Models that use weights count them as 0; "
        "to make all links equal, leave out --weight or, beside --min-weight, give --unweighted."
    ]


def require_direction(path: Path, declared: bool | None, reading: Reading) -> None:
    """Refuse --directed for a graph that says that it has none: its ends are in no order."""
    if reading.directed and not reading.bipartite and declared is False:
        raise InputError(f"{path} says that it is undirected. Leave out --directed.")


def declared_direction(file: GraphFile) -> bool | None:
    """Read from the format, or Gephi's column `Type`, if a file is directed. None if unsaid."""
    table = file.table
    if file.directed is not None or "Type" not in (table.header or []):
        return file.directed
    kinds = table.text(table.names.index("Type"))[:1000].to_pylist()
    return True if "directed" in map(str.lower, kinds) else None


def direction_hints(declared: bool | None, counts: GraphStatistics, reading: Reading) -> list[str]:
    """Point out signs that the graph is directed, if the user has not said."""
    if reading.directed is not None or counts.bipartite or counts.relations or declared is False:
        return []
    if declared:
        return ["It says that it is directed; to keep the direction, give --directed."]
    if _MANY_BOTH_WAYS * counts.edges <= counts.reversed_rows < counts.edges:
        share = counts.reversed_rows / counts.edges
        return [
            f"{share:.0%} of the links are listed both ways; if order matters, give --directed."
        ]
    return []


def direction_warnings(counts: GraphStatistics) -> list[str]:
    """Warn if every link of a directed graph also runs the other way."""
    if counts.two_way_links < counts.edges or counts.relations:
        return []
    return [
        "Every link also runs the other way, which gives most held-out links away. If the graph "
        "is undirected, leave out --directed."
    ]
