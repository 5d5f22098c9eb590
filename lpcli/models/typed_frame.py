"""The frame of every network that answers the queries of a typed graph."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.errors import InputError
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.models.base import Context
from lpcli.models.ranker import Ranker
from lpcli.models.settings import TrainingSettings
from lpcli.models.training import NeuralModel
from lpcli.models.transfer import on_device
from lpcli.tasks.candidates import Candidates

SettingsT = TypeVar("SettingsT", bound=TrainingSettings)
Inputs = TypeVar("Inputs")


class QueryBatch(NamedTuple):
    """Some typed queries, each with some nodes to score.

    Attributes:
        nodes: [queries] the node of each.
        relations: [queries] its relation, which may be an inverse.
        partners: [queries, partners] the nodes to score, or None for all of them.
    """

    nodes: Tensor
    relations: Tensor
    partners: Tensor | None = None


class TypedModel(NeuralModel[SettingsT, Inputs]):
    """The base of a network that scores the answers to queries about a node and a relation.

    It trains on each link from both its ends.
    """

    train: TypedGraph

    def __init__(self, settings: SettingsT, train: Graph, context: Context) -> None:
        """Build the network, or raise an InputError if the graph has no relations."""
        if not isinstance(train, TypedGraph):
            raise InputError(
                "this model needs typed links. In a file of your own, name their column with "
                "--relation."
            )
        super().__init__(settings, train, context)
        self._candidates = Candidates.from_graph(train)

    @abstractmethod
    def answerer(self, graph: TypedGraph) -> Callable[[QueryBatch], Tensor]:
        """Do the work for a graph once, and give the function from a batch to its scores."""

    @abstractmethod
    def queries_at_once(self, graph: TypedGraph) -> int:
        """Say for how many queries all of a graph's nodes can be scored in one batch."""

    def pairs_per_epoch(self) -> int:
        """Count the links that an epoch trains on, once from each end."""
        return 2 * self.count_targets(len(self.train.links))

    def shuffled_questions(self, links: Pairs) -> Pairs:
        """Write links from both their ends, as a query and its answer, in a random order."""
        return self.random.permutation(np.concatenate([links, self.train.turned(links)]))

    def as_batch(self, graph: TypedGraph, queries: Ints, partners: Ints | None) -> QueryBatch:
        """Put queries on the device, with the [queries, partners] nodes to score or with None."""
        return QueryBatch(
            on_device(graph.nodes_of(queries), self.device, torch.int64),
            on_device(graph.relations_of(queries), self.device, torch.int64),
            None if partners is None else on_device(partners, self.device, torch.int64),
        )

    def with_negatives(self, questions: Pairs, count: int) -> tuple[QueryBatch, Tensor]:
        """Make a batch in which each query has its answer, and then `count` drawn non-answers.

        Returns:
            The batch, and [queries, count] whether each draw found a non-answer.
        """
        queries = questions[:, 0]
        drawn, found = self._candidates.sample(np.repeat(queries, count), self.random)
        partners = np.column_stack([questions[:, 1], drawn[:, 1].reshape(-1, count)])
        is_negative = on_device(found.reshape(-1, count), self.device)
        return self.as_batch(self.train, queries, partners), is_negative

    def scorer(self, graph: Graph) -> Ranker:
        """Give the ranker of a typed graph, whose rows have every node."""
        assert isinstance(graph, TypedGraph)  # like the training graph
        if graph.num_nodes != self.train.num_nodes:
            self.require_new_nodes()
        answer = self.answerer(graph)
        block_size = self.queries_at_once(graph)

        def score_all(queries: Ints) -> Floats:
            """Score every node for each query: [queries, nodes]."""
            with torch.no_grad():
                blocks = chunks(queries, block_size)
                scores = [answer(self.as_batch(graph, block, None)) for block in blocks]
            return torch.cat(scores).cpu().numpy()

        def score(pairs: Pairs) -> Floats:
            """Score pairs, with one pass for each distinct query."""
            order = np.argsort(pairs[:, 0], kind="stable")
            queries, owners = np.unique(pairs[order, 0], return_inverse=True)
            scores = np.empty(len(pairs), np.float32)
            for first in range(0, len(queries), block_size):
                block = slice(*owners.searchsorted([first, first + block_size]))
                of_all = score_all(queries[first : first + block_size])
                scores[order[block]] = of_all[owners[block] - first, pairs[order[block], 1]]
            return scores

        def rows(queries: Ints) -> Csr:
            return Csr.from_dense(score_all(queries), range(graph.num_nodes))

        return Ranker.with_rows(score, rows, graph.num_nodes)


def self_adversarial_weights(scores: Tensor, is_negative: Tensor, temperature: float) -> Tensor:
    """Share out a weight of 1 among each query's negatives, most to those that score highest."""
    weights = (scores.detach() / temperature).masked_fill(~is_negative, -1e30).softmax(dim=1)
    return weights * is_negative
