"""Validation for a given split that has none: it is taken from the training links."""

import math

import numpy as np
from numpy.random import RandomState

from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.tasks.candidates import Candidates
from lpcli.tasks.queries import OwnNegatives, Queries, SharedNegatives
from lpcli.tasks.task import Task

_TRAINING_LINKS_PER_VALIDATION_LINK = 9  # at least, as in a split of 80/10/10


def count_validation_links(training_links: int, test_links: int) -> int:
    """Choose as many as the test has, but at most a ninth of the training links."""
    count = min(test_links, training_links // _TRAINING_LINKS_PER_VALIDATION_LINK)
    if not count:
        raise InputError("the training links are too few to take validation from. Add valid.csv.")
    return count


def with_validation(given: Graph, test: Queries) -> Task:
    """Hold out random training links, the same for every seed, with negatives like the test's.

    The test's links play no part in the draw. The negatives are pairs that `given` lacks, and so
    one of them may by chance be a test link.
    """
    if given.relation_names and test.negatives.per_link:
        raise InputError("typed links with negatives need validation links too. Add valid.csv.")
    random = RandomState(0)
    count = count_validation_links(len(given.links), len(test.positives))
    chosen = np.sort(random.permutation(len(given.links))[:count])
    links = given.links[chosen]
    candidates = Candidates.from_graph(given)
    per_link = test.negatives.per_link
    negatives: SharedNegatives | OwnNegatives
    if isinstance(test.negatives, OwnNegatives):
        pairs, found = candidates.sample(np.repeat(links[:, 0], per_link), random)
        if not found.all():
            raise InputError("the graph is too dense to draw validation negatives. Add valid.csv.")
        negatives = OwnNegatives(pairs.reshape(count, per_link, 2))
    else:
        wanted = math.ceil(count * per_link / len(test.positives))
        negatives = SharedNegatives(candidates.pairs().sample_distinct(wanted, random))
    return Task(given.without(chosen), Queries(links, negatives, given.weights_at(chosen)), test)
