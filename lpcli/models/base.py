"""The interface between the runner and a model."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

from lpcli.arrays import Array, Floats, Pairs
from lpcli.errors import InputError
from lpcli.graph.graph import Features, Graph
from lpcli.models.ranker import Scorer as Scorer
from lpcli.models.settings import Settings
from lpcli.tasks.rules import TaskRules

# Turns a scorer into its validation score. It is a model's only contact with held-out pairs.
Validate: TypeAlias = Callable[[Scorer], float]
# Takes the share of the work that is done, and a few words on what is going on.
Progress: TypeAlias = Callable[[float, str], None]
Details: TypeAlias = dict[str, str | int | float]
# The key of `Details` under which a model names the simple rule that it gives in place of its own.
DELIVERED_RULE = "delivered_rule"

SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class Context:
    """What a model is told about its run, beside its settings and its training graph.

    Attributes:
        checkpoints: A folder from which an interrupted fit goes on.
        rules: How the model will be asked, without any held-out pair.
    """

    seed: int = 0
    device: str = "cpu"
    threads: int = 1
    progress: Progress = lambda share, activity: None
    checkpoints: Path | None = None
    rules: TaskRules = field(default_factory=TaskRules)


@dataclass(frozen=True)
class Epoch:
    """The record of one epoch of training.

    Attributes:
        loss: The mean training loss.
        valid: The validation score after the epoch.
        pairs: How many pairs it trained on.
        seconds: The time of the training pass, without the validation.
        logged: The mean of each extra value that the model logged, by its name.
    """

    loss: float
    valid: float
    pairs: int
    seconds: float
    logged: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Training:
    """The record of a fit: its epochs, and which of them gave the weights that were kept.

    Attributes:
        best_epoch: Counted from 1. None if there was no epoch.
        resumed_seconds: The time that was spent on this fit before an interruption.
    """

    history: list[Epoch] = field(default_factory=list)
    best_epoch: int | None = None
    resumed_seconds: float = 0.0

    @classmethod
    def from_history(cls, history: list[Epoch], resumed_seconds: float = 0.0) -> "Training":
        """Make the record of these epochs. The best is the first with the top validation score."""
        scores = [epoch.valid for epoch in history]
        best_epoch = scores.index(max(scores)) + 1 if scores else None
        return cls(history, best_epoch, resumed_seconds)

    def finished(self, epochs: int, patience: int) -> bool:
        """Say whether to stop: after `epochs` epochs, or `patience` epochs after the best one."""
        patience_ends = (self.best_epoch or 0) + patience
        return len(self.history) >= min(epochs, patience_ends)

    def then(self, later: "Training") -> "Training":
        """Join two phases of training into one record, whose best epoch is the later phase's."""
        return Training(
            history=self.history + later.history,
            best_epoch=len(self.history) + (later.best_epoch or 0),
            resumed_seconds=self.resumed_seconds + later.resumed_seconds,
        )


class Model(ABC, Generic[SettingsT]):
    """The base of every link predictor.

    A model is built from the training graph alone. It is then either fitted, or restored from
    saved weights, and after that `scorer` scores pairs on any input graph.

    Attributes:
        follows_streams: Whether `scorer` gives a `Ranker` that keeps to the cutoffs by itself. Any
            other model is run on the graph so far, and so never holds a later event.
        details: What the run should record, such as what stood in for missing features.
        counts: Running totals, which are recorded with the details.
    """

    follows_streams = False

    def __init__(self, settings: SettingsT, train: Graph, context: Context) -> None:
        """Keep the settings, training graph and context, and start empty `details` and `counts`."""
        self.settings = settings
        self.train = train
        self.context = context
        self.details: Details = {}
        self.counts: Counter[str] = Counter()

    @property
    def valid_share(self) -> float:
        """The share of the validation pairs that this model is to be validated on."""
        return 1.0

    @property
    def learns_node_vectors(self) -> bool:
        """Whether it has parameters for each training node, and so cannot score any other."""
        return False

    @property
    def unused_inputs(self) -> frozenset[str]:
        """Which of a graph's columns, such as "weights", it cannot read although it gets them."""
        return frozenset()

    def require_new_nodes(self) -> None:
        """Raise an InputError unless the model can score nodes that training never met."""
        if self.learns_node_vectors:
            raise InputError(
                "this model learns an embedding for each training node, so it cannot score new "
                "nodes. Use a model that reads their features or links, such as stack."
            )

    @abstractmethod
    def scorer(self, graph: Graph) -> Scorer:
        """Do the per-graph work once, and return the function that scores pairs on `graph`."""

    def fit(self, validate: Validate) -> Training:
        """Learn from the training graph, and return the record of that. By default, do nothing.

        Args:
            validate: Turns a scorer of the training graph into its validation score.
        """
        return Training()

    def contributions(self, graph: Graph, pairs: Pairs) -> dict[str, Floats]:
        """Split each pair's score into named parts that add up to it. By default there are none."""
        return {}

    def weights(self) -> dict[str, Array]:
        """Return all that the model has learned, as named arrays that a run can store."""
        return {}

    def restore(self, weights: dict[str, Array]) -> None:
        """Take up what `weights` returned after an earlier fit, in place of fitting again."""
        return

    def count_parameters(self) -> int:
        """Count the numbers that the model learns."""
        return 0


def require_like_features(graph: Graph, train: Graph) -> Features:
    """Return the features of `graph`. Raise an InputError unless `train` has equally many."""
    found = _count_features(graph)
    expected = _count_features(train)
    if found != expected:
        raise InputError(
            f"the model was trained on {expected:,} features, and this graph has {found:,}."
        )
    return graph.features


def _count_features(graph: Graph) -> int:
    """Count the columns of the node features, which is 0 for a graph without any."""
    return 0 if graph.features is None else int(graph.features.shape[1])
