"""A model for `lpcli train`: PageRank, with one constant for all pairs in different components."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from lpcli.models.base import Training
from lpcli.models.heuristics.diffusion import PageRank

CONSTANTS = 10.0 ** -np.arange(0, 12.5, 0.5)


class PageRankAcrossComponents(PageRank):
    """The constant is chosen on validation."""

    def fit(self, validate):
        scores = []
        for constant in CONSTANTS:
            self.constant = constant
            scores.append(validate(self.scorer(self.train)))
        self.constant = CONSTANTS[np.argmax(scores)]
        return Training()

    def scorer(self, graph):
        indptr, indices = graph.adjacency
        matrix = csr_array((np.ones(len(indices)), indices, indptr), (graph.num_nodes,) * 2)
        component, pagerank = connected_components(matrix)[1], super().scorer(graph)

        def score(pairs):
            apart = component[pairs[:, 0]] != component[pairs[:, 1]]
            return np.where(apart, self.constant, pagerank(pairs))

        return score

    def weights(self):
        return {"constant": np.array([self.constant])}

    def restore(self, weights):
        [self.constant] = weights["constant"]
