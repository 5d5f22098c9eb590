"""One column of a table of results: one quantity of every row on one benchmark."""

from dataclasses import dataclass, field, replace

from lpcli.reports import captions
from lpcli.reports.entries import Entry, Summary, rank_entries
from lpcli.reports.quantities import Quantity
from lpcli.reports.reference import OTHER_MACHINE, Origins
from lpcli.reports.samples import unusual_entries
from lpcli.reports.significance import Judgement
from lpcli.reports.table import Cell, Emphasis, Figure
from lpcli.reports.tuning import tuning_document

_FEWER_SPLITS = "§"
_SKIPPED = "–"


@dataclass(frozen=True)
class ResultColumn:
    """A column of a table of results while it is built. Each dictionary is keyed by row.

    Attributes:
        title: The benchmark's.
        cells: The measured values, for people.
        figures: The same for programs.
        published: The published values, for people.
        judgement: Whether the best row beats the others, if there are scores to compare.
    """

    title: str
    quantity: Quantity
    cells: dict[str, Cell] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    published: dict[str, Cell] = field(default_factory=dict)
    judgement: Judgement | None = None

    @property
    def has_values(self) -> bool:
        """Whether any of its cells has a measured value."""
        return any(figure.mean is not None for figure in self.figures.values())

    @property
    def notes(self) -> list[str]:
        """The sentence that explains the sign for fewer splits, if one of its cells has that."""
        if not any(_FEWER_SPLITS in cell.marks for cell in self.cells.values()):
            return []
        return [
            f"{_FEWER_SPLITS} This cell rests on fewer splits than others, perhaps easier ones."
        ]


def quantity_column(
    table_name: str,
    benchmark_title: str,
    entries: list[Entry],
    quantity: Quantity,
    judgement: Judgement | None,
    origins: Origins,
) -> ResultColumn:
    """Make the column of the mean of one quantity for the entries of one benchmark.

    Args:
        judgement: With it, the two best values are emphasised, and a significant winner is starred.
            An emphasised value that rests on fewer splits than another gets a sign.
        origins: Gives the marks that tell reference results from the user's own.
    """
    ranked = rank_entries(entries, quantity)
    emphases = _emphases(ranked, quantity) if judgement else {}
    winner = next(iter(ranked)) if judgement and judgement.significant else None
    most_splits = max((len(summary.by_split) for summary in ranked.values()), default=0)
    counted = unusual_entries(entries)  # the notes give the runs of the others

    column = ResultColumn(benchmark_title, quantity, judgement=judgement)
    for entry in entries:
        summary = ranked.get(entry)
        figure = _measured_figure(table_name, entry, quantity, summary)
        fewer_splits = 0 < figure.splits < most_splits
        column.figures[entry.row] = replace(
            figure, significant=entry is winner, fewer_splits=fewer_splits
        )
        if summary is None:
            is_left_out = entry.is_skipped and figure.status == "not run"
            column.cells[entry.row] = Cell(_SKIPPED if is_left_out else figure.status, "muted")
            continue
        text = quantity.show(summary.mean, summary.std)
        emphasis = emphases.get(quantity.show(summary.mean))
        marks = "*" if entry is winner else ""
        if emphasis and fewer_splits:
            marks += _FEWER_SPLITS
        if quantity.is_metric:
            marks += captions.warning_marks(entry)
        if entry in counted:
            text += f" ({figure.n})"
        marks += origins.mark(entry)
        column.cells[entry.row] = Cell(text, emphasis, marks)
    return column


def _emphases(ranked: dict[Entry, Summary], quantity: Quantity) -> dict[str, Emphasis]:
    """Map the two highest means, as they are printed, to "best" and "second".

    Places go by the digits shown, so that rows that look equal are marked alike.
    """
    printed = dict.fromkeys(quantity.show(summary.mean) for summary in ranked.values())
    return dict(zip(printed, ("best", "second"), strict=False))


def _measured_figure(
    table_name: str, entry: Entry, quantity: Quantity, summary: Summary | None
) -> Figure:
    """Describe one entry's value as data, as yet without any comparison to another value."""
    reason = entry.failures[-1].reason if entry.failures else entry.omission
    return Figure(
        table=table_name,
        model=entry.setup.model,
        label=entry.row,
        dataset=entry.benchmark.dataset,
        metric=quantity.name,
        status=_status(entry, quantity, summary),
        mean=summary.mean if summary else None,
        std=summary.std if summary else None,
        n=len(entry.runs),
        splits=len(summary.by_split) if summary else 0,
        nearly_constant=entry.is_nearly_constant,
        reason=reason or entry.not_comparable,
        fingerprint=entry.benchmark.fingerprint,
        protocol=entry.benchmark.protocol.model_dump(mode="json"),
        settings=entry.settings,
        tuning=tuning_document(entry.tuning),
        leak=entry.leak if entry.runs else None,
        reference_runs=entry.reference_runs,
    )


def _status(entry: Entry, quantity: Quantity, summary: Summary | None) -> str:
    """Say "ok" if an entry has a value of a quantity, or else why it has none."""
    if summary or not entry.runs:
        return entry.status
    return OTHER_MACHINE if entry.times_withheld and quantity.is_time else "undefined"
