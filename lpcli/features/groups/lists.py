"""The features that only an entry of a retrieved list has. Each sees the pair from its node."""

import numpy as np

from lpcli.arrays import Floats
from lpcli.features.group import Columns, FeatureGroup, PairBlock
from lpcli.features.groups.content import NEIGHBOURS_COMPARED_IN_LISTS, ContentGroup
from lpcli.features.inputs import FeatureInputs
from lpcli.features.node_vectors import unit_rows
from lpcli.features.retrieval import CandidateLists
from lpcli.kernels.vectors import banded_dots, nearest_neighbour_dots, pair_dots

_RANK_DIVISORS = (16, 4, 2, 1)  # a low-rank score is taken at the whole rank over each of these
_CLOSENESS_RANK = 128

# The walks and the votes of these kinds are also given over the partner's √degree.
_BY_DEGREE = ("count", "smooth", "flow", "cosine_2", "sharp")

# These columns are also given as a share of their highest value in the list.
_SHARES_OF_BEST = (
    *("walks_2_flow", "walks_2_smooth_by_degree", "walks_3_smooth_by_degree", "walks_3_flow"),
    *("walks_3_cosine_2", "walks_3_sharp", "walks_4_smooth_by_degree", "walks_5_smooth_by_degree"),
    *("similar_sum", "similar_sum_2", "similar_back_sum", "votes_cosine_2", "votes_sharp"),
    *("low_rank_over_1", "low_rank_over_4", "low_rank_smooth", "ease", "content", "degree_partner"),
    *("pair_count", "pair_by_turns_1", "pair_by_turns_2", "recent_walks_2", "recent_walks_3"),
    # Of a typed graph.
    *("path_best", "path_sum", "path_focus_sum", "path_local_best", "path_flow", "path_walks"),
    *("closeness", "token_best", "token_mean", "neighbour_sum", "back_best", "back_cosine"),
    *("role_share", "factor_forward", "factor_back", "factor_pair"),
)
# These are logarithms, and so are given as their difference from the highest value.
_DIFFERENCES_FROM_BEST = (
    *(f"{tally}_decayed_{rate}" for tally in ("pair", "back", "partner_in") for rate in range(6)),
    "retrieval_score",
)


class RetrievalColumns(FeatureGroup):
    """Passes on the columns that the retrievers computed, but none that this graph leaves empty."""

    needs_whole_lists = True

    def columns(self, block: PairBlock) -> Columns:
        """Pass on the columns that retrieval computed for the block's lists.

        Votes are left out if there is no content. In a bipartite graph, so are the walks and votes
        that end on the node's own side.
        """
        assert block.lists is not None
        empty_prefixes: tuple[str, ...] = ()
        if self.inputs.content is None:
            empty_prefixes += ("votes",)
        if self.inputs.graph.bipartite:  # these end on the node's own side
            empty_prefixes += ("walks_2", "walks_4", "votes_2")
        return {
            name: values
            for name, values in block.lists.columns.items()
            if not name.startswith(empty_prefixes)
        }


class WalksByDegree(FeatureGroup):
    """Gives the partner's degree, and the retriever's walks and votes over its square root."""

    needs_whole_lists = True

    def columns(self, block: PairBlock) -> Columns:
        """Give `degree_partner`, and earlier walk and vote columns divided by its square root."""
        columns: Columns = {"degree_partner": self.inputs.degrees[block.pairs[:, 1]]}
        roots = _root_degrees(columns["degree_partner"])
        for name, values in block.columns.items():
            if name.startswith(("walks", "votes")) and name.endswith(_BY_DEGREE):
                columns[f"{name}_by_degree"] = values / roots
        return columns


class LowRankScores(FeatureGroup):
    """Scores the pair by retrieval's low-rank factors, at several ranks and scalings."""

    needs_whole_lists = True
    prefixes = ("low_rank_",)

    def __init__(self, inputs: FeatureInputs) -> None:
        """Take retrieval's low-rank factors, and precompute their lengths and a smoothed form.

        The smoothed form weighs the sources' leading components more heavily.
        """
        super().__init__(inputs)
        assert inputs.low_rank is not None
        self._sources = inputs.low_rank.sources
        self._targets = inputs.low_rank.targets
        self._smoothed_sources = self._sources * inputs.low_rank.squared_values**4
        self._source_lengths = np.linalg.norm(self._sources, axis=1).clip(1e-12)
        self._target_lengths = np.linalg.norm(self._targets, axis=1).clip(1e-12)
        self._ranks = self._sources.shape[1] // np.array(_RANK_DIVISORS)

    def columns(self, block: PairBlock) -> Columns:
        """Give each pair's dot product of low-rank factors, at the full rank and three lower ones.

        Further columns are the full score and the length of the target's factors, both over the
        partner's √degree, the cosine of the two ends' factors, and the smoothed score.
        """
        pairs = self.inputs.source_first(block.pairs)
        scores = banded_dots(self._sources, self._targets, pairs, self._ranks)
        columns: Columns = {
            f"low_rank_over_{divisor}": values
            for divisor, values in zip(_RANK_DIVISORS, scores, strict=True)
        }
        full_scores = scores[-1]
        roots = _root_degrees(block.columns["degree_partner"])
        source_lengths = self._source_lengths[pairs[:, 0]]
        target_lengths = self._target_lengths[pairs[:, 1]]
        columns["low_rank_by_degree"] = full_scores / roots
        columns["low_rank_length"] = target_lengths / roots
        columns["low_rank_angle"] = full_scores / (source_lengths * target_lengths)
        columns["low_rank_smooth"] = pair_dots(self._smoothed_sources, self._targets, pairs)
        return columns


class ContentScores(ContentGroup):
    """Gives the cosine of the ends' content, and its standard score among the node's cosines."""

    needs_whole_lists = True

    def columns(self, block: PairBlock) -> Columns:
        """Give each pair's content cosine, raw and standardised among the list node's cosines."""
        cosines = self.inputs.required_content.cosines(block.pairs)
        mean = block.columns["mean_content"]
        spread = block.columns["content_spread"].clip(1e-6)
        return {"content": cosines, "content_standard_score": (cosines - mean) / spread}


class RelativeToBest(FeatureGroup):
    """Gives some earlier columns again, each relative to its highest value in the node's list.

    Only retrieved candidates can be the best, so that a pair's score is the same whichever other
    pairs are asked about.
    """

    needs_whole_lists = True

    def columns(self, block: PairBlock) -> Columns:
        """Give some earlier columns as `NAME_relative`, against the best retrieved in each list.

        Logarithmic columns become differences from that best value, and the others shares of it.
        """
        assert block.lists is not None
        lists = block.lists
        columns: Columns = {}
        for name in (*_SHARES_OF_BEST, *_DIFFERENCES_FROM_BEST):
            if name not in block.columns:
                continue
            values = block.columns[name]
            if name == "degree_partner":  # here a partner without links counts as having one
                values = values.clip(1)
            if name not in lists.bests:
                lists.bests[name] = _highest_retrieved(values, lists)
            best = lists.bests[name]
            if name in _DIFFERENCES_FROM_BEST:
                columns[f"{name}_relative"] = values - np.repeat(best, lists.rows.sizes)
            else:
                columns[f"{name}_relative"] = values / np.repeat(best.clip(1e-20), lists.rows.sizes)
        return columns


class ClosestByLowRank(FeatureGroup):
    """Gives the highest cosine in low-rank factors between the target and a source's neighbour."""

    prefixes = ("low_rank_closest",)

    def __init__(self, inputs: FeatureInputs) -> None:
        """Scale the nodes' leading low-rank target factors to unit length, for taking cosines."""
        super().__init__(inputs)
        assert inputs.low_rank is not None
        self._unit_factors = unit_rows(inputs.low_rank.targets[:, :_CLOSENESS_RANK])

    def columns(self, block: PairBlock) -> Columns:
        """Give `low_rank_closest`, the target's top factor cosine with a neighbour of the source.

        Only a limited number of the neighbours are compared.
        """
        adjacency = self.inputs.simple.adjacency
        target_first = self.inputs.source_first(block.pairs)[:, ::-1].copy()
        cosines = nearest_neighbour_dots(
            *adjacency, self._unit_factors, target_first, NEIGHBOURS_COMPARED_IN_LISTS
        )
        return {"low_rank_closest": cosines}


def _highest_retrieved(values: Floats, lists: CandidateLists) -> Floats:
    """Find the highest of [entries] values among each list's retrieved candidates, or else NaN."""
    is_filled = lists.rows.sizes > 0
    retrieved = np.where(lists.is_given, np.nan, values)
    highest = np.full(len(is_filled), np.nan, retrieved.dtype)
    highest[is_filled] = np.fmax.reduceat(retrieved, lists.rows.indptr[:-1][is_filled])
    return highest


def _root_degrees(degrees: Floats) -> Floats:
    """Take the square roots of degrees, with 1 for a node without links."""
    return np.asarray(np.sqrt(degrees.clip(1)))
