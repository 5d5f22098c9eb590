"""A predictor's answers under the user's ids, with rows for the ids that the graph lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lpcli.api.given_ids import GivenIds
from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.errors import InputError
from lpcli.prediction.asked_nodes import AskedNode, NodeFinder
from lpcli.prediction.evidence import gather_evidence
from lpcli.prediction.predictor import Prediction, Predictor
from lpcli.prediction.reasons import gather_reasons
from lpcli.prediction.search import SearchRequest
from lpcli.reports.predictions import Explanation, Listing

if TYPE_CHECKING:  # it imports Arrow, which a search does not need
    from lpcli.io.links.pair_rows import PairRows

_POPULAR_NOTE = "unknown node: popular partner"


@dataclass(frozen=True, eq=False)
class Answer:
    """One answer of a predictor.

    Attributes:
        listing: Its rows, as the user gets them.
        prediction: The rows that the model has scored, and how it found them.
        request: The search that was made. None if pairs were given.
    """

    listing: Listing
    prediction: Prediction
    request: SearchRequest | None = None


@dataclass(frozen=True, eq=False)
class Answers:
    """Puts questions about ids to a predictor, which knows only node numbers."""

    predictor: Predictor
    given_ids: GivenIds

    @cached_property
    def finder(self) -> NodeFinder:
        """What looks up the nodes that the user names."""
        return NodeFinder(self.predictor.dataset)

    def top_links(self, count: int, max_pairs: int | None) -> Answer:
        """List the best pairs of the whole graph."""
        request = self.predictor.request(count, False, max_pairs)
        found = self.predictor.top_links(request)
        listing = self._listing(found.pairs, found.scores, found.probabilities)
        return Answer(listing, found, request)

    def partners(
        self,
        asked: Sequence[AskedNode] | None,
        count: int,
        among: Array | None,
        max_pairs: int | None,
        as_given: Sequence[Any] = (),
    ) -> Answer:
        """List the best partners of each asked node, or of every source.

        An unknown node gets the popular partners, with a note and without a score.

        Args:
            among: [nodes] marks the only partners to propose.
            as_given: The id by which to show each asked node if it is unknown, in place of text.
        """
        request = self.predictor.request(count, True, max_pairs, among)
        unknown: list[tuple[int, AskedNode]] = []
        if asked is None:
            places = nodes = self.predictor.sources()
        else:
            places, nodes, unknown = _first_mentions(asked)
        inward = self.predictor.dataset.graph.directed and bool(asked and asked[0].is_target)
        found = self.predictor.recommend(nodes, inward, request)
        assert found.owners is not None

        pairs = [found.pairs]
        owners = [places[found.owners]]
        shown = np.empty(len(asked or ()), object)
        for place, node in unknown:
            popular = self.predictor.popular_partners(node.is_target, request)
            rows = np.column_stack([np.full(len(popular), -1), popular])
            pairs.append(rows[:, ::-1] if node.is_target else rows)
            owners.append(np.full(len(popular), place))
            is_typed = as_given and not isinstance(as_given[place], str)
            shown[place] = as_given[place] if is_typed else node.name
        all_owners = np.concatenate(owners)
        order = np.argsort(all_owners, kind="stable")
        all_owners = all_owners[order]
        no_values = np.full(len(order) - len(found.pairs), np.nan, found.scores.dtype)
        listing = self._listing(
            np.concatenate(pairs)[order],
            np.concatenate([found.scores, no_values])[order],
            np.concatenate([found.probabilities, no_values])[order],
            ranks=np.arange(len(order)) - all_owners.searchsorted(all_owners) + 1,
        )
        unknown_rows, ends = np.nonzero(listing.pairs < 0)
        listing.ids[unknown_rows, ends] = shown[all_owners[unknown_rows]]
        listing.notes[unknown_rows] = _POPULAR_NOTE
        return Answer(listing, found, request)

    def scores(self, rows: "PairRows", pairs: Pairs) -> Answer:
        """Score the pairs of a table. One with an unknown id gets a note in place of a score.

        Args:
            pairs: The rows as node numbers, with -1 for an unknown id.
        """
        is_known = (pairs >= 0).all(axis=1)
        is_loop = is_known & (pairs[:, 0] == pairs[:, 1])
        if is_loop.any() and not self.predictor.trained_on.given:  # which can have such pairs
            place = rows.table.at(int(is_loop.argmax()))
            raise InputError(f"{place}: a node cannot be linked to itself.")
        found = self.predictor.score(pairs[is_known])
        scores = np.full(len(pairs), np.nan, found.scores.dtype)
        scores[is_known] = found.scores
        probabilities = np.full(len(pairs), np.nan)
        probabilities[is_known] = found.probabilities
        listing = self._listing(pairs, scores, probabilities)
        for side, end in enumerate(("source", "target")):
            unknown_rows = np.flatnonzero(pairs[:, side] < 0)
            listing.ids[unknown_rows, side] = rows.ids[side].take(unknown_rows).to_pylist()
            listing.notes[unknown_rows] = f"unknown {end}"
        listing.notes[(pairs < 0).all(axis=1)] = "unknown source and target"
        return Answer(listing, found)

    def explain(self, answer: Answer, with_contributions: bool) -> Explanation:
        """Gather the scored pairs' evidence and reasons and, if asked, what each feature adds."""
        dataset = self.predictor.dataset
        pairs = answer.prediction.pairs
        evidence = gather_evidence(dataset, pairs)
        contributions = self.predictor.contributions(pairs) if with_contributions else {}
        return Explanation(evidence, gather_reasons(dataset, pairs, evidence), contributions)

    def _listing(
        self, pairs: Pairs, scores: Floats, probabilities: Floats, ranks: Ints | None = None
    ) -> Listing:
        """Give pairs their ids, titles and notes. The caller fills those in for unknown nodes."""
        is_known = (pairs >= 0).all(axis=1)
        notes = np.full(len(pairs), "", object)
        notes[is_known & self.predictor.dataset.graph.has_links(pairs)] = "known link"
        notes[is_known & self.predictor.is_filtered(pairs)] = "filtered row"
        titles = None if self._titles is None else self._titles[pairs]
        return Listing(pairs, self._ids[pairs], scores, probabilities, notes, ranks, titles)

    @cached_property
    def _ids(self) -> Array:
        """[nodes] each node's id in the type that it was given in."""
        return self.given_ids.of_nodes(self.predictor.dataset.names)

    @cached_property
    def _titles(self) -> Array | None:
        """Each node's title, and last an empty one for unknown nodes. None if there are none."""
        titles = self.predictor.dataset.own.node_titles
        return np.array([*titles, ""], object) if titles else None


def _first_mentions(asked: Sequence[AskedNode]) -> tuple[Ints, Ints, list[tuple[int, AskedNode]]]:
    """Drop the repeats among asked nodes.

    Returns:
        The places of the known ones, their nodes, and each unknown one with its place.
    """
    known: dict[int, int] = {}
    unknown: dict[AskedNode, int] = {}
    for place, each in enumerate(asked):
        if each.node >= 0:
            known.setdefault(each.node, place)
        else:
            unknown.setdefault(each, place)
    places = np.array([*known.values()], np.int64)
    return places, np.array([*known], np.int64), [(place, each) for each, place in unknown.items()]
