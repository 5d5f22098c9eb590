"""Entries as a table: a row per model and setting, a column per dataset and quantity."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lpcli.reports import captions
from lpcli.reports.entries import Benchmark, Entry, Summary, by_benchmark
from lpcli.reports.quantities import QUANTITIES, Quantity
from lpcli.reports.significance import Judgement, judge_winner
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.reports.tuning import tuning_document, tuning_sentences
from lpcli.reports.verdict import RULE, judge_entry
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
    for benchmark, rivals in benchmarks.items():
        for key in dict.fromkeys([*(view.quantities or [benchmark.protocol.metric]), *view.extras]):
            quantity = QUANTITIES[key]
            judgement = _judge(rivals, len(row_names), quantity, view.alpha, store)
            header = f"{titles[benchmark]}\n{quantity.title}"
            column = _column(name, header, rivals, quantity, judgement, view, store, show_counts)
            columns.append(column)
            if view.baseline and quantity.is_metric:
                columns.append(_paired_column(column, rivals, quantity, view.baseline, store))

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
    if view.baseline:
        caption.append(f"Δ: the difference from {view.baseline}, paired by split and seed.")
    figures = [figure for column in columns for figure in column.figures.values()]
    caption += captions.grouped_sentences(
        (figure.label, f"no effect on {figure.dataset}; every score is that of {view.baseline}")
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


def _judge(
    entries: list[Entry], rows: int, quantity: Quantity, alpha: float, store: Store
) -> Judgement | None:
    """Test the column's best row, if it is a column of scores with a rival in it."""
    if not quantity.is_metric or len(ranked := _ranked(entries, quantity)) < 2:
        return None
    return judge_winner(ranked, rows, quantity.name, alpha, store)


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
        difference=summary.mean - mean if summary and margin is not None else None,
        verdict=verdict,
        margin=margin,
    )


def _verdict_cell(figure: Figure | None) -> Cell:
    if figure is None or figure.verdict is None:
        return Cell()
    if figure.difference is None or figure.margin is None:
        return Cell(figure.verdict, "muted")
    return Cell(f"{100 * figure.difference:+z.2f} ± {100 * figure.margin:.2f} {figure.verdict}")


def _paired_column(
    scores: _Column, entries: list[Entry], quantity: Quantity, base: str, store: Store
) -> _Column:
    """Each row's difference from the row `base`, which is also added to the figures of `scores`."""
    rows = {entry.row: entry for entry in entries}
    cells, reference = dict.fromkeys(rows, Cell()), rows[base].summary(quantity)
    for row, entry in rows.items():
        if row == base or not (reference and (summary := entry.summary(quantity))):
            continue
        shared = summary.by_run.keys() & reference.by_run.keys()
        if gaps := [summary.by_run[run] - reference.by_run[run] for run in sorted(shared)]:
            mean = statistics.fmean(gaps)
            spread = f" ± {100 * statistics.stdev(gaps):.2f}" if len(gaps) > 1 else ""
            same = not any(gaps) and _same_scores(entry, rows[base], store)
            cells[row] = Cell("no effect", "muted") if same else Cell(f"{100 * mean:+z.2f}{spread}")
            figure = scores.figures[row]
            scores.figures[row] = replace(figure, paired_difference=mean, no_effect=same)
    return _Column(scores.header.replace("\n", "\nΔ "), cells, {}, {})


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
