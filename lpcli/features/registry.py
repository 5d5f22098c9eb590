"""Which feature groups there are, in the order of their columns.

A group may read the columns of those before it. The order also decides which columns a tree draws,
so a new group goes at the end of `_FOR_PAIRS_AND_LISTS`. There it is never computed for stored
trees that do not know it.
"""

from typing import TypeAlias

from lpcli.features.group import FeatureGroup
from lpcli.features.groups import (
    content,
    degrees,
    direction,
    ease,
    lists,
    look_alikes,
    relations,
    signs,
    smoothing,
    walks,
    weights,
)

GroupTypes: TypeAlias = tuple[type[FeatureGroup], ...]

_NODE_STATISTICS: GroupTypes = (
    degrees.DegreeStatistics,
    content.ContentStatistics,
    look_alikes.LookAlikeStatistics,
)
_DOT_PRODUCTS: GroupTypes = (
    smoothing.Diffusion,
    smoothing.LowRankAdjacency,
    content.ContentCosines,
    content.ContentRegressions,
    look_alikes.LookAlikeDiffusion,
)
_FOR_PAIRS_AND_LISTS: GroupTypes = (
    weights.WeightFeatures,
    direction.DirectionFeatures,
)

# For single pairs, such as links and their sampled negatives.
PAIR_GROUPS: GroupTypes = (
    walks.WalksBetweenEnds,
    *_NODE_STATISTICS,
    walks.WalkRatios,
    *_DOT_PRODUCTS,
    content.ContentDistance,
    content.ClosestNeighbours,
    ease.EaseScores,
    *_FOR_PAIRS_AND_LISTS,
    signs.SignFeatures,
)

# For the entries of retrieved lists of candidates.
LIST_GROUPS: GroupTypes = (
    lists.RetrievalColumns,
    lists.WalksByDegree,
    lists.LowRankScores,
    lists.ContentScores,
    ease.EaseScores,
    lists.RelativeToBest,
    *_DOT_PRODUCTS,
    *_NODE_STATISTICS,
    lists.ClosestByLowRank,
    content.ClosestNeighbours,
    *_FOR_PAIRS_AND_LISTS,
)

# For lists that come from a stream's events alone, without a snapshot of its graph.
EVENT_LIST_GROUPS: GroupTypes = (
    lists.RetrievalColumns,
    lists.RelativeToBest,
)

# For the lists of a typed graph. Their paths and tokens are among the columns of retrieval.
TYPED_LIST_GROUPS: GroupTypes = (
    lists.RetrievalColumns,
    lists.RelativeToBest,
    relations.RoleCounts,
    relations.RelationStatistics,
    relations.TypedRecency,
    degrees.DegreeStatistics,
    smoothing.Diffusion,
    content.ContentStatistics,
    content.ContentCosines,
)
