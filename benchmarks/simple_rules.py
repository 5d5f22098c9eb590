"""The rules that a sceptic would write in a line or two of SciPy. They share no code with lpcli."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array

MOST_EASE_TARGETS = 6000
EASE_PENALTIES = (10, 100, 500)
# How long recent popularity remembers, in multiples of the period that is forecast.
HALF_LIVES = (0.1, 0.5)

# A rule takes some sources' numbers, and gives their dense [sources, targets] scores.
Rule = Callable[[np.ndarray], np.ndarray]


def simple_rules(cut, sources, targets, links: csr_array) -> dict[str, Rule]:
    """Make every rule that suits a graph.

    Args:
        sources: [given events] the row of each in `links`.
        targets: [given events] its column.
        links: [sources, targets] of ones. It is symmetric for an undirected graph.
    """
    rules = {"popularity": product(links.sum(axis=1), links.sum(axis=0))}
    if not cut.bipartite:
        simple = csr_array((links + links.T) > 0, dtype=np.float32)
        degrees = simple.sum(axis=1).clip(2)
        weights = {"cn": degrees**0, "aa": 1 / np.log(degrees), "ra": 1 / degrees}
        for name, weight in weights.items():
            rules[name] = through(simple, csr_array(diags_array(weight) @ simple))

    unit_columns = csr_array(links @ diags_array(links.sum(axis=0).clip(1) ** -0.5))
    rules["item-knn"] = cosine_votes(links, unit_columns)
    if links.shape[1] <= MOST_EASE_TARGETS:
        for penalty in EASE_PENALTIES:
            rules[f"ease {penalty}"] = ease(links, penalty, cut)

    if cut.period:
        ages = (cut.given.time.max() - cut.given.time.to_numpy()) / cut.period
        event_weights = {f"half-life {life}": 0.5 ** (ages / life) for life in HALF_LIVES}
        for name, weight in {"last period": 1.0 * (ages < 1), **event_weights}.items():
            # An idle source still orders the targets.
            activity = np.bincount(sources, weight, links.shape[0]) + 0.01
            popularity = np.bincount(targets, weight, links.shape[1])
            rules[f"popular, {name}"] = product(activity, popularity)
    return rules


def product(of_sources, of_targets) -> Rule:
    """Multiply a number of the source by one of the target."""
    return lambda rows: np.outer(of_sources[rows], of_targets)


def through(first_step, second_step) -> Rule:
    """Sum the walks of two steps."""
    return lambda rows: (first_step[rows] @ second_step).toarray()


def cosine_votes(links, unit_columns) -> Rule:
    """Sum the cosines of a target with all those that the source has."""
    transposed = csr_array(unit_columns.T)
    return lambda rows: (links[rows] @ transposed @ unit_columns).toarray()


def ease(links, penalty, cut) -> Rule:
    """Score by EASE (Steck 2019), from both ends if the graph is undirected."""
    gram = (links.T @ links).toarray()
    inverse = np.linalg.inv(gram + penalty * np.eye(len(gram), dtype=np.float32))
    weights = inverse / -inverse.diagonal()
    np.fill_diagonal(weights, 0)
    if cut.directed or cut.bipartite:
        return lambda rows: links[rows] @ weights
    return lambda rows: links[rows] @ weights + (links @ weights[:, rows]).T
