"""The `prepare` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lpcli.api import Data
from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import print_json, print_listing, results, say
from lpcli.errors import InputError
from lpcli.experiments.plan import make_plan
from lpcli.experiments.session import announce_data
from lpcli.experiments.suites.choices import Choices
from lpcli.experiments.suites.grid import make_grids
from lpcli.experiments.suites.suite_files import read_with_includes
from lpcli.io.export import export_split
from lpcli.reports.description import description_tables, split_document
from lpcli.reports.formats.terminal import print_tables
from lpcli.tasks.splitting import split_dataset


def prepare(
    data: DataOptions,
    dataset: Annotated[
        str | None,
        Argument(
            metavar="[DATASET]", help=options.DATASET_HELP, autocompletion=options.complete_datasets
        ),
    ] = None,
    suite: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="In place of one dataset, download and prepare all that a suite needs, so that "
            "it can run offline.",
            autocompletion=options.complete_suites,
        ),
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Write the split as CSV files, for other programs.")
    ] = None,
    seed: options.Seed = None,
    split_seed: options.SplitSeed = None,
    data_dir: options.DataDir = None,
    json: options.Json = False,
) -> None:
    """Load, clean and split a dataset, and describe the result.

    Example: lpcli prepare cora --split 85/5/10
    """
    is_about_dataset = any(option is not None for option in (dataset, export, seed, split_seed))
    if dataset is not None and suite is None:
        loaded = Data.named(dataset, data.given, data_dir)
        choices = Choices(split_seed=split_seed)
        [(chosen_split_seed, _)] = choices.paired([seed or 0], loaded.source.protocol)
        _prepare_dataset(loaded, chosen_split_seed, export, json)
    elif suite is not None and not is_about_dataset and not data.given:
        _prepare_suite(suite, data_dir, json)
    else:
        raise InputError("give a DATASET with its options, or --suite NAME alone.")


def _prepare_dataset(data: Data, seed: int, export: Path | None, json: bool) -> None:
    """Split a dataset with this seed, export the split if asked, and print a description."""
    source = data.source
    dataset = data.dataset
    protocol = source.protocol
    split = split_dataset(dataset, protocol, seed)
    if export:
        export_split(export, dataset, protocol, seed, split)
        say(f"Wrote {export}")
    if json:
        print_json(
            {
                "dataset": source.name,
                "description": source.summary,
                **asdict(dataset.statistics),
                "notes": dataset.own.notes,
                "warnings": dataset.own.warnings,
                "first_links": dataset.own.first_links,
                "split": split_document(dataset, split),
                "split_seed": seed,
                "protocol": {**protocol.model_dump(), "fingerprint": dataset.fingerprint},
            }
        )
    else:
        title = f"{source.name}: {source.summary} (fingerprint {dataset.fingerprint})"
        print_tables(description_tables(title, dataset, split, protocol, seed), results)


def _prepare_suite(suite: str, data_dir: Path | None, json: bool) -> None:
    """Load all of a suite's datasets, list which are ready, and exit with 1 if any is not."""
    plan = make_plan(make_grids(read_with_includes(suite), Choices()), data_dir)
    announce_data(plan)
    sources = dict.fromkeys(column.source for grid in plan.grids for column in grid.columns)
    rows = [
        {
            "dataset": source.name,
            "negatives": source.protocol.negatives,
            "ready": source not in plan.problems,
            "problem": str(plan.problems[source]) if source in plan.problems else None,
        }
        for source in sources
    ]
    print_listing(rows, ["dataset", "negatives", "ready"], json)
    raise Exit(1 if plan.problems else 0)
