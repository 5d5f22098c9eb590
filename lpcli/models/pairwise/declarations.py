from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lpcli.models.declaration import SLOW_SEARCH_PAIRS, Declaration, Presets
from lpcli.models.node.presets import with_heart
from lpcli.models.node.settings import LinkBatch, LinkSettings, MessageSettings
from lpcli.models.settings import (
    Epochs,
    FeatureDropout,
    Hidden,
    Layers,
    LearningRate,
    Patience,
    Rate,
    Share,
    TargetShare,
)
from lpcli.models.space import DROPOUT, LEARNING_RATE, Range, Space


class NcnSettings(MessageSettings):
    epochs: Epochs = 200
    patience: Patience = 40
    lr: LearningRate = 0.003
    hidden: Hidden = 128
    target_share: TargetShare = 0.25
    batch_size: LinkBatch = 16_384
    layers: Layers = 1
    encoder_lr: float = Field(0.005, gt=0, description="learning rate of the encoder")
    feature_dropout: FeatureDropout = 0.3
    encoder_dropout: Rate = Field(0.1, description="dropout before the propagation")
    output_dropout: Rate = Field(0.1, description="dropout after the propagation")
    dropout: Rate = Field(0.1, description="dropout in the decoder")
    link_dropout: Rate = Field(0.0, description="links hidden from the common-neighbour search")
    output_layers: int = Field(1, ge=1, le=64, description="hidden layers of the last MLP")
    node_embeddings: Literal["orthogonal", "linear"] = Field(
        "orthogonal",
        description="without features: free vectors that start orthogonal, or the features' layer "
        "on one-hot input",
    )


class NcncSettings(NcnSettings):
    scale: float = Field(4.3, description="slope of the map from logit to probability")
    offset: float = Field(2.8, description="the logit of probability one half")
    prior: float = Field(0.75, gt=0, description="odds factor of that probability")
    alpha: float = Field(1.0, ge=0, description="weight of the completed neighbours")
    max_completions: int = Field(
        64, ge=1, description="neighbours tried per end; hubs get a sample"
    )


class LpFormerSettings(MessageSettings):
    epochs: Epochs = 50
    patience: Patience = 10
    lr: LearningRate = 0.005
    hidden: Hidden = 128
    target_share: TargetShare = 1.0
    batch_size: LinkBatch = 1024
    layers: Layers = 1
    feature_dropout: FeatureDropout = 0.5
    dropout: Rate = Field(0.1, description="dropout in the GCN and the attention, and of its nodes")
    near_threshold: Share = Field(0.01, description="least PageRank of a neighbour of one end")
    far_threshold: Share = Field(0.01, description="least PageRank of a node beyond the neighbours")
    tolerance: float = Field(3e-4, gt=0, lt=1, description="of the pushes that find PageRank")


class NbfNetSettings(LinkSettings):
    epochs: Epochs = 20
    patience: Patience = 4
    lr: LearningRate = 0.005
    hidden: Hidden = 32
    target_share: TargetShare = 1.0
    batch_size: int = Field(32, ge=1, description="links per step")
    layers: Layers = 6
    aggregation: Literal["sum", "pna"] = Field("sum", description="of a node's messages")

    @property
    def masks_targets(self) -> bool:
        return True


class CountSettings(MessageSettings):
    """For the models that score a pair from counts of the nodes around it."""

    epochs: Epochs = 150
    patience: Patience = 50
    hidden: Hidden = 64
    target_share: TargetShare = 0.2
    batch_size: LinkBatch = 16_384
    embeddings: bool = Field(False, description="without features, learn a vector per node")
    dropout: Rate = Field(0.3, description="dropout on what comes from the node vectors")
    count_dropout: Rate = Field(0.0, description="dropout on what comes from the counts")
    count_hidden: Annotated[int, Field(ge=1)] | None = Field(
        64, description="width of the layer over the counts; null for as many as there are"
    )
    log_counts: bool = Field(True, description="put the counts on a logarithmic scale (asinh)")


class BuddySettings(CountSettings):
    hops: int = Field(3, ge=1, le=8, description="radius k of the largest sketched ball")
    permutations: int = Field(128, ge=1, le=65_536, description="length of a MinHash sketch")
    precision: int = Field(8, ge=4, le=16, description="a HyperLogLog has 2^precision registers")
    near_counts: bool = Field(
        True, description="keep the counts of nodes under k from one end and beyond k of the other"
    )
    normalised_counts: bool = Field(False, description="add the counts over √(d_u d_v)")
    resource_allocation: bool = Field(False, description="add the pair's exact RA")
    sign_steps: int = Field(
        0, ge=0, le=16, description="read X and this many propagation steps of it; 0 for ÂX alone"
    )


class MplpSettings(CountSettings):
    epochs: Epochs = 100
    lr: LearningRate = 0.02
    form: Literal["distances", "walks"] = Field(
        "distances", description="count by distances and walks (MPLP), or by walks alone (MPLP+)"
    )
    layers: Layers = 2
    feature_dropout: FeatureDropout = 0.7
    jumping_knowledge: bool = Field(True, description="h is a learned mix of the layers' outputs")
    product_layers: int = Field(2, ge=1, le=64, description="layers on h_u ⊙ h_v")
    signature_size: int = Field(256, ge=1, le=65_536, description="length F of a signature")
    one_hot_hubs: int = Field(
        64, ge=0, description="nodes of highest degree that get a coordinate of their own"
    )
    scaling: Literal["none", "ra", "learned"] = Field(
        "ra", description="of a signature: 1, (degree + 1)^-½, or 1 + MLP(h ‖ degree)"
    )
    max_degree: int = Field(
        512, ge=2, description="distance two is not sought through nodes with more links"
    )

    @model_validator(mode="after")
    def _leave_coordinates_for_other_nodes(self) -> Self:
        if self.one_hot_hubs >= self.signature_size:
            raise ValueError(f"one_hot_hubs={self.one_hot_hubs} must be less than signature_size.")
        return self


_COLUMNS = (
    *("feature_dropout", "encoder_dropout", "output_dropout", "dropout", "link_dropout"),
    *("encoder_lr", "lr", "batch_size", "output_layers", "scale", "offset", "prior", "alpha"),
)
_AUTHORS: dict[str, tuple[float, ...]] = {
    "cora": (0.7, 0.05, 0.3, 0.05, 0.4, 0.0043, 0.0024, 1152, 1, 4.3, 2.8, 0.75, 1.0),
    "citeseer": (0.4, 0.75, 0.0, 0.55, 0.0, 0.0085, 0.0078, 384, 2, 6.5, 4.4, 0.75, 0.4),
    "pubmed": (0.3, 0.1, 0.0, 0.05, 0.0, 0.0097, 0.002, 2048, 1, 5.3, 0.5, 0.5, 0.3),
    "ogbl-ppa": (0.0, 0.0, 0.0, 0.1, 0.0, 0.0013, 0.0013, 16_384, 1, 4.0, 8.5, 0.1, 0.9),
    "ogbl-citation2": (0.0, 0.2, 0.3, 0.2, 0.0, 0.0088, 0.0058, 32_768, 1, 1.4, -0.3, 0.25, 1.0),
    "ogbl-ddi": (0.05, 0.4, 0.0, 0.6, 0.0, 0.0021, 0.0018, 24_576, 2, 10.0, 3.0, 0.1, 0.5),
}
_SHARED = {"hidden": 256, "target_share": 1.0, "epochs": 100, "patience": 20}
_SIZES: Presets = {
    "ogbl-ppa": {"hidden": 64, "layers": 3, "epochs": 25},
    "ogbl-citation2": {"hidden": 64, "layers": 3, "epochs": 20, "masking": False},
    "ogbl-ddi": {"hidden": 224},
}


def _presets(settings: type[NcnSettings]) -> Presets:
    presets = {
        dataset: _SHARED
        | _SIZES.get(dataset, {})
        | {k: v for k, v in zip(_COLUMNS, row, strict=True) if k in settings.model_fields}
        for dataset, row in _AUTHORS.items()
    }
    return with_heart(presets)


_NCN_PRESETS, _NCNC_PRESETS = _presets(NcnSettings), _presets(NcncSettings)

_AUTHORS_HEAD = {"count_hidden": None, "log_counts": False}
_WHOLE_EPOCHS = {"target_share": 1.0, "epochs": 100, "patience": 100}
_BUDDY_METHOD = _AUTHORS_HEAD | {"masking": False, "near_counts": False}
_BUDDY = _BUDDY_METHOD | _WHOLE_EPOCHS | {"hops": 2, "dropout": 0.5, "count_dropout": 0.5}
_BUDDY_PLANETOID = _BUDDY | {"hidden": 1024, "lr": 1e-4, "batch_size": 1024}
_BUDDY_OGB = _BUDDY | {"batch_size": 65_536}
_BUDDY_PRESETS: Presets = {
    "cora": _BUDDY_PLANETOID,
    "citeseer": _BUDDY_PLANETOID,
    "pubmed": _BUDDY_PLANETOID | {"hops": 3, "dropout": 0.2},
    "ogbl-ppa": _BUDDY_OGB
    | {"features": False, "embeddings": False, "lr": 0.03, "near_counts": True}
    | {"normalised_counts": True, "resource_allocation": True},
    "ogbl-citation2": _BUDDY_OGB
    | {"sign_steps": 3, "hidden": 128, "lr": 0.0005, "negative_ratio": 5.0},
}
_BUDDY_PRESETS = with_heart(_BUDDY_PRESETS)
_MPLP_OGB = (
    _AUTHORS_HEAD
    | _WHOLE_EPOCHS
    | {"form": "walks", "scaling": "ra", "signature_size": 1024, "one_hot_hubs": 0}
    | {"features": False, "embeddings": True, "hidden": 256, "count_dropout": 0.6}
    | {"lr": 0.005, "batch_size": 65_536}
)
_MPLP_PRESETS: Presets = dict.fromkeys(("ogbl-ppa", "ogbl-citation2"), _MPLP_OGB)
_TRAINING: Space = {"lr": LEARNING_RATE, "hidden": (64, 128, 256), "dropout": DROPOUT}
_NCN: Space = {
    **_TRAINING,
    "encoder_lr": LEARNING_RATE,
    **dict.fromkeys(("feature_dropout", "encoder_dropout", "output_dropout"), DROPOUT),
}

PAIRWISE_MODELS = [
    Declaration(
        "ncn",
        "pairwise",
        "neural common neighbours",
        "Wang, Yang and Zhang 2024",
        "lpcli.models.pairwise.ncn:Ncn",
        NcnSettings,
        _NCN_PRESETS,
        space=_NCN,
        authors_presets=tuple(_NCN_PRESETS),
    ),
    Declaration(
        "ncnc",
        "pairwise",
        "NCN that also completes missing neighbours",
        "Wang, Yang and Zhang 2024",
        "lpcli.models.pairwise.ncn:Ncnc",
        NcncSettings,
        _NCNC_PRESETS,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={**_NCN, "alpha": Range(0.1, 1.0)},
        authors_presets=tuple(_NCNC_PRESETS),
    ),
    Declaration(
        "buddy",
        "pairwise",
        "distance counts from sketches of neighbourhoods",
        "Chamberlain et al. 2023",
        "lpcli.models.pairwise.buddy:Buddy",
        BuddySettings,
        _BUDDY_PRESETS,
        {"unmasked, with the authors' head": _BUDDY_METHOD},
        space={**_TRAINING, "count_dropout": DROPOUT, "hops": Range(1, 3)},
        authors_presets=tuple(_BUDDY_PRESETS),
    ),
    Declaration(
        "mplp",
        "pairwise",
        "distance counts from random signatures",
        "Dong, Guo and Chawla 2024",
        "lpcli.models.pairwise.mplp:Mplp",
        MplpSettings,
        _MPLP_PRESETS,
        {"MPLP+": {"form": "walks"}, "learned scaling": {"scaling": "learned"}},
        space={**_TRAINING, "count_dropout": DROPOUT, "scaling": ("none", "ra", "learned")},
        authors_presets=tuple(_MPLP_PRESETS),
    ),
    Declaration(
        "lpformer",
        "pairwise",
        "attention over the nodes that PageRank picks for a pair",
        "Shomer, Ma, Mao, Li, Wu and Tang 2024",
        "lpcli.models.pairwise.lpformer:LpFormer",
        LpFormerSettings,
        search_pairs=1_000_000,
        space={
            "lr": LEARNING_RATE,
            "dropout": DROPOUT,
            "feature_dropout": DROPOUT,
            "layers": Range(1, 3),
        },
    ),
    Declaration(
        "nbfnet",
        "pairwise",
        "learned Bellman-Ford paths from each end",
        "Zhu, Zhang, Xhonneux and Tang 2021",
        "lpcli.models.pairwise.nbfnet:NbfNet",
        NbfNetSettings,
        variants={"PNA": {"aggregation": "pna"}},
        search_pairs=SLOW_SEARCH_PAIRS,
        space={"lr": LEARNING_RATE, "layers": Range(2, 6)},
    ),
]
