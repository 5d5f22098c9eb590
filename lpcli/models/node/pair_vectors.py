"""Looking up the vectors of the two nodes of each pair, and multiplying them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lpcli.arrays import Floats, Pairs, chunks
from lpcli.kernels.pair_products import add_end_gradients, multiply_ends
from lpcli.models.rows import take_rows
from lpcli.models.transfer import on_device

_PAIRS_AT_ONCE = 2048  # so that their products stay in a CPU's cache


def pair_index(pairs: Pairs, device: torch.device) -> Tensor:
    """Put [pairs, 2] node numbers on the device as [2, pairs], like PyG's `edge_label_index`."""
    return on_device(np.ascontiguousarray(pairs.T), device)


def ends(vectors: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor]:
    """Look up the vectors of the pairs' first nodes, and those of their second nodes."""
    first, second = pair_index(pairs, vectors.device)
    return take_rows(vectors, first), take_rows(vectors, second)


def pair_products(vectors: Tensor, pairs: Pairs) -> Tensor:
    """Multiply the vectors of each pair's two nodes elementwise, which gives z_u ⊙ z_v."""
    if _suits_kernels(vectors):
        products: Tensor = _PairProducts.apply(pairs, vectors, vectors)  # type: ignore[no-untyped-call]
        return products
    first, second = ends(vectors, pairs)
    return first * second


def pair_dots(vectors: Tensor, pairs: Pairs) -> Tensor:
    """Compute the dot product z_u · z_v of each pair, from [nodes, width] vectors."""
    if _suits_kernels(vectors):
        dots: Tensor = _PairDots.apply(pairs, vectors, vectors)  # type: ignore[no-untyped-call]
        return dots
    return pair_products(vectors, pairs).sum(1)


def _suits_kernels(vectors: Tensor) -> bool:
    """Say whether the CPU kernels can read these vectors."""
    return vectors.is_cpu and vectors.dtype == torch.float32


class _PairProducts(torch.autograd.Function):
    """Computes z_u ⊙ z_v in one CPU kernel, which copies neither node's vector for each pair.

    It takes the same tensor of vectors twice, and returns one gradient for the pairs' second nodes
    and one for their first nodes. Autograd then adds the gradients in the same order as it does
    after `ends`, so the rounding errors are the same too.
    """

    @staticmethod
    def forward(ctx: Any, pairs: Pairs, vectors: Tensor, same_vectors: Tensor) -> Tensor:
        """Compute the [pairs, ...] products from the [nodes, ...] vectors."""
        if len(pairs) and pairs.max() >= len(vectors):  # which the kernels do not check
            raise IndexError(f"node {pairs.max()} is not among the {len(vectors)} with a vector")
        ctx.vectors = vectors.detach().contiguous()
        ctx.pairs = np.ascontiguousarray(pairs, np.int64)
        products = vectors.new_empty(len(pairs), *vectors.shape[1:])
        multiply_ends(_as_rows(ctx.vectors), ctx.pairs, _as_rows(products))
        return products

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        """Compute what the vectors get from the products' gradient as second and as first ends."""
        as_first = torch.zeros_like(ctx.vectors)
        as_second = torch.zeros_like(ctx.vectors)
        add_end_gradients(
            _as_rows(ctx.vectors),
            ctx.pairs,
            _as_rows(gradient.contiguous()),
            _as_rows(as_first),
            _as_rows(as_second),
        )
        return None, as_second, as_first


class _PairDots(torch.autograd.Function):
    """Sums the results of `_PairProducts` a block of pairs at a time, so that none is stored."""

    @staticmethod
    def forward(ctx: Any, pairs: Pairs, vectors: Tensor, same_vectors: Tensor) -> Tensor:
        """Compute the [pairs] dot products from the [nodes, width] vectors."""
        ctx.vectors = vectors.detach().contiguous()
        ctx.pairs = np.ascontiguousarray(pairs, np.int64)
        dots = [vectors.new_empty(0)]
        for block in chunks(ctx.pairs, _PAIRS_AT_ONCE):
            dots.append(pair_products(ctx.vectors, block).sum(1))
        return torch.cat(dots)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        """Compute what the vectors get from the dots' gradient as second and as first ends."""
        as_first = torch.zeros_like(ctx.vectors)
        as_second = torch.zeros_like(ctx.vectors)
        vectors = ctx.vectors.numpy()
        pair_blocks = chunks(ctx.pairs, _PAIRS_AT_ONCE)
        gradient_blocks = chunks(gradient.numpy(), _PAIRS_AT_ONCE)
        for pairs, of_dots in zip(pair_blocks, gradient_blocks, strict=True):
            of_products = np.repeat(of_dots[:, None], vectors.shape[1], axis=1)
            add_end_gradients(vectors, pairs, of_products, as_first.numpy(), as_second.numpy())
        return None, as_second, as_first


def _as_rows(tensor: Tensor) -> Floats:
    """View a contiguous tensor on the CPU as a NumPy matrix, with one row for each first index."""
    return tensor.flatten(1).numpy()
