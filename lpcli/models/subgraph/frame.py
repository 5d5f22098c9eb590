"""What subgraph models share: streaming subgraphs, for training and for scoring."""

import math
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from lpcli.arrays import Array, Floats, Pairs, chunks
from lpcli.graph.graph import Graph
from lpcli.kernels.subgraphs import SubgraphExtractor, Subgraphs
from lpcli.kernels.threads import map_ahead
from lpcli.models.base import Scorer
from lpcli.models.subgraph.declarations import SubgraphSettings
from lpcli.models.training import NeuralModel
from lpcli.models.transfer import on_device

SettingsT = TypeVar("SettingsT", bound=SubgraphSettings)
Inputs = TypeVar("Inputs")
Result = TypeVar("Result")

_LINKS_PER_BLOCK = 2**17  # an epoch's pairs are made a block at a time
_PARTS_AHEAD = 2  # of an oversized batch; the rest waits until the network asks for it
_SCORING_PAIRS = 128  # small enough for a CPU's caches
GPU_SCALE = 16  # a GPU is bound by its launches instead, and gets larger batches
_MOST_GPU_EXTRACTION_THREADS = 4  # each keeps a few batches waiting in the GPU's memory


class SubgraphModel(NeuralModel[SettingsT, Inputs]):
    """The base of networks that score a pair from its enclosing subgraph.

    Subgraphs are extracted as they are needed, on other threads if there are any, and never stored.
    A subclass supplies `build_network` and `network_inputs`.
    """

    @abstractmethod
    def network_inputs(self, subgraphs: Subgraphs, graph: Graph) -> Inputs:
        """Turn subgraphs of `graph` into the network's tensors. It runs on an extraction thread."""

    def pairs_per_epoch(self) -> int:
        """Count the links that an epoch trains on, and as many negatives."""
        return 2 * self.count_targets(len(self.train.links))

    def batches(self) -> Iterator[tuple[Inputs, Tensor]]:
        """Yield a fresh share of the links and as many fresh negatives, shuffled in blocks."""
        extractor = self._extractor(self.train)
        for positives in self._positive_blocks():
            negatives = self.negatives.draw(len(positives), self.random, against=positives)
            pairs = np.concatenate([positives, negatives])
            order = self.random.permutation(len(pairs))
            labels = on_device(order < len(positives), self.device, torch.float32)
            stream = self._map_subgraphs(
                partial(self._inputs, graph=self.train),
                extractor,
                chunks(pairs[order], self.settings.batch_size),
                self.settings.batch_nodes,
                self._extraction_threads,
            )
            for inputs, size in stream:
                yield inputs, labels[:size]
                labels = labels[size:]

    def scorer(self, graph: Graph) -> Scorer:
        """Make the function that extracts each pair's subgraph of `graph`, and gives its logit."""
        self.features_of(graph)  # here, and not by several threads at once
        if self.device.type != "cpu":
            return partial(self._score_on_gpu, graph, self._extractor(graph))
        return self.cpu_scorer(
            graph, lambda subgraphs: self._logits(self._inputs(subgraphs, graph)), _SCORING_PAIRS
        )

    def cpu_scorer(
        self, graph: Graph, logits_of: Callable[[Subgraphs], Tensor], batch_pairs: int
    ) -> Scorer:
        """Make a scorer for small batches, each of which one thread both extracts and scores.

        That scales better than sharing the threads within a batch's many small operations.

        Args:
            logits_of: Scores a batch of subgraphs of `graph`.
            batch_pairs: How many pairs a batch has.
        """
        extractor = self._extractor(graph)
        threads = self.context.threads
        workers = threads if threads > 1 else 0

        def score(pairs: Pairs) -> Floats:
            batches = chunks(pairs, batch_pairs)
            batch_nodes = self.settings.batch_nodes
            stream = self._map_subgraphs(logits_of, extractor, batches, batch_nodes, workers)
            return torch.cat([logits for logits, _ in stream]).numpy()

        return score

    def _positive_blocks(self) -> list[Pairs]:
        """Choose the links that an epoch trains on, and deal them into blocks of bounded size."""
        links = self.train.links
        count = self.count_targets(len(links))
        if count < len(links):
            links = links[self.random.permutation(len(links))[:count]]
        num_blocks = math.ceil(count / _LINKS_PER_BLOCK)
        return [links[first::num_blocks] for first in range(num_blocks)]

    @property
    def _extraction_threads(self) -> int:
        """How many extra threads extract subgraphs ahead of the network."""
        if self.device.type == "cpu":  # where the network is nine tenths of the work
            return self.context.threads // 4
        return min(self.context.threads - 1, _MOST_GPU_EXTRACTION_THREADS)

    def _score_on_gpu(self, graph: Graph, extractor: SubgraphExtractor, pairs: Pairs) -> Floats:
        """Score pairs in large batches, whose subgraphs other threads extract ahead."""
        stream = self._map_subgraphs(
            partial(self._inputs, graph=graph),
            extractor,
            chunks(pairs, GPU_SCALE * _SCORING_PAIRS),
            GPU_SCALE * self.settings.batch_nodes,
            self._extraction_threads,
        )
        return torch.cat([self._logits(inputs) for inputs, _ in stream]).cpu().numpy()

    @torch.no_grad()
    def _logits(self, inputs: Inputs) -> Tensor:
        """Run the network on a batch, without gradients."""
        logits: Tensor = self.network(inputs)
        return logits

    def _inputs(self, subgraphs: Subgraphs, graph: Graph) -> Inputs:
        """Make the network's inputs, with messages that follow the links' direction if any."""
        return self.network_inputs(along_links(subgraphs, graph), graph)

    def _extractor(self, graph: Graph) -> SubgraphExtractor:
        """Make the extractor of a graph's subgraphs, with the model's hops and cap per hop."""
        settings = self.settings
        return SubgraphExtractor(
            *graph.adjacency, settings.hops, settings.max_nodes_per_hop, self.context.seed
        )

    def _map_subgraphs(
        self,
        function: Callable[[Subgraphs], Result],
        extractor: SubgraphExtractor,
        batches: list[Pairs],
        batch_nodes: int,
        workers: int,
    ) -> Iterator[tuple[Result, int]]:
        """Extract each batch's subgraphs and apply a function to them, ahead of the caller.

        Args:
            batch_nodes: A batch with more subgraph nodes than this comes in several parts.
            workers: How many extra threads do the work. Meanwhile torch has so many fewer.

        Yields:
            The function's result for each batch or part, in order, with its number of pairs.
        """

        def prepare(batch: Pairs) -> Iterator[tuple[Result, int, int]]:
            """Give each part's result, pairs and capped subgraphs. Only the first are made now."""
            parts = (
                (function(subgraphs), subgraphs.num_pairs, subgraphs.capped)
                for subgraphs in extractor.batches(batch, batch_nodes)
            )
            ready = list(islice(parts, _PARTS_AHEAD))
            return chain(ready, parts)

        prepared = map_beside_torch(prepare, batches, workers, self.context.threads)
        with closing(prepared):
            for result, size, capped in chain.from_iterable(prepared):
                self.counts.update(subgraphs=size, capped_subgraphs=capped)
                yield result, size


def along_links(subgraphs: Subgraphs, graph: Graph) -> Subgraphs:
    """If `graph` is directed, let the messages in its subgraphs pass only along its links.

    A subgraph's nodes, labels and pair features ignore direction.
    """
    if not graph.directed:
        return subgraphs
    return subgraphs.directed(graph.outgoing.indptr, graph.outgoing.indices)


def map_beside_torch(
    function: Callable[[Array], Result], batches: list[Array], workers: int, threads: int
) -> Generator[Result, None, None]:
    """Apply a function to batches on extra threads, and leave torch the rest of all `threads`."""
    torch_threads = torch.get_num_threads()
    torch.set_num_threads(max(threads - workers, 1))
    try:
        yield from map_ahead(function, batches, workers)
    finally:
        torch.set_num_threads(torch_threads)
