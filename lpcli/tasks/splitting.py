"""Making tasks. A task depends on the data, the protocol and the seed, and on nothing else."""

from dataclasses import replace

from numpy.random import RandomState

from lpcli.errors import InputError
from lpcli.graph.graph import Graph
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.negative_rules import NegativeCount
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.queries import Queries
from lpcli.tasks.splits import RandomLinks
from lpcli.tasks.task import Part, Task
from lpcli.wording import in_prose


def split_dataset(dataset: Dataset, protocol: Protocol, seed: int) -> Task:
    """Split a dataset into a training graph and held-out queries.

    The training links do not depend on the kind of negatives, so a run can meet other ones later.
    """
    random = RandomState(seed)
    task = _under_protocol(protocol.split_rule.apply(dataset, seed, random), protocol)
    return protocol.negative_rule.add_negatives(task, _whole_graph(dataset, protocol), random)


def validation_split(dataset: Dataset, protocol: Protocol, seed: int, draw: int) -> Part:
    """Make a training graph and validation queries for tuning, without that split's test links.

    Draw 0 is the split's own validation. For a random split, each later draw shares out the
    training and the validation links anew, unless their negatives are labelled.
    """
    rule = protocol.split_rule
    if draw == 0 or not isinstance(rule, RandomLinks) or protocol.negatives == "labelled":
        return split_dataset(dataset, protocol, seed).valid_part
    outer = rule.apply(dataset, seed, RandomState(seed))
    random = RandomState([seed, draw])
    inner = rule.draw(outer.known, len(outer.valid.positives), 0, random)
    task = protocol.negative_rule.add_negatives(
        _under_protocol(inner, protocol), outer.known, random
    )
    return task.valid_part


def fewest_negatives(dataset: Dataset, protocol: Protocol) -> NegativeCount:
    """Count the negatives that a held-out link is ranked against at least.

    Raises:
        InputError: If the dataset cannot be split under the protocol, as the first seed shows.
    """
    task = _under_protocol(protocol.split_rule.apply(dataset, 0, RandomState(0)), protocol)
    return protocol.negative_rule.fewest_negatives(task, _whole_graph(dataset, protocol))


def _whole_graph(dataset: Dataset, protocol: Protocol) -> Graph:
    """Give the graph from which a protocol's negatives are made."""
    return dataset.labelled_graph if protocol.negatives == "labelled" else dataset.graph


def _under_protocol(task: Task, protocol: Protocol) -> Task:
    """Add to a split what the rest of the protocol says: its input, negatives and relations."""
    negatives = protocol.negatives
    targets = protocol.target_relations
    rules = replace(
        task.rules,
        negatives=negatives if negatives in ("reversed", "all", "labelled") else "sampled",
        resplit=replace(task.rules.resplit, target_relations=targets),
        target_relations=targets,
    )
    task = replace(task, rules=rules, valid_as_input=protocol.input_graph == "train+valid")
    if not targets:
        return task
    valid = _of_target_relations(task.valid_part)
    return task.with_queries(valid, _of_target_relations(task.test_part))


def _of_target_relations(part: Part) -> Queries:
    """Leave untested the links of a part that have no target relation. Some must remain."""
    queries = part.queries
    targets = part.rules.target_relations
    is_target = part.graph.is_of_relations(queries.positives, targets)
    if is_target.all():
        return queries
    if not is_target.any():
        raise InputError(f"no {part.name} link has the relation {in_prose(targets, 'or')}.")
    if queries.negatives.pairs.size:
        raise InputError(
            "--target-relation does not apply to a split that comes with its own negatives."
        )
    return queries.without(~is_target, "other_relation")
