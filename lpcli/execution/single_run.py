"""One run from split to scores."""

import hashlib
import time
from typing import Any

from lpcli.data.dataset import Dataset
from lpcli.data.graph import Graph
from lpcli.data.splitting import split_dataset
from lpcli.data.task import Queries, Task
from lpcli.errors import InputError
from lpcli.evaluation.evaluator import Evaluation, evaluate
from lpcli.evaluation.metrics import nearly_constant
from lpcli.execution.hardware import Hardware
from lpcli.execution.memory import watch_memory
from lpcli.models.base import Context, Progress, Scorer, Validate
from lpcli.models.declaration import Declaration
from lpcli.models.viewed import ViewedModel
from lpcli.runs.records import OutsideModel, Result, Run, RunSpec
from lpcli.runs.store import Store


def train_run(
    declaration: Declaration,
    spec: RunSpec,
    dataset: Dataset,
    store: Store,
    hardware: Hardware,
    progress: Progress,
    command: str | None = None,
) -> Run:
    """Split the dataset, fit the model, test it, and store the run."""
    protocol, workplace = spec.setup.protocol, store.workplace(spec.name)
    context = Context(spec.seed, hardware.device, hardware.threads, progress, workplace)
    with watch_memory(hardware.device) as peak_memory:
        task = split_dataset(dataset, protocol, spec.split_seed)
        model = build_model(declaration, spec, task.train, context)
        valid = task.valid.sample(model.valid_share)
        started = time.perf_counter()
        training = model.fit(validator(valid, protocol.metric))
        fit_seconds = time.perf_counter() - started + training.resumed_seconds
        scores, test = score_model(model, task, valid)
    epochs = len(training.history)
    pass_seconds = sum(epoch.seconds for epoch in training.history)
    pairs = sum(epoch.pairs for epoch in training.history)
    result = Result(
        **scores,
        epochs=epochs,
        best_epoch=training.best_epoch,
        fit_seconds=fit_seconds,
        epoch_seconds=pass_seconds / epochs if epochs else None,
        train_pairs_per_s=pairs / pass_seconds if epochs else None,
        peak_memory_mb=peak_memory(),
        parameters=model.count_parameters(),
        details=model.details,
    )
    run = Run(
        spec=spec,
        result=result,
        provenance=hardware.provenance(),
        command=command,
        model_reference=declaration.code.reference if declaration.code else None,
        model_entry=declaration.code.entry_digest if declaration.code else None,
        outside_model=_describe_outside(declaration),
    )
    store.save_run(run, training.history, test, model.weights())
    return run


def build_model(
    declaration: Declaration, spec: RunSpec, train: Graph, context: Context
) -> ViewedModel:
    """Build the untrained model of a run, behind the view of the graph that it uses."""
    if declaration.revision != spec.setup.revision:
        raise InputError(f"{declaration.name} has changed since this run was made. Train it again.")
    settings = declaration.settings.parse(spec.setup.settings, f"settings of {spec}")
    return ViewedModel(declaration, settings, train, context)


def validator(valid: Queries, metric: str) -> Validate:
    """Make the function through which a model learns its validation score, and nothing else."""

    def validate(scorer: Scorer) -> float:
        score = evaluate(scorer, valid).metrics[metric]
        assert score is not None  # checked before any run starts
        return score

    return validate


def score_model(
    model: ViewedModel, task: Task, valid: Queries
) -> tuple[dict[str, Any], Evaluation]:
    """Score the validation and the test queries: a Result's fields, and the test's evaluation."""
    scorer, progress = model.scorer(task.train), model.context.progress
    on_valid = evaluate(scorer, valid, progress).metrics
    if task.test_input is not task.train:
        scorer = model.scorer(task.test_input)
    test = evaluate(scorer, task.test, progress).described(task.test_input)
    return {
        "valid": on_valid,
        "test": test.metrics,
        "nearly_constant": nearly_constant(test.scores),
        "score_pairs_per_s": test.pairs_per_s,
    }, test


def _describe_outside(declaration: Declaration) -> OutsideModel | None:
    if (code := declaration.code) is None:
        return None
    return OutsideModel(
        defaults=declaration.settings.model_construct().model_dump(),
        presets=declaration.presets,
        space={key: repr(values) for key, values in declaration.space.items()},
        imports={each.path: hashlib.sha256(each.source).hexdigest() for each in code.elsewhere},
    )
