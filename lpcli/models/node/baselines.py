"""MLP, GCN, GraphSAGE, GAT, GIN and AGDN: stacks of layers, each with weights of its own."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor, nn

from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.declarations import (
    AgdnSettings,
    GnnSettings,
    MlpSettings,
    SageSettings,
    StackSettings,
)
from lpcli.models.node.decoders import HadamardDecoder, HeuristicsDecoder, NoEncoder, head
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.layers import AgdnLayer, GatLayer, GcnLayer, GinLayer, LinearLayer, SageLayer
from lpcli.models.node.messages import MessageGraph
from lpcli.models.normalisation import NormalisingModel

SettingsT = TypeVar("SettingsT", bound=StackSettings)


def regularised(settings: GnnSettings, *, relu: bool) -> list[nn.Module]:
    """Batch normalisation if it is on, perhaps a ReLU, and dropout."""
    norm = [nn.BatchNorm1d(settings.hidden)] if settings.batch_norm else []
    return [*norm, *([nn.ReLU()] if relu else []), nn.Dropout(settings.dropout)]


def linear_encoder(dimensions: int, settings: GnnSettings) -> nn.Module:
    embed = FeatureLinear(dimensions, settings.hidden, bias=False)
    return nn.Sequential(embed, *regularised(settings, relu=False))


def chosen_decoder(settings: GnnSettings) -> nn.Module:
    return HadamardDecoder(head(settings.hidden, settings) if settings.decoder == "mlp" else None)


class LayerStack(nn.Module):
    """h ← h + ReLU(layer(h)) or, without the residual, ReLU and dropout between the layers."""

    def __init__(
        self, dimensions: int, settings: StackSettings, build: Callable[[int, int], nn.Module]
    ) -> None:
        super().__init__()
        hidden, self.residual = settings.hidden, settings.residual
        self.encoder = (
            linear_encoder(dimensions, settings) if settings.encoder == "linear" else None
        )
        inputs = [hidden if self.encoder else dimensions] + [hidden] * (settings.layers - 1)
        self.layers = nn.ModuleList(build(width, hidden) for width in inputs)
        gaps = 0 if self.residual else settings.layers - 1
        self.between = nn.ModuleList(
            nn.Sequential(*regularised(settings, relu=True)) for _ in range(gaps)
        )

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        inputs: Any = self.encoder(nodes) if self.encoder else nodes
        for depth, layer in enumerate(self.layers):
            vectors: Tensor = layer(inputs, messages)
            if self.residual:  # raw features have another width, and cannot be added
                vectors = vectors.relu() if inputs is nodes else vectors.relu() + inputs
            inputs = self.between[depth](vectors) if depth < len(self.between) else vectors
        return vectors


class StackModel(NormalisingModel[SettingsT], NodeModel[SettingsT]):
    @abstractmethod
    def build_layer(self, dimensions: int, width: int) -> nn.Module: ...

    def build_encoder(self, dimensions: int) -> nn.Module:
        return LayerStack(dimensions, self.settings, self.build_layer)

    def build_decoder(self) -> nn.Module:
        return chosen_decoder(self.settings)


class Mlp(StackModel[MlpSettings]):
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        return LinearLayer(dimensions, width)

    def build_encoder(self, dimensions: int) -> nn.Module:
        if self.settings.inputs == "nodes":
            return super().build_encoder(dimensions)
        self.details["node_input"] = "the pair's CN, AA and RA"
        return NoEncoder()

    def build_decoder(self) -> nn.Module:
        from_nodes = self.settings.inputs == "nodes"
        return super().build_decoder() if from_nodes else HeuristicsDecoder(self.settings)


class Gcn(StackModel[StackSettings]):
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        return GcnLayer(dimensions, width)


class Sage(StackModel[SageSettings]):
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        return SageLayer(dimensions, width, self.settings.aggregation, self.settings.normalise)


class Gat(StackModel[StackSettings]):
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        return GatLayer(dimensions, width)


class Gin(StackModel[StackSettings]):
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        return GinLayer(dimensions, width)


class Agdn(StackModel[AgdnSettings]):
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        return AgdnLayer(dimensions, width, self.settings.hops, self.settings.attention_dropout)
