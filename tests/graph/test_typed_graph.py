"""A typed graph's numbering and views, against plain sets of triples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lpcli.errors import InputError
from lpcli.graph.copies import copied_relations, copy_groups, describe_copies
from lpcli.graph.graph import Graph
from lpcli.graph.relations import Relations
from lpcli.graph.typed_graph import TypedGraph
from tests.typed_graphs import as_pairs, random_triples, triple_set, typed_graph, with_inverses

seeds = st.integers(0, 10**6)


@given(seeds)
def test_a_link_is_found_from_either_end_and_self_loops_are_links(seed):
    triples = random_triples(seed)
    graph = typed_graph(triples)
    assert triple_set(graph) == set(triples)
    everything = [(h, r, t) for h in range(14) for r in range(6) for t in range(14)]
    found = graph.has_links(as_pairs(graph, everything))
    assert {triple for triple, is_link in zip(everything, found, strict=True) if is_link} == (
        with_inverses(triples)
    )
    assert np.array_equal(graph.turned(graph.turned(graph.links)), graph.links)


@given(seeds)
def test_each_query_has_its_answers_in_its_row(seed):
    triples = random_triples(seed)
    graph = typed_graph(triples)
    queries, answers = graph.outgoing.pairs(np.arange(graph.num_queries)).T
    rows = zip(graph.nodes_of(queries), graph.relations_of(queries), answers, strict=True)
    assert set(rows) == with_inverses(triples)


@given(seeds)
def test_merging_keeps_the_named_relations_without_their_loops(seed):
    triples = random_triples(seed)
    graph = typed_graph(triples)
    for names, kept in (((), {0, 1, 2}), (("r0", "r2"), {0, 2})):
        expected = {(h, t) for h, r, t in triples if r in kept and h != t}
        assert set(map(tuple, graph.merged(names).links.tolist())) == expected
    assert set(map(frozenset, graph.view().links.tolist())) == {
        frozenset((h, t)) for h, _, t in triples if h != t
    }


@given(seeds)
def test_inducing_and_hiding_nodes_keep_the_relations(seed):
    triples = random_triples(seed)
    graph = typed_graph(triples)
    among_even = [(h, r, t) for h, r, t in triples if h % 2 == t % 2 == 0]
    assert triple_set(graph.without_nodes(np.arange(14) % 2 == 1)) == set(among_even)
    halved = {(h // 2, r, t // 2) for h, r, t in among_even}
    assert triple_set(graph.induced(np.arange(0, 14, 2))) == halved


def test_symmetric_inverse_and_repeated_relations_are_found():
    pairs = [(h, t) for h, _, t in random_triples(0, nodes=40, count=200) if h < t]
    married, parents, likes = pairs[:25], pairs[25:50], pairs[50:]
    triples = [(h, 0, t) for h, t in married] + [(t, 0, h) for h, t in married]
    triples += [(h, 1, t) for h, t in parents] + [(t, 2, h) for h, t in parents]
    triples += [(h, 3, t) for h, t in likes] + [(h, 4, t) for h, t in likes]
    triples += [(t, 5, h) for h, t in likes[:10]]  # implied by r3, but no copy of it
    graph = typed_graph(triples, nodes=40, relations=6)
    copies = copied_relations(graph)
    assert describe_copies(graph, copies) == [
        "r0 is symmetric",
        "r2 is the inverse of r1",
        "r4 repeats r3",
    ]
    sizes = np.bincount(copy_groups(graph, copies))
    assert sorted(sizes) == [1] * 10 + [2] * (len(graph.links) // 2 - 5)


@pytest.mark.parametrize(("nodes", "relations"), [(10, 2001), (100_000, 501)])
def test_too_many_relations_are_refused(nodes, relations):
    with pytest.raises(InputError, match="limit"):
        TypedGraph.on_nodes_of(
            Graph.empty(nodes), Relations.unrestricted(map(str, range(relations)))
        )
