"""Putting the queries of a typed graph to a model that sees its links without their types."""

from dataclasses import replace

import numpy as np

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.models.ranker import Ranker

# Such a model's graph has no self-loops, though most heuristics rate a node highly with itself.
_SCORE_OF_A_LOOP = -1e30


def for_typed_queries(ranker: Ranker, graph: Graph, reads_direction: bool) -> Ranker:
    """Make a ranker of nodes answer queries, with the same scores under every relation."""

    def score(pairs: Pairs, cutoffs: Ints | None) -> Floats:
        """Score each pair by its source and its target."""
        ends = np.asarray(graph.nodes_of(graph.oriented(pairs)), np.int64)
        scores = np.asarray(ranker.score(ends, cutoffs))
        if scores.shape != (len(pairs),):
            return scores  # for the evaluator to refuse
        return np.where(ends[:, 0] == ends[:, 1], _SCORE_OF_A_LOOP, scores)

    def rows(queries: Ints, cutoffs: Ints | None) -> Csr:
        """Give the model's own rows or, as those are of links out of a node, score all links in."""
        assert ranker.rows is not None
        nodes = graph.nodes_of(queries)
        if reads_direction and not graph.is_source(queries[0]):
            found = Csr.from_dense(np.zeros((len(queries), graph.num_nodes)), graph.sources)
            each_cutoff = None if cutoffs is None else np.repeat(cutoffs, found.sizes)
            found = found._replace(weights=score(found.pairs(queries), each_cutoff))
        else:
            found = ranker.rows(nodes, cutoffs)
        return found.keep_entries(found.indices != np.repeat(nodes, found.sizes))

    width = graph.num_nodes if reads_direction else ranker.width
    return replace(ranker, score=score, rows=rows if ranker.rows else None, width=width)
