"""The settings of the subgraph models, and their entries in the registry."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from lpcli.models.declaration import DIRECTION, SLOW_SEARCH_PAIRS, Declaration
from lpcli.models.node.settings import LinkBatch, MessageSettings
from lpcli.models.normalisation import FeatureNorm, NormalisingSettings
from lpcli.models.settings import (
    Epochs,
    FeatureDropout,
    FeatureSettings,
    Hidden,
    Layers,
    LearningRate,
    Patience,
    Rate,
)
from lpcli.models.space import DROPOUT, Range, Space
from lpcli.models.subgraph import presets

PairFeature = Literal["spd", "spn", "cn", "jaccard", "aa", "ra"]
Hops = Annotated[int, Field(ge=1, le=100, description="radius of the enclosing subgraph")]
NgnnLayers = Annotated[
    Literal["none", "first", "all"], Field(description="which GCN layers get NGNN's extra stages")
]

MIN_SORTPOOL_K = 10  # the fewest rows that DGCNN's pooling and second convolution can read


class SubgraphSettings(FeatureSettings):
    """The settings of every model that extracts the enclosing subgraph of each pair."""

    epochs: Epochs = 12
    patience: Patience = 4
    lr: LearningRate = 0.001
    batch_size: int = Field(128, ge=1, description="pairs per step")
    batch_nodes: int = Field(
        65_536,
        ge=1,
        le=2**21,
        description="a step whose subgraphs have more nodes than this is split into several",
    )
    hops: Hops = 2
    max_nodes_per_hop: Annotated[int, Field(ge=1)] | None = Field(
        100, description="most new nodes in a hop, beyond which they are sampled; null keeps all"
    )
    hidden: Hidden = 32
    dropout: Rate = Field(0.5, description="dropout before the last layer")


class S3grlSettings(SubgraphSettings, NormalisingSettings):
    """The settings of `s3grl`."""

    hidden: Hidden = 256
    powers: int = Field(3, ge=1, le=32, description="highest power of the diffusion matrix")
    pooling: Literal["mean", "sum"] = Field(
        "mean", description="how the common neighbours' rows are pooled"
    )
    feature_norm: FeatureNorm = "rows"
    decoder_norm: bool = Field(True, description="batch normalisation in the decoder too")
    node2vec_width: int = Field(
        16, ge=0, description="without features, read node2vec vectors this wide; 0 for none"
    )
    walk_epochs: int = Field(20, ge=1, description="most epochs of skip-gram for those vectors")


class DgcnnSettings(SubgraphSettings, NormalisingSettings):
    """The settings of the DGCNN network, which are all that `seal` has."""

    layers: Layers = 3
    sortpool_k: Annotated[int, Field(ge=MIN_SORTPOOL_K)] | None = Field(
        None, description="rows that SortPool keeps; null for the 60th percentile of sizes"
    )
    feature_dropout: FeatureDropout = 0.0

    def extra_stages(self, layer: int) -> int:
        """Count NGNN's stages, each a ReLU and a linear layer, that follow this GCN layer."""
        return 0


class NgnnSettings(DgcnnSettings):
    """The settings of `ngnn`: DGCNN's, and where extra stages go inside its GCN layers."""

    feature_dropout: FeatureDropout = 0.5
    ngnn_layers: NgnnLayers = "first"
    ngnn_stages: int = Field(1, ge=1, le=2, description="ReLU and linear stages after such a layer")

    def extra_stages(self, layer: int) -> int:
        """Count the ReLU and linear stages that follow a GCN layer, numbered from 0.

        That is `ngnn_stages` for a layer that `ngnn_layers` selects, and otherwise 0.
        """
        has_stages = self.ngnn_layers == "all" or (self.ngnn_layers == "first" and layer == 0)
        return self.ngnn_stages if has_stages else 0


class SiegSettings(NgnnSettings):
    """The settings of `sieg`: its GNN's, its transformer's, and the switches of its ablations."""

    ngnn_layers: NgnnLayers = "none"
    gnn: bool = Field(True, description="use the DGCNN branch")
    neighbour_features: bool = Field(False, description="give the GNN every node's features")
    transformer: Literal["bst", "fct", "none"] = Field(
        "bst",
        description="bst attends between the two targets, fct among all nodes, and none omits it",
    )
    blocks: int = Field(1, ge=1, le=64, description="transformer blocks")
    transformer_hidden: int = Field(64, ge=1, description="width of the transformer")
    heads: int = Field(8, ge=1, description="attention heads")
    transformer_dropout: Rate = Field(0.1, description="dropout inside the transformer")
    pair_features: list[PairFeature] = Field(
        ["spd", "spn", "cn", "jaccard", "aa"],
        min_length=1,
        description=f"any of {', '.join(get_args(PairFeature))}",
    )
    spd_scope: Literal["subgraph", "graph"] = Field(
        "subgraph",
        description="whether shortest paths are measured in the subgraph or in the whole graph",
    )

    @field_validator("pair_features", mode="before")
    @classmethod
    def _split_at_commas(cls, given: Any) -> Any:
        """Accept the pair features as one string, such as "spd,cn", as well as a list."""
        return given.split(",") if isinstance(given, str) else given

    @field_validator("pair_features")
    @classmethod
    def _spell_one_way(cls, chosen: list[PairFeature]) -> list[PairFeature]:
        """Put the pair features in a fixed order without repeats, so that equal sets are equal."""
        return [name for name in get_args(PairFeature) if name in chosen]

    @model_validator(mode="after")
    def _check_branches(self) -> Self:
        """Refuse settings whose GNN and transformer branches cannot be built."""
        if not self.gnn and self.transformer == "none":
            raise ValueError("gnn=false needs a transformer.")
        if self.neighbour_features and not self.gnn:
            raise ValueError("neighbour_features=true needs gnn=true.")
        if self.transformer_hidden % self.heads:
            raise ValueError("transformer_hidden must be a multiple of heads.")
        return self


class SurelSettings(MessageSettings, NormalisingSettings):
    """The settings of `surel`, in both of its forms."""

    epochs: Epochs = 50
    patience: Patience = 10
    lr: LearningRate = 0.003
    hidden: Hidden = 32
    batch_size: LinkBatch = 64
    features: bool = Field(False, description="add an MLP of the two ends' features")
    form: Literal["walks", "sets"] = Field(
        "walks", description="walks through an LSTM (SUREL), or sets of nodes (SUREL+)"
    )
    pooling: Literal["mean", "attention"] = Field(
        "mean", description="how the rows of a set of nodes are pooled"
    )
    walks: int = Field(24, ge=1, le=1000, description="walks per node")
    walk_length: int = Field(4, ge=2, le=6, description="nodes in a walk, its start included")
    dropout: Rate = Field(0.1, description="dropout before the last layer")


_TRAINING: Space = {"lr": Range(2e-4, 5e-3, log=True), "dropout": Range(0.0, 0.6)}
_DGCNN: Space = {
    **_TRAINING,
    "hops": Range(1, 2),
    "hidden": (16, 32, 64),
    "feature_dropout": DROPOUT,
}
_FCT = {"transformer": "fct"}

SUBGRAPH_MODELS = [
    Declaration(
        "seal",
        "subgraph",
        "DGCNN on the labelled enclosing subgraph",
        "Zhang and Chen 2018",
        "lpcli.models.subgraph.seal:Seal",
        DgcnnSettings,
        presets.SEAL,
        variants={"without features": {"features": False}},
        search_pairs=SLOW_SEARCH_PAIRS,
        space=_DGCNN,
        authors_presets=presets.AUTHORS_DATASETS,
        reads=DIRECTION,
    ),
    Declaration(
        "ngnn",
        "subgraph",
        "SEAL with a small network inside its GCN layers",
        "Song, Ma, Li, Zhang and Wipf 2021",
        "lpcli.models.subgraph.seal:Seal",
        NgnnSettings,
        presets.NGNN,
        search_pairs=SLOW_SEARCH_PAIRS,
        space=_DGCNN,
        reads=DIRECTION,
    ),
    Declaration(
        "sieg",
        "subgraph",
        "subgraph GNN with a pairwise structural transformer",
        "Shi, Hu, Zhao, He, Zhang and Zhou 2024",
        "lpcli.models.subgraph.sieg:Sieg",
        SiegSettings,
        presets.SIEG,
        variants={
            "with neighbour features": {"neighbour_features": True},
            "without BST": {"transformer": "none"},
            "without GNN": {"gnn": False},
            "FCT": _FCT,
            "FCT with neighbour features": {**_FCT, "neighbour_features": True},
            "FCT without GNN": {**_FCT, "gnn": False},
            "without FCT": {"transformer": "none"},
        },
        search_pairs=SLOW_SEARCH_PAIRS,
        space={
            **_DGCNN,
            "transformer_hidden": (64, 128, 256),
            "transformer_dropout": Range(0.0, 0.5),
        },
        authors_presets=presets.AUTHORS_DATASETS,
        reads=DIRECTION,
    ),
    Declaration(
        "surel",
        "subgraph",
        "joined random walks in place of a subgraph",
        "Yin, Zhang, Wang, Wang and Li 2022",
        "lpcli.models.subgraph.surel:Surel",
        SurelSettings,
        presets.SUREL,
        variants={"SUREL+": {"form": "sets"}},
        search_pairs=SLOW_SEARCH_PAIRS,
        space={**_TRAINING, "walks": Range(16, 128, log=True), "walk_length": Range(3, 5)},
        authors_presets=presets.AUTHORS_DATASETS,
    ),
    Declaration(
        "s3grl",
        "subgraph",
        "diffusion operators on the enclosing subgraph",
        "Louis, Jacob and Salehi-Abari 2023",
        "lpcli.models.subgraph.s3grl:S3grl",
        S3grlSettings,
        presets.S3GRL,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={**_TRAINING, "hops": Range(1, 3), "powers": Range(1, 5), "hidden": (64, 128, 256)},
        authors_presets=presets.AUTHORS_DATASETS,
    ),
]
