"""Refined-GAE (Ma, Wang, Wang and Zhang 2025): a nearly linear encoder under a deep decoder."""

import torch
from torch import Tensor, nn

from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureRows
from lpcli.models.node.clipping import clip_before_each_step
from lpcli.models.node.declarations import RefinedGaeSettings
from lpcli.models.node.decoders import HadamardDecoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.layers import GcnLayer
from lpcli.models.node.messages import MessageGraph
from lpcli.models.sparse import symmetric_product

_ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "silu": nn.SiLU}


class SmoothedFeatureEncoder(nn.Module):
    """An encoder that smooths the features over the graph step by step, and averages the steps.

    Only the first step has a weight matrix: H_1 = Â X W, and H_k+1 = Â dropout(LayerNorm(H_k)). The
    output is Σ_k softmax(α)_k H_k, where α is learned.
    """

    def __init__(self, dimensions: int, settings: RefinedGaeSettings) -> None:
        """Build a GCN layer on `dimensions` features, and a LayerNorm and dropout per later step.

        The learned shares of the steps in the output start equal.
        """
        super().__init__()
        self.first = GcnLayer(dimensions, settings.hidden)
        self.between = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(settings.hidden), Dropout(settings.dropout))
            for _ in range(settings.layers - 1)
        )
        self.alpha = nn.Parameter(torch.zeros(settings.layers))

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give [nodes, hidden] vectors, the weighted mean of all steps of smoothing."""
        shares = self.alpha.softmax(0)
        smoothed = self.first(nodes, messages)
        vectors: Tensor = shares[0] * smoothed
        for share, between in zip(shares[1:], self.between, strict=True):
            smoothed = symmetric_product(messages.normalised_with_loops, between(smoothed))
            vectors = vectors + share * smoothed
        return vectors


class SmoothedEmbeddingEncoder(nn.Module):
    """An encoder for graphs without features, which convolves free embeddings E of the nodes.

    E starts orthogonal. Each layer updates H ← Â H W + r E, where r is `embedding_residual`.
    """

    def __init__(self, num_nodes: int, settings: RefinedGaeSettings) -> None:
        """Build an orthogonally initialised embedding of the nodes, and the GCN layers over it."""
        super().__init__()
        width = settings.hidden
        self.residual = settings.embedding_residual
        self.embeddings = nn.Parameter(nn.init.orthogonal_(torch.empty(num_nodes, width)))
        self.layers = nn.ModuleList(GcnLayer(width, width) for _ in range(settings.layers))

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give [nodes, hidden] vectors from the embeddings and the links. `nodes` is not read."""
        vectors: Tensor = self.embeddings
        for layer in self.layers:
            vectors = layer(vectors, messages).add(self.embeddings, alpha=self.residual)
        return vectors


class DeepHead(nn.Module):
    """The deep MLP that turns the product of a pair's two vectors into a logit.

    Each layer is a linear map, LayerNorm, the activation and dropout. With `decoder_residual`, the
    head's input is added after each linear map.
    """

    def __init__(self, settings: RefinedGaeSettings) -> None:
        """Build `decoder_layers` hidden layers of width `hidden`, and a linear map to one logit."""
        super().__init__()
        width = settings.hidden
        num_layers = settings.decoder_layers
        activation = _ACTIVATIONS[settings.activation]
        self.residual = settings.decoder_residual
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(num_layers))
        self.after = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), activation(), Dropout(settings.dropout))
            for _ in range(num_layers)
        )
        self.output = nn.Linear(width, 1)

    def forward(self, products: Tensor) -> Tensor:
        """Map [pairs, hidden] products to [pairs] logits."""
        hidden = products
        for layer, after in zip(self.layers, self.after, strict=True):
            hidden = layer(hidden)
            if self.residual:
                hidden = hidden + products
            hidden = after(hidden)
        logits: Tensor = self.output(hidden)
        return logits[:, 0]


class RefinedGae(NodeModel[RefinedGaeSettings]):
    """Refined-GAE smooths wide vectors over the graph, and scores z_u ⊙ z_v with a deep MLP."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the encoder that smooths the features or, without any, learned node embeddings."""
        if self.features is None:
            return SmoothedEmbeddingEncoder(self.train.num_nodes, self.settings)
        return SmoothedFeatureEncoder(dimensions, self.settings)

    def build_decoder(self) -> nn.Module:
        """Make the decoder that scores a pair by a deep MLP on the product z_u ⊙ z_v."""
        return HadamardDecoder(DeepHead(self.settings))

    def make_optimizers(self) -> None:
        """Make an AdamW optimiser that clips its gradients. Without weight decay, it is Adam."""
        settings = self.settings
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(), settings.lr, weight_decay=settings.weight_decay, fused=True
        )
        clip_before_each_step(self.optimizer, settings.max_gradient_norm)
