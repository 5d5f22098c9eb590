"""The simple rules that a search is set beside: popularity, the best heuristic, and recency."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lpcli.arrays import Ints
from lpcli.data.graph import Graph
from lpcli.data.partners import Partners
from lpcli.evaluation.search import Scope, Search
from lpcli.models.base import Context
from lpcli.models.ranker import Ranker, Rows
from lpcli.models.registry import MODELS
from lpcli.models.viewed import ViewedModel

_MEMORIES = (1e-6, 0.003, 0.01, 0.03, 0.1, 0.3)  # of `recency`, as shares of the events


def baseline_searches(
    graph: Graph, partners: Partners, count: int, by_node: bool, threads: int
) -> Iterator[tuple[str, Search]]:
    """Name each rule with its search for the `count` best. `recency` comes in several forms."""

    def rule(name: str, **settings: float) -> Ranker:
        model = ViewedModel(
            MODELS[name], MODELS[name].resolve("", settings), graph, Context(threads=threads)
        )
        model.fit(lambda ranker: 0.0, graph)  # every setting is given, so nothing is chosen
        return model.scorer(graph)

    def by_product(ranker: Ranker) -> Search:
        return _among_the_highest(ranker, graph, partners, count, by_node)

    yield (
        "degree",
        by_product(
            Ranker.of(lambda p: 1.0 * graph.out_degrees[p[:, 0]] * graph.in_degrees[p[:, 1]])
        ),
    )
    for name in ["item-knn"] if graph.sides.two else ["ra", "aa", "item-knn"]:
        ranker = (
            rule(name, neighbours=100, normalise=True, by_candidate=False)
            if name == "item-knn"
            else rule(name)
        )
        yield name, Search(ranker, partners, Scope("own rows", ranker.width))
    for share in _MEMORIES if graph.events else ():
        for both_ways in {True, not graph.directed}:
            memory = max(share * len(graph.timeline), 0.05)
            yield "recency", by_product(rule("recency", memory=memory, both_ways=both_ways))


def _among_the_highest(
    ranker: Ranker, graph: Graph, partners: Partners, count: int, by_node: bool
) -> Search:
    """For a score that is a product of the two ends', so that all nodes rank the others alike.

    A node then needs only its own partners and the first of that order.
    """
    sides, orders = graph.sides, []
    for end, side in enumerate((sides.sources, sides.targets)):
        pairs = np.tile(graph.links[0], (len(side), 1))
        pairs[:, end] = side
        orders.append(side.start + np.argsort(-ranker(pairs), kind="stable"))
    ranks = np.empty(graph.num_nodes, np.int64)
    ranks[orders[0]] = np.arange(len(orders[0]))

    def retrieve(nodes: Ints, _: int) -> Rows:
        order, own = orders[int(nodes[0] in sides.sources)], Rows(*graph.outgoing).of(nodes)
        needed = count if by_node else 4 * count // (1 + ranks[nodes])
        depths = np.minimum(needed + 2 * own.sizes + 2, len(order))
        starts = own.starts + np.append(0, np.cumsum(depths))
        places = np.arange(starts[-1]) - np.repeat(starts[:-1], depths + own.sizes)
        listed = order.take(places, mode="clip")
        listed[places >= np.repeat(depths, depths + own.sizes)] = own.partners
        return Rows.unscored(starts, listed)

    width = (count if by_node else 1) + 6 * len(graph.links) // graph.num_nodes
    return Search(replace(ranker, rows=None), partners, Scope("shortlist", width), retrieve)
