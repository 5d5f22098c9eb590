"""Uniform non-links, drawn by rank: no rejection, so a dense graph costs no more than a sparse one.

Draws take a `RandomState`, whose stream NumPy has frozen, so a seed outlives a NumPy upgrade.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs, chunks, distinct, search
from lpcli.data.graph import Graph, canonical
from lpcli.errors import InputError

_LINKS_AT_ONCE = 2**20


class NonLinks:
    """The unlinked pairs within ascending `nodes` (by default all), or between them and others."""

    def __init__(self, graph: Graph, nodes: Ints | None = None, others: Ints | None = None) -> None:
        self._nodes = np.arange(graph.num_nodes) if nodes is None else nodes
        self._others = self._nodes if others is None else others
        # Pairs are numbered row by row: node i meets the i nodes before it, or all the others.
        size = len(self._nodes)
        row_lengths = np.arange(size) if others is None else np.full(size, len(others))
        self._row_starts = np.concatenate([[0], np.cumsum(row_lengths)])
        self._graph, self._between = graph, others is not None

    @classmethod
    def of(cls, graph: Graph) -> "NonLinks":
        """All the pairs that could be links and are not. Newcomers are in none."""
        nodes, side = np.flatnonzero(~graph.is_newcomer), graph.first_side
        return (
            cls(graph, nodes)
            if side is None
            else cls(graph, nodes[nodes < side], nodes[nodes >= side])
        )

    @cached_property
    def count(self) -> int:
        if not (pairs := int(self._row_starts[-1])):
            return 0
        if len(self._nodes) == self._graph.num_nodes:
            return pairs - len(self._graph.links)
        rows, columns = (
            _positions(nodes, self._graph.num_nodes) >= 0 for nodes in (self._nodes, self._others)
        )
        first, second = self._graph.links.T
        linked = (rows[first] & columns[second]) | (rows[second] & columns[first])
        return pairs - int(np.count_nonzero(linked))

    def all(self) -> Iterator[Pairs]:
        for start in range(0, self.count, _LINKS_AT_ONCE):
            yield self._at(np.arange(start, min(start + _LINKS_AT_ONCE, self.count)))

    def draw(self, count: int, random: RandomState) -> Pairs:
        """`count` independent draws, which may repeat."""
        return self._at(random.randint(self.count, size=count, dtype=np.int64))

    def draw_distinct(self, count: int, random: RandomState) -> Pairs:
        """Exactly `count` different non-links, in random order."""
        if not count:
            return np.empty((0, 2), np.int64)
        self.require(count)
        return self._at(distinct_draws(self.count, count, random))

    def require(self, count: int) -> None:
        if count and not self.count:
            raise InputError("the graph is complete: every pair is linked, so none is missing.")
        if count > self.count:
            raise InputError(
                f"{count} negatives are needed, but only {self.count} pairs of nodes are not "
                "linked. Hold out fewer links with --split, or use a sparser graph."
            )

    @cached_property
    def _non_links_before(self) -> Ints:
        """For each link among the numbered pairs, how many non-links have a lower number."""
        graph, numbers = self._graph, [np.empty(0, np.int64)]
        as_row = _positions(self._nodes, graph.num_nodes)
        as_column = _positions(self._others, graph.num_nodes)
        for links in chunks(graph.links, _LINKS_AT_ONCE):
            # Within one set of ascending nodes, a pair's row is its larger end.
            for one, other in (links.T[::-1], links.T)[: 1 + self._between]:
                rows, columns = as_row[one], as_column[other]
                numbers.append((self._row_starts[rows] + columns)[(rows >= 0) & (columns >= 0)])
        linked = np.concatenate(numbers)
        linked.sort()
        linked -= np.arange(len(linked))
        return linked

    def _at(self, ranks: Ints) -> Pairs:
        numbers = ranks + search(self._non_links_before, ranks, "right")
        rows = search(self._row_starts, numbers, "right") - 1
        columns = numbers - self._row_starts[rows]
        return canonical(np.column_stack([self._nodes[rows], self._others[columns]]))


class GivenNegatives:
    """The training negatives that a benchmark supplies."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs

    def draw(self, count: int, random: RandomState) -> Pairs:
        return canonical(self._pairs[random.randint(len(self._pairs), size=count)])


def training_negatives(train: Graph) -> NonLinks | GivenNegatives:
    """Held-out links may be drawn as negatives: avoiding them would reveal them."""
    given = train.given_negatives
    return NonLinks.of(train) if given is None else GivenNegatives(given)


def distinct_draws(total: int, count: int, random: RandomState) -> Ints:
    """`count` different numbers under `total`, in random order, without listing all of them."""
    if 2 * count >= total:
        return random.permutation(total)[:count]
    found: Ints = np.empty(0, np.int64)
    while missing := count - len(found):
        found = distinct(
            np.concatenate([found, random.randint(total, size=missing, dtype=np.int64)])
        )
    return random.permutation(found)


def _positions(nodes: Ints, num_nodes: int) -> Ints:
    """Where each node of the graph stands in `nodes`; -1 where it is absent."""
    positions = np.full(num_nodes, -1, np.int32)
    positions[nodes] = np.arange(len(nodes))
    return positions
