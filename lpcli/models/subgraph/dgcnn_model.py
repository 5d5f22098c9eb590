"""What SEAL and SIEG share: SortPool's size, recorded steps, and the shortcuts in scoring."""

import math
from abc import abstractmethod
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from torch import Tensor

from lpcli.arrays import Floats, Pairs
from lpcli.graph.graph import Graph
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.base import Scorer, Training, Validate
from lpcli.models.recorded_steps import RecordedSteps
from lpcli.models.subgraph.declarations import MIN_SORTPOOL_K, DgcnnSettings
from lpcli.models.subgraph.distant_pairs import MOST_HOPS, DistantPairs
from lpcli.models.subgraph.frame import Inputs, SubgraphModel
from lpcli.models.subgraph.split_network import SplitNetwork
from lpcli.models.subgraph.twin_leaves import logits_with_merged_leaves
from lpcli.models.transfer import in_one_piece

SettingsT = TypeVar("SettingsT", bound=DgcnnSettings)

_SIZE_SAMPLE = 1000
_SIZE_QUANTILE = 0.6
_MERGED_SCORING_PAIRS = 512  # merged subgraphs are smaller, and score faster in larger batches


class DgcnnModel(SubgraphModel[SettingsT, Inputs]):
    """The base of subgraph models with a DGCNN. It chooses SortPool's k.

    On a GPU, it pads its training batches to a few shapes, and replays a recorded step for each.
    """

    _recorded_steps: RecordedSteps[Inputs] | None = None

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
    def make_batch(self, subgraphs: Subgraphs, graph: Graph) -> Inputs:
        """Turn subgraphs of `graph` into the network's tensors, on the CPU."""

    @abstractmethod
    def pad_batch(self, batch: Inputs) -> Inputs:
        """Bring a batch on the CPU to one of a few shapes, without changing its logits."""

    @property
    def records_steps(self) -> bool:
        """Whether its training steps are recorded and replayed."""
        return self.device.type == "cuda"

    def network_inputs(self, subgraphs: Subgraphs, graph: Graph) -> Inputs:
        """Make a batch, pad it if it is for a recorded step, and send it to the device."""
        batch = self.make_batch(subgraphs, graph)
        if self.records_steps and self.network.training:
            batch = self.pad_batch(batch)
        return in_one_piece(batch, self.device)

    def make_optimizers(self) -> None:
        """Create the optimiser and, if steps are recorded, the keeper of their recordings."""
        super().make_optimizers()
        if self.records_steps:
            self._recorded_steps = RecordedSteps(super().step, self.optimizer)

    def step(self, inputs: Inputs, labels: Tensor) -> Tensor:
        """Update the weights on one batch, by a replay if there is one, and return its loss."""
        if self._recorded_steps is None:
            return super().step(inputs, labels)
        return self._recorded_steps(inputs, labels)

    def fit(self, validate: Validate) -> Training:
        """Train, and then give back the GPU memory that the recordings hold."""
        try:
            return super().fit(validate)
        finally:
            self._recorded_steps = None

    @abstractmethod
    def split_network(self, graph: Graph) -> SplitNetwork | None:
        """Take the network apart at SortPool, or give None if it reads more of a subgraph."""

    def scorer(self, graph: Graph) -> Scorer:
        """Make the function that gives each pair's logit, with two shortcuts where they apply.

        A distant pair is scored from the cached pieces of its two ends. A pair that is not distant
        is scored from its subgraph. On a CPU, the twin leaves of that subgraph are merged first,
        unless the network reads their features.
        """
        from_subgraphs = super().scorer(graph)
        network = self.split_network(graph)
        if network is None:
            return from_subgraphs
        if self.device.type == "cpu" and not network.reads_neighbour_features:
            logits_of = partial(logits_with_merged_leaves, network, graph)
            from_subgraphs = self.cpu_scorer(graph, logits_of, _MERGED_SCORING_PAIRS)
        if self.settings.hops > MOST_HOPS:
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
