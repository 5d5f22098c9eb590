"""The one way from pairs to a matrix of features, whether the pairs are single or in lists."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Pairs, chunks
from lpcli.features.group import Columns, FeatureGroup, PairBlock
from lpcli.features.inputs import FeatureInputs
from lpcli.features.missing import missing_features
from lpcli.features.registry import (
    EVENT_LIST_GROUPS,
    LIST_GROUPS,
    PAIR_GROUPS,
    TYPED_LIST_GROUPS,
    GroupTypes,
)
from lpcli.features.retrieval import CandidateLists, SnapshotRetriever
from lpcli.features.typed_retriever import TypedRetriever
from lpcli.kernels.threads import map_ahead

_PAIRS_PER_BLOCK = 2048


class FeatureMatrix(NamedTuple):
    """The features of some pairs, with the name of each column."""

    names: list[str]
    values: Floats  # [pairs, names] float32, and NaN where a value is unknown


class FeaturePipeline:
    """Runs the registered feature groups on one graph, and gathers their columns by name.

    Its methods take the `names` of the wanted features, or None for all that the graph has. A
    feature for which the graph is too large is NaN, and any other unknown name raises a KeyError.
    Any thread may call them.
    """

    def __init__(self, inputs: FeatureInputs) -> None:
        """Set up the feature groups for the graph of `inputs`. None is built before first use."""
        self._inputs = inputs
        self._pair_groups = _GroupRunner(inputs, PAIR_GROUPS)
        self._list_groups: _GroupRunner | None = None
        self._graph_retriever: SnapshotRetriever | None = None  # whose graph `_list_groups` read
        self._lock = Lock()

    def pair_features(
        self, pairs: Pairs, names: Sequence[str] | None = None, threads: int = 1
    ) -> FeatureMatrix:
        """Compute the features of single pairs, which are written as `Graph.oriented` has them."""
        if names is None:
            names = list(self._pair_groups.columns(PairBlock(pairs[:0], pairs[:0])))
        missing = missing_features(self._inputs.graph, names)
        wanted = set(names) - missing
        ends = _low_end_first(self._inputs, pairs)

        def compute(positions: Array) -> Columns:
            """Compute the wanted columns for the pairs at these positions."""
            block = PairBlock(pairs[positions], ends[positions], wanted=wanted)
            return self._pair_groups.columns(block)

        # In this order, neighbouring pairs share the walks from their dearer end.
        blocks = chunks(np.argsort(ends[:, 1], kind="stable"), _PAIRS_PER_BLOCK)
        workers = threads if min(threads, len(blocks)) > 1 else 0
        values = np.empty((len(pairs), len(names)), np.float32)
        for positions, columns in zip(blocks, map_ahead(compute, blocks, workers), strict=True):
            values[positions] = _as_matrix(columns, len(positions), names, missing)
        return FeatureMatrix(list(names), values)

    def list_features(
        self, lists: CandidateLists, kept: Array | None = None, names: Sequence[str] | None = None
    ) -> FeatureMatrix:
        """Compute the features of the entries of lists that were retrieved from this graph.

        They see no more of the graph than the lists' retrievers saw.

        Args:
            kept: [entries] marks the entries whose features are wanted. By default, all are.
        """
        missing = missing_features(self._inputs.graph, names or ())
        wanted = None if names is None else set(names) - missing
        pairs = lists.rows.pairs(lists.nodes)
        ends = self._inputs.graph.nodes_of(pairs)
        block = PairBlock(pairs, ends, in_lists=True, lists=lists, wanted=wanted)
        columns = self._groups_for(lists.graph_retriever).columns(block, kept)
        names = list(columns if names is None else names)
        num_kept = len(pairs) if kept is None else int(np.count_nonzero(kept))
        return FeatureMatrix(names, _as_matrix(columns, num_kept, names, missing))

    def _groups_for(self, graph_retriever: SnapshotRetriever | None) -> "_GroupRunner":
        """Give the list groups on the snapshot that a retriever reads. Only the latest are kept."""
        with self._lock:
            if self._list_groups is not None and graph_retriever is self._graph_retriever:
                return self._list_groups
            self._graph_retriever = graph_retriever
            if graph_retriever is None:
                graph = self._inputs.graph
                inputs = replace(self._inputs, graph=graph.on_same_nodes(graph.links[:0]))
                self._list_groups = _GroupRunner(inputs, EVENT_LIST_GROUPS)
            elif isinstance(graph_retriever, TypedRetriever):
                roles = graph_retriever.roles
                inputs = replace(self._inputs, graph=graph_retriever.graph, roles=roles)
                self._list_groups = _GroupRunner(inputs, TYPED_LIST_GROUPS)
            else:
                snapshot = graph_retriever.graph
                inputs = replace(self._inputs, graph=snapshot, low_rank=graph_retriever.low_rank)
                self._list_groups = _GroupRunner(inputs, LIST_GROUPS)
            return self._list_groups


class _GroupRunner:
    """Runs some feature groups in order on one graph. Each is built when it is first needed."""

    def __init__(self, inputs: FeatureInputs, group_types: GroupTypes) -> None:
        """Keep the `group_types` that apply to the graph and allow its size. Build none yet."""
        self._inputs = inputs
        self._group_types = [each for each in group_types if _is_available(each, inputs)]
        self._groups: dict[type[FeatureGroup], FeatureGroup] = {}
        self._lock = Lock()

    def columns(self, block: PairBlock, kept: Array | None = None) -> Columns:
        """Run on a block the groups that it may need, until it has the columns that it wants.

        Args:
            kept: [pairs] marks the entries of lists that the result has. By default, it has all.
        """
        for group_type in self._group_types:
            if block.wanted is not None and block.wanted <= block.columns.keys():
                break
            if not group_type.may_be_needed(block.wanted):
                continue
            if not group_type.needs_whole_lists:
                block = _keep_entries(block, kept)
            block.columns.update(self._group(group_type).columns(block))
        return _keep_entries(block, kept).columns

    def _group(self, group_type: type[FeatureGroup]) -> FeatureGroup:
        """Give the one instance of a group, and build it if this is its first use."""
        with self._lock:
            if group_type not in self._groups:
                self._groups[group_type] = group_type(self._inputs)
            return self._groups[group_type]


def _is_available(group_type: type[FeatureGroup], inputs: FeatureInputs) -> bool:
    """Say whether the graph has what a group reads, and is small enough for it."""
    limit = group_type.size_limit
    return group_type.applies_to(inputs) and (limit is None or limit.allows(inputs.graph))


def _keep_entries(block: PairBlock, kept: Array | None) -> PairBlock:
    """Narrow a block of whole lists to its `kept` entries. Any other block is returned as it is."""
    if block.lists is None or kept is None:
        return block
    positions = np.flatnonzero(kept)  # which index many times faster than the mask
    pairs = block.pairs[positions]
    columns = {name: values[positions] for name, values in block.columns.items()}
    ends = pairs if block.ends is block.pairs else block.ends[positions]
    return PairBlock(pairs, ends, in_lists=True, columns=columns, wanted=block.wanted)


def _low_end_first(inputs: FeatureInputs, pairs: Pairs) -> Pairs:
    """Put each pair's end of lower degree first, or in a bipartite graph its source.

    Ties go by the neighbours' mean degree, and then by the nodes' numbers.
    """
    pairs = inputs.simple.oriented(pairs)
    if inputs.simple.bipartite:
        return pairs
    first_degree, second_degree = inputs.degrees[pairs].T
    first_around, second_around = inputs.neighbour_degrees[pairs].T
    is_tied = first_degree == second_degree
    must_swap = np.where(is_tied, first_around > second_around, first_degree > second_degree)
    return np.where(must_swap[:, None], pairs[:, ::-1], pairs)


def _as_matrix(
    columns: Columns, num_pairs: int, names: Sequence[str], missing: Collection[str]
) -> Floats:
    """Gather columns as [pairs, names], each in one piece of memory. The `missing` ones are NaN."""
    matrix = np.empty((len(names), num_pairs), np.float32)
    for row, name in zip(matrix, names, strict=True):
        row[:] = np.nan if name in missing else columns[name]
    return matrix.T
