"""NBFNet: a learned Bellman-Ford iteration from each end of a pair, read at the other."""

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


class BellmanFordStep(nn.Module):
    """DistMult messages along the links and a loop, aggregated with the boundary condition."""

    def __init__(self, width: int, pna: bool) -> None:
        super().__init__()
        self.pna, self.relation = pna, nn.Parameter(torch.randn(width))
        self.combine, self.norm = nn.Linear((13 if pna else 2) * width, width), nn.LayerNorm(width)

    def forward(self, states: Tensor, boundary: Tensor, messages: MessageGraph) -> Tensor:
        """Both are [nodes, sources, width]."""
        sent = states * self.relation
        gathered = (
            self._pna(sent, boundary, messages) if self.pna else [_sum(sent, messages) + boundary]
        )
        updated: Tensor = self.norm(self.combine(torch.cat([states, *gathered], dim=2)))
        return updated.relu() + states

    def _pna(self, sent: Tensor, boundary: Tensor, messages: MessageGraph) -> list[Tensor]:
        """The mean, the extremes and the deviation, each under three scalings by the degree."""
        counts = messages.degrees[:, :, None] + 2
        mean = (_sum(sent, messages) + boundary) / counts
        variance = (_sum(sent**2, messages) + boundary**2) / counts - mean**2
        senders, receivers = messages.edge_index
        arriving = sent.index_select(0, senders)
        places = receivers[:, None, None].expand_as(arriving)
        highest = torch.maximum(sent, boundary).scatter_reduce(0, places, arriving, "amax")
        lowest = torch.minimum(sent, boundary).scatter_reduce(0, places, arriving, "amin")
        scale = counts.log() / counts.log().mean()
        summaries = mean, highest, lowest, variance.clamp(min=1e-6).sqrt()
        return [summary * factor for summary in summaries for factor in (1, scale, 1 / scale)]


class BellmanFord(nn.Module):
    def __init__(self, settings: NbfNetSettings) -> None:
        super().__init__()
        width, pna = settings.hidden, settings.aggregation == "pna"
        self.query = nn.Parameter(torch.randn(width))
        self.steps = nn.ModuleList(BellmanFordStep(width, pna) for _ in range(settings.layers))
        self.head = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 1), nn.Flatten(0)
        )

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        both_ways = np.concatenate([pairs, pairs[:, ::-1]])
        order = np.argsort(both_ways[:, 0], kind="stable")
        sources, targets = both_ways[order].T
        _, firsts = np.unique(sources, return_index=True)
        values = messages.graph.num_nodes * len(self.query)
        at_once = max(
            _VALUES_AT_ONCE * (1 if messages.device.type == "cpu" else _GPU_SCALE) // values, 1
        )
        read = partial(self._states_at, messages)
        if self.training and values * len(firsts) > _MOST_KEPT_VALUES:
            read = partial(checkpoint, read, use_reentrant=False)
        cuts = firsts[at_once::at_once]
        states = torch.cat([*map(read, np.split(sources, cuts), np.split(targets, cuts))])
        paths = (
            states.index_select(0, on_device(np.argsort(order), messages.device))
            .unflatten(0, (2, -1))
            .mean(0)
        )
        logits: Tensor = self.head(torch.cat([paths, self.query.expand_as(paths)], dim=1))
        return logits

    def _states_at(self, messages: MessageGraph, sources: Ints, targets: Ints) -> Tensor:
        """[pairs, width] the last state of each target, in the iteration from its source."""
        distinct, columns = np.unique(sources, return_inverse=True)
        is_source = np.arange(messages.graph.num_nodes)[:, None] == distinct
        states = boundary = on_device(is_source, messages.device)[:, :, None] * self.query
        for step in self.steps:
            states = step(states, boundary, messages)
        return states.flatten(0, 1).index_select(
            0, on_device(targets * len(distinct) + columns, messages.device)
        )


class NbfNet(NodeModel[NbfNetSettings]):
    pairs_per_decoding = 2**17  # the cost is that of their distinct ends

    def build_encoder(self, dimensions: int) -> nn.Module:
        self.details["node_input"] = "the links alone"
        return NoEncoder()

    def build_decoder(self) -> nn.Module:
        return BellmanFord(self.settings)


def _sum(sent: Tensor, messages: MessageGraph) -> Tensor:
    """Over each node's neighbours and itself."""
    return symmetric_product(messages.adjacency, sent.flatten(1)).view_as(sent) + sent
