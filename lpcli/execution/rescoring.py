"""Evaluating a saved run again from its weights, against its own negatives or against others."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from lpcli.datasets.catalog import SOURCES
from lpcli.errors import InputError
from lpcli.evaluation.metrics import Metrics
from lpcli.execution.hardware import Hardware
from lpcli.execution.saved_run import SavedRun
from lpcli.execution.single_run import score_model
from lpcli.models.base import Progress
from lpcli.runs.migrations.protocols import have_same_negatives, with_stored_rules
from lpcli.runs.records import Result, Run
from lpcli.runs.run_folder import read_test_scores, save_evaluation
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import (
    NegativesChoice,
    Protocol,
    ProtocolChoices,
    metric_title,
    official_protocol,
)
from lpcli.tasks.splitting import split_dataset

log = logging.getLogger(__name__)

_SMALLEST_DIFFERENCE = 5e-5  # of a metric, that the digits of a table would show
# The fields of a protocol that depend on its kind of negatives
_NEGATIVES_FIELDS = {"negatives", "negatives_per_link", "match_unseen", "matched_hard", "metric"}


def rescore(
    saved: SavedRun, negatives: NegativesChoice | None, hardware: Hardware, progress: Progress
) -> tuple[Run, Path]:
    """Compute a run's metrics afresh from its weights, and return the record and its folder.

    Under other `negatives` than its own, that is a later evaluation, which is stored inside the
    run's folder. Otherwise nothing is written.
    """
    run = saved.run
    spec = run.spec
    dataset, protocol = _data_and_protocol(saved, negatives)
    task = split_dataset(dataset, protocol, spec.split_seed)
    model = saved.model(task, hardware, progress)
    measured, test = score_model(model, task, protocol)
    result = run.result.model_copy(update=measured)

    if protocol == saved.protocol:
        if not np.array_equal(test.pairs, read_test_scores(saved.folder).pairs):
            raise InputError(f"{saved.folder} was tested on other pairs than its run.json gives.")
        _warn_of_differences(run, result, hardware)
        return run.model_copy(update={"result": result}), saved.folder

    setup = spec.setup.model_copy(update={"protocol": protocol})
    later = Run(
        spec=spec.model_copy(update={"setup": setup, "fingerprint": dataset.fingerprint}),
        result=result,
        provenance=hardware.provenance(),
        command=f"lpcli evaluate {spec.name} --negatives {negatives}",
        trained_as=spec.name,
    )
    return later, save_evaluation(saved.folder, later, test)


def _data_and_protocol(
    saved: SavedRun, negatives: NegativesChoice | None
) -> tuple[Dataset, Protocol]:
    """Return what to test a run on: its own data and protocol, or those of other negatives."""
    trained = saved.protocol
    if negatives is None:
        return saved.dataset, trained
    if (negatives == "labelled") != (trained.negatives == "labelled"):
        raise InputError(
            "labelled negatives pose another task than drawn ones do. Train a run for it instead."
        )
    default_fields = _default_protocol(saved).model_dump(include=_NEGATIVES_FIELDS)
    ordinary = trained.model_copy(update=default_fields | {"test_sources": None})
    source = replace(saved.source, protocol=ordinary).choose(ProtocolChoices(negatives=negatives))
    if have_same_negatives(source.protocol, trained):
        return saved.dataset, trained
    checkpoint = {"checkpoint_negatives": trained.negatives, "checkpoint_metric": trained.metric}
    protocol = with_stored_rules(source.protocol.model_copy(update=checkpoint))
    return source.load(saved.data_dir), protocol


def _default_protocol(saved: SavedRun) -> Protocol:
    """Return a protocol with the negatives and the metric that a run's data have by default."""
    if saved.source.name in SOURCES:
        return saved.source.protocol
    if saved.dataset.given:
        supplied = saved.dataset.given[0].test.negatives
        if supplied.per_link:
            return official_protocol("mrr" if supplied.kind == "own" else "auc")
    return Protocol(match_unseen=True)


def _warn_of_differences(stored: Run, fresh: Result, hardware: Hardware) -> None:
    """Warn if fresh metrics differ from the stored ones, and name what differs in the machine."""
    changes = [
        *_describe_changes("test", stored.result.test, fresh.test),
        *_describe_changes("validation", stored.result.valid, fresh.valid),
    ]
    if not changes:
        return
    now = hardware.provenance()
    then = stored.provenance
    causes = [f"{key} was {then[key]}" for key in now if key in then and then[key] != now[key]]
    log.warning(
        "These figures differ from the stored run's, which reports go on showing: %s%s. %s.",
        changes[0],
        f", and {len(changes) - 1} more" if len(changes) > 1 else "",
        f"When it was made, {', '.join(causes)}" if causes else "Its files may have been changed",
    )


def _describe_changes(part: str, stored: Metrics, fresh: Metrics) -> list[str]:
    """Put into words each metric whose fresh value a table would show otherwise than the stored."""
    changes = []
    for metric, value in fresh.items():
        before = stored.get(metric)
        if value is None or before is None:
            continue
        if abs(value - before) >= _SMALLEST_DIFFERENCE:
            title = metric_title(metric)
            contrast = f"where the stored run has {100 * before:.2f}"
            changes.append(f"{part} {title} {100 * value:.2f}, {contrast}")
    return changes
