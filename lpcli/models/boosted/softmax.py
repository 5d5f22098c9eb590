"""A ranking loss for LightGBM: each answer against the other candidates of its list."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints


class ListSoftmax:
    def __init__(self, labels: Array, weights: Floats, sizes: Ints) -> None:
        """An answer weighs its number of events, and a rival as many as it stands for."""
        self._labels, self._weights, self._sizes = labels, weights, sizes[sizes > 0]
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.loss = 0.0  # at the latest call

    def __call__(self, scores: Floats, _: object) -> tuple[Floats, Floats]:
        """Give the first and the second derivative by each score."""
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, self._starts), self._sizes))
        events, rivals = self._weights * self._labels, self._weights * odds * ~self._labels
        totals = odds + self._list_sums(rivals) + 1e-30
        chances = odds / totals
        self.loss = float(-(events @ np.log(chances + 1e-30)) / events.sum())
        pull = rivals * self._list_sums(events / totals)
        first = pull - events * (1 - chances)
        second = (
            pull
            - rivals**2 * self._list_sums(events / totals**2)
            + events * chances * (1 - chances)
        )
        return first, second + 1e-9

    def _list_sums(self, values: Floats) -> Floats:
        return np.repeat(np.add.reduceat(values, self._starts), self._sizes)
