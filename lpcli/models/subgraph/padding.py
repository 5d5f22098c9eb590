"""Padding a batch to one of a few shapes, so that a GPU can replay a recorded step on it.

Every size that varies from batch to batch is rounded up to a power of two. The padding changes no
logit and no gradient. A padded shape depends on its own batch alone, so an interrupted run goes on
with the same shapes, and thus with the same rounding errors.

All of this works on tensors that are still on the CPU.
"""

import numpy as np
import torch
from torch import Tensor

from lpcli.kernels.padding import with_stored_zeros
from lpcli.kernels.subgraph_distances import MAX_LABEL
from lpcli.models.features import BatchRows
from lpcli.models.sparse import TensorCsr
from lpcli.models.subgraph.batch import RowFeatures, SubgraphBatch


def pad_subgraphs(batch: SubgraphBatch) -> SubgraphBatch:
    """Add rows that belong to no subgraph, and bring SortPool's rows to k for each pair.

    The added rows neither send nor receive messages, and they are sorted after all others. The
    extra rows that SortPool keeps go to spare slots, which the readout drops.
    """
    num_rows = _padded_size(len(batch.labels))
    adjacency = _pad_matrix(batch.adjacency, num_rows)
    transpose = adjacency
    if batch.transpose is not batch.adjacency:
        transpose = _pad_matrix(batch.transpose, num_rows)

    owners = np.full(num_rows, batch.num_pairs)
    owners[: len(batch.owners)] = batch.owners.numpy()

    num_kept = batch.num_pairs * batch.k
    spare_slots = np.arange(num_kept + len(batch.slots), 2 * num_kept)
    slots = np.concatenate([batch.slots.numpy(), spare_slots])

    row_features = batch.row_features
    if row_features is not None:
        row_features = RowFeatures(
            pad_feature_table(row_features.distinct), _repeat_to(row_features.positions, num_rows)
        )
    return batch._replace(
        num_labels=MAX_LABEL + 1,
        num_slots=2 * num_kept,
        owners=torch.from_numpy(owners),
        labels=_repeat_to(batch.labels, num_rows),
        adjacency=adjacency,
        transpose=transpose,
        leading=_repeat_to(batch.leading, num_kept),
        slots=torch.from_numpy(slots),
        row_features=row_features,
    )


def pad_feature_entries(features: BatchRows) -> BatchRows:
    """Pad the features of a fixed number of nodes. Only sparse ones vary in size."""
    if isinstance(features, Tensor):
        return features
    return _pad_matrix(features, len(features.indptr) - 1)


def pad_feature_table(features: BatchRows) -> BatchRows:
    """Pad the features of a varying number of nodes, by rows of zeros that nothing looks up."""
    if isinstance(features, TensorCsr):
        return _pad_matrix(features, _padded_size(len(features.indptr) - 1))
    num_added = _padded_size(len(features)) - len(features)
    return torch.from_numpy(np.pad(features.numpy(), [(0, num_added), (0, 0)]))


def _padded_size(size: int) -> int:
    """Round a size up to a power of two. A size of 0 stays."""
    return 2 ** (size - 1).bit_length() if size else 0


def _pad_matrix(matrix: TensorCsr, num_rows: int) -> TensorCsr:
    """Bring a sparse matrix to so many rows, and to a padded number of entries."""
    indptr, indices, values = (tensor.numpy() for tensor in matrix)
    arrays = with_stored_zeros(indptr, indices, values, num_rows, _padded_size(len(indices)))
    return TensorCsr(*map(torch.from_numpy, arrays))


def _repeat_to(indices: Tensor, size: int) -> Tensor:
    """Lengthen a vector by starting it again, so that no index recurs much more than it did."""
    return torch.from_numpy(np.resize(indices.numpy(), size))
