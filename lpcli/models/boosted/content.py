"""What the node features say by themselves. No link enters it, so all folds share it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csr_array, diags_array

from lpcli.arrays import Floats, chunks
from lpcli.data.graph import Features

_LOOK_ALIKES = 8
_MOST_NODES_FOR_LOOK_ALIKES = 50_000  # finding them compares every two nodes
_SIMILARITIES_AT_ONCE = 2**24
_WORDS_BELOW = 0.25  # the share of non-zeros under which non-negative features count as words
_POWER_STEPS = 3


@dataclass(frozen=True, eq=False)
class Content:
    components: Floats  # [nodes, width] the leading one first
    directions: Floats  # [nodes, width] the same, centred and of unit length
    non_zeros: Floats  # [nodes]
    look_alikes: csr_array | None  # each node's cosines with its most similar ones

    @classmethod
    def of(cls, features: Features, width: int, random: RandomState) -> "Content":
        matrix = _weighted(features)
        basis = random.randn(matrix.shape[1], min(width, *matrix.shape)).astype(np.float32)
        for _ in range(_POWER_STEPS):  # a randomised SVD
            basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
        projected = matrix @ basis
        components = projected @ np.linalg.eigh(projected.T @ projected)[1][:, ::-1]
        unit = unit_rows(components)
        few = len(unit) <= _MOST_NODES_FOR_LOOK_ALIKES
        return cls(
            components,
            unit_rows(unit - unit.mean(axis=0)),
            np.asarray((features != 0).sum(axis=1), np.float32),
            _look_alikes(unit) if few else None,
        )


def unit_rows(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.ascontiguousarray(vectors / np.maximum(lengths, 1e-12)[:, None], np.float32)


def _weighted(features: Features) -> Any:
    """Words by TF-IDF, and anything else by its standard score."""
    if not isinstance(features, np.ndarray):  # encoded text, which has its weights already
        return features
    documents = np.count_nonzero(features, axis=0)
    if features.min() < 0 or documents.sum() >= _WORDS_BELOW * features.size:
        return (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-6)
    rarity = np.log((1 + len(features)) / (1 + documents))
    words = csr_array(features) @ diags_array(rarity)
    lengths = np.sqrt((words * words).sum(axis=1))
    return (diags_array(1 / np.maximum(lengths, 1e-12)) @ words).astype(np.float32)


def _look_alikes(unit: Floats) -> csr_array:
    size, count = len(unit), min(_LOOK_ALIKES, len(unit) - 1)
    nearest, cosines = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    for nodes in chunks(np.arange(size), max(_SIMILARITIES_AT_ONCE // size, 1)):
        block, rows = unit[nodes] @ unit.T, np.arange(len(nodes))
        block[rows, nodes] = -np.inf
        for place in range(count):  # for so few, faster than a partition
            nearest[nodes, place] = best = block.argmax(axis=1)
            cosines[nodes, place], block[rows, best] = block[rows, best], -np.inf
    starts = np.arange(size + 1) * count
    return csr_array((np.maximum(cosines, 0).ravel(), nearest.ravel(), starts), (size, size))
