"""The simple rules that `stack` starts from, and the choice of the best one.

A rule is a one-line heuristic, such as resource allocation or recent popularity. It is read from
one feature of a pair, or from the product of two. Its score is `intercept + Σ slope · asinh(value /
scale)`, which is like a logarithm but also takes zeros and negative values. Its slopes are
positive, so the score orders a source's partners as the heuristic does.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Array, Floats
from lpcli.errors import InputError
from lpcli.models.boosted.examples import Examples
from lpcli.models.boosted.loss import Loss

_DECAY_RATES = range(1, 6)  # the fastest, 0, remembers only a handful of events
# Each rule's name for users, and its features. A rule is tried if the examples have all of them.
_RULES: list[tuple[str, tuple[str, ...]]] = [
    ("EASE", ("ease",)),
    # For single pairs.
    ("popularity", ("degree_low", "degree_high")),
    ("resource allocation", ("resource_allocation",)),
    ("Adamic-Adar", ("adamic_adar",)),
    ("paths of three links", ("damped_walks_3",)),
    ("personalised PageRank", ("pagerank",)),
    ("similar attributes", ("content_own_own",)),
    # For the entries of lists.
    ("popularity", ("degree_node", "degree_partner")),
    ("resource allocation", ("walks_2_flow",)),
    ("Adamic-Adar", ("walks_2_adamic_adar",)),
    ("paths of three links", ("walks_3_smooth_by_degree",)),
    ("random walks of three links", ("walks_3_flow",)),
    ("similar items", ("similar_sum",)),
    ("a low-rank graph filter", ("low_rank_over_1",)),
    ("similar attributes", ("content",)),
    # With time. In an undirected graph, a node's events all count as received.
    *(
        ("recent popularity", (f"{source}_decayed_{rate}", f"partner_in_decayed_{rate}"))
        for source in ("node_out", "node_in")
        for rate in _DECAY_RATES
    ),
    *(("recent contacts", (f"pair_decayed_{rate}",)) for rate in _DECAY_RATES),
    ("recent contacts", ("pair_by_turns_1",)),
    # For typed links, and for labelled negatives.
    ("popularity in the relation", ("role_share",)),
    ("the most reliable path", ("path_best",)),
    ("the most reliable path to a lacking answer", ("path_best", "role_shortfall_node")),
    ("the sum over all paths", ("path_focus_sum",)),
    ("the most reliable token", ("token_best",)),
    ("the votes of similar nodes", ("neighbour_votes",)),
    ("similar answers", ("back_cosine",)),
    ("a low-rank score", ("factor_sum",)),
    ("the partner's rate of conversion", ("direct_rate",)),
    ("the biases of the two nodes", ("sign_bias_sum",)),
]
_BLEND = "a blend of the usual heuristics"

# A factor's scale is this share of its typical value in a link, or of one event.
_SCALE = 0.25
_LEAST_SLOPE = 1e-3  # so that even a useless rule breaks ties
_LEAST_SPREAD = 0.01
_PENALTY = 1e-3
_STEPS_OF_A_RULE = 12
_STEPS_OF_A_BLEND = 40
_TOLERANCE = 5e-5  # the relative fall of the loss at which a fit stops


@dataclass(frozen=True)
class Factor:
    """One feature of a rule, and how it enters the score."""

    feature: str
    scale: float
    slope: float

    def scores(self, values: Floats) -> Floats:
        """Turn the feature's values into their part of the score."""
        return self.slope * _compressed(_magnitudes(self.feature, values), self.scale)


@dataclass(frozen=True)
class Rule:
    """A simple rule, fitted so that its score is in log-odds. Without factors, it is a constant."""

    name: str = ""
    factors: tuple[Factor, ...] = ()
    intercept: float = 0.0

    @property
    def is_blend(self) -> bool:
        """Whether it combines all the simple rules, instead of being one of them."""
        return self.name == _BLEND

    def to_array(self) -> Array:
        """Write the rule as the bytes of a JSON text."""
        return np.frombuffer(json.dumps(asdict(self)).encode(), np.uint8)

    @classmethod
    def from_array(cls, text: Array) -> "Rule":
        """Read the rule that `to_array` wrote, or raise an InputError if it is damaged."""
        try:
            stored = json.loads(text.tobytes())
            factors = tuple(Factor(**factor) for factor in stored["factors"])
            return cls(stored["name"], factors, stored["intercept"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"the stored rule cannot be read: {error}.") from error

    def example_scores(self, examples: Examples) -> Floats:
        """Score each of the examples."""
        scores = np.full(examples.size, self.intercept)
        for factor in self.factors:
            scores += factor.scores(examples.column(factor.feature))
        return scores


class _Term(NamedTuple):
    """A feature of the examples, compressed as a factor of a rule has it."""

    feature: str
    scale: float
    values: Floats


def rule_of_least_loss(examples: Examples) -> Rule:
    """Fit every rule that the examples have the features for, and give the one of least loss.

    A rule has at most three parameters, so its loss on the examples is a fair estimate. They come
    from all the folds or cutoffs of training, which is many times as much as validation has.
    """
    best = Rule(intercept=examples.loss.log_odds)
    least_loss = np.inf
    for name, terms in _possible_rules(_terms(examples)):
        rule, loss = _fit(name, terms, examples.loss, _LEAST_SLOPE, _STEPS_OF_A_RULE)
        if loss < least_loss:
            best = rule
            least_loss = loss
    return best


def rule_of_best_list(examples: Examples) -> Rule:
    """Give the rule, or the blend of them all, whose list for the whole graph has most positives.

    The loss would always prefer the blend, mostly for how it orders the unlikely pairs. But trees
    can mend that, whereas they learn little about the likeliest pairs. So those decide.
    """
    all_terms = _terms(examples)
    loss = examples.loss
    if not all_terms:
        return Rule(intercept=loss.log_odds)
    blend, _ = _fit(_BLEND, list(all_terms.values()), loss, 0.0, _STEPS_OF_A_BLEND)
    most_hits = _hits_of_whole_graph(blend.example_scores(examples), loss)
    best_single = None
    for name, terms in _possible_rules(all_terms):
        hits = _hits_of_whole_graph(np.sum([term.values for term in terms], axis=0), loss)
        if hits > most_hits:
            best_single = name, terms
            most_hits = hits
    if best_single is None:
        return replace(blend, factors=tuple(each for each in blend.factors if each.slope))
    return _fit(*best_single, loss, _LEAST_SLOPE, _STEPS_OF_A_RULE)[0]


def blend_with_trends(examples: Examples) -> Rule:
    """Fit one rule to the features of all the simple ones together. Its slopes may be negative.

    Popularity at two rates of decay then gives a trend, which trees could only approach in steps.
    """
    terms = list(_terms(examples).values())
    if not terms:
        return Rule(intercept=examples.loss.log_odds)
    return _fit(_BLEND, terms, examples.loss, None, _STEPS_OF_A_BLEND)[0]


def _hits_of_whole_graph(scores: Floats, loss: Loss) -> float:
    """Count the positives among the best pairs, in a list with room for every link that is sought.

    Each example counts as often as the pairs that it was sampled from.
    """
    order = np.argsort(-scores)
    weights = loss.logistic_weights[order]
    positive_weights = weights * loss.labels[order]
    length = (1 + loss.missing_per_positive) * positive_weights.sum()
    return float(positive_weights[np.cumsum(weights) <= length].sum())


def _possible_rules(terms: dict[str, _Term]) -> Iterator[tuple[str, list[_Term]]]:
    """Yield the name and the terms of each rule that has all its features among `terms`."""
    for name, features in _RULES:
        if terms.keys() >= set(features):
            yield name, [terms[feature] for feature in features]


def _terms(examples: Examples) -> dict[str, _Term]:
    """Prepare each feature of some rule, if the examples have it and it is not 0 for every link."""
    terms = {}
    for feature in dict.fromkeys(feature for _, features in _RULES for feature in features):
        if feature not in examples.names:
            continue
        magnitudes = _magnitudes(feature, examples.column(feature))
        of_links = np.abs(magnitudes[examples.loss.labels])
        if of_links.any():
            scale = _scale(feature, of_links)
            values = _compressed(magnitudes, scale).astype(np.float32)
            terms[feature] = _Term(feature, scale, values)
    return terms


def _is_logarithm(feature: str) -> bool:
    """Say whether a feature is the logarithm of a decayed count of events."""
    return "_decayed_" in feature


def _magnitudes(feature: str, values: Floats) -> Floats:
    """Give a feature's values in double precision, not as logarithms, and with 0 for unknown."""
    values = values.astype(np.float64)
    if _is_logarithm(feature):
        values = np.exp(values)
    return np.where(np.isnan(values), 0.0, values)


def _scale(feature: str, of_links: Floats) -> float:
    """Choose the value under which a factor is about linear, and over which it is logarithmic."""
    if _is_logarithm(feature):
        return _SCALE
    return _SCALE * float(np.median(of_links[of_links > 0]))


def _compressed(magnitudes: Floats, scale: float) -> Floats:
    """Put values on a scale that is logarithmic for large ones, keeping their order and sign."""
    return np.asarray(np.arcsinh(magnitudes / scale))


def _fit(
    name: str, terms: list[_Term], loss: Loss, least_slope: float | None, most_steps: int
) -> tuple[Rule, float]:
    """Find the terms' slopes and the intercept, and give that rule with its loss for each link."""
    fitted = fit_slopes(np.stack([term.values for term in terms]), loss, least_slope, most_steps)
    factors = [
        Factor(term.feature, term.scale, slope)
        for term, slope in zip(terms, fitted.slopes.tolist(), strict=True)
    ]
    return Rule(name, tuple(factors), fitted.intercept), fitted.loss


class LinearFit(NamedTuple):
    """The slopes and the intercept of a linear score, and its loss for each link."""

    slopes: Floats
    intercept: float
    loss: float


def fit_slopes(values: Floats, loss: Loss, least_slope: float | None, most_steps: int) -> LinearFit:
    """Find the linear function of [terms, examples] values whose scores have the least loss."""
    from scipy.optimize import minimize  # slow to import, and scoring does without it

    # The search is over standardised terms, on which one small penalty suits every slope.
    means = values.mean(axis=1)
    spreads = values.std(axis=1).clip(_LEAST_SPREAD)
    design = np.ones((len(values) + 1, values.shape[1]), np.float32)
    design[:-1] = (values - means[:, None]) / spreads[:, None]
    positive_weight = loss.positive_weight

    def penalised_loss(parameters: Floats) -> tuple[float, Floats]:
        """Give the loss for each link, and its gradient by the slopes and the intercept."""
        scores = parameters.astype(np.float32) @ design
        slopes = np.append(parameters[:-1], 0)
        total = loss.total(scores) / positive_weight + _PENALTY * slopes @ slopes
        gradients = loss.derivatives(scores).gradients
        return total, design @ gradients / positive_weight + 2 * _PENALTY * slopes

    found = minimize(
        penalised_loss,
        np.append(np.zeros(len(values)), loss.log_odds),
        method="L-BFGS-B",
        jac=True,
        bounds=[(least_slope, None)] * len(values) + [(None, None)],
        options={"maxiter": most_steps, "ftol": _TOLERANCE},
    )
    slopes = found.x[:-1] / spreads
    return LinearFit(slopes, float(found.x[-1] - slopes @ means), float(found.fun))
