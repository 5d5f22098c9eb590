"""The run that `predict` uses where the user gives only a graph."""

import logging
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lpcli.api.data import Data
from lpcli.api.prediction_options import PredictionOptions
from lpcli.api.training import train
from lpcli.datasets.catalog import Source
from lpcli.errors import InputError, RunError, refuse_options
from lpcli.execution.executor import Monitor
from lpcli.execution.processes import warm_up
from lpcli.experiments.session import announce_reading, open_store
from lpcli.models.registry import MODELS
from lpcli.runs.records import Run, Setup
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import ProtocolChoices

log = logging.getLogger(__name__)

DEFAULT_MODEL = "stack"
_MOST_TEST_SOURCES = 5000  # the search has a backtest of its own, so a whole test would be wasted


def default_run(data: Data, asked: PredictionOptions, monitor: Monitor) -> Path:
    """Train `stack` on the data for full ranking, or find such a run, and return its folder."""
    if data.column.negatives == "labelled":
        if asked.pairs is None:
            raise InputError(
                "a model trained with --negatives labelled tells good pairs from bad ones, and "
                "cannot search for missing links. Give the pairs to score with --pairs."
            )
    elif data.column.negatives in (None, "all"):
        data = for_full_ranking(data)
    else:
        refuse_options(["negatives"], "predict, which ranks all partners")
    store = open_store(asked.runs)
    run = _reusable_run(store, data.source, data.dataset)
    if run:
        announce_reading(data.dataset)
        log.info("Reusing the run %s.", store.folder(run))
        return store.folder(run)
    if asked.ray is None:
        warm_up(MODELS[DEFAULT_MODEL].library)
        _prepare_to_search()  # in the second that the worker takes to start
    trained = train(
        DEFAULT_MODEL,
        data,
        runs=asked.runs,
        data_dir=asked.data_dir,
        threads=asked.threads,
        ray=asked.ray,
        monitor=monitor,
    )
    if trained.failures:
        raise RunError(f"{DEFAULT_MODEL} could not be trained: {trained.failures[0].reason}")
    return trained.folders[0]


def for_full_ranking(data: Data) -> Data:
    """Put the data under the protocol that ranks all partners, on a sample of a large graph."""
    sample = data.column.test_sources
    if len(data.dataset.graph.sources) > _MOST_TEST_SOURCES and not sample:
        sample = _MOST_TEST_SOURCES
    column = data.column.model_copy(update={"negatives": "all", "test_sources": sample})
    source = data.source.choose(
        ProtocolChoices(negatives="all", metric=column.metric, test_sources=sample)
    )
    return replace(data, column=column, source=source)


def _prepare_to_search() -> None:
    """Do the slow imports that a search in this process needs, and start numba."""
    import_module("lpcli.api.trained_model")
    import_module("lpcli.api.answers")
    import_module("scipy.optimize")
    import_module("lpcli.kernels.warm_up").start_numba()


def _reusable_run(store: Store, source: Source, dataset: Dataset) -> Run | None:
    """Find a finished run whose model is the one that `default_run` would train today.

    Its test may have been on another sample of the sources, which does not change the model.
    """
    model = MODELS[DEFAULT_MODEL]
    preset = model.preset_name(source.name, source.protocol.validates_on_hard)
    wanted = Setup(
        model=model.name,
        revision=model.revision,
        settings=model.resolve(preset, {}).model_dump(),
        dataset=source.name,
        protocol=source.protocol,
    )
    ignored = {"protocol": {"test_sources"}}
    for run in store.runs():
        spec = run.spec
        same_setup = spec.setup.model_dump(exclude=ignored) == wanted.model_dump(exclude=ignored)
        same_data = spec.fingerprint == dataset.fingerprint
        if same_setup and same_data and spec.seed == 0 and store.find(spec):
            return run
    return None
