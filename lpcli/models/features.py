"""Node features on their way into a network. Bags of words stay sparse throughout."""

from typing import TypeAlias

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array
from torch import Tensor, nn

from lpcli.arrays import Floats, Ints
from lpcli.models.dropout import Dropout
from lpcli.models.sparse import TensorCsr, TransposableCsr, product
from lpcli.models.transfer import on_device

# Both are [nodes, dimensions]. Only the rows of a whole graph can come with their transpose.
BatchRows: TypeAlias = Tensor | TensorCsr
FeatureRows: TypeAlias = BatchRows | TransposableCsr

# Below this share of non-zeros, a sparse product trains faster than a dense one.
_SPARSE_BELOW = 0.03
# On a CPU, a sparse matrix whose transpose has been prepared is faster up to this higher share.
_TRANSPOSABLE_BELOW = 0.15
_ORTHOGONAL_ROWS = 8192


class NodeFeatures:
    """Holds a [nodes, dimensions] matrix, sparse if it is mostly zeros, and hands out its rows."""

    def __init__(self, matrix: Floats | csr_array) -> None:
        """Keep a [nodes, dimensions] matrix, converted to sparse if it is nearly all zeros."""
        self.dimensions: int = matrix.shape[1]
        self.matrix = _sparse_if_below(_SPARSE_BELOW, matrix)

    @classmethod
    def identity(cls, num_nodes: int) -> "NodeFeatures":
        """Make one-hot features, on which a linear layer is a learned embedding per node."""
        return cls(eye_array(num_nodes, dtype=np.float32, format="csr"))

    def rows(self, nodes: Ints | slice, device: torch.device) -> BatchRows:
        """Put the features of these nodes on the device, as sparse rows if the matrix is sparse."""
        chosen = self.matrix[nodes]
        if isinstance(chosen, np.ndarray):
            return on_device(chosen, device, torch.float32)
        return TensorCsr.from_arrays(chosen.indptr, chosen.indices, chosen.data, device)

    def all_rows(self, device: torch.device) -> FeatureRows:
        """Put the features of all nodes on the device, in the form that is fastest to train on.

        The form takes time to prepare, so it suits an input that many steps share.
        """
        if device.type == "cpu":
            matrix = _sparse_if_below(_TRANSPOSABLE_BELOW, self.matrix)
            if isinstance(matrix, csr_array):
                return TransposableCsr.from_scipy(matrix, device)
        return self.rows(slice(None), device)


def _sparse_if_below(share: float, matrix: Floats | csr_array) -> Floats | csr_array:
    """Convert a dense matrix to a sparse one, if less than this share of its values are not 0."""
    if isinstance(matrix, np.ndarray) and np.count_nonzero(matrix) < share * matrix.size:
        return csr_array(matrix)
    return matrix


def as_dense(rows: FeatureRows, width: int) -> Tensor:
    """Turn feature rows into a dense [nodes, width] tensor, for layers that need one."""
    if isinstance(rows, Tensor):
        return rows
    if isinstance(rows, TransposableCsr):
        rows = rows.matrix
    sizes = rows.indptr.diff().long()
    entry_rows = torch.repeat_interleave(sizes, output_size=len(rows.values))
    dense = rows.values.new_zeros(len(sizes), width)
    return dense.index_put_((entry_rows, rows.indices.long()), rows.values)


class FeatureLinear(nn.Module):
    """Applies dropout and then a linear layer to node features, which may be dense or sparse.

    It is initialised as `nn.Linear` is.
    """

    def __init__(
        self, dimensions: int, width: int, dropout: float = 0.0, bias: bool = True
    ) -> None:
        """Build [dimensions, width] weights and an optional bias, uniform within ±1/√dimensions.

        Args:
            dropout: The dropout on the input.
        """
        super().__init__()
        bound = dimensions**-0.5
        self.weight = nn.Parameter(torch.empty(dimensions, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(width).uniform_(-bound, bound)) if bias else None
        self.dropout = Dropout(dropout)

    def forward(self, rows: FeatureRows) -> Tensor:
        """Map [nodes, dimensions] features to [nodes, width]."""
        if isinstance(rows, TransposableCsr):
            encoded = rows.product(self.dropout(rows.matrix.values), self.weight)
        elif isinstance(rows, TensorCsr):
            dropped = rows._replace(values=self.dropout(rows.values))
            encoded = product(dropped, self.weight)
        else:
            encoded = self.dropout(rows) @ self.weight
        return encoded if self.bias is None else encoded + self.bias


def glorot_linear(dimensions: int, width: int, dropout: float = 0.0) -> FeatureLinear:
    """Make a linear layer as a graph convolution has it: Glorot-initialised, and without a bias."""
    layer = FeatureLinear(dimensions, width, dropout, bias=False)
    nn.init.xavier_uniform_(layer.weight)
    return layer


def orthogonal_embeddings(num_nodes: int, width: int) -> FeatureLinear:
    """Make a layer for one-hot input: a free vector per node, and a bias that starts at zero.

    The rows start orthonormal or, if there are more nodes than `width`, the columns do. A random
    bias would be as long as the rows, and make all nodes alike.
    """
    layer = FeatureLinear(num_nodes, width)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    # A block at a time, so that the QR decomposition never copies a large graph's whole table.
    fewest_rows = max(_ORTHOGONAL_ROWS, width)
    num_blocks = max(num_nodes // fewest_rows, 1)
    for block in layer.weight.detach().tensor_split(num_blocks):
        nn.init.orthogonal_(block, gain=num_blocks**-0.5)
    return layer
