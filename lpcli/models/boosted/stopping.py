"""When boosting stops, and how many of its epochs are kept. There may be none."""

from dataclasses import dataclass
from typing import TypeAlias

from lpcli.models.base import Epoch


@dataclass(frozen=True)
class ByValidation:
    """Stops early, and keeps the best epoch on validation if that has beaten the rule alone.

    Attributes:
        score_to_beat: The rule's validation score, with any margin for noise.
        least_gain: Boosting stops once the last `patience` epochs together have raised the best
            score by no more than this share of it.
        tie_margin: An epoch that is at most this share behind the best one ties with it.
    """

    epochs: int
    patience: int
    score_to_beat: float
    least_gain: float = 0.0
    tie_margin: float = 0.0

    def is_finished(self, history: list[Epoch]) -> bool:
        """Say whether the epochs or the patience are used up."""
        scores = [epoch.valid for epoch in history]
        if len(scores) >= self.epochs:
            return True
        earlier = scores[: -self.patience]
        return bool(earlier) and max(scores) <= (1 + self.least_gain) * max(earlier)

    def best_epoch(self, history: list[Epoch]) -> int | None:
        """Give the last epoch that ties with the best on validation, or None if the rule wins.

        Epochs tie where the metric has reached its ceiling on the validation's few links, while
        more trees still help on a larger test.
        """
        best_score = max(each.valid for each in history)
        if best_score <= self.score_to_beat:
            return None
        least_score = (1 - self.tie_margin) * best_score
        return max(epoch for epoch, each in enumerate(history, 1) if each.valid >= least_score)


@dataclass(frozen=True)
class AfterEpochs:
    """Keeps as many epochs as cross-validation has chosen, whatever their validation scores."""

    epochs: int

    def is_finished(self, history: list[Epoch]) -> bool:
        """Say whether the chosen epochs are done.

        At least one epoch is run even if the rule alone was chosen, because newcomers need trees.
        """
        return len(history) >= max(self.epochs, 1)

    def best_epoch(self, history: list[Epoch]) -> int | None:
        """Give the last epoch, or None if the rule alone was chosen."""
        return self.epochs or None


Stopping: TypeAlias = ByValidation | AfterEpochs
