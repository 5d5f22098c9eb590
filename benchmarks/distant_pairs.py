"""Scoring by SIEG with its shortcuts, beside scoring every whole subgraph.

The shortcuts compute each node's piece once and, on a CPU, one row for each set of twin leaves.

Some sources are each scored against random nodes of a graph of citation2's shape, with citation2's
preset, or against all nodes of a named graph. The weights are untrained, and the time includes
the filling of the cache.

citation2's whole test would take hours, so the lists are a sample of it. Their nodes come from a
random part of the graph, which is so small that a node recurs as often as in the whole test.
"""

import argparse
from functools import partial

import numpy as np

import lpcli
from benchmarks.synthetic import SHAPES, draw_links
from benchmarks.timing import add_data_option, seconds
from lpcli.arrays import chunks
from lpcli.execution.hardware import claim_hardware
from lpcli.graph.graph import Graph
from lpcli.models.base import Context
from lpcli.models.registry import MODELS
from lpcli.models.subgraph.frame import SubgraphModel

LISTS = 600
NEGATIVES = 1000
LISTS_PER_NODE = 86_596 / 2_927_963  # as in citation2's test, so that a node recurs 30 times
SOURCES_OF_A_FULL_RANKING = 20
PAIRS_PER_CALL = 2**16
PAIRS_OF_WHOLE_SUBGRAPHS = 30_000


def citation_lists(scale, random):
    """Make a graph of citation2's shape, and some lists of random pairs like those of its test."""
    shape = SHAPES["citation2"]
    num_nodes = round(scale * shape.nodes)
    links = draw_links(shape, num_nodes, round(scale * shape.links), random)
    features = random.standard_normal((num_nodes, 128), np.float32)
    sources = random.integers(num_nodes, size=LISTS).repeat(NEGATIVES)
    part = random.choice(num_nodes, round(LISTS / LISTS_PER_NODE), replace=False)
    pairs = np.column_stack([sources, random.choice(part, len(sources))])
    return Graph.from_rows(num_nodes, links, features), pairs


def full_ranking(graph, random):
    """Pair some random sources with every node."""
    sources = random.choice(graph.num_nodes, SOURCES_OF_A_FULL_RANKING, replace=False)
    return np.stack(np.meshgrid(sources, np.arange(graph.num_nodes)), axis=2).reshape(-1, 2)


def pairs_per_second(scorer, pairs):
    return len(pairs) / sum(
        seconds(partial(scorer, each)) for each in chunks(pairs, PAIRS_PER_CALL)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["citation2", "cora", "pubmed"])
    parser.add_argument("--scale", type=float, default=1.0, help="of citation2's size")
    parser.add_argument("--device", default="cpu")
    add_data_option(parser)
    arguments = parser.parse_args()
    hardware = claim_hardware(arguments.device, None)
    sieg = MODELS["sieg"]

    for name in arguments.graphs:
        random = np.random.default_rng(0)
        if name == "citation2":
            graph, pairs = citation_lists(arguments.scale, random)
            settings = sieg.resolve("ogbl-citation2", {})
        else:
            graph = lpcli.load(name, data_dir=arguments.data_dir).dataset.graph
            pairs = full_ranking(graph, random)
            settings = sieg.resolve(name, {})
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        context = Context(device=hardware.device, threads=hardware.threads)
        model = sieg.build(settings, graph, context)
        model.network.eval()
        model.scorer(graph)(pairs[:20_000])  # loads the kernels

        sample = random.permutation(pairs)[:PAIRS_OF_WHOLE_SUBGRAPHS]
        whole = pairs_per_second(SubgraphModel.scorer(model, graph), sample)
        shortened = pairs_per_second(model.scorer(graph), pairs)
        print(
            f"{name}: {whole:,.0f} pairs/s as whole subgraphs, {shortened:,.0f} with shortcuts, "
            f"{shortened / whole:.1f} times"
        )


if __name__ == "__main__":
    main()
