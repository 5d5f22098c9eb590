"""Rescaling the node features for one model. The dataset keeps its own."""

from dataclasses import replace
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field

from lpcli.arrays import Floats
from lpcli.data.graph import Features, Graph
from lpcli.models.base import Context, Model
from lpcli.models.settings import FeatureSettings

FeatureNorm = Annotated[
    Literal["none", "columns", "rows"],
    Field(description="scale each feature's column to length 1, or each node's row to sum 1"),
]


class NormalisingSettings(FeatureSettings):
    feature_norm: FeatureNorm = "none"


SettingsT = TypeVar("SettingsT", bound=NormalisingSettings)


def normalised(features: Features, norm: FeatureNorm) -> Features:
    """The features with each column scaled to length 1, or each row to sum 1."""
    if norm == "columns":  # as OGB's examples do to the coordinates of ogbl-vessel
        lengths = np.sqrt((features**2).sum(0, dtype=np.float64))
        return _divided(features, np.where(lengths > 0, lengths, 1))
    if norm == "rows":  # as PyG's NormalizeFeatures, which leaves the rows that sum to less
        if isinstance(features, np.ndarray):  # the shift would fill a sparse matrix
            features = features - features.min()
        return _divided(features, np.maximum(abs(features).sum(1), 1)[:, None])
    return features


def _divided(features: Features, divisors: Floats) -> Features:
    quotient = (features / divisors).astype(np.float32)
    return quotient if isinstance(quotient, np.ndarray) else quotient.tocsr()


class NormalisingModel(Model[SettingsT]):
    """As a model's first base, it gives the later ones a training graph with rescaled features."""

    def __init__(self, settings: SettingsT, train: Graph, context: Context) -> None:
        if train.features is not None and settings.feature_norm != "none":
            train = replace(train, features=normalised(train.features, settings.feature_norm))
        super().__init__(settings, train, context)
