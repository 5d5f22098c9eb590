"""A timing suite's table of how the time of SIEG's transformer grows with the subgraph."""

import math
import statistics
from dataclasses import replace
from typing import Literal, TypeAlias

from lpcli.experiments.scaling import scaling_key
from lpcli.experiments.suites.suite import ScalingStudy, Transformer
from lpcli.reports.captions import hardware_sentence
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.runs.records import Scaling

Stage: TypeAlias = Literal["spd", "attention"]

STAGE_TITLES: dict[Stage, str] = {"spd": "SPD", "attention": "Attention"}
_FITTED_SIZES = 3  # the largest ones, where fixed costs matter least


def scaling_table(name: str, study: ScalingStudy, records: list[Scaling]) -> Table:
    """Tabulate the time of each transformer's stages by subgraph size, with a fitted exponent."""
    timings = _timings_of_one_origin(study, records)
    headers = []
    columns = []
    figures = []
    for stage, stage_title in STAGE_TITLES.items():
        for transformer, record in zip(study.transformers, timings, strict=True):
            cells, own_figures = _stage_column(name, study.sizes, transformer, stage, record)
            headers.append(f"{stage_title}\n{transformer.label}")
            columns.append(cells)
            figures += own_figures

    stubs = [*(f"N = {size}" for size in study.sizes), "exponent", "stated"]
    lines = [Line([stub], list(cells)) for stub, *cells in zip(stubs, *columns, strict=True)]
    caption = [
        "Milliseconds per subgraph of N nodes (random, mean degree 6). SPD is the search for the "
        "pair features; Attention is the transformer's forward pass.",
        f"The exponent is the slope of log time on log N over the {_FITTED_SIZES} largest sizes. "
        "The stated complexities are published, with E edges and width D.",
        *hardware_sentence(record.provenance for record in timings if record),
    ]
    if any(record.is_reference for record in timings if record):
        caption.append("Measured figures are lpcli's reference results.")
    if not any(timings):
        caption = ["The stated complexities are published, with N nodes, E edges and width D."]
    return Table(name, "Time as subgraphs grow", [""], headers, lines, caption, figures)


def fitted_exponent(sizes: list[int], seconds: list[float]) -> float:
    """Fit the slope of log time on log size, over the three largest sizes."""
    largest = sorted(zip(sizes, seconds, strict=True))[-_FITTED_SIZES:]
    log_sizes = [math.log(size) for size, _ in largest]
    log_times = [math.log(time) for _, time in largest]
    return statistics.linear_regression(log_sizes, log_times).slope


def _timings_of_one_origin(study: ScalingStudy, records: list[Scaling]) -> list[Scaling | None]:
    """Find the record of each transformer, or None for a transformer that has none.

    The times of two machines do not compare. So reference results are used only if the user has
    timed none of the transformers.
    """
    keys = [scaling_key(study, transformer) for transformer in study.transformers]
    matching = [record for record in records if record.key in keys]
    own = [record for record in matching if not record.is_reference]
    by_key = {record.key: record for record in own or matching}
    return [by_key.get(key) for key in keys]


def _stage_column(
    table_name: str,
    sizes: list[int],
    transformer: Transformer,
    stage: Stage,
    record: Scaling | None,
) -> tuple[list[Cell], list[Figure]]:
    """Make the column of one stage of one transformer: its times, exponent and stated complexity.

    Args:
        record: The measurements, or None if they have not been made.
    """
    stated = transformer.stated.get(stage, "")
    figure = Figure(table_name, "sieg", transformer.label, None, f"{stage}_exponent", "not run")
    if record is None:
        missing = [Cell("not run", "muted")] * (len(sizes) + 1)
        return [*missing, Cell(stated)], [replace(figure, reason=stated)]

    times = record.seconds[stage]
    exponent = fitted_exponent(sizes, times)
    measured = replace(figure, status="ok", n=1)
    cells = []
    figures = [replace(measured, mean=exponent, reason=stated)]
    for size, seconds in zip(sizes, times, strict=True):
        cells.append(Cell(f"{1e3 * seconds:,.3f}"))
        figures.append(replace(measured, metric=f"{stage}_seconds@{size}", mean=seconds))
    return [*cells, Cell(f"{exponent:z.2f}"), Cell(stated)], figures
