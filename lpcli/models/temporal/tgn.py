"""TGN (Rossi et al. 2020), built from PyG's parts.

Each node has a memory, which a GRU updates from its last message. A node's vector comes from
attention over the memories of its latest partners, and an MLP scores two such vectors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import TGNMemory, TransformerConv
from torch_geometric.nn.models.tgn import IdentityMessage, LastNeighborLoader, TimeEncoder

from lpcli.arrays import Floats, Ints, Pairs, chunks, equal_runs
from lpcli.graph.events import Cutoffs
from lpcli.graph.graph import Graph
from lpcli.models.base import Scorer
from lpcli.models.node.pair_vectors import ends
from lpcli.models.ranker import Ranker
from lpcli.models.temporal.declarations import TgnSettings
from lpcli.models.temporal.last_message import LastMessage
from lpcli.models.training import NeuralModel, descend
from lpcli.models.transfer import on_device
from lpcli.tasks.candidates import Candidates

_TICKS_PER_EVENT = 16  # PyG needs whole times. On this scale tgbl-wiki's are about its seconds
_HEADS = 2
_PAIRS_AT_ONCE = 2**13
_EVENT_FEATURES = 1  # an event has none, so it gets a single 0


class TgnNetwork(nn.Module):
    """Holds all of TGN's learned layers. The memories are not among them, but in a `TgnState`."""

    def __init__(self, settings: TgnSettings) -> None:
        """Build the time encoder, the memory's GRU, attention over partners, and the pair MLP."""
        super().__init__()
        width = settings.hidden
        self.message = IdentityMessage(_EVENT_FEATURES, width, width)
        self.time = TimeEncoder(width)
        self.gru = nn.GRUCell(self.message.out_channels, width)
        self.attention = TransformerConv(
            width, width // _HEADS, _HEADS, dropout=settings.dropout, edge_dim=width
        )
        self.source = nn.Linear(width, width)
        self.target = nn.Linear(width, width)
        self.out = nn.Linear(width, 1)


class TgnState:
    """Holds the nodes' memories and latest partners after a graph's first events, and scores pairs.

    Attributes:
        cutoff: How many of the graph's events it has taken in.
    """

    def __init__(self, model: "Tgn", graph: Graph) -> None:
        """Start before the graph's first event, with empty memories and no latest partners.

        The events go to the model's device, with their times rescaled to whole ticks.
        """
        self._network = model.network
        self._device = model.device
        self._batch_size = model.settings.batch_size
        self._memory = _empty_memory(model, graph.num_nodes)
        self._latest = LastNeighborLoader(graph.num_nodes, model.settings.neighbours, self._device)
        events = graph.timeline
        gaps_since_start = (events.times - events.times[0]) / model.train.timeline.mean_gap
        ticks = np.rint(gaps_since_start * _TICKS_PER_EVENT).astype(np.int64)
        self._pairs = on_device(events.pairs, self._device)
        self._times = on_device(ticks, self._device)
        self.cutoff = 0

    def advance(self, cutoff: int) -> None:
        """Update the memories and latest partners by the events up to `cutoff`, in batches."""
        for start in range(self.cutoff, cutoff, self._batch_size):
            batch = slice(start, min(start + self._batch_size, cutoff))
            sources, targets = self._pairs[batch].T
            with torch.no_grad():
                features = torch.zeros(len(sources), _EVENT_FEATURES, device=self._device)
                self._memory.update_state(sources, targets, self._times[batch], features)
            self._latest.insert(sources, targets)
        self.cutoff = cutoff

    def logits(self, pairs: Pairs) -> Tensor:
        """Score pairs from the events that have been taken in so far."""
        network = self._network
        asked = np.flatnonzero(np.bincount(pairs.ravel()))
        nodes, vectors = self._node_vectors(asked)
        # One table has every node as a source, and below those every node as a target.
        projected = torch.cat([network.source(vectors), network.target(vectors)])
        places = np.zeros(asked[-1] + 1, np.int64)
        places[asked] = nodes.searchsorted(asked)
        rows = places[pairs] + [0, len(vectors)]
        logits = []
        for part in chunks(rows, _PAIRS_AT_ONCE):
            sources, targets = ends(projected, part)
            logits.append(network.out((sources + targets).relu_()).flatten())
        return torch.cat(logits)

    def _node_vectors(self, asked: Ints) -> tuple[Ints, Tensor]:
        """Compute the vectors of some nodes, by attention over their latest partners' memories.

        Returns:
            Those nodes and their partners in ascending order, and a vector for each.
        """
        nodes, links, events = self._latest(on_device(asked, self._device))
        memories, last_updates = self._memory(nodes)
        ages = last_updates[links[0]] - self._times[events]
        vectors = self._network.attention(memories, links, self._network.time(ages.float()))
        return nodes.cpu().numpy(), vectors


def _empty_memory(model: "Tgn", num_nodes: int) -> TGNMemory:
    """Make PyG's memory for nodes that have had no event, with the model's own learned layers."""
    network = model.network
    width = model.settings.hidden
    with torch.random.fork_rng(devices=[]):  # it draws weights, which are then replaced
        memory = TGNMemory(num_nodes, _EVENT_FEATURES, width, width, network.message, LastMessage())
    memory.to(model.device).reset_state()
    memory.time_enc = network.time
    memory.gru = network.gru
    memory.training = network.training
    return memory


class TgnBatch(NamedTuple):
    """The pairs of one training step, with the state of the memories just before their events."""

    state: TgnState
    pairs: Pairs


class Tgn(NeuralModel[TgnSettings, TgnBatch]):
    """Scores a pair from a memory of each node's events, and attention over its latest partners."""

    network: TgnNetwork
    follows_streams = True

    def build_network(self) -> TgnNetwork:
        """Make TGN's learned layers. The nodes' memories are not among them."""
        return TgnNetwork(self.settings)

    def pairs_per_epoch(self) -> int:
        """Count the events that an epoch trains on, plus `negative_ratio` negatives for each."""
        return (1 + self.settings.negative_ratio) * self.count_targets(len(self.train.timeline))

    def batches(self) -> Iterator[tuple[TgnBatch, Tensor]]:
        """Yield the latest events in the order of time, each batch with its negatives."""
        train = self.train
        events = train.timeline
        state = TgnState(self, train)
        candidates = Candidates.from_stream(train, repeats=True)
        first = len(events) - self.count_targets(len(events))
        for batch in chunks(np.arange(first, len(events)), self.settings.batch_size):
            state.advance(int(events.count_earlier(batch[0])))  # none of its own time
            links = events.pairs[batch]
            if not train.has_roles:  # either end may be the one that the negatives keep
                keeps_order = self.random.rand(len(links), 1) < 0.5
                links = np.where(keeps_order, links, links[:, ::-1])
            negatives = self._negatives(links, candidates, int(batch[-1]) + 1)
            pairs = train.oriented(np.concatenate([links, negatives]))
            labels = torch.arange(len(pairs), device=self.device) < len(links)
            yield TgnBatch(state, pairs), labels.float()

    def _negatives(self, links: Pairs, candidates: Candidates, cutoff: int) -> Pairs:
        """Draw `negative_ratio` negatives for each of a batch's links.

        Unless the task prescribes them, a negative joins a link's first end to another node that
        has appeared within the first `cutoff` events. These include the batch's own, so there
        always is such a node.
        """
        ratio = self.settings.negative_ratio
        if self.negatives.is_prescribed:
            return self.negatives.draw(ratio * len(links), self.random, against=links)
        nodes = np.tile(links[:, 0], ratio)
        cutoffs = np.full(len(nodes), cutoff)
        return candidates.sample(nodes, self.random, Cutoffs(cutoffs, cutoffs)).pairs

    def step(self, inputs: TgnBatch, labels: Tensor) -> Tensor:
        """Score a batch from the memories before it, take a gradient step, and return the loss."""
        logits = inputs.state.logits(inputs.pairs)
        return descend(self.optimizer, self.loss(logits, labels))

    def scorer(self, graph: Graph) -> Scorer:
        """Make the ranker that feeds the graph's events to the memories up to each pair's cutoff.

        The memories are kept between calls, and rebuilt only for an earlier cutoff.
        """
        state: TgnState | None = None

        def score_at(cutoff: int, pairs: Pairs) -> Floats:
            """Score pairs after `cutoff` events. Going back in time starts the state afresh."""
            nonlocal state
            if state is None or state.cutoff > cutoff:
                state = TgnState(self, graph)
            with torch.no_grad():
                state.advance(cutoff)
                return state.logits(pairs).cpu().numpy()

        def score(pairs: Pairs, cutoffs: Ints | None) -> Floats:
            """Score each pair from the events before its cutoff, or from all if there is none."""
            if cutoffs is None:
                return score_at(len(graph.timeline), pairs)
            runs = equal_runs(cutoffs)
            return np.concatenate([score_at(int(cutoffs[run.start]), pairs[run]) for run in runs])

        return Ranker(score)
