"""NBFNet on a typed graph (Zhu et al. 2021), where each relation has its own messages.

The iteration starts from the query's node, with a learned vector for the query's relation. Every
link also carries messages backwards, under the inverse of its relation.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Ints, chunks
from lpcli.graph.csr import Csr
from lpcli.graph.typed_graph import TypedGraph
from lpcli.models.pairwise.declarations import NbfNetSettings
from lpcli.models.pairwise.nbfnet import PNA_SUMMARIES, scaled_summaries
from lpcli.models.rows import take_rows
from lpcli.models.sparse import TensorCsr, constant_product
from lpcli.models.training import descend_on_sum
from lpcli.models.transfer import on_device
from lpcli.models.typed_frame import QueryBatch, TypedModel, self_adversarial_weights

# The most values that the messages of one layer may have
_SCORING_VALUES = 2**23
_TRAINING_VALUES = 2**26

_SHARE_MASKED_TOGETHER = 0.02  # of the links, since masking rebuilds the graph


class RelationMessages:
    """A typed graph's links on the device, in groups that share their receiver and their relation.

    A group's senders are added up before their sum is multiplied by the relation's vector.

    Attributes:
        receivers: [groups] the node that gets each group's messages.
        relations: [groups] the relation under which they are sent.
        counts: [nodes, 1, 1] how many messages each node gets, with its boundary condition.
    """

    def __init__(self, graph: TypedGraph, device: torch.device) -> None:
        """Group the links. A query's answers send to its node, under the query's inverse."""
        queries = np.flatnonzero(graph.out_degrees)
        rows = graph.outgoing.take_rows(queries)
        receivers = graph.nodes_of(queries)
        relations = graph.relations.inverse(graph.relations_of(queries))
        self.num_nodes = graph.num_nodes
        self.receivers = on_device(receivers, device, torch.int64)
        self.relations = on_device(relations, device, torch.int64)
        counts = 1 + np.bincount(receivers, rows.sizes, graph.num_nodes)
        self.counts = on_device(counts[:, None, None], device, torch.float32)

        ones = np.ones(len(rows.indices), np.float32)
        entry_groups = np.repeat(np.arange(len(queries)), rows.sizes)
        by_sender = np.argsort(rows.indices, kind="stable")
        sender_starts = rows.indices[by_sender].searchsorted(np.arange(graph.num_nodes + 1))
        self._senders = TensorCsr.from_arrays(rows.indptr, rows.indices, ones, device)
        self._groups = TensorCsr.from_arrays(
            *Csr(sender_starts, entry_groups[by_sender], ones), device
        )
        self._entry_groups = on_device(entry_groups, device, torch.int64)

    def sums(self, states: Tensor, vectors: Tensor) -> Tensor:
        """Add up the messages to each node.

        Args:
            states: [nodes, queries, width].
            vectors: [relations, queries or 1, width], by which a sender's state is multiplied.
        """
        by_group = constant_product(self._senders, self._groups, states.flatten(1))
        messages = by_group.unflatten(1, states.shape[1:]) * take_rows(vectors, self.relations)
        return torch.zeros_like(states).index_add(0, self.receivers, messages)

    def extremes(self, states: Tensor, vectors: Tensor, boundary: Tensor) -> tuple[Tensor, Tensor]:
        """Give the highest and the lowest of the messages to each node and its boundary."""
        relations = self.relations.index_select(0, self._entry_groups)
        messages = take_rows(states, self._senders.indices) * take_rows(vectors, relations)
        receivers = self.receivers.index_select(0, self._entry_groups)
        places = receivers[:, None, None].expand_as(messages)
        highest = boundary.scatter_reduce(0, places, messages, "amax")
        return highest, boundary.scatter_reduce(0, places, messages, "amin")


class RelationalStep(nn.Module):
    """One layer, which updates each node's state from DistMult messages along typed links."""

    def __init__(self, num_relations: int, settings: NbfNetSettings) -> None:
        """Build the update, and the relations' vectors or a map from the query's to them."""
        super().__init__()
        width = settings.hidden
        self.pna = settings.aggregation == "pna"
        self.relations: nn.Linear | nn.Embedding = nn.Embedding(num_relations, width)
        if settings.query_dependent:
            self.relations = nn.Linear(width, num_relations * width)
        self.combine = nn.Linear((1 + (PNA_SUMMARIES if self.pna else 1)) * width, width)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, states: Tensor, boundary: Tensor, queries: Tensor, messages: RelationMessages
    ) -> Tensor:
        """Return the next [nodes, queries, width] states, for [queries, width] query vectors."""
        if isinstance(self.relations, nn.Linear):
            vectors = self.relations(queries).unflatten(1, (-1, queries.shape[1])).transpose(0, 1)
        else:
            vectors = self.relations.weight[:, None]
        total = messages.sums(states, vectors) + boundary
        summaries = [total]
        if self.pna:
            squares = messages.sums(states**2, vectors**2) + boundary**2
            highest, lowest = messages.extremes(states, vectors, boundary)
            counts = messages.counts
            summaries = scaled_summaries(total, squares, highest, lowest, counts, counts)
        updated: Tensor = self.norm(self.combine(torch.cat([states, *summaries], dim=2)))
        return updated.relu() + states


class RelationalBellmanFord(nn.Module):
    """Scores each answer from its last state and the query's vector."""

    def __init__(self, num_relations: int, settings: NbfNetSettings) -> None:
        """Build a query vector for each relation and inverse, the layers, and the final MLP."""
        super().__init__()
        width = settings.hidden
        self.queries = nn.Embedding(num_relations, width)
        self.steps = nn.ModuleList(
            RelationalStep(num_relations, settings) for _ in range(settings.layers)
        )
        self.head = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 1)
        )

    def forward(self, messages: RelationMessages, batch: QueryBatch) -> Tensor:
        """Give the [queries, partners] logits of a batch."""
        queries = self.queries(batch.relations)
        is_start = torch.arange(messages.num_nodes, device=queries.device)[:, None] == batch.nodes
        boundary = is_start[:, :, None] * queries
        states = boundary
        for step in self.steps:
            states = step(states, boundary, queries, messages)
        states = states.transpose(0, 1)
        if batch.partners is not None:
            states = states.take_along_dim(batch.partners[:, :, None], dim=1)
        logits: Tensor = self.head(torch.cat([states, queries[:, None].expand_as(states)], dim=2))
        return logits.squeeze(2)


class _TrainingBatch(NamedTuple):
    """Queries with an answer and then negatives, and the graph without those answers."""

    messages: RelationMessages
    queries: QueryBatch
    is_negative: Tensor

    def part(self, rows: slice) -> "_TrainingBatch":
        """Keep some of the queries."""
        nodes, relations, partners = self.queries
        assert partners is not None
        queries = QueryBatch(nodes[rows], relations[rows], partners[rows])
        return _TrainingBatch(self.messages, queries, self.is_negative[rows])


class TypedNbfNet(TypedModel[NbfNetSettings, _TrainingBatch]):
    """Scores the answers to a typed query from the paths that lead to them."""

    network: RelationalBellmanFord

    def build_network(self) -> RelationalBellmanFord:
        """Make the network, and record that the model reads links alone."""
        self.details["node_input"] = "the links alone"
        return RelationalBellmanFord(2 * len(self.train.relations), self.settings)

    def pairs_per_epoch(self) -> int:
        """Count the links that an epoch trains on. Each is asked from one of its ends."""
        return self.count_targets(len(self._target_positions()))

    def batches(self) -> Iterator[tuple[_TrainingBatch, Tensor]]:
        """Yield one epoch's batches. Their links carry no messages while they are trained on."""
        train = self.train
        batch_size = self.settings.batch_size
        targets = self.random.permutation(self._target_positions())[: self.pairs_per_epoch()]
        batches_per_mask = max(int(_SHARE_MASKED_TOGETHER * len(train.links)) // batch_size, 1)
        for masked in chunks(targets, batches_per_mask * batch_size):
            messages = RelationMessages(train.without(self._hidden_with(masked)), self.device)
            questions = train.links[masked]
            questions[1::2] = train.turned(questions[1::2])
            for block in chunks(questions, batch_size):
                queries, is_negative = self.with_negatives(block, self.settings.typed_negatives)
                yield _TrainingBatch(messages, queries, is_negative), queries.nodes

    def step(self, inputs: _TrainingBatch, labels: Tensor) -> Tensor:
        """Descend on the queries' mean loss.

        On a large graph, the queries go through the network a few at a time, to bound the memory.
        """
        num_queries = len(labels)
        size = self._queries_within(_TRAINING_VALUES, self.train)
        parts = [inputs.part(slice(start, start + size)) for start in range(0, num_queries, size)]
        losses = (self._query_losses(part).sum() / num_queries for part in parts)
        return descend_on_sum(self.optimizer, losses)

    def _query_losses(self, inputs: _TrainingBatch) -> Tensor:
        """Compute each query's loss, half from its answer and half from its negatives."""
        logits = self.network(inputs.messages, inputs.queries)
        of_negatives = logits[:, 1:]
        hardness = self_adversarial_weights(
            of_negatives, inputs.is_negative, self.settings.adversarial_temperature
        )
        positive_loss = nn.functional.softplus(-logits[:, 0])
        negative_loss = (hardness * nn.functional.softplus(of_negatives)).sum(dim=1)
        return (positive_loss + negative_loss) / 2

    def answerer(self, graph: TypedGraph) -> Callable[[QueryBatch], Tensor]:
        """Put the graph on the device, and give the function that iterates on it."""
        return partial(self.network, RelationMessages(graph, self.device))

    def queries_at_once(self, graph: TypedGraph) -> int:
        """Bound the tensor of messages."""
        return self._queries_within(_SCORING_VALUES, graph)

    def _queries_within(self, num_values: int, graph: TypedGraph) -> int:
        """Count the queries whose messages in one layer fit into `num_values`, or else give 1."""
        values_per_query = max(2 * len(graph.links), graph.num_nodes) * self.settings.hidden
        return max(num_values // values_per_query, 1)

    def _target_positions(self) -> Ints:
        """Find the training links of the target relations."""
        targets = self.context.rules.target_relations
        return np.flatnonzero(self.train.is_of_relations(self.train.links, targets))

    def _hidden_with(self, masked: Ints) -> Ints:
        """Find the links to hide while those at these positions are trained on."""
        if not self.settings.hide_whole_pairs:
            return masked
        train = self.train
        node_pairs = np.sort(train.nodes_of(train.links), axis=1) @ [train.num_nodes, 1]
        return np.flatnonzero(np.isin(node_pairs, node_pairs[masked]))
