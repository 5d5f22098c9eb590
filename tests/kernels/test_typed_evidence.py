"""The paths, rules and tokens of a typed graph, against brute force on sets of triples."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from lpcli.features.path_rules import PathRules
from lpcli.features.typed_retriever import TypedRetriever
from lpcli.graph.csr import Csr
from lpcli.kernels.path_evidence import best_paths
from lpcli.kernels.relation_paths import LONGEST_PATH, empty_paths
from lpcli.tasks.candidates import Candidates
from tests.typed_graphs import random_triples, typed_graph, with_inverses

NODES = 40


def forest_with_parallel_links(seed):
    """Its pairs form a tree, so that two nodes have one path of nodes, but several of relations."""
    random = np.random.RandomState(seed)
    triples = set()
    for node in range(1, NODES):
        ends = node, random.randint(max(node - 6, 0), node)
        for _ in range(random.randint(1, 3)):
            source, target = random.permutation(ends).tolist()
            triples.add((source, random.randint(3), target))
    return sorted(triples)


def pairs_by_path_type(triples, longest):
    steps = defaultdict(list)
    for h, r, t in with_inverses(triples):
        steps[h].append((r, t))
    pairs = defaultdict(set)
    paths = [((node,), ()) for node in steps]
    for _ in range(longest):
        paths = [
            ((*nodes, t), (*relations, r))
            for nodes, relations in paths
            for r, t in steps[nodes[-1]]
            if t not in nodes
        ]
        for nodes, relations in paths:
            pairs[relations].add((nodes[0], nodes[-1]))
    return pairs


def confidences(triples, relation, longest):
    """Give each pair the confidence of each rule that reaches it, with the rule's length."""
    links = {(h, t) for h, r, t in with_inverses(triples) if r == relation}
    heads = {h for h, _ in links}
    found = defaultdict(list)
    for path_type, pairs in pairs_by_path_type(triples, longest).items():
        support = len(pairs & links)
        if support >= 2 and path_type != (relation,):
            reached = sum(h in heads for h, _ in pairs)
            for pair in pairs:
                found[pair].append((support / (reached + 4), len(path_type)))
    return found


def described(graph, relation):
    """Give the retriever's columns of every pair of nodes, each as [nodes, nodes]."""
    size = graph.num_nodes
    retriever = TypedRetriever(graph, None, Candidates.from_graph(graph), threads=1)
    everyone = Csr.from_dense(np.zeros((size, size)), range(size))
    found = retriever(graph.queries(np.arange(size), relation), 0, everyone)
    return {name: values.reshape(size, size) for name, values in found.columns.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("relation", [0, 4])
def test_path_confidences_of_one_and_two_links(seed, relation):
    triples = [(h, r, t) for h, r, t in random_triples(seed, NODES, count=500) if h != t]
    columns = described(typed_graph(triples, NODES), relation)
    rules = confidences(triples, relation, longest=2)
    for length in (1, 2):
        expected = np.zeros((NODES, NODES))
        for pair, found in rules.items():
            expected[pair] = max((value for value, size in found if size == length), default=0)
        assert expected.any()
        np.testing.assert_allclose(columns[f"path_best_{length}"], expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_no_link_supports_a_path_that_uses_it(seed):
    """In a tree only a parallel link joins a link's ends, so no longer path may have a rule."""
    triples = forest_with_parallel_links(seed)
    columns = described(typed_graph(triples, NODES), 1)
    assert not any(columns[f"path_best_{length}"].any() for length in (2, 3, "longer"))
    expected = np.zeros((NODES, NODES))
    for pair, found in confidences(triples, 1, LONGEST_PATH).items():
        expected[pair] = sum(value for value, _ in found)
    np.testing.assert_allclose(columns["path_sum"], expected, rtol=1e-5)


def test_a_sparse_graph_gets_long_paths_and_their_record():
    """Each of five chains has five links, and the first three are closed by a link of r1."""
    chains = [
        (6 * chain + step, 0, 6 * chain + step + 1) for chain in range(5) for step in range(5)
    ]
    graph = typed_graph(chains + [(6 * chain, 1, 6 * chain + 5) for chain in range(3)], 30)
    rules = PathRules.of_graph(graph)
    asked = np.array([[24, 1, 29], [24, 1, 3]])
    nodes, relations, records = best_paths(
        rules.links, rules.table, asked, empty_paths(rules.links), 1
    )
    assert nodes[:, 0].tolist() == [[24, 25, 26, 27, 28, 29, -1], [-1] * 7]
    assert relations[0, 0].tolist() == [0, 0, 0, 0, 0, -1]
    assert records[0, 0, 1:].tolist() == [3, 5]


@pytest.mark.parametrize("seed", range(3))
def test_tokens_forward_and_back(seed):
    triples = random_triples(seed, NODES, count=400)
    columns = described(typed_graph(triples, NODES), 0)
    tokens, holders = defaultdict(set), defaultdict(set)
    for h, r, t in with_inverses(triples):
        tokens[h].add((r, t))
        holders[r, t].add(h)

    def answers(node):
        return {t for r, t in tokens[node] if r == 0}

    forward, back = np.zeros((2, NODES, NODES))
    for node in range(NODES):
        for token in tokens[node]:
            voters = [other for other in holders[token] - {node} if answers(other)]
            for partner, votes in Counter(t for other in voters for t in answers(other)).items():
                forward[node, partner] = max(forward[node, partner], votes / (len(voters) + 3))
        for partner in range(NODES):
            for token in tokens[partner] - {(3, node)}:
                precision = len(holders[token] & answers(node)) / (len(holders[token]) + 3)
                back[node, partner] = max(back[node, partner], precision)
    np.testing.assert_allclose(columns["token_best"], forward, rtol=1e-5)
    np.testing.assert_allclose(columns["back_best"], back, rtol=1e-5)


def test_the_rate_of_conversion_is_that_of_the_partners_own_links():
    """Of the ten nodes that have r0 to node 0, six have r1 too. To node 1, one of ten has."""
    triples = [(user, 0, item) for user in range(2, 12) for item in (0, 1)]
    triples += [(user, 1, 0) for user in range(2, 8)] + [(2, 1, 1)]
    columns = described(typed_graph(triples), 1)
    overall = 7 / (12 + 4)
    expected = [(6 + 6 * overall) / 16, (1 + 6 * overall) / 16]
    assert columns["direct_rate"][11, :2] == pytest.approx(expected)


def test_a_row_has_only_candidates_and_its_columns_do_not_depend_on_what_is_given():
    graph = typed_graph(random_triples(0, NODES, count=400), NODES, loops=False)
    candidates = Candidates.from_graph(graph)
    retriever = TypedRetriever(graph, None, candidates, threads=1)
    queries = graph.queries(np.arange(NODES), 2)
    found = retriever(queries, 10, Csr.empty(NODES))
    assert found.rows.sizes.min() >= 10
    assert candidates.contains(found.rows.pairs(queries)).all()
    nodes, partners = found.rows.pairs(np.arange(NODES)).T
    for name, values in described(graph, 2).items():
        np.testing.assert_allclose(found.columns[name], values[nodes, partners], atol=1e-5)


def test_a_hub_costs_no_more_than_its_sample():
    """Every node has the token (r0, hub), so without a bound each query would ask all of them."""
    size = 30_000
    triples = [(node, 0, 0) for node in range(1, size)] + [
        (node, 1, node + 1) for node in range(size - 1)
    ]
    graph = typed_graph(triples, size)
    columns = TypedRetriever(graph, None, Candidates.from_graph(graph), threads=1)(
        graph.queries(np.array([5]), 1), size, Csr.empty(1)
    ).columns
    assert 0 < len(columns["path_best"]) < 2000
