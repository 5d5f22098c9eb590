"""All that `stack` learns for one kind of pair: a simple rule, and trees that add to it."""

from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Array, Floats
from lpcli.models.boosted.rules import Rule
from lpcli.models.boosted.trees import Trees

NODE_DEGREE = "degree_node"  # the feature that is 0 in the list of a node without links


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Scores rows of features as the sum of a rule and some trees, in log-odds.

    The rows' columns are the trees' `needed_names`, among which are those that the rule reads.

    Attributes:
        only_for_newcomers: Whether the trees add nothing in the lists of nodes that have a link.
    """

    rule: Rule
    trees: Trees
    only_for_newcomers: bool = False

    @classmethod
    def from_text(cls, rule: Rule, text: str, only_for_newcomers: bool = False) -> "Ensemble":
        """Join a rule and the trees of LightGBM's text."""
        other_names = [factor.feature for factor in rule.factors]
        if only_for_newcomers:
            other_names.append(NODE_DEGREE)
        return cls(rule, Trees(text, other_names), only_for_newcomers)

    @classmethod
    def from_weights(cls, weights: dict[str, Array], prefix: str = "") -> "Ensemble":
        """Read what `weights` wrote. The runs of lpcli 0.2.0 have trees and no rule."""
        stored_rule = weights.get(f"{prefix}rule")
        rule = Rule() if stored_rule is None else Rule.from_array(stored_rule)
        text = weights[f"{prefix}trees"].tobytes().decode()
        return cls.from_text(rule, text, bool(weights.get(f"{prefix}only_for_newcomers", False)))

    def weights(self, prefix: str = "") -> dict[str, Array]:
        """Write the ensemble as arrays whose names begin with `prefix`."""
        return {
            f"{prefix}rule": self.rule.to_array(),
            f"{prefix}trees": np.frombuffer(self.trees.text.encode(), np.uint8),
            f"{prefix}only_for_newcomers": np.array([self.only_for_newcomers]),
        }

    @property
    def is_rule_alone(self) -> bool:
        """Whether no tree adds to the rule's score of a pair of linked nodes."""
        return self.only_for_newcomers or not self.trees.num_trees

    def predict(self, features: Floats, threads: int = 1) -> Floats:
        """Score each of the [rows, needed_names] features."""
        added = self.trees.predict(features, threads=threads)
        return np.asarray(self.rule_scores(features) + added * self._gets_trees(features))

    def rule_scores(self, features: Floats) -> Floats:
        """Score each of the [rows, needed_names] features by the rule alone."""
        return np.asarray(sum(self._rule_parts(features).values()))

    def contributions(self, features: Floats, threads: int = 1) -> dict[str, Floats]:
        """Split each row's score among the features and a `baseline`.

        The trees' part is split by Shapley values, and each factor of the rule goes to its feature.
        """
        gets_trees = self._gets_trees(features)
        of_trees = self.trees.shapley_values(features, threads)
        of_rule = self._rule_parts(features)
        return {name: part * gets_trees + of_rule.get(name, 0) for name, part in of_trees.items()}

    def _rule_parts(self, features: Floats) -> dict[str, Floats]:
        """Give the rule's intercept as the `baseline`, and each factor's score by its feature."""
        parts = {"baseline": np.full(len(features), self.rule.intercept)}
        for factor in self.rule.factors:
            parts[factor.feature] = factor.scores(self._column(features, factor.feature))
        return parts

    def _gets_trees(self, features: Floats) -> Array:
        """Mark the rows to whose scores the trees add."""
        if self.only_for_newcomers:
            return np.asarray(self._column(features, NODE_DEGREE) == 0)
        return np.ones(len(features), bool)

    def _column(self, features: Floats, name: str) -> Floats:
        """Take one feature's values from [rows, needed_names]."""
        return features[:, self.trees.needed_names.index(name)]
