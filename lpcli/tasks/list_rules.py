"""The rules for negatives that keep one end of a link: all its candidates, or a sample of them.

They know nothing of a later part, so no test link shapes validation, and no later event an earlier
one.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Ints
from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.hard_negatives import hard_negatives
from lpcli.tasks.lists import Lists
from lpcli.tasks.negative_rules import NegativeCount, NegativeRule
from lpcli.tasks.partner_history import PartnerHistory
from lpcli.tasks.queries import OwnNegatives, Queries, SharedNegatives
from lpcli.tasks.task import Part, Task, unseen_ends

AUTO_PAIRS = 1_000_000  # that `--test-sources auto` aims to score
FEWEST_AUTO_SOURCES = 100
_MOST_VALID_LISTS = 3000  # outside a stream


@dataclass(frozen=True)
class AllPartners(NegativeRule):
    """Full ranking: each link is ranked among all the candidates of its source.

    Attributes:
        seen_only: Whether a node takes no part until it has a link in the model's input.
        test_sources: How many lists the test ranks at most. None for all of them.
    """

    seen_only: bool
    test_sources: int | Literal["auto"] | None

    def describe(self) -> str:
        """Word full ranking for a caption, with any limit on the nodes or on the test's sources."""
        ranking = "ranking of all partners"
        if self.seen_only:
            ranking += " among nodes with an input link"
        if self.test_sources is None:
            return ranking
        return f"{ranking}, for {self._describe_sample()}"

    def explain(self) -> str:
        """Say among which nodes a link was ranked, and which sources were sampled."""
        among = " that have an input link" if self.seen_only else ""
        text = f"Each held-out link was ranked among all candidate partners of its source{among}."
        if self.test_sources is not None:
            text += f" The test covered {self._describe_sample()}."
        return text

    def _describe_sample(self) -> str:
        """Word the size of the sample of sources that the test is limited to."""
        if self.test_sources == "auto":
            size = f"as many sources as make {AUTO_PAIRS:,} pairs"
            return f"a fixed sample of {size}, and at least {FEWEST_AUTO_SOURCES}"
        return f"a fixed sample of at most {self.test_sources:,} sources"

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Give validation and the test lists that rank links among all their source's candidates.

        The test keeps a fixed sample of its lists if `test_sources` limits them, and so does a
        large validation outside a stream. `graph` and `random` are not used.
        """
        valid_lists = lists_of(task.valid_part, self.seen_only)
        test_lists = lists_of(task.test_part, self.seen_only)
        num_valid = len(valid_lists) if task.stream else _MOST_VALID_LISTS
        if self.test_sources == "auto":
            num_test = max(AUTO_PAIRS // test_lists.per_link, FEWEST_AUTO_SOURCES)
        else:
            num_test = self.test_sources or len(test_lists)
        return task.with_queries(
            _ranked_in_sample(task.valid_part, valid_lists, num_valid),
            _ranked_in_sample(task.test_part, test_lists, num_test),
        )

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Estimate the candidates in each part's longest list, and return the smaller count."""
        parts = task.valid_part, task.test_part
        fewest = min(lists_of(part, self.seen_only).per_link for part in parts)
        return NegativeCount(fewest, Lists.kind)


@dataclass(frozen=True)
class SampledPartners(NegativeRule):
    """For newcomers and events: random candidates of one end of each link.

    All the links of a part then share these negatives, as in the temporal literature.
    """

    per_link: int
    seen_only: bool

    def describe(self) -> str:
        """Word the rule for a caption, with the number of random partners per held-out link."""
        each = "one random partner" if self.per_link == 1 else f"{self.per_link} random partners"
        among = ", among nodes with an input link" if self.seen_only else ""
        return f"{each} of one end per held-out link{among}"

    def explain(self) -> str:
        """Say how many partners were drawn, from which nodes, and that they were pooled."""
        each = "one random partner" if self.per_link == 1 else f"{self.per_link} random partners"
        among = " from the nodes with an input link" if self.seen_only else ""
        return (
            "We ranked the held-out links against a shared set of negatives, made by giving one "
            f"end of each link {each}{among}."
        )

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Draw `per_link` random candidates of one end of each link, and pool them in each part.

        A link whose end has too few candidates is left untested. `graph` is not used.
        """
        valid = self._with_negatives(task.valid_part, random)
        return task.with_queries(valid, self._with_negatives(task.test_part, random))

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Draw the negatives with a fixed seed, and count those of the part that has fewer."""
        return NegativeCount.least_of(self.add_negatives(task, graph, RandomState(0)))

    def _with_negatives(self, part: Part, random: RandomState) -> Queries:
        """Draw partners for each link of a part, and let all its links share those pairs."""
        queries = _with_sampled_partners(part, self.per_link, self.seen_only, random)
        return queries.against(SharedNegatives(queries.negatives.pairs.reshape(-1, 2)))


@dataclass(frozen=True)
class HardInTime(NegativeRule):
    """Hard negatives for events. Without `repeats`, a link gets close non-links.

    With `repeats`, a repeated link gets other earlier partners of its end, and a new link gets
    nodes that its end has not met.
    """

    per_link: int
    repeats: bool

    def describe(self) -> str:
        """Word the rule for a caption: historical negatives with `repeats`, else close ones."""
        if self.repeats:
            return (
                f"{self.per_link} negatives per event: earlier partners of its end for a repeat, "
                "and others for a new link"
            )
        return f"up to {self.per_link} generated hard negatives per link, matched on closeness"

    def explain(self) -> str:
        """Say how many negatives an event got, and whether they were historical or close."""
        if self.repeats:
            return (
                f"Each held-out event was ranked against {self.per_link} negatives that share one "
                "end with it: earlier partners of that end if the event repeats a link, and other "
                "nodes if it is new."
            )
        return (
            f"Each held-out link was ranked against up to {self.per_link} generated hard "
            "negatives, which share one end with it and are matched to it on closeness."
        )

    def add_negatives(self, task: Task, graph: Graph, random: RandomState) -> Task:
        """Give each held-out event hard negatives of its own, knowing nothing of a later part.

        With `repeats` they are earlier partners of its end for a repeated link, and other nodes for
        a new one. Without, they are close non-links. An event with an end that has no input link is
        left untested. `graph` is not used.
        """
        valid = self._with_negatives(task.valid_part, random)
        return task.with_queries(valid, self._with_negatives(task.test_part, random))

    def fewest_negatives(self, task: Task, graph: Graph) -> NegativeCount:
        """Return `per_link` as the count, after a trial draw of one negative for each link.

        Raises:
            InputError: If validation or the test has no link that can be ranked.
        """
        replace(self, per_link=1).add_negatives(
            task, graph, RandomState(0)
        )  # refuses an unusable split
        return NegativeCount(self.per_link, OwnNegatives.kind)

    def _with_negatives(self, part: Part, random: RandomState) -> Queries:
        """Give each link of a part hard negatives of its own."""
        if self.repeats:
            history = PartnerHistory(part.graph, part.queries.cutoffs.in_stream)
            return _with_sampled_partners(part, self.per_link, True, random, history)
        has_unseen_end = unseen_ends(part.initial_graph, part.queries.positives) > 0
        _require_some(part, ~has_unseen_end)
        queries = part.queries.without(has_unseen_end, "no_input_link")
        all_links = part.known.view(direction=True).with_links(part.queries.positives)
        negatives = hard_negatives(
            all_links, part.initial_graph, queries.positives, self.per_link, random
        )
        return queries.against(OwnNegatives(negatives))


def lists_of(part: Part, seen_only: bool) -> Lists:
    """Make a list for each node that is asked about in this part.

    Those are the links' sources or, where the graph says so, both ends. If whole nodes are held
    out, only they are asked about.
    """
    queries = part.queries
    pairs = queries.positives.astype(np.int64)
    origins = np.arange(len(pairs))
    graph = part.graph
    if graph.is_asked_from_both_ends or (queries.newcomers is not None and not graph.directed):
        pairs = np.concatenate([pairs, graph.turned(pairs)])
        origins = np.tile(origins, 2)
    else:
        pairs = graph.oriented(pairs)

    candidates = _candidates_of(part, seen_only)
    cutoffs = queries.cutoffs.take(origins)
    if queries.newcomers is None:
        is_asked = candidates.is_present(pairs[:, 0], cutoffs)
    else:
        is_asked = queries.newcomers[graph.nodes_of(pairs[:, 0])]
    kept = is_asked & candidates.contains(pairs, cutoffs)
    _require_some(part, kept)
    return Lists.from_pairs(candidates, pairs[kept], origins[kept], cutoffs.take(kept))


def _candidates_of(part: Part, seen_only: bool) -> Candidates:
    """Say who may be a partner in this part. No link from before it is a candidate again."""
    graph = part.graph
    everyone = np.ones(graph.num_nodes, bool)
    if part.queries.cutoffs.in_stream:
        candidates = Candidates.from_stream(graph, part.rules.repeats)
        return candidates if seen_only else candidates.among(everyone)
    candidates = part.rules.candidates(part.known)
    if seen_only or part.rules.newcomers:
        return candidates.among(graph.degrees > 0)
    return candidates if graph.events is None else candidates.among(everyone)


def _ranked_in_sample(part: Part, lists: Lists, count: int) -> Queries:
    """Rank a part's links in at most `count` of its lists, and record which links are in none."""
    queries = _noting_unlisted(part, lists)
    sample = lists.sample(count)
    left_out = _is_listed(queries, lists) & ~_is_listed(queries, sample)
    return queries.noting(left_out, "not_sampled").against(sample)


def _noting_unlisted(part: Part, lists: Lists) -> Queries:
    """Record why each held-out link that no list holds cannot be ranked."""
    queries = part.queries
    links = queries.positives
    unlisted = ~_is_listed(queries, lists)
    is_known = part.graph.nodes_of(links[:, 0]) == links[:, 1]
    if not part.rules.repeats:  # a given split can hold out a link that is known already
        is_known |= part.known.has_links(links)
    queries = queries.noting(unlisted & is_known, "known_link")
    return queries.noting(unlisted & ~is_known, "no_input_link")


def _is_listed(queries: Queries, lists: Lists) -> Array:
    """Say of each held-out link whether it is a positive of some list."""
    return np.bincount(lists.origins, minlength=len(queries.positives)) > 0


def _with_sampled_partners(
    part: Part,
    count: int,
    seen_only: bool,
    random: RandomState,
    history: PartnerHistory | None = None,
) -> Queries:
    """Give each link `count` negatives of its own, drawn from the list of one of its ends.

    A link is left untested if that list has next to no other candidates.

    Args:
        history: With it, a link's negatives are earlier partners if and only if the link is one.
    """
    lists = lists_of(part, seen_only)
    shuffled = random.permutation(len(lists.origins))
    links, first_listed = np.unique(lists.origins[shuffled], return_index=True)
    owners = np.repeat(lists.owners[shuffled[first_listed]], count)  # [draws] the list of each
    cutoffs = lists.cutoffs.take(owners)

    num_nodes = part.graph.num_nodes
    positive_keys = np.append(lists.owners * num_nodes + lists.positives, len(lists) * num_nodes)

    def is_positive(draws: Ints, partners: Ints) -> Array:
        keys = owners[draws] * num_nodes + partners
        return np.asarray(positive_keys[positive_keys.searchsorted(keys)] == keys)

    like = None
    if history is not None:
        link_of_draw = np.repeat(part.queries.positives[links], count, axis=0)
        like = history, history.contains(link_of_draw, cutoffs)
    pairs, found = lists.candidates.sample(
        lists.nodes[owners], random, cutoffs, is_barred=is_positive, like=like
    )

    is_complete = np.asarray(found.reshape(len(links), count).all(axis=1))
    _require_some(part, is_complete)
    lacks_negatives = np.isin(np.arange(len(part.queries.positives)), links[~is_complete])
    queries = _noting_unlisted(part, lists).noting(lacks_negatives, "no_negative")
    negatives = part.graph.oriented(pairs).reshape(-1, count, 2)
    return queries.take(links[is_complete]).against(OwnNegatives(negatives[is_complete]))


def _require_some(part: Part, is_usable: Array) -> None:
    """Raise an InputError if the part has links, and none of them can be ranked."""
    if not len(is_usable) or is_usable.any():
        return
    sources = part.graph.nodes_of(part.queries.positives[:, 0])
    if part.graph.events and part.graph.has_roles and not part.known.degrees[sources].any():
        raise InputError(
            f"nothing can be forecast: every {part.name} link comes from a source that has no "
            "earlier link, as a new paper's citations do. To find links that are missing, give "
            "--no-time. To predict the links of new sources from their attributes, give --no-time, "
            "--features and --hold-out nodes."
        )
    raise InputError(
        f"no {part.name} link can be ranked: each has an end without a link in the input, or "
        "no other candidate. Hold out other links, or use a larger graph."
    )
