"""The vector update of a row, against NumPy."""

import numba
import numpy as np

from lpcli.kernels.lanes import accumulate, zero_rows


def test_a_row_gains_its_count_its_weighted_terms_and_its_maximum():
    update = numba.njit(lambda rows, row, terms, weight: accumulate(rows, row, terms, weight))
    random = np.random.RandomState(0)
    rows = zero_rows(2, 5)[1]
    expected = np.zeros((5, 8), np.float32)
    for row in random.randint(5, size=100):
        *terms, weight = random.randn(9).astype(np.float32)
        update(rows, row, tuple(terms), weight)
        expected[row, 0] += terms[0]
        expected[row, 1:7] += weight * np.array(terms[1:7])
        expected[row, 7] = max(expected[row, 7], terms[7])
    np.testing.assert_array_equal(rows, expected)
    assert rows.ctypes.data % 32 == 0
