import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from lpcli.cli import options
from lpcli.cli.output import results, say
from lpcli.errors import InputError, unknown
from lpcli.experiments.grid import Choices, make_grids
from lpcli.experiments.store import Store
from lpcli.experiments.suite_files import read_with_includes
from lpcli.reports.formats.data import to_csv, to_document, to_json
from lpcli.reports.formats.html import to_html
from lpcli.reports.formats.latex import to_latex
from lpcli.reports.formats.markdown import to_markdown
from lpcli.reports.formats.plots import save_plots
from lpcli.reports.formats.terminal import print_tables
from lpcli.reports.leaderboard import leaderboard
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.results import View
from lpcli.reports.suites import stored_tables
from lpcli.reports.table import Table


class Format(StrEnum):
    TABLE = "table"
    LATEX = "latex"
    MARKDOWN = "markdown"
    CSV = "csv"
    JSON = "json"
    HTML = "html"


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
    output_format: Annotated[Format | None, Option("--format", help="How to render it.")] = None,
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
    runs: options.Runs = options.DEFAULT_RUNS,
) -> None:
    """Show the finished runs as a leaderboard, or as a suite's table.

    Example: lpcli report --suite heterophily --latex -o table.tex
    """
    asked = {
        output_format,
        Format.LATEX if latex or standalone else None,
        Format.JSON if json else None,
    }
    chosen, *others = [each for each in asked if each] or [Format.TABLE]
    if others:
        raise InputError("choose one of --format, --latex and --json.")
    quantities = [metric.lower() for metric in metrics or []]
    for name in quantities:
        if name not in QUANTITIES:
            raise InputError(f"--metric: {unknown('metric', name, QUANTITIES)}")
    costs = {"time": time, "memory": memory, "parameters": parameters}
    view, store = View(quantities, [name for name, on in costs.items() if on]), Store(runs)

    if suite is not None:
        choices = Choices(
            datasets=datasets or [], models=models or [], added_models=added_models or []
        )
        tables = stored_tables(make_grids(read_with_includes(suite), choices), view, store)
    elif added_models:
        raise InputError("--add-model needs --suite; the leaderboard has every model already.")
    else:
        tables = [leaderboard(store, view, datasets or [], models or [])]

    if output is not None:
        output.write_text(_render(tables, chosen, standalone, store), encoding="utf-8")
        say(f"Wrote {output}")
    elif chosen is Format.TABLE:
        print_tables(tables, results)
    else:
        sys.stdout.write(_render(tables, chosen, standalone, store))
    if plots is not None:
        say(f"Wrote {len(save_plots(tables, store, plots))} files to {plots}")


def _render(tables: list[Table], chosen: Format, standalone: bool, store: Store) -> str:
    match chosen:
        case Format.LATEX:
            return to_latex(tables, standalone)
        case Format.MARKDOWN:
            return to_markdown(tables)
        case Format.CSV:
            return to_csv(tables)
        case Format.JSON:
            return to_json(to_document(tables))
        case Format.HTML:
            return to_html(tables, store)
        case Format.TABLE:
            text = io.StringIO()
            print_tables(tables, Console(file=text, width=results.width, color_system=None))
            return text.getvalue()
