"""What lpcli knows about a model without importing it."""

import pkgutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from lpcli.graph.graph import Graph
from lpcli.models.base import Context, Model
from lpcli.models.outside_code import OutsideCode
from lpcli.models.settings import Settings
from lpcli.models.space import Space

SLOW_SEARCH_PAIRS = 200_000  # for models that do much work for each pair

Overrides: TypeAlias = Mapping[str, Any]
Library: TypeAlias = Literal["torch", "lightgbm"] | None  # that a model computes with
Use: TypeAlias = Literal["direction", "weights", "time", "relations", "features"]  # of a graph
Presets: TypeAlias = dict[str, dict[str, Any]]  # settings by the name of a preset

WEIGHTS: frozenset[Use] = frozenset({"weights"})
DIRECTION: frozenset[Use] = frozenset({"direction"})
TIME: frozenset[Use] = frozenset({"time"})
RELATIONS: frozenset[Use] = frozenset({"relations"})


def for_hard_negatives(dataset: str) -> str:
    """Name the preset that replaces a dataset's own under hard negatives."""
    return f"{dataset} (hard)"


@dataclass(frozen=True)
class Declaration:
    """The registry's entry for a model: its name, its settings, its needs, and how to build it.

    Attributes:
        implementation: The class, or "module:Class", which is imported only to train or score.
        presets: The settings that differ from the defaults, by dataset. A dataset may have a
            second preset, under the name that `for_hard_negatives` gives.
        variants: The settings of each ablation, by its label, for `ablate`.
        space: The values that `tune` tries.
        authors_presets: The presets that the model's authors chose.
        heart_presets: The presets that the authors of the HeaRT benchmark chose.
        search_pairs: As many pairs as `predict` can score in about a minute.
        revision: Raise it when equal settings stop training to equal scores. Runs of earlier
            revisions are then no longer reused. They still open, so their stored weights must go
            on giving their scores. A change in rounding or in the order of random draws needs no
            new revision, since those also differ from one device to another.
        library: Only torch's models use a GPU, and no other model may import torch.
        stochastic: Whether the scores depend on the seed.
        reads: What the model reads of a graph, but for the features, which its settings show.
        needs: What a graph must have for the model to run.
        typed_implementation: The "module:Class" for typed graphs, where that is another class.
        code: The source of a model from outside.
    """

    name: str
    family: str
    summary: str
    citation: str
    implementation: str | type[Model[Any]]
    settings: type[Settings] = Settings
    presets: Presets = field(default_factory=dict)
    variants: Mapping[str, Overrides] = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    authors_presets: Collection[str] = ()
    heart_presets: Collection[str] = ()
    search_pairs: int = 10_000_000
    revision: int | str = 1
    library: Library = "torch"
    stochastic: bool = True
    reads: frozenset[Use] = frozenset()
    needs: Use | None = None
    typed_implementation: str | None = None
    code: OutsideCode | None = None

    @property
    def reference(self) -> str:
        """The text by which a command names this model: its name, or PATH.py:Class."""
        return self.code.reference if self.code else self.name

    @property
    def uses(self) -> frozenset[Use]:
        """Which of a graph's direction, weights, time, relations and features it can read."""
        if self.has_setting("features"):
            return self.reads | {"features"}
        return self.reads

    def opens(self, revision: int | str) -> bool:
        """Say whether this code can score with the weights of a run of `revision`.

        A built-in model opens its earlier revisions. The revision of a model from outside is the
        hash of its source, which must be the same.
        """
        if isinstance(revision, int) and isinstance(self.revision, int):
            return revision <= self.revision
        return revision == self.revision

    def has_setting(self, key: str) -> bool:
        """Say whether the model's settings class has a field of this name."""
        return key in self.settings.model_fields

    def preset_name(self, dataset: str, hard_negatives: bool) -> str:
        """Name the preset for a dataset. The model need not have one by that name.

        Args:
            hard_negatives: Whether hard negatives choose the run's checkpoint.
        """
        hard_name = for_hard_negatives(dataset)
        if hard_negatives and hard_name in self.presets:
            return hard_name
        return dataset

    def preset_owner(self, preset: str) -> str:
        """Say who chose a preset, in the words of a caption."""
        if preset in self.heart_presets:
            return "HeaRT's"
        return "their authors'" if preset in self.authors_presets else "lpcli's"

    def resolve(self, preset: str, overrides: Overrides, where: str | None = None) -> Settings:
        """Make the model's settings from its defaults, then a preset, then `overrides`.

        Args:
            preset: A name from `preset_name`, or "" for no preset.
            where: How an error message should name the place that the settings came from.
        """
        given = {**self.presets.get(preset, {}), **overrides}
        return self.settings.parse(given, where or f"settings of {self.name}")

    def build(self, settings: Settings, train: Graph, context: Context) -> Model[Any]:
        """Import the model's class if need be, and make an unfitted model for a training graph."""
        given = (train.relation_names and self.typed_implementation) or self.implementation
        model_class = pkgutil.resolve_name(given) if isinstance(given, str) else given
        return model_class(settings, train, context)
