"""Tables of the runs that a runs folder holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lpcli.api.report_sources import read_sources
from lpcli.errors import InputError, unknown
from lpcli.execution.process_state import preserved_process_state
from lpcli.experiments.session import open_store
from lpcli.experiments.suites.choices import Choices
from lpcli.reports.by_relation import relation_tables
from lpcli.reports.formats.latex import Width
from lpcli.reports.formats.plots import save_plots
from lpcli.reports.leaderboard import leaderboard
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.rendering import Format, render
from lpcli.reports.results import View
from lpcli.reports.settings import settings_tables
from lpcli.reports.suites import stored_tables
from lpcli.reports.table import Figure, Table
from lpcli.runs.store import Store
from lpcli.tasks.protocol import METRICS


@dataclass(frozen=True)
class Report:
    """Tables of results, as `report` and `ablate` return them. Printing it shows the tables.

    Attributes:
        tables: The tables, in no format yet.
        store: The runs folder that they were made from.
        inputs: The files of the report's suite, if it has one.
        complete: Whether every run that was to be made for it has finished.

    Examples:
        >>> import lpcli
        >>> _ = lpcli.train("aa", "lesmis")
        >>> report = lpcli.report(models=["aa"])
        >>> [(cell.model, cell.dataset, cell.metric) for cell in report.cells]
        [('aa', 'lesmis', 'auc')]
        >>> "lesmis" in report.render("markdown")
        True
    """

    tables: list[Table]
    store: Store
    inputs: Sequence[Path] = ()
    complete: bool = True

    @property
    def cells(self) -> list[Figure]:
        """Every cell of the tables as a dataclass, ready for `pandas.DataFrame(report.cells)`."""
        return [figure for table in self.tables for figure in table.figures]

    def render(self, form: Format = "table", *, width: Width = "page") -> str:
        """Write the tables as text in one of the formats of `lpcli report`.

        Args:
            width: What a LaTeX table fits: a "column" of a two-column article, or the "page".
        """
        return render(self.tables, form, self.store, width)

    def settings(self) -> "Report":
        """Make the appendix: tables of each row's settings, search space and winners.

        Raises:
            InputError: If no row has a run.

        Examples:
            >>> import lpcli
            >>> _ = lpcli.train("katz", "lesmis", settings={"beta": 0.01})
            >>> lpcli.report(models=["katz"]).settings().cells[0].settings["beta"]
            0.01
        """
        tables = settings_tables(self.tables)
        if not tables:
            raise InputError("--settings: no row has a finished run, so there are none to list.")
        return replace(self, tables=tables)

    def by_relation(self, metrics: Sequence[str] = ()) -> "Report":
        """Break the scores on typed links down: a table with a line for each relation.

        Args:
            metrics: Those to make a table of, in place of each dataset's own.

        Raises:
            InputError: If no run is on typed links.
        """
        for name in metrics:
            if name.lower() not in METRICS:
                raise InputError(f"--metric: {unknown('metric', name, METRICS)}")
        return replace(self, tables=relation_tables(self.tables, [*map(str.lower, metrics)]))

    def save_plots(self, folder: str | Path) -> list[Path]:
        """Write each chart as a PDF, a PNG and a LaTeX figure, and return the files' paths."""
        return save_plots(self.tables, self.store, Path(folder))

    def __repr__(self) -> str:
        """Render the tables as text, so that printing the report shows them."""
        return self.render()


@preserved_process_state()
def report(
    *,
    suite: str | Path | None = None,
    metrics: Sequence[str] = (),
    costs: Sequence[str] = (),
    datasets: Sequence[str] = (),
    models: Sequence[str] = (),
    added_models: Sequence[str] = (),
    against: str | None = None,
    reference: bool = False,
    runs: str | Path | None = None,
) -> Report:
    """Make tables of the finished runs: a leaderboard, or the tables of a suite. It trains nothing.

    Args:
        suite: A suite's file, or the name of a bundled one.
        metrics: The metrics to show, in place of each dataset's own.
        costs: Any of "time", "memory" and "parameters", to show beside them.
        datasets: The only datasets to show.
        models: The only models to show.
        added_models: Models to add to the suite's rows.
        against: The row, or its model, from which paired differences are shown.
        reference: Whether the results that come with lpcli fill in the runs that are lacking.
        runs: The runs folder, in place of LPCLI_RUNS or ./runs, or a file from `lpcli archive`.

    Examples:
        >>> import lpcli
        >>> for model in ("aa", "cn"):
        ...     _ = lpcli.train(model, "lesmis")
        >>> report = lpcli.report(datasets=["lesmis"], metrics=["ap"])
        >>> sorted((cell.model, cell.metric) for cell in report.cells)
        [('aa', 'ap'), ('cn', 'ap')]
    """
    view = View([metric.lower() for metric in metrics], costs, baseline=against)
    for name in (*view.quantities, *view.extras):
        if name not in QUANTITIES:
            raise InputError(f"--metric: {unknown('metric', name, QUANTITIES)}")
    store = open_store(runs)
    choices = Choices(datasets=datasets, models=models, added_models=added_models)
    sources = read_sources(store, suite, choices, reference)
    if sources.grids is None:
        return Report([leaderboard(sources.records, store, view, datasets, models)], store)
    return Report(stored_tables(sources.grids, sources.records, view, store), store, sources.inputs)
