"""Training steps that a GPU records once as a CUDA graph, and then replays.

A step on a small batch is hundreds of short kernels, and launching them from Python takes several
times as long as running them. A replay launches them all by one call.
"""

from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.utils._pytree import tree_leaves, tree_map_only

Inputs = TypeVar("Inputs")

# Once either limit is reached, a batch of a new shape takes a plain step.
_MOST_RECORDINGS = 64
_MOST_BYTES_OF_BATCHES = 2**30  # since each recording keeps a batch of its own


class _Recording(NamedTuple):
    """One recorded step, with the tensors that it reads and the loss that it writes."""

    graph: torch.cuda.CUDAGraph
    tensors: list[Tensor]
    loss: Tensor


class RecordedSteps(Generic[Inputs]):
    """Takes training steps on a GPU, and replays a recording for each shape of batch that recurs.

    A replay runs no Python. So the step must read nothing of a batch but its tensors, must never
    wait for a value from the GPU, and must do nothing on the CPU that matters afterwards. A replay
    gives the same numbers as the step itself, the random ones included.
    """

    def __init__(self, step: Callable[[Inputs, Tensor], Tensor], optimizer: Optimizer) -> None:
        """Start without recordings.

        Args:
            step: Updates the weights from a batch's inputs and labels, and returns the loss.
            optimizer: The fused optimiser by which it does so.
        """
        self._step = step
        self._optimizer = optimizer
        self._seen_shapes: set[Hashable] = set()
        self._recordings: dict[Hashable, _Recording] = {}
        self._memory = torch.cuda.graph_pool_handle()  # shared, as only one step runs at a time

    def __call__(self, inputs: Inputs, labels: Tensor) -> Tensor:
        """Take a step, and return its loss, which is valid until the next step."""
        leaves = tree_leaves((inputs, labels))
        shape = tuple(leaf.shape if isinstance(leaf, Tensor) else leaf for leaf in leaves)
        if shape not in self._recordings:
            if self._is_full():
                return self._step(inputs, labels)
            # A shape's first step is never recorded. It may be the only one, and the very first
            # step also creates the optimiser's state, which a replay must not do again.
            if shape not in self._seen_shapes:
                self._seen_shapes.add(shape)
                return self._step(inputs, labels)
            self._recordings[shape] = self._record(inputs, labels)

        recording = self._recordings[shape]
        torch._foreach_copy_(recording.tensors, _tensors_among(leaves))
        recording.graph.replay()
        return recording.loss

    def _is_full(self) -> bool:
        """Say whether the recordings have reached a limit on their number or on their memory."""
        recordings = self._recordings.values()
        num_bytes = sum(tensor.nbytes for each in recordings for tensor in each.tensors)
        return len(recordings) >= _MOST_RECORDINGS or num_bytes >= _MOST_BYTES_OF_BATCHES

    def _record(self, inputs: Inputs, labels: Tensor) -> _Recording:
        """Record a step on a copy of a batch. Recording does not carry the step out."""
        copied_batch = tree_map_only(Tensor, torch.clone, (inputs, labels))
        graph = torch.cuda.CUDAGraph()
        self._declare_capturable(True)
        # Other threads may send later batches to the GPU meanwhile, which "thread_local" allows.
        with torch.cuda.graph(graph, self._memory, capture_error_mode="thread_local"):
            loss = self._step(*copied_batch)
        self._declare_capturable(False)
        return _Recording(graph, _tensors_among(tree_leaves(copied_batch)), loss)

    def _declare_capturable(self, is_capturable: bool) -> None:
        """Set the flag that torch demands in a recording, and warns of outside one.

        A fused optimiser computes the same with or without it.
        """
        for group in self._optimizer.param_groups:
            group["capturable"] = is_capturable


def _tensors_among(leaves: list[Any]) -> list[Tensor]:
    """Keep the tensors of a flattened batch, which may also hold numbers and None."""
    return [leaf for leaf in leaves if isinstance(leaf, Tensor)]
