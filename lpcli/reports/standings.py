"""The rows across all columns. Only ranks and times are averaged there, never scores."""

import statistics
from collections.abc import Mapping
from itertools import combinations_with_replacement
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from lpcli.arrays import Floats
from lpcli.reports.entries import Entry, Summary, by_benchmark
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.table import Cell, Figure, Line, Table
from lpcli.reports.timing import hardware_sentence

Key = TypeVar("Key")


class Block(NamedTuple, Generic[Key]):
    rows: list[str]
    columns: list[Key]
    scores: Floats  # [columns, rows] means over the splits that the column's rows share


def complete_block(cells: Mapping[Key, Mapping[str, Summary]], fewest: int) -> Block[Key]:
    """The largest part without a gap, of at least `fewest` rows and columns; it may be empty.

    It is sought among the columns that a row has or two rows share, whatever their scores.
    """
    rows = sorted({row for column in cells.values() for row in column})
    shared = dict.fromkeys(
        tuple(key for key, column in cells.items() if one in column and other in column)
        for one, other in combinations_with_replacement(rows, 2)
    )
    parts = [([r for r in rows if all(r in cells[k] for k in keys)], [*keys]) for keys in shared]
    large = [part for part in parts if min(len(part[0]), len(part[1])) >= fewest]
    rows, keys = max(large, key=lambda part: len(part[0]) * len(part[1]), default=([], []))
    return Block(rows, keys, np.array([_paired([cells[k][r] for r in rows]) for k in keys]))


def ranks_of(scores: Floats) -> Floats:
    """Within each column of a block. The best has 1, and equal scores share their ranks."""
    own, others = scores.round(12)[:, :, None], scores.round(12)[:, None, :]
    return np.asarray((others > own).sum(axis=2) + ((others == own).sum(axis=2) + 1) / 2)


def standings_table(name: str, entries: list[Entry]) -> Table:
    benchmarks = by_benchmark(entries)
    block = complete_block(
        {
            benchmark: {
                e.row: s for e in rivals if (s := e.summary(QUANTITIES[benchmark.protocol.metric]))
            }
            for benchmark, rivals in benchmarks.items()
        },
        fewest=1,
    )
    title, headers = "Standings", ["mean rank", "first places", "fit, s"]
    if not block.rows:
        return Table(name, title, ["Model"], headers, [], ["Nothing has run yet."])
    ranks, lines, figures = ranks_of(block.scores), [], []
    counted = [
        entry for entry in entries if entry.benchmark in block.columns and entry.row in block.rows
    ]
    for place in np.argsort(ranks.mean(axis=0), kind="stable"):
        row, rank = block.rows[place], float(ranks[:, place].mean())
        own = [entry for entry in counted if entry.row == row]
        firsts = int((ranks[:, place] == ranks.min(axis=1)).sum())
        seconds = statistics.fmean(s.mean for e in own if (s := e.summary(QUANTITIES["time"])))
        cells = [Cell(f"{rank:.2f}"), Cell(str(firsts)), Cell(f"{seconds:,.1f}")]
        lines.append(Line([row], cells))
        figures += [
            Figure(name, own[0].setup.model, row, None, key, "ok", value, n=len(own))
            for key, value in {"mean_rank": rank, "first_places": firsts, "time": seconds}.items()
        ]
    caption = [
        f"Over {', '.join(benchmark.title for benchmark in block.columns)}. On each, rows are "
        "ranked by their mean test score on the splits that they all have. The time is that of one "
        "run.",
        *hardware_sentence(run.provenance for entry in counted for run in entry.runs),
    ]
    absent = [benchmark.title for benchmark in benchmarks if benchmark not in block.columns]
    absent += dict.fromkeys(entry.row for entry in entries if entry.row not in block.rows)
    caption += [f"Left out, for cells without a score: {', '.join(absent)}."] * bool(absent)
    return Table(name, title, ["Model"], headers, lines, caption, figures)


def _paired(summaries: list[Summary]) -> list[float]:
    splits = sorted(set.intersection(*(set(summary.by_split) for summary in summaries)))
    return [
        statistics.fmean(summary.by_split[split] for split in splits) if splits else summary.mean
        for summary in summaries
    ]
