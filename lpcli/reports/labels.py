"""Names for the leaderboard's rows: the model, and the settings that tell its rows apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from lpcli.experiments.suites.suite import spell_settings
from lpcli.models.registry import MODELS
from lpcli.runs.records import RunSpec, Setup


def row_labels(placed: Sequence[tuple[Hashable, RunSpec]]) -> list[str]:
    """A label for each cell, given its column and a run of it. A column's labels all differ."""
    rivals, described = defaultdict(list), []
    for column, spec in placed:
        tuned = {"tuned": spec.search.budget} if spec.search else {}
        described.append(departures(spec.untuned) | tuned)
        rivals[column, spec.setup.model].append(described[-1])
    telling = defaultdict(set)
    for (_, model), changes in rivals.items():
        for key in set().union(*changes):
            if any(key not in other or other[key] != changes[0].get(key) for other in changes):
                telling[model].add(key)
    labels, taken = [], Counter[tuple[Hashable, str]]()
    for (column, spec), own in zip(placed, described, strict=True):
        model = spec.setup.model
        label = _label(model, {key: own[key] for key in own if key in telling[model]})
        taken[column, label] += 1  # two searches can differ in their space alone
        labels.append(label if taken[column, label] == 1 else f"{label} ({taken[column, label]})")
    return labels


def departures(setup: Setup) -> dict[str, Any]:
    """What differs from today's default for this model and dataset."""
    if setup.is_external:
        return {}
    stored = {**setup.settings, "revision": setup.revision}
    if (model := MODELS.get(setup.model)) is None:
        return stored
    default = {**model.resolve(setup.dataset, {}).model_dump(), "revision": model.revision}
    changed = {key: stored.get(key, "unset") for key in default | stored}
    return {key: value for key, value in changed.items() if value != default.get(key, "unset")}


def _label(model: str, changes: dict[str, Any]) -> str:
    if changes and model in MODELS:
        defaults = MODELS[model].resolve("", {}).model_dump()
        for name, overrides in MODELS[model].variants.items():
            if changes == {
                key: value for key, value in overrides.items() if value != defaults[key]
            }:
                return f"{model} ({name})"
    return " ".join([model, *spell_settings(changes)])
