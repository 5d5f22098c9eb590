"""One run from split to scores."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lpcli.errors import InputError
from lpcli.evaluation.evaluation import Evaluation
from lpcli.evaluation.evaluator import evaluate, evaluate_test
from lpcli.evaluation.metrics import nearly_constant
from lpcli.execution.hardware import Hardware
from lpcli.execution.memory import watch_memory
from lpcli.models.base import Context, Progress
from lpcli.models.declaration import Declaration
from lpcli.models.outside_syntax import syntax_digest
from lpcli.models.ranker import Ranker
from lpcli.models.viewed import ViewedModel
from lpcli.runs.records import OutsideModel, Result, Run, RunSpec
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Part, Task

# The limits of a validation under full ranking, where each query has a list of candidates
_FEWEST_LISTS = 100
_MOST_LISTS = 3000
_FEWEST_PARTNERS = 50  # of one list
_FEWEST_PAIRS = 12_000  # for the slowest models
_MOST_PAIRS = 60_000  # for the fastest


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
    if declaration.revision != spec.setup.revision:
        raise InputError(
            f"{declaration.name} has changed since this run was planned. Start it again."
        )
    protocol = spec.setup.protocol
    workplace = store.workplace(spec.name)
    context = Context(spec.seed, hardware.device, hardware.threads, progress, workplace)
    with watch_memory(hardware.device) as peak_memory:
        task = split_dataset(dataset, protocol, spec.split_seed)
        model = build_model(declaration, spec, task.valid_part, context)
        started = time.perf_counter()
        validate = validator(declaration, task.valid_part, model.valid_share, protocol.metric)
        training = model.fit(validate, task.valid_part.graph)
        fit_seconds = time.perf_counter() - started + training.resumed_seconds
        measured, test = score_model(model, task, protocol)

    epochs = len(training.history)
    pass_seconds = sum(epoch.seconds for epoch in training.history)
    pairs = sum(epoch.pairs for epoch in training.history)
    result = Result(
        **measured,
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
    declaration: Declaration, spec: RunSpec, valid: Part, context: Context
) -> ViewedModel:
    """Build the untrained model of a run, behind the view of the graph that it uses.

    Of the validation part, the model gets only the training graph and the task's rules.
    """
    settings = declaration.settings.parse(spec.setup.settings, f"settings of {spec}")
    return ViewedModel(
        declaration, settings, valid.initial_graph, replace(context, rules=valid.rules)
    )


def validator(
    declaration: Declaration, valid: Part, share: float, metric: str
) -> Callable[[Ranker], float]:
    """Make the function through which a model learns its validation score, and nothing else.

    Ranking every partner after every epoch would outlast the training, so it takes a sample of the
    lists and, unless the model has rows of its own, of their partners.

    Args:
        share: The share of the validation queries to use.
    """
    queries = valid.queries.sample(share)
    pairs = int(np.clip(declaration.search_pairs // 100, _FEWEST_PAIRS, _MOST_PAIRS))

    def validate(ranker: Ranker) -> float:
        """Compute the ranker's validation score in the protocol's metric."""
        most_lists = _MOST_LISTS if ranker.rows else min(pairs // _FEWEST_PARTNERS, _MOST_LISTS)
        sample = queries.with_most_lists(most_lists)
        most_partners = pairs // (sample.num_lists or 1)
        score = evaluate(ranker, sample, most_partners=most_partners).metrics[metric]
        assert score is not None  # checked before any run starts
        return score

    return validate


def score_model(
    model: ViewedModel, task: Task, protocol: Protocol
) -> tuple[dict[str, Any], Evaluation]:
    """Evaluate a fitted model on the validation and the test queries.

    Returns:
        The fields of a `Result` that scoring measures, and the test's pairs with their scores.
    """
    valid = task.valid_part
    progress = model.context.progress
    scorer = model.scorer_under_cutoffs(valid.graph)
    queries = valid.queries.sample(model.valid_share)
    if protocol.test_sources and task.test.num_lists:  # or it would outlast the test
        queries = queries.with_most_lists(max(task.test.num_lists // 4, _FEWEST_LISTS))
    valid_metrics = evaluate(scorer, queries, progress).metrics

    if task.test_part.graph is not valid.graph:
        del scorer  # and what it holds, before the next is made
        scorer = model.scorer_under_cutoffs(task.test_part.graph)
    test = evaluate_test(scorer, task.test_part, progress)
    measured = {
        "valid": valid_metrics,
        "test": test.metrics,
        "by_relation": test.by_relation(task.train),
        "test_coverage": task.test.coverage,
        "nearly_constant": nearly_constant(test.scores),
        "score_pairs_per_s": test.pairs_per_s,
    }
    return measured, test


def _describe_outside(declaration: Declaration) -> OutsideModel | None:
    """Record what reports must know of a user's own model, or return None for a built-in one."""
    code = declaration.code
    if code is None:
        return None
    return OutsideModel(
        defaults=declaration.settings.model_construct().model_dump(),
        presets=declaration.presets,
        citation=declaration.citation,
        space={key: repr(values) for key, values in declaration.space.items()},
        imports={each.path: syntax_digest(each.source) for each in code.elsewhere},
    )
