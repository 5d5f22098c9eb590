"""NBFNet (Zhu et al. 2021): a learned Bellman-Ford iteration from each end of a pair.

The iteration starts from the boundary condition: a learned query at the source, and 0 elsewhere.
The last state of the pair's other end then stands for the paths between the two.

Only the states that can change a pair's score are computed. `kernels.path_states` finds them, and
explains the table in which they are kept.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph
from lpcli.kernels.path_states import PathNodes, find_path_nodes, has_state, layer_senders
from lpcli.models.node.decoders import NoEncoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph, entry_rows
from lpcli.models.pairwise.declarations import NbfNetSettings
from lpcli.models.rows import take_rows
from lpcli.models.sparse import TensorCsr, constant_product, product
from lpcli.models.transfer import on_device

_VALUES_AT_ONCE = 2**20  # of a layer's states, so that they stay in a CPU's cache
_GPU_SCALE = 32
_FEWEST_STATES_PER_NODE = 2  # of a block, since each block computes the background states again
_MOST_KEPT_VALUES = 2**23  # beyond, the backward pass computes the states again
PNA_SUMMARIES = 12  # four statistics under three scalings


class LayerMessages:
    """The messages from the states of one layer to those of the next, for a block of sources."""

    def __init__(self, messages: MessageGraph, paths: PathNodes, layer: int) -> None:
        """Find the senders of each state of `layer`, which counts from 1."""
        self._device = messages.device
        self._degrees = messages.degrees
        self._row_starts, self._senders = layer_senders(messages.graph.adjacency, paths, layer)
        self._ones = np.ones(len(self._senders), np.float32)
        self._matrix = TensorCsr.from_arrays(
            self._row_starts, self._senders, self._ones, self._device
        )

    def earlier_states(self, states: Tensor) -> Tensor:
        """Look up, for each new state, the state that its node had in the layer before."""
        own_rows = self._senders[self._row_starts[:-1]]
        return take_rows(states, on_device(own_rows, self._device, torch.int64))

    def sums(self, sent: Tensor) -> Tensor:
        """Sum the messages that each new state gets from its own node and from the neighbours."""
        if not sent.requires_grad:
            return product(self._matrix, sent)
        shape = len(self._row_starts) - 1, len(sent)
        by_sender = csr_array((self._ones, self._senders, self._row_starts), shape).tocsc()
        transpose = TensorCsr.from_arrays(
            by_sender.indptr, by_sender.indices, by_sender.data, self._device
        )
        return constant_product(self._matrix, transpose, sent)

    def pna_summaries(self, sent: Tensor, boundary: Tensor) -> list[Tensor]:
        """Summarise each new state's messages and its boundary condition, as PNA does."""
        total = self.sums(sent) + boundary
        squares = self.sums(sent**2) + boundary**2

        num_messages = np.diff(self._row_starts)
        arriving = take_rows(sent, self._matrix.indices)
        receivers = on_device(entry_rows(num_messages), self._device)
        places = receivers[:, None].expand_as(arriving)
        highest = boundary.scatter_reduce(0, places, arriving, "amax")
        lowest = boundary.scatter_reduce(0, places, arriving, "amin")

        counts = on_device(num_messages[:, None] + 1, self._device, torch.float32)
        return scaled_summaries(total, squares, highest, lowest, counts, self._degrees + 2)


def scaled_summaries(
    total: Tensor,
    squares: Tensor,
    highest: Tensor,
    lowest: Tensor,
    counts: Tensor,
    counts_by_node: Tensor,
) -> list[Tensor]:
    """Give the mean, maximum, minimum and deviation of messages, each under PNA's three scalings.

    Args:
        counts: How many messages each row of the sums and of the extremes covers.
        counts_by_node: How many each node of the graph gets. The scalings are relative to these.
    """
    mean = total / counts
    variance = squares / counts - mean**2
    deviation = variance.clamp(min=1e-6).sqrt()
    scale = counts.log() / counts_by_node.log().mean()
    factors = 1, scale, 1 / scale.clamp(min=1e-2)
    return [
        summary * factor for summary in (mean, highest, lowest, deviation) for factor in factors
    ]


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

    def forward(self, states: Tensor, boundary: Tensor, messages: LayerMessages) -> Tensor:
        """Compute a layer's [states, width] table from the table of the layer before.

        Args:
            boundary: The boundary condition of each new state.
        """
        sent = states * self.relation
        if self.pna:
            summaries = messages.pna_summaries(sent, boundary)
        else:
            summaries = [messages.sums(sent) + boundary]
        earlier = messages.earlier_states(states)
        updated: Tensor = self.norm(self.combine(torch.cat([earlier, *summaries], dim=1)))
        return updated.relu() + earlier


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
        blocks: list[Tensor] = []
        num_values = 0
        for block_pairs, paths in self._blocks(messages.graph, pairs[order], messages.device):
            iterate = partial(self._last_states, messages, block_pairs, paths)
            num_values += (messages.graph.num_nodes + len(paths.nodes)) * len(self.query)
            if self.training and blocks and num_values > _MOST_KEPT_VALUES:
                iterate = partial(checkpoint, iterate, use_reentrant=False)
            blocks.append(iterate())
        return torch.cat(blocks).index_select(0, on_device(np.argsort(order), messages.device))

    def _blocks(
        self, graph: Graph, pairs: Pairs, device: torch.device
    ) -> Iterator[tuple[Pairs, PathNodes]]:
        """Cut pairs that are sorted by source into blocks, each with the nodes on its paths."""
        num_values = _VALUES_AT_ONCE if device.type == "cpu" else _VALUES_AT_ONCE * _GPU_SCALE
        num_states = max(num_values // len(self.query), _FEWEST_STATES_PER_NODE * graph.num_nodes)
        while len(pairs):
            paths = find_path_nodes(graph.adjacency, pairs, len(self.steps), num_states)
            num_pairs = len(paths.target_entries)
            yield pairs[:num_pairs], paths
            pairs = pairs[num_pairs:]

    def _last_states(self, messages: MessageGraph, pairs: Pairs, paths: PathNodes) -> Tensor:
        """Iterate from each source, and return its targets' last states, as [pairs, width]."""
        states = self._boundary(messages, paths, layer=0)
        for layer, step in enumerate(self.steps, start=1):
            boundary = self._boundary(messages, paths, layer)
            states = step(states, boundary, LayerMessages(messages, paths, layer))

        rows = pairs[:, 1].astype(np.int64)  # of the background, for targets that are too far away
        is_reached = paths.target_entries >= 0
        entries_in_table = np.flatnonzero(has_state(paths, len(self.steps)))
        positions = entries_in_table.searchsorted(paths.target_entries[is_reached])
        rows[is_reached] = messages.graph.num_nodes + positions
        return take_rows(states, on_device(rows, messages.device))

    def _boundary(self, messages: MessageGraph, paths: PathNodes, layer: int) -> Tensor:
        """Give the boundary condition of a layer's states: the query at a source, and else 0."""
        in_background = np.zeros(messages.graph.num_nodes, bool)
        is_source = np.append(in_background, paths.first_layers[has_state(paths, layer)] == 0)
        return on_device(is_source, messages.device)[:, None] * self.query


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
