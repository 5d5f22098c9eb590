"""Tables in GitHub's Markdown."""

import re

from lpcli.reports.table import Cell, Table

_WRAPPERS = {"best": "**{}**", "second": "<ins>{}</ins>", "muted": "*{}*", None: "{}"}


def to_markdown(tables: list[Table]) -> str:
    return "\n".join(map(_table, tables))


def escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text.replace("\n", " "))


def markdown_grid(table: Table) -> str:
    """The table's lines, without its title and caption."""
    from tabulate import tabulate  # slow to import

    rows = [[*map(escape, line.stubs), *map(_cell, line.cells)] for line in table.lines]
    headers = [escape(header) for header in [*table.stub_headers, *table.headers]]
    alignment = ["left"] * len(table.stub_headers) + ["right"] * len(table.headers)
    return tabulate(
        rows, headers, "pipe", disable_numparse=True, colalign=alignment if rows else None
    )


def _table(table: Table) -> str:
    caption = escape(" ".join(table.caption))
    return f"### {escape(table.title)}\n\n{markdown_grid(table)}\n\n{caption}\n"


def _cell(cell: Cell) -> str:
    return _WRAPPERS[cell.emphasis].format(escape(cell.text)) + escape(cell.marks)
