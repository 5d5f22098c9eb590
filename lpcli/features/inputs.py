"""What the feature groups read of one graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from lpcli.arrays import Floats, Pairs
from lpcli.features.content import Content
from lpcli.features.low_rank import LowRank
from lpcli.features.node_vectors import symmetrically_normalised, unit_rows
from lpcli.features.roles import Roles
from lpcli.graph.graph import Graph


@dataclass(frozen=True, eq=False)
class FeatureInputs:
    """One graph, with the matrices that several feature groups share. Each is made on first use.

    Attributes:
        graph: The links that the features may see, with their direction and weights.
        signals: [nodes, width] random signs. Once they are diffused, cosines measure closeness.
        content: The reduced node features, if the model uses any.
        use_ease: Whether the model wants EASE's scores.
        low_rank: The factors that retrieval has computed. None unless the pairs come in lists.
        roles: In place of those on a typed graph, its nodes' roles.
    """

    graph: Graph
    signals: Floats
    content: Content | None = None
    use_ease: bool = False
    low_rank: LowRank | None = None
    roles: Roles | None = None

    @cached_property
    def simple(self) -> Graph:
        """The graph without direction, weights and time."""
        return self.graph.view()

    @cached_property
    def adjacency(self) -> csr_array:
        """[nodes, nodes] the simple graph's matrix of zeros and ones."""
        indptr, indices = self.simple.adjacency
        ones = np.ones(len(indices), np.float32)
        return csr_array((ones, indices, indptr), (self.graph.num_nodes, self.graph.num_nodes))

    @cached_property
    def identity(self) -> csr_array:
        """[nodes, nodes] the sparse identity matrix."""
        return eye_array(self.graph.num_nodes, dtype=np.float32, format="csr")

    @cached_property
    def smoothing(self) -> csr_array:
        """[nodes, nodes] the adjacency with self-loops, normalised as in a GCN."""
        return symmetrically_normalised(self.adjacency + self.identity)

    @cached_property
    def degrees(self) -> Floats:
        """[nodes] the degrees in the simple graph, as float32."""
        return self.simple.degrees.astype(np.float32)

    @cached_property
    def neighbour_degrees(self) -> Floats:
        """[nodes] the mean degree of each node's neighbours, or 0 if it has none."""
        return self.mean_over_neighbours(self.degrees)

    @cached_property
    def neighbour_content(self) -> Floats:
        """[nodes, width] the unit vector along the sum of each node's neighbours' content."""
        return unit_rows(self.adjacency @ self.required_content.directions)

    @property
    def required_content(self) -> Content:
        """The `content`, for a group that applies only where there is some."""
        assert self.content is not None
        return self.content

    def mean_over_neighbours(self, values: Floats) -> Floats:
        """Average [nodes] values over each node's neighbours. A node without any gets 0."""
        return np.asarray(self.adjacency @ values / np.maximum(self.degrees, 1))

    def source_first(self, pairs: Pairs) -> Pairs:
        """Put the source of each pair first if the graph is bipartite. Others stay as given."""
        return self.graph.oriented(pairs) if self.graph.bipartite else pairs
