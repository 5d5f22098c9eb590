"""MPLP and MPLP+ (Dong, Guo and Chawla 2024): counts of the nodes around a pair, by dot products.

Every node gets a random signature, which is nearly orthogonal to all others. So the dot product of
two sums of signatures estimates how many nodes the two sums share. A node's first shell is its
neighbours, and its second shell is the nodes at distance exactly two.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph
from lpcli.kernels.shells import second_shells
from lpcli.models.features import FeatureRows
from lpcli.models.node.decoders import NoEncoder
from lpcli.models.node.layers import GcnLayer
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import ends
from lpcli.models.pairwise.counting import (
    CountHead,
    CountModel,
    lower_degree_first,
    norm_relu_dropout,
)
from lpcli.models.pairwise.declarations import MplpSettings
from lpcli.models.sparse import TensorCsr, product, symmetric_map, symmetric_product
from lpcli.models.transfer import on_device

_SHELL_ENTRIES_AT_ONCE = 2**22
_SCALER_WIDTH = 32
_WALK_COUNTS = 8
_DISTANCE_COUNTS = 7


def signatures(messages: MessageGraph, settings: MplpSettings, seed: int) -> Tensor:
    """Draw a nearly orthogonal unit vector for each node, as [nodes, signature_size].

    Each of the largest hubs has one of the last coordinates to itself. Any other node has random
    signs in the coordinates that remain.
    """
    graph = messages.graph
    size = settings.signature_size
    hubs = np.argsort(-graph.degrees, kind="stable")[: settings.one_hot_hubs]
    num_shared = size - len(hubs)
    random = np.random.RandomState([seed, 2])
    random_bytes = random.randint(256, size=(graph.num_nodes, math.ceil(size / 8)), dtype=np.uint8)
    signs = 2 * np.unpackbits(random_bytes, axis=1, count=size).view(np.int8) - 1
    signs[hubs] = 0
    signs[:, num_shared:] = 0
    signs[hubs, num_shared + np.arange(len(hubs))] = 1
    magnitudes = np.where(np.arange(size) < num_shared, num_shared**-0.5, 1)
    vectors = on_device(signs, messages.device).float()
    return vectors.mul_(on_device(magnitudes, messages.device, torch.float32))


def second_shell_sums(graph: Graph, max_degree: int, dense: Tensor) -> Tensor:
    """Sum, for each node, the rows of `dense` that belong to the nodes at distance exactly two.

    Paths through a node of more than `max_degree` links are not followed.
    """
    parts = []
    start = 0
    while start < graph.num_nodes:
        indptr, found = second_shells(*graph.adjacency, start, max_degree, _SHELL_ENTRIES_AT_ONCE)
        block = TensorCsr.from_arrays(indptr, found, np.ones(len(found), np.float32), dense.device)
        parts.append(product(block, dense))
        start += len(indptr) - 1
    return torch.cat(parts)


class SignatureEncoding(NamedTuple):
    """What MPLP's encoder computes for every node, from which any pair's counts follow.

    Attributes:
        vectors: [nodes, width] the output of the GCN.
        sums: [nodes, 2 or 3, signature_size] the signatures summed over the neighbours, over the
            ends of walks of two steps and, but for MPLP+, over the second shell.
        triangles: [nodes, 1] the dot product of the first two sums.
        sizes: [nodes, 2] the sizes of the two shells, weighted as the counts are. None for MPLP+.
    """

    vectors: Tensor
    sums: Tensor
    triangles: Tensor
    sizes: Tensor | None


class SignatureEncoder(nn.Module):
    """MPLP's encoder, which gives each node a GCN vector and sums of the signatures around it."""

    def __init__(
        self, dimensions: int, width: int, settings: MplpSettings, dropout: float, seed: int
    ) -> None:
        """Build the GCN layers and, with `scaling=learned`, the MLP that scales the signatures.

        Args:
            dimensions: The width of the nodes' input.
            width: The width of the GCN's vectors, or 0 for no GCN.
            dropout: The dropout on the raw features.
            seed: The seed of the signatures outside training.
        """
        super().__init__()
        self.settings = settings
        self.seed = seed
        self.layers = nn.ModuleList()
        self.layer_weights: nn.Parameter | None = None
        if width:
            self.layers.append(GcnLayer(dimensions, width, dropout))
            self.layers.extend(GcnLayer(width, width) for _ in range(settings.layers - 1))
            if settings.jumping_knowledge:
                self.layer_weights = nn.Parameter(torch.randn(settings.layers))
        else:
            self.layers.append(NoEncoder())
        if settings.scaling == "learned":
            self.scaler = nn.Sequential(
                nn.Linear(width + 1, _SCALER_WIDTH),
                *norm_relu_dropout(_SCALER_WIDTH, settings.dropout),
                nn.Linear(_SCALER_WIDTH, 1),
            )

    def node_vectors(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Run the GCN. Return its last output or, with jumping knowledge, a learned mix of all."""
        outputs: list[Tensor] = []
        for layer in self.layers:
            inputs = outputs[-1] if outputs else nodes
            outputs.append(layer(inputs, messages))
        if self.layer_weights is None:
            return outputs[-1]
        return torch.stack(outputs, dim=2) @ self.layer_weights

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> SignatureEncoding:
        """Run the GCN, draw the signatures, and sum them around every node."""
        vectors = self.node_vectors(nodes, messages)
        # A training step takes its seed from torch's generator, which checkpoints hold.
        seed = int(torch.randint(2**31, ())) if self.training else self.seed
        scales = self.scales(vectors, messages.degrees)
        scaled = signatures(messages, self.settings, seed) * scales
        over_neighbours = symmetric_product(messages.adjacency, scaled)
        over_walks = symmetric_product(messages.adjacency, over_neighbours)
        over_walks = over_walks.addcmul(messages.degrees, scaled, value=-1)  # none that return
        sums = [over_neighbours, over_walks]
        sizes = None
        if self.settings.form == "distances":
            # A last column of squared scales sums to the shell's size in the same pass.
            sum_over_shell = partial(second_shell_sums, messages.graph, self.settings.max_degree)
            over_shell = symmetric_map(sum_over_shell, torch.cat([scaled, scales**2], dim=1))
            sums.append(over_shell[:, :-1])
            first_shell_sizes = symmetric_product(messages.adjacency, scales**2)
            sizes = torch.cat([first_shell_sizes, over_shell[:, -1:]], dim=1)
        stacked_sums = torch.stack(sums, dim=1)
        triangles = (over_neighbours * over_walks).sum(1, keepdim=True)
        return SignatureEncoding(vectors, stacked_sums, triangles, sizes)

    def scales(self, vectors: Tensor, degrees: Tensor) -> Tensor:
        """Give the [nodes, 1] factor of each node's signature. A node counts with its square."""
        if self.settings.scaling == "learned":
            learned: Tensor = self.scaler(torch.cat([vectors, degrees], dim=1))
            return learned + 1
        if self.settings.scaling == "ra":
            return (degrees + 1).rsqrt()
        return torch.ones_like(degrees)


def estimated_counts(encoding: SignatureEncoding, pairs: Pairs, messages: MessageGraph) -> Tensor:
    """Estimate the counts of the nodes around each pair, by dot products of summed signatures.

    Returns:
        [pairs, 8 or 15]. The first 8 are the meetings of walks of one and two steps from the ends,
        and each end's triangles and degree. But for MPLP+, 3 counts of the nodes at the distances
        (1, 2), (2, 1) and (2, 2) follow, and then what is left of each end's two shells.
    """
    first_sums, second_sums = ends(encoding.sums, pairs)
    dots = first_sums @ second_sums.mT  # [pairs, sums, sums]
    columns = [
        dots[:, :2, :2].flatten(1),
        *ends(encoding.triangles, pairs),
        *ends(messages.degrees, pairs),
    ]
    if encoding.sizes is not None:
        by_distances = dots[:, ::2, ::2]
        first_sizes, second_sizes = ends(encoding.sizes, pairs)
        columns.append(by_distances.flatten(1)[:, 1:])  # the walks have already given (1, 1)
        columns.append(first_sizes - by_distances.sum(2))
        columns.append(second_sizes - by_distances.sum(1))
    return torch.cat(columns, dim=1)


class SignatureDecoder(nn.Module):
    """MPLP's decoder, which scores a pair from its estimated counts and its ends' vectors."""

    def __init__(self, width: int, settings: MplpSettings) -> None:
        """Build the head over the walk counts and, with `form=distances`, the distance counts.

        Args:
            width: The width of the node vectors, or 0 if there are none.
        """
        super().__init__()
        num_counts = _WALK_COUNTS
        if settings.form == "distances":
            num_counts += _DISTANCE_COUNTS
        self.head = CountHead(num_counts, width, settings, settings.product_layers)

    def forward(self, encoding: SignatureEncoding, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Return a logit for each pair."""
        counts = estimated_counts(encoding, lower_degree_first(messages.graph, pairs), messages)
        logits: Tensor = self.head(counts, encoding.vectors, pairs)
        return logits


class Mplp(CountModel[MplpSettings]):
    """Scores a pair from a GCN, and from counts of nearby nodes that random signatures estimate."""

    pairs_per_decoding = 2048  # each gathers up to six signatures

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the encoder that gives GCN vectors and sums of random signatures around each node.

        With `form=distances`, also record how many hubs the search for distance two does not cross.
        """
        if self.settings.form == "distances":
            skipped = np.count_nonzero(self.train.degrees > self.settings.max_degree)
            self.details["hubs_not_crossed"] = int(skipped)
        dropout = self.feature_dropout(self.settings.feature_dropout)
        return SignatureEncoder(dimensions, self.width, self.settings, dropout, self.context.seed)

    def build_decoder(self) -> nn.Module:
        """Make the decoder that scores a pair from its estimated counts and its node vectors."""
        return SignatureDecoder(self.width, self.settings)
