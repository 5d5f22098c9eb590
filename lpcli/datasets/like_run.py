"""Reading another graph as a run's own graph was read, so that the run's model fits it."""

from dataclasses import replace
from typing import Any

import numpy as np

from lpcli.arrays import Pairs
from lpcli.datasets.catalog import Source
from lpcli.datasets.user_files import InMemory, OwnFiles
from lpcli.errors import InputError
from lpcli.graph.events import Events
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol, ProtocolChoices
from lpcli.wording import some


def reading_options_like(trained_on: Dataset, protocol: Protocol) -> dict[str, Any]:
    """Give the reading options that make a user's graph of the same kind as a run's own."""
    options = dict(trained_on.own.reading)
    if protocol.directed:
        options.setdefault("directed", None if protocol.typed else True)
    if protocol.bipartite:
        options["bipartite"] = True
    if not protocol.events or protocol.random_rows:
        options["time"] = False
    options.setdefault("relation", "relation" if protocol.typed else False)
    return options


def choices_like(protocol: Protocol) -> ProtocolChoices:
    """Give those choices of a run's protocol that change how a user's graph is read."""
    return ProtocolChoices(
        repeats=protocol.random_rows or None,
        negatives="labelled" if protocol.negatives == "labelled" else None,
    )


def read_with_encoding_of(trained_on: Dataset, source: Source) -> Dataset | None:
    """Read a user's graph, and turn its attributes into features as a run's own were turned.

    Returns:
        None for a source whose features need no encoding, such as a registered dataset.
    """
    encoding = trained_on.own.encoding or None
    if encoding is None and trained_on.graph.features is None:
        encoding = {}  # which encodes no attribute, where None would fit a new encoding
    origin = source.origin
    if isinstance(origin, OwnFiles):
        dataset = origin.read(source.name, replace(origin.node_files, encoding=encoding))
        return replace(dataset, files=(origin.path, *origin.node_files.paths))
    if isinstance(origin, InMemory) and origin.read_again:
        return origin.read_again(encoding)
    return None


def require_same_kind(other: Dataset, trained_on: Dataset) -> None:
    """Raise an InputError if a graph differs from a run's in direction, sides, weights or types.

    It must also have times if the run's graph has them.
    """
    graph = other.graph
    trained = trained_on.graph
    differences = {
        "--relation": bool(graph.relation_names) != bool(trained.relation_names),
        "--directed": graph.directed != trained.directed,
        "--bipartite": graph.bipartite != trained.bipartite,
        "--weight": (graph.weights is None) != (trained.weights is None),
        "--time": graph.events is None and trained.events is not None,
    }
    if trained_on.own.order_is_random:
        differences["--repeats"] = differences.pop("--time")
    for option, differs in differences.items():
        if differs:
            raise InputError(
                f"{other.name} is another kind of graph than {trained_on.name}, on which the run "
                f"was trained. Give {option} in the same way as in training."
            )


def with_relations_of(trained_on: Dataset, other: Dataset) -> Dataset:
    """Number another graph's relations as a run's own are. It may lack some, but have no others."""
    graph = other.graph
    names = trained_on.graph.relation_names
    if not isinstance(graph, TypedGraph) or graph.relation_names == names:
        return other
    strangers = [name for name in graph.relation_names if name not in names]
    if strangers:
        raise InputError(
            f"{other.name} has relations that the run's {trained_on.name} lacks: "
            f"{some(strangers)}. Leave out their rows, or train on this graph."
        )
    numbers = np.array([names.index(name) for name in graph.relation_names])
    loops = np.zeros(len(names), bool)
    loops[numbers] = graph.relations.loops
    has_types = graph.relations.has_node_types
    joins = np.full((2 * len(names), len(graph.relations.type_names)), not has_types)
    joins[np.concatenate([numbers, len(names) + numbers])] = graph.relations.joins

    def renumbered(pairs: Pairs) -> Pairs:
        """Give pairs the run's numbers for their relations. Both lists of names are sorted."""
        sources, relations, targets = graph.triples(pairs).T
        return np.column_stack([graph.queries(sources, numbers[relations]), targets])

    def renumbered_events(events: Events | None) -> Events | None:
        """Do the same for the pairs of events, if there are any."""
        return None if events is None else replace(events, pairs=renumbered(events.pairs))

    own = other.own
    return replace(
        other,
        graph=replace(
            graph,
            relations=replace(graph.relations, names=names, loops=loops, joins=joins),
            links=renumbered(graph.links),
            events=renumbered_events(graph.events),
        ),
        own=replace(
            own,
            filtered=None if own.filtered is None else renumbered(own.filtered),
            filtered_events=renumbered_events(own.filtered_events),
        ),
        given=(),
        folder=None,
    )
