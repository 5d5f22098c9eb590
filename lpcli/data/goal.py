"""What a model is told of its task: how it will be asked, and never about which pairs."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Goal:
    negatives: Literal["sampled", "reversed", "all"] = "sampled"
    newcomers: bool = False  # the nodes asked about have no link
    repeats: bool = False  # a known link can come again
    update: int = 0  # events that join the input at a time; 0 for a forecast
    period: int = 0  # the events of the validation period, which is as long as a forecast
