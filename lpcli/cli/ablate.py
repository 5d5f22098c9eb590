"""The `ablate` command."""

from typing import Annotated

from typer import Exit, Option

from lpcli import api
from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.format_options import FormatOptions
from lpcli.cli.output import say
from lpcli.cli.run_options import RunOptions


def ablate(
    data: DataOptions,
    run: RunOptions,
    formatting: FormatOptions,
    model: options.ModelName,
    datasets: Annotated[
        list[str],
        Option(
            "--dataset",
            help=f"{options.DATASET_HELP} Repeatable.",
            autocompletion=options.complete_datasets,
        ),
    ],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B,C",
            help="Compare these values of a setting, in place of the declared variants. Repeat "
            "the option to run every combination of several settings.",
        ),
    ] = None,
    tuned: Annotated[
        bool,
        Option(
            "--tuned", help="On each split, start from the settings that `lpcli tune` chose for it."
        ),
    ] = False,
    plots: options.Plots = None,
) -> None:
    """Run an ablation study: compare a model with its variants, on the same splits.

    Example: lpcli ablate graff-lp --dataset texas --vary layers=1,2,4 --seeds 5 --plots figures
    """
    formatting.chosen_format(run.json)  # a mistake shows before the training
    with run.execution() as execution:
        report = api.ablate(
            model,
            [api.Data.named(name, data.given, run.data_dir) for name in dict.fromkeys(datasets)],
            vary=options.parse_assignments(vary, "--vary", template="[{}]"),
            settings=run.settings,
            tuned=tuned,
            seed=run.seed,
            seeds=run.seeds,
            split_seed=run.split_seed,
            **execution,
        )
    formatting.show(report, run.json)
    if plots is not None:
        written = report.save_plots(plots)
        say(f"Wrote {len(written)} files to {plots}")
    raise Exit(0 if report.complete else 1)
