"""The `reference` commands, with which lpcli's maintainers keep the reference results."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpcli.api.reference_upkeep import add_runs, omit_cells, remove_outdated
from lpcli.cli import options
from lpcli.cli.output import say
from lpcli.experiments.session import open_store
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import read_with_includes
from lpcli.wording import plural


def add(runs: Annotated[Path, Argument(metavar="DIR", help="A runs folder.")]) -> None:
    """Add a folder's finished runs of the bundled suites to the reference results.

    Example: lpcli reference add runs
    """
    added, left_out = add_runs(open_store(runs))
    say(f"Added {plural(added, 'run')}.")
    if left_out:
        say(f"Left out {plural(left_out, 'run')} that no bundled suite asks for.")


def omit(
    suite: Annotated[str, Argument(metavar="NAME", help="A name from `lpcli suite list`.")],
    reason: Annotated[str, Option(help="Why these cells have no runs. Tables show this text.")],
    datasets: options.OnlyDatasets = None,
    models: options.OnlyModels = None,
) -> None:
    """Record why some cells of a bundled suite have no reference runs.

    Example: lpcli reference omit leaderboard --model sieg --reason "a run takes too long"
    """
    choices = Choices(datasets=datasets or [], models=models or [])
    count = omit_cells(make_grids(read_with_includes(suite), choices), reason)
    say(f"Recorded the reason for {plural(count, 'cell')}.")


def prune() -> None:
    """Remove the reference results of cells that no bundled suite has any more.

    Example: lpcli reference prune
    """
    removed = remove_outdated()
    say("\n  ".join([f"Removed {plural(len(removed), 'outdated cell')}.", *removed]))
