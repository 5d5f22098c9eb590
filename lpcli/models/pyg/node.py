"""A module over `(x, edge_index)` as a node model."""

from abc import abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.models.features import FeatureLinear, FeatureRows, as_dense
from lpcli.models.node.decoders import HadamardDecoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.settings import MessageSettings
from lpcli.models.settings import Epochs, Patience
from lpcli.models.space import LEARNING_RATE, WEIGHT_DECAY, Space
from lpcli.models.transfer import on_device


class PygNodeSettings(MessageSettings):
    epochs: Epochs = 200
    patience: Patience = 50


SettingsT = TypeVar("SettingsT", bound=PygNodeSettings)


class PygNodeModel(NodeModel[SettingsT]):
    """A subclass supplies `build_module`. A pair's score is the dot product of its ends' vectors.

    If the module has `decode(z, edge_label_index)`, as in PyG's examples, that scores the pairs.
    """

    space: ClassVar[Space] = {"lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}

    @abstractmethod
    def build_module(self, in_channels: int) -> nn.Module:
        """Make the module from `(x, edge_index)` to a vector per node."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        # Without features, x is a learned vector per node.
        embed = (
            None if self.features else FeatureLinear(dimensions, self.settings.hidden, bias=False)
        )
        if embed:
            nn.init.normal_(embed.weight)
        self._module = self.build_module(self.settings.hidden if embed else dimensions)
        return _Encoder(self._module, embed, dimensions)

    def build_decoder(self) -> nn.Module:
        decode = getattr(self._module, "decode", None)
        return _Decoder(decode) if decode else HadamardDecoder()


class _Encoder(nn.Module):
    def __init__(self, module: nn.Module, embed: nn.Module | None, width: int) -> None:
        super().__init__()
        self.module, self.embed, self.width = module, embed, width

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        x = self.embed(nodes) if self.embed else as_dense(nodes, self.width)
        vectors: Tensor = getattr(self.module, "encode", self.module)(x, messages.edge_index)
        return vectors


class _Decoder(nn.Module):
    def __init__(self, decode: Any) -> None:
        super().__init__()
        self._decode = [decode]  # hidden from torch: the encoder has its parameters already

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        logits: Tensor = self._decode[0](
            vectors, on_device(np.ascontiguousarray(pairs.T), vectors.device)
        )
        return logits.flatten()
