"""Training pairs, each with a graph on which a link looks exactly like a missing one.

Masking only a pair's own link would not do: a hub's degree, one short, would give its links away.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.data.graph import Graph
from lpcli.data.negatives import NonLinks, training_negatives
from lpcli.models.boosted.declarations import BoostingSettings

_MOST_DRAWS = 8
_NEWCOMER_FOLDS, _HIDDEN_SHARE, _LINKS_PER_NEWCOMER_FOLD = 2, 0.15, 5000


class Fold(NamedTuple):
    graph: Graph  # without the fold's links
    links: Pairs
    negatives: Pairs


def count_targets(train: Graph, settings: BoostingSettings) -> int:
    draws = min(max(round(settings.min_targets / len(train.links)), 1), _MOST_DRAWS)
    return min(draws * len(train.links), settings.max_targets)


def masked_parts(
    train: Graph, settings: BoostingSettings, random: RandomState
) -> Iterator[tuple[Ints, Pairs]]:
    """For each fold, the positions of the links to mask, and those of them to train on."""
    left = count_targets(train, settings)
    parts: list[Ints] = []
    while left:
        folds = min(settings.folds, len(train.links))
        parts = parts or np.array_split(random.permutation(len(train.links)), folds)
        masked = parts.pop()
        links = train.links[masked[:left]]
        left -= len(links)
        yield masked, links


def draw_folds(train: Graph, settings: BoostingSettings, random: RandomState) -> Iterator[Fold]:
    non_links = training_negatives(train)
    # Negatives that the task prescribes are used as they are.
    share = settings.anchored_share if isinstance(non_links, NonLinks) else 0.0
    for masked, links in masked_parts(train, settings, random):
        count = math.ceil(settings.negative_ratio * len(links))
        anchored = _anchored(train, links, int(share * count), random)
        uniform = non_links.draw(count - len(anchored), random, against=links)
        yield Fold(train.without(masked), links, np.concatenate([anchored, uniform]))


def hide_nodes(train: Graph, share: float, random: RandomState) -> tuple[Graph, Pairs]:
    """Make newcomers of a share of the nodes. Gives the graph, and their links into it."""
    nodes = np.flatnonzero(train.degrees)
    hidden = np.zeros(train.num_nodes, bool)
    hidden[random.permutation(nodes)[: math.ceil(share * len(nodes))]] = True
    graph = train.without_nodes(hidden)
    asked = train.links if train.directed else np.concatenate([train.links, train.links[:, ::-1]])
    return graph, asked[hidden[asked[:, 0]] & (graph.degrees[asked[:, 1]] > 0)]


def draw_newcomer_folds(
    train: Graph, settings: BoostingSettings, random: RandomState
) -> Iterator[Fold]:
    """Newcomers' links, each against other partners of its newcomer."""
    for _ in range(_NEWCOMER_FOLDS):
        graph, links = hide_nodes(train, _HIDDEN_SHARE, random)
        links = random.permutation(links)[:_LINKS_PER_NEWCOMER_FOLD]
        nodes = np.repeat(links[:, 0], math.ceil(settings.negative_ratio))
        pairs = np.column_stack([nodes, train.sides.draw_partners(nodes, random)])
        usable = ~train.has_links(pairs) & (graph.degrees[pairs[:, 1]] > 0)
        if len(links):
            yield Fold(graph, train.oriented(links), train.oriented(pairs[usable]))


def _anchored(train: Graph, links: Pairs, count: int, random: RandomState) -> Pairs:
    """Up to `count` non-links from an end of a link, which teach a node's partners' order."""
    places = random.randint(links.size, size=count)
    ends = links.ravel()[places]
    pairs = np.column_stack([ends, others := train.sides.draw_partners(ends, random)])
    pairs = train.oriented(np.where(places[:, None] % 2, pairs[:, ::-1], pairs))  # as its role was
    usable = (ends != others) & ~train.has_links(pairs) & ~train.is_newcomer[others]
    return pairs.compress(usable, axis=0)
