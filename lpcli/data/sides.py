"""Which nodes can be linked to which: the one place that knows a bipartite graph's sides."""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints


@dataclass(frozen=True)
class Sides:
    """Links join a source to a target. With one kind of node, every node is both."""

    sources: range
    targets: range

    @classmethod
    def of(cls, num_nodes: int, first_side: int | None) -> "Sides":
        """The nodes below `first_side` are the sources, and the others the targets."""
        return cls(range(first_side or num_nodes), range(first_side or 0, num_nodes))

    @property
    def two(self) -> bool:
        return self.sources != self.targets

    def partners(self, node: int) -> range:
        """List the nodes that `node` could be linked to, and itself if there is one side."""
        return self.targets if node in self.sources else self.sources

    def is_source(self, nodes: Ints) -> Array:
        return np.asarray(nodes < self.sources.stop)

    def is_target(self, nodes: Ints) -> Array:
        return np.asarray(nodes >= self.targets.start)

    def count_partners(self, nodes: Ints) -> Ints:
        """Count the nodes that each of `nodes` could be linked to."""
        first, last = self._partner_bounds(nodes)
        return np.asarray(last - first - (not self.two))

    def draw_partners(self, nodes: Ints, random: RandomState) -> Ints:
        """Draw one of `partners` for each node."""
        return np.asarray(random.randint(*self._partner_bounds(nodes)))

    def _partner_bounds(self, nodes: Ints) -> tuple[Ints, Ints]:
        source, sources, targets = self.is_source(nodes), self.sources, self.targets
        return (
            np.where(source, targets.start, sources.start),
            np.where(source, targets.stop, sources.stop),
        )
