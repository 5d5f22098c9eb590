"""The settings of the pairwise models, and their entries in the registry."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lpcli.models import heart_presets
from lpcli.models.declaration import RELATIONS, SLOW_SEARCH_PAIRS, Declaration
from lpcli.models.node.settings import LinkBatch, LinkSettings, MessageSettings
from lpcli.models.pairwise import presets
from lpcli.models.settings import (
    Epochs,
    FeatureDropout,
    Hidden,
    Layers,
    LearningRate,
    MultiPassSettings,
    Patience,
    Rate,
    Share,
    TargetShare,
)
from lpcli.models.space import DROPOUT, LEARNING_RATE, Range, Space


class NcnSettings(MessageSettings, MultiPassSettings):
    """The settings of `ncn`, the neural common neighbour model."""

    epochs: Epochs = 200
    patience: Patience = 40
    lr: LearningRate = 0.003
    hidden: Hidden = 128
    target_share: TargetShare = 0.25
    batch_size: LinkBatch = 16_384
    layers: Layers = 1
    jumping_knowledge: bool = Field(
        False, description="a node's vector is a learned mix of the outputs of all layers"
    )
    encoder_lr: float = Field(0.005, gt=0, description="learning rate of the encoder")
    feature_dropout: FeatureDropout = 0.3
    encoder_dropout: Rate = Field(0.1, description="dropout before the propagation")
    output_dropout: Rate = Field(0.1, description="dropout after the propagation")
    dropout: Rate = Field(0.1, description="dropout in the decoder")
    link_dropout: Rate = Field(
        0.0,
        description="share of the links that is dropped, in training, before common neighbours "
        "are found",
    )
    output_layers: int = Field(1, ge=1, le=64, description="hidden layers of the last MLP")
    node_embeddings: Literal["orthogonal", "linear"] = Field(
        "orthogonal",
        description="the input on a graph without features: orthogonal (learned embeddings that "
        "start orthogonal) or linear (the feature layer applied to one-hot node ids)",
    )


class NcncSettings(NcnSettings):
    """The settings of `ncnc`: NCN's, and how much a likely but missing common neighbour counts."""

    scale: float = Field(
        4.3,
        description="a missing link to a neighbour gets the probability sigmoid(scale × (logit − "
        "offset))",
    )
    offset: float = Field(2.8, description="the logit at which that sigmoid is one half")
    prior: float = Field(
        0.75, gt=0, description="the odds of that probability are multiplied by this"
    )
    alpha: float = Field(
        1.0, ge=0, description="weight of the predicted common neighbours, beside the observed ones"
    )
    max_completions: int = Field(
        64,
        ge=1,
        description="maximum number of each end's neighbours that are tried as missing common "
        "neighbours; a node with more gets a sample",
    )


class LpFormerSettings(MessageSettings, MultiPassSettings):
    """The settings of `lpformer`, with the PageRank thresholds that pick the attended nodes."""

    epochs: Epochs = 50
    patience: Patience = 10
    lr: LearningRate = 0.005
    hidden: Hidden = 128
    target_share: TargetShare = 1.0
    batch_size: LinkBatch = 1024
    layers: Layers = 1
    feature_dropout: FeatureDropout = 0.5
    dropout: Rate = Field(
        0.1,
        description="dropout in the GCN, in the attention, and of the nodes that are attended to",
    )
    near_threshold: Share = Field(
        0.01,
        description="a neighbour of only one end is attended to if its personalised PageRank from "
        "both ends is at least this",
    )
    far_threshold: Share = Field(
        0.01, description="the same threshold for a node that is a neighbour of neither end"
    )
    tolerance: float = Field(
        3e-4,
        gt=0,
        lt=1,
        description="tolerance of the push algorithm that approximates personalised PageRank",
    )


class NbfNetSettings(LinkSettings):
    """The settings of `nbfnet`, which always masks the links that a step trains on."""

    epochs: Epochs = 20
    patience: Patience = 4
    lr: LearningRate = 0.005
    hidden: Hidden = 32
    target_share: TargetShare = 1.0
    batch_size: int = Field(32, ge=1, description="links per step")
    layers: Layers = 6
    aggregation: Literal["sum", "pna"] = Field(
        "sum", description="how a node aggregates its messages: sum or pna"
    )
    typed_negatives: int = Field(32, ge=1, description="with typed links: negatives per link")
    adversarial_temperature: float = Field(
        0.5,
        gt=0,
        description="with typed links: temperature of self-adversarial sampling; the lower, the "
        "more the hardest negatives count",
    )
    query_dependent: bool = Field(
        True,
        description="with typed links: compute each relation's vector from that of the query's "
        "relation",
    )
    hide_whole_pairs: bool = Field(
        False, description="with typed links: hide every link between the ends of a training link"
    )

    @property
    def masks_targets(self) -> bool:
        """Always true: NBFNet hides the links that a step trains on from its message passing."""
        return True


class CountSettings(MessageSettings):
    """The settings that `buddy` and `mplp` share, which score a pair from counts of nodes."""

    epochs: Epochs = 150
    patience: Patience = 50
    hidden: Hidden = 64
    target_share: TargetShare = 0.2
    batch_size: LinkBatch = 16_384
    embeddings: bool = Field(False, description="without features, learn a vector per node")
    dropout: Rate = Field(0.3, description="dropout in the decoder's branch for the node vectors")
    count_dropout: Rate = Field(
        0.0, description="dropout in the decoder's branch for the structural counts"
    )
    count_hidden: Annotated[int, Field(ge=1)] | None = Field(
        64,
        description="width of the layer that reads the structural counts; null for the number of "
        "counts",
    )
    log_counts: bool = Field(True, description="put the counts on a logarithmic scale (asinh)")


class BuddySettings(CountSettings, MultiPassSettings):
    """The settings of `buddy`: the sizes of its sketches, and which counts it reads."""

    hops: int = Field(
        3,
        ge=1,
        le=8,
        description="radius k, in hops, of the largest neighbourhood that is sketched",
    )
    permutations: int = Field(128, ge=1, le=65_536, description="length of a MinHash sketch")
    precision: int = Field(8, ge=4, le=16, description="a HyperLogLog has 2^precision registers")
    near_counts: bool = Field(
        True,
        description="also use the counts of the nodes that are fewer than k hops from one end and "
        "more than k from the other",
    )
    normalised_counts: bool = Field(
        False, description="also use the counts divided by √(d_u d_v), where d is the degree"
    )
    resource_allocation: bool = Field(
        False, description="also use the pair's exact resource allocation index"
    )
    sign_steps: int = Field(
        0,
        ge=0,
        le=16,
        description="read the features X and this many propagation steps of them, as SIGN does; 0 "
        "reads only ÂX",
    )


class MplpSettings(CountSettings):
    """The settings of `mplp`: its form, its GCN, and the length and scale of its signatures."""

    epochs: Epochs = 100
    lr: LearningRate = 0.02
    form: Literal["distances", "walks"] = Field(
        "distances",
        description="what is counted: distances (shortest-path distances and walks, as in MPLP) "
        "or walks (walks alone, as in MPLP+)",
    )
    layers: Layers = 2
    feature_dropout: FeatureDropout = 0.7
    jumping_knowledge: bool = Field(
        True, description="a node's vector is a learned mix of the outputs of all layers"
    )
    product_layers: int = Field(2, ge=1, le=64, description="layers of the MLP on h_u ⊙ h_v")
    signature_size: int = Field(
        256, ge=1, le=65_536, description="dimension F of each node's random signature vector"
    )
    one_hot_hubs: int = Field(
        64,
        ge=0,
        description="this many nodes of the highest degree get one-hot signatures in place of "
        "random ones",
    )
    scaling: Literal["none", "ra", "learned"] = Field(
        "ra",
        description="the factor on a node's signature: none (1), ra ((degree + 1)^-½) or learned "
        "(1 + MLP(h ‖ degree))",
    )
    max_degree: int = Field(
        512,
        ge=2,
        description="paths through a node of a higher degree than this are skipped when the nodes "
        "at distance two are found",
    )

    @model_validator(mode="after")
    def _leave_coordinates_for_other_nodes(self) -> Self:
        """Refuse settings in which the hubs would take all of a signature's coordinates."""
        if self.one_hot_hubs >= self.signature_size:
            raise ValueError(f"one_hot_hubs={self.one_hot_hubs} must be less than signature_size.")
        return self


_TRAINING: Space = {"lr": LEARNING_RATE, "hidden": (64, 128, 256), "dropout": DROPOUT}
_NCN: Space = {
    **_TRAINING,
    "encoder_lr": LEARNING_RATE,
    "feature_dropout": DROPOUT,
    "encoder_dropout": DROPOUT,
    "output_dropout": DROPOUT,
}

PAIRWISE_MODELS = [
    Declaration(
        "ncn",
        "pairwise",
        "neural common neighbours",
        "Wang, Yang and Zhang 2024",
        "lpcli.models.pairwise.ncn:Ncn",
        NcnSettings,
        presets.NCN | heart_presets.over_authors_presets(heart_presets.NCN, presets.NCN),
        space=_NCN,
        authors_presets=tuple(presets.NCN),
        heart_presets=tuple(heart_presets.NCN),
    ),
    Declaration(
        "ncnc",
        "pairwise",
        "NCN that also completes missing neighbours",
        "Wang, Yang and Zhang 2024",
        "lpcli.models.pairwise.ncn:Ncnc",
        NcncSettings,
        presets.NCNC | heart_presets.over_authors_presets(heart_presets.NCNC, presets.NCNC),
        search_pairs=SLOW_SEARCH_PAIRS,
        space={**_NCN, "alpha": Range(0.1, 1.0)},
        authors_presets=tuple(presets.NCNC),
        heart_presets=tuple(heart_presets.NCNC),
    ),
    Declaration(
        "buddy",
        "pairwise",
        "distance counts from sketches of neighbourhoods",
        "Chamberlain et al. 2023",
        "lpcli.models.pairwise.buddy:Buddy",
        BuddySettings,
        presets.BUDDY | heart_presets.over_authors_presets(heart_presets.BUDDY, presets.BUDDY),
        variants={"unmasked, with the authors' head": presets.BUDDY_AUTHORS_METHOD},
        space={**_TRAINING, "count_dropout": DROPOUT, "hops": Range(1, 3)},
        authors_presets=tuple(presets.BUDDY),
        heart_presets=tuple(heart_presets.BUDDY),
    ),
    Declaration(
        "mplp",
        "pairwise",
        "distance counts from random signatures",
        "Dong, Guo and Chawla 2024",
        "lpcli.models.pairwise.mplp:Mplp",
        MplpSettings,
        presets.MPLP,
        variants={"MPLP+": {"form": "walks"}, "learned scaling": {"scaling": "learned"}},
        space={**_TRAINING, "count_dropout": DROPOUT, "scaling": ("none", "ra", "learned")},
        authors_presets=tuple(presets.MPLP),
    ),
    Declaration(
        "lpformer",
        "pairwise",
        "attention over the nodes that PageRank picks for a pair",
        "Shomer, Ma, Mao, Li, Wu and Tang 2024",
        "lpcli.models.pairwise.lpformer:LpFormer",
        LpFormerSettings,
        presets.LPFORMER,
        authors_presets=tuple(presets.LPFORMER),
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
        presets={"fb15k-237": {"aggregation": "pna", "batch_size": 64, "hide_whole_pairs": True}},
        authors_presets=("fb15k-237",),
        variants={"PNA": {"aggregation": "pna"}},
        reads=RELATIONS,
        typed_implementation="lpcli.models.pairwise.typed_nbfnet:TypedNbfNet",
        search_pairs=SLOW_SEARCH_PAIRS,
        space={"lr": LEARNING_RATE, "layers": Range(2, 6)},
    ),
]
