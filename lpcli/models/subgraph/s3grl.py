"""S3GRL in its form PoS+ (Louis, Jacob and Salehi-Abari 2023).

Powers of a subgraph's diffusion matrix stand in for message passing. Only the rows of the two
targets and of their common neighbours are computed, and an MLP reads those.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array, issparse
from torch import Tensor, nn
from torch.nn.functional import batch_norm

from lpcli.arrays import Array, Floats, Ints
from lpcli.graph.graph import Graph
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.base import Training, Validate
from lpcli.models.dropout import Dropout
from lpcli.models.features import NodeFeatures
from lpcli.models.node.settings import WalkSettings
from lpcli.models.node.skip_gram import SkipGram
from lpcli.models.normalisation import NormalisingModel, normalised
from lpcli.models.sparse import TensorCsr, product
from lpcli.models.subgraph.declarations import S3grlSettings
from lpcli.models.subgraph.frame import SubgraphModel
from lpcli.models.transfer import on_device

_TARGET_LABEL = 1  # in DRNL
_COMMON_NEIGHBOUR_LABEL = 2
_NODE2VEC_KEY = "node2vec"  # the name of those vectors among the weights


class DiffusedBatch(NamedTuple):
    """The input of S3GRL's network for a batch of pairs.

    Attributes:
        rows: [kept, (powers + 1) * (1 + dimensions)] the diffused features of every pair's first
            target, then of every second target, and then of the common neighbours.
        pooling: [pairs, kept] sums or averages the rows of each pair's common neighbours.
    """

    rows: Tensor
    pooling: TensorCsr


def diffused_rows(
    subgraphs: Subgraphs, kept: Ints, features: NodeFeatures | None, powers: int
) -> Floats:
    """Diffuse the node features within each subgraph, and return the rows `kept` of every step.

    Those are rows of Y ‖ SY ‖ … ‖ S^powers Y. S is the diffusion matrix, and Y is a column that
    marks the targets, followed by the features if there are any.
    """
    diffusion = _diffusion_matrix(subgraphs)
    is_target = (subgraphs.labels == _TARGET_LABEL).astype(np.float32)[:, None]
    power_rows = eye_array(len(subgraphs.nodes), dtype=np.float32, format="csr")[kept]
    parts = []
    for power in range(powers + 1):
        if power > 0:
            power_rows = power_rows @ diffusion
        parts.append(power_rows @ is_target)
        if features is not None:
            # Columns become nodes of the whole graph, so that X is never copied per subgraph.
            entries = power_rows.data, subgraphs.nodes[power_rows.indices], power_rows.indptr
            diffused = csr_array(entries, (len(kept), features.matrix.shape[0])) @ features.matrix
            parts.append(diffused.toarray() if issparse(diffused) else diffused)
    return np.concatenate(parts, axis=1)


def _diffusion_matrix(subgraphs: Subgraphs) -> csr_array:
    """Make the block-diagonal matrix D^-½ A D^-½ of a batch of subgraphs, without self-loops."""
    size = len(subgraphs.nodes)
    degrees = np.diff(subgraphs.indptr) - 1  # each row starts with a self-loop
    scale = np.maximum(degrees, 1).astype(np.float32) ** -0.5
    values = np.repeat(scale, degrees + 1) * scale[subgraphs.indices]
    values[subgraphs.indptr[:-1]] = 0
    return csr_array((values, subgraphs.indices, subgraphs.indptr), (size, size))


class AnySizeBatchNorm(nn.BatchNorm1d):
    """Batch normalisation that also takes a batch of one row, by using the running statistics."""

    def forward(self, rows: Tensor) -> Tensor:
        """Batch-normalise [rows, width] input. A single row always uses the running statistics."""
        if len(rows) > 1:
            return super().forward(rows)
        return batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias)


class S3grlNetwork(nn.Module):
    """Scores a pair by an MLP over its targets' product and its pooled common neighbours."""

    def __init__(self, settings: S3grlSettings, dimensions: int) -> None:
        """Build the layer that encodes each diffused row, and the MLP that scores a pair.

        Args:
            dimensions: The width of the node features, or 0 if there are none.
        """
        super().__init__()
        hidden = settings.hidden
        self.encode = nn.Sequential(
            nn.Linear((settings.powers + 1) * (1 + dimensions), hidden),
            nn.ELU(),
            nn.BatchNorm1d(hidden),
            Dropout(settings.dropout),
        )
        self.decoder = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU())
        if settings.decoder_norm:
            self.decoder.append(AnySizeBatchNorm(hidden))
        self.decoder.append(Dropout(settings.dropout))
        self.decoder.append(nn.Linear(hidden, 1))

    def forward(self, batch: DiffusedBatch) -> Tensor:
        """Return a logit for each pair of the batch."""
        rows = self.encode(batch.rows)
        num_pairs = len(batch.pooling.indptr) - 1
        target_products = rows[:num_pairs] * rows[num_pairs : 2 * num_pairs]
        common_neighbours = product(batch.pooling, rows)
        logits: Tensor = self.decoder(torch.cat([target_products, common_neighbours], dim=1))
        return logits.squeeze(1)


class S3grl(NormalisingModel[S3grlSettings], SubgraphModel[S3grlSettings, DiffusedBatch]):
    """Scores a pair by an MLP over node features that are diffused in its enclosing subgraph.

    Attributes:
        vectors: Where the graph has no features, the node2vec vectors that stand in for them.
            They are trained first, and stored with the weights.
    """

    vectors: Floats | None = None

    def build_network(self) -> nn.Module:
        """Make the MLP over diffused rows, and record what the nodes' input is.

        Without features and with `node2vec_width` set, vectors of zeros stand in for the features
        until `fit` or `restore` replaces them.
        """
        if self.features is not None:
            self.details["node_input"] = "features"
        elif self.settings.node2vec_width:
            self.details["node_input"] = "node2vec vectors"
            shape = self.train.num_nodes, self.settings.node2vec_width
            self._use_vectors(np.zeros(shape, np.float32))
        else:
            self.details["node_input"] = "the target indicator alone"
        return S3grlNetwork(self.settings, self.features.dimensions if self.features else 0)

    @property
    def learns_node_vectors(self) -> bool:
        """Whether node2vec vectors of the training nodes stand in for missing features."""
        return self.vectors is not None

    def fit(self, validate: Validate) -> Training:
        """Train any node2vec vectors first and then the network, and return the joint history."""
        if self.vectors is None:
            return super().fit(validate)
        node2vec_training = self._fit_node2vec(validate)
        return node2vec_training.then(super().fit(validate))

    def weights(self) -> dict[str, Array]:
        """Return the network's weights as named arrays, with the node2vec vectors if it has any."""
        weights = super().weights()
        if self.vectors is not None:
            weights[_NODE2VEC_KEY] = self.vectors
        return weights

    def restore(self, weights: dict[str, Array]) -> None:
        """Load the network's weights and, if the model reads them, the stored node2vec vectors."""
        super().restore({name: array for name, array in weights.items() if name != _NODE2VEC_KEY})
        if self.vectors is not None:
            self._use_vectors(weights[_NODE2VEC_KEY])

    def count_parameters(self) -> int:
        """Count the network's parameters, and the entries of any node2vec vectors."""
        in_vectors = 0 if self.vectors is None else self.vectors.size
        return super().count_parameters() + in_vectors

    def network_inputs(self, subgraphs: Subgraphs, graph: Graph) -> DiffusedBatch:
        """Diffuse the features in each subgraph, for the rows of its targets and common neighbours.

        The batch also has the matrix that sums or averages each pair's common neighbours.
        """
        first_targets = subgraphs.starts[:-1]
        common = np.flatnonzero(subgraphs.labels == _COMMON_NEIGHBOUR_LABEL)
        kept = np.concatenate([first_targets, first_targets + 1, common])
        rows = diffused_rows(subgraphs, kept, self.features_of(graph), self.settings.powers)

        indptr = np.searchsorted(common, subgraphs.starts)
        columns = 2 * subgraphs.num_pairs + np.arange(len(common))
        if self.settings.pooling == "mean":
            num_common = np.diff(indptr)
            weights = 1 / np.repeat(num_common, num_common)
        else:
            weights = np.ones(len(common))
        return DiffusedBatch(
            on_device(rows, self.device, torch.float32),
            TensorCsr.from_arrays(indptr, columns, weights, self.device),
        )

    def _fit_node2vec(self, validate: Validate) -> Training:
        """Train node2vec vectors on the training graph, and make them the model's features."""
        walk_settings = WalkSettings.model_validate(
            {
                "epochs": self.settings.walk_epochs,
                "patience": self.settings.walk_epochs,
                "lr": 0.01,
                "hidden": self.settings.node2vec_width,
            }
        )
        skip_gram = SkipGram(walk_settings, self.train, self.context)
        training = skip_gram.fit(validate)
        self._use_vectors(normalised(skip_gram.weights()["vectors"], self.settings.feature_norm))
        return training

    def _use_vectors(self, vectors: Floats) -> None:
        """Have the network read these node2vec vectors as its node features."""
        self.vectors = vectors
        self.features = NodeFeatures(vectors)
