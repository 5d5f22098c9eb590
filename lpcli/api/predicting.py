"""Finding the missing links with a saved run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from pydantic import Field

from lpcli.api.opening import AnyPath, OpenOptions, OpenRequest
from lpcli.arrays import Pairs
from lpcli.data.dataset import Dataset
from lpcli.errors import InputError
from lpcli.evaluation.predictor import Prediction, Predictor
from lpcli.execution.executor import Job, Monitor
from lpcli.files import write_output
from lpcli.reports.predictions import Row, csv_lines, flat_row, prediction_rows, search_sentences
from lpcli.runs.outputs import check_output
from lpcli.runs.records import Setup

if TYPE_CHECKING:
    import pandas as pd

MAX_TOP, MAX_PAIRS = 10**6, 10**8
_TOP_OF_A_NODE = 10


class PredictOptions(OpenOptions, total=False):
    """What to predict. Each key is the command-line option of that name; `nodes` is --node."""

    top: int | None
    nodes: Sequence[object]
    pairs: str | Path | None
    encoding: str | None
    explain: bool
    max_pairs: int | None
    output: str | Path | None


class _Request(OpenRequest):
    top: Annotated[int, Field(ge=1, le=MAX_TOP)] | None = None
    nodes: Annotated[list[object], Field(strict=False)] = Field(default_factory=list)
    pairs: AnyPath | None = None
    encoding: str | None = None
    explain: bool = False
    max_pairs: Annotated[int, Field(ge=1, le=MAX_PAIRS)] | None = None
    output: AnyPath | None = None


@dataclass(frozen=True)
class Predicted:
    """Scored pairs under the user's own ids, with what there is to say about the search."""

    setup: Setup
    prediction: Prediction
    rows: list[Row]
    sentences: list[str]

    @property
    def search(self) -> dict[str, Any]:
        """What was searched, and how the same search does where the answers are known."""
        found = self.prediction
        return {
            "model": self.setup.model,
            "dataset": self.setup.dataset,
            "candidates": found.candidates,
            "exhaustive": found.exhaustive,
            "trust": asdict(found.trust) if found.trust else None,
        }


def predict(run: str | Path, **options: Unpack[PredictOptions]) -> "pd.DataFrame":
    """List the `top` missing links, of the graph or of each of `nodes`, or score a file of `pairs`.

    The columns are those of the command's CSV, and `attrs` holds the rest of its JSON.
    """
    import pandas as pd  # slow to import

    predicted = predict_links(run, **options)
    columns = None if predicted.rows else ["source", "target", "score"]
    frame = pd.DataFrame([*map(flat_row, predicted.rows)], columns=columns)
    frame.attrs = predicted.search
    return frame


def predict_links(run: str | Path, **options: Unpack[PredictOptions]) -> Predicted:
    """Do the work of `predict`, and write its CSV file if an `output` is given."""
    from lpcli.evaluation.evidence import gather_evidence  # which imports numba

    monitor = options.pop("monitor", Monitor())
    asked = _Request.parse(options, "option")
    if (asked.pairs is None) == (asked.top is None and not asked.nodes):
        raise InputError("give --top K, perhaps with --node ID, or else --pairs FILE.")
    saved, hardware = asked.open(run)
    dataset = saved.dataset
    if asked.output:
        check_output(asked.output, filter(None, [*saved.files, asked.pairs]), saved.store)
    pairs = _read_queries(asked.pairs, dataset, asked.encoding) if asked.pairs else None
    nodes = dataset.find_nodes([*map(str, asked.nodes)]) if asked.nodes else None

    split = saved.split()
    model = saved.model(split, hardware, monitor.follow(Job(saved.run.spec)))
    predictor = Predictor(model, dataset, split)
    if pairs is None:
        if saved.run.spec.setup.protocol.negatives == "reversed":
            raise InputError(
                "this run has learned which way a link points, not where one is missing. Give "
                "--pairs, or train without --negatives reversed."
            )
        most = asked.max_pairs or max(saved.declaration.search_pairs, 10 * (asked.top or 0))
        found = predictor.top(asked.top or _TOP_OF_A_NODE, nodes, most)
        sentences = search_sentences(dataset, found, nodes is not None)
    else:
        found, sentences = predictor.score(pairs), []
    evidence = gather_evidence(dataset, found.pairs) if asked.explain else []
    parts = model.contributions(dataset.graph, found.pairs) if evidence else {}
    rows = prediction_rows(dataset, found, evidence, parts)
    if asked.output:
        write_output(asked.output, csv_lines(rows))
    return Predicted(saved.run.spec.setup, found, rows, sentences)


def _read_queries(path: Path, dataset: Dataset, encoding: str | None) -> Pairs:
    from lpcli.data.own.queries import read_known_pairs  # which imports Arrow

    rows, pairs = read_known_pairs(path, dataset, encoding)
    if (loops := pairs[:, 0] == pairs[:, 1]).any() and not dataset.given:
        raise InputError(
            f"{rows.table.at(int(loops.argmax()))}: a node cannot be linked to itself."
        )
    return pairs
