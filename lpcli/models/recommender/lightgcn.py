"""LightGCN (He et al. 2020): free vectors, smoothed over the graph, under the BPR loss."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.models.base import Scorer
from lpcli.models.node.frame import binary_labels
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import ends, pair_dots
from lpcli.models.ranker import Ranker
from lpcli.models.recommender.declarations import LightGcnSettings
from lpcli.models.sparse import TensorCsr, symmetric_product
from lpcli.models.training import NeuralModel, descend
from lpcli.models.transfer import on_device


class LightGcnNetwork(nn.Module):
    """A trainable vector for each node, which is smoothed over the graph without any weights."""

    def __init__(self, num_nodes: int, settings: LightGcnSettings) -> None:
        """Draw a small random trainable vector for each node. The network has no other weights."""
        super().__init__()
        self.vectors = nn.Parameter(0.1 * torch.randn(num_nodes, settings.hidden))
        self.layers = settings.layers

    def forward(self, adjacency: TensorCsr) -> Tensor:
        """Average the vectors after 0 to `layers` products with D^-½ A D^-½, as [nodes, hidden]."""
        smoothed = self.vectors.clone()
        total = smoothed
        for _ in range(self.layers):
            smoothed = symmetric_product(adjacency, smoothed)
            total = total + smoothed
        return total / (self.layers + 1)


class LightGcn(NeuralModel[LightGcnSettings, Pairs]):
    """LightGCN scores a pair by the dot product of free node vectors, smoothed over the graph.

    It learns to rank each link above one negative. A batch is some links, followed by their
    negatives in the same order.
    """

    network: LightGcnNetwork

    @property
    def learns_node_vectors(self) -> bool:
        """Always true, since the model's only parameters are a vector for each training node."""
        return True

    def build_network(self) -> LightGcnNetwork:
        """Make the table of trainable node vectors, which its forward pass smooths over a graph."""
        self.details["node_input"] = "learned embeddings"
        return LightGcnNetwork(self.train.num_nodes, self.settings)

    def pairs_per_epoch(self) -> int:
        """Count the links that an epoch trains on, and one negative for each."""
        return 2 * self.count_targets(len(self.train.links))

    def batches(self) -> Iterator[tuple[Pairs, Tensor]]:
        """Yield batches of shuffled links, followed by one negative for each, with 0/1 labels."""
        positives = self._draw_positives()
        negatives = self.negatives.draw_for_each(positives, self.random)
        for positions in chunks(np.arange(len(positives)), self.settings.batch_size):
            pairs = np.concatenate([positives[positions], negatives[positions]])
            yield pairs, binary_labels(len(positions), len(positions), self.device)

    def step(self, inputs: Pairs, labels: Tensor) -> Tensor:
        """Take a step on the BPR loss, plus an L2 penalty on the batch's vectors."""
        vectors = self.network(self._train_adjacency)
        positive_scores, negative_scores = pair_dots(vectors, inputs).chunk(2)
        squared_norm = self._squared_norm_per_link(inputs)
        ranking_loss = softplus(negative_scores - positive_scores).mean()
        return descend(self.optimizer, ranking_loss + self.settings.l2 * squared_norm / 2)

    def scorer(self, graph: Graph) -> Scorer:
        """Smooth the learned vectors over `graph` once, and return a ranker by their dot products.

        It raises an InputError unless the graph has as many nodes as the training graph.
        """
        self.features_of(graph)  # which refuses other nodes
        adjacency = self._train_adjacency if graph is self.train else self._adjacency(graph)
        with torch.no_grad():
            vectors = self.network(adjacency)

        def score(pairs: Pairs) -> Floats:
            """Give the dot product of each pair's two smoothed vectors."""
            return pair_dots(vectors, pairs).cpu().numpy()

        def scored_rows(nodes: Ints) -> Csr:
            """Score some nodes of one side against every node of the opposite side."""
            side = graph.opposite_side(int(nodes[0]))
            scores = vectors[on_device(nodes, self.device)] @ vectors[side.start : side.stop].T
            return Csr.from_dense(scores.cpu().numpy(), side)

        return Ranker.with_rows(score, scored_rows, len(graph.targets))

    def _draw_positives(self) -> Pairs:
        """Draw an epoch's training links in a random order, each led by the node that ranks it.

        That is the source where the two ends have roles, and otherwise a random end.
        """
        num_positives = self.count_targets(len(self.train.links))
        links = self.random.permutation(self.train.links)[:num_positives]
        if self.train.has_roles:
            return links
        keeps_order = self.random.rand(len(links), 1) < 0.5
        return np.where(keeps_order, links, links[:, ::-1])

    def _squared_norm_per_link(self, batch: Pairs) -> Tensor:
        """Average over a batch's links the squared lengths of three vectors, before smoothing.

        They are those of the link's two ends and of its negative's second node.
        """
        num_links = len(batch) // 2
        first, second = ends(self.network.vectors, batch)
        return (first[:num_links].square().sum() + second.square().sum()) / num_links

    @cached_property
    def _train_adjacency(self) -> TensorCsr:
        """The normalised adjacency matrix of the training graph."""
        return self._adjacency(self.train)

    def _adjacency(self, graph: Graph) -> TensorCsr:
        """Put a graph's normalised adjacency matrix, D^-½ A D^-½, on the device."""
        return MessageGraph(graph, self.device).normalised
