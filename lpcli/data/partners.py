"""Which nodes could be a node's next partner: the candidates of full ranking and of a search."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints
from lpcli.data.graph import NEVER, Graph


class Moments(NamedTuple):
    """When each of some questions is asked, in events."""

    visible: Ints  # that the model sees
    earlier: Ints  # that came before its time

    @classmethod
    def frozen(cls, count: int) -> "Moments":
        """For an input that never changes, in which whatever is there has come at 0."""
        return cls(*np.ones((2, count), np.int64))

    def at(self, chosen: Array | slice) -> "Moments":
        return Moments(self.visible[chosen], self.earlier[chosen])


@dataclass(frozen=True, eq=False)
class Partners:
    """A partner is on the other side, is present, and is not taken."""

    taken: Graph  # the pairs that are no candidates
    since: Ints  # [its links] the event with which each became so
    arrivals: Ints  # [nodes] the event with which each is present

    @classmethod
    def frozen(cls, taken: Graph, present: Array) -> "Partners":
        """The `present` nodes, but for the links of `taken`."""
        return cls(taken, np.zeros(len(taken.links), np.int64), np.where(present, 0, NEVER))

    def with_repeats(self) -> "Partners":
        """Let the linked pairs be candidates too."""
        return replace(self, taken=self.taken.with_rows(self.taken.links[:0]), since=self.since[:0])

    def is_present(self, nodes: Ints, moments: Moments) -> Array:
        return np.asarray(self.arrivals[nodes] < moments.visible)

    def allows(self, pairs: Ints, moments: Moments) -> Array:
        """Say of pairs across the sides whether the second node is a candidate of the first."""
        since = np.append(self.since, NEVER)[self.taken.positions(pairs)]
        taken = self.taken.has_links(pairs) & (since < moments.earlier)
        present = self.is_present(pairs[:, 1], moments)
        return np.asarray(~taken & present & (pairs[:, 0] != pairs[:, 1]))

    def count_present(self, nodes: Ints, moments: Moments) -> Ints:
        """Count the nodes that are present on the side opposite each node."""
        counts = [self.arrivals[side].searchsorted(moments.visible) for side in self._by_arrival]
        return np.where(self.taken.sides.is_source(nodes), counts[1], counts[0])

    def draw(self, nodes: Ints, moments: Moments, random: RandomState) -> Ints:
        """Draw a present node opposite each node. It may be taken, or the node itself."""
        sources, targets = self._by_arrival
        places = random.randint(self.count_present(nodes, moments).clip(1))
        places += len(sources) * self.taken.sides.is_source(nodes)
        return np.asarray(np.concatenate([sources, targets])[places])

    @cached_property
    def rows(self) -> tuple[Ints, Ints, Ints]:
        """The taken pairs as a CSR, whose values are `since`."""
        indptr, indices, _ = self.taken.view(direction=True).outgoing
        if not self.since.any():
            return indptr, indices, np.zeros(len(indices), np.int64)
        owners = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
        return indptr, indices, self.since[self.taken.positions(np.column_stack([owners, indices]))]

    @cached_property
    def _by_arrival(self) -> list[Ints]:
        """The sources, and the targets."""
        sides = self.taken.sides
        return [
            side.start + np.argsort(self.arrivals[side.start : side.stop], kind="stable")
            for side in (sides.sources, sides.targets)
        ]
