"""The questions of full ranking: for each of some nodes, a list of all its possible partners."""

from dataclasses import dataclass, replace

import numpy as np

from lpcli.arrays import Array, Ints, Pairs, row_entries
from lpcli.data.partners import Moments, Partners


@dataclass(frozen=True, eq=False)
class Lists:
    """A list is one node's, at one moment. Lists are in the order of time, and then of nodes."""

    partners: Partners
    nodes: Ints  # [lists]
    moments: Moments  # [lists]
    starts: Ints  # [lists + 1] of each list's answers
    answers: Ints  # the true partners, ascending within a list; an event may repeat one
    origins: Ints  # [answers] the held-out link that each stands for
    stream: bool  # whether the model's input grows from list to list

    @classmethod
    def of(
        cls, partners: Partners, asked: Pairs, origins: Ints, moments: Moments | None
    ) -> "Lists":
        """Gather pairs of a node and a true partner. `moments` are theirs, in a stream."""
        when = moments or Moments.frozen(len(asked))
        order = np.lexsort([asked[:, 1], asked[:, 0], when.earlier])
        (nodes, answers), when = asked[order].T.copy(), when.at(order)
        firsts = np.flatnonzero(np.diff(nodes, prepend=-1) | np.diff(when.earlier, prepend=-1))
        starts, stream = np.append(firsts, len(asked)), moments is not None
        return cls(
            partners, nodes[firsts], when.at(firsts), starts, answers, origins[order], stream
        )

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def owners(self) -> Ints:
        """[answers] the list of each."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def pairs(self) -> Pairs:
        """[answers, 2] each list's node with each of its answers."""
        return np.column_stack([self.nodes[self.owners], self.answers])

    @property
    def width(self) -> int:
        """About how many candidates the longest list has."""
        return int(self.partners.count_present(self.nodes, self.moments).max(initial=1))

    def only(self, chosen: Array) -> "Lists":
        """Keep the lists at these ascending positions."""
        starts, kept = row_entries(self.starts, chosen)
        return replace(
            self,
            nodes=self.nodes[chosen],
            moments=self.moments.at(chosen),
            starts=starts,
            answers=self.answers[kept],
            origins=self.origins[kept],
        )

    def sample(self, count: int) -> "Lists":
        """Keep at most `count` lists, the same for every model and seed."""
        if count >= len(self):
            return self
        return self.only(np.sort(np.random.RandomState(0).permutation(len(self))[:count]))
