"""The charts of tables as PDF and PNG files."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from lpcli.files import whole_file
from lpcli.reports.charts.gallery import Gallery, gallery_of
from lpcli.reports.charts.model import Chart
from lpcli.reports.table import Table
from lpcli.runs.records import slug
from lpcli.runs.store import Store

log = logging.getLogger(__name__)


def save_plots(tables: list[Table], store: Store, folder: Path) -> list[Path]:
    """Each file carries its own title and caption. Returns the files written."""
    from lpcli.reports.charts.drawing import draw

    folder.mkdir(parents=True, exist_ok=True)
    written: list[Path] = []
    for table in tables:
        for benchmark, chart in _charts(gallery_of(table, store)):
            name = "-".join(filter(None, map(slug, [table.name, benchmark, chart.name])))
            heading = ": ".join(dict.fromkeys(filter(None, [table.title, benchmark, chart.title])))
            if not chart.panels:
                log.info("%s. %s", heading, " ".join(chart.caption))
                continue
            for kind in ("pdf", "png"):
                # Different titles can have one slug.
                paths = (folder / f"{name}{f'-{n}' * (n > 1)}.{kind}" for n in count(1))
                written.append(next(path for path in paths if path not in written))
                with whole_file(written[-1]) as draft:
                    draft.write_bytes(draw(chart, kind, heading))
    return written


def _charts(gallery: Gallery) -> Iterator[tuple[str, Chart]]:
    yield from (("", chart) for chart in gallery.overall)
    for benchmark in gallery.benchmarks:
        protocol = f"Protocol: {benchmark.column.entries[0].benchmark.protocol.describe()}."
        for chart in benchmark.charts:
            yield benchmark.column.title, replace(chart, caption=[*chart.caption, protocol])
