"""The features that labelled negatives add for a pair: who gives and who gets bad links."""

from itertools import product
from typing import Any

import numpy as np

from lpcli.arrays import Array, Floats, Ints, Pairs
from lpcli.features.group import Columns, FeatureGroup, PairBlock, evaluate_wanted
from lpcli.features.groups.direction import FIRST_STEPS
from lpcli.features.groups.smoothing import low_rank_products
from lpcli.features.inputs import FeatureInputs
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.kernels.steps import three_step_sums, two_step_sums

_UNSEEN_LINKS = 5.0  # are added to a node's, so that a bias from a few links is small
_FITTING_ROUNDS = 10
_SIGNS = ("good", "bad")


class SignFeatures(FeatureGroup):
    """Gives each end's good and bad links, its biases, and the signed walks between the two.

    A node's bias as a source is the sum of (label − mean label) over its links, divided by their
    number plus 5. The fitted biases also allow for the biases of the nodes at the other ends.
    """

    prefixes = ("sign_",)

    def __init__(self, inputs: FeatureInputs) -> None:
        """Compute each node's counts and biases, and the matrices of good and of bad links."""
        super().__init__(inputs)
        graph = inputs.graph
        assert graph.labelled_negatives is not None
        self._by_sign = {"good": graph.links_alone, "bad": graph.labelled_negatives.links_alone}
        good, bad = (_from_each_end(each) for each in self._by_sign.values())
        pairs = np.concatenate([good, bad])
        labels = (np.arange(len(pairs)) < len(good)).astype(float)
        self._statistics = _node_statistics(pairs, labels, graph.num_nodes)

        signed = self._undirected("good") - self._undirected("bad")
        signed.sort_indices()
        degrees = np.diff(signed.indptr)
        self._signed = Csr.from_scipy(signed)
        self._damping = degrees.clip(1) ** -0.5
        self._products = low_rank_products("sign_low_rank", signed, degrees, inputs.signals)

    @classmethod
    def applies_to(cls, inputs: FeatureInputs) -> bool:
        """Say whether the graph has labelled negatives, without which the group is left out."""
        return inputs.graph.labelled_negatives is not None

    def columns(self, block: PairBlock) -> Columns:
        """Compute the features of each pair that depend on the signs of links."""
        has_roles = self.inputs.graph.has_roles
        pairs = block.pairs if has_roles else block.ends
        columns: Columns = {
            f"sign_{name}_{end}": values[nodes]
            for name, values in self._statistics.items()
            for end, nodes in zip(("source", "target"), pairs.T, strict=True)
        }
        for name in ("bias", "fitted_bias"):
            of_source = columns[f"sign_{name}_given_source"]
            columns[f"sign_{name}_sum"] = of_source + columns[f"sign_{name}_received_target"]
        good, bad = self._by_sign.values()
        if good.directed:
            reverses = pairs[:, ::-1]
            columns["sign_of_reverse"] = 1.0 * good.has_links(reverses) - bad.has_links(reverses)
        columns |= self._triads(pairs)
        columns["sign_walks_3"] = three_step_sums(
            self._signed, self._signed, self._signed, self._damping, block.ends, FIRST_STEPS
        )
        return columns | evaluate_wanted(self._products, block.ends, block)

    def _triads(self, pairs: Pairs) -> Columns:
        """Count the walks of two links between each pair's ends, by their signs and directions."""
        graph = self.inputs.graph
        if graph.bipartite:
            return {}
        ways = ("outgoing", "incoming") if graph.directed else ("outgoing",)
        links = {
            f"{sign}_{way}": getattr(self._by_sign[sign], way)
            for sign, way in product(_SIGNS, ways)
        }
        columns: Columns = {
            f"sign_triads_{first}_{second}": two_step_sums(
                links[first], links[second], self._damping, pairs
            )
            for first, second in product(links, repeat=2)
        }
        columns["sign_walks_2"] = two_step_sums(self._signed, self._signed, self._damping, pairs)
        return columns

    def _undirected(self, sign: str) -> Any:
        """Give the symmetric SciPy matrix of the links of one sign."""
        return self._by_sign[sign].view().outgoing.to_scipy()


def _from_each_end(graph: Graph) -> Pairs:
    """List a graph's links: both ways round, unless their ends have roles."""
    if graph.has_roles:
        return graph.links
    return np.concatenate([graph.links, graph.turned(graph.links)])


def _node_statistics(pairs: Pairs, labels: Floats, num_nodes: int) -> dict[str, Floats]:
    """Compute [nodes] counts and biases, from links with the label 1 and negatives with 0."""

    def shrunk_means(nodes: Ints, values: Floats) -> Floats:
        """Average the values by node, as if each node had some more of 0."""
        counts = np.bincount(nodes, minlength=num_nodes)
        return np.asarray(np.bincount(nodes, values, num_nodes) / (counts + _UNSEEN_LINKS))

    sources, targets = pairs.T
    deviations = labels - labels.mean()
    given: Floats = np.zeros(num_nodes)
    for _ in range(_FITTING_ROUNDS):
        received = shrunk_means(targets, deviations - given[sources])
        given = shrunk_means(sources, deviations - received[targets])
    statistics: dict[str, Array] = {"fitted_bias_given": given, "fitted_bias_received": received}
    for way, nodes, others in (("given", sources, targets), ("received", targets, sources)):
        bias = shrunk_means(nodes, deviations)
        statistics[f"bias_{way}"] = bias
        statistics[f"good_{way}"] = np.bincount(nodes, labels, num_nodes)
        statistics[f"bad_{way}"] = np.bincount(nodes, 1 - labels, num_nodes)
        # How the nodes at the other ends of its good links are seen, and those of its bad ones.
        for sign, has_sign in zip(_SIGNS, (labels, 1 - labels), strict=True):
            statistics[f"company_{sign}_{way}"] = shrunk_means(nodes, has_sign * received[others])
    return statistics
