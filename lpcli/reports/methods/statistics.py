"""The sentences on what a table reports: its means, its tests, and what it lacks."""

from lpcli.reports.entries import Entry
from lpcli.reports.methods.phrases import CellNames, grouped_by
from lpcli.reports.quantities import QUANTITIES
from lpcli.reports.significance import splits_needed
from lpcli.reports.table import Table
from lpcli.wording import in_prose, plural

_FAILURES = {
    "no data": "lacked the data",
    "out of memory": "ran out of memory",
    "timed out": "timed out",
    "failed": "failed",
}


def statistics_sentences(table: Table, entries: list[Entry]) -> list[str]:
    """Say how the runs were averaged and compared, and which are missing or not to be trusted.

    Args:
        entries: All of the table's, with or without runs.
    """
    finished = [entry for entry in entries if entry.runs]
    return [
        *_mean_sentences(table, finished),
        *_test_sentences(table, finished),
        *_caveat_sentences(entries),
    ]


def _mean_sentences(table: Table, entries: list[Entry]) -> list[str]:
    """Name the table's metrics, and say over what their means and deviations are taken."""
    shown = [figure.metric for figure in table.figures if figure.mean is not None]
    # A figure may also be one of the whole table, such as a correlation.
    quantities = [QUANTITIES[name] for name in shown if name in QUANTITIES]
    metrics = in_prose(quantity.title for quantity in quantities if quantity.is_metric)
    if not metrics:
        return []
    repeated = [entry for entry in entries if len(entry.runs) > 1]
    if not repeated:
        return [f"We report test {metrics} in percent."]
    on_splits = [entry for entry in repeated if len(entry.split_seeds) > 1]
    sample = "the splits" if on_splits else "the seeds"
    if on_splits and len(on_splits) < len(repeated):
        sample = "the splits or, where there is only one split, over the seeds"
    sentences = [
        f"We report test {metrics} in percent, as the mean and the sample standard deviation over "
        f"{sample}."
    ]
    if any(len(entry.runs) > len(entry.split_seeds) for entry in on_splits):
        sentences.append("The runs of one split were averaged first.")
    return sentences


def _test_sentences(table: Table, entries: list[Entry]) -> list[str]:
    """Name any significance tests that were made, and the datasets where none could succeed."""
    split_counts = {figure.splits for figure in table.figures if figure.p_value is not None}
    if not split_counts:
        return []
    sentences = []
    if max(split_counts) > 1:
        sentences.append(
            "Over several splits, two models were compared by Wilcoxon's signed-rank test, paired "
            "by split."
        )
    if 1 in split_counts:
        sentences.append(
            "On a single split, two models were compared by Welch's t-test, whose variance adds "
            "that of a paired bootstrap over the test pairs to that of the seeds."
        )
    sentences.append(
        "The tests were two-sided and Holm-corrected within each dataset and metric, at a "
        f"significance level of {table.alpha:g}."
    )
    underpowered = []
    for own in grouped_by(entries, lambda entry: entry.benchmark.title).values():
        num_splits = max(len(entry.split_seeds) for entry in own)
        if len(own) > 1 and 1 < num_splits < splits_needed(len(own) - 1, table.alpha):
            underpowered += own
    if underpowered:
        sentence = "The splits were too few for any difference to reach that level."
        sentences.append(CellNames(entries).on_datasets(underpowered, sentence))
    return sentences


def _caveat_sentences(entries: list[Entry]) -> list[str]:
    """Name the cells that were not run, that lost runs, or that test links have shaped."""
    names = CellNames(entries)
    sentences = []
    rows = {entry.row for entry in entries if entry.runs}
    benchmarks = {entry.benchmark for entry in entries if entry.runs}
    gaps = [
        entry
        for entry in entries
        if entry.status in ("not run", "omitted")
        and entry.row in rows
        and entry.benchmark in benchmarks
    ]
    if gaps:
        sentences.append(f"We have no runs of {names.cells(gaps)}.")
    for status, verb in _FAILURES.items():
        counts = {
            entry: sum(failure.status == status for failure in entry.failures) for entry in entries
        }
        failing = [entry for entry, count in counts.items() if count]
        if failing:
            runs = plural(sum(counts.values()), "run")
            sentences.append(f"The results omit {runs} of {names.cells(failing)} that {verb}.")
    for leak, own in grouped_by(entries, lambda entry: entry.leak if entry.runs else None).items():
        sentences.append(f"The result of {names.cells(own)} is leaky, because {leak}.")
    return sentences
