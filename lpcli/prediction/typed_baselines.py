"""The simple rules that a search on a typed graph is set beside: popularity, and the best path."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs, equal_runs
from lpcli.features.path_rules import PathRules
from lpcli.features.roles import recent_activity
from lpcli.graph.csr import Csr
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.evidence import empty_evidence
from lpcli.kernels.relation_paths import empty_paths
from lpcli.kernels.typed_candidates import most_confident_ends
from lpcli.models.ranker import Ranker
from lpcli.prediction.search import Scope, Search
from lpcli.tasks.candidates import Candidates

_HALF_LIVES = (0.01, 0.03, 0.1, 0.3)  # of `recency`, as shares of the events
_LONGEST_LIST_OF_A_QUERY = 100  # within a list for the whole graph


def typed_searches(
    graph: TypedGraph, candidates: Candidates, count: int, per_node: bool
) -> Iterator[tuple[str, Search]]:
    """Yield each rule's name and its search for the `count` best. `recency` has several forms."""
    length = count if per_node else min(count, _LONGEST_LIST_OF_A_QUERY)

    def search(ranker: Ranker) -> Search:
        return Search(ranker, candidates, Scope("own rows", ranker.width))

    yield "degree", search(_by_popularity(graph, graph.out_degrees, candidates, length))
    yield "best path", search(_by_best_path(graph, length))
    for half_life in _HALF_LIVES if graph.events else ():
        activity = recent_activity(graph, half_life)
        yield "recency", search(_by_popularity(graph, activity, candidates, length))


def _by_popularity(
    graph: TypedGraph, activity: Floats | Ints, candidates: Candidates, length: int
) -> Ranker:
    """Rank by the product of the two ends' activity in their roles, given as [queries]."""
    least = activity[activity > 0].min() / 2  # so that a query without any still has an order

    def score(pairs: Pairs) -> Floats:
        return np.asarray((activity[pairs[:, 0]] + least) * activity[graph.turned(pairs)[:, 0]])

    @cache
    def most_popular(relation: int) -> Ints:
        """List the present nodes that answer a relation's queries, the most active first."""
        nodes = np.arange(graph.num_nodes)
        of_nodes = activity[graph.queries(nodes, graph.relations.inverse(np.array(relation)))]
        nodes = nodes[(of_nodes > 0) & candidates.is_present(nodes)]
        return nodes[np.argsort(-of_nodes[nodes], kind="stable")]

    def rows(queries: Ints) -> Csr:
        """Give each query so many popular nodes that `length` remain without its known answers."""
        parts = []
        relations = graph.relations_of(queries)
        for run in equal_runs(relations):
            order = most_popular(int(relations[run.start]))
            sizes = np.minimum(length + 1 + graph.out_degrees[queries[run]], len(order))
            indptr = np.append(0, np.cumsum(sizes))
            places = np.arange(indptr[-1]) - np.repeat(indptr[:-1], sizes)
            parts.append(Csr.from_indices(indptr, order[places]))
        found = Csr.stacked(parts)
        return found._replace(weights=score(found.pairs(queries)))

    return Ranker.with_rows(score, rows, 2 * length)


def _by_best_path(graph: TypedGraph, length: int) -> Ranker:
    """Rank by the confidence of the most reliable path, and then by popularity in the relation."""
    rules = PathRules.of_graph(graph)
    paths = empty_paths(rules.links)
    evidence = empty_evidence(rules.links)

    def rows(queries: Ints) -> Csr:
        counts = length + 1 + graph.out_degrees[queries]
        nodes = graph.nodes_of(queries).astype(np.int64)
        relations = graph.relations_of(queries).astype(np.int64)
        return Csr(
            *most_confident_ends(
                rules.links, rules.table, nodes, relations, counts, paths, evidence
            )
        )

    def score(pairs: Pairs) -> Floats:
        """Look each pair up in its query's row. One that is not there gets 0."""
        found = rows(pairs[:, 0])
        owners = np.repeat(np.arange(len(pairs)), found.sizes)
        is_asked = found.indices == pairs[owners, 1]
        return np.bincount(owners, found.weights * is_asked, len(pairs)).astype(float)

    return Ranker.with_rows(score, rows, 2 * length)
