"""When boosting stops, and how many of its epochs are kept. There may be none."""

from dataclasses import dataclass
from typing import TypeAlias

from lpcli.models.base import Epoch, Training


@dataclass(frozen=True)
class ByValidation:
    """Stops early, and keeps the best epoch on validation if that has beaten the rule alone."""

    epochs: int
    patience: int
    rule_score: float

    def is_finished(self, history: list[Epoch]) -> bool:
        """Say whether the epochs or the patience are used up."""
        return Training.from_history(history).finished(self.epochs, self.patience)

    def best_epoch(self, history: list[Epoch]) -> int | None:
        """Give the first epoch with the best validation score, or None if the rule is as good."""
        if max(epoch.valid for epoch in history) <= self.rule_score:
            return None
        return Training.from_history(history).best_epoch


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
