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

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph
from lpcli.kernels.distances import detours
from lpcli.kernels.subgraph_features import PAIR_FEATURES
from lpcli.kernels.subgraphs import SubgraphExtractor, Subgraphs
from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureLinear, FeatureRows, NodeFeatures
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
from lpcli.models.subgraph.distant_pairs import SplitNetwork
from lpcli.models.subgraph.linear import Linear
from lpcli.models.subgraph.padding import pad_feature_entries, pad_feature_table, pad_subgraphs
from lpcli.models.subgraph.tokens import Tokens, make_tokens
from lpcli.models.subgraph.transformer import StructuralTransformer
from lpcli.models.transfer import CPU, on_device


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
    target_features: FeatureRows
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
        encoded = self.encode(batch.tokens.features)
        summaries: list[Tensor] = [self.transformer(encoded, each) for each in batch.tokens.groups]
        if len(summaries) == 1:  # as always with BST
            return summaries[0]
        return torch.cat(summaries).index_select(0, batch.tokens.restore_order)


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
        """Pack the subgraphs, the targets' features and the transformer's tokens into a batch.

        With `spd_scope=graph`, each pair's shortest-path distance in `subgraphs` is first
        overwritten by that in the whole graph.
        """
        settings = self.settings
        target_rows = (subgraphs.starts[:-1, None] + np.arange(2)).ravel()
        targets = subgraphs.nodes[target_rows].astype(np.int64)
        if settings.spd_scope == "graph":
            distances, _ = detours(*graph.adjacency, targets.reshape(-1, 2))
            subgraphs.pair_features[:, PAIR_FEATURES.index("spd")] = distances
        features = self.features_of(graph)
        gnn_features = features if settings.neighbour_features else None
        features_or_ones = features or _constant_features(graph.num_nodes)
        return SiegBatch(
            subgraphs=SubgraphBatch.from_subgraphs(subgraphs, self.sortpool_k, gnn_features, CPU),
            target_rows=on_device(target_rows, CPU),
            target_features=features_or_ones.rows(targets, CPU),
            tokens=make_tokens(subgraphs, features_or_ones, settings, CPU),
        )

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
        # No path joins a distant pair in its subgraph, and none does in the subgraph of its ends.
        ends_alone = SubgraphExtractor(*graph.adjacency, hops=0, cap=None, seed=0)

        def logits(pairs: Pairs, summaries: Tensor) -> Tensor:
            """Score pairs from their GNN summaries, and from any transformer on their ends."""
            if not pair_branches:
                return self.network.decode([summaries])
            batch = self._inputs(ends_alone(pairs), graph)
            if batch.tokens and self.settings.spd_scope == "subgraph":
                batch = batch._replace(tokens=batch.tokens.with_one_structure())
            return self.network.decode([summaries, pair_branches[0](batch)])

        return SplitNetwork(
            lambda subgraphs: gnn.rows(self._inputs(subgraphs, graph)), gnn.readout, logits
        )


@lru_cache(maxsize=1)
def _constant_features(num_nodes: int) -> NodeFeatures:
    """Make a single feature that is 1 for every node, for a graph that has no features."""
    return NodeFeatures(np.ones((num_nodes, 1), np.float32))
