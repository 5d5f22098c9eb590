"""Which pairs a search for missing links looks at, and the best of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.data.closeness import Effort, closest_non_neighbours
from lpcli.data.graph import Graph
from lpcli.data.negatives import NonLinks
from lpcli.evaluation.scoring import score_pairs
from lpcli.models.base import Progress, Scorer

_EFFORT = Effort(tolerance=1e-4, most_nodes_for_cosines=20_000, popular=True)
_PAIRS_AT_ONCE = 2**16
_NODES_PER_REPORT = 1000


@dataclass(frozen=True, eq=False)
class Candidates:
    """Distinct non-links, written and ordered as a graph's links are."""

    pairs: Pairs
    exhaustive: bool  # they are all the non-links that were asked about


def find_candidates(graph: Graph, node: int | None, most: int, progress: Progress) -> Candidates:
    """The non-links from `node`, or of the whole graph: all, or about `most` of the closest.

    A node without a link is no candidate unless it is the one asked about. Such nodes come from
    held-out links in training, so models learn to favour them, and no search could be judged.
    """
    taking_part = graph.degrees > 0
    taking_part[[] if node is None else node] = True
    members = np.flatnonzero(taking_part)
    if len(members) == graph.num_nodes:
        return _among_all(graph, node, most, progress)
    renumbered = None if node is None else int(members.searchsorted(node))
    found = _among_all(graph.induced(members), renumbered, most, progress)
    return Candidates(members[found.pairs], found.exhaustive)


def _among_all(graph: Graph, node: int | None, most: int, progress: Progress) -> Candidates:
    if node is None:
        non_links = NonLinks.of(graph)
        out_of, nodes = non_links.count, np.arange(graph.num_nodes)
        rows = non_links.all() if out_of <= most else _closest(graph, nodes, most, progress)
    else:
        out_of, nodes = int(graph.free_degrees[node]), np.array([node])
        rows = _partners(graph, node) if out_of <= most else _closest(graph, nodes, most, progress)
    pairs = graph.with_rows(np.concatenate([graph.links[:0], *rows])).links
    return Candidates(pairs, out_of <= most or len(pairs) == out_of)


def best_pairs(
    scorer: Scorer, pairs: Pairs, count: int, progress: Progress | None = None
) -> tuple[Pairs, Floats]:
    """The `count` pairs of highest score, highest first. Ties keep the order of `pairs`."""
    if not len(pairs):
        return pairs, np.empty(0)
    scores = score_pairs(scorer, pairs, progress)
    cut = max(len(scores) - count, 0)
    contenders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    best = contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
    return pairs[best], scores[best]


def _partners(graph: Graph, node: int) -> Iterator[Pairs]:
    side = graph.sides.partners(node)
    for others in chunks(np.arange(side.start, side.stop), _PAIRS_AT_ONCE):
        pairs = np.column_stack([np.full(len(others), node), others])
        yield pairs[~graph.has_links(pairs)]


def _closest(graph: Graph, nodes: Ints, most: int, progress: Progress) -> Iterator[Pairs]:
    each, random = max(most // len(nodes), 1), np.random.RandomState(0)
    closest = closest_non_neighbours(graph, graph, nodes, each, _EFFORT, random)
    for done, block in enumerate(chunks(nodes, _NODES_PER_REPORT)):
        progress(done * _NODES_PER_REPORT / len(nodes), "finding candidates")
        others = [next(closest) for _ in block]
        yield np.column_stack([np.repeat(block, list(map(len, others))), np.concatenate(others)])
