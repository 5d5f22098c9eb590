"""Rescaling the node features for one model. The dataset keeps its own."""

from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field

from lpcli.arrays import Floats
from lpcli.graph.graph import Features
from lpcli.models.base import Model
from lpcli.models.settings import FeatureSettings

FeatureNorm = Annotated[
    Literal["none", "columns", "rows"],
    Field(
        description="how the features are rescaled: none, columns (each feature to length 1) or "
        "rows (each node's features to sum 1)"
    ),
]


class NormalisingSettings(FeatureSettings):
    """The settings of a model that can rescale the node features before it reads them."""

    feature_norm: FeatureNorm = "none"


SettingsT = TypeVar("SettingsT", bound=NormalisingSettings)


def normalised(features: Features, norm: FeatureNorm, like: Features | None = None) -> Features:
    """Scale each column of the features to length 1, or each row to sum 1, or leave them.

    Args:
        like: The features whose column lengths and whose minimum are used, so that another graph
            is scaled as the training graph was. By default, `features` themselves.
    """
    if like is None:
        like = features
    if norm == "columns":  # as OGB's examples do to the coordinates of ogbl-vessel
        lengths = np.sqrt((like**2).sum(0, dtype=np.float64))
        return _divided(features, np.where(lengths > 0, lengths, 1))
    if norm == "rows":  # as PyG's NormalizeFeatures, which leaves the rows that sum to less
        if isinstance(features, np.ndarray):  # the shift would fill a sparse matrix
            features = features - like.min()
        row_sums = abs(features).sum(1)
        return _divided(features, np.maximum(row_sums, 1)[:, None])
    return features


def _divided(features: Features, divisors: Floats) -> Features:
    """Divide features elementwise, giving float32. A sparse matrix stays a CSR array."""
    quotient = (features / divisors).astype(np.float32)
    return quotient if isinstance(quotient, np.ndarray) else quotient.tocsr()


class NormalisingModel(Model[SettingsT]):
    """A mixin that rescales a neural model's features as its setting `feature_norm` says.

    It must be the model's first base.
    """

    def rescaled(self, features: Features) -> Features:
        """Normalise any graph's features in the way that the training graph's are."""
        return normalised(features, self.settings.feature_norm, self.train.features)
