"""A predictor's answers under the user's ids, with rows for the ids that the graph lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lpcli.api.given_ids import GivenIds
from lpcli.api.prediction_options import MAX_ROWS
from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.errors import InputError
from lpcli.prediction.asked_nodes import AskedNode, NodeFinder
from lpcli.prediction.evidence import gather_evidence
from lpcli.prediction.predictor import Prediction, Predictor
from lpcli.prediction.reasons import gather_reasons
from lpcli.prediction.search import SearchRequest
from lpcli.reports.predictions import NO_TARGET_RELATION, Explanation, Listing
from lpcli.wording import some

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

    def top_links(self, count: int, max_pairs: int | None, relations: Sequence[str] = ()) -> Answer:
        """List the best pairs of the whole graph, of some or all of the run's target relations."""
        request = self.predictor.request(count, False, max_pairs, relations=relations)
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
        relations: Sequence[str] = (),
    ) -> Answer:
        """List the best partners of each asked node, or of every source.

        In a typed graph, a node has a list for each relation. An unknown node gets the popular
        partners, with a note and without a score.

        Args:
            among: [nodes] marks the only partners to propose.
            as_given: The id by which to show each asked node if it is unknown, in place of text.
            relations: Those of the run's target relations to seek. By default, all of them.
        """
        predictor = self.predictor
        request = predictor.request(count, True, max_pairs, among, relations)
        unknown: list[tuple[int, AskedNode]] = []
        if asked is None:
            places = nodes = predictor.sources()
        else:
            places, nodes, unknown = _first_mentions(asked)
        inward = predictor.dataset.graph.directed and bool(asked and asked[0].is_target)
        queries = predictor.queries(nodes, inward, request, are_named=asked is not None)
        num_relations = queries.shape[1]
        list_numbers = places[:, None] * num_relations + np.arange(num_relations)
        self._check_lists(queries, nodes, request, bool(unknown))
        found = predictor.recommend(queries[queries >= 0], inward, request)
        assert found.owners is not None

        pairs = [found.pairs]
        owners = [list_numbers[queries >= 0][found.owners]]
        shown = np.empty(len(asked or ()), object)
        relation_names = predictor.chosen_relations(request.relations) or ("",)
        for place, node in unknown:
            for column, relation in enumerate(relation_names):
                popular = predictor.popular_partners(node.is_target, relation, request)
                rows = np.column_stack([np.full(len(popular), -1), popular])
                pairs.append(rows[:, ::-1] if node.is_target else rows)
                owners.append(np.full(len(popular), place * num_relations + column))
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
        unknown_places, columns = np.divmod(all_owners[unknown_rows], num_relations)
        listing.ids[unknown_rows, ends] = shown[unknown_places]
        listing.notes[unknown_rows] = _POPULAR_NOTE
        if listing.relations is not None:
            listing.relations[unknown_rows] = np.array(relation_names, object)[columns]
        return Answer(listing, found, request)

    def scores(self, rows: "PairRows", relations: Sequence[str] = ()) -> Answer:
        """Score the pairs of a table. One with an unknown id gets a note in place of a score.

        Args:
            relations: In a typed graph, the one relation of all the rows, if they name none and
                the run has several.
        """
        dataset = self.predictor.dataset
        nodes = rows.node_numbers(dataset.names)
        pairs = nodes.copy()
        relation_names = self._relations_of_rows(rows, relations)
        if relation_names is not None:
            numbers = dataset.names.relation_numbers(relation_names)
            numbers[~np.isin(relation_names, self.predictor.chosen_relations(()))] = -1
            pairs[:, 0] = dataset.names.queries(nodes[:, 0], numbers)
        is_known = (pairs >= 0).all(axis=1)
        is_loop = is_known & (nodes[:, 0] == nodes[:, 1]) & ~dataset.graph.may_loop(pairs[:, 0])
        if is_loop.any() and not self.predictor.trained_on.given:  # which can have such pairs
            place = rows.table.at(int(is_loop.argmax()))
            raise InputError(f"{place}: a node cannot be linked to itself.")
        found = self.predictor.score(pairs[is_known])
        scores = np.full(len(pairs), np.nan, found.scores.dtype)
        scores[is_known] = found.scores
        probabilities = np.full(len(pairs), np.nan)
        probabilities[is_known] = found.probabilities
        listing = replace(self._listing(pairs, scores, probabilities), relations=relation_names)
        listing.notes[pairs[:, 0] < 0] = NO_TARGET_RELATION
        for side, end in enumerate(("source", "target")):
            unscored_rows = np.flatnonzero(pairs[:, side] < 0)
            listing.ids[unscored_rows, side] = rows.ids[side].take(unscored_rows).to_pylist()
            listing.notes[nodes[:, side] < 0] = f"unknown {end}"
        listing.notes[(nodes < 0).all(axis=1)] = "unknown source and target"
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
        graph = self.predictor.dataset.graph
        nodes = np.where(pairs < 0, -1, graph.nodes_of(pairs))
        titles = None if self._titles is None else self._titles[nodes]
        relations = None
        if graph.relation_names:
            numbers = graph.relations_of(pairs[:, 0]).clip(0)
            relations = np.array(graph.relation_names, object)[numbers]
        ids = self._ids[nodes]
        return Listing(pairs, ids, scores, probabilities, notes, ranks, titles, relations)

    def _check_lists(
        self, queries: Ints, nodes: Ints, request: SearchRequest, has_unknown: bool
    ) -> None:
        """Raise an InputError if a typed graph's nodes would get no list, or too many."""
        dataset = self.predictor.dataset
        if not dataset.graph.relation_names:
            return
        num_lists = int(np.count_nonzero(queries >= 0))
        if len(nodes) and not (num_lists or has_unknown):
            relations = some(self.predictor.chosen_relations(request.relations))
            name = dataset.names.ids[nodes[0]]
            raise InputError(
                f"no links can be proposed for '{name}': nodes of its kind have no link of the "
                f"chosen relations ({relations})."
            )
        most_rows = num_lists * min(request.count, dataset.graph.num_nodes)
        if most_rows > MAX_ROWS:
            raise InputError(
                f"the answer could have up to {most_rows:,} links; the limit is {MAX_ROWS:,}. Ask "
                "for fewer, or name a relation with --target-relation."
            )

    def _relations_of_rows(self, rows: "PairRows", relations: Sequence[str]) -> Array | None:
        """Name the relation of each row of a table, or give None if the graph is not typed."""
        chosen = self.predictor.chosen_relations(relations)
        if not chosen:
            return None
        if rows.relation is not None:
            if relations and chosen != self.predictor.chosen_relations(()):
                raise InputError(
                    f"{rows.table.path} names each pair's relation already, so do not choose a "
                    "relation as well."
                )
            return np.array(rows.relations.to_pylist(), object)
        if len(chosen) > 1:
            raise InputError(
                f"{rows.table.path} has no column of relations ({some(chosen)}). Add one called "
                "relation, or name one relation for all the pairs."
            )
        return np.full(rows.table.num_rows, chosen[0], object)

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
