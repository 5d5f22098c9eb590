"""The suite that `ablate` builds in memory."""

from itertools import product
from pathlib import Path
from typing import Any

from lpcli.errors import InputError
from lpcli.experiments.suites.suite import Column, Row, Suite, spell_settings
from lpcli.experiments.suites.suite_files import SuiteFile
from lpcli.models.registry import find_model


def ablation(
    name: str, column: Column, overrides: dict[str, Any], varied: dict[str, list[Any]]
) -> SuiteFile:
    """A row per combination of the varied values; without any, the model and its variants."""
    model = find_model(name)
    if varied:
        combinations = [dict(zip(varied, row, strict=True)) for row in product(*varied.values())]
        changes = {" ".join(spell_settings(settings)): settings for settings in combinations}
    elif model.variants:
        changes = {model.name: {}} | {label: dict(v) for label, v in model.variants.items()}
    else:
        raise InputError(f"{model.name} declares no variants. Name a setting with --vary key=a,b.")
    rows = [
        Row(model=name, label=label, settings=overrides | settings)
        for label, settings in changes.items()
    ]
    return SuiteFile(
        Path("ablate"), Suite(title=f"Ablation of {model.name}", columns=[column], rows=rows)
    )
