"""The nodes' classes, from the file that --labels names."""

import numpy as np

from lpcli.arrays import Ints
from lpcli.errors import InputError
from lpcli.graph.node_names import NodeNames
from lpcli.io.attributes.attribute_files import Attributes
from lpcli.io.tables.values import matches
from lpcli.io.tables.vocabulary import MISSING, name_key

_NAMES_OF_CLASSES = ("label", "class", "y")


def number_classes(file: Attributes, names: NodeNames) -> Ints:
    """Give each node the number of its class, in the order of their names. -1 if it has none."""
    texts = _read_class_names(file)
    row_nodes = file.row_nodes(names)
    rows = np.flatnonzero((row_nodes >= 0) & ~matches(texts, MISSING))
    _, row_labels = np.unique(np.array(texts)[rows], return_inverse=True)
    labels = np.full(len(names.ids), -1)
    labels[row_nodes[rows]] = row_labels

    is_contradicted = labels[row_nodes[rows]] != row_labels
    if is_contradicted.any():
        row = int(rows[is_contradicted.argmax()])
        raise InputError(f"{file.at(row)}: '{file.ids[row]}' has two different labels.")
    return labels


def _read_class_names(file: Attributes) -> list[str]:
    """Read each row's class: from a vector, or a table's only column, or its column `label`."""
    table = file.table
    if table is None:
        if file.matrix.ndim != 1:
            raise InputError(f"{file.path} must hold one label per node.")
        return list(file.matrix.astype(str).tolist())
    filled_columns = [
        column
        for column, name in enumerate(table.names)
        if name and any(table.text(column).to_pylist())
    ]
    named_columns = [
        column for column in filled_columns if name_key(table.names[column]) in _NAMES_OF_CLASSES
    ]
    candidates = named_columns or filled_columns
    if len(candidates) != 1:
        raise InputError(f"{file.path} must have one column of classes. Call it 'label'.")
    return list(table.text(candidates[0]).to_pylist())
