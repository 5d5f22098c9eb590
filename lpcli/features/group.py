"""The interface of a feature group, and two common kinds of group."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

from lpcli.arrays import Array, Floats, Pairs
from lpcli.features.inputs import FeatureInputs
from lpcli.features.node_vectors import unit_rows
from lpcli.features.retrieval import CandidateLists
from lpcli.graph.graph import Graph
from lpcli.kernels.vectors import pair_dots

Columns: TypeAlias = dict[str, Array]  # each feature's name, and its [pairs] values


@dataclass(frozen=True, eq=False)
class PairBlock:
    """Some pairs whose features are being computed.

    Attributes:
        pairs: [pairs, 2] as they were asked about. In a directed graph the source is first.
        ends: [pairs, 2] the same pairs with their ends in the order of `end_names`. Of a single
            pair, "low" is the end of lower degree, or the source in a bipartite graph. In a list,
            "node" is the node that the list belongs to. On a typed graph these are both nodes,
            where `pairs` begins with a query.
        in_lists: Whether the pairs are entries of lists of candidates.
        lists: The lists whose entries these pairs are, for a group that `needs_whole_lists`.
        columns: What the groups before this one have computed for these pairs.
        wanted: The names of the columns that were asked for, or None for all.
    """

    pairs: Pairs
    ends: Pairs
    in_lists: bool = False
    lists: CandidateLists | None = None
    columns: Columns = field(default_factory=dict)
    wanted: set[str] | None = None

    def wants(self, name: str) -> bool:
        """Say whether a column was asked for. If not, and no later group reads it, it is spared."""
        return self.wanted is None or name in self.wanted

    @property
    def end_names(self) -> tuple[str, str]:
        """The words for the two `ends` in the names of columns."""
        return ("node", "partner") if self.in_lists else ("low", "high")

    @cached_property
    def swapped_ends(self) -> Pairs:
        """[pairs, 2] the `ends` in the other order."""
        return self.ends[:, ::-1].copy()


class SizeLimit(NamedTuple):
    """A limit on the graphs for which some features can be computed.

    Trees that learned these features on a small graph get NaN for them on a larger one.

    Attributes:
        prefix: What the names of the limited features begin with.
        title: What a warning calls them.
        allows: Says whether a graph is small enough.
    """

    prefix: str
    title: str
    allows: Callable[[Graph], bool]


class FeatureGroup(ABC):
    """Computes some named columns for blocks of pairs on one graph.

    A group does its work for the whole graph in `__init__`. After that any thread may ask it for
    `columns`, so that method must change nothing.

    Attributes:
        size_limit: Set if the group is too dear for large graphs.
        needs_whole_lists: Whether it must see all entries of a list, even those that are not
            scored. Such groups are registered before all others.
        prefixes: If set, the group is neither built nor run unless the name of a wanted column
            begins with one of these. They must cover its own columns and all that derive from them.
    """

    size_limit: ClassVar[SizeLimit | None] = None
    needs_whole_lists: ClassVar[bool] = False
    prefixes: ClassVar[tuple[str, ...]] = ()

    def __init__(self, inputs: FeatureInputs) -> None:
        self.inputs = inputs

    @classmethod
    def applies_to(cls, inputs: FeatureInputs) -> bool:
        """Say whether the graph has what this group reads, such as weights or content."""
        return True

    @classmethod
    def may_be_needed(cls, wanted: set[str] | None) -> bool:
        """Say whether any of the `wanted` columns may depend on this group. None wants all."""
        if wanted is None or not cls.prefixes:
            return True
        return any(name.startswith(cls.prefixes) for name in wanted)

    @abstractmethod
    def columns(self, block: PairBlock) -> Columns:
        """Compute this group's features of the block's pairs, or at least those that it wants."""


class NodeStatistics(FeatureGroup):
    """A group of numbers about single nodes. Each gives two columns, one for each end of a pair."""

    def __init__(self, inputs: FeatureInputs) -> None:
        """Compute the subclass's `statistics` once for all nodes, for `columns` to look up."""
        super().__init__(inputs)
        self._statistics = self.statistics()

    @abstractmethod
    def statistics(self) -> dict[str, Floats]:
        """Compute the [nodes] values of each named statistic."""

    def columns(self, block: PairBlock) -> Columns:
        """Look up each statistic at both ends, as columns like `degree_low` and `degree_high`."""
        return {
            f"{name}_{end_name}": values[nodes]
            for name, values in self._statistics.items()
            for end_name, nodes in zip(block.end_names, block.ends.T, strict=True)
        }


class DotProduct(NamedTuple):
    """Two [nodes, width] matrices that give the ends (u, v) the feature `first[u] · second[v]`."""

    first: Floats
    second: Floats

    @classmethod
    def cosine(cls, vectors: Floats) -> "DotProduct":
        """Make the product that is the cosine between the two ends' rows of `vectors`."""
        unit = unit_rows(vectors)
        return cls(unit, unit)

    def evaluate(self, pairs: Pairs) -> Floats:
        """Compute the dot product for each of [pairs, 2]."""
        return pair_dots(self.first, self.second, pairs)


class DotProducts(FeatureGroup):
    """A group whose every column is the dot product of a vector of each end of the pair."""

    def __init__(self, inputs: FeatureInputs) -> None:
        """Compute the node vectors of the subclass's `products` once for the whole graph.

        `columns` then has only to take the dot product of two rows for each pair.
        """
        super().__init__(inputs)
        self._products = self.products()

    @abstractmethod
    def products(self) -> dict[str, DotProduct]:
        """Compute the nodes' vectors for each named column."""

    def columns(self, block: PairBlock) -> Columns:
        """Give a column for each wanted product: the dot product of the two ends' vectors."""
        return evaluate_wanted(self._products, block.ends, block)


def evaluate_wanted(products: dict[str, DotProduct], pairs: Pairs, block: PairBlock) -> Columns:
    """Compute those of the named products that a block wants, for its `pairs` or its `ends`."""
    return {
        name: product.evaluate(pairs) for name, product in products.items() if block.wants(name)
    }
