"""The `suite run` and `suite list` commands."""

import re
from typing import Annotated

from typer import Argument, Exit, Option

from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import print_json, print_listing, say, show
from lpcli.cli.run_options import RunOptions
from lpcli.errors import InputError
from lpcli.experiments.session import Session, model_finder
from lpcli.experiments.suites import cells
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import bundled_suites, read_suite, read_with_includes
from lpcli.reports.results import View
from lpcli.reports.seed_advice import announce_too_few_seeds
from lpcli.reports.suites import result_tables
from lpcli.reports.workload import workload_document, workload_tables


def run_suite(
    data: DataOptions,
    run: RunOptions,
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="A suite file, or a name from `lpcli suite list`.",
            autocompletion=options.complete_suites,
        ),
    ],
    datasets: Annotated[
        list[str] | None,
        Option(
            "--dataset",
            help="Run only on this dataset, which can be one of the suite's, or any other name or "
            "path. Repeatable.",
            autocompletion=options.complete_datasets,
        ),
    ] = None,
    models: options.OnlyModels = None,
    added_models: options.AddedModels = None,
    reference: options.Reference = False,
    shard: Annotated[
        str | None,
        Option(
            metavar="I/N",
            help="Divide the suite into N equal parts, and run only part I, counted from 1.",
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        Option(
            "--dry-run",
            help="List the suite's work and how much of it is finished, without training.",
        ),
    ] = False,
) -> None:
    """Run a grid of models and datasets. Run it again to continue where it stopped.

    Example: lpcli suite run compare.yaml --dataset links.csv --features nodes.csv
    """
    choices = Choices(
        seed=run.seed,
        seeds=run.seeds,
        split_seed=run.split_seed,
        overrides=run.settings,
        datasets=datasets or [],
        models=models or [],
        added_models=added_models or [],
        data_options=data.given,
        find_model=model_finder(run.runs),
    )
    grids = make_grids(read_with_includes(file), choices)
    announce_too_few_seeds(grids)
    if shard:
        grids = cells.shard(grids, *_parse_shard(shard))
    with run.execution() as execution:
        session = Session(reference=reference, **execution)
        results = session.preview(grids) if dry_run else session.run(grids, need_all_data=False)
    if dry_run and run.json:
        print_json(workload_document(results))
    elif dry_run:
        show(workload_tables(results), json=False)
    else:
        show(result_tables(results, View(), session.store), run.json)
    if shard:
        say(
            f"These are the results of shard {shard} only. `lpcli report --suite {file}` shows "
            "those of all shards."
        )
    raise Exit(0 if dry_run or results.complete else 1)


def _parse_shard(shard: str) -> tuple[int, int]:
    """Parse the "I/N" of --shard into the slice's number, from 1, and the count of slices."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise InputError(f"--shard {shard}: write I/N, with I from 1 to N, as in 2/8.")
    return int(match[1]), int(match[2])


def list_suites(json: options.Json = False) -> None:
    """List the bundled suites.

    Example: lpcli suite list
    """
    files = [read_suite(str(path)) for path in bundled_suites().values()]
    rows = [
        {
            "name": file.name,
            "kind": file.suite.kind,
            "title": file.suite.title,
            "path": str(file.path),
        }
        for file in files
    ]
    print_listing(rows, ["name", "kind", "title"], json)
