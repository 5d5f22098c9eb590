"""Candidates for the queries of a typed graph: by paths, tokens, counts and factors."""

from functools import cached_property

import numpy as np

from lpcli.arrays import Array, Floats, Ints, equal_runs
from lpcli.features.content import Content
from lpcli.features.graph_retriever import RetrievedCandidates
from lpcli.features.path_rules import PathRules
from lpcli.features.relation_factors import FactorScores, RelationFactors
from lpcli.features.roles import Roles, recent_activity
from lpcli.graph.csr import Csr
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.evidence import CHANNELS, RETRIEVAL_CHANNELS, Evidence, empty_evidence
from lpcli.kernels.relation_paths import Paths, empty_paths
from lpcli.kernels.top_k import highest
from lpcli.kernels.typed_candidates import RelationHints, retrieve_typed
from lpcli.tasks.candidates import Candidates

_USUAL_NODES = 200  # by each of two measures
_HALF_LIFE = 0.1  # of a role's popularity in a graph with times, as a share of the events
_ANSWERS_PER_EXTRA_CANDIDATE = 4  # a query with many known answers has many more to find
_MOST_EXTRA_LISTS = 4


def retrieval_weights(**by_channel: float) -> Floats:
    """Make the weights by which retrieval orders candidates. A channel that is not named gets 0."""
    return np.array([by_channel.get(name, 0) for name in RETRIEVAL_CHANNELS], np.float32)


# These serve until a model has learned its own.
USUAL_WEIGHTS = retrieval_weights(
    path_best=3,
    path_local_best=2,
    path_focus_sum=2,
    token_best=2,
    neighbour_votes=1,
    back_spread=0.5,
    role_share=3,
    role_lacking=0.5,
    factor_sum=2,
    same_link=2,
    is_self=2,
)


class TypedRetriever:
    """Retrieves and describes the candidates of typed queries. Any thread may call it.

    Attributes:
        graph: The graph that it searches.
        roles: The roles of that graph's nodes, which the features read too.
    """

    def __init__(
        self, graph: TypedGraph, content: Content | None, candidates: Candidates, threads: int
    ) -> None:
        """Prepare the graph. Of the `candidates`, only those that have a link are retrieved."""
        self.graph = graph
        self.roles = Roles(graph)
        self._rules = PathRules.of_graph(graph, threads)
        self._factors = RelationFactors(graph, self._rules.links, content)
        self._excluded = candidates.excluded_rows
        self._spare_scratch: list[tuple[Paths, Evidence]] = []

    def __call__(
        self, queries: Ints, count: int, given: Csr, weights: Floats = USUAL_WEIGHTS
    ) -> RetrievedCandidates:
        """Find about `count` candidates for each query, with the best first.

        Args:
            given: For each query, more partners to append to its row and to describe.
            weights: From `retrieval_weights`, or learned.
        """
        parts = [
            self._of_one_relation(
                queries[run], count, given.take_rows(np.arange(run.start, run.stop)), weights
            )
            for run in equal_runs(self.graph.relations_of(queries))
        ]
        if len(parts) == 1:
            return parts[0]
        columns = {
            name: np.concatenate([part.columns[name] for part in parts])
            for name in parts[0].columns
        }
        return RetrievedCandidates(Csr.stacked([part.rows for part in parts]), columns)

    def _of_one_relation(
        self, queries: Ints, count: int, given: Csr, weights: Floats
    ) -> RetrievedCandidates:
        """Do the work of a call, for queries that are all about one relation."""
        graph = self.graph
        links = self._rules.links
        nodes = graph.nodes_of(queries).astype(np.int64)
        factors = self._factors.scores(nodes, int(graph.relations_of(queries[:1])[0]))
        extra = graph.out_degrees[queries] // _ANSWERS_PER_EXTRA_CANDIDATE
        try:
            paths, evidence = self._spare_scratch.pop()
        except IndexError:  # none has been made yet, or other threads have them all
            paths, evidence = empty_paths(links), empty_evidence(links)
        starts, partners, values = retrieve_typed(
            links,
            self._rules.table,
            self._hints(queries[:1], factors),
            nodes,
            count + np.minimum(extra, _MOST_EXTRA_LISTS * count),
            factors.of_pool(),
            self._excluded.take_rows(queries)[:2],
            given[:2],
            weights,
            paths,
            evidence,
        )
        self._spare_scratch.append((paths, evidence))
        rows = Csr.from_indices(starts, partners)
        columns: dict[str, Array] = dict(zip(CHANNELS, values, strict=True))
        del columns["direct_relation"]  # a number that means nothing on another graph
        return RetrievedCandidates(rows, columns | factors.columns(rows))

    def _hints(self, query: Ints, factors: FactorScores) -> RelationHints:
        """Gather what is known of the candidates of all the queries about one query's relation."""
        graph = self.graph
        [relation] = graph.relations_of(query)
        inverse = int(graph.relations.inverse(relation))
        is_candidate = graph.partner_pools[graph.pool_of(query)[0]] & (graph.degrees > 0)
        role = self.roles.of_relation(inverse)
        shares = role.counts / max(role.counts.sum(), 1)
        if graph.events:
            shares = self._recent_shares[graph.queries(np.arange(graph.num_nodes), inverse)]
        lacking = np.where(role.counts > 0, 0, role.chances.clip(0, 1))
        usual = [_best_candidates(values, is_candidate) for values in (shares, lacking)]
        return RelationHints(
            relation=int(relation),
            is_candidate=is_candidate,
            may_loop=bool(graph.may_loop(query)[0]),
            role_shares=shares.astype(np.float32),
            role_lacking=lacking.astype(np.float32),
            usual_nodes=np.concatenate(usual),
            pool=factors.pool,
            pool_places=factors.pool_places,
        )

    @cached_property
    def _recent_shares(self) -> Floats:
        """[queries] each one's share of its relation's latest events."""
        return recent_activity(self.graph, _HALF_LIFE)


def _best_candidates(values: Floats, is_candidate: Array) -> Ints:
    """List the candidates that have the highest of [nodes] values."""
    nodes = np.flatnonzero(is_candidate)
    best = np.empty(_USUAL_NODES, np.int64)
    return nodes[best[: highest(values[nodes].astype(np.float32), best)]]
