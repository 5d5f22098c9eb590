"""A trained model's best guesses at the missing links, and how far they can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.data.dataset import Dataset
from lpcli.data.graph import Graph
from lpcli.data.partners import Partners
from lpcli.data.task import Task
from lpcli.evaluation.backtest import Backtest, Trust, hidden_links
from lpcli.evaluation.calibration import Calibration
from lpcli.evaluation.scoring import score_pairs
from lpcli.evaluation.search import Scope, Search, choose_scope
from lpcli.models.ranker import Rows
from lpcli.models.retrieval.candidates import Retrieval
from lpcli.models.retrieval.content import Content
from lpcli.models.viewed import ViewedModel

_TRIAL_NODES = 20, 2000  # the fewest and the most
_TRIAL_SHARE = 0.05  # of the pairs that a search may score, for a trial that is dearer than it


@dataclass(frozen=True, eq=False)
class Prediction:
    pairs: Pairs
    scores: Floats
    candidates: int
    exhaustive: bool = True
    trust: Trust | None = None
    probabilities: Floats | None = None


@dataclass(frozen=True)
class Question:
    count: int
    nodes: Ints | None  # whose partners are sought; None for the whole graph's links
    most_pairs: int
    most_is_asked: bool  # by the user, and so binds a model that has its own rows too


@dataclass(frozen=True, eq=False)
class Predictor:
    """The weights are those of the run; the input is every link of `dataset`."""

    model: ViewedModel
    dataset: Dataset  # the run's own, or another
    trained_on: Dataset
    task: Task

    def score(self, pairs: Pairs) -> Prediction:
        """Score these pairs, in their order."""
        self._require_served(pairs)
        scorer, progress = self.model.scorer(self.dataset.graph), self.model.context.progress
        return Prediction(pairs, score_pairs(scorer, pairs, progress), len(pairs))

    def sources(self) -> Ints:
        """List every source that has a link and, if the model reads attributes, the newcomers."""
        graph = self.dataset.graph
        served = (graph.degrees > 0) | (graph.is_newcomer & self.model.reads_features)
        return np.flatnonzero(served[: graph.sides.sources.stop])

    def top(self, question: Question) -> Prediction:
        """Find the best non-links of each of the question's nodes, or of the whole graph."""
        graph, count, by_node = self.dataset.graph, question.count, question.nodes is not None
        nodes = _linked_sources(graph) if question.nodes is None else question.nodes
        self._require_served(nodes)
        partners, ranker = self._partners(graph, self.dataset), self.model.scorer(graph)
        if ranker.retrieves and (graph.degrees[nodes] * ~graph.sides.is_source(nodes)).any():
            ranker = replace(ranker, rows=None)  # it has learned the lists of sources only
        scope = choose_scope(
            ranker, partners, nodes, count, by_node, question.most_pairs, question.most_is_asked
        )
        content = cache(lambda: _content(graph))
        search = Search(
            ranker, partners, scope, self._retrieval(graph, content), self.model.context.progress
        )
        best = search.of_each(nodes, count) if by_node else search.of_all(nodes, count)
        exhaustive = scope.kind == "every pair" or (
            scope.kind == "own rows" and not ranker.retrieves
        )
        del search, ranker  # before the trial's take their memory
        tried = self._backtest(
            question, scope, content if self.dataset is self.trained_on else None
        )
        pairs = graph.oriented(best.pairs) if graph.sides.two else best.pairs
        prediction = Prediction(pairs, best.scores, best.looked_at, exhaustive)
        return (
            replace(prediction, trust=tried[0], probabilities=tried[1](best.scores))
            if tried
            else prediction
        )

    def _backtest(
        self, question: Question, scope: Scope, content: Callable[[], Content | None] | None
    ) -> tuple[Trust, Calibration] | None:
        """None where no test link is like those that the search looks for."""
        graph, known, asked, context = (
            self.dataset.graph,
            self.task.known,
            question.nodes,
            self.model.context,
        )
        for_newcomers = asked is not None and not graph.degrees[asked].any()
        hidden = hidden_links(self.task, for_newcomers)
        if for_newcomers != known.goal.newcomers or not len(hidden.links):
            return None
        retrieve = self._retrieval(known, content or cache(lambda: _content(known)))
        partners = self._partners(known, self.trained_on)
        search = Search(self.model.scorer(known), partners, scope, retrieve, context.progress)
        backtest = Backtest(search, known, hidden, question.count, context.threads)
        if asked is None:
            return backtest.of_all(_linked_sources(known))
        nodes = np.flatnonzero(
            known.is_newcomer & ~self.trained_on.graph.is_newcomer
            if for_newcomers
            else known.degrees
        )
        nodes = nodes[np.isin(known.sides.is_source(nodes), graph.sides.is_source(asked))]
        affordable = max(int(_TRIAL_SHARE * question.most_pairs) // scope.width, len(asked))
        return backtest.of_each(nodes, int(np.clip(affordable, *_TRIAL_NODES)))

    def _partners(self, graph: Graph, dataset: Dataset) -> Partners:
        """A node without a link is no candidate, and a row that the user filtered out is none.

        Such nodes come from held-out links in training, so models learn to favour them.
        """
        taken = graph.links[:0] if self.task.train.goal.repeats else graph.links
        if (filtered := dataset.own.filtered) is not None:
            taken = np.concatenate([taken, filtered])
        return Partners.frozen(
            graph if taken is graph.links else graph.with_rows(taken), graph.degrees > 0
        )

    def _retrieval(
        self, graph: Graph, content: Callable[[], Content | None]
    ) -> Callable[[Ints, int], Rows]:
        retrieval = cache(
            lambda: Retrieval(graph, self.task.train, content(), self.model.context.threads)
        )
        return lambda nodes, count: retrieval().shortlist(nodes, count)

    def _require_served(self, nodes: Ints) -> None:
        if self.dataset.graph.is_newcomer[nodes].any():
            self.model.require_new_nodes()


def _linked_sources(graph: Graph) -> Ints:
    return np.flatnonzero(graph.degrees[: graph.sides.sources.stop])


def _content(graph: Graph) -> Content | None:
    return None if graph.features is None else Content.of(graph.features, np.random.RandomState(0))
