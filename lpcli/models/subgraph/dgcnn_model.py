"""What SEAL and SIEG share: SortPool's size, a short way for distant pairs, and shared steps."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from lpcli.arrays import Floats, Pairs
from lpcli.graph.graph import Graph
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.base import Scorer
from lpcli.models.dropout import own_randomness
from lpcli.models.subgraph.declarations import MIN_SORTPOOL_K, DgcnnSettings
from lpcli.models.subgraph.distant_pairs import MOST_HOPS, DistantPairs, SplitNetwork
from lpcli.models.subgraph.frame import Inputs, SubgraphModel

SettingsT = TypeVar("SettingsT", bound=DgcnnSettings)

_FEWEST_PAIRS_PER_THREAD = 24  # of a step that threads share
_SIZE_SAMPLE = 1000
_SIZE_QUANTILE = 0.6


class DgcnnModel(SubgraphModel[SettingsT, Inputs]):
    """The base of subgraph models with a DGCNN. It chooses SortPool's k, and trains on threads.

    On several CPU threads, each takes a part of a step's subgraphs through the whole network. That
    scales better than sharing the threads within each of a step's many small operations.
    """

    @cached_property
    def sortpool_k(self) -> int:
        """How many rows SortPool keeps: the setting, or a size that 60% of subgraphs stay within.

        The sizes are those of a sample of the training links.
        """
        # The sample is drawn even if the setting is given, so that later draws do not depend on it.
        sample = self.random.permutation(len(self.train.links))[:_SIZE_SAMPLE]
        extractor = self._extractor(self.train)
        batches = extractor.batches(self.train.links[sample], self.settings.batch_nodes)
        sizes = np.sort(np.concatenate([np.diff(subgraphs.starts) for subgraphs in batches]))
        typical_size = int(sizes[math.ceil(_SIZE_QUANTILE * len(sizes)) - 1])
        k = self.settings.sortpool_k or max(typical_size, MIN_SORTPOOL_K)
        self.details["sortpool_k"] = k
        return k

    @abstractmethod
    def split_network(self, graph: Graph) -> SplitNetwork | None:
        """Take the network apart at SortPool, or give None if it reads more of a subgraph."""

    def scorer(self, graph: Graph) -> Scorer:
        """Make the function that gives each pair's logit, by a shorter way for distant pairs."""
        from_subgraphs = super().scorer(graph)
        network = self.split_network(graph)
        if network is None or self.settings.hops > MOST_HOPS:
            return from_subgraphs
        distant_pairs = DistantPairs(network, graph, self.settings, self.context)

        def score(pairs: Pairs) -> Floats:
            is_distant = distant_pairs.choose(pairs)
            if not is_distant.any():
                return from_subgraphs(pairs)
            scores = np.empty(len(pairs), np.float32)
            scores[is_distant] = distant_pairs.score(pairs[is_distant])
            self.counts.update(subgraphs=int(is_distant.sum()))
            if not is_distant.all():
                scores[~is_distant] = from_subgraphs(pairs[~is_distant])
            return scores

        return score

    def step(self, inputs: Any, labels: Tensor) -> Tensor:
        """Update the weights on one batch and return its loss, on several CPU threads if it can.

        Args:
            inputs: The network's inputs or, if threads share the step, each part's with its size.
        """
        if self._step_threads == 1:
            return super().step(inputs, labels)
        return self._shared_step(inputs, labels)

    def _shared_step(self, parts: list[tuple[Inputs, int]], labels: Tensor) -> Tensor:
        """Take one step, for which each thread finds the gradients of one part of the batch.

        Args:
            parts: The inputs of each part, with its number of pairs.

        Returns:
            The loss of the whole batch.
        """
        parameters = list(self.network.parameters())

        def loss_and_gradients(
            inputs: Inputs, part_labels: Tensor, seed: int
        ) -> tuple[Tensor, Sequence[Tensor]]:
            """Compute one part's share of the batch's loss, and the gradients of that share."""
            torch.set_num_threads(1)
            share = len(part_labels) / len(labels)
            with own_randomness(seed):
                loss = self.loss(self.network(inputs), part_labels) * share
            return loss.detach(), torch.autograd.grad(loss, parameters, materialize_grads=True)

        inputs_by_part = [inputs for inputs, _ in parts]
        labels_by_part = labels.split([size for _, size in parts])
        seeds = self.random.randint(2**31, size=len(parts)).tolist()
        results = self._step_pool.map(loss_and_gradients, inputs_by_part, labels_by_part, seeds)
        losses, gradients_by_part = zip(*results, strict=True)

        total = gradients_by_part[0]
        for gradients in gradients_by_part[1:]:  # in a fixed order, so that the sum repeats
            total = torch._foreach_add(total, gradients)
        for parameter, gradient in zip(parameters, total, strict=True):
            parameter.grad = gradient.contiguous()
        self.optimizer.step()
        return torch.stack(losses).sum()

    @property
    def _step_threads(self) -> int:
        """How many threads share each training step. That is 1 on a GPU, or for a small batch."""
        if self.device.type != "cpu":
            return 1
        most = self.settings.batch_size // _FEWEST_PAIRS_PER_THREAD
        return max(min(self.context.threads, most), 1)

    @property
    def _extraction_threads(self) -> int:
        """How many extra threads extract subgraphs. With shared steps, it is all but one thread."""
        if self._step_threads == 1:
            return super()._extraction_threads
        return self.context.threads - 1

    @cached_property
    def _step_pool(self) -> ThreadPoolExecutor:
        """The threads that share each training step."""
        return ThreadPoolExecutor(self._step_threads)

    def _training_inputs(self, subgraphs: Subgraphs) -> Any:
        """Make the inputs of a step. If threads share it, list each part's with its size."""
        if self._step_threads == 1:
            return super()._training_inputs(subgraphs)
        parts = subgraphs.parts(self._step_threads)
        return [(self._inputs(part, self.train), part.num_pairs) for part in parts]
