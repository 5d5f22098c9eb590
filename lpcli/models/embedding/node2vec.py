"""node2vec: skip-gram on biased walks, then a decoder on the frozen vectors and the features."""

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.data.graph import Features
from lpcli.models.base import Training, Validate
from lpcli.models.embedding.declarations import Node2vecSettings
from lpcli.models.node.decoders import ends, head
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.skip_gram import SkipGram
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.transfer import on_device


class FrozenVectors(nn.Module):
    def __init__(self, num_nodes: int, width: int) -> None:
        super().__init__()
        self.vectors: Tensor
        self.register_buffer("vectors", torch.zeros(num_nodes, width))

    def forward(self, nodes: object, messages: object) -> Tensor:
        return self.vectors


class DecoderWithFeatures(nn.Module):
    """head(z_u ⊙ z_v ‖ x_u ⊙ x_v)"""

    def __init__(self, features: Features, settings: Node2vecSettings) -> None:
        super().__init__()
        self.features = features
        self.head = head(settings.hidden + features.shape[1], settings)

    def forward(self, vectors: Tensor, pairs: Pairs, messages: object) -> Tensor:
        shared = self.features[pairs[:, 0]] * self.features[pairs[:, 1]]
        dense = shared if isinstance(shared, np.ndarray) else shared.toarray()
        products = [torch.mul(*ends(vectors, pairs)), on_device(dense, vectors.device)]
        logits: Tensor = self.head(torch.cat(products, dim=1))
        return logits


class Node2vec(NormalisingModel[Node2vecSettings], NodeModel[Node2vecSettings]):
    def build_encoder(self, dimensions: int) -> nn.Module:
        self.encoder = FrozenVectors(self.train.num_nodes, self.settings.hidden)
        return self.encoder

    def build_decoder(self) -> nn.Module:
        if self.features is None:
            nothing = np.empty((self.train.num_nodes, 0), np.float32)
            return DecoderWithFeatures(nothing, self.settings)
        return DecoderWithFeatures(self.train.features, self.settings)

    def fit(self, validate: Validate) -> Training:
        settings = self.settings.model_copy(update={"epochs": self.settings.walk_epochs})
        skip_gram = SkipGram(settings, self.train, self.context)
        walking = skip_gram.fit(validate)
        self.encoder.vectors.copy_(skip_gram.network.vectors.detach())
        return walking.then(super().fit(validate))

    def count_parameters(self) -> int:
        return super().count_parameters() + self.encoder.vectors.numel()
