"""The `report` command."""

from typing import Annotated

from typer import Option

from lpcli import api
from lpcli.cli import options
from lpcli.cli.format_options import FormatOptions
from lpcli.cli.output import say


def report(
    formatting: FormatOptions,
    suite: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Show the runs in the tables of this suite, beside any published figures that it "
            "quotes.",
            autocompletion=options.complete_suites,
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric",
            help="Show this metric, such as auc, mrr or recall@20, in place of each dataset's "
            "default. Repeatable.",
        ),
    ] = None,
    datasets: options.OnlyDatasets = None,
    models: options.OnlyModels = None,
    added_models: options.AddedModels = None,
    time: Annotated[bool, Option("--time", help="Add the training time.")] = False,
    memory: Annotated[bool, Option("--memory", help="Add the peak memory.")] = False,
    parameters: Annotated[bool, Option("--parameters", help="Add the parameter count.")] = False,
    against: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Compare every row with this model: add the paired difference, its confidence "
            "interval and a p-value.",
        ),
    ] = None,
    by_relation: Annotated[
        bool,
        Option(
            "--by-relation", help="For typed links: show the scores of each relation separately."
        ),
    ] = False,
    reference: options.Reference = False,
    json: options.Json = False,
    plots: options.Plots = None,
    runs: options.Runs = None,
) -> None:
    """Show the finished runs as a leaderboard, or as a suite's table.

    --runs can name a runs folder, or a zip file from `lpcli archive`.

    Example: lpcli report --suite heterophily --latex -o table.tex
    """
    formatting.chosen_format(json)  # a mistake shows before the runs are read
    costs = {"time": time, "memory": memory, "parameters": parameters}
    result = api.report(
        suite=suite,
        metrics=metrics or [],
        costs=[name for name, is_asked in costs.items() if is_asked],
        datasets=datasets or [],
        models=models or [],
        added_models=added_models or [],
        against=against,
        reference=reference,
        runs=runs,
    )
    formatting.show(result.by_relation(metrics or []) if by_relation else result, json)
    if plots is not None:
        written = result.save_plots(plots)
        say(f"Wrote {len(written)} files to {plots}")
