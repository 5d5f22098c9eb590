"""A timing suite's own tables: growth with the subgraph, and one row's speed-up over another."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import replace

from lpcli.experiments.scaling import scaling_key
from lpcli.experiments.suites.cells import Grid
from lpcli.experiments.suites.suite import ScalingStudy
from lpcli.reports.entries import Entry
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.runs.records import Scaling

STAGES = {"spd": "SPD", "attention": "Attention"}
_FITTED_SIZES = 3  # the largest ones, where fixed costs matter least


def scaling_table(name: str, study: ScalingStudy, records: list[Scaling]) -> Table:
    by_key = {record.key: record for record in records}
    found = [by_key.get(scaling_key(study, each)) for each in study.transformers]
    headers, columns, figures = [], [], []
    for stage, stage_title in STAGES.items():
        for transformer, record in zip(study.transformers, found, strict=True):
            headers.append(f"{transformer.label}\n{stage_title}")
            stated = Cell(transformer.stated.get(stage, ""))  # type: ignore[call-overload]
            figure = Figure(name, "sieg", transformer.label, None, f"{stage}_exponent", "not run")
            if record is None:
                columns.append([Cell("not run", "muted")] * (len(study.sizes) + 1) + [stated])
                figures.append(replace(figure, reason=stated.text))
                continue
            seconds = record.seconds[stage]
            exponent = fitted_exponent(study.sizes, seconds)
            times = [Cell(f"{1e3 * each:,.3f}") for each in seconds]
            columns.append([*times, Cell(f"{exponent:.2f}"), stated])
            measured = replace(figure, status="ok", n=1)
            figures.append(replace(measured, mean=exponent, reason=stated.text))
            figures += [
                replace(measured, metric=f"{stage}_seconds@{size}", mean=each)
                for size, each in zip(study.sizes, seconds, strict=True)
            ]
    stubs = [*(f"N = {size}" for size in study.sizes), "exponent", "stated"]
    lines = [Line([stub], list(cells)) for stub, *cells in zip(stubs, *columns, strict=True)]
    caption = [
        "Milliseconds per subgraph of N nodes (random, mean degree 6). SPD is the search for the "
        "pair features; Attention is the transformer's forward pass.",
        f"The exponent is the slope of log time on log N over the {_FITTED_SIZES} largest sizes. "
        "The stated complexities are published, with E edges and width D.",
        *hardware_sentence(record.provenance for record in found if record),
    ]
    return Table(name, "Time as subgraphs grow", [""], headers, lines, caption, figures)


def fitted_exponent(sizes: list[int], seconds: list[float]) -> float:
    largest = sorted(zip(sizes, seconds, strict=True))[-_FITTED_SIZES:]
    x, y = ([math.log(value) for value in values] for values in zip(*largest, strict=True))
    return statistics.linear_regression(x, y).slope


def speedup_table(grid: Grid, entries: list[Entry]) -> Table:
    by_place = {(entry.row, entry.benchmark.title): entry for entry in entries}
    lines, figures = [], []
    for speedup in grid.suite.speedups:
        label, measured, published = f"{speedup.row} over {speedup.over}", [], []
        for column in grid.columns:
            pair = [by_place.get((row, column.title)) for row in (speedup.row, speedup.over)]
            fast, slow = (entry and entry.summary(QUANTITIES["epoch_time"]) for entry in pair)
            ratio = slow.mean / fast.mean if fast and slow else None
            statuses = [entry.status for entry in pair if entry and not entry.runs]
            status = "ok" if ratio else next(iter(statuses), "not run")
            claimed = speedup.published.get(column.declared.dataset)
            measured.append(Cell(f"{ratio:.1f}×") if ratio else Cell(status, "muted"))
            published.append(Cell(f"{claimed:g}×" if claimed else ""))
            figure = Figure(grid.name, None, label, column.source.name, "speedup", status, ratio)
            figures.append(replace(figure, published=claimed))
        lines += [Line([label, "measured"], measured), Line(["", "published"], published)]
    caption = [
        f"The ratio of the times per epoch. Published: {grid.suite.source.rstrip('.')}.",
        "Ratios depend on the hardware and on the code around the model, so they get no verdict.",
    ]
    headers = [column.title for column in grid.columns]
    return Table(grid.name, "Speed-ups", ["", ""], headers, lines, caption, figures)


def hardware_sentence(provenances: Iterable[dict[str, str | int]]) -> list[str]:
    used = sorted(
        {f"{p['device']} ({p['processor']}), threads: {p['threads']}" for p in provenances}
    )
    mixed = " Times from different hardware do not compare." if len(used) > 1 else ""
    return [f"Measured on {'; '.join(used)}.{mixed}"] if used else []
