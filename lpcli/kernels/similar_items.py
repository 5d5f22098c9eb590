"""Each item's most similar items, by the cosine of the sources that link to them."""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.jit import kernel
from lpcli.kernels.ranking import highest
from lpcli.kernels.steps import Matrix


@kernel
def nearest_by_cosine(
    by_item: Matrix, by_source: Matrix, lengths: Floats, items: Ints, count: int, largest: int
) -> tuple[Ints, Floats]:
    """Give [items, count] other items and their cosines, which are 0 where there are too few.

    A source with more than `largest` links is passed over: it would cost their square.
    """
    (indptr, sources, weights), (source_indptr, source_items, source_weights) = by_item, by_source
    nearest = np.zeros((len(items), count), np.int32)
    cosines = np.zeros((len(items), count), np.float32)
    dots, values = np.zeros(len(lengths), np.float32), np.empty(len(lengths), np.float32)
    reached, best = np.empty(len(lengths) + 1, np.int32), np.empty(count, np.int64)
    for row, item in enumerate(items):
        size = 0
        for entry in range(indptr[item], indptr[item + 1]):
            start, stop = source_indptr[sources[entry]], source_indptr[sources[entry] + 1]
            if stop - start > largest:
                continue
            for onward in range(start, stop):
                other, step = source_items[onward], weights[entry] * source_weights[onward]
                reached[size] = other
                size += (dots[other] == 0) & (step > 0)
                dots[other] += step
        for place in range(size):
            other = reached[place]
            values[place], dots[other] = (other != item) * dots[other] / lengths[other], 0
        for place in range(highest(values[:size], best)):
            nearest[row, place] = reached[best[place]]
            cosines[row, place] = values[best[place]] / lengths[item]
    return nearest, cosines
