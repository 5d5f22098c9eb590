"""SEAL (Zhang and Chen 2018), and NGNN (Song et al. 2021), which deepens its GCN layers."""

from torch import nn

from lpcli.graph.graph import Graph
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.dropout import Dropout
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.subgraph.batch import SubgraphBatch
from lpcli.models.subgraph.declarations import DgcnnSettings
from lpcli.models.subgraph.dgcnn import READOUT_WIDTH, Dgcnn
from lpcli.models.subgraph.dgcnn_model import DgcnnModel
from lpcli.models.subgraph.padding import pad_subgraphs
from lpcli.models.subgraph.split_network import SplitNetwork
from lpcli.models.transfer import CPU


class Seal(NormalisingModel[DgcnnSettings], DgcnnModel[DgcnnSettings, SubgraphBatch]):
    """Scores a pair by DGCNN on its enclosing subgraph, whose nodes carry labels and features."""

    network: nn.Sequential

    def build_network(self) -> nn.Sequential:
        """Make a DGCNN over DRNL labels and any features, then dropout and a map to one logit."""
        self.details["node_input"] = "DRNL labels alone" if self.features is None else "features"
        dimensions = None if self.features is None else self.features.dimensions
        return nn.Sequential(
            Dgcnn(self.settings, dimensions, self.sortpool_k),
            Dropout(self.settings.dropout),
            nn.Linear(READOUT_WIDTH, 1),
            nn.Flatten(0),
        )

    def make_batch(self, subgraphs: Subgraphs, graph: Graph) -> SubgraphBatch:
        """Pack the subgraphs and any node features into a batch for DGCNN."""
        features = self.features_of(graph)
        return SubgraphBatch.from_subgraphs(subgraphs, self.sortpool_k, features, CPU)

    def pad_batch(self, batch: SubgraphBatch) -> SubgraphBatch:
        """Pad the subgraphs, which are all of the batch."""
        return pad_subgraphs(batch)

    def split_network(self, graph: Graph) -> SplitNetwork:
        """Take the network apart at SortPool. Nothing after the DGCNN reads the pair."""
        dgcnn = self.network[0]
        assert isinstance(dgcnn, Dgcnn)
        return SplitNetwork(
            rows=lambda subgraphs: dgcnn.rows(self.network_inputs(subgraphs, graph)),
            readout=dgcnn.readout,
            logits=lambda subgraphs, summaries: self.network[1:](summaries),
            reads_neighbour_features=self.features is not None,
        )
