"""The options of every command that shows tables: their format, and where they go."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lpcli.api import Report
from lpcli.cli.output import say, show
from lpcli.errors import InputError
from lpcli.files import write_output
from lpcli.reports.formats.latex import Width
from lpcli.reports.rendering import Format
from lpcli.runs.outputs import check_output


def _format_option(help_text: str, *names: str, metavar: str | None = None) -> Any:
    """Declare an option that --help lists under "Format"."""
    return Option(*names, help=help_text, metavar=metavar, rich_help_panel="Format")


@dataclass(frozen=True)
class FormatOptions:
    """The options that choose the format of tables, and the file that they go to."""

    output_format: Annotated[
        Format | None,
        _format_option(
            "The output format: table, markdown, csv, json, html or latex.",
            "--format",
            metavar="NAME",
        ),
    ] = None
    latex: Annotated[
        bool,
        _format_option("Print a LaTeX table, in booktabs style, to \\input in a paper.", "--latex"),
    ] = False
    width: Annotated[
        Width | None,
        _format_option(
            "With --latex: fit a column of a two-column article, or the page (the default).",
            "--width",
            metavar="column|page",
        ),
    ] = None
    standalone: Annotated[
        bool,
        _format_option(
            "Print a complete LaTeX document, which pdflatex can compile.", "--standalone"
        ),
    ] = False
    bibtex: Annotated[
        bool,
        _format_option("Print BibTeX entries for the table's models and datasets.", "--bibtex"),
    ] = False
    methods: Annotated[
        bool,
        _format_option(
            "Print a methods section that says how the results were obtained. With --latex, it is "
            "in LaTeX.",
            "--methods",
        ),
    ] = False
    show_settings: Annotated[
        bool,
        _format_option(
            "In place of the scores, show each row's settings, its search space and the values "
            "that tuning chose.",
            "--settings",
        ),
    ] = False
    output: Annotated[
        Path | None, _format_option("Write to this file.", "--output", "-o", metavar="FILE")
    ] = None

    def chosen_format(self, json: bool) -> Format:
        """Name the one format that the options ask for.

        Raises:
            InputError: If they ask for several.
        """
        flags: dict[Format, bool] = {
            "latex": self.latex,
            "json": json,
            "bibtex": self.bibtex,
            "methods": self.methods,
        }
        asked = {name for name, is_given in flags.items() if is_given}
        if self.output_format:
            asked.add(self.output_format)
        if self.show_settings and asked & {"methods", "latex-methods", "bibtex"}:
            raise InputError("choose one of --settings, --methods and --bibtex.")
        if self.standalone:
            asked.discard("latex")
            asked.add("latex-document")
        if "latex" in asked and "methods" in asked:
            asked -= {"latex", "methods"}
            asked.add("latex-methods")
        if self.width and not any(name.startswith("latex") for name in asked):
            raise InputError("--width is the width of a LaTeX table, so it needs --latex.")
        if len(asked) > 1:
            raise InputError("choose one of --format, --latex, --json, --bibtex and --methods.")
        return asked.pop() if asked else "table"

    def show(self, report: Report, json: bool) -> None:
        """Print a report in the chosen format, or write it to the file of --output."""
        if self.show_settings:
            report = report.settings()
        output_format = self.chosen_format(json)
        width = self.width or "page"
        if self.output is not None:
            check_output(self.output, report.inputs, report.store)
            write_output(self.output, [report.render(output_format, width=width)])
            say(f"Wrote {self.output}")
        elif output_format == "table":
            show(report.tables, json=False)
        else:
            sys.stdout.write(report.render(output_format, width=width))
