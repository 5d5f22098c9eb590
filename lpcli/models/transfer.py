"""The one way in which arrays reach the device."""

import math
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_unflatten

from lpcli.arrays import Array

Batch = TypeVar("Batch")

CPU = torch.device("cpu")
_ALIGNMENT = 16  # bytes


def on_device(array: Array, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """Turn a NumPy array into a tensor on the device.

    A copy to a GPU goes through pinned memory, so it is queued behind the GPU's work instead of
    waiting for it.
    """
    tensor = torch.as_tensor(array, dtype=dtype)
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=True)


def in_one_piece(batch: Batch, device: torch.device) -> Batch:
    """Send all the CPU tensors of nested tuples and lists to the device by one copy."""
    if device.type == "cpu":
        return batch
    leaves, layout = tree_flatten(batch)
    # A tensor that stands in two places, as a symmetric matrix and its transpose do, is sent once.
    tensors = {id(leaf): leaf for leaf in leaves if isinstance(leaf, Tensor)}
    buffer, starts = packed(list(tensors.values()), is_pinned=device.type == "cuda")
    sent_buffer = buffer.to(device, non_blocking=True)
    sent = {
        identity: unpacked(sent_buffer, start, tensor)
        for (identity, tensor), start in zip(tensors.items(), starts, strict=True)
    }
    arrived: Batch = tree_unflatten([sent.get(id(leaf), leaf) for leaf in leaves], layout)
    return arrived


def packed(tensors: list[Tensor], is_pinned: bool) -> tuple[Tensor, list[int]]:
    """Copy tensors into one buffer of bytes. Return it, and the byte at which each starts."""
    starts = []
    size = 0
    for tensor in tensors:
        starts.append(size)
        size += math.ceil(tensor.nbytes / _ALIGNMENT) * _ALIGNMENT
    buffer = torch.empty(size, dtype=torch.uint8, pin_memory=is_pinned)
    # NumPy does the copying, because torch would wake a team of threads for each large tensor.
    all_bytes = buffer.numpy()
    for start, tensor in zip(starts, tensors, strict=True):
        values = tensor.numpy().ravel()
        all_bytes[start : start + values.nbytes] = values.view(np.uint8)
    return buffer, starts


def unpacked(buffer: Tensor, start: int, like: Tensor) -> Tensor:
    """View a buffer's bytes from `start` on as a tensor with the type and the shape of `like`."""
    return buffer[start : start + like.nbytes].view(like.dtype).view(like.shape)
