"""What the node features say by themselves. No link enters it, so all folds of a graph share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csr_array, diags_array

from lpcli.arrays import Floats, Pairs, chunks
from lpcli.features.decomposition import leading_subspace, principal_axes
from lpcli.features.node_vectors import affordable_width, sparse_unit_rows, unit_rows
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Features
from lpcli.kernels.vectors import pair_dots, sparse_pair_dots

_COMPONENTS = 384
_POWER_STEPS = 3
_MOST_NODES_FOR_EXACT = 10_000
_LOOK_ALIKES = 8
_MOST_NODES_FOR_LOOK_ALIKES = 50_000  # finding them compares every two nodes
_SIMILARITIES_AT_ONCE = 2**24
_WORDS_BELOW = 0.25  # the share of non-zeros under which non-negative features count as words


@dataclass(frozen=True, eq=False)
class Content:
    """The node features, weighted and reduced to their principal components.

    Attributes:
        components: [nodes, width] with the leading component first.
        directions: [nodes, width] the components' unit rows, centred and scaled to length 1 again.
        non_zeros: [nodes] how many of each node's features are not 0.
        unit_vectors: The rows whose dot products are the nodes' cosines. They are the weighted
            features if those are sparse and the graph is small, and otherwise the components.
    """

    components: Floats
    directions: Floats
    non_zeros: Floats
    unit_vectors: Any

    @classmethod
    def from_features(cls, features: Features, random: RandomState) -> "Content":
        """Weight [nodes, dimensions] features, and reduce them by a randomised SVD."""
        weighted = _weighted(features)
        components = _principal_components(weighted, random)
        unit_components = unit_rows(components)
        directions = unit_rows(unit_components - unit_components.mean(axis=0))
        non_zeros = np.asarray((features != 0).sum(axis=1), np.float32)
        if isinstance(weighted, np.ndarray) or len(components) > _MOST_NODES_FOR_EXACT:
            return cls(components, directions, non_zeros, unit_components)
        return cls(components, directions, non_zeros, unit_features(weighted))

    @cached_property
    def look_alikes(self) -> csr_array:
        """[nodes, nodes] each node's cosines with its few most similar nodes, but never below 0.

        Ask `is_small_enough_for_look_alikes` first.
        """
        return _nearest_by_cosine(unit_rows(self.components))

    def cosines(self, pairs: Pairs) -> Floats:
        """Compute the cosine between the features of each pair's two ends."""
        return row_dots(self.unit_vectors, pairs)


def is_small_enough_for_look_alikes(num_nodes: int) -> bool:
    """Say whether comparing the features of every two nodes is affordable."""
    return num_nodes <= _MOST_NODES_FOR_LOOK_ALIKES


def unit_features(features: Features) -> Any:
    """Scale each row to the length 1. Sparse features stay sparse, and get sorted rows."""
    if isinstance(features, np.ndarray):
        return unit_rows(features)
    unit = csr_array(sparse_unit_rows(features), dtype=np.float32)
    unit.sort_indices()
    return unit


def row_dots(features: Features, pairs: Pairs) -> Floats:
    """Compute the dot product of the two ends' rows for each pair.

    The rows must be float32 and, if they are sparse, sorted.
    """
    if isinstance(features, np.ndarray):
        return pair_dots(features, features, pairs)
    return sparse_pair_dots(Csr.from_scipy(features), features.shape[1], pairs)


def _weighted(features: Features) -> Any:
    """Weight features that look like word counts by TF-IDF, and standardise any others."""
    if not isinstance(features, np.ndarray):  # encoded text, which has its weights already
        return features
    document_counts = np.count_nonzero(features, axis=0)
    if features.min() < 0 or document_counts.sum() >= _WORDS_BELOW * features.size:
        return (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-6)
    rarity = np.log((1 + len(features)) / (1 + document_counts))
    words = csr_array(features) @ diags_array(rarity)
    return sparse_unit_rows(words).astype(np.float32)


def _principal_components(features: Features, random: RandomState) -> Floats:
    """Project each node's features onto their leading singular vectors: [nodes, width]."""
    num_nodes, num_features = features.shape
    width = min(affordable_width(_COMPONENTS, num_nodes), num_nodes, num_features)
    start = random.randn(num_features, width).astype(np.float32)
    projected = features @ leading_subspace(features, features.T, start, _POWER_STEPS)
    rotation, _ = principal_axes(projected)
    return np.asarray(projected @ rotation)


def _nearest_by_cosine(unit_vectors: Floats) -> csr_array:
    """Make the sparse matrix of each row's cosines with its nearest other rows, clipped at 0."""
    num_nodes = len(unit_vectors)
    count = min(_LOOK_ALIKES, num_nodes - 1)
    nearest = np.empty((num_nodes, count), np.int32)
    cosines = np.empty((num_nodes, count), np.float32)
    for nodes in chunks(np.arange(num_nodes), max(_SIMILARITIES_AT_ONCE // num_nodes, 1)):
        block = unit_vectors[nodes] @ unit_vectors.T
        rows = np.arange(len(nodes))
        block[rows, nodes] = -np.inf
        for rank in range(count):  # for so few, faster than a partition
            best = block.argmax(axis=1)
            nearest[nodes, rank] = best
            cosines[nodes, rank] = block[rows, best]
            block[rows, best] = -np.inf
    indptr = np.arange(num_nodes + 1) * count
    weights = np.maximum(cosines, 0).ravel()
    return csr_array((weights, nearest.ravel(), indptr), (num_nodes, num_nodes))
