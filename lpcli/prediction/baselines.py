"""The simple rules that a search is set beside: popularity, the best heuristic, and recency."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.models.base import Context
from lpcli.models.ranker import Ranker
from lpcli.models.registry import MODELS
from lpcli.models.viewed import ViewedModel
from lpcli.prediction.search import Scope, Search
from lpcli.prediction.typed_baselines import typed_searches
from lpcli.tasks.candidates import Candidates

_MEMORIES = (1e-6, 0.003, 0.01, 0.03, 0.1, 0.3)  # of `recency`, as shares of the events
_ITEM_KNN = {"neighbours": 100, "normalise": True, "by_candidate": False}


def baseline_searches(
    graph: Graph, candidates: Candidates, count: int, per_node: bool, context: Context
) -> Iterator[tuple[str, Search]]:
    """Yield each rule's name and its search for the `count` best. `recency` has several forms."""
    rule_context = Context(threads=context.threads, rules=context.rules)

    def rule(name: str, **settings: float) -> Ranker:
        model = ViewedModel(MODELS[name], MODELS[name].resolve("", settings), graph, rule_context)
        model.fit(lambda ranker: 0.0, graph)  # every setting is given, so nothing is chosen
        return model.scorer(graph)

    def degree_product(pairs: Pairs) -> Floats:
        return 1.0 * graph.out_degrees[pairs[:, 0]] * graph.in_degrees[pairs[:, 1]]

    def with_own_rows(ranker: Ranker) -> Search:
        return Search(ranker, candidates, Scope("own rows", ranker.width))

    if isinstance(graph, TypedGraph):
        yield from typed_searches(graph, candidates, count, per_node)
        if per_node:  # its rows are too long to be made for every node and relation
            yield "item-knn", with_own_rows(rule("item-knn", **_ITEM_KNN))
        return
    yield (
        "degree",
        _product_search(Ranker.from_scorer(degree_product), graph, candidates, count, per_node),
    )
    if not graph.bipartite:  # between two sides, no pair has a common neighbour
        yield "ra", with_own_rows(rule("ra"))
        yield "aa", with_own_rows(rule("aa"))
    yield "item-knn", with_own_rows(rule("item-knn", **_ITEM_KNN))
    if graph.events is None:
        return
    for share in _MEMORIES:
        memory = max(share * len(graph.events), 0.05)
        for both_ways in (False, True) if graph.directed else (True,):
            recency = rule("recency", memory=memory, both_ways=both_ways)
            yield "recency", _product_search(recency, graph, candidates, count, per_node)


def _product_search(
    ranker: Ranker, graph: Graph, candidates: Candidates, count: int, per_node: bool
) -> Search:
    """Make a quick search for a score that is a product of one number for each end.

    All nodes then rank the other side in the same order. A node's shortlist needs only the start of
    that order, and its own partners in case links repeat.
    """
    best_sources = _ordered_by_score(ranker, graph, graph.sources, end=0)
    best_targets = _ordered_by_score(ranker, graph, graph.targets, end=1)
    source_ranks = np.empty(graph.num_nodes, np.int64)
    source_ranks[best_sources] = np.arange(len(best_sources))
    best_sources = best_sources[candidates.is_present(best_sources)]
    best_targets = best_targets[candidates.is_present(best_targets)]

    def retrieve(nodes: Ints, _: int) -> Csr:
        order = best_targets if graph.is_source(nodes[0]) else best_sources
        own = graph.outgoing.take_rows(nodes)
        # Among the best pairs of the whole graph, a lower source can have fewer.
        needed = count if per_node else 4 * count // (1 + source_ranks[nodes])
        depths = np.minimum(needed + 2 * own.sizes + 2, len(order))
        sizes = depths + own.sizes
        indptr = np.append(0, np.cumsum(sizes))
        places = np.arange(indptr[-1]) - np.repeat(indptr[:-1], sizes)
        partners = order.take(places, mode="clip")
        partners[places >= np.repeat(depths, sizes)] = own.indices
        return Csr.from_indices(indptr, partners)

    width = (count if per_node else 1) + 6 * len(graph.links) // graph.num_nodes
    return Search(replace(ranker, rows=None), candidates, Scope("shortlist", width), retrieve)


def _ordered_by_score(ranker: Ranker, graph: Graph, side: range, end: int) -> Ints:
    """Order a side's nodes, the best first, by putting each in the place of one end of a link."""
    pairs = np.tile(graph.links[0], (len(side), 1))
    pairs[:, end] = side
    return side.start + np.argsort(-ranker(pairs), kind="stable")
