"""Runs gathered into the cells of a table. Only runs of one setup and one dataset share a cell."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from lpcli.experiments.plan import Results
from lpcli.experiments.suites.cells import Grid, GridCell
from lpcli.experiments.suites.suite import Published
from lpcli.reports.labels import row_labels
from lpcli.reports.names import column_title, dataset_title, row_titles, without_files
from lpcli.reports.quantities import Quantity
from lpcli.runs.migrations.leaks import find_leak
from lpcli.runs.records import Failure, Run, RunSpec, Setup
from lpcli.runs.tunings import Tunings, TuningSummary
from lpcli.tasks.protocol import Protocol

_GroupKey: TypeAlias = tuple[str, str | None]  # a cell's key, and the fingerprint of the data


@dataclass(frozen=True)
class Benchmark:
    """One version of a dataset under one protocol, within which numbers can be compared."""

    dataset: str
    fingerprint: str | None
    protocol: Protocol
    title: str
    latex_label: str | None = None


@dataclass(frozen=True)
class Summary:
    """The mean and the deviation of one quantity over an entry's runs.

    Both are taken over the splits or, if there is only one split, over the seeds.

    Attributes:
        std: None if there is only one value.
        by_split: The mean of each split's runs, by split seed.
        by_run: Each run's value, by split seed and model seed.
    """

    mean: float
    std: float | None
    by_split: dict[int, float]
    by_run: dict[tuple[int, int], float]


@dataclass(frozen=True, eq=False)
class Entry:
    """All the runs and failures of one row of a table on one benchmark.

    Attributes:
        row: The row's label, by which programs and commands know it.
        title: The row's name for readers, such as GraphSAGE for `sage`.
        setup: What was run. In a tuned cell, it has the settings that each search started from.
        published: The figure that a paper gives for this cell.
        not_comparable: Why the published figure cannot be compared, if it cannot.
        as_declared: False if the command line changed the settings that the suite declares.
        tuning: The searches that chose its settings.
        omission: Why the reference results have no run of this cell, if they say so.
        times_withheld: Whether its runs have lost their times, which another machine measured.
        latex_label: What the suite has LaTeX print in place of its title.
        is_skipped: Whether the suite leaves this cell out.
    """

    row: str
    title: str
    benchmark: Benchmark
    setup: Setup
    runs: list[Run]
    failures: list[Failure] = field(default_factory=list)
    published: Published | None = None
    not_comparable: str | None = None
    as_declared: bool = True
    tuning: TuningSummary | None = None
    omission: str | None = None
    times_withheld: bool = False
    latex_label: str | None = None
    is_skipped: bool = False

    @property
    def reference_runs(self) -> int:
        """How many of its runs are reference results."""
        return sum(run.is_reference for run in self.runs)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that all its runs have. Tuning chooses some anew for each split."""
        first, *others = [run.spec.setup.settings for run in self.runs] or [self.setup.settings]
        return {
            key: value
            for key, value in first.items()
            if all(other[key] == value for other in others)
        }

    @property
    def leak(self) -> str | None:
        """How test links have shaped its figures, or None if they have not."""
        setup = self.setup
        searches = self.tuning.searches if self.tuning else []
        shared_search = any(search.split_seed is None for search in searches)
        return find_leak(setup.model, setup.dataset, setup.settings, setup.protocol, shared_search)

    @property
    def is_nearly_constant(self) -> bool:
        """Whether any of its runs gave all test pairs nearly the same score."""
        return any(run.result.nearly_constant for run in self.runs)

    @property
    def split_seeds(self) -> frozenset[int]:
        """The seeds of the splits on which it has a finished run."""
        return frozenset(run.spec.split_seed for run in self.runs)

    @property
    def status(self) -> str:
        """This is "ok" if any run finished, or else the last failure's status.

        Without either, it is "omitted" if a reason for that is recorded, and else "not run".
        """
        if self.runs:
            return "ok"
        if self.failures:
            return self.failures[-1].status
        return "omitted" if self.omission else "not run"

    def summary(self, quantity: Quantity) -> Summary | None:
        """Average a quantity over the runs. None if nothing ran, or if a run lacks the quantity."""
        by_run = {}
        values_by_split = defaultdict(list)
        for run in self.runs:
            value = quantity.read(run.result)
            if value is None:
                return None
            by_run[run.spec.split_seed, run.spec.seed] = value
            values_by_split[run.spec.split_seed].append(value)
        if not by_run:
            return None
        by_split = {split: statistics.fmean(values) for split, values in values_by_split.items()}
        samples = list(by_split.values() if len(by_split) > 1 else by_run.values())
        std = statistics.stdev(samples) if len(samples) > 1 else None
        return Summary(statistics.fmean(samples), std, by_split, by_run)


class _OutcomeGroup(NamedTuple):
    """The runs and failures of one cell on one version of its data, with the spec of one."""

    spec: RunSpec
    runs: list[Run]
    failures: list[Failure]


def result_entries(grid: Grid, results: Results) -> list[Entry]:
    """Make an entry for each of a grid's cells, with exactly the runs that a command asked for."""
    plan = results.plan
    entries = []
    for cell in grid.cells:
        names = [spec.name for spec in plan.specs(cell)]
        runs = [results.finished[name] for name in names if name in results.finished]
        failures = [results.failures[name] for name in names if name in results.failures]
        entries.append(_grid_entry(cell, plan.fingerprint(cell), runs, failures, plan.tunings))
    return _with_titles(entries)


def stored_entries(
    grids: list[Grid], runs: list[Run], failures: list[Failure], tunings: Tunings
) -> list[list[Entry]]:
    """Make each grid's entries, from every stored run of a cell's setup on the newest data."""
    groups = _group_outcomes(runs, failures)
    # Oldest first, and any group that has a run counts as newer than one that has only failures.
    recency = {
        key: (bool(group.runs), max(outcome.written for outcome in group.runs or group.failures))
        for key, group in groups.items()
    }
    oldest_first = sorted(recency, key=recency.__getitem__)

    entries_by_grid = []
    for grid in grids:
        setups = {cell.key: cell.setup for cell in grid.cells}
        newest_fingerprints = {}
        for cell_key, fingerprint in oldest_first:
            if setup := setups.get(cell_key):
                newest_fingerprints[setup.dataset, setup.protocol] = fingerprint
        entries = []
        for cell in grid.cells:
            fingerprint = newest_fingerprints.get((cell.setup.dataset, cell.setup.protocol))
            group = groups.get((cell.key, fingerprint))
            own_runs = group.runs if group else []
            own_failures = group.failures if group else []
            entries.append(_grid_entry(cell, fingerprint, own_runs, own_failures, tunings))
        entries_by_grid.append(_with_titles(entries))
    return entries_by_grid


def leaderboard_entries(runs: list[Run], failures: list[Failure], tunings: Tunings) -> list[Entry]:
    """Gather runs and failures into entries without a suite, and make up each row's label.

    A failure for lack of data is forgotten once its dataset has been loaded.
    """
    outcomes: list[Run | Failure] = [*runs, *failures]
    loaded = {_data_key(outcome.spec.setup) for outcome in outcomes if outcome.spec.fingerprint}
    failures = [
        failure
        for failure in failures
        if failure.spec.fingerprint or _data_key(failure.spec.setup) not in loaded
    ]
    groups = _group_outcomes(runs, failures).values()
    labels = row_labels([(_benchmark_of(group.spec), group.spec) for group in groups])
    entries = [
        Entry(
            row=label,
            title=label,
            benchmark=_benchmark_of(group.spec),
            setup=group.spec.untuned,
            runs=group.runs,
            failures=group.failures,
            tuning=tunings.behind([*group.runs, *group.failures]),
        )
        for label, group in zip(labels, groups, strict=True)
    ]
    return _with_titles(entries)


def by_benchmark(entries: Sequence[Entry]) -> dict[Benchmark, list[Entry]]:
    """Group entries by their benchmark, within which their numbers can be compared."""
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.benchmark].append(entry)
    return dict(grouped)


def row_names(entries: Iterable[Entry]) -> list[str]:
    """List the labels of the entries' rows, each once, in the order in which they first appear."""
    return list(dict.fromkeys(entry.row for entry in entries))


def latex_labels(entries: Sequence[Entry]) -> dict[str, str]:
    """Give what LaTeX prints for the title of each of the entries' rows and labelled benchmarks.

    That is the suite's `latex_label`, or else the title without the file of a user's model.
    """
    shortened = without_files(entry.title for entry in entries)
    labels = {title: short.replace("$", "\\$") for title, short in shortened.items()}
    for entry in entries:
        if entry.latex_label:
            labels[entry.title] = entry.latex_label
        if entry.benchmark.latex_label:
            labels[entry.benchmark.title] = entry.benchmark.latex_label
    return labels


def summarise_entries(entries: Iterable[Entry], quantity: Quantity) -> dict[Entry, Summary]:
    """Average a quantity for each entry. Entries without a value of it are left out."""
    summaries = {entry: entry.summary(quantity) for entry in entries}
    return {entry: summary for entry, summary in summaries.items() if summary}


def rank_entries(entries: Iterable[Entry], quantity: Quantity) -> dict[Entry, Summary]:
    """Average a quantity for each entry that has it, and order them with the highest mean first."""
    summaries = summarise_entries(entries, quantity)
    return dict(sorted(summaries.items(), key=lambda item: -item[1].mean))


def _with_titles(entries: list[Entry]) -> list[Entry]:
    """Give the entries of one table the titles of their rows, which must all differ."""
    titles = row_titles({entry.row: entry.setup.model for entry in entries})
    return [replace(entry, title=titles[entry.row]) for entry in entries]


def _benchmark_of(spec: RunSpec) -> Benchmark:
    """Give the benchmark of a run, under its dataset's title."""
    setup = spec.setup
    return Benchmark(setup.dataset, spec.fingerprint, setup.protocol, dataset_title(setup.dataset))


def _data_key(setup: Setup) -> tuple[str, bool]:
    """Identify the files that a setup needs: its dataset's, and perhaps published negatives."""
    return setup.dataset, setup.protocol.negatives == "published-hard"


def _group_outcomes(runs: list[Run], failures: list[Failure]) -> dict[_GroupKey, _OutcomeGroup]:
    """Group runs and failures by cell and data version. A run cancels its earlier failure."""
    groups: dict[_GroupKey, _OutcomeGroup] = {}

    def group_of(spec: RunSpec) -> _OutcomeGroup:
        """Find the group to which a spec belongs, or start it."""
        return groups.setdefault((spec.cell, spec.fingerprint), _OutcomeGroup(spec, [], []))

    for run in sorted(runs, key=lambda run: (run.spec.split_seed, run.spec.seed)):
        group_of(run.spec).runs.append(run)
    finished = {run.spec.name for run in runs} if failures else set()
    for failure in failures:
        if failure.spec.name not in finished:
            group_of(failure.spec).failures.append(failure)
    return groups


def _grid_entry(
    cell: GridCell,
    fingerprint: str | None,
    runs: list[Run],
    failures: list[Failure],
    tunings: Tunings,
) -> Entry:
    """Make the entry of a suite's cell from its outcomes, with the suite's published figure."""
    column = cell.column
    row = cell.row
    published = None if column.added else row.published.get(column.declared.among(row.published))
    benchmark = Benchmark(
        dataset=column.source.name,
        fingerprint=fingerprint,
        protocol=column.source.protocol,
        title=column_title(column),
        latex_label=column.declared.latex_label,
    )
    return Entry(
        row=row.title,
        title=row.title,
        benchmark=benchmark,
        setup=cell.setup,
        runs=runs,
        failures=failures,
        published=published,
        not_comparable=row.not_comparable.get(column.declared.among(row.not_comparable)),
        as_declared=cell.as_declared,
        tuning=tunings.behind([*runs, *failures]),
        latex_label=row.latex_label,
        is_skipped=column.declared.among(row.skip) in row.skip,
    )
