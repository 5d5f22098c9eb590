"""Refined-GAE: a wide, nearly linear encoder under a deep head on z_u ⊙ z_v."""

import torch
from torch import Tensor, nn

from lpcli.models.features import FeatureRows
from lpcli.models.node.clipping import clip_gradients
from lpcli.models.node.declarations import RefinedGaeSettings
from lpcli.models.node.decoders import HadamardDecoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.layers import GcnLayer
from lpcli.models.node.messages import MessageGraph
from lpcli.models.sparse import symmetric_product

_ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "silu": nn.SiLU}


class FeatureEncoder(nn.Module):
    """Σ softmax(α)_k H_k, with H_1 = Â X W and H_k+1 = Â dropout(LayerNorm(H_k))."""

    def __init__(self, dimensions: int, settings: RefinedGaeSettings) -> None:
        super().__init__()
        self.first = GcnLayer(dimensions, settings.hidden)
        self.between = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(settings.hidden), nn.Dropout(settings.dropout))
            for _ in range(settings.layers - 1)
        )
        self.alpha = nn.Parameter(torch.zeros(settings.layers))

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        shares, step = self.alpha.softmax(0), self.first(nodes, messages)
        vectors: Tensor = shares[0] * step
        for share, between in zip(shares[1:], self.between, strict=True):
            step = symmetric_product(messages.normalised_with_loops, between(step))
            vectors = vectors + share * step
        return vectors


class EmbeddingEncoder(nn.Module):
    """H ← Â H W + r E, from free embeddings E that start orthogonal."""

    def __init__(self, num_nodes: int, settings: RefinedGaeSettings) -> None:
        super().__init__()
        width, self.residual = settings.hidden, settings.embedding_residual
        self.embeddings = nn.Parameter(nn.init.orthogonal_(torch.empty(num_nodes, width)))
        self.layers = nn.ModuleList(GcnLayer(width, width) for _ in range(settings.layers))

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        vectors: Tensor = self.embeddings
        for layer in self.layers:
            vectors = layer(vectors, messages).add(self.embeddings, alpha=self.residual)
        return vectors


class DeepHead(nn.Module):
    """Linear, LayerNorm, activation and dropout, perhaps with the input added to every layer."""

    def __init__(self, settings: RefinedGaeSettings) -> None:
        super().__init__()
        width, depth = settings.hidden, range(settings.decoder_layers)
        activation = _ACTIVATIONS[settings.activation]
        self.residual = settings.decoder_residual
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in depth)
        self.after = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), activation(), nn.Dropout(settings.dropout))
            for _ in depth
        )
        self.output = nn.Linear(width, 1)

    def forward(self, products: Tensor) -> Tensor:
        state = products
        for layer, after in zip(self.layers, self.after, strict=True):
            state = after(layer(state) + products if self.residual else layer(state))
        logits: Tensor = self.output(state)
        return logits[:, 0]


class RefinedGae(NodeModel[RefinedGaeSettings]):
    def build_encoder(self, dimensions: int) -> nn.Module:
        encoder = EmbeddingEncoder if self.features is None else FeatureEncoder
        return encoder(dimensions, self.settings)

    def build_decoder(self) -> nn.Module:
        return HadamardDecoder(DeepHead(self.settings))

    def make_optimizers(self) -> None:
        """AdamW, which is Adam where there is no weight decay, on clipped gradients."""
        settings, parameters = self.settings, self.network.parameters()
        self.optimizer = torch.optim.AdamW(
            parameters, settings.lr, weight_decay=settings.weight_decay, fused=True
        )
        clip_gradients(self.optimizer, settings.max_gradient_norm)
