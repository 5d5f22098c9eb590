"""A trained model's best guesses at the missing links, and how far they can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.errors import InputError, unknown
from lpcli.graph.graph import Graph
from lpcli.models.ranker import Ranker
from lpcli.models.viewed import ViewedModel
from lpcli.prediction.accuracy import BacktestMetrics, joined_metrics
from lpcli.prediction.backtests import Backtests
from lpcli.prediction.filtered_rows import filtered_pairs
from lpcli.prediction.model_on_graph import ModelOnGraph
from lpcli.prediction.search import Audience, Scope, SearchRequest
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.task import Task


class ListPart(NamedTuple):
    """The part of a list that is for one kind of node: how it was found, and its pairs' number."""

    audience: Audience
    scope: Scope
    size: int


@dataclass(frozen=True, eq=False)
class Prediction:
    """Scored pairs and, if a search found them, how it went about that.

    Attributes:
        probabilities: NaN for a pair that no backtest speaks of.
        num_scored: How many pairs the model has scored.
        owners: In lists by node, [pairs] the place of each pair's node among those asked about.
        exhaustive: Whether no pair that was passed over could have been among the best.
    """

    pairs: Pairs
    scores: Floats
    probabilities: Floats
    num_scored: int
    owners: Ints | None = None
    exhaustive: bool = True
    parts: list[ListPart] = field(default_factory=list)


class Horizon(NamedTuple):
    """The period of a forecast.

    Attributes:
        length: In the unit of the dataset's times.
        words: The same length for people.
        start: The time of the last event, as a date or a number.
    """

    length: float
    words: str
    start: str


@dataclass(frozen=True, eq=False)
class Predictor:
    """Applies a run's model to all the links of a dataset.

    Attributes:
        dataset: The graph to predict on. It is the run's own, or another one.
        trained_on: The run's own dataset, on which the backtests run.
        task: The task that the run was trained on, under `protocol`.
        search_pairs: How many pairs a search may score, unless the user says otherwise.
        relocate: As in `ModelOnGraph`. The backtests always run in this process.
    """

    model: ViewedModel
    dataset: Dataset
    trained_on: Dataset
    task: Task
    protocol: Protocol
    search_pairs: int
    backtests: Backtests
    relocate: Callable[[Ranker], Ranker] | None = None
    _popularity_orders: dict[str, list[Ints]] = field(default_factory=dict, init=False)

    @property
    def ranker(self) -> Ranker:
        """The model's ranker on the dataset's graph."""
        return self._on_graph.ranker

    def on(self, dataset: Dataset) -> "Predictor":
        """Apply the model to another graph. Raise an InputError if it cannot score its nodes."""
        if dataset.names.ids != self.trained_on.names.ids:
            self.model.require_new_nodes()
        return replace(self, dataset=dataset)

    def score(self, pairs: Pairs) -> Prediction:
        """Score these pairs, in their order."""
        self._require_scorable(pairs)
        scores = self._on_graph.score(pairs) if len(pairs) else np.zeros(0)
        return Prediction(pairs, scores, self._probabilities(pairs, scores), len(pairs))

    def contributions(self, pairs: Pairs) -> dict[str, Floats]:
        """Split each pair's score into named parts that add up to it, if the model has such."""
        return self._on_graph.contributions(pairs) if len(pairs) else {}

    def request(
        self,
        count: int,
        per_node: bool,
        max_pairs: int | None = None,
        among: Array | None = None,
        relations: Sequence[str] = (),
    ) -> SearchRequest:
        """Make the request for a search, or raise an InputError if this run cannot search.

        Args:
            relations: Those of the run's target relations to seek. By default, all of them.
        """
        if not self.protocol.teaches_missing_links:
            is_labelled = self.protocol.negatives == "labelled"
            lesson = "whether a link is good or bad" if is_labelled else "which way a link points"
            raise InputError(
                f"this run has learned {lesson}, and so cannot search for missing links. Give the "
                "pairs to score with --pairs, or train without --negatives "
                f"{self.protocol.negatives}."
            )
        most_pairs = max_pairs or max(self.search_pairs, 10 * count)
        chosen = self.chosen_relations(relations)
        if chosen == self.chosen_relations(()):
            chosen = ()
        return SearchRequest(count, per_node, most_pairs, bool(max_pairs), among, chosen)

    def chosen_relations(self, relations: Sequence[str]) -> tuple[str, ...]:
        """Check that the named relations are targets of the run. By default, give all of them."""
        targets = self.protocol.target_relations or self.dataset.graph.relation_names
        if relations and not targets:
            raise InputError(f"the links of {self.dataset.name} have no relations to choose from.")
        for name in relations:
            if name not in targets:
                raise InputError(unknown("target relation", name, targets))
        return tuple(name for name in targets if name in relations or not relations)

    def queries(self, nodes: Ints, inward: bool, request: SearchRequest, are_named: bool) -> Ints:
        """Give [nodes, relations] the queries that nodes get lists for, with -1 for no list.

        Args:
            inward: In a directed graph, whether the links into the nodes are sought.
            are_named: Whether the user has named the nodes. If there is only one relation too,
                they get its list even where no node like them has that relation.
        """
        graph = self.dataset.graph
        relations = self.chosen_relations(request.relations)
        ask = graph.queries_about if are_named and len(relations) == 1 else graph.usual_queries
        is_target = inward | ~graph.is_source(nodes)
        if not is_target.any():
            return ask(nodes, relations, False)
        return np.where(
            is_target[:, None], ask(nodes, relations, True), ask(nodes, relations, False)
        )

    def top_links(self, request: SearchRequest) -> Prediction:
        """Find the best pairs of the whole graph."""
        on = self._on_graph
        audience = Audience(relations=request.relations)
        nodes = on.usual_queries(audience, on.linked_nodes(audience))
        scope = on.scope(audience, nodes, request)
        best = on.search(audience, scope).top_k_pairs(nodes, request.count)
        return Prediction(
            best.pairs,
            best.scores,
            self._probabilities(best.pairs, best.scores),
            best.num_scored,
            exhaustive=on.is_exhaustive(audience, scope),
            parts=[ListPart(audience, scope, len(best.pairs))],
        )

    def recommend(self, nodes: Ints, inward: bool, request: SearchRequest) -> Prediction:
        """Find the best partners of each of some distinct nodes, or typed queries, in their order.

        Args:
            inward: In a directed graph, whether the links into the nodes are sought.
        """
        self._require_scorable(nodes)
        on = self._on_graph
        pairs = [np.zeros((0, 2), np.int64)]
        owners: list[Ints] = [np.zeros(0, np.int64)]
        scores: list[Floats] = [np.zeros(0, np.float32)]
        parts = []
        num_scored = 0
        for audience, places in self._by_audience(nodes, inward, request):
            group = nodes[places]
            scope = on.scope(audience, group, request)
            best = on.search(audience, scope, request.among).top_k_per_node(group, request.count)
            pairs.append(on.as_links(audience, best.pairs))
            owners.append(places[group.searchsorted(best.pairs[:, 0])])
            scores.append(best.scores)
            parts.append(ListPart(audience, scope, len(best.pairs)))
            num_scored += best.num_scored

        order = np.argsort(np.concatenate(owners), kind="stable")
        all_pairs = np.concatenate(pairs)[order]
        all_scores = np.concatenate(scores)[order]
        return Prediction(
            all_pairs,
            all_scores,
            self._probabilities(all_pairs, all_scores),
            num_scored,
            np.concatenate(owners)[order],
            all(on.is_exhaustive(part.audience, part.scope) for part in parts),
            parts,
        )

    def backtest(self, parts: list[ListPart], request: SearchRequest) -> BacktestMetrics | None:
        """Say how a list with these parts fares. None unless each part has a backtest."""
        if request.among is not None and self.dataset is not self.trained_on:
            numbers = self._trained_numbers[request.among]
            among = np.zeros(self.trained_on.graph.num_nodes, bool)
            among[numbers[numbers >= 0]] = True
            request = replace(request, among=among)
        parts = [part for part in parts if part.size]
        results = [self.backtests.metrics(part.audience, part.scope, request) for part in parts]
        measured = [metrics for metrics in results if metrics]
        if not parts or len(measured) < len(parts):
            return None
        return joined_metrics(measured, [part.size for part in parts])

    def planned_parts(self, nodes: Ints, request: SearchRequest) -> list[ListPart]:
        """Say how a search from these nodes would go, without making it."""
        nodes = self.queries(nodes, False, request, are_named=False)
        nodes = nodes[nodes >= 0]
        return [
            ListPart(audience, self._on_graph.scope(audience, nodes[places], request), len(places))
            for audience, places in self._by_audience(nodes, False, request)
        ]

    def sources(self) -> Ints:
        """List every source that has a link and, if the model reads attributes, the newcomers."""
        graph = self.dataset.graph
        is_served = (graph.degrees > 0) | (graph.is_newcomer & self.model.reads_features)
        nodes = np.flatnonzero(is_served)
        return nodes[graph.is_source(nodes)]

    def popular_partners(self, of_target: bool, relation: str, request: SearchRequest) -> Ints:
        """List the best partners for an unknown source, or an unknown target: the most linked.

        Args:
            relation: In a typed graph, the relation whose links count.
        """
        if relation not in self._popularity_orders:
            self._popularity_orders[relation] = self._by_popularity(relation)
        order = self._popularity_orders[relation][0 if of_target else 1]
        if request.among is not None:
            order = order[request.among[order]]
        return order[: request.count]

    def is_filtered(self, pairs: Pairs) -> Array:
        """Say of each pair whether it is no link because its rows were under the least weight."""
        return self._filtered_rows.has_links(pairs)

    @cached_property
    def horizon(self) -> Horizon | None:
        """The period after the last event that is as long as the run's test. None without times."""
        if not self.trained_on.has_times:
            return None
        events = self.trained_on.graph.timeline
        clock = self.trained_on.clock
        if self.protocol.horizon:
            length = clock.length(self.protocol.horizon)
        else:
            length = float(events.times[-1] - self.task.known.timeline.times[-1])
        start = self.dataset.clock.describe_time(self.dataset.graph.timeline.times[-1])
        return Horizon(
            clock.in_unit_of(self.dataset.clock, length), clock.describe_span(length), start
        )

    def _by_audience(
        self, nodes: Ints, inward: bool, request: SearchRequest
    ) -> Iterator[tuple[Audience, Ints]]:
        """Yield each audience, linked nodes first, with its places in `nodes` in order of node."""
        graph = self.dataset.graph
        order = np.argsort(nodes)
        is_new = graph.degrees[graph.nodes_of(nodes[order])] == 0
        is_target = inward | ~graph.is_source(nodes[order])
        for newcomers in (False, True):
            for targets in (False, True):
                places = order[(is_new == newcomers) & (is_target == targets)]
                if len(places):
                    yield Audience(newcomers, targets, request.relations), places

    def _probabilities(self, pairs: Pairs, scores: Floats) -> Floats:
        """Turn scores into probabilities, by a curve that depends on the pair alone.

        Pairs of linked nodes have one curve, and those of a newcomer another. A pair of two
        newcomers has none.
        """
        probabilities = np.full(len(pairs), np.nan)
        if self.protocol.negatives == "labelled":
            calibration = self.backtests.calibration_of_signs()
            return calibration(scores) if calibration else probabilities
        if not self.protocol.teaches_missing_links:
            return probabilities
        graph = self.dataset.graph
        is_new = graph.degrees[graph.nodes_of(pairs)] == 0
        new_ends = is_new.sum(axis=1)
        has_new_target = is_new[:, 1] & graph.has_roles
        by_audience = {
            Audience(): new_ends == 0,
            Audience(newcomers=True): (new_ends == 1) & ~has_new_target,
            Audience(newcomers=True, targets=True): (new_ends == 1) & has_new_target,
        }
        for audience, chosen in by_audience.items():
            if chosen.any() and (calibration := self.backtests.calibration(audience)):
                probabilities[chosen] = calibration(scores[chosen])
        return probabilities

    @cached_property
    def _on_graph(self) -> ModelOnGraph:
        """The model on the dataset's whole graph."""
        is_labelled = self.protocol.negatives == "labelled"
        graph = self.dataset.labelled_graph if is_labelled else self.dataset.graph
        added = None
        if self.dataset is not self.trained_on:
            is_added = (graph.degrees == 0) & (self._trained_numbers < 0)
            added = is_added if is_added.any() else None
        filtered = filtered_pairs(self.dataset, graph, np.inf)
        return ModelOnGraph(self.model, graph, self.task.train, filtered, added, self.relocate)

    @cached_property
    def _filtered_rows(self) -> Graph:
        """The graph of the pairs whose rows were all under the least weight."""
        graph = self.dataset.graph
        filtered = self.dataset.own.filtered
        return graph.on_same_nodes(graph.links[:0] if filtered is None else filtered)

    @cached_property
    def _trained_numbers(self) -> Ints:
        """[nodes] each node's number in the graph that the run was trained on, or -1."""
        names = self.dataset.names
        sides = (0, 1) if self.dataset.graph.bipartite else (0,)
        return np.concatenate(
            [self.trained_on.names.numbers(names.of_side(side), side) for side in sides]
        )

    def _by_popularity(self, relation: str) -> list[Ints]:
        """List the linked sources and the linked targets, each with the most popular first.

        In a forecast, that is by their events of the latest period, and only then by their links.
        """
        graph = self.dataset.graph.merged([relation])
        latest = graph.links[:0]
        if self.horizon:
            events = graph.timeline
            start = self.dataset.graph.timeline.times[-1] - self.horizon.length
            latest = events.pairs[events.times > start]
        orders: list[Ints] = []
        for end, side in enumerate((graph.sources, graph.targets)):
            degrees = graph.in_degrees if end else graph.out_degrees
            ends = latest[:, end] if graph.has_roles else latest.ravel()
            recent = np.bincount(ends, minlength=graph.num_nodes)
            nodes = side.start + np.flatnonzero(degrees[side.start : side.stop])
            orders.append(nodes[np.lexsort([-degrees[nodes], -recent[nodes]])])
        return orders

    def _require_scorable(self, nodes: Ints) -> None:
        """Raise an InputError if some of the nodes are newcomers, and the model serves none."""
        graph = self.dataset.graph
        if graph.is_newcomer[graph.nodes_of(nodes)].any():
            self.model.require_new_nodes()
