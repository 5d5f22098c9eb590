"""EASE's scores as features, on graphs small enough to invert, if that is worth its cost."""

import numpy as np

from lpcli.features.group import Columns, FeatureGroup, PairBlock, SizeLimit
from lpcli.features.inputs import FeatureInputs
from lpcli.features.item_weights import ease_weights, for_products, interactions
from lpcli.graph.graph import Graph

_MOST_TARGETS = 6000
_MOST_PAIRS = 2**26
_LEAST_DEGREE = 10  # under this mean, walks say nearly as much
_FEW_TARGETS = 500  # for so few, EASE costs too little to leave it out
_PENALTY_PER_LINK = 0.6  # of a target, on average
_LEAST_PENALTY = 15.0


def is_small_enough_for_ease(graph: Graph) -> bool:
    """Say whether dense matrices of targets by targets and of sources by targets are affordable."""
    sources = len(graph.sources)
    targets = len(graph.targets)
    return targets <= _MOST_TARGETS and sources * targets <= _MOST_PAIRS


def suits_ease(graph: Graph) -> bool:
    """Say whether trees that are trained on this graph should have EASE's scores."""
    mean_degree = graph.degrees[graph.degrees > 0].mean()
    has_few_targets = _count_linked_targets(graph) <= _FEW_TARGETS
    is_worth_it = bool(has_few_targets or mean_degree >= _LEAST_DEGREE)
    return is_worth_it and is_small_enough_for_ease(graph)


def _count_linked_targets(graph: Graph) -> int:
    """Count the targets that have a link. With one kind of node, every node is a target."""
    return int(np.count_nonzero(graph.degrees[graph.targets.start :]))


class EaseScores(FeatureGroup):
    """Gives EASE's score of a pair: with one kind of node, that from each end and their sum."""

    size_limit = SizeLimit("ease", "EASE's scores", is_small_enough_for_ease)
    needs_whole_lists = True  # because `RelativeToBest` reads its score
    prefixes = ("ease",)

    def __init__(self, inputs: FeatureInputs) -> None:
        """Fit EASE to the graph, and precompute the dense scores of all sources by all targets.

        The ridge penalty grows with the mean number of links of a linked target.
        """
        super().__init__(inputs)
        graph = inputs.graph.view(weights=True)
        matrix = interactions(graph)
        linked_targets = _count_linked_targets(graph)
        penalty = _LEAST_PENALTY + _PENALTY_PER_LINK * matrix.nnz / max(linked_targets, 1)
        self._scores = for_products(matrix) @ ease_weights(matrix, penalty)

    @classmethod
    def applies_to(cls, inputs: FeatureInputs) -> bool:
        """Say whether the inputs ask for EASE's scores, by their flag `use_ease`."""
        return inputs.use_ease

    def columns(self, block: PairBlock) -> Columns:
        """Look up each pair's precomputed EASE score, as the column `ease`.

        Unless the graph is bipartite, that is the sum of the scores from either end, which are also
        given as `ease_onward` and `ease_back`.
        """
        graph = self.inputs.graph
        first, second = self.inputs.source_first(block.ends).T
        onward = self._scores[first, second - graph.targets.start]
        if graph.bipartite:
            return {"ease": onward}
        back = self._scores[second, first]
        return {"ease": onward + back, "ease_onward": onward, "ease_back": back}
