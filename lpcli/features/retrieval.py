"""A node's candidates from all that a graph has: its links, its content and its latest events."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from lpcli.arrays import Array, Floats, Ints, equal_runs
from lpcli.features.content import Content
from lpcli.features.graph_retriever import GraphRetriever, RetrievedCandidates
from lpcli.features.temporal_retriever import TemporalRetriever
from lpcli.features.typed_retriever import USUAL_WEIGHTS, TypedRetriever
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.threads import side_by_side
from lpcli.tasks.rules import TaskRules

Result = TypeVar("Result")
SnapshotRetriever: TypeAlias = GraphRetriever | TypedRetriever  # these read a graph as it stands

_NODES_PER_BLOCK = 256
_ENTRIES_PER_BLOCK = 2**16
_SNAPSHOT_GROWTH = 1.15  # a stream's graph is read anew when its events have grown by this factor


class CandidateLists(NamedTuple):
    """The lists of candidates for one block of the nodes that were asked about.

    Attributes:
        positions: [lists] where each node stands among all the nodes that were asked about.
        nodes: [lists] the node that each list belongs to.
        rows: For each node, its retrieved candidates and then the partners that were given.
        columns: The named features that the retrievers computed, each [entries of `rows`].
        is_given: [entries] marks the partners that were given, not retrieved.
        graph_retriever: That of the graph as it stood at the nodes' cutoffs, or somewhat earlier.
            None if the lists come from the events alone.
        bests: For some features, [lists] the highest value among a node's retrieved candidates.
            The feature pipeline fills in those that the caller has not.
    """

    positions: Ints
    nodes: Ints
    rows: Csr
    columns: dict[str, Array]
    is_given: Array
    graph_retriever: SnapshotRetriever | None
    bests: dict[str, Floats]


class Retrieval:
    """Retrieves lists of candidates from one graph, with the retrievers that suit that graph.

    A graph without times needs only a `GraphRetriever`. With times, a `TemporalRetriever` makes the
    lists, and a `GraphRetriever` on a snapshot of the graph proposes some of their entries. A
    typed graph has a `TypedRetriever` alone, which with times reads a snapshot too.

    Attributes:
        typed_weights: By which a `TypedRetriever` orders its candidates. A model may set its own.
    """

    def __init__(
        self, graph: Graph, train: Graph, rules: TaskRules, content: Content | None, threads: int
    ) -> None:
        """Prepare to search `graph` for a model that was trained on `train` under `rules`."""
        self._graph = graph
        self._rules = rules
        self._content = content
        self._threads = threads
        self._temporal_retriever: TemporalRetriever | None = None
        self.typed_weights = USUAL_WEIGHTS
        self._reads_time = train.events is not None
        if train.events and not graph.relation_names:
            self._temporal_retriever = TemporalRetriever(graph, train.timeline, rules.repeats)
        self._graph_retriever: SnapshotRetriever | None = None
        self._snapshot_cutoff: int | None = None  # of the graph that `_graph_retriever` reads

    def shortlist(self, nodes: Ints, count: int) -> Csr:
        """Retrieve up to `count` candidates for each node, from the whole graph."""
        return Csr.stacked(list(self.map_blocks(lambda lists: lists.rows, nodes, None, count)))

    def map_blocks(
        self,
        function: Callable[[CandidateLists], Result],
        nodes: Ints,
        cutoffs: Ints | None,
        count: int,
        given: Csr | None = None,
    ) -> Iterator[Result]:
        """Retrieve up to `count` candidates for each node, and yield `function` of each block.

        The results come in the order of `nodes`, but `function` may run on several threads at once.

        Args:
            cutoffs: [nodes] how many events each node may see, in ascending order. None for all.
            given: For each node, more partners to append to its list.
        """
        given = given or Csr.empty(len(nodes))
        is_stream = cutoffs is not None and bool(self._rules.update)
        if cutoffs is None:
            cutoffs = np.full(len(nodes), len(self._graph.events or ()))
        snapshots = _snapshot_cutoffs(cutoffs) if is_stream else cutoffs
        list_lengths = count + given.sizes

        def process(graph_retriever: SnapshotRetriever | None, positions: Ints) -> Result:
            """Retrieve the lists of the nodes at these positions, and apply `function` to them."""
            block_nodes = nodes[positions]
            block_given = given.take_rows(positions)
            found = self._retrieve(
                graph_retriever, block_nodes, cutoffs[positions], count, block_given
            )
            is_given = _mark_last_entries(found.rows, block_given.sizes)
            lists = CandidateLists(
                positions, block_nodes, found.rows, found.columns, is_given, graph_retriever, {}
            )
            return function(lists)

        # A block's nodes share their snapshot and their side.
        for run in equal_runs(2 * snapshots + self._graph.is_source(nodes)):
            graph_retriever = self._graph_retriever_at(int(snapshots[run.start]))
            blocks = _cut_into_blocks(np.arange(run.start, run.stop), list_lengths[run])
            threads = 1 if is_stream else min(self._threads, len(blocks))
            if self._temporal_retriever and not is_stream:
                self._temporal_retriever.move_to(int(cutoffs[run.start]))
            with side_by_side(partial(process, graph_retriever), blocks, threads) as results:
                yield from results

    def _retrieve(
        self,
        graph_retriever: SnapshotRetriever | None,
        nodes: Ints,
        cutoffs: Ints,
        count: int,
        given: Csr,
    ) -> RetrievedCandidates:
        """Retrieve the lists of one block of nodes, with the columns of each retriever in use."""
        if isinstance(graph_retriever, TypedRetriever):
            return graph_retriever(nodes, count, given, self.typed_weights)
        if self._temporal_retriever is None:
            assert graph_retriever is not None
            return graph_retriever(nodes, count, given)
        no_partners = Csr.empty(len(nodes))
        if graph_retriever is None:
            return self._temporal_retriever(nodes, cutoffs, no_partners, count, given)
        proposed = graph_retriever(nodes, count, no_partners).rows
        found = self._temporal_retriever(nodes, cutoffs, proposed, count, given)
        described = graph_retriever(nodes, 0, found.rows)
        return RetrievedCandidates(found.rows, found.columns | described.columns)

    def _graph_retriever_at(self, cutoff: int) -> SnapshotRetriever | None:
        """Give the retriever for the graph after `cutoff` events. Only the latest one is kept.

        Returns:
            None in a stream of repeats without content, where the events say enough.
        """
        are_events_enough = self._rules.update and self._rules.repeats and not self._content
        if self._temporal_retriever and are_events_enough:
            return None
        if cutoff != self._snapshot_cutoff:
            self._graph_retriever = None  # before the next takes its memory
            self._snapshot_cutoff = None
            snapshot = self._graph.before(cutoff) if self._reads_time else self._graph
            self._graph_retriever = self._retriever_of(snapshot)
            self._snapshot_cutoff = cutoff
        return self._graph_retriever

    def _retriever_of(self, snapshot: Graph) -> SnapshotRetriever:
        """Make the retriever that suits a graph."""
        if isinstance(snapshot, TypedGraph):
            candidates = self._rules.candidates(snapshot)
            return TypedRetriever(snapshot, self._content, candidates, self._threads)
        if self._reads_time:
            snapshot = snapshot.view(direction=True, weights=True)
        candidates = self._rules.candidates(snapshot)
        return GraphRetriever(snapshot, self._content, candidates, self._threads)


def _cut_into_blocks(positions: Ints, list_lengths: Ints) -> list[Ints]:
    """Cut consecutive lists into blocks, which are bounded both in lists and in entries."""
    loads = np.maximum(list_lengths, _ENTRIES_PER_BLOCK // _NODES_PER_BLOCK)
    block_numbers = (np.cumsum(loads) - 1) // _ENTRIES_PER_BLOCK
    return [positions[run] for run in equal_runs(block_numbers)]


def _snapshot_cutoffs(cutoffs: Ints) -> Ints:
    """Round each cutoff down to a geometric series, so that a stream needs few snapshots."""
    steps = np.floor(np.log(cutoffs) / np.log(_SNAPSHOT_GROWTH))
    return np.asarray(np.minimum(np.ceil(_SNAPSHOT_GROWTH**steps), cutoffs), np.int64)


def _mark_last_entries(rows: Csr, counts: Ints) -> Array:
    """Mark the last `counts[i]` entries of each row i in an [entries] mask."""
    first_marked = np.repeat(rows.indptr[1:] - counts, rows.sizes)
    return np.arange(len(first_marked)) >= first_marked
