"""What `stack` learns about a typed task before it grows any tree."""

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, distinct
from lpcli.features.retrieval import CandidateLists, Retrieval
from lpcli.features.typed_retriever import USUAL_WEIGHTS
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.kernels.evidence import RETRIEVAL_CHANNELS
from lpcli.models.base import Validate
from lpcli.models.boosted.loss import Loss
from lpcli.models.boosted.rules import fit_slopes
from lpcli.models.ranker import Ranker
from lpcli.tasks.resplits import TrainingQueries

_QUERIES_FOR_RETRIEVAL = 2000
_FEWEST_QUERIES = 50  # with fewer, the usual weights are better than learned ones
_FITTING_STEPS = 40


def avoids_linked_pairs(train: Graph, validate: Validate) -> bool:
    """Say whether the held-out links avoid the pairs of nodes that have another link.

    FB15k-237 was made so, and its training links give no sign of that. Here validation tells: it
    rates a ranking with the linked nodes first no better than one in which all nodes tie.
    """
    simple = train.view()

    def is_linked(pairs: Pairs) -> Floats:
        return 1.0 * simple.has_links(train.nodes_of(pairs))

    def linked_nodes(queries: Ints) -> Csr:
        return simple.outgoing.take_rows(train.nodes_of(queries))

    width = int(simple.degrees.max()) + 1
    linked_first = Ranker.with_rows(is_linked, linked_nodes, width)
    all_tied = Ranker.with_rows(
        lambda pairs: np.zeros(len(pairs)), lambda queries: Csr.empty(len(queries)), 1
    )
    return validate(linked_first) < validate(all_tied)


def learn_retrieval(retrieval: Retrieval, queries: TrainingQueries, list_length: int) -> Floats:
    """Fit the weights by which retrieval orders its candidates, to a sample of training queries.

    They are those of a softmax in which each positive competes with the candidates that the usual
    weights retrieve.
    """
    with_positive = np.unique(queries.positives[:, 0])
    if len(with_positive) < _FEWEST_QUERIES:
        return USUAL_WEIGHTS
    chosen = with_positive[:: len(with_positive) // _QUERIES_FOR_RETRIEVAL + 1]
    num_nodes = queries.graph.num_nodes
    keys = distinct(queries.positives[:, 0] * num_nodes + queries.positives[:, 1])
    indptr = keys.searchsorted(np.arange(len(queries.nodes) + 1) * num_nodes)
    positives = Csr.from_indices(indptr, keys % num_nodes).take_rows(chosen)

    def examples(lists: CandidateLists) -> tuple[Floats, Array, Ints]:
        """Give a block's channels, labels and lists' sizes, with each positive there once."""
        is_positive = np.isin(lists.rows.pairs(chosen[lists.positions]) @ [num_nodes, 1], keys)
        kept = lists.is_given | ~is_positive
        roots = np.sqrt([lists.columns[name][kept] for name in RETRIEVAL_CHANNELS])
        return roots, is_positive[kept], lists.rows.keep_entries(kept).sizes

    cutoffs = None if queries.cutoffs is None else queries.cutoffs[chosen]
    blocks = retrieval.map_blocks(examples, queries.nodes[chosen], cutoffs, list_length, positives)
    roots, labels, sizes = (np.concatenate(each, axis=-1) for each in zip(*blocks, strict=True))
    starts = np.append(0, np.cumsum(sizes))
    loss = Loss(labels, np.zeros(len(labels)), np.ones(len(labels)), starts)
    return fit_slopes(roots, loss, None, _FITTING_STEPS).slopes.astype(np.float32)
