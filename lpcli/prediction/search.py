"""The search for missing links: which pairs it scores, and the best of them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, chunks
from lpcli.evaluation.ranking import CandidateScoring, Shortlist
from lpcli.graph.csr import Csr
from lpcli.graph.events import Cutoffs
from lpcli.graph.graph import Graph
from lpcli.kernels.top_k import best_of_rows, highest
from lpcli.models.base import Progress
from lpcli.models.ranker import Ranker
from lpcli.tasks.candidates import Candidates

# A backtest tries at least so many nodes that have a hidden link, and as many that have none.
FEWEST_BACKTESTED_NODES = 20

_FEW_PAIRS = 200_000  # so many are all scored, even by a model that has rows of its own
# The usual length of each node's shortlist, in a search of the whole graph and for single nodes.
_SHORTLIST_FOR_THE_GRAPH = 16
_SHORTLIST_FOR_A_NODE = 200
_LONGEST_SHORTLIST = 5000
_NODES_AT_ONCE = 4096
# A model that sees a pair from one end has at least so many of its best pairs scored from both.
_FEWEST_RESCORED_OF_A_NODE = 20
_FEWEST_RESCORED_OF_THE_GRAPH = 1000


class Audience(NamedTuple):
    """The kind of node that lists are made for. Each kind has a backtest of its own.

    Attributes:
        newcomers: Whether the nodes have no link.
        targets: Whether they are the second end of their links: the targets of a bipartite graph
            or, in a directed graph, nodes whose incoming links are sought.
        relations: In a typed graph, the relations that they are asked about. If none is named,
            those are all of the run's target relations.
    """

    newcomers: bool = False
    targets: bool = False
    relations: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class SearchRequest:
    """What a user wants found.

    Attributes:
        count: How many pairs to return, in all or for each node.
        per_node: Whether each node gets a list of its own, instead of one for the whole graph.
        most_pairs: How many pairs the search may score.
        user_set_limit: Whether the user chose `most_pairs`. It then binds a model with rows too.
        among: [nodes] marks the only nodes that may be proposed, if there is such a restriction.
        relations: As in `Audience`.
    """

    count: int
    per_node: bool
    most_pairs: int
    user_set_limit: bool = False
    among: Array | None = None
    relations: tuple[str, ...] = ()


class Scope(NamedTuple):
    """Which of a node's candidates a search scores, and about how many those are."""

    kind: Literal["every pair", "own rows", "shortlist"]
    width: int


class TopPairs(NamedTuple):
    """The best pairs of a search with their scores.

    Attributes:
        num_scored: How many candidate pairs the search has scored.
        hidden_links_scored: In a backtest, how many of those were hidden links.
    """

    pairs: Pairs
    scores: Floats
    num_scored: int
    hidden_links_scored: int


def choose_scope(
    ranker: Ranker, candidates: Candidates, nodes: Ints, request: SearchRequest
) -> Scope:
    """Decide which candidates of these nodes to score, so that the search keeps to its limit."""
    total = int(candidates.count(nodes).sum())
    if not request.per_node and not candidates.excluded.has_roles:
        total //= 2  # both ends have counted each pair
    wanted_per_node = request.count if request.per_node else math.ceil(request.count / len(nodes))
    rows_are_too_short = ranker.retrieves and 2 * wanted_per_node > ranker.width
    can_use_own_rows = ranker.rows and not request.user_set_limit and not rows_are_too_short

    limit = request.most_pairs
    if can_use_own_rows and request.among is None:
        limit = min(limit, _FEW_PAIRS)
        if ranker.retrieves:  # which is slow on every pair, so a node's list is that of --per-node
            total = max(total, _count_all_pairs(candidates))
    elif request.per_node and not request.user_set_limit and request.among is None:
        # For a few nodes, the backtest of the search scores more pairs than the search itself.
        pairs_per_node = total // len(nodes)
        total = max(total, 2 * FEWEST_BACKTESTED_NODES * pairs_per_node)
    if total <= limit:
        return Scope("every pair", int(candidates.count_present(nodes).max()))
    if can_use_own_rows:
        return Scope("own rows", ranker.width)
    width = max(request.most_pairs // len(nodes), 1)
    if not request.user_set_limit:
        usual = _SHORTLIST_FOR_A_NODE if request.per_node else _SHORTLIST_FOR_THE_GRAPH
        width = max(min(width, usual), 4 * wanted_per_node)
    return Scope("shortlist", min(width, max(_LONGEST_SHORTLIST, wanted_per_node)))


def _count_all_pairs(candidates: Candidates) -> int:
    """Count the candidates of all the sources that are present."""
    graph = candidates.excluded
    sources = np.flatnonzero(candidates.present_on(graph.sources))
    total = int(candidates.count(sources).sum()) * max(len(graph.relation_names), 1)
    return total if graph.has_roles else total // 2


@dataclass(frozen=True, eq=False)
class Search:
    """Scores the candidates of nodes within a scope, and keeps the best pairs.

    Attributes:
        retrieve: For a shortlist, takes nodes and a count, and gives so many candidates of each.
        rescore: Takes the best pairs with the ranker's scores, and gives their final scores, where
            those may differ.
        fills_lists: Whether a node whose list comes out short has every candidate scored.
    """

    ranker: Ranker
    candidates: Candidates
    scope: Scope
    retrieve: Callable[[Ints, int], Csr] | None = None
    progress: Progress | None = None
    rescore: Callable[[Pairs, Floats], Floats] | None = None
    fills_lists: bool = False

    def top_k_per_node(self, nodes: Ints, count: int, hidden: Graph | None = None) -> TopPairs:
        """Find the `count` best partners of each node in turn, the best first.

        Args:
            hidden: In a backtest, the links to count among the scored pairs.
        """
        depth = self._depth(count, _FEWEST_RESCORED_OF_A_NODE)
        best, num_scored, hidden_scored = self._best_rows(nodes, depth, hidden)
        if self.rescore:
            rescored = best._replace(weights=self.rescore(best.pairs(nodes), best.weights))
            best = Csr(*best_of_rows(rescored, count))
        return TopPairs(best.pairs(nodes), best.weights, num_scored, hidden_scored)

    def top_k_pairs(self, nodes: Ints, count: int, hidden: Graph | None = None) -> TopPairs:
        """Find the `count` best distinct pairs that start at any of these nodes, the best first.

        Args:
            hidden: In a backtest, the links to count among the scored pairs.
        """
        graph = self.candidates.excluded
        copies = 2 if self._sees_one_end else 1  # such a model lists an undirected pair twice
        each_pair_once = not graph.has_roles and copies == 1
        room = copies * self._depth(count, _FEWEST_RESCORED_OF_THE_GRAPH)
        pairs = graph.links[:0]
        scores: Floats = np.zeros(0, np.float32)
        num_scored = 0
        hidden_scored = 0
        for block, rows in self._scored_rows(nodes, each_pair_once):
            num_scored += len(rows.weights)
            hidden_scored += _count_links(hidden, block, rows)
            if len(scores) == room:
                rows = rows.keep_entries(rows.weights > scores[-1])
            pairs = np.concatenate([pairs, rows.pairs(block)])
            scores = np.concatenate([scores, rows.weights])
            best = np.empty(min(room, len(scores)), np.int64)
            highest(scores, best)
            pairs = pairs[best]
            scores = scores[best]
        _, first_copies = np.unique(graph.oriented(pairs), axis=0, return_index=True)
        pairs = pairs[np.sort(first_copies)]
        scores = scores[np.sort(first_copies)]
        if self.rescore:
            scores = self.rescore(pairs, scores)
        kept = np.argsort(-scores, kind="stable")[:count]
        return TopPairs(pairs[kept], scores[kept], num_scored // copies, hidden_scored // copies)

    @property
    def _sees_one_end(self) -> bool:
        """Whether the ranker's score of an undirected pair depends on which end comes first."""
        return self.ranker.retrieves and not self.candidates.excluded.has_roles

    def _depth(self, count: int, fewest: int) -> int:
        """Say how many pairs to keep for `rescore`, so that the `count` best are among them."""
        if not (self.rescore and self.ranker.retrieves):
            return count
        all_pairs = self.scope.width**2
        if self.scope.kind == "every pair" and all_pairs <= 2 * _FEW_PAIRS:
            return max(all_pairs, count)
        return max(2 * count, fewest)

    def _best_rows(self, nodes: Ints, count: int, hidden: Graph | None) -> tuple[Csr, int, int]:
        """Keep each node's `count` best, and count the scored pairs and the hidden links there."""
        parts = []
        num_scored = 0
        hidden_scored = 0
        for block, rows in self._scored_rows(nodes, each_pair_once=False):
            parts.append(Csr(*best_of_rows(rows, count)))
            num_scored += len(rows.weights)
            hidden_scored += _count_links(hidden, block, rows)
        best = Csr.stacked(parts)
        if not self.fills_lists or self.scope.kind == "every pair":
            return best, num_scored, hidden_scored

        short = np.flatnonzero(best.sizes < np.minimum(count, self.candidates.count(nodes)))
        if not len(short):
            return best, num_scored, hidden_scored
        every_pair = Scope("every pair", int(self.candidates.count_present(nodes).max()))
        wider = replace(self, scope=every_pair)
        filled, more_scored, more_hidden = wider._best_rows(nodes[short], count, hidden)
        num_scored += more_scored - int(best.sizes[short].sum())
        hidden_scored += more_hidden - _count_links(hidden, nodes[short], best.take_rows(short))
        places = np.arange(len(nodes))
        places[short] = len(nodes) + np.arange(len(short))
        return Csr.stacked([best, filled]).take_rows(places), num_scored, hidden_scored

    def _scored_rows(self, nodes: Ints, each_pair_once: bool) -> Iterator[tuple[Ints, Csr]]:
        """Yield blocks of the nodes, each with the scored candidates of its nodes.

        Args:
            each_pair_once: Whether a pair stands only in the row of its smaller end.
        """
        shortlist = self._shortlist(nodes, each_pair_once)
        scoring = CandidateScoring(self.ranker, self.candidates, nodes, Cutoffs.frozen(len(nodes)))
        for places, rows, _ in scoring.blocks(self.progress, shortlist, self.scope.width):
            if each_pair_once and not shortlist:
                rows = _to_larger_partners(rows, nodes[places])
            yield nodes[places], rows

    def _shortlist(self, nodes: Ints, each_pair_once: bool) -> Shortlist | None:
        """Say which partners to score for each block of the nodes, or None for the model's rows."""

        def whole_rows(places: slice) -> Csr:
            """Offer each node of a block all the present nodes of the opposite side."""
            block = nodes[places]
            side = self.candidates.opposite_side(block)
            present = np.flatnonzero(self.candidates.present_on(side)).astype(np.int32)
            indptr = len(present) * np.arange(len(block) + 1)
            rows = Csr.from_indices(indptr, np.tile(present, len(block)))
            return _to_larger_partners(rows, block) if each_pair_once else rows

        retrieve = self.retrieve
        width = self.scope.width
        if self.scope.kind == "every pair":
            return whole_rows
        if self.scope.kind == "own rows" or retrieve is None:
            return None
        if not each_pair_once:
            return lambda places: retrieve(nodes[places], width)

        # Either end may have retrieved a pair, so all are gathered before any is scored.
        found = [retrieve(block, width).pairs(block) for block in chunks(nodes, _NODES_AT_ONCE)]
        graph = self.candidates.excluded.on_same_nodes(np.concatenate(found))
        indptr = graph.links[:, 0].searchsorted(np.arange(graph.num_nodes + 1))
        by_smaller_end = Csr.from_indices(indptr, graph.links[:, 1])
        return lambda places: by_smaller_end.take_rows(nodes[places])


def _to_larger_partners(rows: Csr, nodes: Ints) -> Csr:
    """Keep the entries whose partner has a higher number than the row's node."""
    return rows.keep_entries(rows.indices > np.repeat(nodes, rows.sizes))


def _count_links(graph: Graph | None, nodes: Ints, rows: Csr) -> int:
    """Count the links of a graph, if there is one, that the rows of these nodes hold."""
    if graph is None:
        return 0
    linked = np.flatnonzero(graph.out_degrees[nodes])
    return int(graph.has_links(rows.take_rows(linked).pairs(nodes[linked])).sum())
