"""The one way in which arrays reach the device."""

from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_unflatten

from lpcli.arrays import Array

Batch = TypeVar("Batch")

CPU = torch.device("cpu")
_ALIGNMENT = 16  # bytes


def on_device(array: Array, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """From pinned memory, a copy to a GPU is queued behind its work instead of waiting for it."""
    tensor = torch.as_tensor(array, dtype=dtype)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def in_one_piece(batch: Batch, device: torch.device) -> Batch:
    """Send all the CPU tensors of nested tuples and lists to the device by one copy."""
    if device.type == "cpu":
        return batch
    leaves, layout = tree_flatten(batch)
    whole, starts = packed([leaf for leaf in leaves if isinstance(leaf, Tensor)])
    sent = on_device(whole.numpy(), device)
    arrived: Any = tree_unflatten(
        [
            unpacked(sent, starts.pop(0), leaf) if isinstance(leaf, Tensor) else leaf
            for leaf in leaves
        ],
        layout,
    )
    return arrived  # type: ignore[no-any-return]


def packed(tensors: list[Tensor]) -> tuple[Tensor, list[int]]:
    """Put tensors into one of bytes, and say where each starts."""
    starts = [0]
    for tensor in tensors:
        starts.append(starts[-1] - (-tensor.nbytes // _ALIGNMENT) * _ALIGNMENT)
    whole = torch.empty(starts.pop(), dtype=torch.uint8)
    for start, tensor in zip(starts, tensors, strict=True):
        unpacked(whole, start, tensor).copy_(tensor)
    return whole, starts


def unpacked(whole: Tensor, start: int, like: Tensor) -> Tensor:
    return whole[start : start + like.nbytes].view(like.dtype).view(like.shape)
