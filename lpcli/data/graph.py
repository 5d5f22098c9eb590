"""The undirected simple graph: all that a model ever sees of a dataset."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, distinct, search

Features: TypeAlias = Floats | Any  # [nodes, dimensions], float32; a SciPy CSR array if from text


class Adjacency(NamedTuple):
    """A symmetric 0/1 matrix in CSR form, each row in ascending order."""

    indptr: Ints  # [nodes + 1]
    indices: Ints  # [2 * links]


@dataclass(frozen=True, eq=False)
class Graph:
    num_nodes: int
    links: Pairs  # distinct, smaller end first, in ascending order
    features: Features | None = None
    given_negatives: Pairs | None = None  # to train against, where a benchmark supplies them
    first_side: int | None = None  # in a bipartite graph, links join the nodes below it to the rest
    newcomers: Array | None = None  # [nodes] marks those without any link, which are no negatives

    @classmethod
    def from_rows(
        cls,
        num_nodes: int,
        rows: Pairs,
        features: Features | None = None,
        first_side: int | None = None,
    ) -> "Graph":
        """The graph of any edge rows, whatever their direction, repeats and self-loops."""
        keys = distinct(_keys(rows, num_nodes)[rows[:, 0] != rows[:, 1]])
        links = np.empty((len(keys), 2), np.int64)
        np.divmod(keys, num_nodes, out=(links[:, 0], links[:, 1]))
        return cls(num_nodes, links, features, None, first_side)

    def without(self, positions: Ints) -> "Graph":
        """Mask the links at these positions of `links`, in both directions."""
        kept = np.ones(len(self.links), bool)
        kept[positions] = False
        return replace(self, links=self.links.compress(kept, axis=0))

    def with_links(self, pairs: Pairs) -> "Graph":
        rows = np.concatenate([self.links, pairs])
        return replace(self, links=Graph.from_rows(self.num_nodes, rows).links)

    def induced(self, nodes: Ints) -> "Graph":
        """The graph of these ascending nodes, which are renumbered from 0 in their order."""
        numbers = np.full(self.num_nodes, -1)
        numbers[nodes] = np.arange(len(nodes))
        links = numbers[self.links]
        return Graph(
            len(nodes),
            links[(links >= 0).all(axis=1)],
            None if self.features is None else self.features[nodes],
            first_side=None if self.first_side is None else int((nodes < self.first_side).sum()),
        )

    def positions(self, pairs: Ints) -> Ints:
        """Where each of [..., 2] pairs stands in `links`, if it is a link."""
        return search(self._link_keys, _keys(pairs, self.num_nodes))

    def has_links(self, pairs: Ints) -> Array:
        return np.asarray(self._link_keys[self.positions(pairs)] == _keys(pairs, self.num_nodes))

    def side_for(self, node: int) -> range:
        """The nodes that `node` could be linked to, and itself unless the graph is bipartite."""
        if self.first_side is None or node >= self.first_side:
            return range(self.first_side or self.num_nodes)
        return range(self.first_side, self.num_nodes)

    @cached_property
    def is_newcomer(self) -> Array:
        return np.zeros(self.num_nodes, bool) if self.newcomers is None else self.newcomers

    @cached_property
    def free_degrees(self) -> Ints:
        """How many more links each node could have."""
        if (side := self.first_side) is None:
            return self.num_nodes - 1 - self.degrees
        return (
            np.where(np.arange(self.num_nodes) < side, self.num_nodes - side, side) - self.degrees
        )

    @cached_property
    def degrees(self) -> Ints:
        return np.bincount(self.links.ravel(), minlength=self.num_nodes)

    @cached_property
    def adjacency(self) -> Adjacency:
        from scipy.sparse import csr_array  # slow to import, and reports never need it

        low, high = self.links.T
        ends = [np.concatenate(both, dtype=np.int32) for both in ([high, low], [low, high])]
        matrix = csr_array((np.ones(len(ends[0]), bool), ends), (self.num_nodes, self.num_nodes))
        return Adjacency(matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32))

    @cached_property
    def _link_keys(self) -> Ints:
        return np.append(_keys(self.links, self.num_nodes), self.num_nodes**2)  # and one past all


def canonical(pairs: Ints) -> Pairs:
    """Each pair with its smaller end first."""
    first, second = np.asarray(pairs, np.int64).reshape(-1, 2).T
    return np.column_stack([np.minimum(first, second), np.maximum(first, second)])


def _keys(pairs: Ints, num_nodes: int) -> Ints:
    """One number per unordered pair, in the order of `Graph.links`."""
    first, second = pairs[..., 0], pairs[..., 1]
    keys: Ints = np.minimum(first, second, dtype=np.int64) * num_nodes + np.maximum(first, second)
    return keys
