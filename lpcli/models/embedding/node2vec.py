"""node2vec (Grover and Leskovec 2016): skip-gram vectors of biased walks, under an MLP decoder."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Floats, Pairs
from lpcli.graph.graph import Graph
from lpcli.models.base import Training, Validate
from lpcli.models.embedding.declarations import Node2vecSettings
from lpcli.models.features import NodeFeatures
from lpcli.models.node.decoders import mlp_head
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import pair_products
from lpcli.models.node.skip_gram import SkipGram
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.transfer import on_device


class FrozenVectors(nn.Module):
    """An encoder that is only a table of node vectors, which is stored but never trained."""

    def __init__(self, num_nodes: int, width: int) -> None:
        """Make a [num_nodes, width] buffer of zeros, to be filled with trained vectors later."""
        super().__init__()
        self.vectors: Tensor
        self.register_buffer("vectors", torch.zeros(num_nodes, width))

    def forward(self, nodes: object, messages: object) -> Tensor:
        """Give the whole [nodes, width] table, whatever the features and the links."""
        return self.vectors


class DecoderWithFeatures(nn.Module):
    """A decoder whose MLP reads both the product of a pair's vectors and that of its features."""

    def __init__(
        self,
        features_of: Callable[[Graph], NodeFeatures | None],
        num_features: int,
        settings: Node2vecSettings,
    ) -> None:
        """Build the MLP, whose input is as wide as a node's vector and its features together.

        Args:
            features_of: Gives the features of a graph's nodes, or None if the model reads none.
            num_features: Their width, or 0.
        """
        super().__init__()
        self.features_of = features_of
        self.head = mlp_head(settings.hidden + num_features, settings)

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits from z_u ⊙ z_v, and from x_u ⊙ x_v if there are features."""
        products = [pair_products(vectors, pairs)]
        features = self.features_of(messages.graph)
        if features is not None:
            products.append(on_device(_feature_products(features, pairs), vectors.device))
        logits: Tensor = self.head(torch.cat(products, dim=1))
        return logits


def _feature_products(features: NodeFeatures, pairs: Pairs) -> Floats:
    """Multiply the features of each pair's two nodes elementwise, into a dense array."""
    products = features.matrix[pairs[:, 0]] * features.matrix[pairs[:, 1]]
    return products if isinstance(products, np.ndarray) else products.toarray()


class Node2vec(NormalisingModel[Node2vecSettings], NodeModel[Node2vecSettings]):
    """node2vec learns node vectors from random walks, and then a decoder on the frozen vectors.

    The decoder also reads the features, and trains against the task's negatives.
    """

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the frozen table of node vectors, which `fit` fills with those of skip-gram."""
        self.encoder = FrozenVectors(self.train.num_nodes, self.settings.hidden)
        return self.encoder

    def build_decoder(self) -> nn.Module:
        """Make the MLP decoder over the products of a pair's vectors and of any features."""
        num_features = 0 if self.features is None else self.features.dimensions
        return DecoderWithFeatures(self.features_of, num_features, self.settings)

    @property
    def learns_node_vectors(self) -> bool:
        """Always true, since skip-gram learns a vector for each training node."""
        return True

    def fit(self, validate: Validate) -> Training:
        """Train skip-gram, freeze its vectors, train the decoder, and return the joint history."""
        skip_gram_settings = self.settings.model_copy(update={"epochs": self.settings.walk_epochs})
        skip_gram = SkipGram(skip_gram_settings, self.train, self.context)
        skip_gram_training = skip_gram.fit(validate)
        self.encoder.vectors.copy_(skip_gram.network.vectors.detach())
        decoder_training = super().fit(validate)
        return skip_gram_training.then(decoder_training)

    def count_parameters(self) -> int:
        """Count the decoder's parameters and the entries of the frozen vectors."""
        return super().count_parameters() + self.encoder.vectors.numel()
