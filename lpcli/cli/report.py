import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from lpcli import api
from lpcli.cli import options
from lpcli.cli.output import say, show
from lpcli.errors import InputError
from lpcli.files import write_output
from lpcli.reports.rendering import Format
from lpcli.runs.outputs import check_output


def report(
    suite: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Lay the runs out as this suite does, beside its published figures.",
            autocompletion=options.complete_suites,
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric", help="auc, ap, mrr or hits@K instead of each dataset's own; repeatable."
        ),
    ] = None,
    datasets: options.OnlyDatasets = None,
    models: options.OnlyModels = None,
    added_models: options.AddedModels = None,
    time: Annotated[bool, Option("--time", help="Add the training time.")] = False,
    memory: Annotated[bool, Option("--memory", help="Add the peak memory.")] = False,
    parameters: Annotated[bool, Option("--parameters", help="Add the parameter count.")] = False,
    output_format: Annotated[
        Format | None,
        Option("--format", metavar="NAME", help="table, markdown, csv, json, html or latex."),
    ] = None,
    latex: Annotated[bool, Option("--latex", help="A booktabs table to \\input.")] = False,
    standalone: Annotated[
        bool, Option("--standalone", help="LaTeX as a whole document for pdflatex.")
    ] = False,
    json: options.Json = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Also save the charts there, as PDF and PNG.")
    ] = None,
    runs: options.Runs = None,
) -> None:
    """Show the finished runs as a leaderboard, or as a suite's table.

    Example: lpcli report --suite heterophily --latex -o table.tex
    """
    asked: set[Format | None] = {
        output_format,
        "latex" if latex else None,
        "json" if json else None,
    }
    if standalone:
        asked = asked - {"latex"} | {"latex-document"}
    if len(asked := asked - {None}) > 1:
        raise InputError("choose one of --format, --latex and --json.")
    chosen = next(iter(asked), None) or "table"
    costs = {"time": time, "memory": memory, "parameters": parameters}
    found = api.report(
        suite=suite,
        metrics=metrics or [],
        costs=[name for name, on in costs.items() if on],
        datasets=datasets or [],
        models=models or [],
        added_models=added_models or [],
        runs=runs,
    )
    if output is not None:
        check_output(output, found.inputs, found.store)
        write_output(output, [found.render(chosen)])
        say(f"Wrote {output}")
    elif chosen == "table":
        show(found.tables, json=False)
    else:
        sys.stdout.write(found.render(chosen))
    if plots is not None:
        say(f"Wrote {len(found.save_plots(plots))} files to {plots}")
