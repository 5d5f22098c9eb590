"""The cross-entropy of reconstructing all n² entries of the adjacency, without storing them."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from lpcli.arrays import Pairs
from lpcli.models.node.pair_vectors import pair_dots

_ENTRIES_AT_ONCE = 2**21


def whole_matrix_loss(vectors: Tensor, ones: Pairs, balanced: bool) -> Tensor:
    """Compute the mean cross-entropy between the logits Z Zᵀ and a matrix of zeros and ones.

    Args:
        vectors: [nodes, latent] Z.
        ones: [entries, 2] the row and the column of each entry that is 1.
        balanced: Whether the ones are weighted up, to weigh as much in all as the zeros.
    """
    num_entries = len(vectors) ** 2
    weight = (num_entries - len(ones)) / len(ones) if balanced else 1.0
    logits = pair_dots(vectors, ones)
    # Each entry first counts as a zero, and the ones then exchange that loss for their own.
    correction = weight * softplus(-logits).sum() - softplus(logits).sum()
    return (_loss_of_all_zeros(vectors) + correction) / num_entries


def _loss_of_all_zeros(vectors: Tensor) -> Tensor:
    """Sum softplus(Z Zᵀ) over all entries, a block of rows at a time.

    Autograd would keep every block, so the gradient, 2 sigmoid(Z Zᵀ) Z, is computed along the way.
    """
    fixed = vectors.detach()
    total = fixed.new_zeros(())
    gradients = []
    for block in fixed.split(max(_ENTRIES_AT_ONCE // len(fixed), 1)):
        logits = block @ fixed.T
        total += softplus(logits).sum()
        gradients.append(2 * (logits.sigmoid_() @ fixed))
    # The second term is zero, and has that gradient.
    return total + (torch.cat(gradients) * (vectors - fixed)).sum()
