"""The `archive` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lpcli.api.archives import archive_suite
from lpcli.cli import options
from lpcli.cli.output import say
from lpcli.experiments.session import open_store
from lpcli.experiments.suites.choices import Choices
from lpcli.wording import plural


def archive(
    suite: Annotated[
        str,
        Option(
            metavar="NAME",
            help="A suite file, or a name from `lpcli suite list`.",
            autocompletion=options.complete_suites,
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The zip to write.")],
    datasets: options.OnlyDatasets = None,
    models: options.OnlyModels = None,
    added_models: options.AddedModels = None,
    reference: options.Reference = False,
    runs: options.Runs = None,
) -> None:
    """Pack a suite's results and your models' code into a zip file that `report --runs` opens.

    Example: lpcli archive --suite quickstart -o paper.zip
    """
    choices = Choices(datasets=datasets or [], models=models or [], added_models=added_models or [])
    count = archive_suite(suite, choices, reference, open_store(runs), output)
    say(f"Wrote {output}, with {plural(count, 'run')}.")
