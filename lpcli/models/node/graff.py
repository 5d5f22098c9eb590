"""GRAFF-LP: Euler steps of a gradient flow, all with the same symmetric weights."""

import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.models.features import FeatureRows
from lpcli.models.node.baselines import chosen_decoder, linear_encoder
from lpcli.models.node.declarations import GraffSettings
from lpcli.models.node.decoders import ends, head
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.sparse import symmetric_product


class FlowWeights(nn.Module):
    """W, ω and β of one step."""

    def __init__(self, hidden: int, symmetric: bool) -> None:
        super().__init__()
        self.symmetric = symmetric
        free = torch.ones(hidden, hidden).triu(1) if symmetric else 1 - torch.eye(hidden)
        self.free_entries: Tensor
        self.register_buffer("free_entries", free.flatten().nonzero()[:, 0], persistent=False)

        def uniform(size: int) -> nn.Parameter:
            return nn.Parameter((2 * torch.rand(size) - 1) / (hidden + 2) ** 0.5)

        self.off_diagonal = uniform(len(self.free_entries))  # S
        self.diagonal_scale = uniform(hidden)  # q
        self.diagonal_shift = uniform(hidden)  # r
        self.damping = nn.Parameter(torch.randn(hidden))  # ω
        self.source = nn.Parameter(torch.randn(1))  # β

    def mixing_matrix(self) -> Tensor:
        """W = S + diag(w), with w_a = q_a Σ_b |S_ab| + r_a: the diagonally dominant form."""
        hidden = len(self.damping)
        flat = self.damping.new_zeros(hidden**2).index_add(0, self.free_entries, self.off_diagonal)
        matrix = flat.view(hidden, hidden)
        matrix = matrix + matrix.T if self.symmetric else matrix
        return matrix + torch.diag(self.diagonal_scale * matrix.abs().sum(1) + self.diagonal_shift)


class GradientFlow(nn.Module):
    """H ← H + τ ReLU(Â H W − H diag(ω) − β H⁰), `layers` times."""

    def __init__(self, dimensions: int, settings: GraffSettings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = linear_encoder(dimensions, settings)
        count = 1 if settings.shared_weights else settings.layers
        self.steps = [FlowWeights(settings.hidden, settings.symmetric) for _ in range(count)]
        self.weights = nn.ModuleList(self.steps)

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        settings = self.settings
        adjacency = messages.normalised_with_loops if settings.self_loops else messages.normalised
        vectors: Tensor = self.encoder(nodes)
        terms = [
            (step.mixing_matrix(), -step.damping, -step.source * vectors) for step in self.steps
        ]
        for layer in range(settings.layers):
            mixing, damping, source = terms[layer % len(terms)]
            local = torch.addcmul(source, vectors, damping)
            flow = torch.addmm(local, symmetric_product(adjacency, vectors), mixing)
            vectors = vectors.add(
                flow if settings.linear else flow.relu_(), alpha=settings.step_size
            )
        return vectors


class GradientReadout(nn.Module):
    """head((g_u − g_v)²), elementwise, with g = z / (√degree + 1)."""

    def __init__(self, settings: GraffSettings) -> None:
        super().__init__()
        self.head = head(settings.hidden, settings)

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        first, second = (
            end / (degrees.sqrt() + 1)
            for end, degrees in zip(
                ends(vectors, pairs), ends(messages.degrees, pairs), strict=True
            )
        )
        logits: Tensor = self.head((first - second).square())
        return logits


class GraffLp(NodeModel[GraffSettings]):
    def build_encoder(self, dimensions: int) -> nn.Module:
        return GradientFlow(dimensions, self.settings)

    def build_decoder(self) -> nn.Module:
        if self.settings.decoder == "gradient":
            return GradientReadout(self.settings)
        return chosen_decoder(self.settings)
