"""What the autoencoders share: a posterior per node, inner products, and the loss."""

from abc import abstractmethod
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from lpcli.models.autoencoder.declarations import AutoencoderSettings
from lpcli.models.features import FeatureRows
from lpcli.models.node.decoders import HadamardDecoder
from lpcli.models.node.frame import NodeBatch, NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.training import descend

SettingsT = TypeVar("SettingsT", bound=AutoencoderSettings)

_LARGEST_LOG_DEVIATION = 10


class Posterior(nn.Module):
    """From an encoder's output to latent vectors and their mean KL divergence from the prior.

    This base is a point: the output itself, with no divergence. The others draw a sample in
    training and give their mean otherwise.
    """

    def forward(self, output: Tensor) -> tuple[Tensor, Tensor]:
        return output, output.new_zeros(())


class Gaussian(Posterior):
    """The output is μ ‖ log τ."""

    def forward(self, output: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_deviation = output.chunk(2, dim=1)
        log_deviation = log_deviation.clamp(max=_LARGEST_LOG_DEVIATION)
        deviation = log_deviation.exp()
        divergence = 0.5 * (mean**2 + deviation**2 - 1 - 2 * log_deviation).sum(1).mean()
        return (mean + deviation * torch.randn_like(mean) if self.training else mean), divergence


class LatentEncoder(nn.Module):
    def __init__(self, body: nn.Module, posterior: Posterior) -> None:
        super().__init__()
        self.body, self.posterior = body, posterior

    def with_divergence(self, nodes: FeatureRows, messages: MessageGraph) -> tuple[Tensor, Tensor]:
        vectors, divergence = self.posterior(self.body(nodes, messages))
        return vectors, divergence

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        return self.with_divergence(nodes, messages)[0]


class Autoencoder(NodeModel[SettingsT]):
    @abstractmethod
    def build_latent_encoder(self, dimensions: int, dropout: float) -> LatentEncoder:
        """`dropout` is that of the features."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        dropout = self.feature_dropout(self.settings.feature_dropout)
        self.encoder = self.build_latent_encoder(dimensions, dropout)
        return self.encoder

    def build_decoder(self) -> nn.Module:
        return HadamardDecoder()

    def objective(self, inputs: NodeBatch, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The latent vectors and the loss.

        Half the pair loss estimates the papers' reweighted cross-entropy over all n² entries,
        beside which the divergence weighs 1/n.
        """
        vectors, divergence = self.encoder.with_divergence(inputs.nodes, inputs.messages)
        logits = self.network.decoder(vectors, inputs.pairs, inputs.messages)
        loss = self.loss(logits, labels)
        if self.settings.reconstruct_loops:  # each weighs as one of the two entries of a link
            loss = loss + softplus(-vectors.square().sum(1)).sum() / (2 * len(self.train.links))
        return vectors, loss / 2 + divergence / len(vectors)

    def step(self, inputs: NodeBatch, labels: Tensor) -> Tensor:
        return descend(self.optimizer, self.objective(inputs, labels)[1])
