"""Settings that mean the same in every model that has them."""

from typing import Annotated

from pydantic import Field

from lpcli.schema import Schema

Epochs = Annotated[int, Field(ge=1, description="maximum number of epochs")]
Patience = Annotated[
    int, Field(ge=1, description="stop after this many epochs without a better validation score")
]
LearningRate = Annotated[float, Field(gt=0, description="Adam's learning rate")]
Hidden = Annotated[int, Field(ge=1, description="width of the graph network")]
Layers = Annotated[int, Field(ge=1, le=256, description="message-passing layers")]
Rate = Annotated[float, Field(ge=0, lt=1)]
FeatureDropout = Annotated[Rate, Field(description="dropout on the raw node features")]
Share = Annotated[float, Field(gt=0, le=1)]
TargetShare = Annotated[Share, Field(description="share of links trained on per epoch")]
ValidShare = Annotated[Share, Field(description="share of the validation pairs that are scored")]


class Settings(Schema):
    """The base of every model's settings, and all that a model without any needs."""

    @property
    def unused_inputs(self) -> frozenset[str]:
        """Which of a graph's columns, such as "weights", these settings turn off for the model."""
        return frozenset()


class TrainingSettings(Settings):
    """The settings of every neural model, which the shared training loop reads."""

    epochs: Epochs
    patience: Patience
    lr: LearningRate
    weight_decay: float = Field(0.0, ge=0, description="Adam's L2 penalty")
    target_share: TargetShare = 1.0
    max_targets: Annotated[int, Field(ge=1)] | None = Field(
        None, description="maximum number of links trained on per epoch; null for no limit"
    )
    valid_share: ValidShare = 1.0

    @property
    def reads_features(self) -> bool:
        """Whether the network reads the node features, if the graph has any."""
        return False

    @property
    def passes_per_epoch(self) -> int:
        """How often an epoch goes over its share of the links before it is validated."""
        return 1


class MultiPassSettings(TrainingSettings):
    """The settings of a neural model that may train for several passes between two validations."""

    passes: int = Field(1, ge=1, description="passes over the links in an epoch, before validation")

    @property
    def passes_per_epoch(self) -> int:
        """How often an epoch goes over its share of the links, as the setting `passes` says."""
        return self.passes


class FeatureSettings(TrainingSettings):
    """The settings of a neural model that can read node features, with the switch for that."""

    features: bool = Field(True, description="use the node features, if the graph has any")

    @property
    def reads_features(self) -> bool:
        """Whether the network reads a graph's node features, as the setting `features` says."""
        return self.features
