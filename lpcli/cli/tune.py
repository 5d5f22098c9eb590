from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import results
from lpcli.cli.run_options import RunOptions
from lpcli.cli.train import train_and_show
from lpcli.errors import InputError, RunError
from lpcli.reports.formats.terminal import inert
from lpcli.reports.tuning import suite_row

_FINAL_SEEDS = 3


def tune(
    data: DataOptions,
    run: RunOptions,
    model: options.ModelName,
    dataset: options.Dataset,
    trials: Annotated[int | None, Option(metavar="N", help="A budget in trials.")] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="A budget in the trials' own time, added up.")
    ] = None,
    splits: Annotated[int, Option(metavar="N", help="Splits on which a trial is judged.")] = 3,
    batch: Annotated[
        int, Option(metavar="N", help="Trials proposed together, which can run at once.")
    ] = 4,
) -> None:
    """Choose settings on validation, then test the winner on fresh seeds. It resumes by itself.

    Example: lpcli tune graff-lp --dataset texas --trials 40 --seeds 10
    """
    if trials is None and minutes is None:
        raise InputError("give a budget: --trials N, --minutes M, or both.")
    if run.seed is None and run.seeds is None:
        run = replace(run, seeds=_FINAL_SEEDS)
    budget = {"trials": trials, "minutes": minutes, "splits": splits, "batch": batch}
    trained = train_and_show(data, run, model, dataset, budget)
    assert trained.tuning is not None
    if trained.tuning.winner is None:
        raise RunError(f"no trial succeeded. The first {trained.tuning.untuned.reason}")
    if not run.json:
        row = suite_row(model, dataset, run.settings | trained.tuning.winner.proposal)
        results.print(inert(f"\nTo paste under `rows:` in a suite:\n\n{row}"), soft_wrap=True)
    raise Exit(1 if trained.failures else 0)
