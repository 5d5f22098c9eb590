"""What every model must do, as checks that train it on small generated graphs."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lpcli.arrays import Floats
from lpcli.errors import InputError, RunError
from lpcli.evaluation.evaluator import evaluate
from lpcli.evaluation.ranking import CandidateScoring
from lpcli.evaluation.scoring import score_pairs
from lpcli.experiments.check_cases import (
    DIRECTED_PROTOCOLS,
    NEWCOMERS,
    PROTOCOL,
    SPARSE_PROTOCOLS,
    STREAM,
    TIMED_PROTOCOLS,
    TYPED,
)
from lpcli.experiments.check_graphs import (
    EVENTS_PER_TIME,
    bare,
    directed_structureless,
    random_stream,
    small_structureless,
    sparse_structureless,
    structureless,
    typed_planted,
    typed_structureless,
    with_added_nodes,
    with_direction_and_weights,
)
from lpcli.experiments.check_runs import CheckRuns
from lpcli.models.ranker import Ranker
from lpcli.runs.records import Run
from lpcli.runs.run_folder import read_weights
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.lists import Lists
from lpcli.tasks.protocol import OFFICIAL, Protocol, official_protocol, with_typed_links
from lpcli.tasks.queries import Queries
from lpcli.tasks.splitting import split_dataset
from lpcli.tasks.task import Task

CHANCE_MARGIN = 0.075  # 3.5 standard errors of an AUC over 360 links and 360 non-links
_TYPED_AUC = 0.85  # without relations, the planted typed graph allows about 0.8
_VALID_MARGIN = 0.16  # over a third as many, and the best of many epochs
_TOLERANCE = 1e-4  # of a score, between batches of different sizes
_CHANGED_EVENT = 1200  # of the random stream: in its test, and the first of three at one time
_PAIRS_SCORED_ALONE = 40
_REFUSES_NEW_NODES = "it refuses nodes that training never met"


class Finding(NamedTuple):
    """The outcome of one check. `detail` says what was measured, or else why it failed."""

    check: str
    passed: bool
    detail: str
    traceback: str = ""


class Contract(CheckRuns):
    """The checks that one model must pass: it learns, sees no held-out link, and repeats itself.

    Each check is a method that returns what it measured, in words, or raises a RunError.
    """

    def findings(self) -> Iterator[Finding]:
        """Make every check that applies to the model. One that fails does not stop the others."""
        checks: dict[str, Callable[[], str]] = {
            "learns a planted graph": self.learns,
            "stays at chance on a random graph": self.stays_at_chance,
            "stays at chance on a sparse one": self.stays_at_chance_when_sparse,
            "stays at chance on a directed, weighted one": self.stays_at_chance_when_directed,
            "is blind to the test links": self.ignores_the_test_links,
            "stays at chance on newcomers, or refuses them": self.stays_at_chance_on_newcomers,
            "scores nodes that were added later, or refuses them": self.scores_added_nodes,
            "stays at chance under full ranking": self.stays_at_chance_under_full_ranking,
            "gives its rows the scores of their pairs": self.rows_agree_with_pairs,
            "stays at chance on a random stream": self.stays_at_chance_in_time,
            "is blind to later events": self.ignores_later_events,
            "learns typed links": self.learns_typed_links,
            "stays at chance on typed links, also with inverses": self.stays_at_chance_when_typed,
            "is blind to typed test links": self.ignores_typed_test_links,
            "repeats from a seed": self.repeats,
            "scores the same after reloading": self.reloads,
            "scores a pair the same in any batch": self.scores_pairs_alone,
            "gives odd pairs finite scores": self.scores_odd_pairs,
        }
        for title, check in checks.items():
            if check.__name__ not in self.cases.skipped_checks:
                yield _run_check(title, check)

    def learns(self) -> str:
        """Check that the model beats chance on a graph with a planted structure."""
        result = self.on_planted.result
        auc = result.test["auc"] or 0.0
        _require(auc > 0.5 + CHANCE_MARGIN, f"test AUC {100 * auc:.1f} is no better than chance.")
        _require(not result.nearly_constant, "its scores are nearly constant.")
        return f"test AUC {100 * auc:.1f}"

    def stays_at_chance(self) -> str:
        """Check that validation and test AUC are near 50 on a random graph, as without a leak."""
        result = self.train(structureless()).result
        valid = result.valid["auc"] or 0.0
        test = result.test["auc"] or 0.0
        measured = f"AUC {100 * valid:.1f} on validation and {100 * test:.1f} on test"
        at_chance = abs(test - 0.5) < CHANCE_MARGIN and abs(valid - 0.5) < _VALID_MARGIN
        _require(
            at_chance,
            f"{measured}, on a random graph where nothing can be learned. This suggests that "
            "held-out links leak.",
        )
        return measured

    def stays_at_chance_when_sparse(self) -> str:
        """Check that AUC is near 50 on a sparse random graph, against random and hard negatives.

        There, a node without a training link could give its held-out link away.
        """
        return self._require_chance_under_each(sparse_structureless(), SPARSE_PROTOCOLS)

    def stays_at_chance_when_directed(self) -> str:
        """Check that AUC is near 50 on a directed random graph, also against reversed links."""
        return self._require_chance_under_each(directed_structureless(), DIRECTED_PROTOCOLS)

    def stays_at_chance_in_time(self) -> str:
        """Check that AUC is near 50 on random events, as a forecast and as a stream."""
        return self._require_chance_under_each(random_stream(), TIMED_PROTOCOLS)

    def stays_at_chance_under_full_ranking(self) -> str:
        """Check that AUC is near 50 on a random graph when all candidates are ranked."""
        return _require_chance(self.under_full_ranking, "among all partners")

    def stays_at_chance_on_newcomers(self) -> str:
        """Check that AUC is near 50 on held-out nodes with random features, if it takes any."""
        if self._refuses_new_nodes():
            return _REFUSES_NEW_NODES
        run = self.train(small_structureless(), protocol=NEWCOMERS)
        return _require_chance(run, "on held-out nodes")

    def scores_added_nodes(self) -> str:
        """Check that the model scores a graph that has gained nodes, unless it says it cannot."""
        if self._refuses_new_nodes():
            return _REFUSES_NEW_NODES
        grown = with_added_nodes(self.ranking_task.train)
        linked = grown.num_nodes - 2
        unlinked = grown.num_nodes - 1
        pairs = np.array([[2, linked], [2, unlinked], [linked, unlinked]])
        try:
            score_pairs(self.ranking_model.scorer(grown), pairs)
        except IndexError as error:
            raise RunError(
                f"it fails on a node that training never met ({error}). Read the nodes from the "
                "graph that `scorer` is given, or let `learns_node_vectors` be true."
            ) from error
        return "with links and without"

    def rows_agree_with_pairs(self) -> str:
        """Check that the model's own rows, which full ranking reads, have its pairs' scores."""
        test = self.ranking_task.test_part
        ranker = self.ranking_model.scorer(test.graph)
        if ranker.rows is None:
            return "it does not score whole rows, so there is nothing to compare"
        lists = test.queries.negatives
        assert isinstance(lists, Lists)  # under full ranking
        in_rows = _candidate_scores(ranker, lists)
        as_pairs = _candidate_scores(replace(ranker, rows=None), lists)

        is_listed = ~np.isnan(in_rows)
        _require(
            _are_close(in_rows[is_listed], as_pairs[is_listed]),
            "a pair gets one score from the Ranker's `rows`, and another when it is scored as a "
            "pair.",
        )
        if not ranker.retrieves:
            lowest_listed = np.where(is_listed, as_pairs, np.inf).min(axis=1, keepdims=True)
            is_wrongly_left_out = ~is_listed & (as_pairs > lowest_listed + _TOLERANCE)
            _require(
                not is_wrongly_left_out.any(),
                "a row leaves out a partner that scores above a listed one. If it is only a "
                "shortlist, give the Ranker `retrieves=True`.",
            )
        return f"{np.count_nonzero(is_listed):,} scores within {_TOLERANCE:g}"

    def ignores_later_events(self) -> str:
        """Check that a stream's test events keep their scores when later events are changed.

        From one test event on, all others get new ends: those of its own time too.
        """
        original = self._score_test_events(random_stream())
        changed = self._score_test_events(random_stream(_CHANGED_EVENT))
        time_of_change = _CHANGED_EVENT // EVENTS_PER_TIME
        kept = [event for event in original if event in changed and event[0] <= time_of_change]
        before = np.array([original[event] for event in kept])
        after = np.array([changed[event] for event in kept])
        _require(_are_close(before, after), "later events changed the scores of earlier ones.")
        return f"changing the later events leaves {len(kept)} earlier scores unchanged"

    def ignores_the_test_links(self) -> str:
        """Check that no score changes when the test's positives and negatives change places.

        The new positives also get other weights.
        """
        task = split_dataset(with_direction_and_weights(bare()), PROTOCOL, 0)
        links = task.train.oriented(task.test.negatives.pairs)
        swapped = Queries.from_arrays(links, task.test.positives, np.full(len(links), 99.0))
        before = self._score_given_split(task)
        after = self._score_given_split(replace(task, test=swapped))
        _require(
            _are_close(before, after),
            "changing which pairs are the test links changed the scores of the same pairs.",
        )
        return "changing the test links and their weights leaves its scores unchanged"

    def learns_typed_links(self) -> str:
        """Check that the model finds links that only their relations tell apart."""
        auc = self.train(typed_planted(), protocol=TYPED).result.test["auc"] or 0.0
        _require(
            auc > _TYPED_AUC,
            f"test AUC {100 * auc:.1f} is so low that a model could reach it without using the "
            "relations.",
        )
        return f"test AUC {100 * auc:.1f}"

    def stays_at_chance_when_typed(self) -> str:
        """Check that AUC is near 50 on random typed links, also if each is listed backwards too."""
        plain = self.train(typed_structureless(), protocol=TYPED)
        doubled = self.train(typed_structureless(with_inverses=True), protocol=TYPED)
        return f"{_require_chance(plain, 'alone')}, {_require_chance(doubled, 'with inverses')}"

    def ignores_typed_test_links(self) -> str:
        """Check that a typed model learns the same when the test has other links."""
        task = split_dataset(typed_structureless(), TYPED, 0)
        valid = Queries(task.valid.positives)
        weights = []
        for links in np.array_split(task.test.positives, 2):
            split = Task(task.train, valid, Queries(links))
            dataset = Dataset.from_split("given", split, task.train.links)
            run = self.train(dataset, protocol=with_typed_links(Protocol(split=OFFICIAL)))
            weights.append(read_weights(self.store.folder(run)))
        first, second = weights
        are_equal = all(np.array_equal(first[name], second[name]) for name in first)
        _require(are_equal, "changing the test links changed the weights that it learned.")
        return "changing the test links leaves its weights unchanged"

    def repeats(self) -> str:
        """Check that two runs from one seed give exactly the same test scores."""
        first = self.store.test_scores(self.on_bare).scores
        second = self.store.test_scores(self.train(self.cases.bare())).scores
        _require(
            np.array_equal(first, second),
            "two runs with the same seed differ. Seed all randomness from `context.seed`.",
        )
        return f"on {self.cases.bare_in_words}"

    def reloads(self) -> str:
        """Check that the model, rebuilt from its stored weights, gives exactly its test scores."""
        stored = self.store.test_scores(self.on_planted).scores
        reloaded = evaluate(self.planted_scorer, self.planted_task.test).scores
        _require(
            np.array_equal(reloaded, stored),
            "the scores changed. `weights` and `restore` must keep all that `fit` set.",
        )
        return "exactly"

    def scores_pairs_alone(self) -> str:
        """Check that a pair gets the same score alone as in a batch with others."""
        pairs = self.store.test_scores(self.on_planted).pairs
        scorer = self.planted_scorer
        together = score_pairs(scorer, pairs)[:_PAIRS_SCORED_ALONE]
        alone = [score_pairs(scorer, pair[None]) for pair in pairs[:_PAIRS_SCORED_ALONE]]
        _require(
            _are_close(np.concatenate(alone), together),
            "a pair's score depends on the other pairs in its batch.",
        )
        return f"within {_TOLERANCE:g}"

    def scores_odd_pairs(self) -> str:
        """Check that self-pairs, known links and nodes without links get finite scores.

        Official splits and predictions ask for such pairs.
        """
        task = self.task(self.cases.bare())
        last = task.train.num_nodes - 1
        pairs = np.array([[3, 3], [last - 1, last], [last, last]])
        pairs[:, 0] = task.train.queries_about(pairs[:, 0], ())[:, 0]
        pairs = np.concatenate([pairs, task.train.links[:1]])
        score_pairs(self.reloaded_scorer(self.on_bare, task), pairs)
        return "a node with itself, a known link, and nodes without links"

    def _require_chance_under_each(self, dataset: Dataset, protocols: dict[str, Protocol]) -> str:
        """Train under each protocol, require a test AUC near 50, and put the AUCs into words."""
        measured = [
            _require_chance(self.train(dataset, protocol=protocol), f"against {name} negatives")
            for name, protocol in protocols.items()
        ]
        return ", ".join(measured)

    def _refuses_new_nodes(self) -> bool:
        """Say whether the model declares that it cannot score nodes that training never met."""
        try:
            self.ranking_model.require_new_nodes()
        except InputError:
            return True
        return False

    def _score_test_events(self, stream: Dataset) -> dict[tuple[float, int, int], float]:
        """Train on a stream, and return each test event's score by its time, source and target."""
        test = self.store.test_scores(self.train(stream, protocol=STREAM))
        times = np.asarray(test.times).tolist()
        sources, targets = test.pairs[test.is_link].T.tolist()
        events = zip(times, sources, targets, strict=True)
        return dict(zip(events, test.scores[test.is_link], strict=True))

    def _score_given_split(self, task: Task) -> Floats:
        """Train on exactly this split, and return the test's scores, sorted by their pairs."""
        dataset = Dataset.from_split("given", task, task.train.links)
        test = self.store.test_scores(self.train(dataset, protocol=official_protocol("auc")))
        return test.scores[np.lexsort(test.pairs.T)]


def _run_check(title: str, check: Callable[[], str]) -> Finding:
    """Make one check. Any exception gives a failed finding, and what it prints goes to stderr."""
    try:
        with redirect_stdout(sys.stderr):
            return Finding(title, True, check())
    except Exception as error:
        kind = "" if isinstance(error, RunError) else f"{type(error).__name__}: "
        return Finding(title, False, kind + str(error), traceback.format_exc())


def _candidate_scores(ranker: Ranker, lists: Lists) -> Floats:
    """Score as a test does: [lists, nodes] scores, with NaN for a node that a list lacks."""
    scores = np.full((len(lists), lists.candidates.excluded.num_nodes), np.nan)
    for block in CandidateScoring(ranker, lists.candidates, lists.nodes, lists.cutoffs).blocks():
        places = np.arange(block.places.start, block.places.stop)
        scores[*block.rows.pairs(places).T] = block.rows.weights
    return scores


def _require_chance(run: Run, where: str) -> str:
    """Put a run's test AUC into words, and raise a RunError unless it is near that of chance."""
    auc = run.result.test["auc"] or 0.0
    measured = f"AUC {100 * auc:.1f} {where}"
    _require(abs(auc - 0.5) < CHANCE_MARGIN, f"{measured}: held-out links leak.")
    return measured


def _are_close(first: Floats, second: Floats) -> bool:
    """Say whether two arrays of scores agree, as far as other batch sizes allow."""
    return bool(np.allclose(first, second, rtol=_TOLERANCE, atol=_TOLERANCE))


def _require(holds: bool, otherwise: str) -> None:
    """Raise a RunError with the message `otherwise`, unless the condition holds."""
    if not holds:
        raise RunError(otherwise)
