"""Typed graphs for the tests: random ones as sets of triples, and small ones with a story."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lpcli.graph.graph import Graph
from lpcli.graph.relations import Relations
from lpcli.graph.typed_graph import TypedGraph


def random_triples(seed, nodes=14, relations=3, count=70):
    """Distinct (source, relation, target) numbers, of which some are self-loops."""
    drawn = np.random.RandomState(seed).randint([nodes, relations, nodes], size=(count, 3))
    return sorted(set(map(tuple, drawn.tolist())))


def typed_graph(triples, nodes=14, relations=3, loops=True):
    names = [f"r{number}" for number in range(relations)]
    kinds = replace(Relations.unrestricted(names), loops=np.full(relations, loops))
    empty = TypedGraph.on_nodes_of(Graph.empty(nodes), kinds)
    return empty.on_same_nodes(as_pairs(empty, triples))


def as_pairs(graph, triples):
    sources, relations, targets = np.array(triples, np.int64).reshape(-1, 3).T
    return np.column_stack([graph.queries(sources, relations), targets])


def triple_set(graph, pairs=None):
    return set(map(tuple, graph.triples(graph.links if pairs is None else pairs).tolist()))


def with_inverses(triples, relations=3):
    return set(triples) | {(t, relations + r, h) for h, r, t in triples}


def named_triples(dataset, pairs=None):
    ids, names = dataset.names.ids, dataset.graph.relation_names
    return {(ids[h], names[r], ids[t]) for h, r, t in triple_set(dataset.graph, pairs)}


def towns(people=150, seed=0):
    """People work at firms that are in towns, and most live where their firm is.

    The first ten people's homes are not listed. Return the triples, and those ten homes.
    """
    random = np.random.RandomState(seed)
    town_of_firm = random.randint(8, size=30)
    rows = [(f"firm{firm}", "is_in", f"town{town}") for firm, town in enumerate(town_of_firm)]
    homes = {}
    for person, firm in enumerate(random.randint(30, size=people)):
        name = f"person{person}"
        rows.append((name, "works_at", f"firm{firm}"))
        rows.append((name, "likes", f"town{random.randint(8)}"))
        town = town_of_firm[firm] if person < 10 or random.rand() < 0.9 else random.randint(8)
        if person < 10:
            homes[name] = f"town{town}"
        else:
            rows.append((name, "lives_in", f"town{town}"))
    return pd.DataFrame(rows, columns=["head", "relation", "tail"]), homes


def shop(users=80, items=40, seed=0):
    """Each user views eight items, and buys those of them whose number is a multiple of three."""
    random = np.random.RandomState(seed)
    rows = []
    for user in range(users):
        start = random.randint(1000)
        for item in random.permutation(items)[:8]:
            when = start + random.randint(1000)
            rows.append((f"u{user}", f"i{item}", "view", when))
            if item % 3 == 0 and random.rand() < 0.8:
                rows.append((f"u{user}", f"i{item}", "buy", when + random.randint(1, 400)))
    return pd.DataFrame(rows, columns=["user", "item", "event", "time"])
