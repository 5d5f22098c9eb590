"""Scoring a saved run again, and judging another program's scores."""

from pathlib import Path
from typing import Unpack

from lpcli.api.data import Data
from lpcli.api.run_options import OpenOptions, OpenRequest
from lpcli.api.training import Trained
from lpcli.execution.executor import Job, Monitor
from lpcli.execution.process_state import preserved_process_state
from lpcli.execution.rescoring import rescore
from lpcli.experiments.session import open_store
from lpcli.experiments.suites.choices import Choices
from lpcli.reports.entries import leaderboard_entries
from lpcli.runs.external import judge_scores
from lpcli.runs.records import Run
from lpcli.runs.store import Store
from lpcli.tasks.protocol import ProtocolChoices


@preserved_process_state()
def evaluate(
    run: str | Path, *, negatives: str | None = None, **options: Unpack[OpenOptions]
) -> Trained:
    """Compute a saved run's metrics afresh from its weights, in this process.

    Args:
        run: The run's folder, or its name in the runs folder.
        negatives: Another kind of negatives to test against, such as "hard" or "all". That result
            is stored inside the run's folder.
        **options: The command's options `runs`, `data_dir`, `device` and `threads`.

    Examples:
        >>> import lpcli
        >>> trained = lpcli.train("aa", "lesmis")
        >>> lpcli.evaluate(trained.folders[0]).mean["auc"] == trained.mean["auc"]
        True
    """
    choices = ProtocolChoices.parse({"negatives": negatives}, "option")
    monitor = options.pop("monitor", Monitor())
    saved, hardware = OpenRequest.parse(options, "option").open(run)
    progress = monitor.follow(Job(saved.run.spec))
    scored, folder = rescore(saved, choices.negatives, hardware, progress)
    return _as_trained(scored, folder, saved.store)


@preserved_process_state()
def evaluate_scores(
    scores: str | Path,
    data: Data,
    *,
    name: str | None = None,
    seed: int | None = None,
    split_seed: int | None = None,
    runs: str | Path | None = None,
) -> Trained:
    """Evaluate another program's scores on an exported split, and store them as a run.

    Args:
        scores: A file with the columns source, target and score, and a row for every test pair.
        data: What `load` returns, with the options that the split was exported with.
        name: What reports call the other program's model. By default it is the file's stem.
        seed: The seed that the split was exported with, 0 by default.
        split_seed: The split's seed, if it differs from that.
        runs: The runs folder, in place of LPCLI_RUNS or ./runs.

    Examples:
        >>> import itertools
        >>> import lpcli
        >>> data = lpcli.load("lesmis")
        >>> with open("constant.csv", "w") as file:
        ...     print("source,target,score", file=file)
        ...     for source, target in itertools.combinations(data.dataset.names.ids, 2):
        ...         print(source, target, 1, sep=",", file=file)
        >>> lpcli.evaluate_scores("constant.csv", data).mean["auc"]
        0.5
    """
    path = Path(scores)
    store = open_store(runs)
    [seeds] = Choices(split_seed=split_seed).paired([seed or 0], data.source.protocol)
    judged = judge_scores(
        path, name or path.stem, data.source, data.dataset, seeds, store, data.column.encoding
    )
    return _as_trained(judged, store.folder(judged), store)


def _as_trained(run: Run, folder: Path, store: Store) -> Trained:
    """Wrap one run, which lies in `folder`, as the result that `train` would return."""
    [entry] = leaderboard_entries([run], [], store.tunings())
    return Trained(entry, store, lambda _: folder)
