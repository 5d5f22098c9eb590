"""How much a metric owes to the draw of the test pairs, by a bootstrap over links and negatives."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lpcli.arrays import Array, Floats
from lpcli.evaluation.evaluation import Evaluation
from lpcli.evaluation.metrics import SharedRanks

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
MOST_RESAMPLES, FEWEST_RESAMPLES = 400, 30
_COUNTS = 2**23  # of resamples times pairs, within those bounds


@dataclass(frozen=True, eq=False)
class Resamples:
    """How often each test pair is drawn. All runs on a split share them, which pairs the runs."""

    links: Array  # [resamples, links]
    negatives: Array  # [resamples, negatives]; a link's own negatives go with the link instead

    @classmethod
    def of(cls, test: Evaluation) -> "Resamples":
        random = np.random.RandomState(0)
        count = int(np.clip(_COUNTS // len(test.scores), FEWEST_RESAMPLES, MOST_RESAMPLES))

        def draw(size: int) -> Array:
            counts = np.empty((count, size), np.uint8)
            for row in counts:
                row[:] = np.bincount(random.randint(size, size=size), minlength=size)
            return counts

        if test.list_counts is not None:  # a node's answers go with its list
            counts = draw(int(test.list_counts[0].max()) + 1)[:, test.list_counts[0]]
            return cls(counts, counts[:, :0])
        links, reverses = test.pairs[test.is_link], test.pairs[~test.is_link, ::-1]
        by_link, by_reverse = np.lexsort(links.T), np.lexsort(reverses.T)
        counts = draw(len(links))
        if np.array_equal(links[by_link], reverses[by_reverse]):  # each came with its own link
            return cls(counts, counts[:, by_link[np.argsort(by_reverse)]])
        return cls(counts, draw(len(reverses)))

    def freedom(self, test: Evaluation, name: str) -> int:
        """The degrees of freedom of a variance over these resamples."""
        # Among shared negatives these hang on the highest few, and no resample has a higher one.
        few_decide = test.own_counts is None and name in ("mrr", "hits@1")
        return 3 if few_decide else min(self.links.shape) - 1

    def metric(self, test: Evaluation, name: str) -> Floats:
        """[resamples] the metric of each resampled test set."""
        size = self.links.shape[1]
        if test.own_counts is not None:
            values, shares = test.per_link[name], test.link_weights(name)
            return np.array([np.average(values, weights=counts * shares) for counts in self.links])
        positives, negatives = test.scores[test.is_link], test.scores[~test.is_link]
        by_link, by_negative = np.argsort(-positives), np.argsort(-negatives)
        # In descending order of score, so that a running sum counts the pairs that are ahead.
        positives, negatives = -positives[by_link], -negatives[by_negative]
        above, not_below = (np.searchsorted(negatives, positives, side) for side in _SIDES)
        recalled = np.searchsorted(positives, positives, "right") - 1
        found = []
        for link_counts, negative_counts in zip(self.links, self.negatives, strict=True):
            weights = link_counts[by_link].astype(np.int64)
            ahead = np.append(0, np.cumsum(negative_counts[by_negative], dtype=np.int64))
            ranked = SharedRanks(ahead[above], ahead[not_below], np.cumsum(weights)[recalled])
            found.append(weights @ ranked.per_link(name, len(negatives)) / size)
        return np.array(found)


def sampling_error(test: Evaluation, metric: str) -> float:
    """The standard error of one run's metric that is due to the draw of its test pairs."""
    return float(Resamples.of(test).metric(test, metric).std(ddof=1))
