"""Sparse-dense products through `embedding_bag`: fast and repeatable, with no extension."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from lpcli.arrays import Floats, Ints
from lpcli.models.transfer import on_device

_Multiply: TypeAlias = Callable[[Tensor], Tensor]  # multiplies a dense matrix by a fixed one

_ENTRIES_AT_ONCE = 16_384


class TensorCsr(NamedTuple):
    """A sparse matrix in CSR form, as three tensors on a device."""

    indptr: Tensor  # [rows + 1]
    indices: Tensor  # [entries]
    values: Tensor  # [entries]

    @classmethod
    def from_arrays(
        cls, indptr: Ints, indices: Ints, values: Floats, device: torch.device
    ) -> "TensorCsr":
        """Put a CSR matrix's NumPy arrays on the device, as int32 and float32."""
        return cls(
            on_device(indptr, device, torch.int32),
            on_device(indices, device, torch.int32),
            on_device(values, device, torch.float32),
        )


class TransposableCsr(NamedTuple):
    """A sparse matrix in CSR form, together with the layout of its transpose.

    The layout holds for any values, so dropout may replace those of `matrix`.
    """

    matrix: TensorCsr
    column_starts: Tensor  # [columns + 1] the transpose's `indptr`
    rows_by_column: Tensor  # [entries] the transpose's `indices`
    entries_by_column: Tensor  # [entries] where each entry of the transpose is in `matrix`

    @classmethod
    def from_scipy(cls, matrix: csr_array, device: torch.device) -> "TransposableCsr":
        """Put a SciPy matrix on the device, and work out the layout of its transpose."""
        positions = np.arange(matrix.nnz, dtype=np.int32)
        by_column = csr_array((positions, matrix.indices, matrix.indptr), matrix.shape).tocsc()
        return cls(
            matrix=TensorCsr.from_arrays(matrix.indptr, matrix.indices, matrix.data, device),
            column_starts=on_device(by_column.indptr, device, torch.int32),
            rows_by_column=on_device(by_column.indices, device, torch.int32),
            entries_by_column=on_device(by_column.data, device, torch.int32),
        )

    def product(self, values: Tensor, dense: Tensor) -> Tensor:
        """Compute `matrix @ dense`, with these [entries] values in the matrix.

        Only `dense` gets a gradient. The backward pass multiplies by the transpose, which on a CPU
        is several times as fast as the backward pass of `embedding_bag`.
        """

        def multiply_by_transpose(gradient: Tensor) -> Tensor:
            """Order the values by column, and multiply the gradient by the matrix they form."""
            ordered = values.index_select(0, self.entries_by_column)
            return product(TensorCsr(self.column_starts, self.rows_by_column, ordered), gradient)

        multiply = partial(product, self.matrix._replace(values=values))
        return _linear_map(multiply, multiply_by_transpose, dense)


def product(matrix: TensorCsr, dense: Tensor) -> Tensor:
    """Compute `matrix @ dense`, with gradients for both."""
    return embedding_bag(
        matrix.indices,
        dense,
        matrix.indptr,
        mode="sum",
        per_sample_weights=matrix.values,
        include_last_offset=True,
    )


def symmetric_product(matrix: TensorCsr, dense: Tensor) -> Tensor:
    """Compute `matrix @ dense` for a constant symmetric matrix.

    Only `dense` gets a gradient, and the backward pass is the same product.
    """
    return symmetric_map(partial(product, matrix), dense)


def constant_product(matrix: TensorCsr, transpose: TensorCsr, dense: Tensor) -> Tensor:
    """Compute `matrix @ dense` for a constant matrix. The backward pass uses its `transpose`."""
    return _linear_map(partial(product, matrix), partial(product, transpose), dense)


def symmetric_map(multiply: _Multiply, dense: Tensor) -> Tensor:
    """Multiply `dense`, with a gradient, by a constant symmetric matrix that need not be stored.

    Args:
        multiply: Applies the matrix, in the forward and in the backward pass.
    """
    return _linear_map(multiply, multiply, dense)


def entry_dots(matrix: TensorCsr, rows: Tensor, mirror: Tensor, vectors: Tensor) -> Tensor:
    """Compute `vectors[i] · vectors[j]` at each entry (i, j) of a matrix, in bounded memory.

    Args:
        matrix: Has an entry (j, i) for each (i, j). Its values are ignored.
        rows: [entries] the row i of each entry.
        mirror: [entries] the position of each entry's (j, i).
        vectors: [nodes, width]
    """
    result: Tensor = _EntryDots.apply(matrix, rows, mirror, vectors)  # type: ignore[no-untyped-call]
    return result


class _EntryDots(torch.autograd.Function):
    """Computes the dot product of two nodes' vectors at each entry of a symmetric sparse matrix.

    Unlike autograd's own operations, it keeps no vector per entry for the backward pass.
    """

    @staticmethod
    def forward(
        ctx: Any, matrix: TensorCsr, rows: Tensor, mirror: Tensor, vectors: Tensor
    ) -> Tensor:
        """Compute the [entries] dot products, a block of entries at a time."""
        vectors = vectors.detach().contiguous()
        ctx.saved = matrix, mirror, vectors
        row_blocks = rows.split(_ENTRIES_AT_ONCE)
        column_blocks = matrix.indices.split(_ENTRIES_AT_ONCE)
        dots = [
            (vectors.index_select(0, i) * vectors.index_select(0, j)).sum(1)
            for i, j in zip(row_blocks, column_blocks, strict=True)
        ]
        return torch.cat(dots)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, None, Tensor]:
        """Compute the gradient of the vectors from that of the dot products."""
        matrix, mirror, vectors = ctx.saved
        both_ways = gradient + gradient.index_select(0, mirror)
        return None, None, None, product(matrix._replace(values=both_ways), vectors)


def _linear_map(multiply: _Multiply, transposed: _Multiply, dense: Tensor) -> Tensor:
    """Compute `multiply(dense)`, and have autograd use `transposed` for its backward pass."""
    result: Tensor = _LinearMap.apply(multiply, transposed, dense)  # type: ignore[no-untyped-call]
    return result


class _LinearMap(torch.autograd.Function):
    """Lets autograd through a constant linear map, given as functions for it and its transpose."""

    @staticmethod
    def forward(ctx: Any, multiply: _Multiply, transposed: _Multiply, dense: Tensor) -> Tensor:
        """Apply the map to `dense`, and keep its transpose for the backward pass."""
        ctx.transposed = transposed
        return multiply(dense.detach().contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        """Apply the map's transpose to the result's gradient, which gives that of `dense`."""
        return None, None, ctx.transposed(gradient.contiguous())
