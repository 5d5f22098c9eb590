"""Predicted links under the user's own ids, for people and for programs."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeAlias

from lpcli.arrays import Floats
from lpcli.data.dataset import Dataset
from lpcli.data.own.export import csv_field
from lpcli.reports.table import Cell, Line, Table
from lpcli.wording import plural

if TYPE_CHECKING:
    from lpcli.evaluation.evidence import Evidence
    from lpcli.evaluation.predictor import Prediction

Row: TypeAlias = dict[str, Any]

_NEIGHBOURS_SHOWN, _PARTS_SHOWN = 6, 3
_SHORT_TITLES = {"common_neighbours": "common", "adamic_adar": "AA", "jaccard": "Jaccard"}


def prediction_rows(
    dataset: Dataset,
    prediction: "Prediction",
    evidence: "list[Evidence]",
    contributions: dict[str, Floats],
) -> list[Row]:
    """There is a key `note` if any pair is a known link, or a row that --min-weight dropped."""
    ids, pairs, graph = dataset.names.ids, prediction.pairs, dataset.graph
    rows: list[Row] = [
        {"source": ids[source], "target": ids[target], "score": float(str(score))}
        for (source, target), score in zip(pairs.tolist(), prediction.scores, strict=True)
    ]
    if titles := dataset.own.node_titles:
        for row, (source, target) in zip(rows, pairs.tolist(), strict=True):
            row |= {"source_name": titles[source], "target_name": titles[target]}
    filtered = graph.with_rows(pairs[:0] if dataset.own.filtered is None else dataset.own.filtered)
    notes = [
        "known link" if known else "filtered row" if weak else ""
        for known, weak in zip(graph.has_links(pairs), filtered.has_links(pairs), strict=True)
    ]
    if any(notes):
        rows = [row | {"note": note} for row, note in zip(rows, notes, strict=True)]
    if evidence:
        rows = [row | asdict(facts) for row, facts in zip(rows, evidence, strict=True)]
    for number, row in enumerate(rows if contributions else []):
        row["contributions"] = {name: float(part[number]) for name, part in contributions.items()}
    return rows


def csv_lines(rows: list[Row]) -> Iterator[str]:
    yield (
        ",".join(map(csv_field, flat_row(rows[0]) if rows else ["source", "target", "score"]))
        + "\n"
    )
    for row in map(flat_row, rows):
        values = (
            "; ".join(v) if isinstance(v, list) else "" if v is None else v for v in row.values()
        )
        yield ",".join(map(csv_field, values)) + "\n"


def prediction_table(title: str, rows: list[Row]) -> Table:
    apart = ("source", "target", "source_name", "target_name", "via", "contributions")
    keys = [key for key in (rows[0] if rows else ["score"]) if key not in apart]
    lines = []
    for row in rows:
        lines.append(
            Line(
                [_titled(row, "source"), _titled(row, "target")], [_cell(row[key]) for key in keys]
            )
        )
        if via := row.get("via"):
            names = [*via[:_NEIGHBOURS_SHOWN], *["…"] * (len(via) > _NEIGHBOURS_SHOWN)]
            lines.append(Line(["", f"via {', '.join(names)}"], [Cell()] * len(keys)))
        parts = [part for part in row.get("contributions", {}).items() if part[0] != "baseline"]
        for name, value in sorted(parts, key=lambda part: -abs(part[1]))[:_PARTS_SHOWN]:
            lines.append(
                Line(["", name], [Cell(f"{value:+.2f}", "muted"), *[Cell()] * len(keys[1:])])
            )
    headers = [_SHORT_TITLES.get(key, key) for key in keys]
    return Table("predictions", title, ["source", "target"], headers, lines)


def search_sentences(dataset: Dataset, prediction: "Prediction", by_node: bool) -> list[str]:
    """What was searched, and how the same search does where the answers are known."""
    count, trust = f"{prediction.candidates:,}", prediction.trust
    sentences = [
        f"All {count} unlinked pairs were scored."
        if prediction.exhaustive
        else f"{count} candidates were scored: {'the' if by_node else 'each'} node's closest "
        "non-neighbours, by resource allocation, PageRank, degree and any features. "
        "--max-pairs widens this."
    ]
    if lone := dataset.statistics.isolated_nodes:
        sentences.append(
            f"{plural(lone, 'node')} without a link took no part. --node or --pairs asks about one."
        )
    if not trust:
        sentences.append(
            "No precision is claimed: no test link is like those that this search seeks."
        )
    else:
        which = f" for {trust.searches} nodes that have such links" if by_node else ""
        sentences.append(
            f"With the test links hidden, {trust.precision:.1%} of the {trust.proposed:,} pairs "
            f"that this search proposed{which} were test links; ranking by degree gives "
            f"{trust.degree_precision:.1%}, and chance {100 * trust.chance:.2g}%."
        )
    if trust and not prediction.exhaustive:
        sentences.append(
            f"The candidates held {trust.candidate_recall:.1%} of the {trust.hidden_links:,} "
            "hidden links."
        )
    if len(prediction.scores) > 1 and prediction.scores[0] == prediction.scores[-1]:
        sentences.append("These scores are all equal, so their order means nothing.")
    return sentences


def _titled(row: Row, end: str) -> str:
    title = row.get(f"{end}_name")
    return f"{row[end]} ({title})" if title else str(row[end])


def flat_row(row: Row) -> Row:
    """Give each of a row's contributions a key of its own."""
    parts = {f"contribution:{name}": v for name, v in row.get("contributions", {}).items()}
    return {key: value for key, value in row.items() if key != "contributions"} | parts


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return Cell(f"{value:.2f}" if value == 0 or 0.1 <= abs(value) < 1e6 else f"{value:.2g}")
    return Cell("no path", "muted") if value is None else Cell(str(value))
