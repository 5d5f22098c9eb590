"""LPFormer (Shomer et al. 2024): a pair attends to the nodes that are close to both of its ends.

Closeness is personalised PageRank. The network is PyG's, but sparse products find the nodes.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch_geometric.nn.models import LPFormer

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.graph.graph import Graph
from lpcli.kernels.proximity import pagerank_rows
from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import pair_products
from lpcli.models.pairwise.declarations import LpFormerSettings
from lpcli.models.transfer import on_device


class AttendedNodes(NamedTuple):
    """The nodes of one kind, such as common neighbours, that the pairs of a batch attend to.

    Attributes:
        places: [2, entries] the position of a pair in the batch, and a node that it attends to.
        pageranks: [2, entries] that node's personalised PageRank from each end of the pair.
    """

    places: Ints
    pageranks: Floats

    def keep(self, mask: Array) -> "AttendedNodes":
        """Keep the entries that an [entries] mask marks."""
        return AttendedNodes(self.places[:, mask], self.pageranks[:, mask])


def attended_nodes(graph: Graph, pairs: Pairs, settings: LpFormerSettings) -> list[AttendedNodes]:
    """Find the three kinds of node that each pair attends to.

    Returns:
        The common neighbours, the near nodes, which are linked to one end, and the far nodes,
        which are linked to neither. The last two must reach a PageRank threshold from both ends.
    """
    distinct_ends, end_rows = np.unique(pairs, return_inverse=True)
    end_rows = end_rows.reshape(-1, 2)
    common_places = _shared_columns(graph.outgoing.to_scipy(), pairs)
    lowest_threshold = min(settings.near_threshold, settings.far_threshold)
    # No node's PageRank reaches a threshold of 1, which leaves only the common neighbours.
    is_needed = np.full(len(distinct_ends), lowest_threshold < 1)
    is_needed[end_rows[common_places[0]]] = True
    pageranks = _pageranks_from(graph, distinct_ends, is_needed, settings.tolerance)

    def with_pageranks(places: Ints) -> AttendedNodes:
        """Look up, for [2, entries] pairs and nodes, each node's PageRank from both ends."""
        if not places.size:
            return AttendedNodes(places, np.zeros((2, 0), np.float32))
        pair_places, nodes = places
        from_each_end = [pageranks[rows, nodes] for rows in end_rows[pair_places].T]
        return AttendedNodes(places, np.array(from_each_end))

    common = with_pageranks(common_places)
    close = with_pageranks(_shared_columns(pageranks >= lowest_threshold, end_rows))

    pair_places, nodes = close.places
    first, second = pairs[pair_places].T
    linked_to_first = graph.has_links(np.column_stack([first, nodes]))
    linked_to_second = graph.has_links(np.column_stack([second, nodes]))
    is_an_end = (nodes == first) | (nodes == second)
    lower_pagerank = np.where(is_an_end, 0, close.pageranks.min(axis=0))
    is_near = (linked_to_first != linked_to_second) & (lower_pagerank >= settings.near_threshold)
    is_far = ~linked_to_first & ~linked_to_second & (lower_pagerank >= settings.far_threshold)
    return [common, close.keep(is_near), close.keep(is_far)]


def _pageranks_from(graph: Graph, nodes: Ints, is_needed: Array, tolerance: float) -> csr_array:
    """Make a row of personalised PageRanks for each of some nodes, empty unless it is needed."""
    needed_indptr, indices, values = pagerank_rows(*graph.adjacency, nodes[is_needed], tolerance)
    row_sizes = np.zeros(len(nodes), np.int64)
    row_sizes[is_needed] = np.diff(needed_indptr)
    indptr = np.append(0, np.cumsum(row_sizes))
    return csr_array((values, indices, indptr), (len(nodes), graph.num_nodes))


def _shared_columns(matrix: csr_array, row_pairs: Ints) -> Ints:
    """Find the columns in which both rows of each of [pairs, 2] rows are non-zero.

    Returns:
        [2, entries] the position of a pair, and one such column.
    """
    in_both = matrix[row_pairs[:, 0]].multiply(matrix[row_pairs[:, 1]])
    return np.array(in_both.nonzero())


class _PygNetwork(LPFormer):  # type: ignore[misc]
    """PyG's LPFormer, changed to take the attended nodes as given instead of searching for them."""

    def compute_node_mask(
        self, batch: Tensor, attended: list[AttendedNodes], _: None
    ) -> list[tuple[Tensor, ...]]:
        """Put each kind of attended node on the device. In training, drop some at random.

        Returns:
            For each kind, the places and the PageRanks from the first and from the second end.
        """
        kinds: list[tuple[Tensor, ...]] = []
        for nodes in attended:
            if self.training:
                is_kept = torch.rand(nodes.places.shape[1]) >= self.trans_drop
                nodes = nodes.keep(is_kept.numpy())
            places = on_device(nodes.places, batch.device, torch.int64)
            from_first, from_second = on_device(nodes.pageranks, batch.device)
            kinds.append((places, from_first, from_second))
        return kinds


class LpFormerEncoder(nn.Module):
    """Encodes the nodes by a linear layer and PyG's GCN. It holds all of LPFormer's parameters."""

    def __init__(self, dimensions: int, dropout: float, settings: LpFormerSettings) -> None:
        """Build a linear layer on the features, and PyG's LPFormer with one attention layer.

        Args:
            dimensions: The width of the nodes' input.
            dropout: The dropout on the raw features.
        """
        super().__init__()
        width = settings.hidden
        thresholds = [0, settings.near_threshold, settings.far_threshold]
        # A layer of lpcli's own comes first, which keeps bags of words sparse.
        self.embed = FeatureLinear(dimensions, width, dropout, bias=False)
        self.network = _PygNetwork(
            in_channels=width,
            hidden_channels=width,
            num_gnn_layers=settings.layers,
            gnn_dropout=settings.dropout,
            num_transformer_layers=1,
            num_heads=1,
            transformer_dropout=settings.dropout,
            ppr_thresholds=thresholds,
        )

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Map [nodes, dimensions] features to [nodes, hidden] vectors."""
        vectors: Tensor = self.network.propagate(self.embed(nodes), messages.edge_index)
        return vectors


class LpFormerDecoder(nn.Module):
    """Scores a pair from its ends' product and from attention over the nodes close to both.

    It uses the encoder's network, and so has no parameters of its own.
    """

    def __init__(self, network: _PygNetwork, settings: LpFormerSettings) -> None:
        """Borrow the encoder's network, without registering its weights a second time."""
        super().__init__()
        self._borrowed = (network,)  # in a tuple, or torch would store its weights a second time
        self.settings = settings

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Return a logit for each pair."""
        [network] = self._borrowed
        attended = attended_nodes(messages.graph, pairs, self.settings)
        batch = on_device(pairs.T.copy(), vectors.device)
        pairwise = network.calc_pairwise(batch, vectors, attended, None)
        elementwise = network.elementwise_lin(pair_products(vectors, pairs))
        parts = [elementwise.view(len(pairs), -1), pairwise.view(len(pairs), -1)]
        logits: Tensor = network.score_func(torch.cat(parts, dim=1))
        return logits


class LpFormer(NodeModel[LpFormerSettings]):
    """Scores a pair by attention over the nodes that personalised PageRank picks for it."""

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the GCN encoder, which also holds the attention layers that the decoder uses."""
        dropout = self.feature_dropout(self.settings.feature_dropout)
        self._encoder = LpFormerEncoder(dimensions, dropout, self.settings)
        return self._encoder

    def build_decoder(self) -> nn.Module:
        """Make the attention decoder on the network of the encoder, which must be built first."""
        return LpFormerDecoder(self._encoder.network, self.settings)
