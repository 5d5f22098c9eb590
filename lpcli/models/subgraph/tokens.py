"""The input of SIEG's transformer: which nodes are tokens, and the structure between them.

The structure between the tokens i and j is the paper's ψ(i, j): heuristics such as their distance,
Jaccard (Eq. 3) and Adamic-Adar (Eq. 4). Each of these pair features picks one row of its lookup
table, and Eq. 7 and 8 sum the picked rows. An asking token is one that attends to the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.subgraph_features import PAIR_FEATURES, node_pair_features
from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.features import BatchRows, NodeFeatures
from lpcli.models.subgraph.declarations import SiegSettings
from lpcli.models.transfer import on_device

TABLE_ROWS = 40
_ROWS_PER_UNIT = {"jaccard": 30, "aa": 10, "ra": 10}  # the other features are whole numbers


class TokenGroup(NamedTuple):
    """The tokens of some subgraphs of similar size, padded to the largest.

    The virtual token comes first, then the two targets, and then any other nodes.

    Attributes:
        nodes: [pairs, nodes] the position of each node in `Tokens.features`.
        rows: [pairs, asking tokens, tokens, pair features] the rows that Eq. 7 and 8 look up, in
            the tables laid end to end.
        with_virtual: [asking tokens, tokens] 1 where either is the virtual token, and otherwise 0.
        padding: [pairs, 1, 1, tokens] −inf for a token that only pads, and otherwise 0.
    """

    nodes: Tensor
    rows: Tensor
    with_virtual: Tensor
    padding: Tensor

    @classmethod
    def from_nodes(
        cls, nodes: Ints, is_token: Array, rows: Ints, device: torch.device
    ) -> "TokenGroup":
        """Make a group by putting the virtual token, which looks up row 0, before the nodes.

        Args:
            nodes: [pairs, nodes] positions in `Tokens.features`.
            is_token: [pairs, nodes] False where a node only pads.
            rows: [pairs, asking nodes, nodes, pair features] the row in each feature's own table.
        """
        table_starts = TABLE_ROWS * np.arange(rows.shape[3])
        rows = np.pad(rows, [(0, 0), (1, 0), (1, 0), (0, 0)]) + table_starts
        num_pairs, num_asking, num_tokens, _ = rows.shape
        with_virtual = np.ones((num_asking, num_tokens), np.float32)
        with_virtual[1:, 1:] = 0
        padding = np.zeros((num_pairs, 1, 1, num_tokens), np.float32)
        padding[:, 0, 0, 1:][~is_token] = -np.inf
        return cls(*(on_device(array, device) for array in (nodes, rows, with_virtual, padding)))


class Tokens(NamedTuple):
    """The transformer's input for a batch of subgraphs.

    Attributes:
        features: [distinct nodes, dimensions] of the nodes that are tokens.
        groups: The subgraphs, grouped by their size.
        restore_order: [pairs] puts results from the order of the groups back into the batch's.
    """

    features: BatchRows
    groups: list[TokenGroup]
    restore_order: Tensor

    def with_one_structure(self) -> "Tokens":
        """Keep one pair's table rows for all, which is right for BST if all have the same ψ."""
        return self._replace(groups=[group._replace(rows=group.rows[:1]) for group in self.groups])


def table_rows(pair_features: Floats, names: Sequence[str]) -> Ints:
    """Turn the values of the named pair features into rows of their lookup tables (Eq. 7 and 8).

    Fractions are scaled and rounded down. Large values get the last row, as does the distance of
    two nodes without a path.

    Args:
        pair_features: [..., PAIR_FEATURES]

    Returns:
        [..., names]
    """
    values = pair_features[..., [PAIR_FEATURES.index(name) for name in names]]
    rows_per_unit = [_ROWS_PER_UNIT.get(name, 1) for name in names]
    # The nudge keeps an exact boundary, such as ten neighbours of RA 0.1, out of the row below.
    scaled = values * rows_per_unit + 1e-9
    return np.asarray(np.minimum(scaled, TABLE_ROWS - 1), np.int64)


def token_pair_features(subgraphs: Subgraphs, members: Ints, settings: SiegSettings) -> Floats:
    """Compute the pair features ψ(i, j) between the nodes that are tokens, in some subgraphs.

    Args:
        members: The positions of those subgraphs in the batch.

    Returns:
        [members, asking nodes, nodes, PAIR_FEATURES], with zeros for a node and itself.
    """
    if settings.transformer == "bst":
        features: Floats = np.zeros((len(members), 2, 2, len(PAIR_FEATURES)))
    else:
        starts = subgraphs.starts[members]
        sizes = np.diff(subgraphs.starts)[members]
        # In the last block only the targets ask, so a single block needs only their two rows.
        asking = 2 if settings.blocks == 1 else int(sizes.max())
        features = node_pair_features(subgraphs.indptr, subgraphs.indices, starts, sizes, asking)
    between_targets = subgraphs.pair_features[members]
    features[:, 0, 1] = between_targets
    features[:, 1, 0] = between_targets
    return features


def make_tokens(
    subgraphs: Subgraphs, features: NodeFeatures, settings: SiegSettings, device: torch.device
) -> Tokens | None:
    """Make the transformer's input for a batch of subgraphs, or None if there is no transformer.

    The tokens of BST are the two targets, and those of FCT are all nodes of the subgraph.
    """
    if settings.transformer == "none":
        return None
    sizes = np.diff(subgraphs.starts)
    if settings.transformer == "bst":
        sizes = np.minimum(sizes, 2)
    places = np.arange(sizes.max())
    is_token = places < sizes[:, None]
    # The padding repeats each subgraph's first node.
    subgraph_rows = subgraphs.starts[:-1, None] + np.where(is_token, places, 0)
    distinct, nodes = np.unique(subgraphs.nodes[subgraph_rows], return_inverse=True)
    nodes = nodes.reshape(subgraph_rows.shape)

    # Grouping by powers of two keeps one large subgraph from padding the whole batch.
    size_classes = np.ceil(np.log2(sizes))
    groups = []
    for size_class in np.unique(size_classes):
        members = np.flatnonzero(size_classes == size_class)
        longest = sizes[members].max()
        pair_features = token_pair_features(subgraphs, members, settings)
        rows = table_rows(pair_features, settings.pair_features)
        groups.append(
            TokenGroup.from_nodes(
                nodes[members, :longest], is_token[members, :longest], rows, device
            )
        )
    group_order = np.argsort(size_classes, kind="stable")
    restore_order = np.argsort(group_order)
    return Tokens(features.rows(distinct, device), groups, on_device(restore_order, device))
