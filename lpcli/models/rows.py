"""Taking rows of a tensor, with a gradient that is fast and repeatable on each kind of device."""

import math

from torch import Tensor
from torch.nn.functional import embedding


def take_rows(tensor: Tensor, rows: Tensor) -> Tensor:
    """Compute `tensor[rows]` for a vector of row numbers, in which a number may recur many times.

    The gradient of plain indexing does not repeat on several CPU threads, and that of
    `index_select` does. On a GPU, however, `index_select` repeats by adding up a row's gradients
    one after another, whereas `embedding` adds them in parallel groups of a fixed order.
    """
    if tensor.is_cpu:
        return tensor.index_select(0, rows)
    row_shape = tensor.shape[1:]
    table = tensor.reshape(len(tensor), math.prod(row_shape))
    return embedding(rows, table).view(len(rows), *row_shape)
