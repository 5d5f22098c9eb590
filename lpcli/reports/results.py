"""Entries as a table: a row per model and setting, a column per dataset and quantity."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from lpcli.errors import InputError
from lpcli.reports import captions
from lpcli.reports.entries import Benchmark, Entry, Summary, by_benchmark
from lpcli.reports.estimates import ColumnEstimates
from lpcli.reports.quantities import QUANTITIES, Quantity
from lpcli.reports.significance import Judgement
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.reports.tuning import tuning_document, tuning_sentences
from lpcli.reports.verdict import RULE, judge_entry
from lpcli.runs.records import EXTERNAL
from lpcli.runs.store import Store


@dataclass(frozen=True)
class View:
    """What a table shows of its entries."""

    quantities: Sequence[str] = ()  # by default, each dataset's own metric
    extras: Sequence[str] = ()  # more quantities, after those
    alpha: float = 0.05
    source: str = ""  # of the published figures; without one, none are shown
    baseline: str | None = None  # the row from which paired differences are taken


@dataclass(frozen=True)
class _Column:
    header: str
    cells: dict[str, Cell]  # by row
    figures: dict[str, Figure]
    published: dict[str, Cell]
    judgement: Judgement | None = None


def results_table(name: str, title: str, entries: list[Entry], view: View, store: Store) -> Table:
    benchmarks = by_benchmark(entries)
    titles = _benchmark_titles(list(benchmarks))
    show_counts = len({len(entry.runs) for entry in entries if entry.runs}) > 1
    columns, row_names = [], list(dict.fromkeys(entry.row for entry in entries))
    baseline = None if view.baseline is None else _find_row(view.baseline, entries)
    for benchmark, rivals in benchmarks.items():
        for key in dict.fromkeys([*(view.quantities or [benchmark.protocol.metric]), *view.extras]):
            quantity = QUANTITIES[key]
            header = f"{titles[benchmark]}\n{quantity.title}"
            ranked = _ranked(rivals, quantity)
            estimates = (
                ColumnEstimates(ranked, key, store) if quantity.is_metric and ranked else None
            )
            judgement = (
                estimates.judge_winner(len(row_names), view.alpha)
                if estimates and ranked[1:]
                else None
            )
            column = _column(name, header, rivals, quantity, judgement, view, store, show_counts)
            columns.append(column)
            if estimates:
                columns += _with_estimates(
                    column, rivals, [entry for entry, _ in ranked], estimates, baseline, store
                )

    compared = any(column.published for column in columns)
    lines = []
    for row in row_names:
        measured = [column.cells.get(row, Cell("not run", "muted")) for column in columns]
        lines.append(Line([row, "measured"] if compared else [row], measured))
        if any(row in column.published for column in columns):
            lines.append(Line(["", "published"], [c.published.get(row, Cell()) for c in columns]))
            verdicts = [_verdict_cell(column.figures.get(row)) for column in columns]
            if any(cell.text for cell in verdicts):
                lines.append(Line(["", "difference"], verdicts))

    judgements = [(c.header.replace("\n", " "), c.judgement) for c in columns if c.judgement]
    caption = [
        *(["Test scores in percent."] if any(_has_metric(column) for column in columns) else []),
        *captions.seeds_sentence(entries),
        *(["Best in bold, second underlined."] if judgements else []),
        *captions.protocol_sentences(titles),
        *captions.significance_sentences(judgements, view.alpha),
        *([f"Published: {view.source.rstrip('.')}.", RULE] if compared else []),
        *tuning_sentences(entries),
        *captions.warning_sentences(entries, titles),
    ]
    if compared and not all(entry.as_declared for entry in entries):
        caption.append("Cells whose settings --set changed get no verdict.")
    if baseline:
        caption.append(
            f"Δ: the paired difference from {baseline}, with its 95% interval. p is two-sided and "
            "Holm-corrected in each column: Wilcoxon's over splits, or on one split Welch's."
        )
    figures = [figure for column in columns for figure in column.figures.values()]
    caption += captions.grouped_sentences(
        (figure.label, f"no effect on {figure.dataset}; every score is that of {baseline}")
        for figure in figures
        if figure.no_effect
    )
    stubs = ["Model", ""] if compared else ["Model"]
    headers, rows = [c.header for c in columns], {titles[a]: benchmarks[a] for a in benchmarks}
    return Table(
        name, title, stubs, headers, lines, caption, figures, rows, view.alpha, view.source
    )


def _ranked(entries: list[Entry], quantity: Quantity) -> list[tuple[Entry, Summary]]:
    """The entries that have a value, the highest first."""
    scored = [(entry, summary) for entry in entries if (summary := entry.summary(quantity))]
    return sorted(scored, key=lambda pair: -pair[1].mean)


def _find_row(name: str, entries: list[Entry]) -> str:
    """The row that has this label, or else the one row of this model."""
    rows = list(dict.fromkeys(entry.row for entry in entries))
    wanted = {name.lower(), Path(name).name.lower(), name.rpartition(":")[2].lower()}
    by_model = [
        *dict.fromkeys(
            e.row for e in entries if e.setup.model.removesuffix(EXTERNAL).lower() in wanted
        )
    ]
    found = [row for row in rows if row.lower() == name.lower()] or by_model
    if len(found) != 1:
        raise InputError(f"--against {name}: name one of the rows {', '.join(found or rows)}.")
    return found[0]


def _column(
    table: str,
    header: str,
    entries: list[Entry],
    quantity: Quantity,
    judgement: Judgement | None,
    view: View,
    store: Store,
    show_counts: bool,
) -> _Column:
    ranked = _ranked(entries, quantity)
    summaries = dict.fromkeys(entries) | dict(ranked)
    # Places go by the digits shown, so that rows that look equal are marked alike.
    places: dict[str, Literal["best", "second"]] = {}
    if judgement:
        shown = dict.fromkeys(quantity.show(summary.mean) for _, summary in ranked)
        places = dict(zip(shown, ("best", "second"), strict=False))

    column = _Column(header, {}, {}, {}, judgement)
    for entry, summary in summaries.items():
        figure = _figure(table, entry, quantity, summary)
        if judgement and judgement.significant and entry is ranked[0][0]:
            figure = replace(figure, significant=True)
        if view.source and entry.published and quantity.name == entry.benchmark.protocol.metric:
            figure = _with_published(figure, entry, summary, store)
            column.published[entry.row] = Cell(entry.published.text)
        column.figures[entry.row] = figure
        if summary is None:
            column.cells[entry.row] = Cell(figure.status, "muted")
            continue
        count = f" ({figure.n})" if show_counts and quantity.is_metric else ""
        marks = "*" * figure.significant + captions.warning_marks(entry) * quantity.is_metric
        text = quantity.show(summary.mean, summary.std) + count
        column.cells[entry.row] = Cell(text, places.get(quantity.show(summary.mean)), marks)
    return column


def _figure(table: str, entry: Entry, quantity: Quantity, summary: Summary | None) -> Figure:
    return Figure(
        table=table,
        model=entry.setup.model,
        label=entry.row,
        dataset=entry.benchmark.dataset,
        metric=quantity.name,
        status="undefined" if entry.runs and summary is None else entry.status,
        mean=summary.mean if summary else None,
        std=summary.std if summary else None,
        n=len(entry.runs),
        splits=len(summary.by_split) if summary else 0,
        nearly_constant=any(run.result.nearly_constant for run in entry.runs),
        reason=entry.failures[-1].reason if entry.failures else entry.not_comparable,
        fingerprint=entry.benchmark.fingerprint,
        protocol=entry.benchmark.protocol.model_dump(),
        settings=entry.settings,
        tuning=tuning_document(entry.tuning),
        leak=entry.leak if entry.runs else None,
    )


def _with_published(figure: Figure, entry: Entry, summary: Summary | None, store: Store) -> Figure:
    if entry.published is None or entry.published.mean is None:
        return figure
    mean, std = round(entry.published.mean / 100, 8), entry.published.std
    verdict, margin = judge_entry(entry, summary, store) or (None, None)
    return replace(
        figure,
        published=mean,
        published_std=None if std is None else round(std / 100, 8),
        published_difference=summary.mean - mean if summary and margin is not None else None,
        verdict=verdict,
        margin=margin,
    )


def _verdict_cell(figure: Figure | None) -> Cell:
    if figure is None or figure.verdict is None:
        return Cell()
    if figure.published_difference is None or figure.margin is None:
        return Cell(figure.verdict, "muted")
    return Cell(
        f"{100 * figure.published_difference:+z.2f} ± {100 * figure.margin:.2f} {figure.verdict}"
    )


def _with_estimates(
    scores: _Column,
    entries: list[Entry],
    ranked: list[Entry],
    estimates: ColumnEstimates,
    baseline: str | None,
    store: Store,
) -> list[_Column]:
    """Add intervals and differences to the figures of `scores`. With a baseline, also show them."""
    base = next((entry for entry in ranked if entry.row == baseline), None)
    differences = (
        estimates.differences(base) if base else {} if baseline else estimates.from_the_best
    )
    gaps, p_values = ({entry.row: Cell() for entry in entries} for _ in range(2))
    for entry in ranked:
        figure = replace(scores.figures[entry.row], interval=estimates.interval(entry))
        if found := differences.get(entry):
            same = base is not None and not found.mean and _same_scores(entry, base, store)
            figure = replace(
                figure,
                difference=found.mean,
                difference_interval=found.interval,
                p_value=found.p_value,
                no_effect=same,
            )
            bounds = (
                " [{:+z.2f}, {:+z.2f}]".format(*(100 * end for end in found.interval))
                if found.interval
                else ""
            )
            gaps[entry.row] = (
                Cell("no effect", "muted") if same else Cell(f"{100 * found.mean:+z.2f}{bounds}")
            )
            p_values[entry.row] = (
                Cell() if same or found.p_value is None else Cell(_shown_p(found.p_value))
            )
        scores.figures[entry.row] = figure
    title = scores.header.partition("\n")[0]
    shown = (
        _Column(scores.header.replace("\n", "\nΔ "), gaps, {}, {}),
        _Column(f"{title}\np", p_values, {}, {}),
    )
    return [
        column for column in shown if baseline and any(cell.text for cell in column.cells.values())
    ]


def _shown_p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _same_scores(entry: Entry, other: Entry, store: Store) -> bool:
    """Whether the runs that the two share give every test pair the same score."""
    others = {(run.spec.split_seed, run.spec.seed): run for run in other.runs}
    return all(
        np.array_equal(store.test_scores(run).scores, store.test_scores(twin).scores)
        for run in entry.runs
        if (twin := others.get((run.spec.split_seed, run.spec.seed)))
    )


def _benchmark_titles(benchmarks: list[Benchmark]) -> dict[Benchmark, str]:
    """Datasets that appear under several protocols or in several versions are numbered."""
    totals, seen = Counter(benchmark.title for benchmark in benchmarks), Counter[str]()
    titles = {}
    for benchmark in benchmarks:
        seen[benchmark.title] += 1
        titles[benchmark] = benchmark.title + (
            f" ({seen[benchmark.title]})" if totals[benchmark.title] > 1 else ""
        )
    return titles


def _has_metric(column: _Column) -> bool:
    return any(QUANTITIES[figure.metric].is_metric for figure in column.figures.values())
