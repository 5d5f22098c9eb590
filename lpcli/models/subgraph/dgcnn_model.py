"""What SEAL and SIEG share: SortPool's size, and a short way for distant pairs."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import TypeVar

import numpy as np

from lpcli.arrays import Floats, Pairs
from lpcli.graph.graph import Graph
from lpcli.models.base import Scorer
from lpcli.models.subgraph.declarations import MIN_SORTPOOL_K, DgcnnSettings
from lpcli.models.subgraph.distant_pairs import MOST_HOPS, DistantPairs, SplitNetwork
from lpcli.models.subgraph.frame import Inputs, SubgraphModel

SettingsT = TypeVar("SettingsT", bound=DgcnnSettings)

_SIZE_SAMPLE = 1000
_SIZE_QUANTILE = 0.6


class DgcnnModel(SubgraphModel[SettingsT, Inputs]):
    """The base of subgraph models with a DGCNN. It chooses SortPool's k."""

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
