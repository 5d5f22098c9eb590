from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from lpcli.models.declaration import SLOW_SEARCH_PAIRS, WEIGHTS, Declaration
from lpcli.models.node import presets
from lpcli.models.node.settings import (
    DecoderDropout,
    DecoderLayers,
    DecoderSettings,
    MessageSettings,
)
from lpcli.models.normalisation import NormalisingSettings
from lpcli.models.settings import (
    Epochs,
    FeatureDropout,
    Hidden,
    Layers,
    LearningRate,
    Patience,
    Rate,
)
from lpcli.models.space import DROPOUT, LEARNING_RATE, WEIGHT_DECAY, Range, Space


class GnnSettings(DecoderSettings, MessageSettings):
    decoder: Literal["mlp", "dot"] = Field("mlp", description="mlp on z_u ⊙ z_v, or dot product")
    layers: Layers = 2
    dropout: Rate = Field(0.3, description="dropout after the encoder and between plain layers")
    batch_norm: bool = Field(False, description="batch normalisation wherever that dropout is")
    fanout: list[Annotated[int, Field(ge=1)]] | None = Field(
        None, description="links sampled per node at each hop of a step; null for the whole graph"
    )

    @property
    def sampled_fanout(self) -> list[int] | None:
        return self.fanout

    @field_validator("fanout", mode="before")
    @classmethod
    def _split_at_commas(cls, given: Any) -> Any:
        if isinstance(given, str):
            return [int(part) if part.strip().isdecimal() else part for part in given.split(",")]
        return [given] if isinstance(given, int) else given


class StackSettings(GnnSettings, NormalisingSettings):
    encoder: Literal["linear", "none"] = Field(
        "linear", description="a linear layer first, or the features straight into the GNN"
    )
    residual: bool = Field(True, description="h + ReLU(layer(h)), instead of plain layers")


class MlpSettings(StackSettings):
    inputs: Literal["nodes", "heuristics"] = Field(
        "nodes", description="the nodes' features, or only the pair's CN, AA and RA"
    )

    @model_validator(mode="after")
    def _check_fanout(self) -> Self:
        if self.inputs == "heuristics" and self.fanout is not None:
            raise ValueError("inputs=heuristics needs the whole graph; set fanout=null.")
        return self


class SageSettings(StackSettings):
    aggregation: Literal["mean", "max"] = Field("mean", description="mean or max of the neighbours")
    normalise: bool = Field(True, description="scale each layer's output to unit length")

    @property
    def unused_inputs(self) -> frozenset[str]:
        return WEIGHTS if self.aggregation == "max" else frozenset()

    @model_validator(mode="after")
    def _check_encoder(self) -> Self:
        if self.aggregation == "max" and self.encoder == "none":
            raise ValueError("aggregation=max needs encoder=linear.")
        return self


class AgdnSettings(StackSettings):
    hops: int = Field(2, ge=1, le=100, description="diffusion steps inside each layer")
    attention_dropout: Rate = Field(0.0, description="dropout on the attention matrix")


class GraffSettings(GnnSettings):
    decoder: Literal["mlp", "dot", "gradient"] = Field(  # type: ignore[assignment]
        "mlp", description="mlp on z_u ⊙ z_v, dot product, or mlp on the squared gradient"
    )
    step_size: float = Field(0.5, gt=0, description="the Euler step τ")
    self_loops: bool = Field(True, description="add self-loops before normalising the adjacency")
    shared_weights: bool = Field(True, description="all steps use the same weights")
    symmetric: bool = Field(True, description="keep the mixing matrix W symmetric")
    linear: bool = Field(False, description="leave out the ReLU")


class DisenLinkSettings(MessageSettings):
    lr: LearningRate = 0.001
    hidden: Hidden = 32
    factors: int = Field(5, ge=1, le=64, description="latent factors K")
    factor_hidden: int = Field(32, ge=1, description="width of each factor's vector")
    beta: float = Field(0.6, ge=0, le=1, description="weight of a node's own factor vector")
    feature_dropout: FeatureDropout = 0.0
    link_totals: Literal["sender", "receiver"] = Field(
        "sender", description="the end whose total weight in a factor divides a link's"
    )


class Ps2Settings(DecoderSettings, MessageSettings):
    epochs: Epochs = 200
    patience: Patience = 50
    hidden: Hidden = 32
    decoder_layers: DecoderLayers = 2
    decoder_dropout: DecoderDropout = 0.5
    layers: Layers = 3
    dropout: Rate = Field(0.5, description="dropout between the GCN layers")
    selector_hidden: int = Field(256, ge=1, description="width of the selector")
    temperature: float = Field(
        0.07, gt=0, description="of the selector's softmax during the search"
    )
    search_share: float = Field(0.1, gt=0, lt=1, description="training links kept for the selector")
    finetune_lr: float = Field(1e-4, gt=0, description="learning rate once the selector is frozen")
    max_gradient_norm: Annotated[float, Field(gt=0)] | None = Field(
        1.0, description="longer gradients are scaled to this; null for no limit"
    )


class RefinedGaeSettings(MessageSettings):
    epochs: Epochs = 150
    patience: Patience = 60
    weight_decay: float = Field(0.0, ge=0, description="AdamW's decoupled weight decay")
    layers: Layers = 3
    dropout: Rate = Field(0.2, description="dropout between the features' steps and in the head")
    embedding_residual: float = Field(
        0.1, ge=0, description="without features, the share of the embeddings added to each step"
    )
    decoder_layers: DecoderLayers = 2
    decoder_residual: bool = Field(True, description="add the head's input to each of its layers")
    activation: Literal["relu", "gelu", "silu"] = Field("relu", description="of the head")
    max_gradient_norm: float = Field(1.0, gt=0, description="longer gradients are scaled to this")


_TRAINING: Space = {"lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY, "hidden": (32, 64, 128, 256)}
_GNN: Space = {
    **_TRAINING,
    "layers": Range(1, 4),
    "dropout": DROPOUT,
    "target_share": Range(0.1, 0.6),
    "negative_ratio": (1.0, 2.0, 4.0, 8.0),
    "decoder_layers": Range(0, 2),
}
_UNMASKED = {"without masking": {"masking": False}}

NODE_MODELS = [
    Declaration(
        "mlp",
        "node",
        "node features alone, no message passing",
        "Rumelhart, Hinton and Williams 1986",
        "lpcli.models.node.baselines:Mlp",
        MlpSettings,
        presets.MLP,
        space=_GNN,
    ),
    Declaration(
        "gcn",
        "node",
        "graph convolutional network",
        "Kipf and Welling 2017",
        "lpcli.models.node.baselines:Gcn",
        StackSettings,
        presets.GNN,
        _UNMASKED,
        space=_GNN,
        reads=WEIGHTS,
    ),
    Declaration(
        "sage",
        "node",
        "GraphSAGE, with mean or max aggregation",
        "Hamilton, Ying and Leskovec 2017",
        "lpcli.models.node.baselines:Sage",
        SageSettings,
        presets.GNN,
        {"max": {"aggregation": "max", "encoder": "linear"}, **_UNMASKED},
        space=_GNN,
        reads=WEIGHTS,
    ),
    Declaration(
        "gat",
        "node",
        "graph attention network",
        "Veličković et al. 2018",
        "lpcli.models.node.baselines:Gat",
        StackSettings,
        presets.GNN,
        _UNMASKED,
        space=_GNN,
    ),
    Declaration(
        "gin",
        "node",
        "graph isomorphism network",
        "Xu, Hu, Leskovec and Jegelka 2019",
        "lpcli.models.node.baselines:Gin",
        StackSettings,
        presets.GNN,
        _UNMASKED,
        space=_GNN,
        reads=WEIGHTS,
    ),
    Declaration(
        "agdn",
        "node",
        "attention over several hops of diffusion",
        "Sun, Hu, Gu, Chen and Yang 2022",
        "lpcli.models.node.baselines:Agdn",
        AgdnSettings,
        presets.AGDN,
        _UNMASKED,
        space={**_GNN, "hops": Range(1, 4)},
        authors_presets=tuple(presets.AGDN_AUTHORS),
    ),
    Declaration(
        "ps2",
        "node",
        "GCN that selects each pair's two depths",
        "Tan et al. 2023",
        "lpcli.models.node.ps2:Ps2",
        Ps2Settings,
        variants=_UNMASKED,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={**_TRAINING, "dropout": DROPOUT},
    ),
    Declaration(
        "disenlink",
        "node",
        "disentangled factors for heterophilic graphs",
        "Zhou, Guo, Aggarwal, Zhang and Wang 2022",
        "lpcli.models.node.disenlink:DisenLink",
        DisenLinkSettings,
        presets.DISENLINK,
        variants=_UNMASKED,
        space={
            **_TRAINING,
            "factors": Range(2, 8),
            "beta": Range(0.1, 0.9),
            "feature_dropout": DROPOUT,
        },
    ),
    Declaration(
        "graff-lp",
        "node",
        "gradient-flow GNN for heterophilic graphs",
        "Di Francesco, Caso, Bucarelli and Silvestri 2024",
        "lpcli.models.node.graff:GraffLp",
        GraffSettings,
        presets.GRAFF_LP,
        {
            "unshared weights": {"shared_weights": False},
            "no symmetry": {"symmetric": False},
            "linear": {"linear": True},
            "gradient readout": {"decoder": "gradient"},
            "patience 10": {"patience": 10},
            **_UNMASKED,
        },
        space={**_GNN, "layers": Range(1, 9), "step_size": Range(0.05, 0.75, log=True)},
        reads=WEIGHTS,
    ),
    Declaration(
        "refined-gae",
        "node",
        "wide linear encoder under a deep decoder",
        "Ma, Wang, Wang and Zhang 2025",
        "lpcli.models.node.refined_gae:RefinedGae",
        RefinedGaeSettings,
        presets.REFINED_GAE,
        _UNMASKED,
        space={
            **_TRAINING,
            "layers": Range(1, 4),
            "dropout": DROPOUT,
            "decoder_layers": Range(1, 4),
        },
        authors_presets=tuple(presets.REFINED_GAE),
    ),
]
