"""SIEG (Shi et al. 2024): a GNN for the structure around a pair, and a transformer for the pair.

Figure 2 of the paper shows the whole. Its equations are computed in these places:

    Eq. 1       the graph convolution              dgcnn.SubgraphConvolutions
    Eq. 2       the DRNL labels                    with the subgraphs, in lpcli.kernels
    Eq. 3, 4    Jaccard and Adamic-Adar            likewise; tokens.table_rows indexes by them
    Eq. 5-11    attention that structure steers    transformer.TransformerBlock
    Eq. 12      the decoder                        SiegNetwork

docs/models.md lists the departures from the paper and from its authors' code.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Ints
from lpcli.graph.graph import Graph
from lpcli.kernels.distances import detours
from lpcli.kernels.subgraph_features import PAIR_FEATURES
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.dropout import Dropout
from lpcli.models.features import BatchRows, FeatureLinear, NodeFeatures
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.subgraph.batch import SubgraphBatch
from lpcli.models.subgraph.declarations import SiegSettings
from lpcli.models.subgraph.dgcnn import (
    READOUT_WIDTH,
    Dgcnn,
    Readout,
    SubgraphConvolutions,
    sort_pool,
)
from lpcli.models.subgraph.dgcnn_model import DgcnnModel
from lpcli.models.subgraph.linear import Linear
from lpcli.models.subgraph.padding import pad_feature_entries, pad_feature_table, pad_subgraphs
from lpcli.models.subgraph.split_network import SplitNetwork
from lpcli.models.subgraph.tokens import Tokens, make_tokens
from lpcli.models.subgraph.transformer import StructuralTransformer
from lpcli.models.transfer import CPU, in_one_piece, on_device


class SiegBatch(NamedTuple):
    """The input of SIEG's network for a batch of pairs.

    Attributes:
        subgraphs: The enclosing subgraphs, for the GNN.
        target_rows: [2 * pairs] the rows of the targets in `subgraphs`, as u, v, u, v and so on.
        target_features: [2 * pairs, dimensions] their node features.
        tokens: The transformer's input, if the network has a transformer.
    """

    subgraphs: SubgraphBatch
    target_rows: Tensor
    target_features: BatchRows
    tokens: Tokens | None


class NeighbourhoodBranch(nn.Module):
    """SIEG's GNN, which summarises a subgraph without the features of the targets' neighbours.

    The convolutions (Eq. 1) read the DRNL labels (Eq. 2) alone. As the text after Eq. 2 has it, the
    targets' features pass through a layer of their own, and join their rows just before SortPool.
    The paper calls this "SIEG w/o NF".
    """

    def __init__(self, settings: SiegSettings, dimensions: int, dropout: float, k: int) -> None:
        """Build the convolutions over DRNL labels, the targets' feature layer, and the readout.

        One more linear layer fuses the convolutions' output with the targets' encoded features.

        Args:
            dimensions: The width of the targets' features.
            dropout: The dropout on those features.
            k: How many rows SortPool keeps of each subgraph.
        """
        super().__init__()
        self.convolutions = SubgraphConvolutions(settings, feature_dimensions=None)
        width = self.convolutions.width
        self.encode = FeatureLinear(dimensions, settings.hidden, dropout)
        self.fuse = Linear(width + settings.hidden, width)
        self.readout = Readout(width, k)

    def forward(self, batch: SiegBatch) -> Tensor:
        """Return each subgraph's summary, h^GNN of Eq. 12, as [pairs, READOUT_WIDTH]."""
        # The sort needs only the last fused channel; the others are computed for kept rows alone.
        kept = sort_pool(*self._rows_before_fusing(batch), batch.subgraphs)
        summary: Tensor = self.readout(self.fuse(kept).relu_(), batch.subgraphs)
        return summary

    def rows(self, batch: SiegBatch) -> tuple[Tensor, Tensor]:
        """Give all the fused [rows, width] that SortPool chooses from, and their [rows] keys."""
        rows, keys = self._rows_before_fusing(batch)
        return self.fuse(rows).relu_(), keys

    def _rows_before_fusing(self, batch: SiegBatch) -> tuple[Tensor, Tensor]:
        """Join the convolutions' outputs with the targets' features, and give each row's key."""
        subgraphs = batch.subgraphs
        targets = self.encode(batch.target_features).relu()
        encoded = targets.new_zeros(len(subgraphs.labels), targets.shape[1])  # 0 for a neighbour
        encoded = encoded.index_add_(0, batch.target_rows, targets)
        rows = torch.cat([*self.convolutions(subgraphs), encoded], dim=1)
        with torch.no_grad():
            keys = torch.addmv(self.fuse.bias[-1], rows, self.fuse.weight[-1]).relu_()
        return rows, keys


class NeighbourFeaturesBranch(nn.Module):
    """The GNN of "SIEG w/ NF", through which every node's features pass, as they do in SEAL."""

    def __init__(self, settings: SiegSettings, dimensions: int | None, k: int) -> None:
        """Build a DGCNN that reads the DRNL label and the features of every node of a subgraph.

        Args:
            dimensions: The width of the node features, or None if there are none.
            k: How many rows SortPool keeps of each subgraph.
        """
        super().__init__()
        self.dgcnn = Dgcnn(settings, dimensions, k)

    def forward(self, batch: SiegBatch) -> Tensor:
        """Return each subgraph's summary, h^GNN of Eq. 12, as [pairs, READOUT_WIDTH]."""
        summary: Tensor = self.dgcnn(batch.subgraphs)
        return summary

    def rows(self, batch: SiegBatch) -> tuple[Tensor, Tensor]:
        """Give the [rows, width] that SortPool chooses from, and their [rows] keys."""
        return self.dgcnn.rows(batch.subgraphs)

    @property
    def readout(self) -> Readout:
        """The readout of its DGCNN."""
        return self.dgcnn.readout


class PairBranch(nn.Module):
    """SIEG's pairwise branch: a linear layer on the tokens' features, and then the transformer."""

    def __init__(self, settings: SiegSettings, dimensions: int, dropout: float) -> None:
        """Build the linear layer that embeds the tokens' features, and the structural transformer.

        Args:
            dimensions: The width of the node features.
            dropout: The dropout on those features.
        """
        super().__init__()
        self.encode = FeatureLinear(dimensions, settings.transformer_hidden, dropout)
        self.transformer = StructuralTransformer(settings)

    def forward(self, batch: SiegBatch) -> Tensor:
        """Return each pair's summary, h^BST of Eq. 12, as [pairs, transformer_hidden]."""
        assert batch.tokens is not None
        return self.summarise(batch.tokens)

    def summarise(self, tokens: Tokens) -> Tensor:
        """Embed the tokens' features, and run the transformer on each group of subgraphs."""
        encoded = self.encode(tokens.features)
        summaries: list[Tensor] = [self.transformer(encoded, each) for each in tokens.groups]
        if len(summaries) == 1:  # as always with BST
            return summaries[0]
        return torch.cat(summaries).index_select(0, tokens.restore_order)


class SiegNetwork(nn.Module):
    """Scores a pair by an MLP over the joined summaries of its GNN and its transformer (Eq. 12).

    The settings can leave out either branch, as the ablations of the paper's Table 5 do.
    """

    def __init__(self, settings: SiegSettings, feature_dimensions: int | None, k: int) -> None:
        """Build the GNN and transformer branches that the settings ask for, and the decoder.

        Args:
            feature_dimensions: The width of the node features, or None if there are none.
            k: How many rows SortPool keeps of each subgraph.
        """
        super().__init__()
        # Without features the targets get the constant 1, which dropout must leave alone.
        dimensions = feature_dimensions or 1
        dropout = settings.feature_dropout if feature_dimensions else 0.0
        self.branches = nn.ModuleList()
        self.decoder = nn.Sequential()
        widths = []
        if settings.gnn:
            if settings.neighbour_features:
                self.branches.append(NeighbourFeaturesBranch(settings, feature_dimensions, k))
            else:
                self.branches.append(NeighbourhoodBranch(settings, dimensions, dropout, k))
            widths.append(READOUT_WIDTH)
        if settings.transformer != "none":
            self.branches.append(PairBranch(settings, dimensions, dropout))
            widths.append(settings.transformer_hidden)
            # Unlike the GNN's summary, the transformer's has met no ReLU yet.
            self.decoder.append(Linear(sum(widths), widths[0]))
            self.decoder.append(nn.ReLU())
        self.decoder.append(Dropout(settings.dropout))
        self.decoder.append(Linear(widths[0], 1))

    def forward(self, batch: SiegBatch) -> Tensor:
        """Return a logit for each pair: MLP(h^GNN ‖ h^BST), which is Eq. 12."""
        return self.decode([branch(batch) for branch in self.branches])

    def decode(self, summaries: list[Tensor]) -> Tensor:
        """Map the branches' summaries of some pairs to their logits."""
        logits: Tensor = self.decoder(torch.cat(summaries, dim=1))
        return logits.squeeze(1)


class Sieg(NormalisingModel[SiegSettings], DgcnnModel[SiegSettings, SiegBatch]):
    """Scores a pair by a GNN on its enclosing subgraph, and a transformer on its two targets."""

    network: SiegNetwork

    def build_network(self) -> SiegNetwork:
        """Make SIEG's branches and decoder, and record whether they read features or a constant."""
        self.details["node_input"] = "a constant" if self.features is None else "features"
        dimensions = None if self.features is None else self.features.dimensions
        return SiegNetwork(self.settings, dimensions, self.sortpool_k)

    def make_batch(self, subgraphs: Subgraphs, graph: Graph) -> SiegBatch:
        """Pack the subgraphs, the targets' features and the transformer's tokens into a batch."""
        return self._gnn_batch(subgraphs, graph)._replace(tokens=self._tokens(subgraphs, graph))

    def _gnn_batch(self, subgraphs: Subgraphs, graph: Graph) -> SiegBatch:
        """Make a batch that has the subgraphs and the targets' features, but no tokens."""
        target_rows = _target_rows(subgraphs)
        targets = subgraphs.nodes[target_rows].astype(np.int64)
        gnn_features = self.features_of(graph) if self.settings.neighbour_features else None
        return SiegBatch(
            subgraphs=SubgraphBatch.from_subgraphs(subgraphs, self.sortpool_k, gnn_features, CPU),
            target_rows=on_device(target_rows, CPU),
            target_features=self._features_or_ones(graph).rows(targets, CPU),
            tokens=None,
        )

    def _tokens(self, subgraphs: Subgraphs, graph: Graph) -> Tokens | None:
        """Make the transformer's input, or give None if the network has no transformer.

        With `spd_scope=graph`, each pair's shortest-path distance in `subgraphs` is first
        overwritten by that in the whole graph.
        """
        if self.settings.spd_scope == "graph":
            targets = subgraphs.nodes[_target_rows(subgraphs)].astype(np.int64)
            distances, _ = detours(*graph.adjacency, targets.reshape(-1, 2))
            subgraphs.pair_features[:, PAIR_FEATURES.index("spd")] = distances
        return make_tokens(subgraphs, self._features_or_ones(graph), self.settings, CPU)

    def _features_or_ones(self, graph: Graph) -> NodeFeatures:
        """Give the features of a graph's nodes, or a constant if the model reads none."""
        return self.features_of(graph) or _constant_features(graph.num_nodes)

    def pad_batch(self, batch: SiegBatch) -> SiegBatch:
        """Pad the subgraphs, the targets' features and the features of BST's tokens."""
        tokens = batch.tokens
        if tokens is not None:
            tokens = tokens._replace(features=pad_feature_table(tokens.features))
        return batch._replace(
            subgraphs=pad_subgraphs(batch.subgraphs),
            target_features=pad_feature_entries(batch.target_features),
            tokens=tokens,
        )

    @property
    def records_steps(self) -> bool:
        """Whether steps are recorded. FCT's are not, since its groups of tokens differ in each."""
        return super().records_steps and self.settings.transformer != "fct"

    def split_network(self, graph: Graph) -> SplitNetwork | None:
        """Take the network apart at SortPool, unless it has no GNN or all nodes are tokens."""
        gnn, *pair_branches = self.network.branches
        if not isinstance(gnn, NeighbourhoodBranch | NeighbourFeaturesBranch):
            return None
        if self.settings.transformer == "fct":
            return None

        def rows(subgraphs: Subgraphs) -> tuple[Tensor, Tensor]:
            """Run the GNN as far as SortPool."""
            return gnn.rows(in_one_piece(self._gnn_batch(subgraphs, graph), self.device))

        def logits(subgraphs: Subgraphs, summaries: Tensor) -> Tensor:
            """Score pairs from their GNN summaries, and from any transformer on their ends."""
            if not pair_branches:
                return self.network.decode([summaries])
            tokens = self._tokens(subgraphs, graph)
            assert tokens is not None
            if (subgraphs.pair_features == subgraphs.pair_features[0]).all():
                tokens = tokens.with_one_structure()
            [pair_branch] = pair_branches
            assert isinstance(pair_branch, PairBranch)
            from_transformer = pair_branch.summarise(in_one_piece(tokens, self.device))
            return self.network.decode([summaries, from_transformer])

        reads_neighbour_features = self.settings.neighbour_features and self.features is not None
        return SplitNetwork(rows, gnn.readout, logits, reads_neighbour_features)


def _target_rows(subgraphs: Subgraphs) -> Ints:
    """List the rows of the targets of some subgraphs, as u, v, u, v and so on."""
    rows: Ints = (subgraphs.starts[:-1, None] + np.arange(2)).ravel()
    return rows


@lru_cache(maxsize=1)
def _constant_features(num_nodes: int) -> NodeFeatures:
    """Make a single feature that is 1 for every node, for a graph that has no features."""
    return NodeFeatures(np.ones((num_nodes, 1), np.float32))
