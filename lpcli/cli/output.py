"""Results go to standard output; progress and messages go to standard error."""

import logging
import sys
from typing import Any

from rich.console import Console

from lpcli.reports.formats.data import to_document, to_json
from lpcli.reports.formats.terminal import inert, plain_grid, print_tables
from lpcli.reports.table import Table

results = Console(highlight=False)
messages = Console(stderr=True, highlight=False)


def say(message: str, style: str = "") -> None:
    """Unwrapped, so that a path or an address can be copied whole."""
    messages.print(inert(message, style), soft_wrap=True)


def print_json(document: object) -> None:
    sys.stdout.write(to_json(document))


def show(tables: list[Table], json: bool) -> None:
    if json:
        print_json(to_document(tables))
    else:
        print_tables(tables, results)


def print_listing(rows: list[dict[str, Any]], shown: list[str], json: bool) -> None:
    if json:
        print_json(rows)
        return
    grid = plain_grid()
    for number, key in enumerate(shown):
        grid.add_column(key, no_wrap=number == 0, overflow="fold")
    for row in rows:
        values = [row[key] for key in shown]
        grid.add_row(*(inert(("no", "yes")[v] if isinstance(v, bool) else str(v)) for v in values))
    results.print(grid)


class MessageHandler(logging.Handler):
    """Shows what the lower layers log."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), "yellow" if record.levelno >= logging.WARNING else "")
