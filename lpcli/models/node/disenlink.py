"""DisenLink (Zhou, Guo, Aggarwal, Zhang and Wang 2022), in a sparse form.

Each node gets a vector z^k in each of K latent factors. A link passes messages only in the factor
that explains it best, which gives the updated vectors h^k.
"""

import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.declarations import DisenLinkSettings
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import pair_products
from lpcli.models.sparse import entry_dots, product

_LARGEST_EXPONENT = 10


class FactorEncoder(nn.Module):
    """An encoder that gives each node a vector per factor, before and after passing messages.

    Attributes:
        first: The first layers of the K separate MLPs, side by side.
        second: The second layer of each.
    """

    def __init__(self, dimensions: int, settings: DisenLinkSettings, dropout: float) -> None:
        """Build a two-layer MLP on `dimensions` features for each latent factor.

        Args:
            dropout: The dropout on the raw features.
        """
        super().__init__()
        self.beta = settings.beta
        self.link_totals = settings.link_totals
        self.first = FeatureLinear(dimensions, settings.factors * settings.hidden, dropout)
        self.second = nn.ModuleList(
            nn.Linear(settings.hidden, settings.factor_hidden) for _ in range(settings.factors)
        )

    def factor_vectors(self, nodes: FeatureRows) -> list[Tensor]:
        """Apply each factor's MLP to the features, which gives K [nodes, width] vectors z^k."""
        hidden_by_factor = self.first(nodes).relu().chunk(len(self.second), dim=1)
        return [layer(hidden) for layer, hidden in zip(self.second, hidden_by_factor, strict=True)]

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give [nodes, 2, factors, width]: each node's own vectors z, and its updated ones h."""
        own_by_factor = self.factor_vectors(nodes)
        best_shares, best_factors = _assign_links_to_factors(own_by_factor, messages)
        updated_by_factor = []
        for factor, own in enumerate(own_by_factor):
            link_weights = best_shares * (best_factors == factor)
            received = self._gather(own, link_weights, messages)
            updated_by_factor.append(self.beta * own + (1 - self.beta) * received)
        return torch.stack([torch.stack(own_by_factor, 1), torch.stack(updated_by_factor, 1)], 1)

    def _gather(self, vectors: Tensor, link_weights: Tensor, messages: MessageGraph) -> Tensor:
        """Sum the vectors of each node's neighbours in one factor, with normalised link weights.

        A weight is divided by the total of its sender or its receiver, as `link_totals` says.

        Args:
            link_weights: [entries of the adjacency] 0 for the links of other factors.
        """
        totals = vectors.new_zeros(len(vectors)).index_add(0, messages.receivers, link_weights)
        # A chosen factor has a share of at least 1/K, so the floor only meets empty sums.
        totals = totals.clamp(min=1e-6)[:, None]
        weighted = messages.adjacency._replace(values=link_weights)
        if self.link_totals == "sender":  # the weights are symmetric, and so are the totals
            return product(weighted, vectors / totals)
        return product(weighted, vectors) / totals


def _assign_links_to_factors(
    vectors_by_factor: list[Tensor], messages: MessageGraph
) -> tuple[Tensor, Tensor]:
    """Find for each link the factor in which its two ends' vectors have the largest dot product.

    Returns:
        For each entry of the adjacency, that factor's share in a softmax over all the factors, and
        that factor's number.
    """
    similarities = [
        entry_dots(messages.adjacency, messages.receivers, messages.mirror_entries, vectors)
        for vectors in vectors_by_factor
    ]
    shares = torch.stack(similarities).softmax(0)  # [factors, entries]
    best_shares, best_factors = shares.max(0)
    return best_shares, best_factors


class FactorDecoder(nn.Module):
    """A decoder that sums a pair's similarity over the factors: Σ_k exp(z_u·z_v) (h_u·h_v)."""

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits from the [nodes, 2, factors, width] output of `FactorEncoder`."""
        dots = pair_products(vectors, pairs).sum(-1)
        own_dots, updated_dots = dots.unbind(1)  # [pairs, factors] each
        factor_weights = own_dots.clamp(max=_LARGEST_EXPONENT).exp()
        return (factor_weights * updated_dots).sum(1)


class DisenLink(NodeModel[DisenLinkSettings]):
    """DisenLink explains each link by one of several latent factors, for heterophilic graphs."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the encoder that gives each node a vector per factor, before and after messages."""
        dropout = self.feature_dropout(self.settings.feature_dropout)
        return FactorEncoder(dimensions, self.settings, dropout)

    def build_decoder(self) -> nn.Module:
        """Make the decoder without parameters that sums a pair's similarity over the factors."""
        return FactorDecoder()
