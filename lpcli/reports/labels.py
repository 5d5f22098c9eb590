"""Names for the leaderboard's rows: the model, and the settings that tell its rows apart."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from lpcli.experiments.results.records import Setup
from lpcli.experiments.suites.suite import spell_settings
from lpcli.models.registry import MODELS


def row_labels(placed: Sequence[tuple[Hashable, Setup]]) -> list[str]:
    """A label for each setup, given its column. No two setups of a column get the same one."""
    rivals = defaultdict(list)
    for column, setup in placed:
        rivals[column, setup.model].append(departures(setup))
    telling = defaultdict(set)
    for (_, model), changes in rivals.items():
        for key in set().union(*changes):
            if any(key not in other or other[key] != changes[0].get(key) for other in changes):
                telling[model].add(key)
    return [
        _label(
            setup.model, {k: v for k, v in departures(setup).items() if k in telling[setup.model]}
        )
        for _, setup in placed
    ]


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
