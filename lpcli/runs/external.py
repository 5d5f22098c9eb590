"""Scores that another program made on an exported split, judged as lpcli's own are."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lpcli.arrays import Array, Floats, Ints
from lpcli.datasets.catalog import Source
from lpcli.errors import InputError
from lpcli.evaluation.evaluation import Evaluation
from lpcli.evaluation.evaluator import evaluate, evaluate_test
from lpcli.evaluation.metrics import nearly_constant
from lpcli.graph.csr import Csr
from lpcli.graph.graph import Graph
from lpcli.models.ranker import Ranker
from lpcli.runs.records import EXTERNAL, Result, Run, RunSpec, Setup
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import METRICS
from lpcli.tasks.queries import Queries
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Task
from lpcli.version import __version__


@dataclass(frozen=True, eq=False)
class _GivenScores:
    """The scores in another program's file. Called with pairs, it looks up theirs, or NaN.

    Attributes:
        scored: The graph whose links are the pairs in the file.
        values: [links + nodes] the score of each link, then that of each node with itself.
    """

    scored: Graph
    values: Floats

    def __call__(self, pairs: Ints) -> Floats:
        """Look up the file's score for each of the [pairs, 2], with NaN where it has none."""
        nan_at_the_end = np.append(self.values, np.nan)
        return nan_at_the_end[_score_positions(self.scored, pairs)]

    def ranker(self) -> Ranker:
        """Make a Ranker whose rows have the given pairs. Under full ranking the rest rank last."""
        indptr, indices, _ = self.scored.outgoing
        nodes = np.repeat(np.arange(self.scored.num_queries), np.diff(indptr))
        rows = Csr(indptr, indices, self(np.column_stack([nodes, indices])))
        width = max(int(rows.sizes.max()), 1)
        return Ranker.with_rows(self, rows.take_rows, width)

    def unscored_pairs(self, queries: Queries) -> Array:
        """List the queries' pairs that need a score and have none. Full ranking needs none."""
        if queries.num_lists:
            return queries.positives[:0]
        pairs = np.concatenate([queries.positives, queries.negatives.pairs.reshape(-1, 2)])
        return np.asarray(pairs[np.isnan(self(pairs))])


def judge_scores(
    path: Path,
    name: str,
    source: Source,
    dataset: Dataset,
    seeds: tuple[int, int],
    store: Store,
    encoding: str | None,
) -> Run:
    """Evaluate a file of another program's scores on a split, and store the result as a run.

    Every test pair must have a score. Validation metrics are computed if all its pairs have one.

    Args:
        name: What reports call the other program's model.
        seeds: The split's seed, and the seed to record for the run.
        encoding: The file's text encoding.
    """
    if not source.protocol.has_one_score_per_pair:
        raise InputError(
            "--scores cannot evaluate a stream (--update), because there a pair has a new score at "
            "each event, and the file has one score for each pair."
        )
    split_seed, seed = seeds
    task = split_dataset(dataset, source.protocol, split_seed)
    result, test = _evaluate_file(path, dataset, task, encoding)

    setup = Setup(
        model=name + EXTERNAL,
        revision=0,
        settings={},
        dataset=source.name,
        protocol=source.protocol,
    )
    spec = RunSpec(setup=setup, fingerprint=dataset.fingerprint, split_seed=split_seed, seed=seed)
    earlier = store.find(spec)
    if earlier and earlier.result.test != result.test:
        raise InputError(
            f"{store.folder(earlier)} holds other scores of '{name}' on this split. Give these "
            "another --name, or delete that folder."
        )
    run = Run(spec=spec, result=result, provenance={"lpcli": __version__})
    store.save_inputs([path, *dataset.files])
    store.save_run(run, history=[], test=test, weights={})
    return run


def _evaluate_file(
    path: Path, dataset: Dataset, task: Task, encoding: str | None
) -> tuple[Result, Evaluation]:
    """Compute the metrics of a file of scores, and return them with the test's scored pairs."""
    scores = _read_scores(path, dataset, encoding)
    missing = scores.unscored_pairs(task.test)
    if len(missing):
        example = " – ".join(dataset.names.ids[node] for node in dataset.graph.nodes_of(missing[0]))
        raise InputError(
            f"{path} has no score for {len(missing):,} test pairs, such as {example}. Score every "
            "row of test.csv, and give the dataset, options and seed that it was exported with."
        )
    test = evaluate_test(scores.ranker(), task.test_part)
    has_valid = not task.valid.num_lists and not len(scores.unscored_pairs(task.valid))
    result = Result(
        valid=evaluate(scores, task.valid).metrics if has_valid else dict.fromkeys(METRICS),
        test=test.metrics,
        nearly_constant=nearly_constant(test.scores),
        by_relation=test.by_relation(task.train),
        test_coverage=task.test.coverage,
        details={"scores": path.name},
    )
    return result, test


def _read_scores(path: Path, dataset: Dataset, encoding: str | None) -> _GivenScores:
    """Read a file of source, target and score. A pair that is given twice must have one score."""
    from lpcli.io.known_pairs import read_known_pairs  # which imports Arrow
    from lpcli.io.tables.values import numbers

    rows, pairs = read_known_pairs(path, dataset, encoding, "score")
    table = rows.table
    column = rows.column("score")
    if column is None and (table.header or len(table.columns) != 3):
        raise InputError(f"{path} needs the columns source, target and score.")
    given = numbers(table, 2 if column is None else column)
    graph = dataset.graph.on_same_nodes(pairs)
    positions = _score_positions(graph, pairs)
    values = np.full(len(graph.links) + graph.num_nodes, np.nan)
    values[positions[::-1]] = given[::-1]  # the first of each pair's rows stays

    # Scored in two batches, a pair can differ in the last digits of a 32-bit number.
    disagrees = ~np.isclose(given, values[positions], rtol=1e-5, atol=0)
    if disagrees.any():
        row = int(disagrees.argmax())
        earlier = np.argmax(positions == positions[row])
        raise InputError(
            f"{table.at(row)}: {rows.spell(row)} has another score than in {table.unit} "
            f"{table.lines[earlier]}. "
            "A pair has one score; in an undirected graph, whichever way round it is written."
        )
    return _GivenScores(graph, values)


def _score_positions(scored: Graph, pairs: Ints) -> Array:
    """Find each pair's position in `_GivenScores.values`, or -1 if it has none."""
    is_loop = pairs[:, 0] == pairs[:, 1]
    return np.where(is_loop, len(scored.links) + pairs[:, 0], scored.positions(pairs))
