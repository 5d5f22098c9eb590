"""Gradient clipping, as a part of an optimiser's step."""

from torch.nn.utils import clip_grad_norm_
from torch.optim import Optimizer


def clip_gradients(optimizer: Optimizer, max_norm: float) -> None:
    """Before each step, scale the optimiser's gradients to a joint length of at most `max_norm`."""
    parameters = [each for group in optimizer.param_groups for each in group["params"]]

    def clip(*_: object) -> None:
        clip_grad_norm_(parameters, max_norm)

    optimizer.register_step_pre_hook(clip)
