"""The declaration of `stack` and its settings, which can be read without importing LightGBM."""

from pydantic import Field

from lpcli.models.declaration import DIRECTION, RELATIONS, TIME, WEIGHTS, Declaration
from lpcli.models.settings import Epochs, Patience, Settings, Share, ValidShare
from lpcli.models.space import Range


class BoostingSettings(Settings):
    """The hyperparameters of `stack`: its trees, its training examples and its features."""

    epochs: Epochs = 20
    patience: Patience = 3
    trees_per_epoch: int = Field(
        50, ge=1, description="trees that are added between two validations"
    )
    lr: float = Field(0.05, gt=0, le=1, description="shrinkage of each tree")
    leaves: int = Field(15, ge=2, le=4096, description="maximum number of leaves in a tree")
    leaf_pairs: int = Field(50, ge=1, description="minimum number of training pairs in a leaf")
    l2: float = Field(10.0, ge=0, description="L2 penalty on the leaves' values")
    column_share: Share = Field(0.2, description="share of the pair features that a tree may use")
    features: bool = Field(True, description="use the node features, if the graph has any")
    folds: int = Field(
        10,
        ge=2,
        le=100,
        description="number of folds of the training links; each fold in turn is hidden from the "
        "graph and used as the positives",
    )
    min_targets: int = Field(
        12_000,
        ge=1,
        description="on a graph with fewer links than this, the folds are drawn up to 8 times, to "
        "get about this many positives",
    )
    max_targets: int = Field(100_000, ge=1, description="maximum number of links to train on")
    negative_ratio: float = Field(3.0, gt=0, le=100, description="training negatives per link")
    anchored_share: float = Field(
        0.2,
        ge=0,
        lt=1,
        description="share of the training negatives that have one end in common with a positive",
    )
    valid_share: ValidShare = 1.0
    ease: bool = Field(
        True,
        description="use the scores of the EASE recommender as a feature, if the graph is small "
        "enough and has no relations",
    )
    newcomer_trees: bool = Field(
        True,
        description="if the nodes have features, also train trees for nodes that have no links "
        "(cold start)",
    )
    candidates: int | None = Field(
        None,
        ge=1,
        le=5000,
        description="candidates that are retrieved for each node before the trees rank them; null "
        "chooses 80 to 180; with --update and --repeats, a third as many are used",
    )


BOOSTED_MODELS = [
    Declaration(
        "stack",
        "boosted",
        "gradient-boosted trees on top of the best heuristic",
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
