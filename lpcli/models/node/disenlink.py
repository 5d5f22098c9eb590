"""DisenLink in sparse form: each link passes messages only in the factor that explains it best."""

import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.declarations import DisenLinkSettings
from lpcli.models.node.decoders import ends
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.sparse import entry_dots, product

_LARGEST_EXPONENT = 10


class FactorEncoder(nn.Module):
    def __init__(self, dimensions: int, settings: DisenLinkSettings, dropout: float) -> None:
        super().__init__()
        self.beta, self.link_totals = settings.beta, settings.link_totals
        # The first layers of the K separate MLPs, side by side.
        self.first = FeatureLinear(dimensions, settings.factors * settings.hidden, dropout)
        self.second = nn.ModuleList(
            nn.Linear(settings.hidden, settings.factor_hidden) for _ in range(settings.factors)
        )

    def factors(self, nodes: FeatureRows) -> list[Tensor]:
        hidden = self.first(nodes).relu().chunk(len(self.second), dim=1)
        return [layer(part) for layer, part in zip(self.second, hidden, strict=True)]

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """[nodes, 2 (z, then h), factors, width]"""
        matrix, receivers, factors = messages.adjacency, messages.receivers, self.factors(nodes)
        similarity = [entry_dots(matrix, receivers, messages.mirror, z) for z in factors]
        strength, chosen = torch.stack(similarity).softmax(0).max(0)  # [entries] each
        updated = []
        for factor, z in enumerate(factors):
            weights = strength * (chosen == factor)
            totals = z.new_zeros(len(z)).index_add(0, receivers, weights)
            # A chosen factor has a share of at least 1/K, so the floor only meets empty sums.
            totals, weighted = totals.clamp(min=1e-6)[:, None], matrix._replace(values=weights)
            if self.link_totals == "sender":  # the weights are symmetric, and so are the totals
                received = product(weighted, z / totals)
            else:
                received = product(weighted, z) / totals
            updated.append(self.beta * z + (1 - self.beta) * received)
        return torch.stack([torch.stack(factors, 1), torch.stack(updated, 1)], 1)


class FactorDecoder(nn.Module):
    """Σ_k exp(z_u^k · z_v^k) (h_u^k · h_v^k)"""

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        own, updated = torch.mul(*ends(vectors, pairs)).sum(-1).unbind(1)  # [pairs, factors]
        return (own.clamp(max=_LARGEST_EXPONENT).exp() * updated).sum(1)


class DisenLink(NodeModel[DisenLinkSettings]):
    def build_encoder(self, dimensions: int) -> nn.Module:
        dropout = self.feature_dropout(self.settings.feature_dropout)
        return FactorEncoder(dimensions, self.settings, dropout)

    def build_decoder(self) -> nn.Module:
        return FactorDecoder()
