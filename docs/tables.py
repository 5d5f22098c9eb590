"""Rewrites the manual's tables of models and datasets from the registries: `make docs`."""

import re
from pathlib import Path

from lpcli.data.catalog import SOURCES
from lpcli.data.protocol import metric_title
from lpcli.models.registry import MODELS


def models():
    yield "Name", "Family", "Method", "Source"
    for model in MODELS.values():
        yield f"`{model.name}`", model.family, model.summary, model.citation


def datasets():
    yield "Name", "Graph", "Split", "Metric", "Credit"
    for source in SOURCES.values():
        protocol = source.protocol
        split = protocol.split + "*" * (protocol.input_graph != "train")
        yield (
            f"`{source.name}`",
            source.summary,
            split,
            metric_title(protocol.metric),
            source.credit,
        )


def regenerated():
    """Each page with such a table, and the text that it should have."""
    for table in (models, datasets):
        page = Path(__file__).with_name(f"{table.__name__}.md")
        header, *rows = (f"| {' | '.join(row)} |\n" for row in table())
        grid = header + "|---" * (header.count("|") - 1) + "|\n" + "".join(rows)
        before, after = re.split(r"(?<=<!-- make docs -->\n)(?:\|.*\n)*", page.read_text("utf-8"))
        yield page, before + grid + after


if __name__ == "__main__":
    for page, text in regenerated():
        page.write_text(text, "utf-8")
