"""The settings of the node frame, which other families build on."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from lpcli.models.settings import (
    Epochs,
    FeatureSettings,
    Hidden,
    LearningRate,
    Patience,
    Rate,
    TargetShare,
    TrainingSettings,
)

LinkBatch = Annotated[
    Annotated[int, Field(ge=1)] | None,
    Field(description="links per training step; null for all at once"),
]
NegativeRatio = Annotated[float, Field(gt=0, description="training negatives per link")]
Masking = Annotated[
    bool, Field(description="hide the links that a step trains on from that step's message passing")
]
DecoderLayers = Annotated[int, Field(ge=0, le=64, description="hidden layers of the decoder")]
DecoderHidden = Annotated[int, Field(ge=1, description="width of the decoder")]
DecoderDropout = Annotated[Rate, Field(description="dropout after each decoder layer")]


class LinkSettings(TrainingSettings):
    """The settings of every node model, which say how its positives and negatives are drawn."""

    epochs: Epochs = 400
    patience: Patience = 100
    lr: LearningRate = 0.01
    hidden: Hidden = 64
    target_share: TargetShare = 0.3
    batch_size: LinkBatch = None
    negative_ratio: NegativeRatio = 1.0

    @property
    def masks_targets(self) -> bool:
        """Whether the links that a step trains on are hidden from its message passing."""
        return False

    @property
    def sampled_fanout(self) -> list[int] | None:
        """How many links a step samples per node at each hop, or None for the whole graph."""
        return None


class MessageSettings(LinkSettings, FeatureSettings):
    """The settings of a model that passes messages along the links that it also trains on."""

    masking: Masking = True

    @property
    def masks_targets(self) -> bool:
        """Whether a step's links are hidden from message passing, as the setting `masking` says."""
        return self.masking

    @model_validator(mode="after")
    def _refuse_masking_every_link(self) -> Self:
        """Raise a ValueError if masking would leave no link to carry messages."""
        if self.masking and self.target_share == 1 and self.batch_size is None:
            raise ValueError(
                "target_share=1 would mask every link at once; set batch_size, or masking=false."
            )
        return self


class DecoderSettings(LinkSettings):
    """The settings of a node model whose decoder ends in an MLP."""

    decoder_layers: DecoderLayers = 1
    decoder_hidden: DecoderHidden = 32
    decoder_dropout: DecoderDropout = 0.0


class WalkSettings(TrainingSettings):
    """The settings of node2vec's biased random walks, and of skip-gram on them."""

    hidden: Hidden = 128
    p: float = Field(
        1.0,
        ge=0.01,
        le=100,
        description="node2vec's return parameter: a step back has the weight 1/p",
    )
    q: float = Field(
        1.0,
        ge=0.01,
        le=100,
        description="node2vec's in-out parameter: a step outwards has the weight 1/q",
    )
    walks: int = Field(10, ge=1, description="walks from each node in each skip-gram epoch")
    walk_length: int = Field(20, ge=2, description="nodes in a walk")
    window: int = Field(10, ge=2, description="nodes in a context window")
    walk_batch: int = Field(256, ge=1, description="walks per skip-gram step")
