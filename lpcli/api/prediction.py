"""Finding the missing links, or the next ones."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lpcli.api.changed_file import file_has_changed
from lpcli.api.data import Data, as_data
from lpcli.api.default_run import default_run
from lpcli.api.link_predictor import LinkPredictor
from lpcli.api.prediction_options import PredictionOptions
from lpcli.datasets.catalog import SOURCES
from lpcli.datasets.like_run import (
    choices_like,
    read_with_encoding_of,
    reading_options_like,
    require_same_kind,
    with_relations_of,
)
from lpcli.datasets.user_files import OwnFiles
from lpcli.errors import InputError, refuse_options
from lpcli.execution.executor import Job, Monitor
from lpcli.execution.process_state import preserved_process_state
from lpcli.execution.saved_run import SavedRun
from lpcli.experiments.session import announce_reading, open_store, require_package
from lpcli.files import write_output
from lpcli.io.reading import Reading
from lpcli.models.base import DELIVERED_RULE
from lpcli.reports.formats.evidence_page import evidence_page
from lpcli.reports.predictions import (
    NO_TARGET_RELATION,
    REPLACED_COLUMNS,
    Columns,
    Row,
    as_rows,
    csv_lines,
    flat_row,
    with_other_columns,
)
from lpcli.reports.searches import SearchSummary
from lpcli.runs.run_folder import save_backtests
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import ProtocolChoices
from lpcli.wording import plural, some

if TYPE_CHECKING:
    import pandas as pd

    from lpcli.api.answers import Answer, Answers

log = logging.getLogger(__name__)

# The options that are about the graph. `encoding` is also about the file of `pairs`.
_DATA_KEYS = {*Reading.model_fields, *ProtocolChoices.model_fields} - {"encoding"}


@dataclass(frozen=True)
class Predicted:
    """The scored pairs of one prediction, under the user's own ids, with an account of the search.

    Attributes:
        title: Names the model and the graph.
        rows: One for each pair.
        sentences: Tell the user what was searched, and how far to trust the result.
        search: The same account as data, with the backtest's figures under "trust".
    """

    title: str
    rows: list[Row]
    sentences: list[str]
    search: dict[str, Any]


@preserved_process_state()
def predict(
    run: str | Path | None = None, *, dataset: object = None, **options: Any
) -> "pd.DataFrame":
    """List the likeliest missing links of a graph, or score given pairs.

    Args:
        run: A run's folder, or its name in the runs folder. Without one, `stack` is first trained
            on the `dataset`.
        dataset: What `load` returns or takes. By default it is the run's own graph.
        **options: `top` is the number of links to list: of the whole graph, of every node with
            `per_node`, or of each of `nodes`. `among` is a file of the only partners to propose.
            `pairs` is a file of pairs to score instead. The others are the command's
            `explain`, `max_pairs`, `encoding`, `output`, `runs`, `data_dir`, `device`, `threads`
            and `ray`, and the options of `load` for the `dataset`.

    Returns:
        A table with the columns of the command's CSV. Its `attrs` hold the rest of the JSON.

    Examples:
        >>> import lpcli
        >>> [run] = lpcli.train("aa", "lesmis").folders
        >>> links = lpcli.predict(run, nodes=["Valjean"], top=3)
        >>> links["source"].tolist()
        ['Valjean', 'Valjean', 'Valjean']
        >>> links["score"].is_monotonic_decreasing
        True
    """
    import pandas as pd  # slow to import

    predicted = predict_links(run, dataset, **options)
    columns = None if predicted.rows else ["source", "target", "score"]
    frame = pd.DataFrame([flat_row(row) for row in predicted.rows], columns=columns)
    frame.attrs = predicted.search
    return frame


def predict_links(run: str | Path | None, graph: object, **options: Any) -> Predicted:
    """Do the work of `predict` without pandas, and write its file if an `output` is given."""
    monitor = options.pop("monitor", Monitor())
    data_options = {key: options.pop(key) for key in _DATA_KEYS & options.keys()}
    if run is not None and "target_relation" in data_options:  # it chooses among the run's
        options["target_relation"] = data_options.pop("target_relation")
    asked = PredictionOptions.parse(options, "option")
    asked.check_combination()
    if graph is None and (run is None or data_options):
        raise InputError(
            "give a RUN, a graph with --dataset, or both. Options that say how a graph is read or "
            "split need --dataset."
        )
    if asked.encoding and isinstance(graph, str | Path) and Path(graph).exists():
        data_options["encoding"] = asked.encoding

    if run is None:
        data = as_data(graph, data_options, asked.data_dir)
        asked.check_on(data.dataset, open_store(asked.runs))  # before the training
        saved, hardware = asked.open(default_run(data, asked, monitor))
    else:
        saved, hardware = asked.open(run)
    dataset = saved.dataset
    if run is not None and graph is not None:
        dataset = _read_other_graph(saved, graph, data_options, asked.data_dir)
    asked.check_on(dataset, saved.store, saved.files)

    progress = monitor.follow(Job(saved.run.spec))
    model = LinkPredictor.from_run(saved, hardware, dataset, progress)
    other_columns: Columns = {}
    with _placed_answers(asked, model.answers, saved) as answers:
        if asked.pairs is None:
            answer = _search(asked, model, answers)
        else:
            answer, other_columns = _score(asked, answers)
    return _report(asked, model, saved, answer, other_columns)


@contextmanager
def _placed_answers(
    asked: PredictionOptions, answers: "Answers", saved: SavedRun
) -> Iterator["Answers"]:
    """Give what answers during the block: this process alone, or with a Ray cluster."""
    if asked.ray is None:
        yield answers
        return
    require_package("ray", "--ray", "ray")
    from lpcli.api.cluster_search import on_cluster

    job = Job(saved.run.spec, saved.declaration.code)
    with on_cluster(answers.predictor, job, asked.ray, asked.threads or 1) as predictor:
        log.info("Scoring on Ray at %s.", asked.ray)
        yield replace(answers, predictor=predictor)


def _read_other_graph(
    saved: SavedRun, graph: object, options: dict[str, Any], data_dir: Path | None
) -> Dataset:
    """Read another graph as the run's own was read, and with its encoding of attributes."""
    protocol_options = [key for key in options if key in ProtocolChoices.model_fields]
    refuse_options(protocol_options, "a saved run, whose protocol was fixed when it was trained")
    is_registered = isinstance(graph, str) and graph.lower() in SOURCES
    if not (is_registered or isinstance(graph, Data)):
        options = reading_options_like(saved.dataset, saved.protocol) | options
        options |= choices_like(saved.protocol).model_dump(exclude_defaults=True)
    data = as_data(graph, options, data_dir)
    other = read_with_encoding_of(saved.dataset, data.source) or data.dataset
    if isinstance(data.source.origin, OwnFiles):
        announce_reading(other)
    require_same_kind(other, saved.dataset)
    return with_relations_of(saved.dataset, other)


def _search(asked: PredictionOptions, model: LinkPredictor, answers: "Answers") -> "Answer":
    """Search the whole graph, or for the partners of every source or of the named nodes."""
    if not (asked.per_node or asked.nodes):
        return answers.top_links(asked.list_length, asked.max_pairs, asked.target_relation)
    nodes = asked.find_nodes(answers.predictor.dataset)
    among = None
    if asked.among:
        from lpcli.api.given_tables import read_id_list  # which imports every file format's reader

        names = read_id_list(asked.among, asked.encoding)
        among = model.allowed_partners(names, [each.is_target for each in nodes])
    answer = answers.partners(
        nodes or None, asked.list_length, among, asked.max_pairs, relations=asked.target_relation
    )
    if unknown := [*dict.fromkeys(each.name for each in nodes if each.node < 0)]:
        log.warning(
            "The most popular partners are listed for %s. The accuracy figures below do not apply "
            "to those rows. %s",
            plural(len(unknown), "unknown id"),
            answers.finder.describe_unknown(unknown[0]),
        )
    return (
        answer if asked.per_node else replace(answer, listing=replace(answer.listing, ranks=None))
    )


def _score(asked: PredictionOptions, answers: "Answers") -> tuple["Answer", Columns]:
    """Score the given pairs, and return their other columns too. Some id must be known."""
    from lpcli.api.given_tables import pair_table  # these import Arrow
    from lpcli.io.known_pairs import other_columns, read_asked_pairs

    dataset = answers.predictor.dataset
    options = {"encoding": asked.encoding, "bipartite": dataset.graph.bipartite, "layout": "edges"}
    reading = Reading.parse(options, "option")
    rows = read_asked_pairs(pair_table(asked.pairs, reading), dataset, reading)
    pairs = rows.node_numbers(dataset.names)
    unknown = np.argwhere(pairs < 0)
    problem = ""
    if len(unknown):
        row, side = unknown[0].tolist()
        name = rows.ids[side][row].as_py()
        problem = f"{rows.table.at(row)}: {answers.finder.describe_unknown(name, side)}"
        if row == 0 and not rows.certain_header:
            problem += " If this row is a header, name its columns source and target."
    if len(unknown) == pairs.size:
        raise InputError(problem)
    if asked.wants_page:
        asked.check_size(len(pairs))

    file_name = rows.table.path.name
    columns_note = rows.describe({}, fate="kept", replaced=REPLACED_COLUMNS)
    log.info("%s: %s. %s", file_name, plural(len(pairs), "pair"), columns_note)
    if problem:
        count = plural(len(np.unique(unknown[:, 0])), "pair")
        log.warning("No score for %s with an unknown id. %s", count, problem)
    answer = answers.scores(rows, asked.target_relation)
    if unscored := int(np.count_nonzero(answer.listing.notes == NO_TARGET_RELATION)):
        targets = some(answers.predictor.chosen_relations(()))
        problem = (
            f"{plural(unscored, 'pair')} whose relation is not one that the run predicts "
            f"({targets})."
        )
        if unscored == len(pairs):
            raise InputError(f"{rows.table.path} has only {problem}")
        log.warning("No score for %s", problem)
    return answer, other_columns(rows)


def _report(
    asked: PredictionOptions,
    model: LinkPredictor,
    saved: SavedRun,
    answer: "Answer",
    other_columns: Columns,
) -> Predicted:
    """Give an answer its backtest and its summary, store the backtest, and write any output."""
    predictor = model.answers.predictor
    dataset = predictor.dataset
    found = answer.prediction
    backtest = predictor.backtest(found.parts, answer.request) if answer.request else None
    save_backtests(saved.folder, predictor.backtests.record.to_json())

    is_own_graph = dataset is saved.dataset
    has_changed = file_has_changed(saved) if is_own_graph else None
    has_figures = bool(backtest) or not np.isnan(found.probabilities).all()
    is_optimistic = has_figures and saved.dataset.own.filtered_times_are_lost
    listed_nodes = np.unique(dataset.graph.nodes_of(found.pairs))
    listed_without_link = int((dataset.graph.degrees[listed_nodes] == 0).sum())
    rule = predictor.model.details.get(DELIVERED_RULE)
    summary = SearchSummary(
        found,
        answer.request,
        backtest,
        predictor.horizon,
        tried_on=None if is_own_graph else saved.dataset.name,
        changed_file=dataset.name if has_changed else None,
        left_out=dataset.statistics.isolated_nodes - listed_without_link,
        is_optimistic=is_optimistic,
        rule=str(rule) if rule else None,
        is_typed=predictor.protocol.typed,
    )
    sentences = summary.lines()

    explanation = None
    if asked.explain or asked.wants_page:
        explanation = model.answers.explain(answer, with_contributions=asked.explain)
    rows = as_rows(with_other_columns(answer.listing.columns(explanation), other_columns))
    model_name = saved.run.spec.setup.model
    title = f"{model_name} on {dataset.name}"
    if asked.output and asked.wants_page and explanation:
        reasons = answer.listing.for_each_row(explanation.reasons, [])
        write_output(asked.output, [evidence_page(title, sentences, rows, reasons)])
    elif asked.output:
        write_output(asked.output, csv_lines(rows))

    horizon = predictor.horizon
    search = {
        "model": model_name,
        "delivered_rule": rule,
        "dataset": dataset.name,
        "run": str(saved.folder),
        "candidates": found.num_scored,
        "exhaustive": found.exhaustive,
        "horizon": horizon.length if horizon else None,
        "forecast_from": horizon.start if horizon else None,
        "file_has_changed": has_changed,
        "trust": asdict(backtest) if backtest else None,
        "backtest_is_optimistic": is_optimistic,
    }
    return Predicted(title, rows, sentences, search)
