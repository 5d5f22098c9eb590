"""The dropout of lpcli's own networks, which takes a fraction of torch's time on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Array
from lpcli.kernels.dropout_masks import KEY_WORDS, apply_mask, draw_mask

_FEWEST_VALUES_FOR_KERNEL = 4096  # for fewer, the calls cost more than the kernel saves

# The first fields of the bytes that `torch.get_rng_state` returns
_GENERATOR_STATE = np.dtype(
    [
        ("seed", np.uint64),
        ("unused_words_plus_one", np.int32),
        ("is_seeded", np.int32),
        ("next_word", np.uint64),
        ("key", np.uint64, KEY_WORDS),
    ]
)


class Dropout(nn.Dropout):
    """Dropout that stores its mask as booleans and, on a CPU, draws it with a fast kernel."""

    def forward(self, values: Tensor) -> Tensor:
        """In training, zero a random share `p` of the values, and scale up the others."""
        if not self.training or self.p == 0:
            return values
        if _suits_kernel(values) and self.p < 1:
            is_kept = _draw_from_torch_generator(values.numel(), 1 - self.p)
            dropped: Tensor = _Masked.apply(values, is_kept, 1 / (1 - self.p))  # type: ignore[no-untyped-call]
        else:
            dropped, _ = torch.native_dropout(values, self.p, True)
        return dropped


def _suits_kernel(values: Tensor) -> bool:
    """Say whether the kernels can read this tensor, and whether it is large enough to gain."""
    is_readable = values.is_cpu and values.dtype == torch.float32 and values.is_contiguous()
    return is_readable and values.numel() >= _FEWEST_VALUES_FOR_KERNEL


def _draw_from_torch_generator(count: int, keep_probability: float) -> Array:
    """Draw a mask, and advance torch's generator as if torch had drawn it.

    A run's seed and its checkpoints, which cover torch's generator, thus cover these masks too.
    """
    state_bytes = torch.get_rng_state()
    state = state_bytes.numpy()[: _GENERATOR_STATE.itemsize].view(_GENERATOR_STATE)
    key = state["key"][0].astype(np.uint32)
    used = KEY_WORDS + 1 - int(state["unused_words_plus_one"][0])

    is_kept = np.empty(count, np.bool_)
    used = draw_mask(key, used, keep_probability, is_kept)

    state["key"] = key
    state["next_word"] = used
    state["unused_words_plus_one"] = KEY_WORDS + 1 - used
    torch.set_rng_state(state_bytes)
    return is_kept


class _Masked(torch.autograd.Function):
    """Multiplies a tensor on the CPU by a mask and a scale, and its gradient likewise."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, is_kept: Array, scale: float) -> Tensor:
        """Apply the mask to the values, and keep it for the backward pass."""
        ctx.is_kept = is_kept
        ctx.scale = scale
        return _masked(values, is_kept, scale)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        """Apply the same mask to the gradient of the result."""
        return _masked(gradient, ctx.is_kept, ctx.scale), None, None


def _masked(values: Tensor, is_kept: Array, scale: float) -> Tensor:
    """Make a tensor with the kept values times `scale`, and zeros in place of the others."""
    result = values.new_empty(values.shape)
    flat_values = values.detach().contiguous().numpy().ravel()
    apply_mask(flat_values, is_kept, np.float32(scale), result.numpy().ravel())
    return result
