"""A task: an input graph, and held-out queries about it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.data.graph import Graph

_SMALLEST_SAMPLE = 100  # enough negatives for every Hits@K


@dataclass(frozen=True, eq=False)
class Queries:
    """Links to find, and the non-links that they are ranked against."""

    positives: Pairs
    negatives: Ints  # [negatives, 2] shared by all links, or [links, negatives, 2], each its own
    weights: Floats | None = None  # [links] for when they join an input graph; never for scoring

    @property
    def shared(self) -> bool:
        return self.negatives.ndim == 2

    @property
    def rivals(self) -> int:
        """How many negatives a link is ranked against."""
        return int(self.negatives.shape[-2])

    def only(self, chosen: Array) -> "Queries":
        """Keep the chosen links, as yet without negatives."""
        weights = None if self.weights is None else self.weights[chosen]
        return Queries(self.positives[chosen], self.positives[:0], weights)

    def sample(self, share: float) -> "Queries":
        """Take a share of the links and of their negatives, the same for every model and seed."""
        if share == 1:
            return self
        links = _sample(len(self.positives), share)
        negatives = _sample(len(self.negatives), share) if self.shared else links
        return replace(self.only(links), negatives=self.negatives[negatives])


@dataclass(frozen=True, eq=False)
class Task:
    """A model trains on `train`, is validated on it, and is tested on `test_input`."""

    train: Graph
    valid: Queries
    test: Queries
    valid_as_input: bool = False

    @cached_property
    def known(self) -> Graph:
        """The training and the validation links."""
        return self.train.with_links(self.valid.positives, self.valid.weights)

    @property
    def test_input(self) -> Graph:
        return self.known if self.valid_as_input else self.train

    @property
    def held_out_links(self) -> Pairs:
        return np.concatenate([self.valid.positives, self.test.positives])

    def with_negatives(self, valid: Ints, test: Ints) -> "Task":
        """Give the validation and the test links these negatives."""
        return replace(
            self,
            valid=replace(self.valid, negatives=valid),
            test=replace(self.test, negatives=test),
        )


def unseen_ends(train: Graph, pairs: Pairs) -> Ints:
    """Count how many of each pair's two ends have no training link."""
    return np.asarray((train.degrees[pairs] == 0).sum(axis=1))


def _sample(total: int, share: float) -> Ints:
    count = max(math.ceil(share * total), _SMALLEST_SAMPLE)
    return np.sort(np.random.RandomState(0).permutation(total)[:count])
