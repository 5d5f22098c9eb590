"""DGCNN (Zhang et al. 2018): graph convolutions, SortPool, and two 1-D convolutions.

It turns a subgraph whose nodes carry DRNL labels into one vector. SEAL and SIEG both use it.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from lpcli.kernels.convolution import gather_tanh, gather_tanh_gradients
from lpcli.kernels.csr import CsrArrays
from lpcli.kernels.subgraph_distances import MAX_LABEL
from lpcli.kernels.top_k import highest_rows
from lpcli.models.features import FeatureLinear
from lpcli.models.rows import take_rows
from lpcli.models.sparse import TensorCsr, constant_product
from lpcli.models.subgraph.batch import SubgraphBatch
from lpcli.models.subgraph.declarations import DgcnnSettings
from lpcli.models.subgraph.linear import Linear

READOUT_WIDTH = 128
ROW_CHANNELS = 16  # of the first 1-D convolution
_WINDOW_CHANNELS = 32  # of the second
_WINDOW_ROWS = 5  # the second's kernel size


class SubgraphConvolutions(nn.Module):
    """Runs GCN layers over the nodes' embedded DRNL labels, and their features if there are any.

    The layers have the width `hidden`, but for an extra last one of width 1. Each computes
    tanh(Ã H W + b), which is Eq. 1 of the SIEG paper with the tanh of its authors' code.

    Attributes:
        width: The sum of the layers' widths.
        stages: For each layer, NGNN's ReLU and linear stages. They come before the tanh, and
            follow a convolution of full width.
    """

    def __init__(self, settings: DgcnnSettings, feature_dimensions: int | None) -> None:
        """Build the embedding of DRNL labels, the GCN layers' weights, and any NGNN stages.

        Args:
            feature_dimensions: The width of the node features, which get weights of their own in
                the first layer. None if only the labels are read.
        """
        super().__init__()
        hidden = settings.hidden
        widths = [hidden] * settings.layers + [1]
        self.width = sum(widths)
        self.label_embedding = nn.Embedding(MAX_LABEL + 1, hidden)
        self.weights = nn.ParameterList()
        self.biases = nn.ParameterList()
        self.stages = nn.ModuleList()
        for layer, width in enumerate(widths):
            convolution_width, *stage_widths = [hidden] * settings.extra_stages(layer) + [width]
            self.weights.append(nn.init.xavier_uniform_(torch.empty(hidden, convolution_width)))
            self.biases.append(torch.zeros(convolution_width))
            stages = [nn.Sequential(nn.ReLU(), Linear(hidden, each)) for each in stage_widths]
            self.stages.append(nn.Sequential(*stages))
        self.feature_weights: FeatureLinear | None = None
        if feature_dimensions:
            self.feature_weights = FeatureLinear(
                feature_dimensions, hidden, settings.feature_dropout, bias=False
            )

    def forward(self, batch: SubgraphBatch) -> list[Tensor]:
        """Return every layer's output. Each is [rows, hidden], but the last is [rows, 1]."""
        outputs: list[Tensor] = []
        for weight, bias, stages in zip(self.weights, self.biases, self.stages, strict=True):
            projected = outputs[-1] @ weight if outputs else self._project_inputs(batch, weight)
            has_stages = any(stages.children())
            if has_stages or not projected.is_cpu:
                gathered = constant_product(batch.adjacency, batch.transpose, projected)
                outputs.append(stages(gathered + bias).tanh())
            else:
                outputs.append(_GatherTanh.apply(batch, projected, bias))  # type: ignore[no-untyped-call]
        return outputs

    def _project_inputs(self, batch: SubgraphBatch, weight: Tensor) -> Tensor:
        """Multiply each row's label embedding and features by the first layer's weights.

        [label ‖ x] W is computed as label W₁ + x W₂, so x is never copied into the rows.
        """
        by_label = self.label_embedding.weight[: batch.num_labels] @ weight
        projected = take_rows(by_label, batch.labels)
        if self.feature_weights is None or batch.row_features is None:
            return projected
        by_node: Tensor = self.feature_weights(batch.row_features.distinct)
        return projected + take_rows(by_node, batch.row_features.positions)


class _GatherTanh(torch.autograd.Function):
    """Computes tanh(Ã projected + bias) in one CPU kernel. Three operations take twice as long."""

    @staticmethod
    def forward(ctx: Any, batch: SubgraphBatch, projected: Tensor, bias: Tensor) -> Tensor:
        """Multiply by the batch's adjacency matrix, add the bias, and apply tanh."""
        result = gather_tanh(
            _as_numpy(batch.adjacency), projected.detach().numpy(), bias.detach().numpy()
        )
        ctx.transpose = batch.transpose
        ctx.result = result
        return torch.from_numpy(result)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        """Compute the gradients of `projected` and `bias` from that of the result."""
        result_gradient = np.ascontiguousarray(gradient.numpy())
        projected_gradient, bias_gradient = gather_tanh_gradients(
            _as_numpy(ctx.transpose), ctx.result, result_gradient
        )
        return None, torch.from_numpy(projected_gradient), torch.from_numpy(bias_gradient)


def _as_numpy(matrix: TensorCsr) -> CsrArrays:
    """View the three tensors of a CSR matrix on the CPU as NumPy arrays."""
    return matrix.indptr.numpy(), matrix.indices.numpy(), matrix.values.numpy()


def sort_pool(rows: Tensor, keys: Tensor, batch: SubgraphBatch) -> Tensor:
    """Keep each subgraph's k rows of highest key, the highest first. Ties keep their order.

    Args:
        rows: [rows, width]
        keys: [rows]

    Returns:
        [kept, width], without padding for the subgraphs that have fewer than k rows.
    """
    if keys.is_cpu:
        key_array = np.ascontiguousarray(keys.detach().numpy())
        chosen = torch.from_numpy(highest_rows(key_array, batch.starts.numpy(), batch.k))
    else:
        chosen = highest_rows_by_one_sort(keys, batch)
    return take_rows(rows, chosen)


def highest_rows_by_one_sort(keys: Tensor, batch: SubgraphBatch) -> Tensor:
    """Find the positions of each subgraph's k highest keys, by a stable sort of the whole batch.

    This is the way for a GPU, and pads nothing to the size of the largest subgraph.
    """
    bits = (keys.detach() + 0.0).view(torch.int32).long()  # adding 0.0 turns -0.0 into 0.0
    ascending = torch.where(bits < 0, bits ^ 0x7FFFFFFF, bits)  # integers ordered as the floats
    order = torch.argsort(batch.owners * 2**32 - ascending, stable=True)
    return order.index_select(0, batch.leading)


class Readout(nn.Module):
    """Turns the rows that SortPool kept into one vector of READOUT_WIDTH for each subgraph.

    It is a 1-D convolution, a max-pool, another 1-D convolution and a dense layer. Both
    convolutions are written as linear layers: on one row, and then on a window of rows.
    """

    def __init__(self, width: int, k: int) -> None:
        """Build the two 1-D convolutions, as linear layers, and the dense output layer.

        Args:
            width: The width of a node's row.
            k: How many rows SortPool keeps of each subgraph.
        """
        super().__init__()
        self.k = k
        num_windows = k // 2 - _WINDOW_ROWS + 1
        self.per_row = Linear(width, ROW_CHANNELS)
        self.across_rows = Linear(ROW_CHANNELS * _WINDOW_ROWS, _WINDOW_CHANNELS)
        self.output = Linear(_WINDOW_CHANNELS * num_windows, READOUT_WIDTH)

    def forward(self, kept: Tensor, batch: SubgraphBatch) -> Tensor:
        """Map SortPool's [kept, width] rows to [pairs, READOUT_WIDTH]."""
        by_slot = kept.new_zeros(batch.num_slots, ROW_CHANNELS)
        by_slot = by_slot.index_add_(0, batch.slots, self.project(kept))
        by_pair = by_slot[: batch.num_pairs * self.k].view(batch.num_pairs, self.k, -1)
        return self.summarise(by_pair)

    def project(self, rows: Tensor) -> Tensor:
        """Apply the first convolution, without its bias: [rows, width] to [rows, ROW_CHANNELS]."""
        return linear(rows, self.per_row.weight)

    def summarise(self, projected: Tensor) -> Tensor:
        """Map [pairs, k, ROW_CHANNELS] projected rows, padded with zeros, to their summaries."""
        in_twos = projected[:, : self.k // 2 * 2].unflatten(1, (-1, 2))
        if torch.is_grad_enabled():
            higher = in_twos.max(dim=2).values  # which gives a tie's gradient to one row alone
        else:
            higher = torch.maximum(*in_twos.unbind(2))  # which is several times as fast
        pooled = (higher + self.per_row.bias).relu()  # [pairs, k // 2, 16]
        windows = pooled.flatten(1).unfold(1, _WINDOW_ROWS * ROW_CHANNELS, ROW_CHANNELS)
        convolved = self.across_rows(windows.contiguous()).relu()
        summary: Tensor = self.output(convolved.flatten(1))
        return summary.relu()


class Dgcnn(nn.Module):
    """Summarises each subgraph by graph convolutions, SortPool and the readout.

    The rows are sorted by the single channel of the last graph convolution.
    """

    def __init__(self, settings: DgcnnSettings, feature_dimensions: int | None, k: int) -> None:
        """Build the graph convolutions, and the readout over the rows that SortPool keeps.

        Args:
            feature_dimensions: The width of the node features, or None to read only DRNL labels.
            k: How many rows SortPool keeps of each subgraph.
        """
        super().__init__()
        self.convolutions = SubgraphConvolutions(settings, feature_dimensions)
        self.readout = Readout(self.convolutions.width, k)

    def forward(self, batch: SubgraphBatch) -> Tensor:
        """Return the [pairs, READOUT_WIDTH] summaries of the batch's subgraphs."""
        kept = sort_pool(*self.rows(batch), batch)
        summary: Tensor = self.readout(kept, batch)
        return summary

    def rows(self, batch: SubgraphBatch) -> tuple[Tensor, Tensor]:
        """Give the [rows, width] that SortPool chooses from, and their [rows] keys."""
        rows = torch.cat(self.convolutions(batch), dim=1)
        return rows, rows[:, -1]
