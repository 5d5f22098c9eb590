"""The frame of every model that encodes the nodes once and then decodes pairs."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lpcli.arrays import Floats, Ints, Pairs, chunks
from lpcli.graph.graph import Graph
from lpcli.models.base import Scorer
from lpcli.models.features import FeatureRows, NodeFeatures
from lpcli.models.node.decoders import NoEncoder
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.sampling import sample_neighbourhood
from lpcli.models.node.settings import LinkSettings
from lpcli.models.training import NeuralModel

SettingsT = TypeVar("SettingsT", bound=LinkSettings)

# Masking rebuilds the graph, so steps smaller than this share of its links are masked together.
_SHARE_MASKED_TOGETHER = 0.05


class NodeBatch(NamedTuple):
    """The input of one training step.

    Attributes:
        nodes: [nodes, dimensions] the encoder's input for each node of `messages`.
        messages: The links along which the encoder passes messages.
        pairs: [pairs, 2] the pairs to score, as nodes of `messages`.
    """

    nodes: FeatureRows
    messages: MessageGraph
    pairs: Pairs


class NodeNetwork(nn.Module):
    """An encoder followed by a decoder, which together give a logit for each pair of a batch."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        """Join an encoder of nodes and a decoder of pairs into one module.

        Args:
            encoder: Is called as `encoder(nodes, messages)`, and gives a vector for each node.
            decoder: Is called as `decoder(vectors, pairs, messages)`, and gives a logit for each
                pair.
        """
        super().__init__()
        self.encoder = encoder
        self.decoder = decoder

    def forward(self, batch: NodeBatch) -> Tensor:
        """Encode the batch's nodes, and decode its pairs to [pairs] logits."""
        vectors = self.encoder(batch.nodes, batch.messages)
        logits: Tensor = self.decoder(vectors, batch.pairs, batch.messages)
        return logits


def binary_labels(num_positives: int, num_negatives: int, device: torch.device) -> Tensor:
    """Make the float labels of a batch: a 1 for each positive, and then a 0 for each negative."""
    positions = torch.arange(num_positives + num_negatives, device=device)
    return (positions < num_positives).float()


class NodeModel(NeuralModel[SettingsT, NodeBatch]):
    """The base of a model that is an encoder of nodes and a decoder of pairs.

    A subclass builds those two. This class makes the batches, masks their links, draws their
    negatives, and scores pairs.

    Attributes:
        pairs_per_decoding: How many pairs the scorer gives to the decoder at once.
    """

    network: NodeNetwork
    pairs_per_decoding = 16_384

    # The network

    @abstractmethod
    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make the module from `(nodes, messages)` to a vector for each node.

        Args:
            dimensions: The width of `nodes`. Without features the input is one-hot, so this is the
                number of nodes.
        """

    @abstractmethod
    def build_decoder(self) -> nn.Module:
        """Make the module from `(vectors, pairs, messages)` to a logit for each pair."""

    def build_network(self) -> NodeNetwork:
        """Join the subclass's encoder and decoder, and record what the nodes' input is."""
        self.details["node_input"] = "learned embeddings" if self.features is None else "features"
        encoder = self.build_encoder(self.node_input.dimensions)
        decoder = self.build_decoder()
        return NodeNetwork(encoder, decoder)

    @property
    def learns_node_vectors(self) -> bool:
        """Whether it has an encoder but no features, and so learns a vector for each node."""
        return self.features is None and not isinstance(self.network.encoder, NoEncoder)

    def feature_dropout(self, rate: float) -> float:
        """Return `rate` if the model reads features, and otherwise 0.

        On one-hot input, dropout would delete whole nodes.
        """
        return 0.0 if self.features is None else rate

    # The network's input

    @cached_property
    def node_input(self) -> NodeFeatures:
        """What the encoder reads of the training nodes: their features, or else one-hot rows."""
        return self.features or NodeFeatures.identity(self.train.num_nodes)

    @cached_property
    def nodes(self) -> FeatureRows:
        """[nodes, dimensions] all the rows of `node_input`, on the device."""
        return self.whole_input(self.node_input)

    def whole_input(self, features: NodeFeatures) -> FeatureRows:
        """Put the features of all of a graph's nodes on the device, as the encoder reads them."""
        return features.all_rows(self.device)

    def messages(self, graph: Graph) -> MessageGraph:
        """Prepare a graph for message passing. For the training graph, that is done only once."""
        if graph is self.train:
            return self._train_messages
        return MessageGraph(graph, self.device)

    def training_messages(self, graph: Graph, targets: Ints) -> MessageGraph:
        """Prepare the graph that carries messages while the model trains on some of its links.

        Args:
            targets: The positions of those links in `graph.links`. Masking removes them.
        """
        if self.settings.masks_targets:
            graph = graph.without(targets)
        return self.messages(graph)

    @cached_property
    def _train_messages(self) -> MessageGraph:
        """The whole training graph, prepared for message passing."""
        return MessageGraph(self.train, self.device)

    # Training

    def pairs_per_epoch(self) -> int:
        """Count the links that an epoch trains on, plus `negative_ratio` negatives for each."""
        num_positives = self.count_targets(len(self.train.links))
        return num_positives + self._count_negatives(num_positives)

    def batches(self) -> Iterator[tuple[NodeBatch, Tensor]]:
        """Yield an epoch's labelled batches, from a random share of the training links."""
        return self.epoch_batches(self.train)

    def epoch_batches(self, graph: Graph) -> Iterator[tuple[NodeBatch, Tensor]]:
        """Yield one epoch's batches and their labels, from a fresh random share of a graph's links.

        With masking, the links of a batch carry no messages in that batch.
        """
        num_links = len(graph.links)
        targets = self.random.permutation(num_links)[: self.count_targets(num_links)]
        batch_size = self.settings.batch_size or len(targets)
        batches_per_mask = max(int(_SHARE_MASKED_TOGETHER * num_links) // batch_size, 1)
        for masked_targets in chunks(targets, batches_per_mask * batch_size):
            messages = self.training_messages(graph, masked_targets)
            for batch_targets in chunks(masked_targets, batch_size):
                yield self.labelled_batch(graph.links[batch_targets], messages)

    def labelled_batch(self, positives: Pairs, messages: MessageGraph) -> tuple[NodeBatch, Tensor]:
        """Make a batch of these positives and freshly drawn negatives, with its 0/1 labels."""
        num_negatives = self._count_negatives(len(positives))
        negatives = self.negatives.draw(num_negatives, self.random, against=positives)
        pairs = np.concatenate([positives, negatives])
        labels = binary_labels(len(positives), len(negatives), self.device)
        return self._batch_for_pairs(pairs, messages), labels

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Add the mean cross-entropy of the positives to that of the negatives.

        The two thus weigh the same, whatever their ratio.
        """
        is_negative = 1 - labels
        weights = labels / labels.sum() + is_negative / is_negative.sum()
        return nn.functional.binary_cross_entropy_with_logits(
            logits, labels, weights, reduction="sum"
        )

    def _count_negatives(self, num_positives: int) -> int:
        """Say how many training negatives go with so many positives."""
        return math.ceil(self.settings.negative_ratio * num_positives)

    def _batch_for_pairs(self, pairs: Pairs, messages: MessageGraph) -> NodeBatch:
        """Give pairs their input: the whole graph or, with a fanout, a sampled neighbourhood."""
        fanout = self.settings.sampled_fanout
        if fanout is None:
            return NodeBatch(self.nodes, messages, pairs)
        sample = sample_neighbourhood(messages.graph, pairs, fanout, self.random)
        nodes = self.node_input.rows(sample.nodes, self.device)
        return NodeBatch(nodes, MessageGraph(sample.graph, self.device), sample.pairs)

    # Scoring

    def scorer(self, graph: Graph) -> Scorer:
        """Encode all nodes of `graph` once, and give the function that decodes pairs to logits."""
        nodes = self._encoder_input(graph)
        messages = self.messages(graph)
        with torch.no_grad():
            vectors = self.network.encoder(nodes, messages)

        def score(pairs: Pairs) -> Floats:
            """Decode the pairs to logits, a chunk at a time."""
            with torch.no_grad():
                parts = chunks(pairs, self.pairs_per_decoding)
                logits = [self.network.decoder(vectors, part, messages) for part in parts]
            return torch.cat(logits).cpu().numpy()

        return score

    def _encoder_input(self, graph: Graph) -> FeatureRows:
        """Give the encoder's input for every node of a graph, which may have other features."""
        features = self.features_of(graph)
        if features is None or features is self.features:
            return self.nodes
        return self.whole_input(features)
