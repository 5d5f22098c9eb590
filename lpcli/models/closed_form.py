"""The base of models that learn nothing, but have a few settings to choose on validation."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import product

import numpy as np

from lpcli.arrays import Array
from lpcli.models.base import Model, SettingsT, Training, Validate


class ClosedFormModel(Model[SettingsT]):
    """A setting that is null gets the best of its choices. `chosen` has all of their values."""

    chosen: dict[str, float]

    @abstractmethod
    def choices(self) -> dict[str, Sequence[float]]:
        """Give the values to try for each setting. Of equal scores, the earlier wins."""

    def fit(self, validate: Validate) -> Training:
        options = {
            name: values if (given := getattr(self.settings, name)) is None else [given]
            for name, values in self.choices().items()
        }
        trials = [dict(zip(options, each, strict=True)) for each in product(*options.values())]
        scores: list[float] = []
        for trial in trials if len(trials) > 1 else []:
            self.context.progress(len(scores) / len(trials), "choosing on validation")
            self.chosen = trial
            scores.append(validate(self.scorer(self.train)))
        self.chosen = trials[int(np.argmax(scores or [0]))]
        self.details |= self.chosen
        return Training()

    def weights(self) -> dict[str, Array]:
        return {name: np.array([value], np.float64) for name, value in self.chosen.items()}

    def restore(self, weights: dict[str, Array]) -> None:
        self.chosen = {name: float(value[0]) for name, value in weights.items()}
