"""Making splits. A split depends on the data, the protocol and the seed, and on nothing else."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Ints, Pairs
from lpcli.data.dataset import Dataset
from lpcli.data.graph import Graph
from lpcli.data.hard_negatives import (
    hard_negatives,
    hard_negatives_per_link,
    unmatched_hard_negatives,
)
from lpcli.data.matched_negatives import matched_negatives, require_matches
from lpcli.data.negatives import NonLinks
from lpcli.data.protocol import Protocol
from lpcli.data.split import HeldOut, Split, unseen_ends
from lpcli.errors import InputError


def split_dataset(dataset: Dataset, protocol: Protocol, seed: int) -> Split:
    """Split a dataset into a training graph and held-out pairs.

    The training graph does not depend on the kind of negatives, so a run can meet other ones.
    """
    random = RandomState(seed)
    split = _held_out_links(dataset, protocol, random)
    return _with_negatives(dataset.graph, split, protocol, random)


def validation_split(
    dataset: Dataset, protocol: Protocol, seed: int, draw: int
) -> tuple[Graph, HeldOut]:
    """A training graph and validation pairs for tuning, without any test link of that split.

    Draw 0 is the split's own. Later draws share out its training and validation links anew,
    unless the protocol has one split only.
    """
    if draw == 0 or protocol.has_one_split:
        split = split_dataset(dataset, protocol, seed)
    else:
        outer, random = (
            _held_out_links(dataset, protocol, RandomState(seed)),
            RandomState([seed, draw]),
        )
        known = outer.train.with_links(outer.valid.positives)
        inner = _at_random(known, protocol, len(outer.valid.positives), 0, random)
        split = _with_negatives(known, inner, protocol, random)
    return split.train, split.valid


def fewest_rivals(dataset: Dataset, protocol: Protocol) -> tuple[int, bool]:
    """How many negatives a held-out link meets at least, and whether the links share them.

    Raises an InputError if `dataset` cannot be split under `protocol`, as the first seed shows.
    """
    graph, each = dataset.graph, protocol.negatives_per_link or 1
    split = _held_out_links(dataset, protocol, RandomState(0))
    if protocol.negatives == "generated-hard":
        _with_seen_ends(split)
        return hard_negatives_per_link(
            graph.induced(np.flatnonzero(split.train.degrees)), each
        ), False
    if protocol.negatives == "random":
        counts = [each * len(part.positives) for part in (split.valid, split.test)]
        NonLinks.of(graph).require(sum(counts))
        if protocol.match_unseen and each > 1:
            require_matches(graph, split.train, _links_of(split), each)
        return min(counts), True
    return min(split.valid.rivals, split.test.rivals), split.test.shared


def _held_out_links(dataset: Dataset, protocol: Protocol, random: RandomState) -> Split:
    """An official split, or else one that has no negatives yet."""
    if dataset.official:
        return dataset.official
    graph, counts = dataset.graph, protocol.held_out_counts(len(dataset.graph.links))
    for part, count in zip(("validation", "test"), counts, strict=True):
        if count == 0:
            raise InputError(
                f"a {protocol.split} split of {len(graph.links)} links would leave the {part} "
                "set empty. Give it a larger share with --split, or use a larger graph."
            )
    if protocol.by_time:
        assert dataset.own.times is not None  # both come from the same option
        return _holding_out(graph, *_latest(dataset.own.times, *counts))
    return _at_random(graph, protocol, *counts, random)


def _at_random(
    graph: Graph, protocol: Protocol, num_valid: int, num_test: int, random: RandomState
) -> Split:
    order: Ints = random.permutation(len(graph.links))
    if protocol.keep_connected:
        order = _outside_a_forest(graph, order, num_valid + num_test)
    return _holding_out(graph, order[:num_valid], order[num_valid : num_valid + num_test])


def _holding_out(graph: Graph, valid: Ints, test: Ints) -> Split:
    """The split, as yet without negatives, that holds out the links at these positions."""
    train, none = graph.without(np.concatenate([valid, test])), graph.links[:0]
    return Split(train, HeldOut(graph.links[valid], none), HeldOut(graph.links[test], none))


def _with_negatives(graph: Graph, split: Split, protocol: Protocol, random: RandomState) -> Split:
    """Add the negatives that the protocol draws. None of them is a link of `graph`."""
    split = replace(split, valid_as_input=protocol.input_graph == "train+valid")
    if protocol.negatives not in ("random", "generated-hard"):
        return split
    split = _with_seen_ends(split) if protocol.matched_hard else split
    # One draw serves both sets, which keeps their random negatives apart.
    each, links = protocol.negatives_per_link or 1, _links_of(split)
    cut = len(split.valid.positives) * (each if protocol.negatives == "random" else 1)
    negatives: Ints
    if protocol.negatives == "generated-hard":
        generate = hard_negatives if protocol.matched_hard else unmatched_hard_negatives
        negatives = generate(graph, split.train, links, each, random)
    elif protocol.match_on_input:
        for_valid, for_test = np.split(np.repeat(links, each, axis=0), [cut])
        first = matched_negatives(graph, split.train, for_valid, random)
        second = matched_negatives(graph.with_links(first), split.test_input, for_test, random)
        negatives = np.concatenate([first, second])
    elif protocol.match_unseen:
        negatives = matched_negatives(graph, split.train, np.repeat(links, each, axis=0), random)
    else:
        negatives = NonLinks.of(graph).draw_distinct(each * len(links), random)
    valid = HeldOut(split.valid.positives, negatives[:cut])
    return replace(split, valid=valid, test=HeldOut(split.test.positives, negatives[cut:]))


def _links_of(split: Split) -> Pairs:
    return np.concatenate([split.valid.positives, split.test.positives])


def _with_seen_ends(split: Split) -> Split:
    """Keep the held-out links whose ends both have a training link."""

    def kept(part: HeldOut, name: str) -> HeldOut:
        links = part.positives[unseen_ends(split.train, part.positives) == 0]
        if len(part.positives) and not len(links):
            raise InputError(
                f"every {name} link has an end without a training link, so none can have hard "
                "negatives. Use --negatives random."
            )
        return HeldOut(links, links[:0])

    return replace(split, valid=kept(split.valid, "validation"), test=kept(split.test, "test"))


def _latest(times: Ints, num_valid: int, num_test: int) -> tuple[Ints, Ints]:
    """Links of one time stay together, so the parts only come near the sizes asked for."""
    earlier = np.cumsum(np.bincount(times))[:-1]  # [i] links up to the time i
    if len(earlier) < 2:
        raise InputError("a split by time needs at least three different times of first links.")
    last_valid = 1 + np.abs(earlier[1:] - (len(times) - num_test)).argmin()
    last_train = np.abs(earlier[:last_valid] - (len(times) - num_test - num_valid)).argmin()
    is_valid = (times > last_train) & (times <= last_valid)
    return np.flatnonzero(is_valid), np.flatnonzero(times > last_valid)


def _outside_a_forest(graph: Graph, order: Ints, needed: int) -> Ints:
    """`order` without the links of a spanning forest, which is built from its end."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    costs = np.arange(len(order), 0, -1, dtype=np.float64)
    ends = tuple(graph.links[order].T.astype(np.int32))
    forest = minimum_spanning_tree(csr_array((costs, ends), (graph.num_nodes,) * 2))
    spare = np.delete(order, len(order) - forest.data.astype(np.int64))
    if len(spare) < needed:
        raise InputError(
            f"{needed} links are to be held out, but only {len(spare)} can go without cutting "
            "the graph apart. Hold out fewer with --split, or leave out --keep-connected."
        )
    return spare
