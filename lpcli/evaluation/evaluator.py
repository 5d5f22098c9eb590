"""The only place where a model meets held-out pairs."""

import time
from dataclasses import replace

import numpy as np

from lpcli.arrays import Ints
from lpcli.data.lists import Lists
from lpcli.data.task import Part, Queries
from lpcli.evaluation.evaluation import Evaluation
from lpcli.evaluation.ranking import Block, Ranking, Shortlist
from lpcli.evaluation.scoring import PAIRS_PER_CALL, score_pairs
from lpcli.models.base import Progress
from lpcli.models.ranker import Ranker, Rows, Scorer

UNLISTED = -1e30  # the stored score of a link that a model's rows left out


def evaluate(scorer: Scorer, queries: Queries, progress: Progress | None = None) -> Evaluation:
    """Score the links and their negatives, shuffled together, or rank them among all partners.

    Scored apart, the rounding of two separate calls can give a constant model a perfect AUC.
    """
    started = time.perf_counter()
    if queries.lists:
        evaluation, pairs = rank_lists(Ranker.of(scorer), queries.lists, progress)
        origins = queries.lists.origins
    else:
        rank = _against_shared if queries.shared else _against_own
        evaluation, origins = rank(scorer, queries, progress)
        pairs = len(queries.positives) + queries.negatives.size // 2
    times = None if queries.times is None else queries.times[origins]
    return replace(evaluation, times=times, pairs_per_s=pairs / (time.perf_counter() - started))


def evaluate_test(scorer: Scorer, test: Part, progress: Progress | None = None) -> Evaluation:
    """Evaluate, and add what reports need to know of each pair."""
    evaluation = evaluate(scorer, test.queries, progress).described(test.frozen)
    if evaluation.times is None:
        return evaluation
    graph, links = test.input, evaluation.pairs[evaluation.is_link]
    first_times = np.append(graph.timeline.times[graph.link_arrivals], np.inf)[
        graph.positions(links)
    ]
    return replace(evaluation, is_repeat=graph.has_links(links) & (first_times < evaluation.times))


def rank_lists(
    ranker: Ranker, lists: Lists, progress: Progress | None = None, most_partners: int | None = None
) -> tuple[Evaluation, int]:
    """Rank each list's answers among its candidates. Also returns how many pairs were scored.

    With `most_partners`, a model without rows of its own scores only a sample of so many, and the
    ranks are estimates. That serves to choose a checkpoint, and is never reported.
    """
    ranking = Ranking(ranker, lists.partners, lists.nodes, lists.moments if lists.stream else None)
    sample = (
        most_partners if most_partners and not ranker.rows and most_partners < lists.width else 0
    )
    parts, scored = [], 0
    for block in ranking.blocks(progress, _sampling(lists, sample) if sample else None, sample):
        parts.append(count_block(lists, block, is_sample=bool(sample)))
        scored += len(block.rows.scores)
    return joined_blocks(lists, parts), scored


def count_block(lists: Lists, block: Block, is_sample: bool = False) -> Evaluation:
    """Find where the answers of a block's lists stand in its rows."""
    from lpcli.kernels.ranking import count_ahead  # reports never import numba

    starts = lists.starts[block.places.start : block.places.stop + 1]
    answers, num_nodes = lists.answers[starts[0] : starts[-1]], len(lists.partners.arrivals)
    scores, counts = count_ahead(block.rows, starts - starts[0], answers, num_nodes)
    above, tied, listed = counts[:3].astype(np.float64)
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    rivals = block.candidates[owners] - counts[5]
    if is_sample:  # each rival stands for so many, among which the answer could be anywhere
        scale = np.maximum(rivals / listed.clip(1), 1)
        above, tied = above * scale, tied * scale + scale - 1
    tied = np.where(np.isinf(scores), rivals - listed, tied)
    return Evaluation(
        np.column_stack([lists.nodes[block.places][owners], answers]),
        np.ones(len(answers), bool),
        scores.clip(UNLISTED),
        np.array([above, above + tied, rivals]),
        list_counts=np.vstack([block.places.start + owners, counts[3:]]),
    )


def joined_blocks(lists: Lists, parts: list[Evaluation]) -> Evaluation:
    """Make one evaluation of those of all the blocks."""
    scores, own, in_list = (
        np.concatenate([getattr(part, name) for part in parts], axis=-1)
        for name in ("scores", "own_counts", "list_counts")
    )
    return Evaluation(lists.pairs, np.ones(len(scores), bool), scores, own, list_counts=in_list)


def _sampling(lists: Lists, count: int) -> Shortlist:
    """Each list's answers, and `count` present partners that are drawn alike in every epoch."""

    def shortlist(places: slice) -> Rows:
        chosen, random = (
            lists.only(np.arange(places.start, places.stop)),
            np.random.RandomState(places.start),
        )
        owners = np.repeat(np.arange(len(chosen)), count)
        drawn = chosen.partners.draw(chosen.nodes[owners], chosen.moments.at(owners), random)
        order = np.argsort(np.concatenate([owners, chosen.owners]), kind="stable")
        starts = chosen.starts + np.arange(len(chosen) + 1) * count
        return Rows.unscored(starts, np.concatenate([drawn, chosen.answers])[order])

    return shortlist


def _against_shared(
    scorer: Scorer, queries: Queries, progress: Progress | None
) -> tuple[Evaluation, Ints]:
    """Also returns the links' positions among the queries, in the evaluation's order."""
    pairs, count = np.concatenate([queries.positives, queries.negatives]), len(queries.positives)
    order, visible = np.random.RandomState(0).permutation(len(pairs)), None
    if moments := queries.moments:
        of_negatives = np.repeat(moments.visible, len(queries.negatives) // count)
        visible = np.concatenate([moments.visible, of_negatives])[order]
    scores = score_pairs(scorer, pairs[order], progress, visible)
    return Evaluation(pairs[order], order < count, scores), order[order < count]


def _against_own(
    scorer: Scorer, queries: Queries, progress: Progress | None
) -> tuple[Evaluation, Ints]:
    """A block of links at a time, each of which leaves only its counts behind."""
    links, negatives, rivals = queries.positives, queries.negatives, queries.rivals
    counts, kept_scores = np.full((3, len(links)), rivals), []
    random, size = np.random.RandomState(0), max(PAIRS_PER_CALL // (1 + rivals), 1)
    for start in range(0, len(links), size):
        if progress:
            progress(start / len(links), "scoring")
        block, moments = slice(start, start + size), queries.moments
        pairs = np.concatenate([links[block, None], negatives[block]], axis=1).reshape(-1, 2)
        order = random.permutation(len(pairs))
        visible = np.repeat(moments.visible[block], 1 + rivals)[order] if moments else None
        shuffled = score_pairs(scorer, pairs[order], visible=visible)
        scores = np.empty_like(shuffled).reshape(-1, 1 + rivals)
        scores.flat[order] = shuffled
        counts[0, block] = (scores[:, 1:] > scores[:, :1]).sum(axis=1)
        counts[1, block] = (scores[:, 1:] >= scores[:, :1]).sum(axis=1)
        kept_scores.append(scores[:, :2].flatten())
    kept = np.stack([links, negatives[:, 0]], axis=1).reshape(-1, 2)
    evaluation = Evaluation(
        kept, np.arange(len(kept)) % 2 == 0, np.concatenate(kept_scores), counts
    )
    return evaluation, np.arange(len(links))
