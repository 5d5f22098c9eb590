"""The settings and the declarations of the recommenders, which need no torch to be listed."""

from typing import Annotated

from pydantic import Field

from lpcli.models.declaration import DIRECTION, WEIGHTS, Declaration
from lpcli.models.settings import (
    Epochs,
    Hidden,
    Layers,
    LearningRate,
    Patience,
    Settings,
    TrainingSettings,
)
from lpcli.models.space import Range

_Count = Annotated[int, Field(ge=1)]
_Positive = Annotated[float, Field(gt=0)]


class ItemKnnSettings(Settings):
    """The settings of item-KNN. Each that is None is chosen on validation."""

    neighbours: _Count | None = Field(
        None, description="nearest neighbours kept for each item; null chooses on validation"
    )
    normalise: bool | None = Field(
        None, description="scale each item's similarities to sum to 1; null chooses on validation"
    )
    by_candidate: bool | None = Field(
        None,
        description="score a candidate by its own nearest items, and not by those of the user's "
        "items; null chooses on validation",
    )
    centred: bool = Field(
        False,
        description="score a user's row r as (r − m) W + m, where W holds the similarities and m "
        "each item's mean",
    )


class EaseSettings(Settings):
    """The settings of EASE. A penalty of None is chosen on validation."""

    penalty: _Positive | None = Field(
        None, description="L2 penalty on the item-item weights; null chooses on validation"
    )


class GfCfSettings(Settings):
    """The settings of GF-CF's low-pass filter. Each that is None is chosen on validation."""

    rank: _Count | None = Field(
        None,
        description="singular vectors in the ideal low-pass filter; null chooses on validation",
    )
    low_pass: Annotated[float, Field(ge=0)] | None = Field(
        None, description="weight of the ideal low-pass filter; null chooses on validation"
    )


class LightGcnSettings(TrainingSettings):
    """The settings of LightGCN and of its training."""

    epochs: Epochs = 400
    patience: Patience = 50
    lr: LearningRate = 0.01
    hidden: Hidden = 64
    layers: Layers = 3
    l2: float = Field(
        1e-4, ge=0, description="L2 penalty on the embeddings of the nodes in a batch"
    )
    batch_size: int = Field(8192, ge=1, description="links per step")


RECOMMENDERS = [
    Declaration(
        name="item-knn",
        family="recommender",
        summary="item-based nearest neighbours, by cosine similarity",
        citation="Deshpande and Karypis 2004",
        implementation="lpcli.models.recommender.item_knn:ItemKnn",
        settings=ItemKnnSettings,
        space={"neighbours": Range(5, 1000, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
    Declaration(
        name="ease",
        family="recommender",
        summary="a linear autoencoder in closed form",
        citation="Steck 2019",
        implementation="lpcli.models.recommender.ease:Ease",
        settings=EaseSettings,
        space={"penalty": Range(1.0, 5000.0, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
    Declaration(
        name="gf-cf",
        family="recommender",
        summary="a linear and an ideal low-pass graph filter",
        citation="Shen et al. 2021",
        implementation="lpcli.models.recommender.gf_cf:GfCf",
        settings=GfCfSettings,
        presets={"gowalla": {"rank": 256, "low_pass": 0.3}},
        space={"rank": Range(4, 512, log=True), "low_pass": Range(0.01, 3.0, log=True)},
        authors_presets=["gowalla"],
        library=None,
        stochastic=False,
        reads=DIRECTION | WEIGHTS,
    ),
    Declaration(
        name="lightgcn",
        family="recommender",
        summary="learned embeddings, smoothed over the graph",
        citation="He et al. 2020",
        implementation="lpcli.models.recommender.lightgcn:LightGcn",
        settings=LightGcnSettings,
        presets={"gowalla": {"lr": 0.001, "batch_size": 2048, "epochs": 1000}},
        space={
            "lr": Range(1e-3, 5e-2, log=True),
            "l2": Range(1e-6, 1e-2, log=True),
            "layers": (1, 2, 3, 4),
        },
        authors_presets=["gowalla"],
        revision=2,
    ),
    Declaration(
        name="cosine",
        family="recommender",
        summary="cosine similarity of the two nodes' features",
        citation="Salton, Wong and Yang 1975",
        implementation="lpcli.models.recommender.cosine:Cosine",
        library=None,
        stochastic=False,
        reads=frozenset({"features"}),
        needs="features",
    ),
]
