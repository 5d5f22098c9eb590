"""Rewrites the tables of the README and the manual.

`make docs` writes those that come from the registries and from the reference results. With
RUNS=FOLDER it also writes those of docs/results.md that come from a folder of runs.
"""

import re
import sys
from pathlib import Path

import yaml

import lpcli
from docs.headlines import paper_rows, reference_report, stack_rows
from docs.reference_cells import coverage_rows
from lpcli.datasets.catalog import SOURCES
from lpcli.models.registry import MODELS
from lpcli.reports.formats.markdown import markdown_grid, markdown_notes
from lpcli.tasks.protocol import metric_title

DOCS = Path(__file__).parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def model_rows():
    """Yield the header of the table of models, and then a row for each registered model."""
    yield "Name", "Family", "Method", "Source"
    for model in MODELS.values():
        yield f"`{model.name}`", model.family, model.summary, model.citation


def dataset_rows():
    """Yield the header of the table of datasets, and then a row for each named dataset."""
    yield "Name", "Graph", "Split", "Metric", "Credit"
    for source in SOURCES.values():
        protocol = source.protocol
        split = protocol.split if protocol.input_graph == "train" else f"{protocol.split}*"
        yield (
            f"`{source.name}`",
            source.summary,
            split,
            metric_title(protocol.metric),
            source.credit,
        )


NAMED_TABLES = {
    "models": model_rows,
    "datasets": dataset_rows,
    "papers": paper_rows,
    "stack": stack_rows,
    "coverage": coverage_rows,
}


def regenerated():
    """Yield each page with the text that it should have, by the registries and reference results.

    A comment `table: NAME` stands above one of NAMED_TABLES. Between the comments
    `reference: KEYWORDS` and `end` stand the table and the notes that `lpcli.report` makes of the
    reference results with those keywords.

    If a report has several tables, the keyword `table` gives the position of the one to show. The
    default is 0, which is the first.
    """
    for page in PAGES:
        text = page.read_text("utf-8")
        text = _rewrite_tables(text, "table", _named_grid)
        text = re.sub(r"(?s)(<!-- reference: (.*?) -->\n).*?(<!-- end -->)", _reference_block, text)
        yield page, text


def with_results(text, runs):
    """Rewrite each table under a comment `report: KEYWORDS`, which are those of `lpcli.report`.

    These are the tables that have no reference results. One stays as it is if these runs would give
    it fewer figures.
    """

    def grid_from_runs(keywords, old):
        """Give the table's new text, or its old one if that is fuller."""
        new = _unpadded_grid(lpcli.report(runs=runs, **yaml.safe_load(keywords)).tables[0])
        if _count_filled_cells(new) < _count_filled_cells(old):
            print(f"Too few runs, so left as it is: {keywords}", file=sys.stderr)
            return old
        return new

    return _rewrite_tables(text, "report", grid_from_runs)


def _rewrite_tables(text, kind, make_grid):
    """Replace each table under a comment `KIND: ARGUMENT` by `make_grid(argument, old table)`."""

    def rewritten(match):
        """Give the new text of one matched comment and the table under it."""
        comment, argument, old = match.groups()
        return comment + make_grid(argument, old)

    return re.sub(rf"(<!-- {kind}: (.*) -->\n)((?:\|.*\n)*)", rewritten, text)


def _named_grid(name, _old):
    """Write one of NAMED_TABLES in Markdown."""
    header, *rows = (f"| {' | '.join(row)} |\n" for row in NAMED_TABLES[name]())
    rule = "|---" * (header.count("|") - 1) + "|\n"
    return header + rule + "".join(rows)


def _reference_block(match):
    """Write a table of the reference results, and its notes, between its two matched comments."""
    opening, keywords, closing = match.groups()
    options = yaml.safe_load(keywords)
    position = options.pop("table", 0)
    table = reference_report(**options).tables[position]
    return f"{opening}{_unpadded_grid(table)}\n{markdown_notes(table)}\n{closing}"


def _unpadded_grid(table):
    """Write a report's table in Markdown, without the spaces that align its columns."""
    unpadded = re.sub(" +", " ", markdown_grid(table))
    return re.sub("-{3,}", "--", unpadded) + "\n"


def _count_filled_cells(grid):
    """Count the cells of a Markdown table that hold a decimal number."""
    return len(re.findall(r"\|[^|\n]*\d\.\d", grid))


if __name__ == "__main__":
    for page, text in regenerated():
        page.write_text(text, "utf-8")
    for folder in sys.argv[1:]:
        page = DOCS / "results.md"
        page.write_text(with_results(page.read_text("utf-8"), folder), "utf-8")
