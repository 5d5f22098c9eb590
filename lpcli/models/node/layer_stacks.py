"""MLP, GCN, GraphSAGE, GAT, GIN and AGDN: stacks of layers, each with weights of its own."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor, nn

from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureRows
from lpcli.models.node.declarations import (
    AgdnSettings,
    LayerStackSettings,
    MlpSettings,
    SageSettings,
)
from lpcli.models.node.decoders import HeuristicsDecoder, NoEncoder, mlp_or_dot_decoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.layers import (
    AgdnLayer,
    GatLayer,
    GcnLayer,
    GinLayer,
    LinearLayer,
    SageLayer,
    linear_encoder,
    optional_batch_norm,
)
from lpcli.models.node.messages import MessageGraph
from lpcli.models.normalisation import NormalisingModel

SettingsT = TypeVar("SettingsT", bound=LayerStackSettings)


class LayerStack(nn.Module):
    """An encoder that applies several layers of one kind in turn, perhaps after a linear encoder.

    With the setting `residual`, each layer updates H ← H + ReLU(layer(H)). Without it, a ReLU and
    dropout stand between the layers, after batch normalisation if that is on.
    """

    def __init__(
        self,
        dimensions: int,
        settings: LayerStackSettings,
        build_layer: Callable[[int, int], nn.Module],
    ) -> None:
        """Build the optional linear encoder, the layers, and the stages between plain layers.

        Args:
            dimensions: The width of the nodes' input.
            build_layer: Makes one layer, given the widths of its input and its output.
        """
        super().__init__()
        self.residual = settings.residual
        has_encoder = settings.encoder == "linear"
        self.encoder = linear_encoder(dimensions, settings) if has_encoder else None

        first_width = settings.hidden if has_encoder else dimensions
        input_widths = [first_width] + [settings.hidden] * (settings.layers - 1)
        self.layers = nn.ModuleList(build_layer(width, settings.hidden) for width in input_widths)

        num_gaps = 0 if self.residual else settings.layers - 1
        self.between = nn.ModuleList(
            nn.Sequential(*optional_batch_norm(settings), nn.ReLU(), Dropout(settings.dropout))
            for _ in range(num_gaps)
        )

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Pass the nodes' input through all layers, and give [nodes, hidden] vectors."""
        inputs: Any = nodes if self.encoder is None else self.encoder(nodes)
        for depth, layer in enumerate(self.layers):
            vectors: Tensor = layer(inputs, messages)
            if self.residual:
                vectors = vectors.relu()
                if inputs is not nodes:  # raw features have another width, and cannot be added
                    vectors = vectors + inputs
            elif depth < len(self.between):
                vectors = self.between[depth](vectors)
            inputs = vectors
        return vectors


class LayerStackModel(NormalisingModel[SettingsT], NodeModel[SettingsT]):
    """The base of the models whose encoder is a `LayerStack`. A subclass chooses the layer."""

    @abstractmethod
    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make one layer of the encoder, from [nodes, dimensions] to [nodes, width]."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make a stack of the layers that `build_layer` gives, on input of width `dimensions`."""
        return LayerStack(dimensions, self.settings, self.build_layer)

    def build_decoder(self) -> nn.Module:
        """Make the decoder that the settings name: an MLP on z_u ⊙ z_v, or the dot product."""
        return mlp_or_dot_decoder(self.settings)


class Mlp(LayerStackModel[MlpSettings]):
    """A multilayer perceptron encodes each node from its own features, and passes no messages.

    With `inputs=heuristics` it encodes no nodes, and reads three heuristics of each pair instead.
    """

    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make a linear layer from `dimensions` to `width`, which ignores the links."""
        return LinearLayer(dimensions, width)

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make a stack of linear layers or, with `inputs=heuristics`, an empty stand-in."""
        if self.settings.inputs == "heuristics":
            self.details["node_input"] = "the pair's CN, AA and RA"
            return NoEncoder()
        return super().build_encoder(dimensions)

    def build_decoder(self) -> nn.Module:
        """Make the MLP or dot decoder or, with `inputs=heuristics`, an MLP on CN, AA and RA."""
        if self.settings.inputs == "heuristics":
            return HeuristicsDecoder(self.settings)
        return super().build_decoder()


class Gcn(LayerStackModel[LayerStackSettings]):
    """GCN (Kipf and Welling 2017) encodes a node by degree-normalised sums over its neighbours."""

    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make a graph convolution, Â H W + b, from `dimensions` to `width`."""
        return GcnLayer(dimensions, width)


class Sage(LayerStackModel[SageSettings]):
    """GraphSAGE (Hamilton et al. 2017) encodes a node with the mean or max of its neighbours."""

    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make a GraphSAGE layer with the aggregation and normalisation of the settings."""
        return SageLayer(dimensions, width, self.settings.aggregation, self.settings.normalise)


class Gat(LayerStackModel[LayerStackSettings]):
    """GAT (Veličković et al. 2018) encodes a node by attention over itself and its neighbours."""

    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make a graph attention layer with one head, from `dimensions` to `width`."""
        return GatLayer(dimensions, width)


class Gin(LayerStackModel[LayerStackSettings]):
    """GIN (Xu et al. 2019) encodes a node by an MLP on the sum of itself and its neighbours."""

    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make a GIN layer, a two-layer MLP on the sum of a node and its neighbours."""
        return GinLayer(dimensions, width)


class Agdn(LayerStackModel[AgdnSettings]):
    """AGDN (Sun et al. 2022) encodes a node by layers that each mix several hops of attention."""

    def build_layer(self, dimensions: int, width: int) -> nn.Module:
        """Make an AGDN layer with the hops and the attention dropout of the settings."""
        return AgdnLayer(dimensions, width, self.settings.hops, self.settings.attention_dropout)
