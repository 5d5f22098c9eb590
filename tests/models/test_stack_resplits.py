"""The queries that a task's own rule makes of its training graph, from which `stack` learns."""

import numpy as np
import pytest
from numpy.random import RandomState

from lpcli import api
from lpcli.tasks.resplits import HiddenNodes, LinkFolds, TrainingBudget
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.timed_resplits import EarlierEvents, EarlierPeriods
from tests.streams import message_rows, write_rows

BUDGET = TrainingBudget(folds=4, min_positives=1, max_positives=1000)
RULES = {
    "links": ({"time": False}, LinkFolds),
    "nodes": ({"time": False, "hold_out": "nodes"}, HiddenNodes),
    "forecast": ({}, EarlierPeriods),
    "forecast with repeats": ({"repeats": True}, EarlierPeriods),
    "stream": ({"update": 10}, EarlierEvents),
    "stream with repeats": ({"update": 10, "repeats": True}, EarlierEvents),
}


def task_under(options):
    data = api.load(write_rows(message_rows()), directed=True, **options)
    return split_dataset(data.dataset, data.source.protocol, 0)


def as_tuples(pairs):
    return set(map(tuple, pairs.tolist()))


@pytest.mark.parametrize("rule", RULES)
def test_each_split_names_its_own_rule_whose_positives_are_hidden_training_links(lpcli, rule):
    options, expected_type = RULES[rule]
    task = task_under(options)
    assert type(task.rules.resplit) is expected_type

    num_positives = num_repeats = num_from_newcomers = 0
    for queries in task.rules.resplit.training_queries(task.train, BUDGET, RandomState(0)):
        for position, partner in queries.positives.tolist():
            pair = int(queries.nodes[position]), partner
            if queries.cutoffs is None:
                visible, hidden = queries.graph.links, task.train.links
                num_from_newcomers += queries.graph.is_newcomer[pair[0]]
            else:
                visible, hidden = np.split(task.train.timeline.pairs, [queries.cutoffs[position]])
            assert pair in as_tuples(hidden)
            num_positives += 1
            num_repeats += pair in as_tuples(visible)
    assert num_positives > 10
    assert (num_repeats > 0) == task.rules.repeats
    assert (num_from_newcomers > 0) == task.rules.newcomers


@pytest.mark.parametrize("rule", ["forecast", "stream"])
def test_a_view_without_times_gets_folds_of_the_links(lpcli, rule):
    task = task_under(RULES[rule][0])
    train = task.train.view(direction=True)
    found, expected = (
        [
            each.positives.tolist()
            for each in resplit.training_queries(train, BUDGET, RandomState(0))
        ]
        for resplit in (task.rules.resplit, LinkFolds())
    )
    assert found == expected != []
