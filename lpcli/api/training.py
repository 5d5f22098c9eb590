"""Training and testing one model on one graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from lpcli.api.data import as_data
from lpcli.errors import InputError
from lpcli.evaluation.metrics import Metrics
from lpcli.execution.process_state import preserved_process_state
from lpcli.experiments.session import Execution, Session, model_finder
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite import Row, Suite
from lpcli.experiments.suites.suite_files import SuiteFile
from lpcli.reports.entries import Entry, result_entries
from lpcli.reports.rendering import render
from lpcli.reports.run_summary import metric_summaries, run_document, run_table
from lpcli.runs.budget import Budget
from lpcli.runs.records import Failure, Run
from lpcli.runs.store import Store
from lpcli.runs.tunings import TuningSummary


@dataclass(frozen=True)
class Trained:
    """The runs of one model on one graph, as `train` and `evaluate` return them.

    Metrics are fractions, and None where they are undefined. Printing it shows a table of them.

    Attributes:
        entry: The runs and the failures, as one cell of a table.
        store: The runs folder.
        folder_of: Gives the folder of one of the runs.

    Examples:
        >>> import lpcli
        >>> trained = lpcli.train("aa", "lesmis", seeds=2)
        >>> [run.spec.seed for run in trained.runs]
        [0, 1]
        >>> trained.failures
        []
    """

    entry: Entry
    store: Store
    folder_of: Callable[[Run], Path]

    @property
    def mean(self) -> Metrics:
        """Each test metric's mean over the runs, by name."""
        return metric_summaries(self.entry, "mean")

    @property
    def std(self) -> Metrics:
        """Each test metric's standard deviation over the runs, by name."""
        return metric_summaries(self.entry, "std")

    @property
    def runs(self) -> list[Run]:
        """The record of each finished run."""
        return self.entry.runs

    @property
    def folders(self) -> list[Path]:
        """The folder of each finished run, which `evaluate` and `predict` take."""
        return [self.folder_of(run) for run in self.runs]

    @property
    def failures(self) -> list[Failure]:
        """The runs that failed, each with its `reason`."""
        return self.entry.failures

    @property
    def tuning(self) -> TuningSummary | None:
        """The searches that chose the settings, one for each split."""
        return self.entry.tuning

    def to_dict(self) -> dict[str, Any]:
        """Return the runs and their metrics as the document that `lpcli train --json` prints."""
        return run_document(self.entry, self.folder_of)

    def __repr__(self) -> str:
        """Render the runs' metrics as a table, so that printing the result shows them."""
        return render([run_table(self.entry)], "table", self.store)


@preserved_process_state()
def train(
    model: str,
    data: object,
    *,
    settings: Mapping[str, object] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    split_seed: int | None = None,
    tuning: Mapping[str, float | None] | None = None,
    **execution: Unpack[Execution],
) -> Trained:
    """Train and test a model on a graph, and store the runs. Finished runs are reused.

    Args:
        model: The model's name, or `FILE.py:Class`.
        data: What `load` returns or takes.
        settings: The hyperparameters that differ from the model's defaults and its preset.
        seed: The one seed to run.
        seeds: How many seeds to run, from 0.
        split_seed: The seed of every run's split, in place of the run's own.
        tuning: A budget such as `{"trials": 20}`. The settings that are not given are then first
            chosen on validation, for each split anew.
        **execution: The command's options `runs`, `data_dir`, `force`, `device`, `threads`,
            `jobs`, `timeout`, `ray` and `track`.

    Returns:
        The runs. One that fails raises nothing, and is among the `failures`.

    Examples:
        >>> import lpcli
        >>> trained = lpcli.train("katz", "lesmis", settings={"beta": 0.01})
        >>> trained.mean["auc"] > 0.8
        True
    """
    data = as_data(data, {}, execution.get("data_dir"))
    row = Row.parse({"model": model, "settings": dict(settings or {}), "presets": True}, "train")
    budget = None if tuning is None else Budget.parse(dict(tuning), "tuning")
    suite = Suite(columns=[data.column], rows=[row], tuning=budget)
    file = SuiteFile(Path("train"), suite, {data.column.dataset: data.source})
    choices = Choices(seed, seeds, split_seed, find_model=model_finder(execution.get("runs")))
    [grid] = make_grids([file], choices)
    [cell] = grid.cells
    if budget and not cell.search:
        has_space = bool(cell.model.space)
        reason = (
            "you have fixed every setting of its search space"
            if has_space
            else "it declares no search space"
        )
        raise InputError(f"{model} has nothing to tune: {reason}.")

    execution["data_dir"] = execution.get("data_dir") or data.data_dir
    session = Session(**execution)
    results = session.run([grid], need_all_data=True)
    [entry] = result_entries(grid, results)
    return Trained(entry, session.store, session.store.folder)
