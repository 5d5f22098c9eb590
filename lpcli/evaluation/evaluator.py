"""The only place where a model meets held-out pairs."""

import time
from dataclasses import dataclass, replace

import numpy as np

from lpcli.arrays import Array, Floats, Ints, chunks
from lpcli.data.graph import Graph, canonical
from lpcli.data.task import Queries
from lpcli.errors import RunError
from lpcli.evaluation.metrics import (
    Metrics,
    PerLink,
    against_own,
    against_shared,
    mean_metrics,
)
from lpcli.models.base import Progress, Scorer

_PAIRS_PER_CALL = 2**17


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Scored pairs. Where links have negatives of their own, only each link's first is kept."""

    pairs: Ints
    is_link: Array  # [pairs] bool
    scores: Floats
    own_counts: Ints | None = None  # [3, links] own negatives above, not below, and in all
    # For reports, which never load a graph. Both are of the model's input graph.
    smaller_degrees: Ints | None = None  # [pairs]
    common_neighbours: Ints | None = None  # [pairs]
    pairs_per_s: float = 0.0

    @property
    def per_link(self) -> PerLink:
        if self.own_counts is None:
            return against_shared(self.scores[self.is_link], self.scores[~self.is_link])
        above, not_below, rivals = self.own_counts
        return against_own(above, not_below, int(rivals[0]))

    @property
    def metrics(self) -> Metrics:
        return mean_metrics(self.per_link)

    def described(self, graph: Graph) -> "Evaluation":
        """Add each pair's degree and common neighbours in the model's input graph."""
        from lpcli.kernels.neighbours import common_neighbour_sums  # reports never import numba

        pairs, ones = canonical(self.pairs), np.ones(graph.num_nodes)
        return replace(
            self,
            smaller_degrees=graph.degrees[pairs].min(axis=1).astype(np.int32),
            common_neighbours=common_neighbour_sums(*graph.adjacency, pairs, ones).astype(np.int32),
        )


def evaluate(scorer: Scorer, queries: Queries, progress: Progress | None = None) -> Evaluation:
    """Score the links and their negatives, shuffled together.

    Scored apart, the rounding of two separate calls can give a constant model a perfect AUC.
    """
    started = time.perf_counter()
    rank = _against_shared if queries.shared else _against_own
    evaluation = rank(scorer, queries, progress)
    pairs = len(queries.positives) + queries.negatives.size // 2
    return replace(evaluation, pairs_per_s=pairs / (time.perf_counter() - started))


def score_pairs(scorer: Scorer, pairs: Ints, progress: Progress | None = None) -> Floats:
    """Score `pairs` in batches, and raise a RunError unless each gets one finite score."""
    batches = chunks(pairs, _PAIRS_PER_CALL)
    parts = []
    for done, batch in enumerate(batches):
        if progress:
            progress(done / len(batches), "scoring")
        parts.append(np.asarray(scorer(batch)))
        if parts[-1].shape != (len(batch),):
            raise RunError(
                f"{len(batch)} pairs got scores of shape {parts[-1].shape}, not one each."
            )
    scores = np.concatenate(parts, dtype=np.result_type(np.float32, *parts[:1]))
    if bad := np.count_nonzero(~np.isfinite(scores)):
        raise RunError(f"{bad} of {len(scores)} scores are not finite. Try a lower --set lr=...")
    return scores


def _against_shared(scorer: Scorer, queries: Queries, progress: Progress | None) -> Evaluation:
    pairs = np.concatenate([queries.positives, queries.negatives])
    order = np.random.RandomState(0).permutation(len(pairs))
    pairs = pairs[order]
    return Evaluation(pairs, order < len(queries.positives), score_pairs(scorer, pairs, progress))


def _against_own(scorer: Scorer, queries: Queries, progress: Progress | None) -> Evaluation:
    """A block of links at a time, each of which leaves only its counts behind."""
    links, negatives, rivals = queries.positives, queries.negatives, queries.rivals
    counts, kept_scores = np.full((3, len(links)), rivals), []
    random, size = np.random.RandomState(0), max(_PAIRS_PER_CALL // (1 + rivals), 1)
    for start in range(0, len(links), size):
        if progress:
            progress(start / len(links), "scoring")
        block = slice(start, start + size)
        pairs = np.concatenate([links[block, None], negatives[block]], axis=1).reshape(-1, 2)
        order = random.permutation(len(pairs))
        shuffled = score_pairs(scorer, pairs[order])
        scores = np.empty_like(shuffled).reshape(-1, 1 + rivals)
        scores.flat[order] = shuffled
        counts[0, block] = (scores[:, 1:] > scores[:, :1]).sum(axis=1)
        counts[1, block] = (scores[:, 1:] >= scores[:, :1]).sum(axis=1)
        kept_scores.append(scores[:, :2].flatten())
    kept = np.stack([links, negatives[:, 0]], axis=1).reshape(-1, 2)
    return Evaluation(kept, np.arange(len(kept)) % 2 == 0, np.concatenate(kept_scores), counts)
