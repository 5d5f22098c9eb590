"""The `tune` command."""

from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import results, show
from lpcli.cli.run_options import RunOptions
from lpcli.cli.train import train_and_show
from lpcli.errors import InputError, RunError
from lpcli.reports.formats.terminal import inert
from lpcli.reports.tuning import suite_row, winners_table

_FINAL_SEEDS = 3


def tune(
    data: DataOptions,
    run: RunOptions,
    model: options.ModelName,
    dataset: options.Dataset,
    trials: Annotated[
        int | None, Option(metavar="N", help="The maximum number of trials on each split.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(
            metavar="M",
            help="The time budget of each split, in minutes. The running times of parallel trials "
            "are added up.",
        ),
    ] = None,
    splits: Annotated[
        int,
        Option(
            metavar="N",
            help="The number of validation sets over which each trial's score is averaged. It "
            "does not change how many splits are tested.",
        ),
    ] = 1,
    batch: Annotated[
        int,
        Option(
            metavar="N",
            help="The number of trials that are proposed together, and so can run in parallel.",
        ),
    ] = 4,
) -> None:
    """Tune a model's hyperparameters on each split's validation links, and test the best ones.

    If the search is interrupted, the same command continues it.

    Example: lpcli tune graff-lp --dataset texas --trials 20 --seeds 10
    """
    if trials is None and minutes is None:
        raise InputError("give a budget: --trials N, --minutes M, or both.")
    if run.seed is None and run.seeds is None:
        run = replace(run, seeds=_FINAL_SEEDS)
    budget = {"trials": trials, "minutes": minutes, "splits": splits, "batch": batch}
    trained = train_and_show(data, run, model, dataset, budget)
    tuning = trained.tuning
    assert tuning is not None
    for search in tuning.searches:
        if search.winner is None:
            raise RunError(f"no trial succeeded. The first {search.untuned.reason}")
    if not run.json:
        if tuning.winner and trained.entry.setup.protocol.has_one_split:
            row = suite_row(model, dataset, run.settings | tuning.winner.proposal)
            results.print(inert(f"\nTo paste under `rows:` in a suite:\n\n{row}"), soft_wrap=True)
        else:  # on another split, these settings would have seen the test links
            results.print()
            show([winners_table(tuning)], json=False)
    raise Exit(1 if trained.failures else 0)
