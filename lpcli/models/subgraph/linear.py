"""The linear layer of the subgraph models, whose products take half of the time of scoring."""

from functools import cache

import torch
from torch import Tensor, nn

_FEWEST_MULTIPLICATIONS = 2**22  # oneDNN compiles code for each new shape, which must pay off


class Linear(nn.Linear):
    """A linear layer that scores large batches on a CPU with oneDNN, which comes with torch.

    By default torch multiplies with MKL, which uses only half the width of an AMD processor's
    vector units. Training keeps that default: the two libraries round differently, and a seed would
    then no longer give the model that its reference result records.
    """

    def forward(self, inputs: Tensor) -> Tensor:
        """Map [..., in_features] to [..., out_features]."""
        is_large = inputs.numel() * self.out_features >= _FEWEST_MULTIPLICATIONS
        is_plain = inputs.is_cpu and inputs.dtype == torch.float32
        if torch.is_grad_enabled() or not (is_large and is_plain and _has_wide_onednn()):
            return super().forward(inputs)
        # The last three arguments say that no activation function follows.
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self.weight, self.bias, "none", [], ""
        )
        return outputs


@cache
def _has_wide_onednn() -> bool:
    """Say whether torch has oneDNN, and whether the processor has AVX-512, by which it gains."""
    has_onednn: bool = torch.backends.mkldnn.is_available()
    return has_onednn and torch.backends.cpu.get_cpu_capability() == "AVX512"
