"""Between the ids that users know and the numbers that models know.

Ids are compared as text, letter for letter. Only the two ways in which Unicode can spell one
accented letter count as equal, and a formula with and without the apostrophe that guards it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from lpcli.arrays import Ints
from lpcli.data.formulas import unguarded

_STRAY_ENDING = re.compile(r"(?<=\d)\.0+$|\.$")


@dataclass(frozen=True, eq=False)
class NodeNames:
    ids: Sequence[str]
    first_side: int | None = None  # in a bipartite graph, where both sides may have the same id

    @classmethod
    def of(cls, sources: Iterable[str], targets: Iterable[str], bipartite: bool) -> "NodeNames":
        """Nodes are numbered in the order of their ids, so that row order tells nothing."""
        if not bipartite:
            return cls(_in_order({*sources, *targets}))
        first = _in_order(set(sources))
        return cls([*first, *_in_order(set(targets))], len(first))

    def numbers(self, ids: Iterable[str], side: int) -> Ints:
        """-1 for an unknown id. `side` is 0 for sources and 1 for targets."""
        known = self._by_side[side]
        return np.array([known.get(name, -1) for name in map(_key, ids)], np.int64)

    def nodes_called(self, name: str) -> list[int]:
        return sorted({known[_key(name)] for known in self._by_side if _key(name) in known})

    def look_alikes(self) -> list[tuple[str, str]]:
        """Ids that differ only in letter case, in a kind of space, or as 7 and 7.0 do."""
        pairs, cut = [], self.first_side or 0
        for side in (self.ids[:cut], self.ids[cut:]):
            first_of: dict[str, str] = {}
            for name in side:
                key = normalize("NFKC", name).casefold()
                key = _STRAY_ENDING.sub("", key) if "." in key else key
                if first_of.setdefault(key, name) != name:
                    pairs.append((first_of[key], name))
        return pairs

    @cached_property
    def _by_side(self) -> list[dict[str, int]]:
        if self.first_side is None:
            return [{name: node for node, name in enumerate(map(_key, self.ids))}] * 2
        sides = range(self.first_side), range(self.first_side, len(self.ids))
        return [{_key(self.ids[node]): node for node in side} for side in sides]


def _key(name: str) -> str:
    return normalize("NFC", unguarded(name))


def _in_order(ids: set[str]) -> list[str]:
    spellings = {_key(name): unguarded(name) for name in sorted(ids)}
    return [spellings[key] for key in sorted(spellings)]
