"""The command that repeats a run. It spells out every setting, so no new preset can change it."""

import json
import shlex
from contextlib import suppress
from pathlib import Path

from lpcli.datasets.catalog import SOURCES
from lpcli.datasets.user_files import InMemory
from lpcli.errors import InputError
from lpcli.experiments.suites.cells import GridCell, GridColumn
from lpcli.experiments.suites.suite import spell_value
from lpcli.experiments.suites.yaml_text import parse_yaml
from lpcli.io.reading import FILE_OPTIONS, Reading
from lpcli.runs.records import RunSpec
from lpcli.tasks.protocol import ProtocolChoices


def repeat_commands(cell: GridCell, specs: list[RunSpec]) -> list[str | None]:
    """Write the `lpcli train` command that repeats each run; None for a graph from Python."""
    if isinstance(cell.column.source.origin, InMemory):
        return [None] * len(specs)
    start = shlex.join(["lpcli", "train", cell.model.reference, *_data_words(cell.column)])
    return [f"{start} {shlex.join(_run_words(spec))}" for spec in specs]


def _run_words(spec: RunSpec) -> list[str]:
    """List the command-line words that give a run's seeds and every one of its settings."""
    words = ["--seed", str(spec.seed), "--split-seed", str(spec.split_seed)]
    for key, value in spec.setup.settings.items():
        words += ["--set", f"{key}={_exact_value(value)}"]
    return words


def _exact_value(value: object) -> str:
    """Write a value so that --set reads it back the same: plainly if that does, else as JSON."""
    with suppress(InputError):
        if not isinstance(value, list | dict) and parse_yaml(spell_value(value), "") == value:
            return spell_value(value)
    return json.dumps(value, separators=(",", ": "))


def _data_words(column: GridColumn) -> list[str]:
    """List the command-line words that give a column's dataset, its reading and its protocol."""

    def absolute(given: str) -> str:
        return str((column.base / Path(given).expanduser()).absolute())

    name = column.source.name
    words = ["--dataset", name if name in SOURCES else absolute(column.declared.dataset)]
    keys = {*Reading.model_fields, *ProtocolChoices.model_fields}
    for key, value in column.declared.model_dump(include=keys, exclude_defaults=True).items():
        option = key.replace("_", "-")
        if key == "input_graph":
            words.append("--train-as-input" if value == "train" else "--valid-as-input")
        elif isinstance(value, bool):
            words.append(f"--{option}" if value else f"--no-{option}")
        elif isinstance(value, tuple):
            words += [f"--{option}={each}" for each in value]
        elif key in FILE_OPTIONS:
            words.append(f"--{option}={absolute(value)}")
        else:
            words.append(f"--{option}={value}")
    return words
