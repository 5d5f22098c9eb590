"""A trained model's best guesses at the missing links, and how far they can be trusted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.data.dataset import Dataset
from lpcli.data.graph import Graph
from lpcli.data.task import Task, unseen_ends
from lpcli.evaluation.candidates import best_pairs, find_candidates
from lpcli.evaluation.scoring import score_pairs
from lpcli.models.viewed import ViewedModel

TRIAL_NODES = 20


@dataclass(frozen=True)
class Trust:
    """The same search with the test links hidden. Each share is of the pairs it proposed."""

    searches: int  # one of the whole graph, or one for each of some nodes with a test link
    proposed: int
    precision: float
    degree_precision: float  # of the same candidates, ranked by the product of their degrees
    chance: float  # the share of test links among the candidates
    hidden_links: int
    candidate_recall: float  # the share of those that were candidates at all


@dataclass(frozen=True, eq=False)
class Prediction:
    pairs: Pairs
    scores: Floats
    candidates: int
    exhaustive: bool = True
    trust: Trust | None = None


@dataclass(frozen=True, eq=False)
class Predictor:
    """The weights are those of the run; the input is every link that is known."""

    model: ViewedModel
    dataset: Dataset
    task: Task

    def score(self, pairs: Pairs) -> Prediction:
        """Score these pairs, in their order."""
        scorer, progress = self.model.scorer(self.dataset.graph), self.model.context.progress
        return Prediction(pairs, score_pairs(scorer, pairs, progress), len(pairs))

    def top(self, count: int, nodes: Ints | None, most_pairs: int) -> Prediction:
        """The `count` best non-links of each of `nodes` in turn, or of the whole graph."""
        graph, progress = self.dataset.graph, self.model.context.progress
        trust, scorer = self._trust(count, nodes, most_pairs), self.model.scorer(graph)
        lists, scores, searches = [], [], []
        for node in [None] if nodes is None else nodes.tolist():
            searches.append(find_candidates(graph, node, most_pairs, progress))
            pairs, best = best_pairs(scorer, searches[-1].pairs, count, progress)
            lists.append(pairs if node is None else graph.led_by(node, pairs))
            scores.append(best)
        return Prediction(
            np.concatenate(lists),
            np.concatenate([each for each in scores if len(each)] or scores),
            sum(len(search.pairs) for search in searches),
            all(search.exhaustive for search in searches),
            trust,
        )

    def _trust(self, count: int, nodes: Ints | None, most_pairs: int) -> Trust | None:
        """None where no test link is like those that the search looks for."""
        known, hidden, progress = self.task.known, self._hidden, self.model.context.progress
        if not len(hidden.links) or (
            nodes is not None and not self.dataset.graph.degrees[nodes].any()
        ):
            return None
        scorer, totals = self.model.scorer(known), np.zeros(6, np.int64)

        def by_degree(pairs: Pairs) -> Floats:
            sources, targets = pairs.T
            return np.asarray(known.out_degrees[sources] * known.in_degrees[targets], np.float64)

        queries = [None] if nodes is None else self._trial_nodes(nodes).tolist()
        for query in queries:
            pairs = find_candidates(known, query, most_pairs, progress).pairs
            best, popular = (best_pairs(s, pairs, count, progress)[0] for s in (scorer, by_degree))
            wanted = len(hidden.links) if query is None else hidden.out_degrees[query]
            hits = [hidden.has_links(found).sum() for found in (best, popular, pairs)]
            totals += [*hits, len(best), len(pairs), wanted]
        found, by_degrees, reached, proposed, candidates, wanted = map(int, totals)
        shares = found / proposed, by_degrees / proposed, reached / candidates
        return Trust(len(queries), proposed, *shares, wanted, reached / wanted)

    def _trial_nodes(self, asked: Ints) -> Ints:
        """Nodes with a test link, from the side of the node that was asked about."""
        nodes, is_source = np.flatnonzero(self._hidden.out_degrees), self._hidden.sides.is_source
        nodes = nodes[np.isin(is_source(nodes), is_source(asked))]
        return np.random.RandomState(0).permutation(nodes)[:TRIAL_NODES]

    @cached_property
    def _hidden(self) -> Graph:
        """The test links that a search could find: new ones, between nodes that have a link."""
        known, test = self.task.known, self.task.test.positives
        findable = ~known.has_links(test) & (unseen_ends(known, test) == 0)
        return known.with_rows(test[findable])
