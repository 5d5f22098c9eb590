"""The relations of a typed graph, and the kinds of node that each of them joins."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Array, Ints
from lpcli.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Relations:
    """The types that a graph's links can have. They are numbered by their place in `names`.

    Each relation also has an inverse, which leads from a link's target to its source. Of R
    relations, the inverse of relation r has the number R + r.

    Attributes:
        loops: [relations] whether each can link a node to itself.
        type_names: The types of node that the user has declared. The first is always "", for a
            node that has none.
        joins: [2 · relations, types] whether a relation, or an inverse, can lead to a type of node.
    """

    names: tuple[str, ...]
    loops: Array
    type_names: tuple[str, ...]
    joins: Array

    @classmethod
    def unrestricted(cls, names: Iterable[str]) -> "Relations":
        """Make relations that can link any two nodes, and any node to itself."""
        names = tuple(names)
        return cls(names, np.ones(len(names), bool), ("",), np.ones((2 * len(names), 1), bool))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def has_node_types(self) -> bool:
        """Whether the user has declared types of node, which then limit a query's candidates."""
        return len(self.type_names) > 1

    def inverse(self, relations: Ints) -> Ints:
        """Give the number of each relation's inverse. That of an inverse is the relation itself."""
        return np.asarray((relations + len(self)) % (2 * len(self)))

    def numbers(self, names: Iterable[str]) -> Ints:
        """Look up some relations by name. If no name is given, all of them are meant.

        Raises:
            InputError: If a name is no relation's.
        """
        numbers = []
        for name in names:
            if name not in self.names:
                raise InputError(unknown("relation", name, self.names))
            numbers.append(self.names.index(name))
        return np.unique(numbers) if numbers else np.arange(len(self))


def query_numbers(nodes: Ints, relations: Ints | int, num_nodes: int) -> Ints:
    """Number the query about each node and its relation, as `TypedGraph` explains."""
    return np.asarray((1 + np.asarray(relations, np.int64)) * num_nodes + nodes)
