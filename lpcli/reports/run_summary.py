"""The runs of one cell, as `train` and `evaluate` show them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from lpcli.evaluation.metrics import Metrics
from lpcli.models.base import DELIVERED_RULE
from lpcli.reports import captions
from lpcli.reports.entries import Entry
from lpcli.reports.names import dataset_title, model_title
from lpcli.reports.quantities import QUANTITIES, Quantity
from lpcli.reports.samples import describe_samples
from lpcli.reports.table import Cell, Line, Table
from lpcli.reports.tuning import gain_sentence, tuning_document, tuning_sentences
from lpcli.runs.records import Run
from lpcli.tasks.protocol import LIST_METRICS, METRICS
from lpcli.wording import plural


def metric_summaries(entry: Entry, statistic: Literal["mean", "std"]) -> Metrics:
    """Give the mean or the deviation of every test metric over an entry's runs, or None."""
    return {name: getattr(entry.summary(QUANTITIES[name]), statistic, None) for name in METRICS}


def run_document(entry: Entry, folder_of: Callable[[Run], Path]) -> dict[str, Any]:
    """Describe an entry and each of its runs and failures, for the JSON of `train`."""
    return {
        "model": entry.setup.model,
        "dataset": entry.setup.dataset,
        "protocol": {
            **entry.setup.protocol.model_dump(mode="json"),
            "fingerprint": entry.benchmark.fingerprint,
        },
        "settings": entry.settings,
        "leak": entry.leak,
        "tuning": tuning_document(entry.tuning),
        "mean": metric_summaries(entry, "mean"),
        "std": metric_summaries(entry, "std"),
        "runs": [
            {
                "path": str(folder_of(run).absolute()),
                "seed": run.spec.seed,
                "split_seed": run.spec.split_seed,
                "settings": run.spec.setup.settings,
                **run.result.model_dump(),
                "command": run.command,
                "provenance": run.provenance,
            }
            for run in entry.runs
        ],
        "failures": [
            {"seed": failure.spec.seed, "status": failure.status, "reason": failure.reason}
            for failure in entry.failures
        ],
    }


def run_table(entry: Entry) -> Table:
    """Tabulate an entry's validation and test scores, with a line for each metric."""
    lines = []
    for metric in METRICS:
        if metric in LIST_METRICS and entry.setup.protocol.negatives != "all":
            continue
        validation = _summary_cell(entry, _on_validation(metric))
        test = _summary_cell(entry, QUANTITIES[metric])
        lines.append(Line([QUANTITIES[metric].title], [validation, test]))
    titles = {entry.benchmark: entry.benchmark.title}
    caption = [f"In percent, {describe_samples({'': [entry]})}."] if entry.runs else []
    caption += [
        f"Protocol: {entry.benchmark.protocol.describe()}.",
        *tuning_sentences([entry]),
        *gain_sentence(entry.tuning),
        *captions.warning_sentences([entry], titles),
        *_detail_sentences(entry.runs),
    ]
    title = f"{model_title(entry.setup.model)} on {dataset_title(entry.setup.dataset)}"
    return Table("run", title, ["Metric"], ["validation", "test"], lines, caption)


def _on_validation(metric: str) -> Quantity:
    """Make the quantity that reads a metric from a run's validation scores, not its test scores."""
    return Quantity(metric, metric, lambda result: result.valid.get(metric))


def _summary_cell(entry: Entry, quantity: Quantity) -> Cell:
    """Show an entry's mean and deviation of a quantity, or why it has none."""
    if summary := entry.summary(quantity):
        return Cell(quantity.show(summary.mean, summary.std), marks=captions.warning_marks(entry))
    return Cell("undefined" if entry.runs else entry.status, "muted")


def _detail_sentences(runs: list[Run]) -> list[str]:
    """Say what runs did that their settings do not show, such as capping subgraphs."""
    if not runs:
        return []
    details = [run.result.details for run in runs]
    sentences = []
    node_input = details[0].get("node_input", "features")
    if node_input != "features":
        sentences.append(f"The model read no node features. It used {node_input} instead.")
    rules = [str(detail[DELIVERED_RULE]) for detail in details if DELIVERED_RULE in detail]
    if rules:
        sentences.append(
            f"In {len(rules)} of {plural(len(runs), 'run')}, the trees did no better than a simple "
            f"rule, and so the scores are the rule's: {', '.join(dict.fromkeys(rules))}."
        )
    share = runs[0].spec.setup.settings.get("valid_share", 1)
    if share < 1:
        sentences.append(f"Validation used a fixed sample of its pairs (valid_share={share:g}).")
    capped = sum(int(detail.get("capped_subgraphs", 0)) for detail in details)
    if capped:
        total = sum(int(detail["subgraphs"]) for detail in details)
        sentences.append(f"{capped:,} of {total:,} subgraphs were cut down by max_nodes_per_hop.")
    return sentences
