"""The split by time and the hard negatives of run format 1, on which stored runs were tested."""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints
from lpcli.graph.graph import Graph
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.closeness import closest_candidates
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.hard_negatives import hard_negatives_per_link, join_with_ends, negatives_per_end
from lpcli.tasks.negative_rules import NegativeCount, NegativeRule, with_negatives
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.queries import OwnNegatives
from lpcli.tasks.splits import Split, hold_out_positions
from lpcli.tasks.task import Task
from lpcli.tasks.time_splits import last_times_of_parts


def with_stored_rules(protocol: Protocol) -> Protocol:
    """Make a stored protocol apply the rules that it was made under, if today's are others."""
    if _splits_by_link_order(protocol) or has_unmatched_hard_negatives(protocol):
        return _Format1Protocol(**dict(protocol))
    return protocol


def has_unmatched_hard_negatives(protocol: Protocol) -> bool:
    """Say whether it has format 1's hard negatives, which are not as close as their link."""
    return protocol.negatives == "generated-hard" and not protocol.matched_hard


def have_same_negatives(first: Protocol, second: Protocol) -> bool:
    """Say whether two protocols have one kind of negatives. Format 1's hard ones are a kind."""
    return first.negatives == second.negatives and first.matched_hard == second.matched_hard


def _splits_by_link_order(protocol: Protocol) -> bool:
    """Say whether it splits by time without events, because its graph has only the links' order."""
    return protocol.by_time and not protocol.events


class _Format1Protocol(Protocol):
    """A protocol that applies format 1's split by time, or its hard negatives, and not today's."""

    @property
    def split_rule(self) -> Split:
        """Format 1's split if the protocol is by time without events, and else today's rule."""
        return _LatestLinks(self.split) if _splits_by_link_order(self) else super().split_rule

    @property
    def negative_rule(self) -> NegativeRule:
        """Format 1's unmatched hard negatives if the protocol has them, and else today's rule."""
        if has_unmatched_hard_negatives(self):
            return _UnmatchedHardNegatives(self.negatives_per_link or 1)
        return super().negative_rule


@dataclass(frozen=True)
class _LatestLinks(Split):
    """Format 1's split by time, which holds out the last links to appear. Models see no times."""

    percentages: str
    num_splits = 1

    def describe(self) -> str:
        """Word the split for a caption, such as "85/5/10 split by time"."""
        return f"{self.percentages} split by time"

    def apply(self, dataset: Dataset, seed: int, random: RandomState) -> Task:
        """Hold out the links that appeared last for the test, and those before for validation.

        Their order is read from the stored graph's folder. `seed` and `random` are not used.
        """
        assert dataset.folder is not None  # only a stored graph has such a protocol
        ranks: Ints = np.load(dataset.folder / "times.npy")  # of each link's first appearance
        links_so_far = np.cumsum(np.bincount(ranks))[:-1]
        last_train, last_valid = last_times_of_parts(links_so_far, len(ranks), self.percentages)
        valid = np.flatnonzero((ranks > last_train) & (ranks <= last_valid))
        return hold_out_positions(dataset.graph, valid, np.flatnonzero(ranks > last_valid))


@dataclass(frozen=True)
class _UnmatchedHardNegatives(NegativeRule):
    """Format 1's hard negatives: the closest non-neighbours of a link's ends, however far apart."""

    per_link: int

    def describe(self) -> str:
        """Word the rule for a caption, with the most hard negatives that a link gets."""
        return f"up to {self.per_link} generated hard negatives per link"

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Give each held-out link its own negatives, which join its ends to their closest nodes.

        Closeness is measured in the training graph, and no negative is a link of the whole `graph`.
        """
        links = task.held_out_links
        shares = negatives_per_end(graph, links, self.per_link)
        ends, positions = np.unique(links.ravel(), return_inverse=True)
        closest = np.zeros((len(ends), shares.max()), np.int32)
        candidates = Candidates.from_graph(graph)
        rankings = closest_candidates(candidates, task.train, ends, closest.shape[1], random)
        for row, nodes in enumerate(rankings):
            closest[row, : len(nodes)] = nodes
        negatives = join_with_ends(links, closest[positions.reshape(-1, 2)], shares, directed=False)
        valid, test = np.split(negatives, [len(task.valid.positives)])
        return with_negatives(task, OwnNegatives(valid), OwnNegatives(test))

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Count the hard negatives per link that `graph` allows, without generating any."""
        return NegativeCount(hard_negatives_per_link(graph, self.per_link), OwnNegatives.kind)
