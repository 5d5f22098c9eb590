"""What a model is told about its task: how it will be asked, and never about which pairs."""

from dataclasses import dataclass, field
from typing import Literal

from lpcli.arrays import Pairs
from lpcli.graph.graph import Graph
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.resplits import LinkFolds, Resplit
from lpcli.tasks.training_negatives import (
    FixedNegatives,
    RandomNonLinks,
    ReversedLinks,
    TrainingNegatives,
)


@dataclass(frozen=True, eq=False)
class TaskRules:
    """The rules of a task, without its held-out links. A model finds them in its `context`.

    Attributes:
        negatives: What a held-out link is ranked against.
        newcomers: Whether the nodes that are asked about have no link.
        repeats: Whether a known link can come again.
        update: In a stream, how many events join the input at a time. Otherwise 0.
        resplit: How the training graph is split again, to give queries like the task's own.
        supplied_negatives: The pairs to train against, where a benchmark supplies them, or the
            training share of labelled negatives.
        target_relations: In a typed graph, the relations whose links are sought. If it is
            empty, all of them are.
    """

    negatives: Literal["sampled", "reversed", "all", "labelled"] = "sampled"
    newcomers: bool = False
    repeats: bool = False
    update: int = 0
    resplit: Resplit = field(default_factory=LinkFolds)
    supplied_negatives: Pairs | None = None
    target_relations: tuple[str, ...] = ()

    def candidates(self, graph: Graph) -> Candidates:
        """Say who may be proposed as a partner in an input graph, knowing nothing else."""
        return Candidates.from_graph(graph, self.repeats)

    def training_negatives(self, train: Graph) -> TrainingNegatives:
        """Say what a model that sees this view of the training graph should train against."""
        if self.negatives == "reversed" and train.directed:
            return ReversedLinks(train)
        if self.supplied_negatives is not None:
            return FixedNegatives(train.oriented(self.supplied_negatives))
        return RandomNonLinks(train)
