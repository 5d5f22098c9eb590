from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpcli.api import load
from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import print_json, results
from lpcli.cli.progress import RunProgress
from lpcli.errors import InputError
from lpcli.execution.executor import Job
from lpcli.execution.hardware import claim_hardware
from lpcli.execution.saved_run import SavedRun
from lpcli.experiments.session import open_store
from lpcli.experiments.suites.grid import Choices
from lpcli.reports.entries import leaderboard_entries
from lpcli.reports.formats.terminal import print_tables
from lpcli.reports.run_summary import run_document, run_table
from lpcli.runs.external import judge_scores
from lpcli.runs.records import Run


def evaluate(
    data: DataOptions,
    run: Annotated[Path | None, Argument(metavar="[RUN]", help=options.RUN_HELP)] = None,
    scores: Annotated[
        Path | None,
        Option(metavar="FILE", help="Instead, judge another program's source,target,score rows."),
    ] = None,
    dataset: Annotated[
        str | None, Option(help="For --scores: the dataset that the split was exported from.")
    ] = None,
    name: Annotated[
        str | None, Option(help="For --scores: its row in reports; by default the file's name.")
    ] = None,
    seed: options.Seed = None,
    split_seed: options.SplitSeed = None,
    json: options.Json = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
    runs: options.Runs = None,
    data_dir: options.DataDir = None,
) -> None:
    """Score a saved run again, also under other negatives, or judge another program's scores.

    Example: lpcli evaluate runs/sieg-cora-seed0-* --negatives hard
    """
    for_scores = {scores, dataset, name, seed, split_seed} != {None}
    if run and not for_scores and data.given.keys() <= {"negatives"}:
        saved = SavedRun(options.find_run(run, runs), data_dir)
        (judged, folder), store = _rescore(saved, data, device, threads), saved.store
    elif scores and dataset and not run:
        loaded, store = load(dataset, data_dir=data_dir, **data.given), open_store(runs)
        [seeds] = Choices(split_seed=split_seed).paired([seed or 0], loaded.source.protocol)
        name = name or scores.stem
        judged = judge_scores(
            scores, name, loaded.source, loaded.dataset, seeds, store, data.encoding
        )
        folder = store.folder(judged)
    else:
        raise InputError("give a RUN, perhaps with --negatives, or else --scores with --dataset.")
    [entry] = leaderboard_entries([judged], [], store.tunings())
    if json:
        print_json(run_document(entry, lambda _: folder))
    else:
        print_tables([run_table(entry)], results)


def _rescore(
    saved: SavedRun, data: DataOptions, device: str, threads: int | None
) -> tuple[Run, Path]:
    hardware = claim_hardware(device, threads, saved.declaration.library)
    with RunProgress() as monitor:
        return saved.rescore(data.negatives, hardware, monitor.of(Job(saved.run.spec)))
