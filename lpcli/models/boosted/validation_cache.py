"""Validation asks the same in every epoch, so its features and its scores so far are kept."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lpcli.arrays import Array, Floats, Pairs
from lpcli.models.boosted.ensemble import Ensemble

_MOST_CACHED_VALUES = 2**28


class _CachedScores(NamedTuple):
    """Some pairs, their features, and their scores under the rule and `num_trees` trees."""

    pairs: Pairs
    features: Floats
    scores: Floats
    num_trees: int


class ValidationCache:
    """Scores repeated questions for trees that are being boosted, applying only the new trees."""

    def __init__(self, ensemble: Ensemble, threads: int) -> None:
        """Start an empty cache of features and scores for trees that are still being boosted."""
        self._ensemble = ensemble
        self._threads = threads
        self._cached: dict[bytes, _CachedScores] = {}

    def scores(
        self, question: Sequence[Array | None], compute: Callable[[], tuple[Pairs, Floats]]
    ) -> tuple[Pairs, Floats]:
        """Give the pairs that answer a question, and their scores under the rule and all trees.

        Args:
            question: The arrays that tell this question from any other.
            compute: Gives the pairs and their features. It is called only if they are not cached.
        """
        parts = [array.tobytes() for array in question if array is not None]
        key = hashlib.sha256(b"|".join(parts)).digest()
        if key in self._cached:
            pairs, features, scores, num_applied = self._cached.pop(key)
        else:
            pairs, features = compute()
            scores = self._ensemble.rule_scores(features)
            num_applied = 0

        trees = self._ensemble.trees
        num_trees = trees.num_trees
        if num_applied < num_trees:
            scores = scores + trees.predict(features, num_applied, self._threads)
        num_cached_values = sum(each.features.size for each in self._cached.values())
        if features.size + num_cached_values <= _MOST_CACHED_VALUES:
            self._cached[key] = _CachedScores(pairs, features, scores, num_trees)
        return pairs, scores
