"""A model behind the view of the graph that it asks for."""

import numpy as np

from lpcli.arrays import Array, Floats, Pairs
from lpcli.data.graph import Graph
from lpcli.models.base import Context, Details, Scorer, Training, Validate
from lpcli.models.declaration import Declaration
from lpcli.models.settings import Settings


class ViewedModel:
    """Takes a task's graphs and pairs as they are, and hands the model only what it `uses`.

    So a model that knows nothing of direction or weights runs on any graph.
    """

    def __init__(
        self, declaration: Declaration, settings: Settings, train: Graph, context: Context
    ) -> None:
        self._uses, self._train = declaration.uses - settings.unused_inputs, train
        self._model = declaration.build(settings, self._view(train), context)
        self.context, self.valid_share = context, self._model.valid_share

    @property
    def details(self) -> Details:
        """What the run should record: the model's own details, and what it has ignored."""
        present = {"direction": self._train.directed, "weights": self._train.weights is not None}
        ignored = " and ".join(name for name in present if present[name] and name not in self._uses)
        own = {**self._model.details, **self._model.counts}
        return own | {"ignored": ignored} if ignored else own

    def fit(self, validate: Validate) -> Training:
        return self._model.fit(lambda scorer: validate(self._for_any_order(scorer, self._train)))

    def scorer(self, graph: Graph) -> Scorer:
        return self._for_any_order(self._model.scorer(self._view(graph)), graph)

    def contributions(self, graph: Graph, pairs: Pairs) -> dict[str, Floats]:
        view = self._view(graph)
        return self._model.contributions(view, view.oriented(pairs))

    def weights(self) -> dict[str, Array]:
        return self._model.weights()

    def restore(self, weights: dict[str, Array]) -> None:
        self._model.restore(weights)

    def count_parameters(self) -> int:
        return self._model.count_parameters()

    def _view(self, graph: Graph) -> Graph:
        return graph.view(direction="direction" in self._uses, weights="weights" in self._uses)

    def _for_any_order(self, scorer: Scorer, graph: Graph) -> Scorer:
        """`scorer` takes pairs as the view of `graph` writes them; the result takes any."""
        view = self._view(graph)

        def score_once(pairs: Pairs) -> Floats:
            # Scored twice, a pair and its reverse could differ by rounding, and so not tie.
            distinct, places = np.unique(view.oriented(pairs), axis=0, return_inverse=True)
            scores = np.asarray(scorer(distinct))
            return scores[places] if len(scores) == len(distinct) else scores

        if view.directed != graph.directed:
            return score_once
        return lambda pairs: scorer(view.oriented(pairs))
