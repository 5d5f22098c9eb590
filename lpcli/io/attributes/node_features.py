"""A user's attributes as one matrix of features, with a word on what became of each column."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack, issparse, vstack

from lpcli.arrays import Array, Floats, Ints
from lpcli.errors import InputError
from lpcli.graph.graph import Features, Graph
from lpcli.io.attributes.attribute_files import Attributes
from lpcli.io.attributes.column_kinds import ReasonToIgnore, find_column_kinds
from lpcli.io.attributes.degree_columns import DegreeDetector, LinkRows
from lpcli.io.attributes.descriptions import describe_encoding, remark_on_divisors
from lpcli.io.attributes.encoders import ColumnEncoder, encoders_to_arrays, matrix_divisors
from lpcli.io.attributes.nodes import Nodes
from lpcli.io.attributes.row_matching import FeatureBlock, RowMatching
from lpcli.io.tables.table import FileTable
from lpcli.tasks.own_data import OwnData
from lpcli.wording import plural, some

MAX_FEATURE_VALUES = 4_000_000_000  # nodes × dimensions, unless they are sparse


def with_features(
    graph: Graph,
    nodes: Nodes,
    own: OwnData,
    row_sets: Sequence[LinkRows],
    is_in_split: Array | None = None,
) -> tuple[Graph, OwnData]:
    """Give a graph its nodes' features, and mark as newcomers those with attributes but no link.

    Encoders are fitted on the nodes that have a link in `graph`, unless `nodes` bring a run's.

    Args:
        own: Is returned with the nodes' ids and titles, the encoders, and notes on the columns.
        row_sets: An attribute that is a degree in any of these is left out.
        is_in_split: [nodes] whether a given split names the node, which then is no newcomer.
    """
    builder = _FeatureBuilder(graph, nodes, DegreeDetector(graph.num_nodes, row_sets))
    for attributes in nodes.attributes:
        builder.add(attributes)
    builder.require_all_stored_encoders()

    is_known = graph.degrees > 0 if is_in_split is None else is_in_split
    is_newcomer = builder.has_attributes & ~is_known
    newcomers = is_newcomer if is_newcomer.any() else None
    own = replace(
        own,
        node_ids=list(nodes.names.ids),
        node_titles=builder.titles,
        encoding=encoders_to_arrays(builder.encoders) or None,
        notes=[*own.notes, *builder.notes],
        warnings=[*own.warnings, *nodes.warnings, *builder.warnings],
    )
    return replace(graph, features=builder.features(), newcomers=newcomers), own


class _FeatureBuilder:
    """Encodes one file of attributes after another, and joins their features side by side.

    Attributes:
        has_attributes: [nodes] whether a node has a row that would make it a newcomer.
        encoders: Those that have been used so far, in the order of their features.
        titles: [nodes] the text to show beside each id, if any file has such a column.
    """

    def __init__(self, graph: Graph, nodes: Nodes, detector: DegreeDetector) -> None:
        """Begin with no features for the nodes of `graph`. Each call of `add` brings some.

        Args:
            nodes: The nodes' names, and any encoders of a trained run to use in place of new ones.
            detector: Finds the columns of attributes that are the nodes' degrees.
        """
        self.has_attributes = np.zeros(graph.num_nodes, bool)
        self.encoders: list[ColumnEncoder] = []
        self.titles: list[str] | None = None
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._graph = graph
        self._names = nodes.names
        self._stored_encoders = nodes.stored_encoders
        self._detector = detector
        self._blocks: list[FeatureBlock] = []  # each [nodes, width]

    def add(self, attributes: Attributes) -> None:
        """Encode one file of attributes, and note what became of its columns."""
        row_nodes = attributes.row_nodes(self._names)
        matching = RowMatching.from_row_nodes(row_nodes, self._graph, attributes.side)
        if attributes.makes_newcomers:
            self.has_attributes |= matching.has_row
        self._warn_of_absent_nodes(attributes, matching)

        if attributes.table is None:
            blocks, clauses = self._encode_matrix(attributes, matching)
        else:
            blocks, clauses = self._encode_table(attributes, attributes.table, matching)
        for block in blocks:
            _refuse_conflicting_rows(attributes, matching, block)
            if not issparse(block):
                _check_feature_count(attributes, self._graph.num_nodes, block.shape[1])
            self._blocks.append(matching.by_node(block))

        heading = attributes.path.name
        if attributes.note:
            heading += f" ({attributes.note})"
        self.notes.append(f"{heading}: {'; '.join(clauses) or 'nothing to use'}.")

    def require_all_stored_encoders(self) -> None:
        """Raise an InputError if a trained run had attributes that have not been added."""
        unused = (self._stored_encoders or [])[len(self.encoders) :]
        if not unused:
            return
        lacking = f" ({some(unused[0].columns)})" if unused[0].columns else ""
        raise InputError(
            f"the run was trained with attributes{lacking}, which are missing here. Give them as "
            "in training, with --features, --source-features or --target-features."
        )

    def features(self) -> Features | None:
        """Join all features into [nodes, dimensions], which is sparse if any part is."""
        blocks = [block for block in self._blocks if block.shape[1]]
        if not blocks:
            return None
        if not any(issparse(block) for block in blocks):
            return np.hstack(blocks, dtype=np.float32) + np.float32(0)  # -0 and 0 hash alike
        joined = csr_array(hstack([csr_array(block) for block in blocks]), dtype=np.float32)
        joined.sort_indices()
        return joined

    def _encode_matrix(
        self, attributes: Attributes, matching: RowMatching
    ) -> tuple[list[FeatureBlock], list[str]]:
        """Use a matrix as features, with its large columns scaled down and its degrees zeroed.

        Returns:
            Its one block of features, by row, and the one clause that describes it.
        """
        matrix = attributes.matrix
        if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
            raise InputError(
                f"{attributes.path} must hold a matrix of numbers, with a row per node."
            )
        matrix = matrix.reshape(len(attributes.ids), -1)
        clause = f"{plural(matrix.shape[1], 'feature')} as they are"
        if attributes.is_encoded:
            return [csr_array(matrix) if issparse(matrix) else matrix], [clause]

        _check_feature_count(attributes, *matrix.shape)
        with np.errstate(over="ignore"):
            dense = (matrix.toarray() if issparse(matrix) else matrix).astype(np.float32)
        missing = int(np.isnan(dense).sum())
        if missing:
            self.warnings.append(f"{attributes.path.name}: {missing:,} missing values count as 0.")
        divisors = matrix_divisors(dense)
        _refuse_infinite(attributes, divisors)
        clause += remark_on_divisors(divisors)

        stored = self._next_stored_encoders(attributes)
        if stored is None:
            degree_columns = self._find_degree_columns(dense, matching)
            divisors[degree_columns] = np.inf  # which makes them 0, on any graph that the run meets
            self._warn_of_degrees(attributes, [f"column {each + 1}" for each in degree_columns])
        elif stored:
            divisors = _stored_divisors(attributes, stored[0], len(divisors))
        self.encoders.append(ColumnEncoder("matrix", [], attributes.side, {"divisors": divisors}))
        return [np.nan_to_num(dense) / divisors], [clause]

    def _encode_table(
        self, attributes: Attributes, table: FileTable, matching: RowMatching
    ) -> tuple[list[FeatureBlock], list[str]]:
        """Encode each usable column of a table, and take the nodes' titles from it.

        Returns:
            A block of features for each encoder, by row and with the blank row last, and the
            clauses that describe the columns.
        """
        linked_nodes = self._linked_nodes_with_row(matching)
        linked_rows = table.take(matching.node_rows[linked_nodes])
        kinds = find_column_kinds(linked_rows, linked_nodes, self._detector)
        encoders = self._next_stored_encoders(attributes)
        if encoders is None:
            has_absent_nodes = len(matching.absent_nodes) > 0
            encoders = [
                ColumnEncoder.fit(kind, columns, attributes.side, linked_rows, has_absent_nodes)
                for kind, columns in kinds.encoded
            ]
        blocks = [_encode_with_blank_row(attributes, table, encoder) for encoder in encoders]
        clauses = [describe_encoding(encoder, table) for encoder in encoders]
        self.encoders += encoders

        used = {name for encoder in encoders for name in encoder.columns}
        ignored = {name: reason for name, reason in kinds.ignored.items() if name not in used}
        clauses += [f"{name} is ignored ({reason.value})" for name, reason in ignored.items()]
        degrees = [name for name, reason in ignored.items() if reason is ReasonToIgnore.FROM_LINKS]
        self._warn_of_degrees(attributes, degrees)
        if kinds.title_column is not None:
            self._set_titles(table.text(kinds.title_column).to_pylist(), matching)
            clauses.append(f"{table.names[kinds.title_column]} is shown beside the ids")
        return blocks, clauses

    def _next_stored_encoders(self, attributes: Attributes) -> list[ColumnEncoder] | None:
        """Take a trained run's next encoders, as far as they are for this file. None without a run.

        If the file lacks even the first one's columns, that one is returned, so that it says so.
        """
        if self._stored_encoders is None:
            return None
        unused = self._stored_encoders[len(self.encoders) :]
        for_side = list(takewhile(lambda encoder: encoder.side == attributes.side, unused))
        names = set(attributes.table.names if attributes.table else [])
        for_file = list(takewhile(lambda encoder: set(encoder.columns) <= names, for_side))
        return for_file or for_side[:1]

    def _linked_nodes_with_row(self, matching: RowMatching) -> Ints:
        """List the nodes that have both a link and a row of attributes."""
        return np.flatnonzero(matching.has_row & (self._graph.degrees > 0))

    def _find_degree_columns(self, matrix: Floats, matching: RowMatching) -> Ints:
        """Find the columns of a matrix that hold degrees, going by a sample of the linked nodes."""
        linked_nodes = self._linked_nodes_with_row(matching)
        sample = linked_nodes[self._detector.sample(len(linked_nodes))]
        return np.flatnonzero(self._detector.find(sample, matrix[matching.node_rows[sample]]))

    def _set_titles(self, row_titles: list[str], matching: RowMatching) -> None:
        """Give each node that has a row that row's title. Other nodes keep theirs."""
        if self.titles is None:
            self.titles = [""] * self._graph.num_nodes
        nodes = np.flatnonzero(matching.has_row)
        for node, row in zip(nodes.tolist(), matching.node_rows[nodes].tolist(), strict=True):
            self.titles[node] = row_titles[row]

    def _warn_of_absent_nodes(self, attributes: Attributes, matching: RowMatching) -> None:
        """Add a warning if some nodes have no row in a file of attributes."""
        ids = [self._names.ids[node] for node in matching.absent_nodes.tolist()]
        if ids:
            self.warnings.append(
                f"{attributes.path.name}: nodes without a row: {len(ids):,} ({some(ids)})."
            )

    def _warn_of_degrees(self, attributes: Attributes, column_names: list[str]) -> None:
        """Add a warning that these columns were left out as measures of the links, if any were."""
        if column_names:
            self.warnings.append(
                f"{attributes.path.name}: left out {some(column_names)}. A measure that was "
                "computed from the links would give the held-out ones away."
            )


def _encode_with_blank_row(
    attributes: Attributes, table: FileTable, encoder: ColumnEncoder
) -> FeatureBlock:
    """Encode a table's rows, and after them one row in which every value is missing."""
    if not encoder.columns:
        raise InputError(
            f"{attributes.path}: the run was trained on a matrix of features, so give a matrix "
            "here too."
        )
    if encoder.kind == "matrix":
        _refuse_infinite(attributes, encoder.fitted["divisors"])
    blank_row = replace(table, columns=[pa.nulls(1, pa.string())] * table.num_columns)
    parts = [encoder.encode(table), encoder.encode(blank_row)]
    return vstack(parts, format="csr") if encoder.kind == "text" else np.vstack(parts)


def _stored_divisors(attributes: Attributes, stored: ColumnEncoder, width: int) -> Floats:
    """Take the divisors of a run's encoder, which must be for a matrix of this width."""
    if stored.kind != "matrix" or len(stored.fitted["divisors"]) != width:
        raise InputError(f"{attributes.path} has other features than the run was trained with.")
    return stored.fitted["divisors"]


def _refuse_conflicting_rows(
    attributes: Attributes, matching: RowMatching, block: FeatureBlock
) -> None:
    """Raise an InputError if a node has two rows with different features."""
    row = matching.find_conflicting_row(block)
    if row is not None:
        raise InputError(
            f"{attributes.at(row)}: '{attributes.ids[row]}' has a second row, with other values."
        )


def _refuse_infinite(attributes: Attributes, divisors: Floats) -> None:
    """Raise an InputError if a matrix's divisors show a value that no 32-bit float holds."""
    if not np.isfinite(divisors).all():
        raise InputError(f"{attributes.path} has infinite or huge values. Replace them.")


def _check_feature_count(attributes: Attributes, num_nodes: int, width: int) -> None:
    """Raise an InputError if dense features of this shape would have too many values."""
    if num_nodes * width > MAX_FEATURE_VALUES:
        raise InputError(
            f"{attributes.path}: {width:,} features for {num_nodes:,} nodes are past the limit of "
            f"{MAX_FEATURE_VALUES:,} values. Reduce them first."
        )
