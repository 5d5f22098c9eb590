"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpcli import api
from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import print_json, results
from lpcli.cli.progress import RunProgress
from lpcli.errors import InputError
from lpcli.reports.formats.terminal import print_tables
from lpcli.reports.run_summary import run_table


def evaluate(
    data: DataOptions,
    run: Annotated[Path | None, Argument(metavar="[RUN]", help=options.RUN_HELP)] = None,
    scores: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Evaluate another program's scores in place of a run. The file needs the columns "
            "source, target and score.",
        ),
    ] = None,
    dataset: Annotated[
        str | None, Option(help="For --scores: the dataset that the split was exported from.")
    ] = None,
    name: Annotated[
        str | None,
        Option(help="For --scores: the name that reports show. The default is the file's name."),
    ] = None,
    seed: options.Seed = None,
    split_seed: options.SplitSeed = None,
    json: options.Json = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
    runs: options.Runs = None,
    data_dir: options.DataDir = None,
) -> None:
    """Evaluate a saved run again, or evaluate the scores of another program.

    With --negatives, the run is evaluated against another kind of negatives.

    Example: lpcli evaluate runs/sieg-cora-seed0-* --negatives hard
    """
    options_of_scores = (scores, dataset, name, seed, split_seed)
    is_about_scores = any(option is not None for option in options_of_scores)
    if run and not is_about_scores and data.given.keys() <= {"negatives"}:
        with RunProgress() as monitor:
            evaluated = api.evaluate(
                run,
                negatives=data.negatives,
                device=device,
                threads=threads,
                runs=runs,
                data_dir=data_dir,
                monitor=monitor,
            )
    elif scores and dataset and not run:
        loaded = api.load(dataset, data_dir=data_dir, **data.given)
        evaluated = api.evaluate_scores(
            scores, loaded, name=name, seed=seed, split_seed=split_seed, runs=runs
        )
    else:
        raise InputError(
            "give either a RUN, whose only data option is --negatives, or --scores FILE with "
            "--dataset."
        )
    if json:
        print_json(evaluated.to_dict())
    else:
        print_tables([run_table(evaluated.entry)], results)
