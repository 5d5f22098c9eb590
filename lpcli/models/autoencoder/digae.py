"""DiGAE, the autoencoder for directed graphs (Kollias, Kalantzis, Idé, Lozano and Abe 2022)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph
from lpcli.models.autoencoder.declarations import DigaeSettings
from lpcli.models.base import Context
from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.clipping import clip_before_each_step
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import ends
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.sparse import constant_product
from lpcli.tasks.training_negatives import FixedNegatives

# The places of a node's two vectors in the encoder's output.
_SOURCE = 0
_TARGET = 1


class DirectedGcn(nn.Module):
    """Graph convolutions that pass messages along the links and against them, in turn."""

    def __init__(self, dimensions: int, settings: DigaeSettings, for_sources: bool) -> None:
        """Build a linear map for each convolution, from `dimensions` inputs to the latent width.

        Args:
            for_sources: Whether the output is the nodes' source vectors. The last layer then
                gathers from the nodes that a node links to, and otherwise from those that link to
                it.
        """
        super().__init__()
        self.settings = settings
        self.for_sources = for_sources
        hidden_widths = [settings.hidden] * (settings.layers - 1)
        widths = [dimensions, *hidden_widths, settings.latent]
        self.layers = nn.ModuleList(
            FeatureLinear(input_width, output_width)
            for input_width, output_width in pairwise(widths)
        )

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give each node its source vector or its target vector, as [nodes, latent]."""
        alpha = self.settings.alpha
        beta = self.settings.beta
        inputs = nodes
        for depth, layer in enumerate(self.layers):
            num_later_layers = len(self.layers) - 1 - depth
            runs_like_last = num_later_layers % 2 == 0
            from_targets = self.for_sources if runs_like_last else not self.for_sources
            matrix = messages.directed_with_loops(from_targets, alpha, beta)
            transpose = messages.directed_with_loops(not from_targets, beta, alpha)
            vectors = constant_product(matrix, transpose, layer(inputs))
            inputs = vectors.relu()
        return vectors


class SourceTargetEncoder(nn.Module):
    """An encoder that gives each node one vector as a source of links, and one as a target."""

    def __init__(self, dimensions: int, settings: DigaeSettings) -> None:
        """Build two directed GCNs on `dimensions` inputs, for source and for target vectors."""
        super().__init__()
        self.sources = DirectedGcn(dimensions, settings, for_sources=True)
        self.targets = DirectedGcn(dimensions, settings, for_sources=False)

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give [nodes, 2, latent]: each node's source vector, and then its target vector."""
        return torch.stack([self.sources(nodes, messages), self.targets(nodes, messages)], dim=1)


class SourceTargetDecoder(nn.Module):
    """A decoder that scores u→v by the dot product of u's source vector and v's target vector.

    Where a link's two ends play the same role, a pair gets the mean of both orders.
    """

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits from the [nodes, 2, latent] output of `SourceTargetEncoder`."""
        first, second = ends(vectors, pairs)
        forward_logits = (first[:, _SOURCE] * second[:, _TARGET]).sum(1)
        if messages.graph.has_roles:
            return forward_logits
        backward_logits = (second[:, _SOURCE] * first[:, _TARGET]).sum(1)
        return (forward_logits + backward_logits) / 2


class Digae(NormalisingModel[DigaeSettings], NodeModel[DigaeSettings]):
    """DiGAE scores directed links with a source vector and a target vector for each node.

    With `fixed_negatives`, it draws the task's training negatives once, and reuses them.
    """

    def __init__(self, settings: DigaeSettings, train: Graph, context: Context) -> None:
        """Build the model and, with `fixed_negatives`, draw the negatives once for all epochs."""
        super().__init__(settings, train, context)
        if settings.fixed_negatives:
            negatives = self.negatives.draw(len(train.links), self.random)
            self.negatives = FixedNegatives(negatives)

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the two directed GCNs that give each node a source vector and a target vector."""
        return SourceTargetEncoder(dimensions, self.settings)

    def build_decoder(self) -> nn.Module:
        """Make the decoder that scores u→v by u's source vector dotted with v's target vector."""
        return SourceTargetDecoder()

    def make_optimizers(self) -> None:
        """Make the usual optimiser, and have it clip its gradients."""
        super().make_optimizers()
        clip_before_each_step(self.optimizer, self.settings.max_gradient_norm)
