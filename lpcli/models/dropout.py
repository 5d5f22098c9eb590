"""Dropout that repeats from a seed even where several threads run a network at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

_own = threading.local()


@contextmanager
def own_randomness(seed: int) -> Iterator[None]:
    """Give this thread's dropout on the CPU a generator that no other thread draws from."""
    _own.generator = torch.Generator().manual_seed(seed)
    try:
        yield
    finally:
        _own.generator = None


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p):
            return values
        if (generator := getattr(_own, "generator", None)) is None:
            return torch.native_dropout(values, self.p, True)[0]
        kept = torch.empty_like(values).bernoulli_(1 - self.p, generator=generator)
        return values * kept.div_(1 - self.p)
