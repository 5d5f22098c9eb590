"""The search for missing links: which pairs it looks at, and the best of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.data.graph import Graph
from lpcli.data.partners import Moments, Partners
from lpcli.evaluation.ranking import Ranking, Shortlist
from lpcli.kernels.ranking import best_of_rows, highest
from lpcli.models.base import Progress
from lpcli.models.ranker import Ranker, Rows

_FEW_PAIRS = 200_000  # are all scored, even by a model that has rows of its own
_FOR_THE_GRAPH, _FOR_A_NODE, _LONGEST_SHORTLIST = 16, 200, 5000  # candidates of each node
_NODES_AT_ONCE = 4096


class Scope(NamedTuple):
    """How a node's partners are found."""

    kind: Literal["every pair", "own rows", "shortlist"]
    width: int  # about how many each node then has


class Best(NamedTuple):
    pairs: Pairs
    scores: Floats
    looked_at: int  # candidates
    reached: int  # how many of them were `wanted`


def choose_scope(
    ranker: Ranker,
    partners: Partners,
    nodes: Ints,
    count: int,
    by_node: bool,
    most: int,
    asked: bool,
) -> Scope:
    """Decide how to find the `count` best within `most` pairs, if the user `asked` for that."""
    graph, moments = partners.taken, Moments.frozen(len(nodes))
    present = partners.count_present(nodes, moments)
    total = int((present - graph.out_degrees[nodes] - (not graph.sides.two)).sum())
    total //= 1 if by_node or graph.has_roles else 2
    wanted = count if by_node else -(-count // len(nodes))  # of each node
    own_suffice = ranker.rows and not asked and not (ranker.retrieves and 2 * wanted > ranker.width)
    if total <= (min(most, _FEW_PAIRS) if own_suffice else most):
        return Scope("every pair", int(present.max()))
    if own_suffice:
        return Scope("own rows", ranker.width)
    each = max(most // len(nodes), 1)
    if not asked:
        each = max(min(each, _FOR_A_NODE if by_node else _FOR_THE_GRAPH), 4 * wanted)
    return Scope("shortlist", min(each, max(_LONGEST_SHORTLIST, wanted)))


@dataclass(frozen=True, eq=False)
class Search:
    ranker: Ranker
    partners: Partners
    scope: Scope
    retrieve: Callable[[Ints, int], Rows] | None = None  # so many candidates for each of some nodes
    progress: Progress | None = None

    def of_each(self, nodes: Ints, count: int, wanted: Graph | None = None) -> Best:
        """Find the `count` best partners of each node in turn, the best first."""
        pairs, scores, tally = [], [], np.zeros(2, np.int64)
        for asked, rows in self._rows(nodes, False, wanted, tally):
            best = Rows(*best_of_rows(rows, count))
            pairs.append(best.pairs(asked))
            scores.append(best.scores)
        return Best(np.concatenate(pairs), np.concatenate(scores), *tally.tolist())

    def of_all(self, nodes: Ints, count: int, wanted: Graph | None = None) -> Best:
        """Find the `count` best pairs that these nodes lead, the best first. Each comes once."""
        graph, tally = self.partners.taken, np.zeros(2, np.int64)
        # A model that sees a pair from one end lists it twice, and its better score counts.
        twice = not graph.has_roles and self.ranker.retrieves
        pairs, scores = graph.links[:0], np.zeros(0, np.float32)
        for asked, rows in self._rows(nodes, not (graph.has_roles or twice), wanted, tally):
            room = count * (1 + twice)
            rows = rows.only(rows.scores > scores[-1]) if len(scores) == room else rows
            pairs, scores = (
                np.concatenate([pairs, rows.pairs(asked)]),
                np.concatenate([scores, rows.scores]),
            )
            best = np.empty(min(room, len(scores)), np.int64)
            highest(scores, best)
            pairs, scores = pairs[best], scores[best]
        firsts = np.sort(np.unique(graph.oriented(pairs), axis=0, return_index=True)[1])[:count]
        return Best(pairs[firsts], scores[firsts], *(tally // (1 + twice)).tolist())

    def _rows(
        self, nodes: Ints, once: bool, wanted: Graph | None, tally: Ints
    ) -> Iterator[tuple[Ints, Rows]]:
        """Blocks of nodes with their scored candidates. With `once`, the smaller end has a pair."""
        shortlist, ranking = (
            self._shortlist(nodes, once),
            Ranking(self.ranker, self.partners, nodes),
        )
        for block in ranking.blocks(self.progress, shortlist, self.scope.width):
            asked, rows = nodes[block.places], block.rows
            if once and not shortlist:
                rows = rows.only(rows.partners > np.repeat(asked, rows.sizes))
            tally += len(rows.scores), _count_among(wanted, asked, rows) if wanted else 0
            yield asked, rows

    def _shortlist(self, nodes: Ints, once: bool) -> Shortlist | None:
        graph, (kind, width) = self.partners.taken, self.scope

        def everyone(places: slice) -> Rows:
            side = graph.sides.partners(int(nodes[places.start]))
            rows = Rows.whole_side(len(nodes[places]), side)
            return rows.only(rows.partners > np.repeat(nodes[places], len(side))) if once else rows

        if kind != "shortlist" or not (retrieve := self.retrieve):
            return everyone if kind == "every pair" else None
        if not once:
            return lambda places: retrieve(nodes[places], width)
        found = [retrieve(part, width).pairs(part) for part in chunks(nodes, _NODES_AT_ONCE)]
        links = graph.with_rows(np.concatenate(found)).links
        rows = Rows.unscored(links[:, 0].searchsorted(np.arange(graph.num_nodes + 1)), links[:, 1])
        return lambda places: rows.of(nodes[places])


def _count_among(wanted: Graph, nodes: Ints, rows: Rows) -> int:
    """Count the links of `wanted` that the rows of these nodes hold."""
    chosen = np.flatnonzero(wanted.out_degrees[nodes])
    return int(wanted.has_links(rows.of(chosen).pairs(nodes[chosen])).sum())
