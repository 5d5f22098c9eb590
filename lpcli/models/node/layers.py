"""The layers of which node encoders are made.

A message-passing layer is called as `layer(vectors, messages)`, and maps [nodes, dimensions] to
[nodes, width]. Each can read sparse features, and none builds a [links, width] tensor.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, normalize

from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureLinear, FeatureRows, glorot_linear
from lpcli.models.node.declarations import GnnSettings
from lpcli.models.node.messages import MessageGraph
from lpcli.models.sparse import TensorCsr, product, symmetric_product

_MAX_MODE = 2  # torch.embedding_bag's number for mode="max"
_LEAKY_SLOPE = 0.2


def linear_encoder(dimensions: int, settings: GnnSettings) -> nn.Module:
    """Make the input stage that maps each node's features to a vector, before any messages pass.

    It is a linear layer without bias, batch normalisation if that is on, and dropout. The GRAFF-LP
    paper calls it F_enc (Section 4.1), and puts it in front of every model that it compares.
    """
    linear = FeatureLinear(dimensions, settings.hidden, bias=False)
    return nn.Sequential(linear, *optional_batch_norm(settings), Dropout(settings.dropout))


def optional_batch_norm(settings: GnnSettings) -> list[nn.Module]:
    """Return a list with one batch normalisation if the settings ask for it, or an empty list."""
    return [nn.BatchNorm1d(settings.hidden)] if settings.batch_norm else []


class LinearLayer(nn.Module):
    """A linear layer that ignores the graph, and the base of the layers that aggregate over it.

    It computes aggregate(dropout(H) W) + b, where a subclass supplies `aggregate`.
    """

    def __init__(self, dimensions: int, width: int, dropout: float = 0.0) -> None:
        """Build [dimensions, width] Glorot weights with dropout on the input, and a zero bias."""
        super().__init__()
        self.mix = glorot_linear(dimensions, width, dropout)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, vectors: FeatureRows, messages: MessageGraph) -> Tensor:
        """Multiply the vectors by the weights, aggregate them, and add the bias."""
        mixed = self.mix(vectors)
        return self.aggregate(mixed, messages) + self.bias

    def aggregate(self, mixed: Tensor, messages: MessageGraph) -> Tensor:
        """Combine each node's row of H W with its neighbours' rows. This base changes nothing."""
        return mixed


class GcnLayer(LinearLayer):
    """A graph convolution, Â H W + b (Kipf and Welling 2017)."""

    def aggregate(self, mixed: Tensor, messages: MessageGraph) -> Tensor:
        """Sum over each node and its neighbours, with the symmetric normalisation of Â."""
        return symmetric_product(messages.normalised_with_loops, mixed)


class GinLayer(LinearLayer):
    """A layer of the graph isomorphism network, MLP((1 + ε) H + A H) (Xu et al. 2019).

    The MLP has two layers. Its first weights are applied before the sum, which gives the same.
    """

    def __init__(self, dimensions: int, width: int) -> None:
        """Build the MLP's two linear layers, and the learned self-weight ε, which starts at 0."""
        super().__init__(dimensions, width)
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.second = nn.Linear(width, width)

    def forward(self, vectors: FeatureRows, messages: MessageGraph) -> Tensor:
        """Sum over each node's neighbourhood, and apply the two layers of the MLP."""
        hidden = super().forward(vectors, messages).relu()
        output: Tensor = self.second(hidden)
        return output

    def aggregate(self, mixed: Tensor, messages: MessageGraph) -> Tensor:
        """Add the sum of each node's neighbours to 1 + ε times the node's own row."""
        return (1 + self.epsilon) * mixed + symmetric_product(messages.adjacency, mixed)


class GatLayer(LinearLayer):
    """A graph attention layer with one head (Veličković et al. 2018).

    Attributes:
        attention: [2, width] the vectors that rate a node as a sender and as a receiver.
    """

    def __init__(self, dimensions: int, width: int) -> None:
        """Build the linear map to `width`, and the attention vectors for senders and receivers."""
        super().__init__(dimensions, width)
        self.attention = _glorot_parameter(2, width)

    def aggregate(self, mixed: Tensor, messages: MessageGraph) -> Tensor:
        """Average over each node and its neighbours, weighted by attention."""
        return product(self.attention_matrix(mixed, messages), mixed)

    def attention_matrix(self, mixed: Tensor, messages: MessageGraph) -> TensorCsr:
        """Compute each node's attention to itself and its neighbours, as rows that sum to 1."""
        pattern = messages.normalised_with_loops  # only the places of its entries matter
        senders = pattern.indices
        receivers = messages.receivers_with_loops
        as_sender, as_receiver = self.attention @ mixed.T  # [nodes] each
        logits = as_sender.index_select(0, senders) + as_receiver.index_select(0, receivers)
        logits = leaky_relu(logits, _LEAKY_SLOPE)
        return pattern._replace(values=_softmax_by_receiver(logits, receivers, len(mixed)))


class AgdnLayer(GatLayer):
    """A layer of AGDN, which spreads vectors over several hops of attention (Sun et al. 2022).

    It multiplies H W by the powers 0 to `hops` of one attention matrix. Each node takes its own
    weighted mean of those results, and a linear residual is added.

    Attributes:
        hop_vectors: [hops + 1, width] p_k, which is added to the result H_k of k hops.
        hop_attention: [2, width] the vectors that rate hop 0 and hop k in the weight of hop k.
    """

    def __init__(self, dimensions: int, width: int, hops: int, attention_dropout: float) -> None:
        """Add to a GAT layer a vector for each hop, attention over hops, and a linear residual.

        Args:
            hops: The highest power of the attention matrix.
            attention_dropout: The dropout on that matrix's entries.
        """
        super().__init__(dimensions, width)
        self.hop_vectors = _glorot_parameter(hops + 1, width)
        self.hop_attention = _glorot_parameter(2, width)
        self.residual = glorot_linear(dimensions, width)
        self.dropout = Dropout(attention_dropout)

    def forward(self, vectors: FeatureRows, messages: MessageGraph) -> Tensor:
        """Spread the vectors over the hops, and add a linear map of the layer's input."""
        output: Tensor = super().forward(vectors, messages) + self.residual(vectors)
        return output

    def aggregate(self, mixed: Tensor, messages: MessageGraph) -> Tensor:
        """Compute Σ_k θ_k (H_k + p_k), where H_k is `mixed` after k hops of attention."""
        attention = self.attention_matrix(mixed, messages)
        attention = attention._replace(values=self.dropout(attention.values))
        num_hops = len(self.hop_vectors) - 1
        by_hop = [mixed]
        for _ in range(num_hops):
            by_hop.append(product(attention, by_hop[-1]))

        weights = self.hop_weights(by_hop)
        output = weights.T @ self.hop_vectors
        # One hop at a time: stacked, they would triple the memory.
        for weight, diffused in zip(weights, by_hop, strict=True):
            output.addcmul_(weight[:, None], diffused)
        return output

    def hop_weights(self, by_hop: list[Tensor]) -> Tensor:
        """Compute θ, the [hops + 1, nodes] weights that each node gives to the hops. They sum to 1.

        Args:
            by_hop: For k from 0 to `hops`, the [nodes, width] vectors H_k after k hops.
        """
        rates_hop_zero, rates_hop_k = self.hop_attention
        # Both ratings are of H + p, multiplied out so that those sums need no memory.
        logits = torch.stack([diffused @ rates_hop_k for diffused in by_hop])
        logits = logits + (self.hop_vectors @ rates_hop_k)[:, None]
        logits = logits + by_hop[0] @ rates_hop_zero
        logits = logits + self.hop_vectors[0] @ rates_hop_zero
        return leaky_relu(logits, _LEAKY_SLOPE).softmax(0)


class SageLayer(nn.Module):
    """A GraphSAGE layer, which adds linear maps of a node and of its aggregated neighbours.

    It is from Hamilton, Ying and Leskovec 2017.
    """

    def __init__(self, dimensions: int, width: int, aggregation: str, normalise: bool) -> None:
        """Build two linear maps from `dimensions` to `width`, for a node and for its neighbours.

        Args:
            aggregation: "mean" or "max" of the neighbours' vectors. The max needs dense input.
            normalise: Whether each output vector is scaled to length 1.
        """
        super().__init__()
        self.own = FeatureLinear(dimensions, width)
        self.neighbours = FeatureLinear(dimensions, width, bias=False)
        self.aggregation = aggregation
        self.normalise = normalise

    def forward(self, vectors: FeatureRows, messages: MessageGraph) -> Tensor:
        """Give each node a new vector from its own and its neighbours' mean or max."""
        if self.aggregation == "max":
            assert isinstance(vectors, Tensor)  # the settings insist on an encoder
            from_neighbours = self.neighbours(_neighbour_max(vectors, messages))
        else:
            from_neighbours = _neighbour_mean(self.neighbours(vectors), messages)
        output: Tensor = self.own(vectors) + from_neighbours
        return normalize(output) if self.normalise else output


def _glorot_parameter(num_rows: int, width: int) -> nn.Parameter:
    """Make a trainable [num_rows, width] matrix with Glorot's uniform initialisation."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(num_rows, width)))


def _softmax_by_receiver(logits: Tensor, receivers: Tensor, num_nodes: int) -> Tensor:
    """Take the softmax of [entries] logits within each group of entries that share a receiver."""
    zeros = logits.new_zeros(num_nodes)
    largest = zeros.scatter_reduce(0, receivers, logits.detach(), "amax", include_self=False)
    weights = torch.exp(logits - largest.index_select(0, receivers))
    totals = zeros.index_add(0, receivers, weights)
    return weights / totals.index_select(0, receivers)


def _neighbour_mean(vectors: Tensor, messages: MessageGraph) -> Tensor:
    """Average the vectors of each node's neighbours by the links' weights. With none, give 0."""
    sums = symmetric_product(messages.adjacency, vectors)
    return sums / messages.degrees.where(messages.degrees > 0, 1)


def _neighbour_max(vectors: Tensor, messages: MessageGraph) -> Tensor:
    """Take the elementwise maximum of the vectors of each node's neighbours. With none, give 0."""
    # embedding_bag only finds the winners: its own gradient for max does not repeat on CUDA.
    indptr, indices, _ = messages.adjacency
    *_, winners = torch.embedding_bag(vectors.detach(), indices, indptr[:-1], mode=_MAX_MODE)
    has_neighbours = messages.degrees > 0
    winners = winners.long().where(has_neighbours, 0)  # an empty row has no valid winner
    return vectors.gather(0, winners) * has_neighbours
