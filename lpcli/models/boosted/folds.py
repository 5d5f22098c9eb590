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


class Fold(NamedTuple):
    graph: Graph  # without the fold's links
    links: Pairs
    negatives: Pairs


def count_targets(train: Graph, settings: BoostingSettings) -> int:
    draws = min(max(round(settings.min_targets / len(train.links)), 1), _MOST_DRAWS)
    return min(draws * len(train.links), settings.max_targets)


def draw_folds(train: Graph, settings: BoostingSettings, random: RandomState) -> Iterator[Fold]:
    left, non_links = count_targets(train, settings), training_negatives(train)
    # Negatives that the task prescribes are used as they are.
    share = settings.anchored_share if isinstance(non_links, NonLinks) else 0.0
    parts: list[Ints] = []
    while left:
        folds = min(settings.folds, len(train.links))
        parts = parts or np.array_split(random.permutation(len(train.links)), folds)
        masked = parts.pop()
        links = train.links[masked[:left]]
        count, left = math.ceil(settings.negative_ratio * len(links)), left - len(links)
        anchored = _anchored(train, links, int(share * count), random)
        uniform = non_links.draw(count - len(anchored), random, against=links)
        yield Fold(train.without(masked), links, np.concatenate([anchored, uniform]))


def _anchored(train: Graph, links: Pairs, count: int, random: RandomState) -> Pairs:
    """Up to `count` non-links from an end of a link, which teach a node's partners' order."""
    places = random.randint(links.size, size=count)
    ends = links.ravel()[places]
    pairs = np.column_stack([ends, others := train.sides.draw_partners(ends, random)])
    pairs = train.oriented(np.where(places[:, None] % 2, pairs[:, ::-1], pairs))  # as its role was
    usable = (ends != others) & ~train.has_links(pairs) & ~train.is_newcomer[others]
    return pairs.compress(usable, axis=0)
