"""GRAFF-LP, a GNN whose layers are Euler steps of a gradient flow and all share their weights.

The paper is Di Francesco, Caso, Bucarelli and Silvestri 2024, "Link Prediction under Heterophily:
A Physics-Inspired Graph Neural Network Approach". Sections and equations are numbered here as in
its first version, arXiv 2402.14802v1.

Section 3 starts from the gradient flow of an energy (Eq. 5), takes Euler steps of it (Eq. 6 and
7), and reads each step as a layer (Eq. 8). Section 4.1 builds the model in three phases:

    Encoding          H⁰ = F_enc(X)                    no number   `layers.linear_encoder`
    Message passing   H ← H + τ σ(−HΩ + AHW − H⁰W̃)     Eq. 9       `GradientFlow`
    Decoding          ŷ = F_dec(z_i ⊙ z_j)             Eq. 10      `decoders.HadamardDecoder`

The paper's symbols have these names:

    A        `messages.normalised_with_loops`, as defined below Eq. 7
    W        `FlowWeights.mixing_matrix()`
    Ω        diag(`FlowWeights.damping`)
    W̃        `FlowWeights.source` times the identity
    σ        ReLU. The setting `linear` leaves it out, which gives Eq. 8.
    τ        the setting `step_size`
    L        the setting `layers`
    d_h      the setting `hidden`
    z_i      row i of H after the L steps
    F_dec    `decoders.mlp_head`, with `decoder_layers` hidden layers
    d_MLP    the setting `decoder_hidden`
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from lpcli.arrays import Pairs
from lpcli.models.features import FeatureRows
from lpcli.models.node.declarations import GraffSettings
from lpcli.models.node.decoders import mlp_head, mlp_or_dot_decoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.layers import linear_encoder
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import ends
from lpcli.models.sparse import TensorCsr, symmetric_product


class StepTerms(NamedTuple):
    """The parts of Eq. 9 that do not depend on the current H, with their signs.

    Attributes:
        mixing: [hidden, hidden] W.
        minus_damping: [hidden] the diagonal of −Ω.
        minus_source: [nodes, hidden] −H⁰W̃.
    """

    mixing: Tensor
    minus_damping: Tensor
    minus_source: Tensor


class FlowWeights(nn.Module):
    """The trainable matrices W, Ω and W̃ of one step of the gradient flow (Eq. 8 and 9).

    The paper asks only that they be symmetric, in the "diagonally-dominant" form that it cites
    below Eq. 9. Their exact forms and their first values are those of the authors' code.

    Attributes:
        free_entries: The flat positions in W of the values of `off_diagonal`.
        off_diagonal: The free entries of S, which is W without its diagonal.
        diagonal_scale: [hidden] q, in the formula of `mixing_matrix`.
        diagonal_shift: [hidden] r, in the same formula.
        damping: [hidden] ω, with Ω = diag(ω).
        source: [1] β, with W̃ = β I.
    """

    def __init__(self, hidden: int, symmetric: bool) -> None:
        """Draw the first values of the parameters that make up W, Ω and W̃.

        Args:
            hidden: The width d_h of the node vectors.
            symmetric: Whether W is symmetric, as in the paper. The other choice is an ablation.
        """
        super().__init__()
        self.symmetric = symmetric
        is_free = torch.ones(hidden, hidden).triu(1) if symmetric else 1 - torch.eye(hidden)
        self.free_entries: Tensor
        self.register_buffer("free_entries", is_free.flatten().nonzero()[:, 0], persistent=False)

        def uniform_parameter(size: int) -> nn.Parameter:
            """Make a vector of weights that start uniform within ±1/√(hidden + 2)."""
            return nn.Parameter((2 * torch.rand(size) - 1) / (hidden + 2) ** 0.5)

        self.off_diagonal = uniform_parameter(len(self.free_entries))
        self.diagonal_scale = uniform_parameter(hidden)
        self.diagonal_shift = uniform_parameter(hidden)
        self.damping = nn.Parameter(torch.randn(hidden))
        self.source = nn.Parameter(torch.randn(1))

    def mixing_matrix(self) -> Tensor:
        """Assemble W of Eq. 9, the [hidden, hidden] matrix that mixes the neighbours' channels.

        W = S + diag(w), where w_a = q_a Σ_b |S_ab| + r_a. This is the diagonally dominant form,
        though q and r are free and so nothing enforces the dominance.
        """
        hidden = len(self.damping)
        flat = self.damping.new_zeros(hidden**2).index_add(0, self.free_entries, self.off_diagonal)
        off_diagonal = flat.view(hidden, hidden)
        if self.symmetric:
            off_diagonal = off_diagonal + off_diagonal.T
        row_sums = off_diagonal.abs().sum(1)
        diagonal = self.diagonal_scale * row_sums + self.diagonal_shift
        return off_diagonal + torch.diag(diagonal)

    def step_terms(self, initial: Tensor) -> StepTerms:
        """Compute W, −Ω and −H⁰W̃ of Eq. 9, given the [nodes, hidden] initial vectors H⁰."""
        return StepTerms(
            mixing=self.mixing_matrix(),
            minus_damping=-self.damping,
            minus_source=-self.source * initial,
        )


class GradientFlow(nn.Module):
    """The encoder of GRAFF-LP: a linear layer, and then L Euler steps of a gradient flow (Eq. 9).

    Attributes:
        encoder: F_enc, the linear layer with its dropout.
        steps: The weights. There is one set for all steps, or one for each if they are unshared.
        weights: The same modules, in the container from which torch collects the parameters.
    """

    def __init__(self, dimensions: int, settings: GraffSettings) -> None:
        """Build the linear layer on `dimensions` features, and the weights of the Euler steps.

        There is one set of weights for all steps or, without `shared_weights`, one for each.
        """
        super().__init__()
        self.settings = settings
        self.encoder = linear_encoder(dimensions, settings)
        num_sets = 1 if settings.shared_weights else settings.layers
        self.steps = [FlowWeights(settings.hidden, settings.symmetric) for _ in range(num_sets)]
        self.weights = nn.ModuleList(self.steps)

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Encode the features X, take the L steps, and return the [nodes, hidden] vectors z."""
        settings = self.settings
        # The paper's A has self-loops. In the authors' code it has none.
        adjacency = messages.normalised_with_loops if settings.self_loops else messages.normalised
        vectors: Tensor = self.encoder(nodes)  # H⁰
        terms_by_set = [weights.step_terms(vectors) for weights in self.steps]
        for layer in range(settings.layers):
            terms = terms_by_set[0 if settings.shared_weights else layer]
            vectors = self._euler_step(vectors, adjacency, terms)
        return vectors

    def _euler_step(self, vectors: Tensor, adjacency: TensorCsr, terms: StepTerms) -> Tensor:
        """Update the node vectors H once by Eq. 9, or by Eq. 8 if the setting `linear` is on."""
        flow = torch.addcmul(terms.minus_source, vectors, terms.minus_damping)  # −HΩ − H⁰W̃
        gathered = symmetric_product(adjacency, vectors)  # AH
        flow = torch.addmm(flow, gathered, terms.mixing)  # −HΩ + AHW − H⁰W̃, the right of Eq. 5
        if not self.settings.linear:
            flow = flow.relu_()  # σ
        return vectors.add(flow, alpha=self.settings.step_size)  # H + τ σ(...)


class GradientReadout(nn.Module):
    """A decoder that scores a pair by an MLP on the squared difference of its ends' vectors.

    It comes from the paper's second version, and replaces z_i ⊙ z_j in Eq. 10 by (g_i − g_j)²,
    taken elementwise. That difference is the gradient along a link, which the first version
    defines in Eq. 4. The scale is that of the authors' code: g = z / (√degree + 1).
    """

    def __init__(self, settings: GraffSettings) -> None:
        """Build the MLP from the squared difference of a pair's two vectors to a logit."""
        super().__init__()
        self.head = mlp_head(settings.hidden, settings)

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Give [pairs] logits. The degrees are those of the graph that carries the messages."""
        first, second = ends(vectors, pairs)
        first_degrees, second_degrees = ends(messages.degrees, pairs)
        first = first / (first_degrees.sqrt() + 1)
        second = second / (second_degrees.sqrt() + 1)
        gradient = first - second
        logits: Tensor = self.head(gradient.square())
        return logits


class GraffLp(NodeModel[GraffSettings]):
    """GRAFF-LP encodes the nodes by a gradient flow (Eq. 9), and decodes pairs by an MLP (Eq. 10).

    The decoder gives logits, so the paper's probability ŷ is the sigmoid of a score.
    """

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the encoder of Eq. 9: a linear layer, and then Euler steps of a gradient flow."""
        return GradientFlow(dimensions, self.settings)

    def build_decoder(self) -> nn.Module:
        """Make the decoder that the settings name: MLP, dot product or gradient readout."""
        if self.settings.decoder == "gradient":
            return GradientReadout(self.settings)
        return mlp_or_dot_decoder(self.settings)  # Eq. 10, unless it is the dot product
