"""What is remembered of each node's retrieved list, so that it need not be retrieved again."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints


class ListBests:
    """Keeps the highest value of some features in the list of each node that has had one.

    That is all that the score of a given pair reads of its node's other candidates. A search on an
    undirected graph scores its best pairs again from their other ends, and so halves its work.
    """

    def __init__(self, num_nodes: int) -> None:
        """Start without any node."""
        self._is_known = np.zeros(num_nodes, bool)
        self._values: dict[str, Floats] = {}

    def knows(self, nodes: Ints) -> Array:
        """Mark those of the nodes whose list has been stored."""
        return self._is_known[nodes]

    def of_nodes(self, nodes: Ints) -> dict[str, Floats]:
        """Give each feature's [nodes] highest values, for nodes that are known."""
        return {name: values[nodes] for name, values in self._values.items()}

    def store(self, nodes: Ints, bests: dict[str, Floats]) -> None:
        """Remember each feature's [nodes] highest values."""
        for name, values in bests.items():
            if name not in self._values:
                self._values[name] = np.empty(len(self._is_known), values.dtype)
            self._values[name][nodes] = values
        self._is_known[nodes] = True
