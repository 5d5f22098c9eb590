"""The dropout of the subgraph models and of node features."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Dropout that stores its mask as booleans. On a CPU, torch's own class stores floats."""

    def forward(self, values: Tensor) -> Tensor:
        """In training, zero a random share `p` of the values, and scale up the others."""
        if not self.training or self.p == 0:
            return values
        dropped, _ = torch.native_dropout(values, self.p, True)
        return dropped
