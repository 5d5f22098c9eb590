"""The settings of the temporal models, and their entries in the registry."""

from typing import Annotated

from pydantic import Field

from lpcli.models.declaration import DIRECTION, TIME, Declaration
from lpcli.models.settings import (
    Epochs,
    Hidden,
    LearningRate,
    Patience,
    Rate,
    Settings,
    TrainingSettings,
)
from lpcli.models.space import Range


class RecencySettings(Settings):
    """The settings of `recency`. One that is null is chosen on validation."""

    memory: Annotated[float, Field(ge=0.01)] | None = Field(
        None,
        description="an event's weight decays to 1/e after this many later events; null chooses "
        "on validation",
    )
    both_ways: bool | None = Field(
        None,
        description="ignore the direction of the events when counting them; null chooses on "
        "validation",
    )


class TgnSettings(TrainingSettings):
    """The settings of `tgn`, the temporal graph network."""

    epochs: Epochs = 8
    patience: Patience = 3
    lr: LearningRate = 1e-3
    hidden: Hidden = Field(
        100,
        ge=2,
        multiple_of=2,
        description="width of the memory, the time encoding and the node embeddings",
    )
    neighbours: int = Field(
        10, ge=1, le=1000, description="how many of its latest events a node attends to"
    )
    batch_size: int = Field(200, ge=1, description="events per step")
    negative_ratio: int = Field(1, ge=1, le=100, description="training negatives per event")
    dropout: Rate = Field(0.1, description="dropout on the attention")


TEMPORAL_MODELS = [
    Declaration(
        "edgebank",
        "temporal",
        "whether the pair has been linked before",
        "Poursafaei et al. 2022",
        "lpcli.models.temporal.heuristics:EdgeBank",
        library=None,
        stochastic=False,
        reads=DIRECTION | TIME,
        needs="time",
    ),
    Declaration(
        "recency",
        "temporal",
        "decayed event counts of the two ends or, with --repeats, first of the pair itself",
        "lpcli's own, after Poursafaei et al. 2022",
        "lpcli.models.temporal.heuristics:Recency",
        RecencySettings,
        space={"memory": Range(0.1, 1e6, log=True)},
        library=None,
        stochastic=False,
        reads=DIRECTION | TIME,
        needs="time",
    ),
    Declaration(
        "tgn",
        "temporal",
        "a memory per node, and attention over its last events",
        "Rossi et al. 2020",
        "lpcli.models.temporal.tgn:Tgn",
        TgnSettings,
        space={
            "lr": Range(3e-5, 3e-3, log=True),
            "neighbours": (5, 10, 20),
            "dropout": Range(0.0, 0.4),
        },
        revision=2,
        reads=DIRECTION | TIME,
        needs="time",
    ),
]
