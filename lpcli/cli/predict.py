import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from lpcli.api.predicting import MAX_PAIRS, MAX_TOP, predict_links
from lpcli.cli import options
from lpcli.cli.output import print_json, results, say
from lpcli.cli.progress import RunProgress
from lpcli.reports.formats.terminal import print_tables
from lpcli.reports.predictions import csv_lines, prediction_table


def predict(
    run: options.RunFolder,
    top: Annotated[
        int | None, Option(min=1, max=MAX_TOP, metavar="K", help="The K likeliest missing links.")
    ] = None,
    node: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Only this node's links, 10 unless --top is given; repeatable."),
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Score the pairs in this file instead.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of that file, if it is not UTF-8.")
    ] = None,
    explain: Annotated[
        bool,
        Option("--explain", help="Add each pair's evidence and, for stack, its features' parts."),
    ] = False,
    max_pairs: Annotated[
        int | None,
        Option(min=1, max=MAX_PAIRS, metavar="N", help="Most pairs to score in a search."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write a CSV file.")
    ] = None,
    json: options.Json = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
    runs: options.Runs = None,
    data_dir: options.DataDir = None,
) -> None:
    """Find the missing links with a saved run. Into a pipe or a file, the list is CSV.

    Example: lpcli predict runs/sieg-cora-seed0-* --top 100 --explain
    """
    with RunProgress() as monitor:
        predicted = predict_links(
            run,
            top=top,
            nodes=node or [],
            pairs=pairs,
            encoding=encoding,
            explain=explain,
            max_pairs=max_pairs,
            output=output,
            device=device,
            threads=threads,
            runs=runs,
            data_dir=data_dir,
            monitor=monitor,
        )
    setup, rows = predicted.setup, predicted.rows
    if output:
        say(f"Wrote {output}")
    if json:
        print_json(predicted.search | {"predictions": rows})
    elif results.is_terminal and not output:
        print_tables([prediction_table(f"{setup.model} on {setup.dataset}", rows)], results)
    elif not output:
        sys.stdout.writelines(csv_lines(rows))
    for sentence in predicted.sentences:
        say(sentence)
