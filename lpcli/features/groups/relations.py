"""The features of a typed query's candidates, beside the paths and tokens that retrieval gives."""

import numpy as np

from lpcli.arrays import Floats, Ints, equal_runs
from lpcli.features.group import Columns, FeatureGroup, PairBlock
from lpcli.features.inputs import FeatureInputs
from lpcli.features.roles import recent_activity
from lpcli.graph.graph import Graph
from lpcli.graph.typed_graph import TypedGraph

_HALF_LIVES = (0.01, 0.05, 0.3)  # as shares of the events


class TypedGroup(FeatureGroup):
    """The base of the groups for typed graphs, whose pairs are a query and a candidate."""

    def __init__(self, inputs: FeatureInputs) -> None:
        """Keep the typed graph."""
        super().__init__(inputs)
        assert isinstance(inputs.graph, TypedGraph)
        self.graph = inputs.graph


class RoleCounts(TypedGroup):
    """Says how often each end plays its role in the relation, and how well its other roles fit."""

    def columns(self, block: PairBlock) -> Columns:
        """Give for each end its `Role`, and the share of its links that are in that role."""
        assert self.inputs.roles is not None
        graph = self.graph
        relations = graph.relations_of(block.pairs[:, 0])
        roles_by_end = relations, graph.relations.inverse(relations)
        columns: Columns = {}
        for end, nodes, roles in zip(block.end_names, block.ends.T, roles_by_end, strict=True):
            values = np.zeros((3, len(nodes)), np.float32)
            for run in equal_runs(roles) if len(nodes) else []:
                role = self.inputs.roles.of_relation(int(roles[run.start]))
                values[:, run] = [column[nodes[run]] for column in role]
            counts, chances, log_excess = values
            columns[f"role_count_{end}"] = counts
            columns[f"role_chance_{end}"] = chances
            columns[f"role_excess_{end}"] = log_excess
            columns[f"role_shortfall_{end}"] = (-log_excess).clip(0)
            columns[f"role_focus_{end}"] = counts / self.inputs.degrees[nodes].clip(1)
        return columns


class RelationStatistics(TypedGroup):
    """Describes the query's relation by its counts, from which trees can tell its kind."""

    prefixes = ("relation_",)

    def __init__(self, inputs: FeatureInputs) -> None:
        """Count for each relation and inverse its links, its nodes, and how they are spread."""
        super().__init__(inputs)
        graph = self.graph
        counts = graph.counts_by_relation
        links = counts.sum(axis=0).clip(1)
        inverses = graph.relations.inverse(np.arange(len(links)))
        per_node = links / counts.astype(bool).sum(axis=0).clip(1)
        only_links = (counts == 1).sum(axis=0) / links
        sources, relations, targets = graph.triples(graph.links).T
        reverses = graph.reverses(graph.links)
        self._statistics = {
            "relation_share": links / len(graph.links),
            "relation_answers_per_node": per_node,
            "relation_nodes_per_answer": per_node[inverses],
            "relation_only_answers": only_links,
            "relation_new_answers": only_links[inverses],
            "relation_symmetry": self._count(relations[graph.has_links(reverses)]) / links,
            "relation_loops": self._count(relations[sources == targets]) / links,
        }

    def columns(self, block: PairBlock) -> Columns:
        """Look up each statistic of each pair's relation."""
        relations = self.graph.relations_of(block.pairs[:, 0])
        return {name: values[relations] for name, values in self._statistics.items()}

    def _count(self, relations: Ints) -> Ints:
        """Count some links' relations, and give each inverse its relation's count."""
        return np.tile(np.bincount(relations, minlength=len(self.graph.relations)), 2)


class TypedRecency(TypedGroup):
    """Says how lately each end played its role, and how lately the two were linked.

    An age is the share of the graph's events that have come since, so it does not drift with time.
    """

    prefixes = ("recent_", "age_", "events_")

    def __init__(self, inputs: FeatureInputs) -> None:
        """Compute every query's recent activity, and the age of every link."""
        super().__init__(inputs)
        self._activities = [recent_activity(self.graph, each) for each in _HALF_LIVES]
        self._untyped = self.graph.view(time=True)
        self._link_ages = _ages_of_links(self.graph)
        self._pair_ages = _ages_of_links(self._untyped)
        self._link_events = np.append(np.bincount(self.graph.event_links), 0)
        self._pair_events = np.append(np.bincount(self._untyped.event_links), 0)
        self._node_ages = np.ones(self.graph.num_nodes)
        ends = self.graph.nodes_of(self.graph.links).ravel()
        np.minimum.at(self._node_ages, ends, np.repeat(self._link_ages[:-1], 2))

    @classmethod
    def applies_to(cls, inputs: FeatureInputs) -> bool:
        """Say whether the links have times, without which the group is left out."""
        return inputs.graph.events is not None

    def columns(self, block: PairBlock) -> Columns:
        """Give the ages and counts of the pair's events, and each end's recent activity."""
        links = self.graph.positions(block.pairs)
        node_pairs = self._untyped.positions(block.ends)
        columns: Columns = {
            "age_of_link": self._link_ages[links],
            "age_of_pair": self._pair_ages[node_pairs],
            "events_of_link": self._link_events[links],
            "events_of_pair": self._pair_events[node_pairs],
        }
        queries_by_end = block.pairs[:, 0], self.graph.turned(block.pairs)[:, 0]
        for end, queries in zip(block.end_names, queries_by_end, strict=True):
            columns[f"age_of_{end}"] = self._node_ages[self.graph.nodes_of(queries)]
            for rate, activity in enumerate(self._activities):
                columns[f"recent_{end}_{rate}"] = activity[queries]
        return columns


def _ages_of_links(graph: Graph) -> Floats:
    """Give the age of each link's latest event, and then NaN for a pair that is no link."""
    events = graph.timeline
    later = len(events) - events.times.searchsorted(events.times, "right")
    ages = np.ones(len(graph.links))
    np.minimum.at(ages, graph.event_links, later / max(len(events), 1))
    return np.append(ages, np.nan)
