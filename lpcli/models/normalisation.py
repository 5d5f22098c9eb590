"""Rescaling the node features for one model. The dataset keeps its own."""

from dataclasses import replace
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field

from lpcli.arrays import Floats
from lpcli.data.graph import Graph
from lpcli.models.base import Context, Model
from lpcli.models.settings import FeatureSettings

FeatureNorm = Annotated[
    Literal["none", "columns", "rows"],
    Field(description="scale each feature's column to length 1, or each node's row to sum 1"),
]


class NormalisingSettings(FeatureSettings):
    feature_norm: FeatureNorm = "none"


SettingsT = TypeVar("SettingsT", bound=NormalisingSettings)


def unit_columns(features: Floats) -> Floats:
    """What OGB's examples do to the coordinates of ogbl-vessel."""
    lengths = np.sqrt(np.square(features).sum(0, dtype=np.float64))
    scaled: Floats = features / np.where(lengths > 0, lengths, 1).astype(np.float32)
    return scaled


def unit_rows(features: Floats) -> Floats:
    """As PyG's `NormalizeFeatures`: the least entry becomes 0, and no row sums to more than 1."""
    shifted: Floats = features - features.min()
    shifted /= np.maximum(shifted.sum(1, keepdims=True), 1)
    return shifted


_NORMS = {"columns": unit_columns, "rows": unit_rows}


class NormalisingModel(Model[SettingsT]):
    """As a model's first base, it gives the later ones a training graph with rescaled features."""

    def __init__(self, settings: SettingsT, train: Graph, context: Context) -> None:
        if train.features is not None and settings.feature_norm != "none":
            train = replace(train, features=_NORMS[settings.feature_norm](train.features))
        super().__init__(settings, train, context)
