"""Between the ids that users know and the numbers that models know.

Ids are compared as text, letter for letter. Only the two ways in which Unicode can spell one
accented letter count as equal, and a formula with and without the apostrophe that guards it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np

from lpcli.arrays import Ints
from lpcli.graph.formulas import unescape_formula
from lpcli.graph.relations import query_numbers

Ids: TypeAlias = Any  # a sequence of text, or an Arrow array of it

_STRAY_ENDING = re.compile(r"(?<=\d)\.0+$|\.$")


@dataclass(frozen=True, eq=False)
class NodeNames:
    """The ids of a graph's nodes, with the lookup from an id to its node number.

    Attributes:
        ids: The id of each node, in the order of the node numbers.
        first_side: In a bipartite graph, the number of sources, which come before the targets.
            The two sides may then have the same id. None if there is one kind of node.
        relations: In a typed graph, the name of each relation, in the order of their numbers.
    """

    ids: Sequence[str]
    first_side: int | None = None
    relations: tuple[str, ...] = ()

    @classmethod
    def from_ids(
        cls, sources: Sequence[Ids], targets: Sequence[Ids], bipartite: bool
    ) -> "NodeNames":
        """Number the distinct ids in sorted order, so that the order of the rows tells nothing.

        Each side's ids come in any number of lists or Arrow arrays.
        """
        if not bipartite:
            return cls(_distinct_sorted([*sources, *targets]))
        source_ids = _distinct_sorted(sources)
        target_ids = _distinct_sorted(targets)
        return cls([*source_ids, *target_ids], len(source_ids))

    def of_side(self, side: int) -> Sequence[str]:
        """Return the ids of the sources (0) or the targets (1), or all if there are no sides."""
        if self.first_side is None:
            return self.ids
        return self.ids[self.first_side :] if side else self.ids[: self.first_side]

    def numbers(self, ids: Ids, side: int) -> Ints:
        """Look up each id's node among the sources (0) or the targets (1); -1 if it is unknown."""
        import pyarrow.compute as pc  # reports import this module, but need no Arrow

        keys = _comparison_keys(_as_arrow(ids))
        positions = pc.index_in(keys, self._keys_by_side[side]).fill_null(-1)
        positions = np.asarray(positions, np.int64)
        first_node = (self.first_side or 0) if side else 0
        return np.where(positions < 0, -1, first_node + positions)

    def relation_numbers(self, names: Ids) -> Ints:
        """Look up the number of each named relation; -1 if it is unknown."""
        return NodeNames(self.relations).numbers(names, 0)

    def queries(self, nodes: Ints, relations: Ints) -> Ints:
        """Number the query about each node and relation; -1 where either is -1, for unknown."""
        is_known = (nodes >= 0) & (relations >= 0)
        return np.where(is_known, query_numbers(nodes, relations, len(self.ids)), -1)

    def nodes_called(self, name: str) -> list[int]:
        """Find the nodes that have this id: none, one, or one on each side."""
        nodes = [int(self.numbers([name], side)[0]) for side in self._sides]
        return [node for node in nodes if node >= 0]

    def look_alikes(self) -> list[tuple[str, str]]:
        """Find pairs of ids that differ only in case, in a kind of space, or as 7 and 7.0 do."""
        import pyarrow.compute as pc

        pairs = []
        for side in self._sides:
            # Ids of small letters and digits are their own loose keys, and so cannot be alike.
            is_unusual = pc.match_substring_regex(self._keys_by_side[side], r"[A-Z.]|[^\x00-\x7f]")
            if not pc.any(is_unusual).as_py():
                continue
            first_with_key: dict[str, str] = {}
            for name in self.of_side(side):
                first = first_with_key.setdefault(_loose_key(name), name)
                if first != name:
                    pairs.append((first, name))
        return pairs

    @property
    def _sides(self) -> range:
        """The sides that have ids of their own: both in a bipartite graph, and else the first."""
        return range(1 if self.first_side is None else 2)

    @cached_property
    def _keys_by_side(self) -> list[Any]:
        """The comparison keys of the sources and of the targets, as two Arrow arrays."""
        source_keys = _comparison_keys(_as_arrow(self.of_side(0)))
        if self.first_side is None:
            return [source_keys, source_keys]
        return [source_keys, _comparison_keys(_as_arrow(self.of_side(1)))]


def _as_arrow(ids: Ids) -> Any:
    """Convert a sequence or an Arrow array of ids to an Arrow array of large strings."""
    import pyarrow as pa

    if hasattr(ids, "cast"):
        return ids.cast(pa.large_string())
    return pa.array(ids, pa.large_string())


def _comparison_keys(ids: Any) -> Any:
    """Bring an Arrow array of ids to the form in which they are compared.

    That form is Unicode's NFC, without an apostrophe before a formula. Few ids need a change, so
    only those leave Arrow.
    """
    import pyarrow.compute as pc

    if hasattr(ids, "chunks"):
        ids = ids.combine_chunks()
    may_change = pc.or_(pc.invert(pc.string_is_ascii(ids)), pc.starts_with(ids, "'"))
    keys = [normalize("NFC", unescape_formula(name)) for name in ids.filter(may_change).to_pylist()]
    if not keys:
        return ids
    return pc.replace_with_mask(ids, may_change, _as_arrow(keys))


def _loose_key(name: str) -> str:
    """Reduce an id to a key that ignores case, kinds of space, and an ending such as `.0`."""
    if not name.isascii():
        name = normalize("NFKC", name)
    key = name.casefold()
    return _STRAY_ENDING.sub("", key) if "." in key else key


def _distinct_sorted(parts: Sequence[Ids]) -> list[str]:
    """List each id of several arrays once, sorted by its comparison key.

    Of several spellings of one id, the one that sorts last is kept.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    ids = pa.concat_arrays([_as_arrow(part) for part in parts]).unique()
    if not len(ids):
        return []
    table = pa.table({"key": _comparison_keys(ids), "id": ids})
    table = table.sort_by([("key", "ascending"), ("id", "ascending")])
    keys = table["key"]
    is_last_spelling = np.append(pc.not_equal(keys[:-1], keys[1:]), True)
    names = table["id"].filter(is_last_spelling).to_numpy().tolist()
    return [unescape_formula(name) if name[:1] == "'" else name for name in names]
