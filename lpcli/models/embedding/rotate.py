"""RotatE (Sun et al. 2019): a relation is a rotation of each coordinate in the complex plane.

PyG's `RotatE` is not used, because it takes one Euclidean norm over all the coordinates, where
the paper adds up their moduli.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import chunks
from lpcli.graph.typed_graph import TypedGraph
from lpcli.models.embedding.declarations import RotateSettings
from lpcli.models.training import descend
from lpcli.models.transfer import on_device
from lpcli.models.typed_frame import QueryBatch, TypedModel, self_adversarial_weights

_VALUES_AT_ONCE = 2**22
_EXTRA_RANGE = 2.0  # beyond the margin, over which the initial coordinates are spread
_EXTRA_COUNT = 3  # is added to a query's number of answers, for the weight of its links


class RotateBatch(NamedTuple):
    """The input of one training step.

    Attributes:
        queries: The first partner of each is its answer.
        is_negative: [queries, negatives] marks the other partners that are no answers.
        weights: [queries] which add up to 1.
    """

    queries: QueryBatch
    is_negative: Tensor
    weights: Tensor


class RotateNetwork(nn.Module):
    """Scores an answer by a margin, less its distance from the query's rotated node."""

    def __init__(self, num_nodes: int, num_relations: int, rank: int, margin: float) -> None:
        """Make uniform coordinates, and angles that are stored on the same scale as those."""
        super().__init__()
        self.margin = margin
        bound = (margin + _EXTRA_RANGE) / rank
        self.radians_per_unit = math.pi / bound
        self.nodes = nn.Parameter(torch.empty(2, num_nodes, rank).uniform_(-bound, bound))
        self.angles = nn.Parameter(torch.empty(num_relations, rank).uniform_(-bound, bound))

    def forward(self, batch: QueryBatch) -> Tensor:
        """Give [queries, partners] scores. An inverse relation turns the other way."""
        angles = torch.cat([self.angles, -self.angles]).index_select(0, batch.relations)
        angles = angles * self.radians_per_unit
        real, imaginary = self.nodes.index_select(1, batch.nodes)
        turned_real = real * angles.cos() - imaginary * angles.sin()
        turned_imaginary = real * angles.sin() + imaginary * angles.cos()
        if batch.partners is None:
            partner_real, partner_imaginary = self.nodes[:, None]
        else:
            partner_real, partner_imaginary = (
                nn.functional.embedding(batch.partners, part) for part in self.nodes
            )
        squares = (turned_real[:, None] - partner_real) ** 2
        squares = squares + (turned_imaginary[:, None] - partner_imaginary) ** 2
        distances: Tensor = squares.clamp(min=1e-18).sqrt().sum(dim=2)  # 0 has no gradient
        return self.margin - distances


class Rotate(TypedModel[RotateSettings, RotateBatch]):
    """Learns a complex vector for each node, and a rotation for each relation.

    It is trained against sampled negatives, of which the highest scoring count most.
    """

    network: RotateNetwork

    @property
    def learns_node_vectors(self) -> bool:
        """Always true: it has nothing but a vector for each training node."""
        return True

    def build_network(self) -> RotateNetwork:
        """Make the nodes' coordinates and the relations' angles."""
        train = self.train
        settings = self.settings
        return RotateNetwork(train.num_nodes, len(train.relations), settings.rank, settings.margin)

    def batches(self) -> Iterator[tuple[RotateBatch, Tensor]]:
        """Yield one epoch's batches. As in word2vec, a link of frequent queries counts less."""
        train = self.train
        links = self.random.permutation(train.links)[: self.pairs_per_epoch() // 2]
        for questions in chunks(self.shuffled_questions(links), self.settings.batch_size):
            queries, is_negative = self.with_negatives(questions, self.settings.negatives)
            both_queries = [questions[:, 0], train.turned(questions)[:, 0]]
            weights = np.sum(train.out_degrees[both_queries] + _EXTRA_COUNT, axis=0) ** -0.5
            shares = on_device(weights / weights.sum(), self.device, torch.float32)
            yield RotateBatch(queries, is_negative, shares), shares

    def step(self, inputs: RotateBatch, labels: Tensor) -> Tensor:
        """Descend on the mean of the answers' logistic loss and that of their negatives."""
        scores = self.network(inputs.queries)
        of_negatives = scores[:, 1:]
        hardness = self_adversarial_weights(
            of_negatives, inputs.is_negative, 1 / self.settings.adversarial_sharpness
        )
        positive_loss = nn.functional.softplus(-scores[:, 0])
        negative_loss = (hardness * nn.functional.softplus(of_negatives)).sum(dim=1)
        return descend(self.optimizer, inputs.weights @ (positive_loss + negative_loss) / 2)

    def answerer(self, graph: TypedGraph) -> Callable[[QueryBatch], Tensor]:
        """Give the function that scores all nodes. It reads no link of `graph`."""
        return self.network

    def queries_at_once(self, graph: TypedGraph) -> int:
        """Bound the tensor of differences."""
        return max(_VALUES_AT_ONCE // (graph.num_nodes * self.settings.rank), 1)
