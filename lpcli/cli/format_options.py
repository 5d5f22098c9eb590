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
from lpcli.reports.rendering import Format
from lpcli.runs.outputs import check_output


def _format(help_text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help_text, metavar=metavar, rich_help_panel="Format")


@dataclass(frozen=True)
class FormatOptions:
    output_format: Annotated[
        Format | None,
        _format("table, markdown, csv, json, html or latex.", "--format", metavar="NAME"),
    ] = None
    latex: Annotated[bool, _format("A booktabs table to \\input.", "--latex")] = False
    standalone: Annotated[
        bool, _format("LaTeX as a whole document for pdflatex.", "--standalone")
    ] = False
    bibtex: Annotated[
        bool, _format("The sources of the table's models and datasets.", "--bibtex")
    ] = False
    methods: Annotated[
        bool, _format("A paragraph on how the numbers were made; LaTeX with --latex.", "--methods")
    ] = False
    output: Annotated[
        Path | None, _format("Write to this file.", "--output", "-o", metavar="FILE")
    ] = None

    def chosen(self, json: bool) -> Format:
        """Name the one format that the options ask for."""
        flags: dict[Format, bool] = {
            "latex": self.latex,
            "json": json,
            "bibtex": self.bibtex,
            "methods": self.methods,
        }
        asked = {form for form, on in flags.items() if on} | {self.output_format or "table"}
        if self.standalone:
            asked = asked - {"latex"} | {"latex-document"}
        if {"latex", "methods"} <= asked:
            asked = asked - {"latex", "methods"} | {"latex-methods"}
        if len(asked := asked if self.output_format else asked - {"table"}) > 1:
            raise InputError("choose one of --format, --latex, --json, --bibtex and --methods.")
        return next(iter(asked), "table")

    def show(self, report: Report, json: bool) -> None:
        """Print the tables, or write them to the file."""
        if self.output is not None:
            check_output(self.output, report.inputs, report.store)
            write_output(self.output, [report.render(self.chosen(json))])
            say(f"Wrote {self.output}")
        elif self.chosen(json) == "table":
            show(report.tables, json=False)
        else:
            sys.stdout.write(report.render(self.chosen(json)))
