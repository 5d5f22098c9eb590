"""The `models` command."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, get_args

from rich.text import Text
from typer import Argument, Exit, Option

from lpcli.cli import options
from lpcli.cli.output import messages, print_json, print_listing, results
from lpcli.errors import InputError
from lpcli.execution.hardware import claim_hardware
from lpcli.experiments.contract import Contract
from lpcli.experiments.suites.suite import spell_settings, spell_value
from lpcli.models.declaration import Declaration, Use
from lpcli.models.outside import FAMILY, installed_models
from lpcli.models.registry import MODELS, find_model
from lpcli.models.space import Range
from lpcli.reports.formats.terminal import inert
from lpcli.runs.store import Store

log = logging.getLogger(__name__)


def models(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]",
            help="Show this model's settings, presets and variants.",
            autocompletion=options.complete_models,
        ),
    ] = None,
    check: Annotated[
        bool,
        Option(
            "--check",
            help="Train the model on small graphs, and check it for leaks and other faults.",
        ),
    ] = False,
    assignments: options.Assignments = None,
    json: options.Json = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """List the models, show a model's hyperparameters, or check a model for faults.

    Example: lpcli models --check my_model.py:MyModel
    """
    if (check and name is None) or (assignments and not check):
        raise InputError(
            "to check a model, give --check and the model's name. Here, --set applies only to such "
            "a check."
        )
    if name is None:
        rows = [_model_document(model) for model in MODELS.values()]
        print_listing([*rows, *_installed_rows()], ["name", "family", "summary"], json)
    elif check:
        overrides = options.parse_assignments(assignments, "--set")
        passed = _check_model(find_model(name), overrides, device, threads, json)
        raise Exit(0 if passed else 1)
    elif json:
        print_json(_model_document(find_model(name)))
    else:
        _print_model(find_model(name))


def _installed_rows() -> list[dict[str, Any]]:
    """List the models that other packages have installed, without importing them."""
    return [
        {"name": name, "family": FAMILY, "summary": f"from {entry.value}"}
        for name, entry in installed_models().items()
        if name not in MODELS
    ]


def _check_model(
    model: Declaration, overrides: dict[str, Any], device: str, threads: int | None, json: bool
) -> bool:
    """Run the checks of the model contract, print their findings, and say whether all passed."""
    model.resolve("", overrides)  # a bad setting shows before the training
    hardware = claim_hardware(device, threads, model.library)
    with TemporaryDirectory() as folder, messages.status(inert(f"Checking {model.name}")):
        findings = list(Contract(model, overrides, hardware, Store(Path(folder))).findings())
    for finding in findings:
        if not finding.passed:
            log.debug("%s", finding.traceback)
    rows = [
        {"check": finding.check, "passed": finding.passed, "detail": finding.detail}
        for finding in findings
    ]
    print_listing(rows, ["check", "passed", "detail"], json)
    return all(finding.passed for finding in findings)


def _model_document(model: Declaration) -> dict[str, Any]:
    """Describe a model's declaration for JSON, with its settings, presets and search space."""
    return {
        "name": model.name,
        "family": model.family,
        "summary": model.summary,
        "citation": model.citation,
        "uses": [use for use in get_args(Use) if use in model.uses],
        "revision": model.revision,
        "settings": model.resolve("", {}).model_dump(),
        "presets": model.presets,
        "variants": model.variants,
        "space": {
            key: vars(values) if isinstance(values, Range) else list(values)
            for key, values in model.space.items()
        },
    }


def _print_model(model: Declaration) -> None:
    """Print a model's summary, settings, presets, variants and search space."""
    citation = f" ({model.citation})" if model.citation else ""
    results.print(Text.assemble(inert(model.name, "bold"), inert(f": {model.summary}{citation}\n")))
    uses = ["links", *_model_document(model)["uses"]]
    results.print(f"It uses: {', '.join(uses)}.\n")
    _print_settings(model)
    _print_named_settings("preset for", model.presets)
    _print_named_settings("variant", model.variants)
    _print_search_space(model)


def _print_settings(model: Declaration) -> None:
    """Print each of a model's settings with its default and its meaning."""
    fields = model.settings.model_fields
    rows = [
        {"setting": key, "default": spell_value(value), "meaning": fields[key].description or ""}
        for key, value in model.resolve("", {}).model_dump().items()
    ]
    if rows:
        print_listing(rows, ["setting", "default", "meaning"], json=False)
    else:
        results.print("It has no settings.")


def _print_named_settings(header: str, by_name: Mapping[str, Mapping[str, object]]) -> None:
    """Print a model's presets or its variants with the settings of each, if it has any."""
    rows = [
        {header: name, "settings": " ".join(spell_settings(dict(settings)))}
        for name, settings in by_name.items()
    ]
    if rows:
        results.print()
        print_listing(rows, [header, "settings"], json=False)


def _print_search_space(model: Declaration) -> None:
    """Print the hyperparameters that tuning varies, with their ranges or values, if any."""
    rows = []
    for key, values in model.space.items():
        spelled = str(values) if isinstance(values, Range) else ", ".join(map(spell_value, values))
        rows.append({"tuned": key, "over": spelled})
    if rows:
        results.print()
        print_listing(rows, ["tuned", "over"], json=False)
