"""What BUDDY and MPLP share: a head over a pair's node counts and its two vectors."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph, canonical
from lpcli.models.dropout import Dropout
from lpcli.models.node.frame import NodeModel, NodeNetwork
from lpcli.models.node.pair_vectors import pair_products
from lpcli.models.pairwise.declarations import CountSettings

SettingsT = TypeVar("SettingsT", bound=CountSettings)


def lower_degree_first(graph: Graph, pairs: Pairs) -> Pairs:
    """Write each pair with its end of lower degree first, or else with its smaller node first.

    The counts tell the ends apart, so their order must not be the one they were written in.
    """
    pairs = canonical(pairs)
    order = np.argsort(graph.degrees[pairs], axis=1, kind="stable")
    return np.take_along_axis(pairs, order, axis=1)


def norm_relu_dropout(width: int, dropout: float) -> nn.Sequential:
    """Make what follows a linear layer here: batch normalisation, a ReLU and dropout."""
    return nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), Dropout(dropout))


def _hidden_layer(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    """Make a linear layer that is followed by batch normalisation, a ReLU and dropout."""
    return nn.Sequential(nn.Linear(inputs, outputs), *norm_relu_dropout(outputs, dropout))


class CountHead(nn.Module):
    """Turns a pair's node counts and the product of its ends' vectors into a logit.

    It is a linear map of φ(counts) ‖ ψ(h_u ⊙ h_v). With vectors of width 0 there is no ψ.
    """

    def __init__(
        self, num_counts: int, width: int, settings: CountSettings, product_layers: int = 1
    ) -> None:
        """Build the layer φ over the counts, the layers ψ over the product, and the output layer.

        Args:
            width: The width of the node vectors, or 0 if there are none.
            product_layers: How many layers ψ has.
        """
        super().__init__()
        count_width = settings.count_hidden or num_counts
        self.log_counts = settings.log_counts
        self.from_counts = _hidden_layer(num_counts, count_width, settings.count_dropout)  # φ
        self.from_ends = nn.Sequential()  # ψ
        if width:
            for _ in range(product_layers):
                self.from_ends.extend(_hidden_layer(width, width, settings.dropout))
        self.output = nn.Linear(count_width + width, 1)

    def forward(self, counts: Tensor, vectors: Tensor, pairs: Pairs) -> Tensor:
        """Return a logit for each pair, from [pairs, counts] and the [nodes, width] vectors."""
        if self.log_counts:
            # asinh grows as the logarithm does, and is defined where an estimate is negative.
            counts = counts.asinh()
        parts = [self.from_counts(counts)]
        if self.from_ends:
            parts.append(self.from_ends(pair_products(vectors, pairs)))
        logits: Tensor = self.output(torch.cat(parts, dim=1))
        return logits[:, 0]


class CountModel(NodeModel[SettingsT]):
    """The base of BUDDY and MPLP, which can score from counts alone, without any node vectors."""

    @property
    def width(self) -> int:
        """The width of the node vectors, which is 0 where the model reads only the counts."""
        has_vectors = self.features is not None or self.settings.embeddings
        return self.settings.hidden if has_vectors else 0

    @property
    def learns_node_vectors(self) -> bool:
        """Whether it has no features, and the setting `embeddings` gives each node a vector."""
        return self.features is None and self.width > 0

    def build_network(self) -> NodeNetwork:
        """Join the encoder and the decoder, and record it if the model reads only the counts."""
        network = super().build_network()
        if not self.width:
            self.details["node_input"] = "the pair's counts alone"
        return network
