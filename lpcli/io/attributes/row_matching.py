"""Which row of a file of attributes belongs to which node of a graph."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from lpcli.arrays import Array, Ints
from lpcli.graph.graph import Graph

FeatureBlock: TypeAlias = Any  # [rows, width] the features of one encoder, dense or sparse


@dataclass(frozen=True, eq=False)
class RowMatching:
    """Which row of a file of attributes belongs to which node.

    Two more rows are thought of as following the file's own: a blank one, for a node that has no
    row, and one of zeros, for the nodes of a side that the file is not about.

    Attributes:
        row_nodes: [rows] the node of each row, or -1.
        node_rows: [nodes] the first row of each node, or else one of those two.
    """

    row_nodes: Ints
    node_rows: Ints

    @classmethod
    def from_row_nodes(cls, row_nodes: Ints, graph: Graph, side: int | None) -> "RowMatching":
        """Invert the rows' nodes, for a file that is about one side or, with None, all nodes."""
        blank_row = len(row_nodes)
        node_rows = np.full(graph.num_nodes, blank_row)
        if side is not None:
            is_source = graph.is_source(np.arange(graph.num_nodes))
            is_other_side = ~is_source if side == 0 else is_source
            node_rows[is_other_side] = blank_row + 1
        backwards = np.flatnonzero(row_nodes >= 0)[::-1]  # so that a node's first row is kept
        node_rows[row_nodes[backwards]] = backwards
        return cls(row_nodes, node_rows)

    @property
    def has_row(self) -> Array:
        """[nodes] whether the file has a row for each node."""
        return self.node_rows < len(self.row_nodes)

    @property
    def absent_nodes(self) -> Ints:
        """The nodes that the file should have a row for, but has none."""
        return np.flatnonzero(self.node_rows == len(self.row_nodes))

    def find_conflicting_row(self, block: FeatureBlock) -> int | None:
        """Find the first row whose features differ from those of its node's first row, if any."""
        rows = np.flatnonzero(self.row_nodes >= 0)
        first_rows = self.node_rows[self.row_nodes[rows]]
        is_repeat = rows != first_rows
        if not is_repeat.any():
            return None
        repeats = rows[is_repeat]
        differs = (block[repeats] != block[first_rows[is_repeat]]).sum(axis=1) > 0
        return int(repeats[differs.argmax()]) if differs.any() else None

    def by_node(self, block: FeatureBlock) -> FeatureBlock:
        """Rearrange the features of rows into [nodes, width]. Rows that `block` lacks are zeros."""
        padding = (len(self.row_nodes) + 2 - block.shape[0], block.shape[1])
        if issparse(block):
            padded = vstack([block, csr_array(padding)], format="csr")
        else:
            padded = np.vstack([block, np.zeros(padding, np.float32)], dtype=np.float32)
        return padded[self.node_rows]
