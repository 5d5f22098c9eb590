"""Padding a sparse matrix to a given size."""

import numpy as np

from lpcli.arrays import Floats, Ints
from lpcli.kernels.csr import CsrArrays
from lpcli.kernels.jit import kernel


@kernel
def with_stored_zeros(
    indptr: Ints, indices: Ints, values: Floats, num_rows: int, num_entries: int
) -> CsrArrays:
    """Append rows to a matrix, and entries of value 0 to its rows, until it has the given size.

    The zeros are spread evenly over all rows, and take the columns of the matrix's own entries in
    turn. A GPU goes through a row or a column serially, so a single long one would hold it up.

    Args:
        num_entries: At least the matrix's own number. It must be 0 if that is 0.
    """
    num_own_rows = len(indptr) - 1
    num_zeros = num_entries - len(indices)
    padded_indptr = np.zeros(num_rows + 1, np.int32)
    padded_indices = np.empty(num_entries, np.int32)
    padded_values = np.zeros(num_entries, np.float32)
    count = 0
    zeros_so_far = 0
    for row in range(num_rows):
        if row < num_own_rows:
            for entry in range(indptr[row], indptr[row + 1]):
                padded_indices[count] = indices[entry]
                padded_values[count] = values[entry]
                count += 1
        zeros_up_to_row = (row + 1) * num_zeros // num_rows
        while zeros_so_far < zeros_up_to_row:
            padded_indices[count] = indices[zeros_so_far % len(indices)]
            count += 1
            zeros_so_far += 1
        padded_indptr[row + 1] = count
    return padded_indptr, padded_indices, padded_values
