"""Weights between items, from the matrix R of sources by items.

The items are a graph's targets. With one kind of node, R is the adjacency matrix.
"""

from typing import Any

import numpy as np
from scipy.linalg.lapack import spotrf, spotri
from scipy.sparse import csr_array, vstack

from lpcli.arrays import Floats, Ints, chunks
from lpcli.errors import RunError
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.kernels.similar_items import nearest_by_cosine
from lpcli.kernels.threads import map_ahead

_ITEMS_PER_BLOCK = 2048
_ROWS_AT_ONCE = 1024
_DENSE_ABOVE = 0.01  # beyond this share of links, BLAS is faster
_MOST_DENSE_VALUES = 2**26


def interactions(graph: Graph) -> csr_array:
    """Make the [sources, targets] matrix R of a graph's links, with their relative weights."""
    return graph.outgoing.to_scipy()[: graph.sources.stop, graph.targets.start :]


def for_products(matrix: csr_array) -> Any:
    """Return a sparse matrix in the form that multiplies a dense one fastest: itself, or dense."""
    num_values = matrix.shape[0] * matrix.shape[1]
    if _DENSE_ABOVE * num_values < matrix.nnz and num_values <= _MOST_DENSE_VALUES:
        return matrix.toarray()
    return matrix


def similar_items(
    matrix: csr_array, count: int, threads: int, largest_source: int = 2**62
) -> csr_array:
    """Find the `count` items that are nearest to each item, by the cosine of their columns.

    Args:
        matrix: [sources, items].
        largest_source: Rows with more entries than this are left out of the dot products.

    Returns:
        [items, items], whose row i has the positive cosines of item i's nearest, highest first.
    """
    num_items = matrix.shape[1]
    by_source = Csr.from_scipy(matrix)
    by_item = Csr.from_scipy(csr_array(matrix.T))
    lengths = np.sqrt(np.bincount(matrix.indices, matrix.data**2, num_items)).astype(np.float32)

    def nearest_rows(items: Ints) -> csr_array:
        """Make the rows of the result for these items."""
        nearest, cosines = nearest_by_cosine(
            by_item, by_source, lengths, items, min(count, num_items), largest_source
        )
        kept = cosines > 0
        indptr = np.append(0, np.cumsum(kept.sum(axis=1))).astype(np.int32)
        return csr_array((cosines[kept], nearest[kept], indptr), (len(items), num_items))

    blocks = chunks(np.arange(num_items), _ITEMS_PER_BLOCK)
    workers = threads if len(blocks) > 1 else 0
    return csr_array(vstack(list(map_ahead(nearest_rows, blocks, workers)), format="csr"))


def ease_weights(matrix: csr_array, penalty: float) -> Floats:
    """Compute EASE's [items, items] weights from the [sources, items] matrix R (Steck 2019).

    They are B = I − P / diag(P), where P = (RᵀR + penalty I)⁻¹. All steps share one dense array.

    Raises:
        RunError: If the penalty is too small for the matrix to be inverted.
    """
    num_items = matrix.shape[1]
    gram = _gram_matrix(matrix)
    # This keeps the far entries of P from becoming subnormal numbers, which are slow.
    gram += np.float32(1e-9 * penalty)
    gram.flat[:: num_items + 1] += penalty

    cholesky, failed = spotrf(gram.T, overwrite_a=True, clean=True)
    if failed:
        raise RunError(
            f"EASE's matrix is singular with a penalty of {penalty:g}. Raise the penalty."
        )
    inverse = spotri(cholesky, overwrite_c=True)[0].T  # only its lower triangle is filled
    diagonal = inverse.diagonal().copy()
    for rows in _row_blocks(num_items):
        inverse[rows, rows.start :] += inverse[rows.start :, rows].T

    inverse /= -diagonal
    np.fill_diagonal(inverse, 0)
    return np.asarray(inverse)


def _gram_matrix(matrix: csr_array) -> Floats:
    """Compute RᵀR as a dense float32 array, a block of rows at a time."""
    num_items = matrix.shape[1]
    factor = for_products(matrix)
    transposed = factor.T if isinstance(factor, np.ndarray) else csr_array(factor.T)
    gram = np.empty((num_items, num_items), np.float32)
    for rows in _row_blocks(num_items):
        products = transposed[rows] @ factor
        gram[rows] = products if isinstance(products, np.ndarray) else products.toarray()
    return gram


def _row_blocks(num_rows: int) -> list[slice]:
    """Cut a matrix's rows into slices that are small enough to be copied."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, num_rows, _ROWS_AT_ONCE)]
