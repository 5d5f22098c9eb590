"""`LinkPredictor`: a model that is fitted once, stays loaded, and answers in the user's own ids."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from lpcli.api.conversions import (
    Relations,
    as_frame,
    as_list,
    frame_of_pairs,
    is_empty_frame,
    relation_names,
)
from lpcli.api.data import Data, as_data, load
from lpcli.api.default_run import DEFAULT_MODEL, for_full_ranking
from lpcli.api.given_ids import GivenIds, id_text
from lpcli.api.prediction_options import DEFAULT_TOP, MAX_PAIRS, MAX_TOP
from lpcli.api.run_options import OpenRequest
from lpcli.arrays import Array
from lpcli.errors import InputError
from lpcli.execution.hardware import Hardware, claim_hardware
from lpcli.execution.process_state import preserved_process_state
from lpcli.execution.saved_run import SavedRun
from lpcli.io.reading import Reading, is_frame
from lpcli.models.base import Context, Progress
from lpcli.models.registry import find_model
from lpcli.runs.run_folder import read_backtests, read_weights
from lpcli.schema import Schema
from lpcli.tasks.dataset import Dataset
from lpcli.wording import plural, some

if TYPE_CHECKING:  # these import pandas, Arrow or numba, which `lpcli --help` must not
    import pandas as pd

    from lpcli.api.answers import Answers
    from lpcli.api.trained_model import TrainedModel
    from lpcli.prediction.accuracy import BacktestMetrics

log = logging.getLogger(__name__)

_USUAL_TOP_LINKS = 100


class _Limits(Schema):
    """The sizes that a search is given."""

    top: Annotated[int, Field(ge=1, le=MAX_TOP, strict=False)]
    max_pairs: Annotated[int, Field(ge=1, le=MAX_PAIRS, strict=False)] | None


class _Training(Schema):
    """What a predictor is to be fitted with."""

    model: str
    settings: dict[str, Any]
    seed: Annotated[int, Field(ge=0, lt=2**32, strict=False)]


@dataclass(frozen=True)
class _Fitted:
    """All that a predictor has once it is fitted or loaded."""

    trained: "TrainedModel"
    hardware: Hardware
    answers: "Answers"


class LinkPredictor:
    """Predicts the missing or the next links of a graph, with any model.

    It works in the caller's process, stores no run, and leaves the process's random states and
    thread pools as it found them. One predictor must not be used by two threads at once.

    Examples:
        >>> import lpcli
        >>> import networkx as nx
        >>> model = lpcli.LinkPredictor("ra").fit(nx.karate_club_graph())
        >>> model.recommend([9], top=2)[["source", "rank"]].to_numpy().tolist()
        [[9, 1], [9, 2]]
        >>> model.save("club.lpcli")
        >>> len(lpcli.LinkPredictor.load("club.lpcli").top_links(5))
        5
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        threads: int | None = None,
        device: str = "auto",
    ) -> None:
        """Choose the model and the hardware. Nothing is computed before `fit`.

        Args:
            model: The model's name, or `FILE.py:Class`.
            settings: The hyperparameters that differ from the model's defaults and its preset.
            seed: The seed of the model and of the split.
        """
        given = {"model": model, "settings": dict(settings or {}), "seed": seed}
        self._training = _Training.parse(given, "option")
        self._hardware = OpenRequest.parse({"threads": threads, "device": device}, "option")
        self._state: _Fitted | None = None

    # Making one

    @preserved_process_state()
    def fit(self, graph: object, **options: Any) -> Self:
        """Train the model on a graph, calibrate it, and return this predictor.

        Args:
            graph: What `lpcli.load` returns or takes.
            **options: The keywords of `lpcli.load`. Unless `negatives` is among them, the model is
                validated by ranking all partners.
        """
        from lpcli.api.trained_model import TrainedModel

        training = self._training
        declaration = find_model(training.model)
        data = as_data(graph, options, None) if isinstance(graph, Data) else load(graph, **options)
        if data.column.negatives is None:
            data = for_full_ranking(data)
        asked = self._hardware
        hardware = claim_hardware(asked.device, asked.threads, declaration.library)
        trained = TrainedModel.fit(declaration, training.settings, training.seed, data, hardware)
        self._take(trained, hardware, trained.dataset, data.given_ids)
        self._make_usual_backtests(with_top_links=False)
        return self

    @classmethod
    @preserved_process_state()
    def load(
        cls,
        path: str | Path,
        *,
        threads: int | None = None,
        device: str = "auto",
        data_dir: str | Path | None = None,
    ) -> "LinkPredictor":
        """Open a file that `save` wrote, or a run's folder.

        Args:
            data_dir: For a run on a named dataset, the folder of raw datasets.
        """
        from lpcli.api.predictor_file import read_predictor

        asked = OpenRequest.parse(
            {"threads": threads, "device": device, "data_dir": data_dir}, "option"
        )
        path = Path(path).expanduser()
        if path.is_dir():
            return cls.from_run(*asked.open(path))
        trained, dataset, given_ids = read_predictor(path)
        hardware = claim_hardware(asked.device, asked.threads, trained.declaration.library)
        predictor = cls._like(trained, hardware)
        predictor._take(trained, hardware, dataset, given_ids)
        return predictor

    @classmethod
    def from_run(
        cls,
        run: SavedRun,
        hardware: Hardware,
        dataset: Dataset | None = None,
        progress: Progress = Context.progress,
    ) -> "LinkPredictor":
        """Make the predictor of an opened run, for its own graph or for another `dataset`."""
        from lpcli.api.trained_model import TrainedModel
        from lpcli.prediction.record import BacktestRecord

        record = BacktestRecord.from_json(read_backtests(run.folder))
        weights = read_weights(run.folder)
        trained = TrainedModel(run.declaration, run.run.spec, run.dataset, weights, record)
        predictor = cls._like(trained, hardware)
        predictor._take(trained, hardware, dataset or run.dataset, GivenIds(), progress)
        return predictor

    def save(self, path: str | Path) -> None:
        """Write one file with the model, its graph, its ids, its calibration and its `backtest`."""
        from lpcli.api.predictor_file import SavedPredictor, write_predictor

        with self._computing() as answers:
            self._make_usual_backtests(with_top_links=True)
        saved = SavedPredictor(self._fitted.trained, answers.predictor.dataset, answers.given_ids)
        write_predictor(saved, Path(path).expanduser())

    def update(
        self,
        links: object = None,
        *,
        features: object = None,
        source_features: object = None,
        target_features: object = None,
        **options: Any,
    ) -> Self:
        """Add links, nodes and attributes to the model's input, without any training.

        Args:
            links: A DataFrame or a file, with the columns that `fit` read. Its new ids are nodes.
            features: A DataFrame or a file of attributes, with a column of ids. Its rows replace
                those of known nodes, and its other ids become nodes.
            source_features: The same for the sources of a bipartite graph.
            target_features: The same for its targets.
            **options: How to read `links`, where that differs from `fit`: `source`, `target`,
                `relation`, `weight`, `time`, `time_format`, `header`, `separator` and `encoding`.
        """
        from lpcli.api.answers import Answers
        from lpcli.api.given_tables import attribute_table, pair_table
        from lpcli.prediction import updates

        with self._computing() as answers:
            dataset = answers.predictor.dataset
            reading = updates.update_reading(dataset, options)
            by_side = {None: features, 0: source_features, 1: target_features}
            attributes = [
                updates.read_new_attributes(dataset, attribute_table(given, reading), side)
                for side, given in by_side.items()
                if given is not None
            ]
            new_links = None
            given_ids = answers.given_ids
            if links is not None and not is_empty_frame(links):
                new_links = updates.read_new_links(dataset, pair_table(links, reading), reading)
                given_ids = given_ids.with_ids_of(links, new_links.rows.end_names)
            is_labelled = answers.predictor.protocol.negatives == "labelled"
            updated = updates.updated_dataset(dataset, new_links, attributes, is_labelled)
            predictor = answers.predictor.on(updated)
        self._state = replace(self._fitted, answers=Answers(predictor, given_ids))
        return self

    # Asking it

    def recommend(
        self,
        nodes: Iterable[Any] | None = None,
        top: int = DEFAULT_TOP,
        *,
        among: Iterable[Any] | None = None,
        relation: Relations = None,
        max_pairs: int | None = None,
    ) -> "pd.DataFrame":
        """List the `top` best partners of each node, or of every source if none is named.

        An unknown node gets the popular partners, with a `note` and without a score.

        Args:
            nodes: Their ids. Where the two sides of a bipartite graph share ids, these are the
                sources'; a target is then written as "target:7".
            among: The ids of the only partners to propose.
            relation: In a typed graph, one or more of the target relations. By default a node has
                a list for each target relation that nodes like it have.
            max_pairs: The most pairs to score.
        """
        limits = _Limits.parse({"top": top, "max_pairs": max_pairs}, "option")
        ids = None if nodes is None else as_list(nodes, "nodes")
        with self._computing() as answers:
            asked = None
            if ids is not None:
                asked = answers.finder.find(map(id_text, ids), prefers_sources=True)
            allowed = None
            if among is not None:
                names = [id_text(each) for each in as_list(among, "among")]
                allowed = self.allowed_partners(names, [each.is_target for each in asked or []])
            answer = answers.partners(
                asked, limits.top, allowed, limits.max_pairs, ids or (), relation_names(relation)
            )
        return as_frame(answer.listing.columns())

    def top_links(
        self,
        top: int = _USUAL_TOP_LINKS,
        *,
        relation: Relations = None,
        max_pairs: int | None = None,
    ) -> "pd.DataFrame":
        """List the `top` best pairs of the whole graph, scoring at most `max_pairs`.

        In a typed graph they are of the given `relation`, or else of any target relation.
        """
        limits = _Limits.parse({"top": top, "max_pairs": max_pairs}, "option")
        with self._computing() as answers:
            answer = answers.top_links(limits.top, limits.max_pairs, relation_names(relation))
        return as_frame(answer.listing.columns())

    def score(self, pairs: object, *, relation: str | None = None) -> "pd.DataFrame":
        """Return a copy of a DataFrame of pairs, with `score` and `probability` added.

        A pair with an unknown id gets neither, and a `note`.

        Args:
            pairs: A DataFrame, a file, or a list of pairs. The ends' columns are called as in the
                graph's own table, or `source` and `target`. For a typed graph the table also has a
                column of relations, or the list has triples of source, relation and target.
            relation: The relation of all the pairs, if they name none and there are several.
        """
        return self._scored_frame(pairs, relation, explain=False)

    def explain(self, pairs: object, *, relation: str | None = None) -> "pd.DataFrame":
        """Score pairs as `score` does, and add each one's `reasons` and evidence."""
        return self._scored_frame(pairs, relation, explain=True)

    @property
    def backtest(self) -> "pd.DataFrame":
        """The precision and the recall to expect, with their intervals and the simple rules'.

        There is a row for `recommend` with 10 partners for each linked node, one for the
        `newcomers` if the graph has any, and one for `top_links` with 100 pairs. A list whose
        backtest has no hidden link to find has no row.
        """
        import pandas as pd

        with self._computing():
            found = self._make_usual_backtests(with_top_links=True)
        rows = {name: {"top": top} | asdict(metrics) for name, (top, metrics) in found.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("list")

    def __repr__(self) -> str:
        """Name the model and, once it is fitted, its graph."""
        state = f"on {self.answers.predictor.dataset.name}" if self._state else "not fitted"
        return f"<lpcli.LinkPredictor {self._training.model}, {state}>"

    # For `lpcli.predict`, which also says how each answer was found

    @property
    def answers(self) -> "Answers":
        """What gives the answers, before they become DataFrames."""
        return self._fitted.answers

    def allowed_partners(self, names: Sequence[str], asks_targets: Sequence[bool]) -> Array:
        """Mark the nodes that `among` names, and warn of the ids that can be nobody's partner.

        Args:
            asks_targets: Whether each asked node is a target, so that its partners are sources.
        """
        finder = self.answers.finder
        if len(set(asks_targets)) > 1:
            raise InputError(
                "among lists the allowed partners, which are all on one side. Ask about sources or "
                "about targets, but not about both at once."
            )
        side = 0 if any(asks_targets) else 1
        allowed, left_out = finder.mark(names, side)
        if names and len(left_out) == len(names):
            raise InputError(
                "none of the ids in among has a link in the graph. "
                f"{finder.describe_unknown(names[0], side)}"
            )
        if left_out:
            count = plural(len(left_out), "id")
            log.warning("among: left out %s without a link (%s).", count, some(left_out))
        return allowed

    @classmethod
    def _like(cls, trained: "TrainedModel", hardware: Hardware) -> "LinkPredictor":
        """Make the unfitted predictor that has a trained model's settings and seed."""
        spec = trained.spec
        code = trained.declaration.code
        name = code.reference if code else spec.setup.model
        return cls(name, spec.setup.settings, spec.seed, hardware.threads, hardware.device)

    def _take(
        self,
        trained: "TrainedModel",
        hardware: Hardware,
        dataset: Dataset,
        given_ids: GivenIds,
        progress: Progress = Context.progress,
    ) -> None:
        """Answer from now on with this model, on this graph."""
        from lpcli.api.answers import Answers

        predictor = trained.predictor(hardware, progress)
        if dataset is not trained.dataset:
            predictor = predictor.on(dataset)
        self._state = _Fitted(trained, hardware, Answers(predictor, given_ids))

    @property
    def _fitted(self) -> _Fitted:
        """The state of a predictor that must have been fitted or loaded."""
        if self._state is None:
            raise InputError("this predictor is not fitted. Call fit, or LinkPredictor.load.")
        return self._state

    @contextmanager
    def _computing(self) -> Iterator["Answers"]:
        """Set the process up for the model during the block, and put it back afterwards."""
        with preserved_process_state():
            self._fitted.hardware.claim()
            yield self.answers

    def _make_usual_backtests(
        self, with_top_links: bool
    ) -> dict[str, tuple[int, "BacktestMetrics"]]:
        """Calibrate, and give each usual list's length and figures. None of it is done twice."""
        predictor = self.answers.predictor
        if not predictor.protocol.teaches_missing_links:
            return {}
        sources = predictor.sources()
        is_linked = predictor.dataset.graph.degrees[sources] > 0
        per_node = predictor.request(DEFAULT_TOP, per_node=True)
        lists = {
            "recommend": (sources[is_linked], per_node),
            "newcomers": (sources[~is_linked], per_node),
        }
        if with_top_links:
            whole_graph = predictor.request(_USUAL_TOP_LINKS, per_node=False)
            lists["top_links"] = sources[is_linked], whole_graph
        found = {}
        for name, (nodes, request) in lists.items():
            parts = predictor.planned_parts(nodes, request)
            for part in parts:
                predictor.backtests.calibration(part.audience)
            if metrics := predictor.backtest(parts, request):
                found[name] = request.count, metrics
        predictor.backtests.free_memory()
        return found

    def _scored_frame(self, pairs: Any, relation: str | None, explain: bool) -> "pd.DataFrame":
        """Score a table of pairs, and put the results beside its own columns."""
        from lpcli.api.given_tables import pair_table
        from lpcli.io.known_pairs import other_columns, read_asked_pairs
        from lpcli.reports.predictions import kept_name, with_other_columns

        if not (is_frame(pairs) or isinstance(pairs, str | os.PathLike)):
            pairs = frame_of_pairs(pairs, self.answers.predictor.protocol.typed)
        if is_empty_frame(pairs):
            return pairs.assign(score=0.0, probability=0.0)
        with self._computing() as answers:
            dataset = answers.predictor.dataset
            reading = Reading(bipartite=dataset.graph.bipartite, layout="edges")
            rows = read_asked_pairs(pair_table(pairs, reading), dataset, reading)
            answer = answers.scores(rows, relation_names(relation))
            explanation = answers.explain(answer, with_contributions=True) if explain else None
        columns = answer.listing.columns(explanation)
        if not is_frame(pairs):
            return as_frame(with_other_columns(columns, other_columns(rows)))
        del columns["source"], columns["target"]
        if rows.relation is not None:
            del columns["relation"]
        kept_names = {name: kept_name(name, columns) for name in pairs.columns}
        added = {name: values.to_numpy() for name, values in as_frame(columns).items()}
        return pairs.rename(columns=kept_names).assign(**added)
