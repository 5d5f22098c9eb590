"""A search whose pairs are scored on a Ray cluster, while the command keeps the best of them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
import ray

from lpcli.api.trained_model import TrainedModel
from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.errors import RunError
from lpcli.execution.cluster_connection import (
    RETRIES,
    connected,
    count_slots,
    describe_error,
    require_same_version,
)
from lpcli.execution.executor import Job
from lpcli.execution.hardware import claim_hardware
from lpcli.graph.csr import Csr
from lpcli.models.base import Context
from lpcli.models.ranker import Ranker
from lpcli.prediction.predictor import Predictor
from lpcli.prediction.record import BacktestRecord
from lpcli.tasks.dataset import Dataset
from lpcli.version import __version__
from lpcli.wording import plural

log = logging.getLogger(__name__)

# In a worker process: the ranker of its latest search, under the search's id.
_loaded: dict[str, Ranker] = {}


@dataclass(frozen=True, eq=False)
class _Shipment:
    """All that a node needs to score as the command would.

    Attributes:
        job: The run's specification, with the source of a user's own model.
        other_dataset: The graph to predict on, unless that is the run's own.
    """

    job: Job
    weights: dict[str, Array]
    trained_on: Dataset
    other_dataset: Dataset | None
    threads: int
    version: str

    def ranker(self) -> Ranker:
        """Build the model in this process, and apply it to the graph."""
        require_same_version(self.version)
        job = self.job
        trained = TrainedModel(job.model, job.spec, self.trained_on, self.weights, BacktestRecord())
        hardware = claim_hardware("cpu", self.threads, job.library)
        predictor = trained.predictor(hardware, Context.progress)
        if self.other_dataset:
            predictor = predictor.on(self.other_dataset)
        return predictor.ranker


@contextmanager
def on_cluster(predictor: Predictor, job: Job, address: str, threads: int) -> Iterator[Predictor]:
    """Give a predictor with the same answers, for which a cluster scores during the block.

    Args:
        job: That of the predictor's run.
        threads: The CPUs that each block of sources or of pairs gets.
    """
    is_own_graph = predictor.dataset is predictor.trained_on
    shipment = _Shipment(
        job,
        predictor.model.weights(),
        replace(predictor.trained_on, folder=None),
        None if is_own_graph else replace(predictor.dataset, folder=None),
        threads,
        __version__,
    )
    with connected(address):
        if not count_slots(threads):
            log.warning("No node has %s yet; the search will wait.", plural(threads, "CPU"))
        cluster = _ClusterScoring(shipment)
        yield replace(predictor, relocate=cluster.in_place_of)


class _ClusterScoring:
    """Cuts each question to a ranker into blocks, and has a Ray task answer each block."""

    def __init__(self, shipment: _Shipment) -> None:
        """Put the model and its graph into the cluster's object store, once for all tasks."""
        self._threads = shipment.threads
        self._search_id = uuid4().hex
        # Inside a list, Ray hands a task the reference, and not the object anew each time.
        self._shipment = [ray.put(shipment)]
        self._task: Any = ray.remote(num_cpus=shipment.threads, max_retries=RETRIES)(_answer)

    def in_place_of(self, ranker: Ranker) -> Ranker:
        """Give a ranker that answers as this one does, from the cluster."""
        return replace(ranker, score=self._score, rows=self._rows if ranker.rows else None)

    def _score(self, pairs: Pairs, _: Ints | None) -> Floats:
        """Score pairs, a block on each of the cluster's slots."""
        return np.concatenate(self._ask("score", pairs))

    def _rows(self, nodes: Ints, _: Ints | None) -> Csr:
        """Give the scored candidates of nodes, a block on each of the cluster's slots."""
        return Csr.stacked(self._ask("rows", nodes))

    def _ask(self, method: str, items: Ints) -> list[Any]:
        """Call a method of the ranker on consecutive blocks of the items, and list the results."""
        num_blocks = max(min(count_slots(self._threads), len(items)), 1)
        references = [
            self._task.remote(self._search_id, self._shipment, method, block)
            for block in np.array_split(items, num_blocks)
        ]
        try:
            return list(ray.get(references))
        except ray.exceptions.RayError as error:
            raise RunError(f"Ray could not score the pairs: {describe_error(error)}") from error


def _answer(search_id: str, shipment: list[Any], method: str, block: Ints) -> Any:
    """Call a method of the search's ranker, which each worker process builds only once."""
    if search_id not in _loaded:
        _loaded.clear()
        _loaded[search_id] = ray.get(shipment[0]).ranker()
    writable_block = block.copy()  # or numba would compile the kernels again for a read-only one
    return getattr(_loaded[search_id], method)(writable_block, None)
