"""Attributes that are degrees in disguise. Counted on all links, they give held-out ones away."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs, distinct
from lpcli.graph.graph import Graph

_RELATIONS_COMPARED = 20
_NODES_COMPARED = 1000
_SHARE_EQUAL = 0.9  # the degrees may be of a slightly different version of the graph
_LEAST_CORRELATION = 0.2  # under it, a column is not looked at more closely
_FEWEST_LEVELS = 4  # distinct degrees; a column can follow fewer by chance


@dataclass(frozen=True, eq=False)
class LinkRows:
    """Rows of links as node numbers, on which a user may have counted degrees.

    Attributes:
        pairs: [rows, 2] with their repeats and self-loops. -1 stands for an id that is no node.
        weights: [rows], if the links have any.
    """

    pairs: Pairs
    weights: Floats | None = None


def link_row_sets(graph: Graph, rows: Pairs, weights: Floats | None) -> list[LinkRows]:
    """List the sets of a graph's rows that degrees may count: all, and each large relation's."""
    pairs = graph.nodes_of(rows)
    row_sets = [LinkRows(pairs, weights)]
    if graph.relation_names:
        relations = graph.relations_of(rows[:, 0])
        for relation in np.argsort(-np.bincount(relations))[:_RELATIONS_COMPARED]:
            is_kept = relations == relation
            row_sets.append(LinkRows(pairs[is_kept], None if weights is None else weights[is_kept]))
    return row_sets


class DegreeDetector:
    """Compares columns of numbers with every kind of degree, on a sample of the nodes."""

    def __init__(self, num_nodes: int, row_sets: Iterable[LinkRows]) -> None:
        """Keep the rows of links to count degrees in. They are counted when first needed.

        Args:
            row_sets: Sets of rows, each of which gives its own degrees to compare a column with.
        """
        self._num_nodes = num_nodes
        self._row_sets = list(row_sets)

    @cached_property
    def _degrees(self) -> list[Array]:
        """Every kind of degree in every set of rows, each as an array by node."""
        return [each for rows in self._row_sets for each in _count_degrees(rows, self._num_nodes)]

    @staticmethod
    def sample(count: int) -> Ints:
        """Choose which of `count` rows of attributes to compare."""
        return np.arange(0, count, count // _NODES_COMPARED + 1)

    def find(self, nodes: Ints, values: Floats) -> Array:
        """Say of each column whether it is a degree, or a rescaled one such as its logarithm.

        Args:
            nodes: [rows] the node of each row.
            values: [rows, columns], with NaN where a value is missing. That counts as 0.
        """
        values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
        found = np.zeros(values.shape[1], bool)
        if not len(nodes):
            return found
        standardised = _standardised(values)
        for all_degrees in self._degrees:
            degrees = all_degrees[nodes]
            correlations = _standardised(degrees) @ standardised / len(nodes)
            suspects = np.flatnonzero(np.abs(correlations) >= _LEAST_CORRELATION)
            columns = values[:, suspects]
            found[suspects] |= _equals(columns, degrees) | _follows(columns, degrees)
        return found


def _standardised(values: Array) -> Array:
    """Shift and scale each column to a mean of 0 and, unless it is constant, a deviation of 1."""
    spread = values.std(axis=0)
    return np.asarray((values - values.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _count_degrees(rows: LinkRows, num_nodes: int) -> list[Array]:
    """Count each node's links in all the usual ways.

    These are out, in and both; with and without repeats; with and without self-loops; and weighted.
    """
    size = num_nodes + 1  # one more node stands for every id that is no node
    pairs = np.where(rows.pairs < 0, num_nodes, rows.pairs)
    directed_links = _distinct_pairs(pairs, size)
    undirected_links = _distinct_pairs(np.sort(directed_links, axis=1), size)
    degrees = []
    for counted in (undirected_links, directed_links, pairs):
        degrees += _out_in_and_total_degrees(counted, size)
    if rows.weights is not None:
        degrees += _out_in_and_total_degrees(pairs, size, rows.weights)
    without_duplicates = {each.tobytes(): each for each in degrees}
    return list(without_duplicates.values())


def _distinct_pairs(pairs: Pairs, num_nodes: int) -> Pairs:
    """Drop the repeats of ordered pairs, and sort the rest."""
    keys = distinct(pairs[:, 0] * num_nodes + pairs[:, 1])
    return np.column_stack(np.divmod(keys, num_nodes))


def _out_in_and_total_degrees(
    pairs: Pairs, num_nodes: int, weights: Floats | None = None
) -> list[Array]:
    """Count each node's pairs outward, inward and in all, with self-loops and without them."""
    outward, inward = (np.bincount(ends, weights, num_nodes) for ends in pairs.T)
    total = outward + inward
    is_loop = pairs[:, 0] == pairs[:, 1]
    if not is_loop.any():
        return [outward, inward, total]
    loop_weights = None if weights is None else weights[is_loop]
    loops = np.bincount(pairs[is_loop, 0], loop_weights, num_nodes)
    without_loops = [outward - loops, inward - loops, total - loops, total - 2 * loops]
    return [outward, inward, total, *without_loops]


def _equals(values: Floats, degrees: Array) -> Array:
    """Say of each column whether it equals the degrees nearly always, even unusual ones."""
    levels, counts = np.unique(degrees, return_counts=True)
    is_unusual = degrees != levels[counts.argmax()]
    if not is_unusual.any():
        return np.zeros(values.shape[1], bool)
    is_equal = np.isclose(values, degrees[:, None], rtol=1e-3, atol=0)
    everywhere = is_equal.mean(axis=0) >= _SHARE_EQUAL
    return np.asarray(everywhere & (is_equal[is_unusual].mean(axis=0) >= _SHARE_EQUAL))


def _follows(values: Floats, degrees: Array) -> Array:
    """Say of each column whether it is a rising or falling function of the degrees."""
    order = np.argsort(degrees)
    grows = np.diff(degrees[order]) > 0
    levels = np.count_nonzero(grows) + 1
    if levels < _FEWEST_LEVELS or len(degrees) < 2 * _FEWEST_LEVELS:
        return np.zeros(values.shape[1], bool)
    steps = np.diff(values[order], axis=0)
    is_function = (steps[~grows] == 0).all(axis=0)
    is_monotonic = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    changes_often = np.count_nonzero(steps, axis=0) + 1 >= _FEWEST_LEVELS
    return np.asarray(is_function & is_monotonic & changes_often)
