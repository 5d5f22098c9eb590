"""The labelled pairs that the rule and the trees are fitted to."""

from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.models.boosted.loss import Loss

NUM_CUTS = 3


class Examples(NamedTuple):
    """The labelled pairs that the rule and the trees are fitted to.

    Attributes:
        names: The names of the features.
        features: Consecutive blocks of [examples, names].
        loss: It holds the examples' labels and weights.
        cuts: [examples] Cross-validation divides the examples into `NUM_CUTS` parts, called cuts.
            This is the number of each example's cut.
    """

    names: list[str]
    features: list[Floats]
    loss: Loss
    cuts: Ints

    @property
    def size(self) -> int:
        """The number of examples."""
        return len(self.loss.labels)

    def column(self, name: str) -> Floats:
        """Gather the [examples] values of one feature."""
        position = self.names.index(name)
        return np.concatenate([block[:, position] for block in self.features])


def cuts_by_pair(pairs: Pairs) -> Ints:
    """Deal pairs out to the cuts, so that all the copies of one pair are in the same cut."""
    scrambled = pairs.min(axis=1) * 7919 + pairs.max(axis=1) * 104_729
    return np.asarray(scrambled % 1009 % NUM_CUTS)


def cuts_in_order(count: int) -> Ints:
    """Deal examples that are in order of time out to consecutive cuts."""
    return np.arange(count) * NUM_CUTS // count
