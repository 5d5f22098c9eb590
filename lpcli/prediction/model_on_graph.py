"""A fitted model on one input graph: each pair's one score, and the searches for the best pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.evaluation.scoring import score_pairs
from lpcli.features.content import Content
from lpcli.features.retrieval import Retrieval
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.models.ranker import Ranker
from lpcli.models.viewed import ViewedModel
from lpcli.prediction.search import Audience, Scope, Search, SearchRequest, choose_scope
from lpcli.tasks.candidates import Candidates


@dataclass(frozen=True, eq=False)
class ModelOnGraph:
    """A model applied to a graph. What it prepares for one question, it keeps for the next.

    Attributes:
        train: The graph that the model was trained on.
        filtered: The pairs that the user has turned down, which are no candidates.
        added: [nodes] marks the nodes without a link that training never met, if there are any.
            Other pairs are scored on the graph without them, so that they change no other score.
        relocate: Turns the model's ranker into one that does its work elsewhere, such as on a
            cluster.
    """

    model: ViewedModel
    graph: Graph
    train: Graph
    filtered: Pairs
    added: Array | None = None
    relocate: Callable[[Ranker], Ranker] | None = None
    _retrievals: dict[bool, Retrieval] = field(default_factory=dict, init=False)

    @cached_property
    def ranker(self) -> Ranker:
        """What scores the pairs and the rows of every search."""
        ranker = self._own_ranker()
        return self.relocate(ranker) if self.relocate else ranker

    def score(self, pairs: Pairs) -> Floats:
        """Score pairs. A model that sees an undirected pair from one end gives the mean of both."""
        if not self._sees_one_end:
            return score_pairs(self.ranker, pairs, self.model.context.progress)
        both_ways = np.concatenate([pairs, pairs[:, ::-1]])
        return np.asarray(self._score_from_first_end(both_ways).reshape(2, -1).mean(axis=0))

    def contributions(self, pairs: Pairs) -> dict[str, Floats]:
        """Split each pair's score into named parts that add up to it, if the model has such."""
        if not self._sees_one_end:
            return self._contributions_as_given(pairs)
        parts = self._contributions_as_given(np.concatenate([pairs, pairs[:, ::-1]]))
        return {name: values.reshape(2, -1).mean(axis=0) for name, values in parts.items()}

    def as_searched(self, audience: Audience) -> Graph:
        """Give the graph in which the audience's links lead out of its nodes."""
        return self.graph.reversed if audience.targets else self.graph

    def linked_nodes(self, audience: Audience) -> Ints:
        """List the nodes that have a link and are on the audience's side."""
        side = self.graph.targets if audience.targets else self.graph.sources
        return side.start + np.flatnonzero(self.graph.degrees[side.start : side.stop])

    def usual_queries(self, audience: Audience, nodes: Ints) -> Ints:
        """List in ascending order what a search asks about some of the audience's nodes."""
        queries = self.graph.usual_queries(nodes, self.relations_of(audience), audience.targets)
        return np.sort(queries[queries >= 0])

    def relations_of(self, audience: Audience) -> tuple[str, ...]:
        """Name the relations that an audience is asked about. No name stands for all of them."""
        return audience.relations or self.model.context.rules.target_relations

    def scope(self, audience: Audience, nodes: Ints, request: SearchRequest) -> Scope:
        """Decide which candidates of these nodes a search should score."""
        candidates = self._candidates_of(audience, request.among)
        return choose_scope(self._ranker_for(audience), candidates, nodes, request)

    def is_exhaustive(self, audience: Audience, scope: Scope) -> bool:
        """Say whether no pair that a search passes over could have been among the best."""
        has_complete_rows = scope.kind == "own rows" and not self._ranker_for(audience).retrieves
        return scope.kind == "every pair" or has_complete_rows

    def search(self, audience: Audience, scope: Scope, among: Array | None = None) -> Search:
        """Make the search for the audience's partners, whose pairs have the asked node first."""
        ranker = self._ranker_for(audience)
        is_inward = self._is_inward(audience)
        # A model's rows may round otherwise than its scores of single pairs.
        has_other_rounding = scope.kind == "own rows" and not ranker.retrieves
        is_asked_inversely = scope.kind == "own rows" and self._is_inverse(audience)
        needs_rescoring = self._sees_one_end or has_other_rounding or is_asked_inversely
        return Search(
            ranker,
            self._candidates_of(audience, among),
            scope,
            lambda nodes, count: self._retrieval(is_inward).shortlist(nodes, count),
            self.model.context.progress,
            rescore=self._final_scores if needs_rescoring else None,
            fills_lists=among is not None,
        )

    def as_links(self, audience: Audience, pairs: Pairs) -> Pairs:
        """Write pairs that have the asked node first with their source first."""
        return np.ascontiguousarray(self.graph.turned(pairs)) if audience.targets else pairs

    def _final_scores(self, pairs: Pairs, found_scores: Floats) -> Floats:
        """Give what `score` would for pairs that a search has found, with the scores it saw."""
        if not self._sees_one_end:
            return self.score(self.graph.oriented(pairs) if self.graph.has_roles else pairs)
        return (found_scores + self._score_from_first_end(pairs[:, ::-1])) / 2

    def _score_from_first_end(self, pairs: Pairs) -> Floats:
        """Score each pair as an entry of its first node's list."""
        order = np.argsort(pairs[:, 0], kind="stable")  # so that each list is made once
        scores = np.empty(len(pairs))
        scores[order] = score_pairs(self.ranker, pairs[order], self.model.context.progress)
        return scores

    def _is_inward(self, audience: Audience) -> bool:
        """Say whether the links into nodes of a directed graph are sought, by turning it round."""
        return audience.targets and self.graph.directed and not self._is_inverse(audience)

    def _is_inverse(self, audience: Audience) -> bool:
        """Say whether the links into nodes of a typed graph are sought, by inverse relations."""
        return audience.targets and bool(self.graph.relation_names)

    @property
    def _sees_one_end(self) -> bool:
        """Whether the model's score of an undirected pair depends on which end comes first."""
        return self.ranker.retrieves and not self.graph.has_roles

    def _ranker_for(self, audience: Audience) -> Ranker:
        """Give the ranker that takes pairs with a node of the audience first."""
        ranker = self.ranker
        if self._is_inverse(audience):  # a link's one score is that from its source's end
            from_source = Ranker.from_scorer(lambda pairs: ranker(self.as_links(audience, pairs)))
            return replace(ranker, score=from_source.score, retrieves=True)
        if self._is_inward(audience):
            return Ranker.from_scorer(lambda pairs: ranker(self.as_links(audience, pairs)))
        if ranker.retrieves and audience.targets and not audience.newcomers:
            return replace(ranker, rows=None)  # it has learned the lists of sources only
        return ranker

    def _candidates_of(self, audience: Audience, among: Array | None) -> Candidates:
        """Say who may be proposed to the audience, within any restriction."""
        candidates = self._inward_candidates if self._is_inward(audience) else self._candidates
        return candidates if among is None else candidates.among(among & (self.graph.degrees > 0))

    @cached_property
    def _candidates(self) -> Candidates:
        """Who may be proposed to whom.

        A filtered pair is no candidate. Nor is a node without a link: such nodes come from
        held-out links in training, so models learn to favour them.
        """
        candidates = self.model.context.rules.candidates(self.graph).among(self.graph.degrees > 0)
        return candidates.excluding(self.filtered) if len(self.filtered) else candidates

    @cached_property
    def _inward_candidates(self) -> Candidates:
        """Who may be proposed as the source of a link into each node."""
        return self._candidates.reversed

    def _retrieval(self, is_inward: bool) -> Retrieval:
        """Give what retrieves shortlists in one direction, and prepare it on first use."""
        if is_inward not in self._retrievals:
            graph = self.graph.reversed if is_inward else self.graph
            content = None
            if graph.features is not None:
                content = Content.from_features(graph.features, np.random.RandomState(0))
            context = self.model.context
            retrieval = Retrieval(graph, self.train, context.rules, content, context.threads)
            self._retrievals[is_inward] = retrieval
        return self._retrievals[is_inward]

    def _own_ranker(self) -> Ranker:
        """Make the model's ranker on the graph, in this process."""
        if self.added is None:
            return self.model.scorer(self.graph)
        on_all_nodes = cache(lambda: self.model.scorer(self.graph))
        return _joined_ranker(
            self.model.scorer(self._without_added), on_all_nodes, self.graph, self.added
        )

    @cached_property
    def _without_added(self) -> Graph:
        """The graph without the `added` nodes, in which the others are numbered anew."""
        assert self.added is not None
        return self.graph.induced(np.flatnonzero(~self.added))

    def _contributions_as_given(self, pairs: Pairs) -> dict[str, Floats]:
        """Split the score that `ranker` gives each pair, on the graph that it uses for it."""
        if self.added is None:
            return self.model.contributions(self.graph, pairs)
        has_added = self.added[self.graph.nodes_of(pairs)].any(axis=1)
        renumbered = _without_added_nodes(self.graph, self.added, pairs)
        parts: dict[str, Floats] = {}
        for chosen, graph, asked in (
            (~has_added, self._without_added, renumbered),
            (has_added, self.graph, pairs),
        ):
            if chosen.any():
                for name, values in self.model.contributions(graph, asked[chosen]).items():
                    parts.setdefault(name, np.zeros(len(pairs)))[chosen] = values
        return parts


def _without_added_nodes(graph: Graph, added: Array, numbers: Ints) -> Pairs:
    """Write queries or pairs in the numbers of the graph without the [nodes] `added` ones."""
    new_nodes = np.cumsum(~added) - 1
    return np.asarray(graph.renumbered(numbers, new_nodes, int(new_nodes[-1]) + 1), np.int64)


def _joined_ranker(
    usual: Ranker, on_all_nodes: Callable[[], Ranker], graph: Graph, added: Array
) -> Ranker:
    """Join two rankers: one for the pairs that have an added node, and one for all the others.

    Args:
        usual: The ranker on the graph without the added nodes, in that graph's numbers.
        on_all_nodes: Gives the ranker on the whole graph.
    """
    kept = np.flatnonzero(~added).astype(np.int32)

    def score(pairs: Pairs, _: Ints | None) -> Floats:
        """Score each pair by the ranker that is meant for it."""
        has_added = added[graph.nodes_of(pairs)].any(axis=1)
        if has_added.all():
            return on_all_nodes()(pairs)
        usual_scores = np.asarray(usual(_without_added_nodes(graph, added, pairs[~has_added])))
        scores = np.empty(len(pairs), usual_scores.dtype)
        scores[~has_added] = usual_scores
        if has_added.any():
            scores[has_added] = on_all_nodes()(pairs[has_added])
        return scores

    def rows(nodes: Ints, _: Ints | None) -> Csr:
        """Take each node's row from the ranker that is meant for it."""
        is_added = added[graph.nodes_of(nodes)]
        parts = []
        if not is_added.all():
            assert usual.rows is not None
            found = usual.rows(_without_added_nodes(graph, added, nodes[~is_added]), None)
            parts.append(found._replace(indices=kept[found.indices]))
        if is_added.any():
            whole_graph_rows = on_all_nodes().rows
            assert whole_graph_rows is not None
            parts.append(whole_graph_rows(nodes[is_added], None))
        return Csr.stacked(parts).take_rows(np.argsort(np.argsort(is_added, kind="stable")))

    return replace(usual, score=score, rows=rows if usual.rows else None)
