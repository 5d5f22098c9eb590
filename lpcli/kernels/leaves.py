"""Merging the leaves of a subgraph that a GNN cannot tell apart.

A leaf is a node other than the two targets that has only one link in its subgraph. Two leaves are
twins if they hang on the same node, have the same label, and get their messages with the same
weights. A GNN that reads no node features gives twins the same vector in every layer, so one row
can stand in for all of them.
"""

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.kernels.jit import kernel
from lpcli.kernels.subgraphs import Subgraphs

_ENTRIES_OF_A_LEAF = 2  # its self-loop, and then its one link
_NO_LEAF = -1


def merge_twin_leaves(subgraphs: Subgraphs) -> tuple[Subgraphs, Ints]:
    """Keep one row for each set of twins, and let it send the messages of all of them.

    The result serves the forward pass alone, since it has no weights for the transposed matrix.

    Returns:
        The smaller batch, and [rows] the row of that batch which stands in for each original row.
    """
    matrix = subgraphs.indptr, subgraphs.indices, subgraphs.weights
    is_kept, stand_ins = _find_twins(subgraphs.starts, subgraphs.labels, *matrix)
    indptr, indices, weights = _keep_rows(is_kept, stand_ins, *matrix)
    first_rows = stand_ins[subgraphs.starts[:-1]]
    merged = subgraphs._replace(
        starts=np.append(first_rows, len(indptr) - 1),
        nodes=subgraphs.nodes[is_kept],
        labels=subgraphs.labels[is_kept],
        indptr=indptr,
        indices=indices,
        weights=weights,
        transposed_weights=None,
    )
    return merged, stand_ins


@kernel
def _find_twins(
    starts: Ints, labels: Ints, indptr: Ints, indices: Ints, weights: Floats
) -> tuple[Array, Ints]:
    """Compare each leaf with the last leaf that was kept on the same node.

    Returns:
        [rows] whether each row is kept, and [rows] its stand-in's position among the kept rows.
    """
    is_kept = np.ones(len(labels), np.bool_)
    stand_ins = np.empty(len(labels), np.int64)
    last_leaf_on = np.full(len(labels), _NO_LEAF)
    num_kept = 0
    for subgraph in range(len(starts) - 1):
        for row in range(starts[subgraph], starts[subgraph + 1]):
            is_target = row < starts[subgraph] + 2
            loop = indptr[row]
            if not is_target and indptr[row + 1] - loop == _ENTRIES_OF_A_LEAF:
                parent = indices[loop + 1]
                other = last_leaf_on[parent]
                if (
                    other != _NO_LEAF
                    and labels[other] == labels[row]
                    and weights[indptr[other]] == weights[loop]
                    and weights[indptr[other] + 1] == weights[loop + 1]
                ):
                    is_kept[row] = False
                    stand_ins[row] = stand_ins[other]
                    continue
                last_leaf_on[parent] = row
            stand_ins[row] = num_kept
            num_kept += 1
    return is_kept, stand_ins


@kernel
def _keep_rows(
    is_kept: Array, stand_ins: Ints, indptr: Ints, indices: Ints, weights: Floats
) -> tuple[Ints, Ints, Floats]:
    """Copy the kept rows of a CSR matrix, with each column replaced by its stand-in.

    A row can then have several entries in one column. They are not added up, so that its sum has
    the same terms in the same order as before.
    """
    new_indptr = np.zeros(is_kept.sum() + 1, indptr.dtype)
    new_indices = np.empty_like(indices)
    new_weights = np.empty_like(weights)
    size = 0
    for row in range(len(is_kept)):
        if is_kept[row]:
            for entry in range(indptr[row], indptr[row + 1]):
                new_indices[size] = stand_ins[indices[entry]]
                new_weights[size] = weights[entry]
                size += 1
            new_indptr[stand_ins[row] + 1] = size
    return new_indptr, new_indices[:size], new_weights[:size]
