"""lpcli's own model: LightGBM over pair features, trained on folds of masked links."""

import hashlib
import time
from functools import cached_property

import lightgbm
import numpy as np

from lpcli.arrays import Array, Floats, Pairs, chunks
from lpcli.data.graph import Graph
from lpcli.models.base import Epoch, Model, Scorer, Training, Validate, require_like_features
from lpcli.models.boosted.content import Content
from lpcli.models.boosted.declarations import BoostingSettings
from lpcli.models.boosted.folds import count_targets, draw_folds
from lpcli.models.boosted.pair_features import PairFeatures

_SIGNALS, _COMPONENTS = 128, 384  # the widths of the views, unless the graph is too large
_VALUES_PER_VIEW, _NARROWEST = 2**25, 16
_PAIRS_AT_ONCE = 2**17
_REMEMBERED_PAIRS = 2**20  # of validation, whose features would be the same in every epoch


class Stack(Model[BoostingSettings]):
    trees: lightgbm.Booster

    @property
    def valid_share(self) -> float:
        return self.settings.valid_share

    def fit(self, validate: Validate) -> Training:
        settings, started = self.settings, time.perf_counter()
        examples = self._examples()
        self.trees = lightgbm.Booster(self._parameters(), examples)
        seconds = time.perf_counter() - started
        scorer, training = self._remembering_scorer(), Training()
        while not training.finished(settings.epochs, settings.patience):
            epoch, started = len(training.history) + 1, time.perf_counter()
            self.context.progress(0.5 + epoch / settings.epochs / 2, f"epoch {epoch}")
            for _ in range(settings.trees_per_epoch):
                self.trees.update()
            loss = float(self.trees.eval_train()[0][2])
            seconds += time.perf_counter() - started
            latest = Epoch(loss, validate(scorer), examples.num_data(), seconds)
            training, seconds = Training.of([*training.history, latest]), 0.0
        kept = (training.best_epoch or 0) * settings.trees_per_epoch
        self.trees = lightgbm.Booster(model_str=self.trees.model_to_string(kept))
        self.details |= {"trees": self.trees.num_trees(), "pair_features": self.trees.num_feature()}
        return training

    def scorer(self, graph: Graph) -> Scorer:
        features, names = self._features(graph), self.trees.feature_name()
        return lambda pairs: np.concatenate(
            [self._predict(features(part, names)) for part in chunks(pairs, _PAIRS_AT_ONCE)]
        )

    def contributions(self, graph: Graph, pairs: Pairs) -> dict[str, Floats]:
        """Shapley values, as LightGBM computes them for trees."""
        features, names = self._features(graph), self.trees.feature_name()
        parts = self.trees.predict(
            features(pairs, names), pred_contrib=True, num_threads=self.context.threads
        )
        return dict(zip([*names, "baseline"], np.asarray(parts).T, strict=True))

    def weights(self) -> dict[str, Array]:
        return {"trees": np.frombuffer(self.trees.model_to_string().encode(), np.uint8)}

    def restore(self, weights: dict[str, Array]) -> None:
        self.trees = lightgbm.Booster(model_str=weights["trees"].tobytes().decode())

    def count_parameters(self) -> int:
        return sum(tree["num_leaves"] for tree in self.trees.dump_model()["tree_info"])

    def _examples(self) -> lightgbm.Dataset:
        random, rows, labels = np.random.RandomState([self.context.seed, 1]), [], []
        done, targets = 0, count_targets(self.train, self.settings)
        for fold in draw_folds(self.train, self.settings, random):
            self.context.progress(done / targets / 2, "pair features")
            features = self._features(fold.graph)
            rows.append(features(np.concatenate([fold.links, fold.negatives]), features.names))
            labels.append(np.arange(len(rows[-1])) < len(fold.links))
            done, names = done + len(fold.links), features.names
            del features  # before the next fold's views are made
        return lightgbm.Dataset(rows, np.concatenate(labels), feature_name=names)

    def _remembering_scorer(self) -> Scorer:
        """For validation, which asks for the same pairs each time: only new trees are applied."""
        features = self._features(self.train)
        known: dict[bytes, tuple[Floats, Floats, int]] = {}  # rows, scores, trees applied

        def score(pairs: Pairs) -> Floats:
            key = hashlib.sha256(pairs.tobytes()).digest()
            rows, scores, applied = known.pop(key, None) or (
                features(pairs, features.names),
                0.0,
                0,
            )
            if applied < (grown := self.trees.current_iteration()):
                scores = scores + self._predict(rows, applied)
            if len(rows) + sum(len(entry[0]) for entry in known.values()) <= _REMEMBERED_PAIRS:
                known[key] = rows, np.asarray(scores), grown
            return np.asarray(scores)

        return score

    def _predict(self, rows: Floats, first_tree: int = 0) -> Floats:
        threads = self.context.threads
        return np.asarray(self.trees.predict(rows, first_tree, raw_score=True, num_threads=threads))

    def _features(self, graph: Graph) -> PairFeatures:
        size, is_train = graph.num_nodes, graph.features is self.train.features
        signals = self._train_signals if size == self.train.num_nodes else self._signals(size)
        content = self._train_content if is_train else self._content(graph)
        return PairFeatures(graph, signals, content, self.context.threads)

    @cached_property
    def _train_signals(self) -> Floats:
        return self._signals(self.train.num_nodes)

    @cached_property
    def _train_content(self) -> Content | None:
        return self._content(self.train)

    def _signals(self, size: int) -> Floats:
        random = np.random.RandomState([self.context.seed, 2])
        bits = random.randint(2, size=(size, _width(_SIGNALS, size)), dtype=np.int8)
        return (2 * bits - 1).astype(np.float32)

    def _content(self, graph: Graph) -> Content | None:
        if self.train.features is None or not self.settings.features:
            self.details["node_input"] = "the links alone"
            return None
        random, width = (
            np.random.RandomState([self.context.seed, 3]),
            _width(_COMPONENTS, graph.num_nodes),
        )
        return Content.of(require_like_features(graph, self.train), width, random)

    def _parameters(self) -> dict[str, object]:
        return {
            "objective": "binary",
            "learning_rate": self.settings.lr,
            "num_leaves": self.settings.leaves,
            "min_data_in_leaf": self.settings.leaf_pairs,
            "lambda_l2": self.settings.l2,
            "feature_fraction": self.settings.column_share,
            "feature_pre_filter": False,
            "max_bin": 63,
            "seed": self.context.seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": self.context.threads,
            "verbose": -1,
        }


def _width(most: int, num_nodes: int) -> int:
    return min(most, max(_VALUES_PER_VIEW // num_nodes, _NARROWEST))
