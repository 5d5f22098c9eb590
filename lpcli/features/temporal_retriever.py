"""Candidates from the latest events: a node's last partners, theirs, and whoever is active."""

import numpy as np

from lpcli.arrays import Floats, Ints, search
from lpcli.features.graph_retriever import RetrievedCandidates
from lpcli.graph.csr import Csr
from lpcli.graph.events import Events
from lpcli.graph.graph import Graph
from lpcli.kernels.stream_features import RECENT_FEATURES
from lpcli.kernels.stream_state import RATES, State, Stream, advance
from lpcli.kernels.sweep import sweep

_SHORTEST_MEMORY = 8  # events; the longest is the whole of training


class TemporalRetriever:
    """Retrieves candidates for nodes from the events before each node's cutoff.

    It keeps a state that moves forward through the events, and starts again if it is asked about an
    earlier cutoff. So several threads may call it only about the cutoff that it was moved to.

    The state changes with every event, so its kernel cannot be handed a fixed set of candidates. It
    is told the nodes' sides and whether links repeat, and retrieves only what
    `Candidates.from_stream` allows at the cutoff.
    """

    def __init__(self, graph: Graph, training: Events, repeats: bool) -> None:
        """Prepare the events of `graph`.

        Args:
            training: The events that the model was trained on. They set the rates of decay and the
                units, so that a feature means the same on any graph.
            repeats: Whether a node's earlier partners are candidates.
        """
        self._stream = _as_stream(graph, training, repeats)
        self._state = self._initial_state()
        self._names = [name for name in RECENT_FEATURES if _is_informative(name, graph)]
        self._columns = np.array([RECENT_FEATURES.index(name) for name in self._names])

    def __call__(
        self, nodes: Ints, cutoffs: Ints, proposed: Csr, count: int, given: Csr
    ) -> RetrievedCandidates:
        """Find up to `count` candidates for each node.

        Args:
            cutoffs: [nodes] how many events each node may see, in ascending order.
            proposed: For each node, candidates from another retriever, which take turns too.
            given: For each node, more partners to append to its row and to describe.
        """
        self.move_to(int(cutoffs[0]))
        starts, partners, found = sweep(
            self._stream, self._state, nodes, cutoffs, proposed[:2], count, given[:2], self._columns
        )
        columns = dict(zip(self._names, found, strict=True))
        return RetrievedCandidates(Csr.from_indices(starts, partners), columns)

    def move_to(self, cutoff: int) -> None:
        """Bring the state to where it has taken in just the events before a cutoff."""
        if cutoff < self._state.done[0]:
            self._state = self._initial_state()
        advance(self._stream, self._state, cutoff)

    def _initial_state(self) -> State:
        """Make the state before the first event."""
        return State.empty(len(self._stream.sides), len(self._stream.indices))


def _as_stream(graph: Graph, training: Events, repeats: bool) -> Stream:
    """Put a graph's events into the arrays that the kernel reads.

    The units of time and weight are measured on the graph's earliest events, as many as training
    had. On the model's own graph those are the training events, so no later event moves a unit.
    """
    events = graph.timeline
    earliest = events.first(len(training))
    nodes = np.arange(graph.num_nodes)
    indptr, indices = graph.view().adjacency
    entry_keys = np.repeat(nodes, np.diff(indptr)) * graph.num_nodes + indices
    event_keys = events.pairs * graph.num_nodes + events.pairs[:, ::-1]  # from each end
    longest_memory = max(len(training), 4 * _SHORTEST_MEMORY)
    return Stream(
        ends=events.pairs.astype(np.int32),
        entries=search(entry_keys, event_keys).astype(np.int32),
        clock=events.count_earlier(np.arange(len(events))).astype(np.float64),
        times=(events.times - events.times[0]) / earliest.mean_gap,
        weights=_in_training_unit(events, earliest, training),
        indptr=indptr,
        indices=indices,
        rates=1 / np.geomspace(_SHORTEST_MEMORY, longest_memory, RATES),
        sides=(~graph.is_source(nodes)).astype(np.int8),
        directed=graph.directed,
        repeats=repeats,
    )


def _in_training_unit(events: Events, earliest: Events, training: Events) -> Floats:
    """Scale the events' weights so that the `earliest` have the same mean as those of training."""
    if events.weights is None or earliest.weights is None or training.weights is None:
        return np.ones(len(events), np.float32)
    own_mean = earliest.weights.mean(dtype=np.float64)
    scale = training.weights.mean(dtype=np.float64) / own_mean if own_mean else 1.0
    return np.asarray(events.weights * scale, np.float32)


def _is_informative(name: str, graph: Graph) -> bool:
    """Say whether a temporal feature can tell anything on this graph that no other one tells."""
    if "weight" in name and graph.timeline.weights is None:
        return False
    # Without direction, "back_" equals "pair_", and "_out_" equals "_in_".
    return graph.directed or not ("back_" in name or "_out_" in name)
