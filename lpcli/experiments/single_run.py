"""One run from split to scores."""

import time
from typing import Any

from lpcli.data.dataset import Dataset
from lpcli.data.split import HeldOut, Split
from lpcli.data.splitting import split_dataset
from lpcli.experiments.evaluator import Evaluation, evaluate
from lpcli.experiments.hardware import Hardware
from lpcli.experiments.memory import watch_memory
from lpcli.experiments.metrics import nearly_constant
from lpcli.experiments.records import Result, Run, RunSpec
from lpcli.experiments.store import Store
from lpcli.models.base import Context, Model, Progress, Scorer
from lpcli.models.registry import find_model
from lpcli.models.settings import Settings


def train_run(
    spec: RunSpec, dataset: Dataset, store: Store, hardware: Hardware, progress: Progress
) -> Run:
    protocol = spec.setup.protocol
    context = Context(spec.seed, hardware.device, hardware.threads, progress, store.workplace(spec))
    with watch_memory(hardware.device) as peak_memory:
        split = split_dataset(dataset, protocol, spec.split_seed)
        model = build_model(spec, split, context)
        valid = split.valid.sample(model.valid_share)

        def validate(scorer: Scorer) -> float:
            score = evaluate(scorer, valid).metrics[protocol.metric]
            assert score is not None  # checked before any run starts
            return score

        started = time.perf_counter()
        training = model.fit(validate)
        fit_seconds = time.perf_counter() - started + training.resumed_seconds
        scores, test = score_model(model, split, valid)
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
        details={**model.details, **model.counts},
    )
    run = Run(spec=spec, result=result, provenance=hardware.provenance())
    store.save_run(run, training.history, test, model.weights())
    return run


def build_model(spec: RunSpec, split: Split, context: Context) -> Model[Settings]:
    declaration = find_model(spec.setup.model)
    settings = declaration.settings.parse(spec.setup.settings, f"settings of {spec}")
    return declaration.build(settings, split.train, context)


def score_model(
    model: Model[Settings], split: Split, valid: HeldOut
) -> tuple[dict[str, Any], Evaluation]:
    """The fields of a Result that scoring decides, and the test's evaluation."""
    scorer, progress = model.scorer(split.train), model.context.progress
    on_valid = evaluate(scorer, valid, progress).metrics
    if split.test_input is not split.train:
        scorer = model.scorer(split.test_input)
    test = evaluate(scorer, split.test, progress).described(split.test_input)
    return {
        "valid": on_valid,
        "test": test.metrics,
        "nearly_constant": nearly_constant(test.scores),
        "score_pairs_per_s": test.pairs_per_s,
    }, test
