"""Which graphs and protocols the checks of a model's contract use."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lpcli.experiments.check_graphs import (
    bare,
    planted,
    planted_stream,
    random_stream,
    small_structureless,
    typed_planted,
    typed_structureless,
)
from lpcli.models.declaration import Declaration, Use
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol, with_typed_links

PROTOCOL = Protocol(split="60/10/30")
FORECAST = Protocol(
    split="60/10/30",
    match_unseen=True,
    input_graph="train+valid",
    by_time=True,
    events=True,
    directed=True,
)
STREAM = FORECAST.model_copy(update={"repeats": True, "update": 1})
FULL_RANKING = Protocol(
    split="50/10/40",
    negatives="all",
    negatives_per_link=None,
    match_unseen=True,
    metric="recall@20",
)
FULL_RANKING_IN_TIME = FORECAST.model_copy(
    update={"negatives": "all", "negatives_per_link": None, "metric": "recall@20"}
)
NEWCOMERS = FULL_RANKING.model_copy(update={"newcomers": True, "input_graph": "train+valid"})
TYPED = with_typed_links(PROTOCOL)

# These go by the word that a check's message has for their negatives.
SPARSE_PROTOCOLS = {  # those of a user's graph
    "random": Protocol(split="60/10/30", match_unseen=True),
    "hard": Protocol(
        split="60/10/30",
        negatives="generated-hard",
        negatives_per_link=20,
        matched_hard=True,
        metric="mrr",
    ),
}
DIRECTED_PROTOCOLS = {
    "random": Protocol(split="60/10/30", match_unseen=True, directed=True, weighted=True),
    "reversed": Protocol(split="60/10/30", negatives="reversed", directed=True, weighted=True),
}
TIMED_PROTOCOLS = {"a forecast's": FORECAST, "a stream's": STREAM}


@dataclass(frozen=True)
class CheckCases:
    """The graphs and protocols on which one kind of model is checked.

    Attributes:
        planted: Makes a graph with a structure to learn.
        bare: Makes a graph without features, for the checks that need no learning.
        bare_in_words: Describes that graph in a finding.
        protocol: The protocol for those two.
        ranking_graph: Makes a random graph that is small enough for full ranking.
        ranking_protocol: The protocol that ranks all of its candidates.
        skipped_checks: The methods of `Contract` whose own graphs such a model cannot run on.
    """

    planted: Callable[[], Dataset]
    bare: Callable[[], Dataset]
    bare_in_words: str
    protocol: Protocol
    ranking_graph: Callable[[], Dataset]
    ranking_protocol: Protocol
    skipped_checks: tuple[str, ...] = ()


# Only a model that reads relations gets these. Any other sees an untyped graph.
_TYPED_CHECKS = ("learns_typed_links", "stays_at_chance_when_typed", "ignores_typed_test_links")

_USUAL_CASES = CheckCases(
    planted=planted,
    bare=bare,
    bare_in_words="a graph with a hub, lone nodes and no features",
    protocol=PROTOCOL,
    ranking_graph=small_structureless,
    ranking_protocol=FULL_RANKING,
)
_CASES_BY_NEED: dict[Use | None, CheckCases] = {
    "time": CheckCases(
        planted=planted_stream,
        bare=random_stream,
        bare_in_words="a stream",
        protocol=STREAM,
        ranking_graph=random_stream,
        ranking_protocol=FULL_RANKING_IN_TIME,
        skipped_checks=(
            "stays_at_chance",
            "stays_at_chance_when_sparse",
            "stays_at_chance_when_directed",
            "ignores_the_test_links",
            "stays_at_chance_on_newcomers",
            "scores_added_nodes",
        ),
    ),
    "relations": CheckCases(
        planted=typed_planted,
        bare=typed_structureless,
        bare_in_words="a typed graph",
        protocol=TYPED,
        ranking_graph=typed_structureless,
        ranking_protocol=TYPED,
        skipped_checks=(
            "stays_at_chance",
            "stays_at_chance_when_sparse",
            "stays_at_chance_when_directed",
            "ignores_the_test_links",
            "stays_at_chance_on_newcomers",
            "scores_added_nodes",
            "stays_at_chance_in_time",
            "ignores_later_events",
        ),
    ),
}


def cases_for(model: Declaration) -> CheckCases:
    """Choose the graphs and protocols that have whatever a model needs in order to run."""
    cases = _CASES_BY_NEED.get(model.needs, _USUAL_CASES)
    if "relations" in model.uses:
        return cases
    return replace(cases, skipped_checks=(*cases.skipped_checks, *_TYPED_CHECKS))
