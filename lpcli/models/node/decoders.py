"""Decoders, which turn node vectors into a logit for each pair.

A decoder is called as `decoder(vectors, pairs, messages)`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.kernels.neighbours import common_neighbour_sums
from lpcli.models.dropout import Dropout
from lpcli.models.node.declarations import GnnSettings
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import pair_dots, pair_products
from lpcli.models.node.settings import DecoderSettings
from lpcli.models.transfer import on_device


def mlp_head(width: int, settings: DecoderSettings) -> nn.Module:
    """Make the MLP that ends a decoder, from [pairs, width] inputs to [pairs] logits."""
    layers: list[nn.Module] = []
    for _ in range(settings.decoder_layers):
        layers.append(nn.Linear(width, settings.decoder_hidden))
        layers.append(nn.ReLU())
        layers.append(Dropout(settings.decoder_dropout))
        width = settings.decoder_hidden
    return nn.Sequential(*layers, nn.Linear(width, 1), nn.Flatten(0))


class HadamardDecoder(nn.Module):
    """A decoder that scores a pair from the elementwise product of its ends' vectors.

    This is Eq. 10 of the GRAFF-LP paper, F_dec(z_i ⊙ z_j), before the sigmoid.
    """

    def __init__(self, head: nn.Module | None = None) -> None:
        """Keep the module, if any, that turns the product of two node vectors into a logit.

        Args:
            head: F_dec, from [pairs, width] products to [pairs] logits. Without one, the products
                are summed, which gives the dot product.
        """
        super().__init__()
        self.head = head

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits from the products of the ends' vectors."""
        if self.head is None:
            return pair_dots(vectors, pairs)
        logits: Tensor = self.head(pair_products(vectors, pairs))
        return logits


def mlp_or_dot_decoder(settings: GnnSettings) -> HadamardDecoder:
    """Make the decoder that the setting `decoder` names: an MLP on z_u ⊙ z_v, or z_u · z_v."""
    if settings.decoder == "mlp":
        return HadamardDecoder(mlp_head(settings.hidden, settings))
    return HadamardDecoder()


class HeuristicsDecoder(nn.Module):
    """A decoder that scores a pair by an MLP on three heuristics, and ignores the node vectors.

    They are the common neighbours, the Adamic-Adar index and the resource allocation index.
    """

    def __init__(self, settings: DecoderSettings) -> None:
        """Build the MLP from a pair's three heuristics, CN, AA and RA, to a logit."""
        super().__init__()
        self.head = mlp_head(3, settings)

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits from log(1 + x) of each heuristic, in the graph of `messages`."""
        indptr, indices = messages.graph.adjacency
        # A common neighbour has degree 2 or more, so the floor only spares a division by zero.
        degrees = np.maximum(messages.graph.degrees, 2)
        common_neighbours = common_neighbour_sums(indptr, indices, pairs, np.ones(len(degrees)))
        adamic_adar = common_neighbour_sums(indptr, indices, pairs, 1 / np.log(degrees))
        resource_allocation = common_neighbour_sums(indptr, indices, pairs, 1 / degrees)
        heuristics = np.column_stack([common_neighbours, adamic_adar, resource_allocation])
        inputs = on_device(heuristics, messages.device, torch.float32).log1p()
        logits: Tensor = self.head(inputs)
        return logits


class NoEncoder(nn.Module):
    """A stand-in for the encoder of a model whose decoder needs no node vectors."""

    def forward(self, nodes: object, messages: MessageGraph) -> Tensor:
        """Give each node a vector of width 0."""
        return torch.empty(messages.graph.num_nodes, 0, device=messages.device)
