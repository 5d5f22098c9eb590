"""The settings and the declarations of the node models, which need no torch to be listed."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from lpcli.models import heart_presets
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
    MultiPassSettings,
    Patience,
    Rate,
)
from lpcli.models.space import DROPOUT, LEARNING_RATE, WEIGHT_DECAY, Range, Space


class GnnSettings(DecoderSettings, MessageSettings):
    """The settings that GRAFF-LP shares with the stacks of layers, such as GCN and GAT."""

    decoder: Literal["mlp", "dot"] = Field(
        "mlp",
        description="how a pair is scored: mlp (an MLP on z_u ⊙ z_v) or dot (the dot product)",
    )
    layers: Layers = 2
    dropout: Rate = Field(
        0.3, description="dropout after the encoder and, without `residual`, between the layers"
    )
    batch_norm: bool = Field(
        False, description="add batch normalisation wherever `dropout` is applied"
    )
    fanout: list[Annotated[int, Field(ge=1)]] | None = Field(
        None,
        description="neighbour sampling: the links to sample per node at each hop, as in 15,10; "
        "null trains on the whole graph",
    )

    @property
    def sampled_fanout(self) -> list[int] | None:
        """The setting `fanout`: links sampled per node at each hop, or None for the whole graph."""
        return self.fanout

    @field_validator("fanout", mode="before")
    @classmethod
    def _parse_fanout(cls, given: Any) -> Any:
        """Turn a fanout that is given as one number, or as text like "10,5", into a list."""
        if isinstance(given, str):
            # A part that is no number stays text, for the validation to refuse.
            return [int(part) if part.strip().isdecimal() else part for part in given.split(",")]
        return [given] if isinstance(given, int) else given


class LayerStackSettings(GnnSettings, NormalisingSettings, MultiPassSettings):
    """The settings of a model whose encoder is a stack of layers: all that GCN, GAT or GIN has."""

    encoder: Literal["linear", "none"] = Field(
        "linear",
        description="linear puts a linear layer before the GNN; none feeds the features straight "
        "into it",
    )
    residual: bool = Field(True, description="use residual layers, h + ReLU(layer(h))")


class MlpSettings(LayerStackSettings):
    """The settings of `mlp`, which may read a pair's heuristics in place of its nodes."""

    inputs: Literal["nodes", "heuristics"] = Field(
        "nodes",
        description="what the MLP reads: nodes (the node features) or heuristics (only the pair's "
        "CN, AA and RA)",
    )

    @model_validator(mode="after")
    def _refuse_sampled_heuristics(self) -> Self:
        """Raise a ValueError if the heuristics would be computed on a sample of the graph."""
        if self.inputs == "heuristics" and self.fanout is not None:
            raise ValueError("inputs=heuristics needs the whole graph; set fanout=null.")
        return self


class SageSettings(LayerStackSettings):
    """The settings of GraphSAGE, which add how a layer aggregates and normalises."""

    aggregation: Literal["mean", "max"] = Field(
        "mean", description="how the neighbours are aggregated: mean or max"
    )
    normalise: bool = Field(True, description="scale each layer's output to unit length")

    @property
    def unused_inputs(self) -> frozenset[str]:
        """The link weights under max aggregation, which ignores them, and otherwise nothing."""
        return WEIGHTS if self.aggregation == "max" else frozenset()

    @model_validator(mode="after")
    def _refuse_max_without_encoder(self) -> Self:
        """Raise a ValueError if the max would be taken of raw features, which may be sparse."""
        if self.aggregation == "max" and self.encoder == "none":
            raise ValueError("aggregation=max needs encoder=linear.")
        return self


class AgdnSettings(LayerStackSettings):
    """The settings of AGDN, which add the diffusion inside each layer."""

    hops: int = Field(2, ge=1, le=100, description="diffusion steps inside each layer")
    attention_dropout: Rate = Field(0.0, description="dropout on the attention matrix")


class GraffSettings(GnnSettings):
    """The settings of GRAFF-LP. The module `graff` matches them to the paper's symbols."""

    decoder: Literal["mlp", "dot", "gradient"] = Field(  # type: ignore[assignment]
        "mlp",
        description="how a pair is scored: mlp (an MLP on z_u ⊙ z_v), dot (the dot product) or "
        "gradient (an MLP on the pair's squared edge gradient)",
    )
    step_size: float = Field(0.5, gt=0, description="the Euler step τ")
    self_loops: bool = Field(True, description="add self-loops before normalising the adjacency")
    shared_weights: bool = Field(True, description="all steps use the same weights")
    symmetric: bool = Field(True, description="keep the mixing matrix W symmetric")
    linear: bool = Field(False, description="leave out the ReLU")


class DisenLinkSettings(MessageSettings):
    """The settings of DisenLink and its latent factors."""

    lr: LearningRate = 0.001
    hidden: Hidden = 32
    factors: int = Field(5, ge=1, le=64, description="number of latent factors K")
    factor_hidden: int = Field(32, ge=1, description="width of each factor's vector")
    beta: float = Field(
        0.6,
        ge=0,
        le=1,
        description="weight of a node's own factor vector; its neighbours' sum has the weight 1 − "
        "beta",
    )
    feature_dropout: FeatureDropout = 0.0
    link_totals: Literal["sender", "receiver"] = Field(
        "sender",
        description="within a factor, a link's weight is normalised by the total weight of this "
        "end: sender or receiver",
    )


class Ps2Settings(DecoderSettings, MessageSettings):
    """The settings of PS2: its GCN, its selector, and its two phases of training."""

    epochs: Epochs = 200
    patience: Patience = 50
    hidden: Hidden = 32
    decoder_layers: DecoderLayers = 2
    decoder_dropout: DecoderDropout = 0.5
    layers: Layers = 3
    dropout: Rate = Field(0.5, description="dropout between the GCN layers")
    selector_hidden: int = Field(
        256,
        ge=1,
        description="width of the selector, the network that picks a number of hops for each end "
        "of a pair",
    )
    temperature: float = Field(
        0.07, gt=0, description="temperature of the selector's softmax during the search phase"
    )
    search_share: float = Field(
        0.1,
        gt=0,
        lt=1,
        description="share of the training links that is set aside to train the selector",
    )
    finetune_lr: float = Field(1e-4, gt=0, description="learning rate once the selector is frozen")
    max_gradient_norm: Annotated[float, Field(gt=0)] | None = Field(
        1.0, description="gradients are clipped to this norm; null for no limit"
    )


class RefinedGaeSettings(MessageSettings):
    """The settings of Refined-GAE: its two encoders and its deep head."""

    epochs: Epochs = 150
    patience: Patience = 60
    weight_decay: float = Field(0.0, ge=0, description="AdamW's decoupled weight decay")
    layers: Layers = 3
    dropout: Rate = Field(
        0.2, description="dropout between the propagation steps of the features, and in the decoder"
    )
    embedding_residual: float = Field(
        0.1,
        ge=0,
        description="on a graph without features, the weight with which the initial embeddings "
        "are added after each layer",
    )
    decoder_layers: DecoderLayers = 2
    decoder_residual: bool = Field(
        True, description="add the decoder's input to each of its layers"
    )
    activation: Literal["relu", "gelu", "silu"] = Field(
        "relu", description="activation function of the decoder"
    )
    max_gradient_norm: float = Field(1.0, gt=0, description="gradients are clipped to this norm")


_TRAINING_SPACE: Space = {
    "lr": LEARNING_RATE,
    "weight_decay": WEIGHT_DECAY,
    "hidden": (32, 64, 128, 256),
}
_GNN_SPACE: Space = {
    **_TRAINING_SPACE,
    "layers": Range(1, 4),
    "dropout": DROPOUT,
    "target_share": Range(0.1, 0.6),
    "negative_ratio": (1.0, 2.0, 4.0, 8.0),
    "decoder_layers": Range(0, 2),
}
_UNMASKED_VARIANT = {"without masking": {"masking": False}}

NODE_MODELS = [
    Declaration(
        name="mlp",
        family="node",
        summary="node features alone, no message passing",
        citation="Rumelhart, Hinton and Williams 1986",
        implementation="lpcli.models.node.layer_stacks:Mlp",
        settings=MlpSettings,
        presets=presets.MLP | heart_presets.MLP,
        heart_presets=tuple(heart_presets.MLP),
        space=_GNN_SPACE,
    ),
    Declaration(
        name="gcn",
        family="node",
        summary="graph convolutional network",
        citation="Kipf and Welling 2017",
        implementation="lpcli.models.node.layer_stacks:Gcn",
        settings=LayerStackSettings,
        presets=presets.GNN | heart_presets.GCN,
        heart_presets=tuple(heart_presets.GCN),
        variants=_UNMASKED_VARIANT,
        space=_GNN_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="sage",
        family="node",
        summary="GraphSAGE, with mean or max aggregation",
        citation="Hamilton, Ying and Leskovec 2017",
        implementation="lpcli.models.node.layer_stacks:Sage",
        settings=SageSettings,
        presets=presets.GNN | heart_presets.SAGE,
        heart_presets=tuple(heart_presets.SAGE),
        variants={"max": {"aggregation": "max", "encoder": "linear"}, **_UNMASKED_VARIANT},
        space=_GNN_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="gat",
        family="node",
        summary="graph attention network",
        citation="Veličković et al. 2018",
        implementation="lpcli.models.node.layer_stacks:Gat",
        settings=LayerStackSettings,
        presets=presets.GNN,
        variants=_UNMASKED_VARIANT,
        space=_GNN_SPACE,
    ),
    Declaration(
        name="gin",
        family="node",
        summary="graph isomorphism network",
        citation="Xu, Hu, Leskovec and Jegelka 2019",
        implementation="lpcli.models.node.layer_stacks:Gin",
        settings=LayerStackSettings,
        presets=presets.GNN,
        variants=_UNMASKED_VARIANT,
        space=_GNN_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="agdn",
        family="node",
        summary="attention over several hops of diffusion",
        citation="Sun, Hu, Gu, Chen and Yang 2022",
        implementation="lpcli.models.node.layer_stacks:Agdn",
        settings=AgdnSettings,
        presets=presets.AGDN,
        variants=_UNMASKED_VARIANT,
        space={**_GNN_SPACE, "hops": Range(1, 4)},
        authors_presets=tuple(presets.AGDN_AUTHORS),
    ),
    Declaration(
        name="ps2",
        family="node",
        summary="GCN that selects the number of hops for each end of a pair",
        citation="Tan et al. 2023",
        implementation="lpcli.models.node.ps2:Ps2",
        settings=Ps2Settings,
        variants=_UNMASKED_VARIANT,
        search_pairs=SLOW_SEARCH_PAIRS,
        space={**_TRAINING_SPACE, "dropout": DROPOUT},
    ),
    Declaration(
        name="disenlink",
        family="node",
        summary="disentangled factors for heterophilic graphs",
        citation="Zhou, Guo, Aggarwal, Zhang and Wang 2022",
        implementation="lpcli.models.node.disenlink:DisenLink",
        settings=DisenLinkSettings,
        presets=presets.DISENLINK,
        variants=_UNMASKED_VARIANT,
        space={
            **_TRAINING_SPACE,
            "factors": Range(2, 8),
            "beta": Range(0.1, 0.9),
            "feature_dropout": DROPOUT,
        },
    ),
    Declaration(
        name="graff-lp",
        family="node",
        summary="gradient-flow GNN for heterophilic graphs",
        citation="Di Francesco, Caso, Bucarelli and Silvestri 2024",
        implementation="lpcli.models.node.graff:GraffLp",
        settings=GraffSettings,
        presets=presets.GRAFF_LP,
        variants={
            "unshared weights": {"shared_weights": False},
            "no symmetry": {"symmetric": False},
            "linear": {"linear": True},
            "gradient readout": {"decoder": "gradient"},
            "patience 10": {"patience": 10},
            **_UNMASKED_VARIANT,
        },
        space={**_GNN_SPACE, "layers": Range(1, 9), "step_size": Range(0.05, 0.75, log=True)},
        reads=WEIGHTS,
    ),
    Declaration(
        name="refined-gae",
        family="node",
        summary="GAE with a wide linear encoder and a deep MLP decoder",
        citation="Ma, Wang, Wang and Zhang 2025",
        implementation="lpcli.models.node.refined_gae:RefinedGae",
        settings=RefinedGaeSettings,
        presets=presets.REFINED_GAE,
        variants=_UNMASKED_VARIANT,
        space={
            **_TRAINING_SPACE,
            "layers": Range(1, 4),
            "dropout": DROPOUT,
            "decoder_layers": Range(1, 4),
        },
        authors_presets=tuple(presets.REFINED_GAE),
    ),
]
