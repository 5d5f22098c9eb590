"""Boosted trees, which are stored as LightGBM's text and applied without LightGBM."""

from collections.abc import Collection

import numpy as np

from lpcli.arrays import Floats, Ints, chunks
from lpcli.kernels.threads import map_ahead
from lpcli.kernels.trees import sum_of_leaves
from lpcli.models.boosted.tree_text import read_trees

# No power of two, at which all the columns would compete for the same places in the cache.
_ROWS_AT_ONCE = 10_000


class Trees:
    """An ensemble of boosted trees, which gives log-odds for rows of named features.

    Attributes:
        text: The trees as LightGBM writes them.
        names: All the features that the trees were trained on.
        needed_names: Those of them that some split tests, or that the caller needs. They are the
            columns of the features that the methods take, so the others need not be computed.
    """

    def __init__(self, text: str, other_names: Collection[str] = ()) -> None:
        """Read the trees from LightGBM's text. The `other_names` are needed too, by the caller."""
        self._other_names = other_names
        self._read(text)

    @property
    def num_trees(self) -> int:
        """The number of trees."""
        return len(self._arrays.split_starts) - 1

    def count_leaves(self) -> int:
        """Count the leaves of all the trees."""
        return len(self._arrays.leaf_values)

    def predict(self, features: Floats, first_tree: int = 0, threads: int = 1) -> Floats:
        """Sum the log-odds that the trees from `first_tree` on give each row of features.

        The sums are those of LightGBM's own `predict`, bit for bit.

        Args:
            features: [rows, needed_names] float32.
        """
        if features.shape[1] != len(self.needed_names):  # the kernel checks no bounds
            raise ValueError(f"expected {len(self.needed_names)} columns, not {features.shape[1]}")
        if not len(features):
            return np.zeros(0)

        def score(rows: Floats) -> Floats:
            """Apply the trees to some of the rows."""
            return sum_of_leaves(self._arrays, np.ascontiguousarray(rows.T), first_tree)

        blocks = chunks(features, _ROWS_AT_ONCE)
        workers = threads if min(threads, len(blocks)) > 1 else 0
        return np.concatenate(list(map_ahead(score, blocks, workers)))

    def shapley_values(self, features: Floats, threads: int = 1) -> dict[str, Floats]:
        """Split the score of each of [rows, needed_names] among all `names`, and a `baseline`."""
        if not self.num_trees:
            return {name: np.zeros(len(features)) for name in [*self.names, "baseline"]}
        import lightgbm  # slow to import, and scoring does without it

        all_features = np.zeros((len(features), len(self.names)), np.float32)
        all_features[:, self._columns] = features
        booster = lightgbm.Booster(model_str=self.text)
        parts = booster.predict(all_features, pred_contrib=True, num_threads=threads)
        return dict(zip([*self.names, "baseline"], np.asarray(parts).T, strict=True))

    def _read(self, text: str) -> None:
        """Take the trees of LightGBM's text, and point their splits at the needed columns."""
        self.names, arrays = read_trees(text)
        self.text = text
        self._columns = self._needed_columns(arrays.columns)
        self.needed_names = [self.names[column] for column in self._columns]
        self._arrays = arrays._replace(columns=self._columns.searchsorted(arrays.columns))

    def _needed_columns(self, tested_columns: Ints) -> Ints:
        """Choose the ascending positions in `names` to ask for, given each split's column."""
        others = [column for column, name in enumerate(self.names) if name in self._other_names]
        return np.union1d(tested_columns, np.array(others, np.int64))
