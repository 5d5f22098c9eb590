"""A module over `(x, edge_index)` as a node model."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.models.base import Training, Validate
from lpcli.models.features import FeatureLinear, FeatureRows, NodeFeatures, as_dense
from lpcli.models.node.decoders import HadamardDecoder
from lpcli.models.node.frame import NodeBatch, NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import pair_index
from lpcli.models.node.settings import MessageSettings
from lpcli.models.pyg.methods import ModuleLoss, named_parameters
from lpcli.models.settings import Epochs, Patience
from lpcli.models.space import LEARNING_RATE, WEIGHT_DECAY, Space
from lpcli.models.training import descend

_GRAPH_INPUTS = ("edge_index", "edge_weight", "graph")
_STEP_INPUTS = (
    "z",
    "pos_scores",
    "neg_scores",
    "pos_edge_index",
    "neg_edge_index",
    "logits",
    "labels",
    "log",
)


class PygNodeSettings(MessageSettings):
    """The settings of a `PygNodeModel`. Subclass them to add hyperparameters of your own."""

    epochs: Epochs = 200
    patience: Patience = 50


SettingsT = TypeVar("SettingsT", bound=PygNodeSettings)


class PygNodeModel(NodeModel[SettingsT]):
    """The base of a model whose nodes are encoded by a PyG module, which `build_module` makes.

    A pair's score is the dot product of its ends' vectors. If the module has
    `decode(z, edge_label_index)`, as in PyG's examples, that scores the pairs instead. In a graph
    without features, `x` is a learned vector for each node.

    After their first two parameters, the module's `encode` or `forward` and its `decode` may name
    `edge_index`, `edge_weight` and `graph`. If the module has a `loss`, training descends that.
    A `loss` that names `log` gets the model's `log`, for the values to keep in the history.

    Attributes:
        named_inputs: Whether those further parameters are filled. Only runs of version 0.2 are
            opened without.
    """

    space: ClassVar[Space] = {"lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}
    named_inputs: ClassVar[bool] = True

    @abstractmethod
    def build_module(self, in_channels: int) -> nn.Module:
        """Make the module from `(x, edge_index)` to a vector per node."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Wrap the PyG module from `build_module` as the encoder.

        Without features, a learned vector of width `hidden` for each node is the module's input.
        """
        embed = None
        in_channels = dimensions
        if self.features is None:
            in_channels = self.settings.hidden
            embed = FeatureLinear(dimensions, in_channels, bias=False)
            nn.init.normal_(embed.weight)
        self._module = self.build_module(in_channels)
        self._module_loss = ModuleLoss.find(self._module)
        self._encode_parameters = self._further_parameters(_encoding_method(self._module))
        # All of PyG's ready-made networks have this parameter, even those that never read it.
        if not getattr(self._module, "supports_edge_weight", True):
            self._encode_parameters.pop("edge_weight", None)
        return _PygEncoder(self._module, embed, dimensions, self._encode_parameters)

    def whole_input(self, features: NodeFeatures) -> FeatureRows:
        """Keep dense features dense, since the module gets a dense `x` at every step."""
        return features.rows(slice(None), self.device)

    def build_decoder(self) -> nn.Module:
        """Wrap the PyG module's `decode` as the decoder or, if it has none, use dot products."""
        decode = getattr(self._module, "decode", None)
        self._decode_parameters = {} if decode is None else self._further_parameters(decode)
        return HadamardDecoder() if decode is None else _PygDecoder(decode, self._decode_parameters)

    @property
    def unused_inputs(self) -> frozenset[str]:
        """The weights and the times, unless one of the module's methods asks for them."""
        asked = {*self._encode_parameters, *self._decode_parameters}
        if self._module_loss and self.named_inputs:
            asked.update(self._module_loss.parameters)
        if "graph" in asked:
            return frozenset()
        return frozenset({"time"} if "edge_weight" in asked else {"weights", "time"})

    def fit(self, validate: Validate) -> Training:
        """Check that the module's own loss, if it has one, can be used, and then train."""
        if self._module_loss:
            class_has_loss = type(self).loss is not PygNodeModel.loss
            self._module_loss.check([*_STEP_INPUTS, *_GRAPH_INPUTS], class_has_loss)
        return super().fit(validate)

    def step(self, inputs: NodeBatch, labels: Tensor) -> Tensor:
        """Update the weights on one batch, by the module's own loss if it has one."""
        if self._module_loss is None:
            return super().step(inputs, labels)
        vectors = self.network.encoder(inputs.nodes, inputs.messages)
        logits = self.network.decoder(vectors, inputs.pairs, inputs.messages)
        pairs = pair_index(inputs.pairs, self.device)
        is_positive = labels == 1
        offered = {
            "z": vectors,
            "pos_scores": logits[is_positive],
            "neg_scores": logits[~is_positive],
            "pos_edge_index": pairs[:, is_positive],
            "neg_edge_index": pairs[:, ~is_positive],
            "logits": logits,
            "labels": labels,
            "log": self.log,
            **_graph_inputs(self._module_loss.parameters, inputs.messages),
        }
        return descend(self.optimizer, self._module_loss(offered))

    def _further_parameters(self, method: Callable[..., Tensor]) -> dict[str, bool]:
        """Find a method's parameters after the first two, and whether each is required."""
        return named_parameters(method, skip=2) if self.named_inputs else {}


def _encoding_method(module: nn.Module) -> Callable[..., Tensor]:
    """Give a module's `encode` if it has one, and otherwise the module itself."""
    return getattr(module, "encode", module)


def _graph_inputs(parameters: Mapping[str, bool], messages: MessageGraph) -> dict[str, Any]:
    """Give the forms of the message graph that a method's parameters name.

    In a graph without weights, `edge_weight` keeps its default or, if it has none, is all ones.

    Args:
        parameters: Whether each parameter is required, by its name.
    """
    names = [name for name in _GRAPH_INPUTS if name in parameters]
    if "edge_weight" in names and messages.graph.weights is None and not parameters["edge_weight"]:
        names.remove("edge_weight")
    return {name: getattr(messages, name) for name in names}


class _PygEncoder(nn.Module):
    """An adapter that lets a PyG module over `(x, edge_index)` serve as a node model's encoder."""

    def __init__(
        self, module: nn.Module, embed: nn.Module | None, dimensions: int, asked: Mapping[str, bool]
    ) -> None:
        """Keep the PyG module, and what is needed to turn the nodes' input into its dense `x`.

        Args:
            embed: Turns one-hot input into learned vectors. None if the nodes have features.
            dimensions: The width of the nodes' input.
            asked: The further parameters of the module's method, and whether each is required.
        """
        super().__init__()
        self.module = module
        self.embed = embed
        self.dimensions = dimensions
        self._asked = asked

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give the module a dense `x` and the `edge_index`, through its `encode` if it has one."""
        x = as_dense(nodes, self.dimensions) if self.embed is None else self.embed(nodes)
        encode = _encoding_method(self.module)
        return encode(x, messages.edge_index, **_graph_inputs(self._asked, messages))


class _PygDecoder(nn.Module):
    """An adapter that lets a module's `decode(z, edge_label_index)` serve as the decoder."""

    def __init__(self, decode: Callable[..., Tensor], asked: Mapping[str, bool]) -> None:
        """Keep a module's `decode(z, edge_label_index)`, without registering any parameters.

        Args:
            asked: The method's further parameters, and whether each is required.
        """
        super().__init__()
        self._decode = [decode]  # a list hides it from torch: the encoder has its parameters
        self._asked = asked

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits by calling `decode` on the vectors and the pairs."""
        [decode] = self._decode
        edge_label_index = pair_index(pairs, vectors.device)
        return decode(vectors, edge_label_index, **_graph_inputs(self._asked, messages)).flatten()
