"""Comparing a model with its variants, on the same splits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from lpcli.api.data import Data, as_data
from lpcli.api.reports import Report
from lpcli.execution.process_state import preserved_process_state
from lpcli.experiments.session import Execution, Session, model_finder
from lpcli.experiments.suites.ablation import ablation, from_tuned_winners
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.reports.entries import result_entries
from lpcli.reports.names import model_title
from lpcli.reports.results import View, results_table
from lpcli.reports.seed_advice import announce_too_few_seeds


@preserved_process_state()
def ablate(
    model: str,
    datasets: Sequence[Data | str | Path],
    *,
    vary: Mapping[str, list[Any]] | None = None,
    settings: Mapping[str, object] | None = None,
    tuned: bool = False,
    seed: int | None = None,
    seeds: int | None = None,
    split_seed: int | None = None,
    **execution: Unpack[Execution],
) -> Report:
    """Train a model's variants on the same splits, and compare each with the first.

    Args:
        model: The model's name, or `FILE.py:Class`.
        datasets: What `load` returns, or datasets' names or paths.
        vary: The values to try of some settings; each combination is a row. By default the rows
            are the model and the variants that it declares.
        settings: The settings that all rows share.
        tuned: Whether each split starts from its winner in the latest search that covers them all.
        seed: The one seed to run.
        seeds: How many seeds to run, from 0.
        split_seed: The seed of every run's split, in place of the run's own.
        **execution: As for `train`.

    Examples:
        >>> import lpcli
        >>> report = lpcli.ablate("katz", ["lesmis"], vary={"beta": [0.001, 0.01]})
        >>> sorted({cell.label for cell in report.cells})
        ['beta=0.001', 'beta=0.01']
    """
    graphs = [as_data(graph, {}, execution.get("data_dir")) for graph in datasets]
    columns = [data.column for data in graphs]
    sources = {data.column.dataset: data.source for data in graphs}
    file = ablation(model, columns, dict(settings or {}), dict(vary or {}))
    choices = Choices(seed, seeds, split_seed, find_model=model_finder(execution.get("runs")))
    [grid] = make_grids([replace(file, sources=sources)], choices)

    session = Session(**execution)
    if tuned:
        fingerprints = {
            column.source: data.dataset.fingerprint
            for column, data in zip(grid.columns, graphs, strict=True)
        }
        stored = [run.spec for run in session.store.runs()]
        grid = from_tuned_winners(grid, fingerprints, stored, session.store.tunings())
    announce_too_few_seeds([grid])
    results = session.run([grid], need_all_data=True)

    entries = result_entries(grid, results)
    view = View(extras=["parameters"], baseline=file.suite.rows[0].title)
    name = entries[0].setup.model
    title = file.suite.title.replace(f"of {name}", f"of {model_title(name)}")
    table = results_table(grid.name, title, entries, view, session.store)
    table = replace(table, anchor=file.suite.title)  # so that `sage` keeps tab:ablation-of-sage
    return Report([table], session.store, grid.files, results.complete)
