"""The declaration of `stack` and its settings, which can be read without importing LightGBM."""

from pydantic import Field

from lpcli.models.declaration import DIRECTION, RELATIONS, TIME, WEIGHTS, Declaration
from lpcli.models.settings import Epochs, Patience, Settings, Share, ValidShare
from lpcli.models.space import Range


class BoostingSettings(Settings):
    """The hyperparameters of `stack`: its trees, its training examples and its features."""

    epochs: Epochs = 20
    patience: Patience = 3
    trees_per_epoch: int = Field(50, ge=1, description="trees between two validations")
    lr: float = Field(0.05, gt=0, le=1, description="shrinkage of each tree")
    leaves: int = Field(15, ge=2, le=4096, description="most leaves of a tree")
    leaf_pairs: int = Field(50, ge=1, description="fewest training pairs in a leaf")
    l2: float = Field(10.0, ge=0, description="L2 penalty on the leaves' values")
    column_share: Share = Field(0.2, description="share of the pair features that a tree may use")
    features: bool = Field(True, description="use the node features, if the graph has any")
    folds: int = Field(10, ge=2, le=100, description="parts of the links, each masked in turn")
    min_targets: int = Field(
        12_000, ge=1, description="with fewer links, the folds are drawn again, up to 8 times"
    )
    max_targets: int = Field(100_000, ge=1, description="most links trained on")
    negative_ratio: float = Field(3.0, gt=0, le=100, description="training negatives per link")
    anchored_share: float = Field(
        0.2, ge=0, lt=1, description="share of the negatives that keep one end of a link"
    )
    valid_share: ValidShare = 1.0
    ease: bool = Field(True, description="add EASE's scores, on a small graph")
    newcomer_trees: bool = Field(True, description="with features, also learn to serve newcomers")
    candidates: int | None = Field(
        None,
        ge=1,
        le=5000,
        description="retrieved for each node, by default 80 to 180; a third in a stream of repeats",
    )


BOOSTED_MODELS = [
    Declaration(
        "stack",
        "boosted",
        "boosted trees that correct the best simple rule",
        "lpcli's own, after Ghasemian et al. 2020",
        "lpcli.models.boosted.stack:Stack",
        BoostingSettings,
        space={
            "lr": Range(0.02, 0.15, log=True),
            "leaves": Range(4, 127, log=True),
            "leaf_pairs": Range(10, 300, log=True),
            "l2": Range(0.1, 100.0, log=True),
            "column_share": Range(0.05, 0.6),
            "anchored_share": Range(0.0, 0.6),
        },
        search_pairs=1_000_000,
        revision=4,
        library="lightgbm",
        reads=DIRECTION | WEIGHTS | TIME | RELATIONS,
    )
]
