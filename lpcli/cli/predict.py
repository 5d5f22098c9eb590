"""The `predict` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpcli.api.prediction import predict_links
from lpcli.api.prediction_options import MAX_PAIRS, MAX_TOP
from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import print_json, results, say
from lpcli.cli.progress import RunProgress
from lpcli.reports.formats.terminal import print_tables
from lpcli.reports.predictions import csv_lines, prediction_table


def predict(
    data: DataOptions,
    run: Annotated[Path | None, Argument(metavar="[RUN]", help=options.RUN_HELP)] = None,
    dataset: Annotated[
        str | None,
        Option(
            help="The graph to predict links in. If you give no RUN, the model `stack` is first "
            "trained on it."
        ),
    ] = None,
    top: Annotated[
        int | None,
        Option(min=1, max=MAX_TOP, metavar="K", help="List the K likeliest missing links."),
    ] = None,
    per_node: Annotated[
        bool,
        Option(
            "--per-node",
            help="List the --top K links of each source node, and not of the whole graph.",
        ),
    ] = False,
    node: Annotated[
        list[str] | None,
        Option(
            metavar="ID",
            help="List only the likeliest links of this node: 10, unless you give --top. "
            "Repeatable.",
        ),
    ] = None,
    among: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="With --node or --per-node: propose links only to the nodes in this file, which "
            "has one id on each line.",
        ),
    ] = None,
    pairs: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Score the node pairs in this file, in place of searching for the best ones.",
        ),
    ] = None,
    explain: Annotated[
        bool,
        Option(
            "--explain",
            help="Explain each prediction with evidence from the graph, such as common neighbours.",
        ),
    ] = False,
    max_pairs: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PAIRS,
            metavar="N",
            help="The maximum number of pairs to score in the search for the best links. The "
            "default depends on the model's speed.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the predictions to a CSV file, or to a web page if the name ends in .html.",
        ),
    ] = None,
    json: options.Json = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Train and score on this Ray cluster."),
    ] = None,
    runs: options.Runs = None,
    data_dir: options.DataDir = None,
) -> None:
    """Predict the links that are missing from a graph, or that will come next.

    If the output goes to a pipe or a file, it is CSV.

    Example: lpcli predict --dataset links.csv --top 10 --per-node -o out.csv
    """
    with RunProgress() as monitor:
        predicted = predict_links(
            run,
            dataset,
            **data.given,
            top=top,
            per_node=per_node,
            nodes=node or [],
            among=among,
            pairs=pairs,
            explain=explain,
            max_pairs=max_pairs,
            output=output,
            device=device,
            threads=threads,
            ray=ray,
            runs=runs,
            data_dir=data_dir,
            monitor=monitor,
        )
    rows = predicted.rows
    if output:
        say(f"Wrote {output}")
    if json:
        print_json(predicted.search | {"predictions": rows})
    elif results.is_terminal and not output:
        print_tables([prediction_table(predicted.title, rows)], results)
    elif not output:
        sys.stdout.writelines(csv_lines(rows))
    for sentence in predicted.sentences:
        say(sentence)
