"""Neural Common Neighbour (Wang, Yang and Zhang 2024), and its form with completion.

NCN scores a pair from its ends' vectors and from the sum of its common neighbours' vectors. NCNC
first completes the graph: it also counts a neighbour of one end that is likely linked to the other.
"""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.graph.graph import Graph
from lpcli.kernels.neighbours import neighbour_lists, renumber
from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureLinear, FeatureRows, orthogonal_embeddings
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import pair_products
from lpcli.models.pairwise.counting import lower_degree_first
from lpcli.models.pairwise.declarations import NcncSettings, NcnSettings
from lpcli.models.sparse import TensorCsr, product, symmetric_product
from lpcli.models.transfer import on_device

SettingsT = TypeVar("SettingsT", bound=NcnSettings)

_COMPLETIONS_AT_ONCE = 16_384


class WeightlessEncoder(nn.Module):
    """Encodes nodes by the layer `embed`, and then by products with Â that have no weights."""

    def __init__(self, embed: FeatureLinear, settings: NcnSettings, learns_gain: bool) -> None:
        """Keep the input layer `embed`, and build the dropouts before and after the propagation.

        Args:
            learns_gain: Whether the result is multiplied by one learned number. With the setting
                `jumping_knowledge`, each layer has such a number in any case.
        """
        super().__init__()
        self.layers = settings.layers
        self.embed = embed
        self.before = Dropout(settings.encoder_dropout)
        self.after = Dropout(settings.output_dropout)
        self.mixes_layers = settings.jumping_knowledge
        num_gains = self.layers if self.mixes_layers else int(learns_gain)
        self.gain = nn.Parameter(torch.randn(num_gains)) if num_gains else 1.0

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Map [nodes, dimensions] features to [nodes, hidden] vectors."""
        vectors = self.before(self.embed(nodes))
        earlier_layers = []
        for depth in range(self.layers):
            if self.mixes_layers and depth > 0:
                earlier_layers.append(vectors)
            vectors = symmetric_product(messages.normalised_with_loops, vectors)
        vectors = self.after(vectors)
        if not earlier_layers:
            return torch.mul(vectors, self.gain)
        by_layer = torch.stack([*earlier_layers, vectors], dim=2)  # [nodes, hidden, layers]
        return torch.mul(by_layer, self.gain).sum(2)


def _hidden_layer(settings: NcnSettings, norm: bool = True) -> nn.Sequential:
    """Make one layer of NCN's MLPs: a linear map, perhaps a layer norm, dropout and a ReLU."""
    layer = nn.Sequential(nn.Linear(settings.hidden, settings.hidden))
    if norm:
        layer.append(nn.LayerNorm(settings.hidden))
    layer.append(Dropout(settings.dropout))
    layer.append(nn.ReLU())
    return layer


class NcnDecoder(nn.Module):
    """Scores a pair from the product of its ends' vectors and the sum of its common neighbours'.

    The logit is output(β φ(Σ g_w) + ψ(h_u ⊙ h_v)) over the common neighbours w, with g = h + f(h).
    """

    def __init__(self, settings: NcnSettings) -> None:
        """Build the MLPs for common neighbours (f), their sum (φ), the ends (ψ) and the output.

        The learned weight β of the common neighbours' part starts at 1.
        """
        super().__init__()
        self.link_dropout = settings.link_dropout
        self.as_neighbour = _hidden_layer(settings, norm=False) + _hidden_layer(settings)  # f
        self.from_neighbours = _hidden_layer(settings, norm=False) + _hidden_layer(settings)  # φ
        self.from_ends = _hidden_layer(settings)  # ψ
        self.beta = nn.Parameter(torch.ones(1))
        output_layers = [_hidden_layer(settings) for _ in range(settings.output_layers)]
        self.output = nn.Sequential(*output_layers, nn.Linear(settings.hidden, 1), nn.Flatten(0))

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Return a logit for each pair. In training, `link_dropout` hides some links first."""
        graph = messages.graph
        if self.training and self.link_dropout:
            is_hidden = torch.rand(len(graph.links)) < self.link_dropout
            graph = graph.without(np.flatnonzero(is_hidden.numpy()))
        sums = self.neighbour_sums(vectors, pairs, graph)
        return self.logits_from_sums(vectors, pairs, sums)

    def neighbour_sums(self, vectors: Tensor, pairs: Pairs, graph: Graph) -> Tensor:
        """Sum the vectors g = h + f(h) of each pair's common neighbours, as [pairs, hidden]."""
        indptr, common, ones = _common_neighbours(graph, pairs)
        needed, columns = renumber(common, graph.num_nodes)  # g is computed only for these
        # One spare row keeps the product defined where no pair has a common neighbour.
        neighbours = vectors.index_select(0, on_device(np.append(needed, 0), vectors.device))
        matrix = TensorCsr.from_arrays(indptr, columns, ones, vectors.device)
        return product(matrix, neighbours + self.as_neighbour(neighbours))

    def logits_from_sums(self, vectors: Tensor, pairs: Pairs, sums: Tensor) -> Tensor:
        """Combine each pair's sum over common neighbours with its ends' product into a logit."""
        neighbour_part = self.beta * self.from_neighbours(sums)
        ends_part = self.from_ends(pair_products(vectors, pairs))
        logits: Tensor = self.output(neighbour_part + ends_part)
        return logits


class NcncDecoder(NcnDecoder):
    """Scores as NCN does, but also counts one end's neighbours that may be linked to the other.

    Such a neighbour is weighted by NCN's own probability for the missing link.
    """

    def __init__(self, settings: NcncSettings) -> None:
        """Build NCN's layers, and keep the settings of the completion, which adds no parameters."""
        super().__init__(settings)
        self.settings = settings

    def neighbour_sums(self, vectors: Tensor, pairs: Pairs, graph: Graph) -> Tensor:
        """Sum g = h + f(h) over the common neighbours, and weighted over the completed ones."""
        device = vectors.device
        enriched = vectors + self.as_neighbour(vectors)
        common = TensorCsr.from_arrays(*_common_neighbours(graph, pairs), device)
        sums = product(common, enriched)
        for ordered in (pairs, np.ascontiguousarray(pairs[:, ::-1])):
            # These are the neighbours of the first end that the second lacks.
            indptr, unshared, sample_weights = neighbour_lists(
                *graph.adjacency, ordered, False, self.settings.max_completions
            )
            missing_links = np.column_stack([np.repeat(ordered[:, 1], np.diff(indptr)), unshared])
            matrix = TensorCsr.from_arrays(indptr, unshared, sample_weights, device)
            weights = matrix.values * self.completion_weights(enriched, missing_links, graph)
            sums = sums + product(matrix._replace(values=weights), enriched)
        return sums

    def completion_weights(self, enriched: Tensor, missing_links: Pairs, graph: Graph) -> Tensor:
        """Weigh each missing link by the probability that plain NCN gives it, without gradients.

        Args:
            enriched: [nodes, hidden] the vectors g = h + f(h).
        """
        logits = [enriched.new_empty(0)]
        with torch.no_grad():
            for part in chunks(missing_links, _COMPLETIONS_AT_ONCE):
                sums = super().neighbour_sums(enriched, part, graph)
                logits.append(self.logits_from_sums(enriched, part, sums))
        settings = self.settings
        p = torch.sigmoid(settings.scale * (torch.cat(logits) - settings.offset))
        # The odds of p are multiplied by the prior, and the resulting probability by alpha.
        return settings.alpha * settings.prior * p / (settings.prior * p + (1 - p))


def _common_neighbours(graph: Graph, pairs: Pairs) -> tuple[Ints, Ints, Floats]:
    """List each pair's common neighbours as a row of a CSR matrix whose values are all 1."""
    # The end with fewer links comes first, so that a hub's links are searched and not scanned.
    ordered = lower_degree_first(graph, pairs)
    return neighbour_lists(*graph.adjacency, ordered, True, graph.num_nodes)


class CommonNeighbourModel(NodeModel[SettingsT]):
    """The base of NCN and NCNC, which share their encoder and give it its own learning rate."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make an encoder of one linear layer, followed by propagation without weights.

        Without features and with `node_embeddings=orthogonal`, that layer is a table of vectors
        that start orthogonal. Otherwise the encoder also learns a gain for its output.
        """
        settings = self.settings
        if self.features is None and settings.node_embeddings == "orthogonal":
            embed = orthogonal_embeddings(dimensions, settings.hidden)
            return WeightlessEncoder(embed, settings, learns_gain=False)
        dropout = self.feature_dropout(settings.feature_dropout)
        embed = FeatureLinear(dimensions, settings.hidden, dropout)
        return WeightlessEncoder(embed, settings, learns_gain=True)

    def make_optimizers(self) -> None:
        """Create one Adam optimiser, with a learning rate each for the encoder and the decoder."""
        groups = [
            {"params": self.network.encoder.parameters(), "lr": self.settings.encoder_lr},
            {"params": self.network.decoder.parameters()},
        ]
        self.optimizer = self.adam(groups, self.settings.lr)


class Ncn(CommonNeighbourModel[NcnSettings]):
    """Scores a pair from the vectors of its two ends and of their common neighbours."""

    def build_decoder(self) -> nn.Module:
        """Make the decoder that scores a pair from its ends' and its common neighbours' vectors."""
        return NcnDecoder(self.settings)


class Ncnc(CommonNeighbourModel[NcncSettings]):
    """Scores a pair as NCN does, after completing the common neighbours that are likely missing."""

    def build_decoder(self) -> nn.Module:
        """Make the NCN decoder that also counts common neighbours that are likely missing."""
        return NcncDecoder(self.settings)
