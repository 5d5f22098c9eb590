"""NBFNet (Zhu et al. 2021): a learned Bellman-Ford iteration from each end of a pair.

The iteration starts from the boundary condition: a learned query at the source, and 0 elsewhere.
The last state of the pair's other end then stands for the paths between the two.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from lpcli.arrays import Ints, Pairs
from lpcli.models.node.decoders import NoEncoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.pairwise.declarations import NbfNetSettings
from lpcli.models.sparse import symmetric_product
from lpcli.models.transfer import on_device

_VALUES_AT_ONCE = 2**19  # of a layer's states, so that they stay in a CPU's cache
_GPU_SCALE = 64
_MOST_KEPT_VALUES = 2**23  # beyond, the backward pass computes the states again
PNA_SUMMARIES = 12  # four statistics under three scalings


class BellmanFordStep(nn.Module):
    """One layer of NBFNet, which updates each node's state from its neighbours' and its own.

    The messages are DistMult's. They are aggregated together with the boundary condition, by their
    sum or by principal neighbourhood aggregation (PNA).
    """

    def __init__(self, width: int, pna: bool) -> None:
        """Build the DistMult relation vector, and the linear map and LayerNorm of the update.

        Args:
            width: The width of a node's state.
            pna: Whether messages are aggregated by PNA, and not by their sum.
        """
        super().__init__()
        self.pna = pna
        self.relation = nn.Parameter(torch.randn(width))
        num_summaries = PNA_SUMMARIES if pna else 1
        self.combine = nn.Linear((1 + num_summaries) * width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, boundary: Tensor, messages: MessageGraph) -> Tensor:
        """Return the next states. They and the boundary condition are [nodes, sources, width]."""
        sent = states * self.relation
        if self.pna:
            summaries = _pna_summaries(sent, boundary, messages)
        else:
            summaries = [_sum_with_neighbours(sent, messages) + boundary]
        updated: Tensor = self.norm(self.combine(torch.cat([states, *summaries], dim=2)))
        return updated.relu() + states


def _sum_with_neighbours(sent: Tensor, messages: MessageGraph) -> Tensor:
    """Add to each node's message the messages of all its neighbours."""
    return symmetric_product(messages.adjacency, sent.flatten(1)).view_as(sent) + sent


def _pna_summaries(sent: Tensor, boundary: Tensor, messages: MessageGraph) -> list[Tensor]:
    """Summarise what each node gets from its neighbours, itself and the boundary, as PNA does.

    Returns:
        The mean, the maximum, the minimum and the deviation, each under three scalings by degree.
    """
    total = _sum_with_neighbours(sent, messages) + boundary
    squares = _sum_with_neighbours(sent**2, messages) + boundary**2
    senders, receivers = messages.edge_index
    arriving = sent.index_select(0, senders)
    places = receivers[:, None, None].expand_as(arriving)
    highest = torch.maximum(sent, boundary).scatter_reduce(0, places, arriving, "amax")
    lowest = torch.minimum(sent, boundary).scatter_reduce(0, places, arriving, "amin")
    return scaled_summaries(total, squares, highest, lowest, messages.degrees[:, :, None] + 2)


def scaled_summaries(
    total: Tensor, squares: Tensor, highest: Tensor, lowest: Tensor, counts: Tensor
) -> list[Tensor]:
    """Give PNA's twelve summaries, from the sums and extremes of each node's messages."""
    mean = total / counts
    variance = squares / counts - mean**2
    deviation = variance.clamp(min=1e-6).sqrt()
    scale = counts.log() / counts.log().mean()
    factors = 1, scale, 1 / scale.clamp(min=1e-2)
    return [
        summary * factor for summary in (mean, highest, lowest, deviation) for factor in factors
    ]


class BellmanFord(nn.Module):
    """Scores a pair from the state that the iteration from each end gives the other end.

    It is NBFNet's decoder, and ignores the node vectors.
    """

    def __init__(self, settings: NbfNetSettings) -> None:
        """Build the learned query, the Bellman-Ford layers, and the MLP that gives the logit."""
        super().__init__()
        width = settings.hidden
        pna = settings.aggregation == "pna"
        self.query = nn.Parameter(torch.randn(width))
        self.steps = nn.ModuleList(BellmanFordStep(width, pna) for _ in range(settings.layers))
        self.head = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 1), nn.Flatten(0)
        )

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Return a logit for each pair, from the mean of its two directions' last states."""
        both_ways = np.concatenate([pairs, pairs[:, ::-1]])
        states = self._last_states_in_blocks(messages, both_ways)
        paths = states.unflatten(0, (2, -1)).mean(0)
        logits: Tensor = self.head(torch.cat([paths, self.query.expand_as(paths)], dim=1))
        return logits

    def _last_states_in_blocks(self, messages: MessageGraph, pairs: Pairs) -> Tensor:
        """Give the last state of each pair's second node, iterating from a few sources at a time.

        Returns:
            [pairs, width]
        """
        order = np.argsort(pairs[:, 0], kind="stable")
        sources, targets = pairs[order].T
        _, source_starts = np.unique(sources, return_index=True)

        values_per_source = messages.graph.num_nodes * len(self.query)
        most_values = _VALUES_AT_ONCE
        if messages.device.type != "cpu":
            most_values *= _GPU_SCALE
        sources_at_once = max(most_values // values_per_source, 1)
        cuts = source_starts[sources_at_once::sources_at_once]

        iterate = partial(self._last_states, messages)
        if self.training and values_per_source * len(source_starts) > _MOST_KEPT_VALUES:
            iterate = partial(checkpoint, iterate, use_reentrant=False)
        blocks = zip(np.split(sources, cuts), np.split(targets, cuts), strict=True)
        states = torch.cat([iterate(*block) for block in blocks])
        return states.index_select(0, on_device(np.argsort(order), messages.device))

    def _last_states(self, messages: MessageGraph, sources: Ints, targets: Ints) -> Tensor:
        """Iterate from each source, and return its target's last state, as [pairs, width]."""
        distinct, columns = np.unique(sources, return_inverse=True)
        is_source = np.arange(messages.graph.num_nodes)[:, None] == distinct
        boundary = on_device(is_source, messages.device)[:, :, None] * self.query
        states = boundary
        for step in self.steps:
            states = step(states, boundary, messages)
        places = on_device(targets * len(distinct) + columns, messages.device)
        return states.flatten(0, 1).index_select(0, places)


class NbfNet(NodeModel[NbfNetSettings]):
    """Scores a pair from the paths between its ends, by a learned Bellman-Ford iteration."""

    pairs_per_decoding = 2**17  # the cost is that of their distinct ends

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make an empty stand-in for the encoder, and record that the model reads links alone."""
        self.details["node_input"] = "the links alone"
        return NoEncoder()

    def build_decoder(self) -> nn.Module:
        """Make the decoder that runs the learned Bellman-Ford iteration from each end of a pair."""
        return BellmanFord(self.settings)
