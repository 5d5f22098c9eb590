"""How `stack` reads any graph: its training graph, a fold of that, or another one."""

import math
from functools import cached_property

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Floats
from lpcli.features.content import Content
from lpcli.features.groups.ease import suits_ease
from lpcli.features.inputs import FeatureInputs
from lpcli.features.node_vectors import affordable_width
from lpcli.features.pipeline import FeaturePipeline
from lpcli.features.retrieval import Retrieval
from lpcli.features.typed_retriever import USUAL_WEIGHTS
from lpcli.graph.graph import Graph
from lpcli.models.base import Context, require_like_features
from lpcli.models.boosted.declarations import BoostingSettings
from lpcli.tasks.rules import TaskRules

_SIGNALS = 128

# Unless the settings say otherwise, a list's length grows with the graph, within these limits.
_SHORTEST_LIST = 80
_LONGEST_LIST = 180
_TARGETS_PER_CANDIDATE = 40
_CANDIDATES_PER_LINK = 3  # of an average source


class FeatureSource:
    """Makes one model's feature pipeline and retrieval for each graph that it meets.

    The random signals and the content depend on no link, so all folds of a graph share them.

    Attributes:
        train: The training graph, as far as the model reads it.
        has_content: Whether the model uses node features.
        list_length: How many candidates are retrieved for a node.
        typed_weights: On a typed graph, the weights by which retrieval orders its candidates.
    """

    def __init__(self, train: Graph, settings: BoostingSettings, context: Context) -> None:
        """Decide whether the model reads content and EASE's scores, and how long its lists are.

        In a stream whose links can repeat, a list has a third of the setting `candidates`.
        """
        self.train = train
        self.has_content = settings.features and train.features is not None
        self.list_length = settings.candidates or _usual_list_length(train, context.rules)
        if context.rules.update and context.rules.repeats:
            self.list_length = math.ceil(self.list_length / 3)
        self.typed_weights = USUAL_WEIGHTS
        self._use_ease = settings.ease and not train.relation_names and suits_ease(train)
        self._context = context
        self._prepared_train: tuple[Retrieval, FeaturePipeline] | None = None

    def pipeline(self, graph: Graph) -> FeaturePipeline:
        """Make the pipeline that computes the features of pairs on `graph`."""
        inputs = FeatureInputs(graph, self._signals(graph), self._content(graph), self._use_ease)
        return FeaturePipeline(inputs)

    def retrieval_and_pipeline(
        self, graph: Graph, threads: int
    ) -> tuple[Retrieval, FeaturePipeline]:
        """Make the retrieval of candidates from `graph`, and the pipeline for their features."""
        content = self._content(graph)
        retrieval = Retrieval(graph, self.train, self._context.rules, content, threads)
        retrieval.typed_weights = self.typed_weights
        inputs = FeatureInputs(graph, self._signals(graph), content, self._use_ease)
        return retrieval, FeaturePipeline(inputs)

    def prepared_for_scoring(self, graph: Graph) -> tuple[Retrieval, FeaturePipeline]:
        """Give the retrieval and the pipeline that a scorer uses on `graph`.

        Those of the training graph are kept until another graph is scored, because a run scores
        that graph again right after validation has.
        """
        threads = self._context.threads
        if graph is not self.train:
            self._prepared_train = None
            return self.retrieval_and_pipeline(graph, threads)
        self._prepared_train = self._prepared_train or self.retrieval_and_pipeline(graph, threads)
        return self._prepared_train

    def _signals(self, graph: Graph) -> Floats:
        """Give the [nodes, width] random signs for a graph, which depend only on its size."""
        if graph.num_nodes == self.train.num_nodes:
            return self._train_signals
        return self._draw_signals(graph.num_nodes)

    def _content(self, graph: Graph) -> Content | None:
        """Give a graph's reduced node features, or None if the model uses none."""
        if not self.has_content:
            return None
        if graph.features is self.train.features:
            return self._train_content
        return self._reduce_features(graph)

    @cached_property
    def _train_signals(self) -> Floats:
        """[nodes, width] the random signs of the training graph."""
        return self._draw_signals(self.train.num_nodes)

    @cached_property
    def _train_content(self) -> Content:
        """The reduced node features of the training graph."""
        return self._reduce_features(self.train)

    def _draw_signals(self, num_nodes: int) -> Floats:
        """Draw [nodes, width] random signs from the model's seed."""
        random = RandomState([self._context.seed, 2])
        shape = num_nodes, affordable_width(_SIGNALS, num_nodes)
        bits = random.randint(2, size=shape, dtype=np.int8)
        return (2 * bits - 1).astype(np.float32)

    def _reduce_features(self, graph: Graph) -> Content:
        """Compute the content of a graph, whose node features must be like those of training."""
        random = RandomState([self._context.seed, 3])
        return Content.from_features(require_like_features(graph, self.train), random)


def _usual_list_length(train: Graph, rules: TaskRules) -> int:
    """Choose how many candidates to retrieve for each node.

    In a small sparse graph, nearly all the links that reach the top of a list are among the first
    few dozen candidates. Retrieval is less sure of a newcomer's links, of future ones, and of
    typed ones.
    """
    if rules.newcomers or train.events is not None or train.relation_names:
        return _LONGEST_LIST
    linked_targets = np.count_nonzero(train.in_degrees)
    mean_links = train.out_degrees[train.out_degrees > 0].mean()
    length = linked_targets / _TARGETS_PER_CANDIDATE + _CANDIDATES_PER_LINK * mean_links
    return int(np.clip(length, _SHORTEST_LIST, _LONGEST_LIST))
