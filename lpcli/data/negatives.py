"""Uniform non-links, drawn by rank: no rejection, so a dense graph costs no more than a sparse one.

Draws take a `RandomState`, whose stream NumPy has frozen, so a seed outlives a NumPy upgrade.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs, chunks, distinct, search
from lpcli.data.graph import Graph
from lpcli.errors import InputError

_LINKS_AT_ONCE = 2**20


class NonLinks:
    """The unlinked pairs within ascending `nodes` (by default all), or from them to `others`."""

    def __init__(self, graph: Graph, nodes: Ints | None = None, others: Ints | None = None) -> None:
        self._nodes = np.arange(graph.num_nodes) if nodes is None else nodes
        self._others = self._nodes if others is None else others
        # Pairs are numbered row by row. A row has all the others or, where both orders of a pair
        # would be the same pair, the nodes before its own.
        self._graph, self._triangular = graph, others is None and not graph.directed
        size = len(self._nodes)
        row_lengths = np.arange(size) if self._triangular else np.full(size, len(self._others))
        self._row_starts = np.concatenate([[0], np.cumsum(row_lengths)])

    @classmethod
    def of(cls, graph: Graph) -> "NonLinks":
        """All the pairs that could be links and are not. Newcomers are in none."""
        nodes = np.flatnonzero(~graph.is_newcomer)
        return cls.between(graph, nodes, nodes) if graph.has_roles else cls(graph, nodes)

    @classmethod
    def between(cls, graph: Graph, sources: Ints, targets: Ints) -> "NonLinks":
        """Those from `sources` to `targets`, less the nodes that cannot have that role."""
        sides = graph.sides
        return cls(graph, sources[sides.is_source(sources)], targets[sides.is_target(targets)])

    @cached_property
    def count(self) -> int:
        if not (pairs := int(self._row_starts[-1])):
            return 0
        has_every_link = self._triangular and len(self._nodes) == self._graph.num_nodes
        return pairs - len(self._graph.links if has_every_link else self._non_links_before)

    def all(self) -> Iterator[Pairs]:
        """List them all, a block at a time."""
        for start in range(0, self.count, _LINKS_AT_ONCE):
            yield self._at(np.arange(start, min(start + _LINKS_AT_ONCE, self.count)))

    def draw(self, count: int, random: RandomState, against: Pairs | None = None) -> Pairs:
        """Make `count` independent draws, which may repeat. They ignore the links they meet."""
        return self._at(random.randint(self.count, size=count, dtype=np.int64))

    def draw_distinct(self, count: int, random: RandomState) -> Pairs:
        """Exactly `count` different non-links, in random order."""
        if not count:
            return np.empty((0, 2), np.int64)
        self.require(count)
        return self._at(distinct_draws(self.count, count, random))

    def require(self, count: int) -> None:
        """Raise an InputError if there are fewer than `count`."""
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
        numbers = [np.empty(0, np.int64)]
        as_row = _positions(self._nodes, self._graph.num_nodes)
        as_column = _positions(self._others, self._graph.num_nodes)
        for one, other in self._excluded():
            rows, columns = as_row[one], as_column[other]
            numbers.append((self._row_starts[rows] + columns)[(rows >= 0) & (columns >= 0)])
        linked = np.concatenate(numbers)
        linked.sort()
        linked -= np.arange(len(linked))
        return linked

    def _excluded(self) -> Iterator[tuple[Ints, Ints]]:
        """The row's and the column's node of every pair that may be numbered but is no non-link."""
        for links in chunks(self._graph.links, _LINKS_AT_ONCE):
            if not self._triangular:
                yield links[:, 0], links[:, 1]
            if not self._graph.directed:  # in a triangle, a pair's row is its larger end
                yield links[:, 1], links[:, 0]
        if self._graph.directed:
            yield self._nodes, self._nodes

    def _at(self, ranks: Ints) -> Pairs:
        numbers = ranks + search(self._non_links_before, ranks, "right")
        rows = search(self._row_starts, numbers, "right") - 1
        columns = numbers - self._row_starts[rows]
        return self._graph.oriented(np.column_stack([self._nodes[rows], self._others[columns]]))


class GivenNegatives:
    """The training negatives that a benchmark supplies."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs

    def draw(self, count: int, random: RandomState, against: Pairs | None = None) -> Pairs:
        """Make `count` independent draws, which may repeat."""
        return self._pairs[random.randint(len(self._pairs), size=count)]


class Reverses:
    """One-way training links turned round, for learning which way a link points."""

    def __init__(self, train: Graph) -> None:
        self._train = train

    def draw(self, count: int, random: RandomState, against: Pairs | None = None) -> Pairs:
        """Turn round the links `against` which they will be scored, all equally often.

        Those are the masked ones. Any other reverse would be given away by its visible link.
        """
        reverses = (self._train.links if against is None else against)[:, ::-1]
        if not len(reverses := reverses[~self._train.has_links(reverses)]):
            return NonLinks.of(self._train).draw(count, random)
        return reverses[np.resize(random.permutation(len(reverses)), count)]


def training_negatives(train: Graph) -> NonLinks | GivenNegatives | Reverses:
    """Say what a model trains against. It can be a held-out link: avoiding those would leak."""
    if train.goal.negatives == "reversed" and train.directed:
        return Reverses(train)
    given = train.given_negatives
    return NonLinks.of(train) if given is None else GivenNegatives(train.oriented(given))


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
