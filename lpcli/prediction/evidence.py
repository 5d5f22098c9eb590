"""What the graph says for a pair, whichever model scored it."""

import math
from dataclasses import dataclass

import numpy as np

from lpcli.arrays import Pairs
from lpcli.kernels.distances import detours
from lpcli.kernels.neighbours import neighbour_lists
from lpcli.tasks.dataset import Dataset

_MOST_PATHS = 1e18  # the count of paths is a float, which may be beyond any integer column


@dataclass(frozen=True)
class Evidence:
    """The neighbourhood statistics that are shown beside one predicted pair.

    All of them ignore direction and relations, and leave out the pair's own link if there is one.

    Attributes:
        distance: The length of the shortest path between the two nodes, or None if there is none.
        paths: The number of paths of that length.
        via: The ids of the common neighbours, those with the fewest links first.
    """

    common_neighbours: int
    distance: int | None
    paths: int
    adamic_adar: float
    jaccard: float
    via: list[str]


def gather_evidence(dataset: Dataset, pairs: Pairs) -> list[Evidence]:
    """Find each pair's common neighbours and shortest paths in the whole graph."""
    graph = dataset.graph.view()
    ids = dataset.names.ids
    pairs = np.ascontiguousarray(dataset.graph.nodes_of(pairs))
    starts, common, _ = neighbour_lists(*graph.adjacency, pairs, True, graph.num_nodes)
    common_by_pair = np.split(common, starts[1:])[:-1]
    distances, path_counts = detours(*graph.adjacency, pairs)
    degree_sums = graph.degrees[pairs].sum(axis=1) - 2 * graph.has_links(pairs)

    evidence = []
    for shared, distance, paths, degree_sum in zip(
        common_by_pair, distances, path_counts, degree_sums, strict=True
    ):
        degrees = graph.degrees[shared]
        num_neighbours_of_either = int(degree_sum) - len(shared)
        evidence.append(
            Evidence(
                common_neighbours=len(shared),
                distance=int(distance) if math.isfinite(distance) else None,
                paths=int(min(paths, _MOST_PATHS)),
                adamic_adar=float((1 / np.log(degrees)).sum()),
                jaccard=len(shared) / max(num_neighbours_of_either, 1),
                via=[ids[node] for node in shared[np.argsort(degrees, kind="stable")]],
            )
        )
    return evidence
