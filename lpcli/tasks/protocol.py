"""The rules under which a number was measured."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from lpcli.graph.spans import Span
from lpcli.schema import Schema
from lpcli.tasks.labelled_negatives import LabelledNegatives
from lpcli.tasks.list_rules import AllPartners, HardInTime, SampledPartners
from lpcli.tasks.negative_rules import (
    HardNegatives,
    NegativeRule,
    RandomNegatives,
    ReversedNegatives,
    SuppliedNegatives,
)
from lpcli.tasks.splits import GivenSplits, RandomLinks, RandomNodes, Split
from lpcli.tasks.time_splits import GivenPeriods, LatestEvents, RandomRows
from lpcli.tasks.typed_splits import GivenTypedSplits, RandomTypedLinks
from lpcli.wording import in_prose

SampledMetric = Literal[
    "auc", "ap", "mrr", "hits@1", "hits@3", "hits@10", "hits@20", "hits@50", "hits@100"
]
ListMetric = Literal["recall@10", "recall@20", "ndcg@10", "ndcg@20"]  # only under full ranking
Metric = Literal[SampledMetric, ListMetric]
METRICS: tuple[Metric, ...] = get_args(Metric)
LIST_METRICS: tuple[Metric, ...] = get_args(ListMetric)

Negatives = Literal[
    "random", "supplied", "generated-hard", "published-hard", "reversed", "all", "labelled"
]
# What users ask for. "random" is a dataset's ordinary kind; "hard" is published where it can be.
NegativesChoice = Literal["random", "hard", "generated-hard", "reversed", "all", "labelled"]
# Rows are links, unless pairs can repeat or the lighter rows are negatives.
RowMeaning = Literal["links", "events", "labelled pairs"]
HeldOut = Literal["links", "nodes"]
TestSources = Annotated[int, Field(ge=1)] | Literal["auto"]
Update = Annotated[int, Field(ge=0, le=10**12)]
InputGraph = Literal["train", "train+valid"]  # for the test; validation only ever gets "train"

OFFICIAL = "official"  # the split comes with the dataset
HARD_NEGATIVES_PER_LINK = 500


def _percentages(given: Any) -> str:
    """Check the text of `--split`, as in 85/5/10, and spell it in one standard way.

    Equal splits then give equal protocols, however the user wrote them.
    """
    if given == OFFICIAL:
        return OFFICIAL
    parts = given.split("/") if isinstance(given, str) else []
    if len(parts) != 3 or not all(re.fullmatch(r" *\d{1,3}(\.\d{1,6})? *", p) for p in parts):
        raise ValueError("write train/validation/test percentages, as in 85/5/10.")
    shares = [Decimal(part) for part in parts]
    if sum(shares) != 100:
        raise ValueError(f"{given} adds up to {sum(shares)}; it must be 100, as in 85/5/10.")
    if 0 in shares:
        raise ValueError(f"{given} leaves a part empty; each of the three needs a share.")
    return "/".join(f"{share.normalize():f}" for share in shares)


def _relation_names(given: Any) -> Any:
    """Turn one name, or a list of names, into a tuple in one standard order."""
    names = given if isinstance(given, list | tuple) else [given]
    if not all(type(name) in (str, int) for name in names):
        raise ValueError("name a relation, or give a list of names.")
    return tuple(sorted({str(name).strip() for name in names}))


SplitRule = Annotated[str, BeforeValidator(_percentages)]
RelationNames = Annotated[tuple[str, ...], BeforeValidator(_relation_names)]


class Protocol(Schema):
    """A rule for holding out links, one for their negatives, and a metric, as a flat record.

    Stored runs are named from the fields that differ from these defaults: never change one.
    """

    split: SplitRule = "80/10/10"
    negatives: Negatives = "random"
    negatives_per_link: int | None = 1  # at most; None where they are supplied
    # Give negatives as many ends without a training link as the positives have. In an edge list
    # such a node exists only because of a held-out link, which would give that link away.
    match_unseen: bool = False
    match_on_input: bool = False  # for the test, "unseen" means without a link in its own input
    matched_hard: bool = False  # hard negatives are as close as their link, and all ends are seen
    input_graph: InputGraph = "train"
    keep_connected: bool = False  # a spanning forest is never held out
    by_time: bool = False  # the latest links are held out, in place of random ones
    events: bool = False  # models see the times; only runs of format 1 are by time without it
    repeats: bool = False  # an event counts also between nodes that are linked already
    random_rows: bool = False  # the events are rows without times, in a random order
    update: Update = 0  # held-out events join the input so many at a time; 0 freezes it
    horizon: Span | None = None  # the length of the test period, in place of its share
    newcomers: bool = False  # whole nodes are held out
    test_sources: TestSources | None = None  # under full ranking, a sample of them is tested
    given_splits: int = 1  # how many official splits there are
    bipartite: bool = False  # negatives join the two sides
    directed: bool = False  # (u, v) is not (v, u)
    weighted: bool = False  # models that can use weights see them
    typed: bool = False  # the links have relations
    target_relations: RelationNames = ()  # the only ones whose links are sought, if any are named
    min_weight: float | None = None  # lighter rows are no links
    metric: Metric = "auc"  # chooses the checkpoint, and leads the tables
    # Set where a run was scored again under other negatives: what had chosen its checkpoint.
    checkpoint_negatives: Negatives | None = None
    checkpoint_metric: Metric | None = None

    @property
    def is_official(self) -> bool:
        """Whether the split comes with the dataset, instead of being made by lpcli."""
        return self.split == OFFICIAL

    @property
    def link_properties(self) -> set[str]:
        """Which of "direction", "weights", "time" and "relations" the links have."""
        is_present = {
            "direction": self.directed,
            "weights": self.weighted,
            "time": self.events,
            "relations": self.typed,
        }
        return {name for name in is_present if is_present[name]}

    @property
    def has_one_score_per_pair(self) -> bool:
        """Whether a pair keeps its score throughout the test. In a stream, events change it."""
        return not self.update

    @property
    def teaches_missing_links(self) -> bool:
        """Whether a model learns where links are missing, and not just their direction or sign."""
        return self.negatives not in ("reversed", "labelled")

    @property
    def has_one_given_test(self) -> bool:
        """Whether the dataset fixes the test links and their negatives, for every seed alike."""
        has_given_negatives = self.negatives in ("supplied", "published-hard", "all")
        has_one_split = self.is_official and self.given_splits == 1
        return has_one_split and has_given_negatives and self.test_sources is None

    @property
    def validates_on_hard(self) -> bool:
        """Whether hard negatives choose the checkpoint, whatever the run is later scored on."""
        negatives = self.checkpoint_negatives or self.negatives
        return negatives in ("published-hard", "generated-hard")

    @property
    def split_rule(self) -> Split:
        """The rule by which links are held out."""
        if self.is_official and self.events:
            return GivenPeriods(self.repeats, self.update)
        if self.is_official and self.typed:
            return GivenTypedSplits(self.given_splits)
        if self.is_official:
            return GivenSplits(self.given_splits)
        if self.newcomers:
            return RandomNodes(self.split)
        if self.random_rows:
            return RandomRows(self.split, horizon=None, repeats=True, update=0)
        if self.events:
            return LatestEvents(self.split, self.horizon, self.repeats, self.update)
        if self.typed:
            return RandomTypedLinks(self.split, False, self.target_relations)
        return RandomLinks(self.split, self.keep_connected)

    @property
    def negative_rule(self) -> NegativeRule:
        """The rule by which held-out links get their negatives."""
        per_link = self.negatives_per_link or 1
        match self.negatives:
            case "all":
                return AllPartners(self.match_unseen, self.test_sources)
            case "random" if self.events or self.newcomers or self.typed:
                return SampledPartners(per_link, self.match_unseen)
            case "generated-hard" if self.events:
                return HardInTime(per_link, self.repeats)
            case "random":
                return RandomNegatives(per_link, self.match_unseen, self.match_on_input)
            case "generated-hard":
                return HardNegatives(per_link)
            case "reversed":
                return ReversedNegatives()
            case "labelled":
                return LabelledNegatives()
            case "published-hard":
                return SuppliedNegatives("HeaRT's published hard negatives")
            case "supplied":
                return SuppliedNegatives("supplied negatives")

    @property
    def has_one_split(self) -> bool:
        """Whether every seed holds out the same links."""
        return self.split_rule.num_splits == 1

    def split_of(self, seed: int) -> int:
        """Return the number of the split that a seed gets. A limited set of splits repeats."""
        num_splits = self.split_rule.num_splits
        return seed if num_splits is None else seed % num_splits

    def describe(self) -> str:
        """Put the protocol into the words of a caption."""
        parts = []
        kinds = self._kinds
        if kinds:
            parts.append(", ".join(kinds))
        if self.min_weight is not None:
            parts.append(f"links of weight {self.min_weight:g} or more")
        if self.target_relations:
            parts.append(f"predicting {in_prose(self.target_relations)}")
        parts.append(self.split_rule.describe())
        parts.append(self.negative_rule.describe())
        if self.input_graph == "train":
            parts.append("training links as input")
        else:
            parts.append("training and validation links as test input")
        parts.append(f"checkpoint by {self.checkpoint_criterion}")
        return "; ".join(parts)

    def explain(self) -> list[str]:
        """Put the protocol into the sentences of a paper's methods.

        Every protocol gives a text for the same aspects in the same order, so that what datasets
        share can be said once. A text is empty where there is nothing to say.
        """
        kinds = self._kinds
        threshold = ""
        if self.min_weight is not None:
            threshold = f"Only a weight of {self.min_weight:g} or more counted as a link."
        targets = ""
        if self.target_relations:
            targets = f"Only the links of {in_prose(self.target_relations)} were predicted."
        seen = "only the training" if self.input_graph == "train" else "the training and validation"
        moment = "at the start of the test" if self.update else "in the test"
        return [
            f"The graph was treated as {in_prose(kinds)}." if kinds else "",
            threshold,
            targets,
            self.split_rule.explain(),
            self.negative_rule.explain(),
            f"The models' input {moment} held {seen} links.",
        ]

    @property
    def _kinds(self) -> list[str]:
        """The words for what kind of graph it is, such as "directed"."""
        kinds = "bipartite", "directed", "weighted", "typed"
        return [kind for kind in kinds if getattr(self, kind)]

    @property
    def checkpoint_criterion(self) -> str:
        """The words for the validation metric, and any other negatives, that chose checkpoints."""
        metric = metric_title(self.checkpoint_metric or self.metric)
        if self.checkpoint_negatives:
            return f"validation {metric} on {self.checkpoint_negatives} negatives"
        return f"validation {metric}"


class ProtocolChoices(Schema):
    """What a user changes about a dataset's default protocol."""

    split: SplitRule | None = None
    negatives: NegativesChoice | None = None
    negative_ratio: Annotated[int, Field(ge=1, le=1000)] | None = None
    input_graph: InputGraph | None = None
    keep_connected: bool = False
    metric: Metric | None = None
    hold_out: HeldOut | None = None
    test_sources: TestSources | None = None
    repeats: bool | None = None
    update: Update | None = None
    horizon: Span | None = None
    target_relation: RelationNames = ()

    @property
    def row_meaning(self) -> RowMeaning:
        """What the rows of a user's file must be read as, for these choices."""
        if self.negatives == "labelled":
            return "labelled pairs"
        return "events" if self.repeats else "links"


def official_protocol(metric: Metric) -> Protocol:
    """Make the protocol of a given split that supplies its negatives."""
    return Protocol(split=OFFICIAL, negatives="supplied", negatives_per_link=None, metric=metric)


def with_typed_links(protocol: Protocol) -> Protocol:
    """Put a protocol on typed links. Full ranking takes the place of random negatives."""
    fields: dict[str, object] = {"typed": True, "directed": not protocol.bipartite}
    if protocol.negatives == "random":
        fields |= {"negatives": "all", "negatives_per_link": None, "metric": "mrr"}
    return protocol.model_copy(update=fields)


def metric_title(metric: str) -> str:
    """Spell a metric's name as tables show it, as in AUC or Hits@20."""
    return metric.capitalize() if metric.startswith(("hits", "recall")) else metric.upper()
