"""Making tasks. A task depends on the data, the protocol and the seed, and on nothing else."""

from dataclasses import replace

from numpy.random import RandomState

from lpcli.data.dataset import Dataset
from lpcli.data.goal import Goal
from lpcli.data.graph import Graph
from lpcli.data.hold_out import RandomLinks
from lpcli.data.negative_rules import Rivals
from lpcli.data.protocol import Protocol
from lpcli.data.task import Part, Task


def split_dataset(dataset: Dataset, protocol: Protocol, seed: int) -> Task:
    """Split a dataset into a training graph and held-out queries.

    The training links do not depend on the kind of negatives, so a run can meet other ones.
    """
    random = RandomState(seed)
    task = _with_goal(protocol.hold_out.split(dataset, seed, random), protocol)
    return protocol.negative_rule.add(task, dataset.graph, random)


def validation_split(dataset: Dataset, protocol: Protocol, seed: int, draw: int) -> Part:
    """Make a training graph and validation queries for tuning, without that split's test links.

    Draw 0 is the split's own. Of a random split, later draws share out the training and validation
    links anew.
    """
    if draw and isinstance(rule := protocol.hold_out, RandomLinks):
        outer, random = rule.split(dataset, seed, RandomState(seed)), RandomState([seed, draw])
        inner = _with_goal(rule.draw(outer.known, len(outer.valid.positives), 0, random), protocol)
        task = protocol.negative_rule.add(inner, outer.known, random)
    else:
        task = split_dataset(dataset, protocol, seed)
    return task.valid_part


def fewest_rivals(dataset: Dataset, protocol: Protocol) -> Rivals:
    """Count the negatives that a held-out link meets at least.

    Raises an InputError if `dataset` cannot be split under `protocol`, as the first seed shows.
    """
    task = _with_goal(protocol.hold_out.split(dataset, 0, RandomState(0)), protocol)
    return protocol.negative_rule.fewest(task, dataset.graph)


def _with_goal(task: Task, protocol: Protocol) -> Task:
    """Tell the task's graphs how they will be asked."""
    task = replace(task, valid_as_input=protocol.input_graph == "train+valid")
    goal = Goal(
        protocol.negatives if protocol.negatives in ("reversed", "all") else "sampled",
        protocol.newcomers,
        protocol.repeats,
        protocol.update,
        len(task.known.timeline) - len(task.train.timeline) if protocol.events else 0,
    )
    if goal == task.train.goal:  # a copy would lose what a large given split has computed
        return task

    def told(graph: Graph | None) -> Graph | None:
        return graph and replace(graph, goal=goal)

    train = replace(task.train, goal=goal)
    return replace(task, train=train, before_test=told(task.before_test), stream=told(task.stream))
