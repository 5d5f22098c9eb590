"""The options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lpcli.datasets.catalog import SOURCES
from lpcli.errors import InputError
from lpcli.experiments.session import MAX_WORKERS
from lpcli.experiments.suites.choices import LARGEST_SEED
from lpcli.experiments.suites.suite import MAX_SEEDS
from lpcli.experiments.suites.suite_files import bundled_suites
from lpcli.experiments.suites.yaml_text import parse_yaml
from lpcli.models.registry import MODELS

DATASET_HELP = "A name from `lpcli datasets`, a graph file, or a folder with train and test files."
RUN_HELP = "A run folder: its path, or its name within --runs."
HARDWARE_PANEL = "Hardware"
_FOLDERS_PANEL = "Folders"


def complete_models() -> Iterable[str]:
    """List the models' names, for the shell's completion."""
    return list(MODELS)


def complete_datasets() -> Iterable[str]:
    """List the named datasets, for the shell's completion."""
    return list(SOURCES)


def complete_suites() -> Iterable[str]:
    """List the bundled suites' names, for the shell's completion."""
    return list(bundled_suites())


ModelName = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A name from `lpcli models`, or FILE.py:Class for a model of your own.",
        autocompletion=complete_models,
    ),
]
Dataset = Annotated[str, Option(help=DATASET_HELP, autocompletion=complete_datasets)]
OnlyDatasets = Annotated[
    list[str] | None,
    Option(
        "--dataset", help="Include only this dataset. Repeatable.", autocompletion=complete_datasets
    ),
]
OnlyModels = Annotated[
    list[str] | None,
    Option("--model", help="Include only this model. Repeatable.", autocompletion=complete_models),
]
AddedModels = Annotated[
    list[str] | None,
    Option(
        "--add-model",
        help="Add this model to the suite, with its default settings. Repeatable.",
        autocompletion=complete_models,
    ),
]
Plots = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="Also save charts in this folder, as PDF and PNG with LaTeX captions."
    ),
]
Reference = Annotated[
    bool,
    Option(
        "--reference",
        help="Where you have no runs of your own, use the reference results that come with lpcli.",
    ),
]
Seed = Annotated[
    int | None,
    Option(
        min=0,
        max=LARGEST_SEED,
        help="The random seed, for both the split and the model. The default is 0.",
        metavar="S",
    ),
]
Seeds = Annotated[
    int | None,
    Option(
        min=1,
        max=MAX_SEEDS,
        help="Make N runs, with the seeds 0 to N-1. If the split is random, each seed draws its "
        "own.",
        metavar="N",
    ),
]
SplitSeed = Annotated[
    int | None,
    Option(
        min=0,
        max=LARGEST_SEED,
        help="Use the split of this seed for every run, whatever the model's seed.",
        metavar="S",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a hyperparameter of the model. `lpcli models NAME` lists them. Repeatable.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Device = Annotated[
    str,
    Option(
        help="The device to compute on: auto, cpu, cuda or cuda:N.", rich_help_panel=HARDWARE_PANEL
    ),
]
Threads = Annotated[
    int | None,
    Option(
        min=1,
        max=MAX_WORKERS,
        help="The maximum number of compute threads.",
        metavar="N",
        rich_help_panel=HARDWARE_PANEL,
    ),
]
Runs = Annotated[
    Path | None,
    Option(
        envvar="LPCLI_RUNS",
        help="The folder that stores the runs. The default is ./runs.",
        metavar="DIR",
        rich_help_panel=_FOLDERS_PANEL,
    ),
]
DataDir = Annotated[
    Path | None,
    Option(
        envvar="LPCLI_DATA",
        help="A folder of raw datasets that you already have. It may be read-only.",
        metavar="DIR",
        rich_help_panel=_FOLDERS_PANEL,
    ),
]


def parse_assignments(
    assignments: list[str] | None, option: str, template: str = "{}"
) -> dict[str, Any]:
    """Parse `key=value` arguments into a dictionary, with each value read as YAML.

    Args:
        option: The option that gave them, such as "--set", for error messages.
        template: Each value is put into this before it is read. "[{}]" makes a list of "1,2".
    """
    parsed = {}
    for assignment in assignments or []:
        key, _, value = (part.strip() for part in assignment.partition("="))
        if not key or not value:
            raise InputError(f"{option} {assignment}: write it as key=value, as in epochs=10.")
        if key in parsed:
            raise InputError(f"{option} gives {key} twice. Give it once.")
        parsed[key] = parse_yaml(template.format(value), f"{option} {assignment}")
    return parsed
