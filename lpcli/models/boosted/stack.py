"""lpcli's own model: LightGBM, trained on queries like those that its task will ask."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import RandomState

from lpcli.arrays import Array, Floats, Pairs
from lpcli.features.missing import describe_missing_features
from lpcli.graph.graph import Graph
from lpcli.models.base import DELIVERED_RULE, Context, Epoch, Model, Scorer, Training, Validate
from lpcli.models.boosted.declarations import BoostingSettings
from lpcli.models.boosted.ensemble import Ensemble
from lpcli.models.boosted.examples import Examples
from lpcli.models.boosted.feature_source import FeatureSource
from lpcli.models.boosted.list_examples import list_examples
from lpcli.models.boosted.pair_examples import (
    labelled_pairs,
    masked_link_pairs,
    newcomer_pairs,
    pair_examples,
)
from lpcli.models.boosted.rules import (
    Rule,
    blend_with_trends,
    rule_of_best_list,
    rule_of_least_loss,
)
from lpcli.models.boosted.scoring import TreesOnGraph, TreesOnLists, TreesOnPairs
from lpcli.models.boosted.stopping import AfterEpochs, ByValidation, Stopping
from lpcli.models.boosted.tree_sizes import settings_for_lists
from lpcli.models.boosted.typed_training import avoids_linked_pairs, learn_retrieval
from lpcli.models.boosted.validation_cache import ValidationCache
from lpcli.tasks.resplits import Resplit, TrainingBudget, TrainingQueries
from lpcli.tasks.rules import TaskRules
from lpcli.tasks.typed_resplits import TypedFolds

if TYPE_CHECKING:
    from lpcli.models.boosted.boosting import GrowingTrees

log = logging.getLogger(__name__)

_NEWCOMER_TREES = 150
# With fewer training links, validation has too few lists, and cross-validation stops the trees.
_FEW_LINKS = 1000
_LEAST_GAIN_OF_LISTS = 0.004  # a smaller rise of a validation score is within its noise


class Stack(Model[BoostingSettings]):
    """The best simple rule for a graph, corrected by boosted trees over the features of a pair.

    It hides some training links by its task's own rule, computes its features without them, and
    learns to rank the hidden links first. Against sampled negatives it scores single pairs. Under
    full ranking, for newcomers, with time and with typed links, it retrieves a list of candidates
    for each node and ranks those.

    Attributes:
        ensemble: The rule and the trees, once the model is fitted or restored.
    """

    ensemble: Ensemble

    def __init__(self, settings: BoostingSettings, train: Graph, context: Context) -> None:
        """Decide from the task's rules whether the trees rank lists or score single pairs.

        It also sets up the source of features and the budget of examples, but trains nothing.
        """
        super().__init__(settings, train, context)
        rules = context.rules
        if not _can_learn_from_time(train, rules):
            train = train.view(direction=True, weights=True, relations=True)
        self.follows_streams = train.events is not None
        self._is_typed = bool(train.relation_names)
        self._ranks_lists = (
            rules.negatives == "all" or rules.newcomers or self.follows_streams or self._is_typed
        )
        self._is_forecast = self.follows_streams and not rules.update
        self._source = FeatureSource(train, settings, context)
        self._budget = TrainingBudget(
            settings.folds, settings.min_targets, settings.max_targets, self._source.has_content
        )
        self._for_newcomers: Ensemble | None = None
        self._validation_cache: ValidationCache | None = None  # while it is being fitted
        self._given_warnings: set[str] = set()
        if not self._source.has_content:
            self.details["node_input"] = "the links alone"
        if self.train.events and not self.follows_streams:
            self.details["ignored"] = "time"

    @property
    def valid_share(self) -> float:
        """The share of the validation pairs that are scored, as the settings give it."""
        return self.settings.valid_share

    def fit(self, validate: Validate) -> Training:
        """Start from the best simple rule, and keep as many boosted trees as improve on it.

        A model that scores single pairs and reads content then fits a separate ensemble for
        newcomers, if `newcomer_trees` is set.
        """
        training = self._fit_ensemble(validate)
        # Trees that rank lists have met newcomers among their training queries.
        needs_own_trees = not self._ranks_lists and self.context.rules.negatives != "labelled"
        if self.settings.newcomer_trees and self._source.has_content and needs_own_trees:
            self._for_newcomers = self._fit_for_newcomers()
        return training

    def scorer(self, graph: Graph) -> Scorer:
        """Make the function that scores pairs on `graph` by the trees.

        A pair with a newcomer is scored by the newcomers' trees, if there are any. The user is
        warned once if the graph is too large for some of the trees' features.
        """
        self._warn_of_missing_features(graph)
        usual_scorer = self._apply(self.ensemble, graph, self._validation_cache).scorer()
        if self._for_newcomers is None or not graph.is_newcomer.any():
            return usual_scorer
        newcomer_scorer = self._apply(self._for_newcomers, graph).scorer()

        def score(pairs: Pairs) -> Floats:
            """Score the pairs that have a newcomer by their own trees, and the others as usual."""
            has_newcomer = graph.is_newcomer[pairs].any(axis=1)
            scores = np.empty(len(pairs))
            if not has_newcomer.all():
                scores[~has_newcomer] = usual_scorer(pairs[~has_newcomer])
            if has_newcomer.any():
                scores[has_newcomer] = newcomer_scorer(pairs[has_newcomer])
            return scores

        return score

    def contributions(self, graph: Graph, pairs: Pairs) -> dict[str, Floats]:
        """Split each pair's score among the features, with the parts of the rule and the trees."""
        usual = self._apply(self.ensemble, graph).contributions(pairs)
        has_newcomer = graph.is_newcomer[graph.nodes_of(pairs)].any(axis=1)
        if self._for_newcomers is None or not has_newcomer.any():
            return usual
        for_newcomers = self._apply(self._for_newcomers, graph).contributions(pairs)
        return {name: np.where(has_newcomer, for_newcomers[name], usual[name]) for name in usual}

    def weights(self) -> dict[str, Array]:
        """Return the ensemble, and that for newcomers if there is one, serialised as arrays."""
        weights = self.ensemble.weights()
        if self._for_newcomers:
            weights |= self._for_newcomers.weights("newcomer_")
        if self._is_typed:
            weights["retrieval"] = self._source.typed_weights
        return weights

    def restore(self, weights: dict[str, Array]) -> None:
        """Load the ensemble, and any for newcomers, from the arrays that `weights` returned."""
        self._take(Ensemble.from_weights(weights))
        if self._is_typed:
            self._source.typed_weights = weights["retrieval"]
        self._for_newcomers = None
        if "newcomer_trees" in weights:
            self._for_newcomers = Ensemble.from_weights(weights, "newcomer_")

    def count_parameters(self) -> int:
        """Count the leaves of the main trees and the numbers that their rule has learned."""
        rule = self.ensemble.rule
        return self.ensemble.trees.count_leaves() + len(rule.factors) + 1

    def _fit_ensemble(self, validate: Validate) -> Training:
        """Fit the rule and the trees. If no epoch is the best, the rule is delivered alone."""
        from lpcli.models.boosted.boosting import GrowingTrees  # only training needs LightGBM

        started = time.perf_counter()
        examples = self._build_dataset(validate)
        num_examples = examples.size
        settings = self._tree_settings(num_examples)
        rule = self._starting_rule(examples)
        start = rule.example_scores(examples)
        if examples.loss.missing_per_positive and not rule.is_blend:
            # Not even a blend has ordered the likeliest pairs better, so the trees should not try.
            examples = examples._replace(loss=examples.loss.anchored_at(start))
        growing = GrowingTrees(examples, start, settings, self.context)
        del examples  # LightGBM has binned them
        self.ensemble = Ensemble(rule, growing)
        self._validation_cache = ValidationCache(self.ensemble, self.context.threads)
        scorer = self.scorer(self.train)

        stopping = self._choose_stopping(growing, settings, lambda: validate(scorer))
        history: list[Epoch] = []
        while not stopping.is_finished(history):
            epoch = len(history) + 1
            self.context.progress(0.5 + epoch / settings.epochs / 2, f"epoch {epoch}")
            loss = growing.boost(settings.trees_per_epoch)
            seconds = time.perf_counter() - started  # the first epoch includes the examples
            history.append(Epoch(loss, validate(scorer), num_examples, seconds))
            started = time.perf_counter()
        self._validation_cache = None

        best_epoch = stopping.best_epoch(history)
        if best_epoch:
            text = growing.text_of_first(best_epoch * settings.trees_per_epoch)
            self._take(Ensemble.from_text(rule, text))
        else:
            self._take(self._rule_alone(rule, growing))
        return Training(history, best_epoch)

    def _starting_rule(self, examples: Examples) -> Rule:
        """Choose and fit the rule that the trees will correct."""
        if self._is_forecast:
            return blend_with_trends(examples)
        if self._ranks_lists and not self.follows_streams:
            return rule_of_best_list(examples)
        return rule_of_least_loss(examples)

    def _choose_stopping(
        self, growing: "GrowingTrees", settings: BoostingSettings, score_rule: Callable[[], float]
    ) -> Stopping:
        """Decide how long to boost, and what the trees must gain on the rule to be kept.

        Args:
            score_rule: Gives the validation score of the rule alone.
        """
        if not self._ranks_lists:
            return ByValidation(settings.epochs, settings.patience, score_rule())
        num_links = len(self.train.links)
        noise = num_links**-0.5  # about the relative error of a mean over so many links
        if num_links < _FEW_LINKS:
            epochs = growing.cross_validate(settings.trees_per_epoch, settings.epochs, 2 * noise)
            return AfterEpochs(epochs)
        score_to_beat = (1 + noise) * score_rule()
        # A stream has so many examples that later trees do no harm within the noise of validation.
        tie_margin = _LEAST_GAIN_OF_LISTS if self.context.rules.update else 0.0
        return ByValidation(
            settings.epochs, settings.patience, score_to_beat, _LEAST_GAIN_OF_LISTS, tie_margin
        )

    def _take(self, ensemble: Ensemble) -> None:
        """Score by this finished ensemble from now on, and describe it in the `details`."""
        self.ensemble = ensemble
        self.details["trees"] = 0 if ensemble.is_rule_alone else ensemble.trees.num_trees
        self.details["pair_features"] = len(ensemble.trees.names)
        if ensemble.rule.name:
            key = DELIVERED_RULE if ensemble.is_rule_alone else "starting_rule"
            self.details[key] = ensemble.rule.name

    def _rule_alone(self, rule: Rule, growing: "GrowingTrees") -> Ensemble:
        """Make the ensemble that delivers the rule, because the trees did not improve on it.

        A rule on links says nothing of a newcomer. So unless they are what the task asks about,
        trees that rank lists by content still serve the newcomers.
        """
        serves_newcomers = self._ranks_lists and self._source.has_content
        if serves_newcomers and not self.context.rules.newcomers:
            return Ensemble.from_text(rule, growing.text, only_for_newcomers=True)
        return Ensemble.from_text(rule, growing.text_of_first(0))

    def _build_dataset(self, validate: Validate) -> Examples:
        """Split the training graph again, and compute the examples that the trees learn from."""
        train = self._source.train
        rules = self.context.rules
        random = RandomState([self.context.seed, 1])
        if self._ranks_lists:
            query_sets = self._resplit(validate).training_queries(train, self._budget, random)
            if self._is_typed:
                query_sets = self._after_learning_retrieval(query_sets)
            return list_examples(query_sets, self._source, self.context, random)
        if rules.negatives == "labelled":
            folds = labelled_pairs(train, self._budget, random)
        else:
            folds = masked_link_pairs(train, rules, self._budget, self.settings, random)
        return pair_examples(folds, self._source, self.context, self._budget.count_positives(train))

    def _resplit(self, validate: Validate) -> Resplit:
        """Give the rule that splits the training graph again, as the task's links were split."""
        resplit = self.context.rules.resplit
        if isinstance(resplit, TypedFolds) and avoids_linked_pairs(self._source.train, validate):
            self.details["training_links"] = "those whose nodes have no other link"
            return resplit.of_sole_links()
        return resplit

    def _after_learning_retrieval(
        self, query_sets: Iterator[TrainingQueries]
    ) -> Iterator[TrainingQueries]:
        """Learn how to retrieve candidates from the first set of queries, and yield every set."""
        source = self._source
        for first in query_sets:
            self.context.progress(0, "learning to retrieve candidates")
            retrieval, _ = source.retrieval_and_pipeline(first.graph, self.context.threads)
            source.typed_weights = learn_retrieval(retrieval, first, source.list_length)
            del retrieval  # and its memory, before the next is made
            yield first
            break
        yield from query_sets

    def _tree_settings(self, num_examples: int) -> BoostingSettings:
        """Give the settings, with those of the trees adapted if they rank lists."""
        if not self._ranks_lists:
            return self.settings
        return settings_for_lists(self.settings, num_examples, self._is_forecast)

    def _fit_for_newcomers(self) -> Ensemble | None:
        """Fit an ensemble to the links of nodes that are hidden whole. None if there are none."""
        from lpcli.models.boosted.boosting import GrowingTrees  # only training needs LightGBM

        train = self._source.train
        folds = list(newcomer_pairs(train, self.settings, RandomState([self.context.seed, 4])))
        if not folds:
            return None
        num_positives = self._budget.count_positives(train)
        examples = pair_examples(folds, self._source, self.context, num_positives)
        rule = rule_of_least_loss(examples)
        trees = GrowingTrees(examples, rule.example_scores(examples), self.settings, self.context)
        trees.boost(_NEWCOMER_TREES)
        return Ensemble.from_text(rule, trees.text)

    def _apply(
        self, ensemble: Ensemble, graph: Graph, cache: ValidationCache | None = None
    ) -> TreesOnGraph:
        """Apply an ensemble to a graph as it was trained: to lists or to single pairs."""
        if self._ranks_lists:
            return TreesOnLists(ensemble, graph, self._source, self.context.threads, cache)
        return TreesOnPairs(ensemble, graph, self._source, self.context.threads, cache)

    def _warn_of_missing_features(self, graph: Graph) -> None:
        """Tell the user, once, if the trees ask for features that `graph` is too large to have."""
        warning = describe_missing_features(graph, self.ensemble.trees.names)
        if warning and warning not in self._given_warnings:
            self._given_warnings.add(warning)
            log.warning("%s", warning)


def _can_learn_from_time(train: Graph, rules: TaskRules) -> bool:
    """Say whether the model should use the times of the training links.

    It ignores them in two cases:

    - The task asks which way a link points or which sign it has, and no list answers that.
    - All training links have the same time, so there is no earlier cutoff to forecast from. The
      model then learns from randomly hidden links instead. This is not done if links can repeat,
      because a hidden link is never a repeat.
    """
    if train.events is None or rules.negatives in ("reversed", "labelled"):
        return False
    return rules.repeats or bool(np.ptp(train.events.times))
