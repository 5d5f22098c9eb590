"""A model behind the view of the graph that it asks for."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.graph.graph import Graph
from lpcli.models.base import Context, Details, Training
from lpcli.models.declaration import Declaration
from lpcli.models.merged_relations import for_typed_queries
from lpcli.models.ranker import Ranker, Scorer
from lpcli.models.replay import StreamReplay
from lpcli.models.settings import Settings


class ViewedModel:
    """Wraps a model, and hands it only what it `uses` of a task's graphs and pairs.

    So a model that knows nothing of direction, weights, time or relations runs on any graph.
    """

    def __init__(
        self, declaration: Declaration, settings: Settings, train: Graph, context: Context
    ) -> None:
        """Build the declared model on a view of `train` with only the inputs that it uses.

        It raises an InputError if the task has newcomers and the model cannot score new nodes.
        """
        self._uses = declaration.uses - settings.unused_inputs
        self._train = train
        self._target_relations = context.rules.target_relations
        self._model = declaration.build(settings, self._view(train), context)
        self.context = context
        self.valid_share = self._model.valid_share
        if context.rules.newcomers:
            self.require_new_nodes()

    @property
    def details(self) -> Details:
        """What the run should record: the model's own details, and what it has ignored."""
        details: Details = {**self._model.details, **self._model.counts}
        graph_has = {
            "direction": self._train.directed,
            "weights": self._train.weights is not None,
            "time": self._train.events is not None,
            "relations": bool(self._train.relation_names),
        }
        used = self._uses - self._model.unused_inputs
        if graph_has["relations"] and "relations" in used:
            used |= {"direction"}  # which a relation and its inverse tell apart
        ignored = [name for name, present in graph_has.items() if present and name not in used]
        if ignored:
            details["ignored"] = " and ".join(ignored)
        return details

    @property
    def reads_features(self) -> bool:
        """Whether the model reads node features, and so can tell nodes without links apart."""
        wanted = "features" in self._uses and getattr(self._model.settings, "features", True)
        return wanted and self._train.features is not None and not self._model.learns_node_vectors

    def require_new_nodes(self) -> None:
        """Raise an InputError unless the model can score nodes that training never met."""
        self._model.require_new_nodes()

    def fit(self, validate: Callable[[Ranker], float], valid_input: Graph) -> Training:
        """Train the model, and return the record of that.

        Args:
            validate: Turns a ranker into its validation score.
            valid_input: The graph of the validation part, which in a stream grows. Only a model
                that follows streams is validated on it; any other, on the training graph.
        """
        if valid_input is not self._train and self._model.follows_streams:
            return self._model.fit(lambda _: validate(self.scorer_under_cutoffs(valid_input)))
        return self._model.fit(lambda scorer: validate(self._for_any_order(scorer, self._train)))

    def scorer(self, graph: Graph) -> Ranker:
        """Do the work for a graph once, and return what scores its pairs."""
        return self._for_any_order(self._model.scorer(self._view(graph)), graph)

    def scorer_under_cutoffs(self, graph: Graph) -> Ranker:
        """Make the scorer of a part's graph, which in a stream keeps to each query's cutoff."""
        input_grows = self.context.rules.update and graph is not self._train
        if not input_grows or self._model.follows_streams:
            return self.scorer(graph)
        reads_weights = "weights" in self._uses and graph.weights is not None
        reads_repeats = "time" in self._uses or reads_weights
        return StreamReplay(graph, self.scorer, reads_repeats, len(self._train.timeline)).ranker()

    def contributions(self, graph: Graph, pairs: Pairs) -> dict[str, Floats]:
        """Split each pair's score into named parts that add up to it, if the model has such."""
        view = self._view(graph)
        return self._model.contributions(
            view, pairs if view.relation_names else graph.nodes_of(pairs)
        )

    def weights(self) -> dict[str, Array]:
        """Return all that the model has learned, as named arrays that a run can store."""
        return self._model.weights()

    def restore(self, weights: dict[str, Array]) -> None:
        """Load stored weights into the model, in place of fitting it."""
        self._model.restore(weights)

    def count_parameters(self) -> int:
        """Count the numbers that the model learns."""
        return self._model.count_parameters()

    def _view(self, graph: Graph) -> Graph:
        """Strip a graph of the direction, weights, times and relations that the model does not use.

        Without relations, a model gets the links of the target relations, merged.
        """
        uses = self._uses
        if "relations" not in uses:
            graph = graph.merged(self._target_relations)
        return graph.view(
            direction="direction" in uses,
            weights="weights" in uses,
            time="time" in uses,
            relations="relations" in uses,
        )

    def _for_any_order(self, scorer: Scorer, graph: Graph) -> Ranker:
        """Wrap the model's scorer so that it takes pairs of `graph` with either end first.

        The model itself gets each pair as its view of the graph writes links.
        """
        view = self._view(graph)
        ranker = Ranker.from_scorer(scorer)
        if view.relation_names:  # such a model answers each query from the end that it names
            return ranker
        keeps_asked_order = ranker.retrieves and not view.has_roles
        ignores_direction = view.directed != graph.directed

        def score(pairs: Pairs, cutoffs: Ints | None) -> Floats:
            """Write the pairs as the model expects them, and score them."""
            if not keeps_asked_order:
                pairs = view.oriented(pairs)
            needs_cutoffs = self._model.follows_streams and cutoffs is not None
            if ignores_direction and not needs_cutoffs:
                return _score_each_pair_once(ranker, view, pairs)
            return ranker.score(pairs, cutoffs)

        for_any_order = replace(ranker, score=score)
        if graph.relation_names:
            return for_typed_queries(for_any_order, graph, view.directed)
        return for_any_order


def _score_each_pair_once(ranker: Ranker, undirected: Graph, pairs: Pairs) -> Floats:
    """Score pairs so that repeats and reverses of a pair share a single score.

    Scored twice, a pair and its reverse could differ by rounding, and so not tie.
    """
    distinct = undirected.on_same_nodes(pairs)
    is_loop = pairs[:, 0] == pairs[:, 1]  # a graph drops these, so they are scored after its links
    asked = np.concatenate([distinct.links, pairs[is_loop]])
    scores = np.asarray(ranker(asked))
    if len(scores) != len(asked):
        return scores  # for the evaluator to refuse
    loop_places = len(distinct.links) + np.cumsum(is_loop) - 1
    places = np.where(is_loop, loop_places, distinct.positions(pairs))
    return scores[places]
