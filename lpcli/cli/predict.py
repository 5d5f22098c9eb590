import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from lpcli.arrays import Pairs
from lpcli.cli import options
from lpcli.cli.output import print_json, results, say
from lpcli.cli.progress import RunProgress
from lpcli.data.dataset import Dataset
from lpcli.data.graph import canonical
from lpcli.errors import InputError
from lpcli.evaluation.predictor import Predictor
from lpcli.execution.executor import Job
from lpcli.execution.hardware import claim_hardware
from lpcli.execution.saved_run import SavedRun
from lpcli.files import write_output
from lpcli.reports.formats.terminal import print_tables
from lpcli.reports.predictions import csv_lines, prediction_rows, prediction_table, search_sentences
from lpcli.runs.outputs import check_output


def predict(
    run: options.RunFolder,
    top: Annotated[
        int | None, Option(min=1, max=10**6, metavar="K", help="The K likeliest missing links.")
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
        Option(min=1, max=10**8, metavar="N", help="Most pairs to score in a search."),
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
    if (pairs is None) == (top is None and not node):
        raise InputError("give --top K, perhaps with --node ID, or else --pairs FILE.")
    folder = options.find_run(run, runs)

    from lpcli.evaluation.evidence import gather_evidence  # which imports numba

    saved = SavedRun(folder, data_dir)
    hardware = claim_hardware(device, threads, saved.declaration.library)
    dataset, setup = saved.dataset, saved.run.spec.setup
    if output:
        check_output(output, [*saved.files, *([pairs] if pairs else [])], saved.store)
    asked = _read_queries(pairs, dataset, encoding) if pairs else None
    nodes = dataset.find_nodes(node) if node else None
    with RunProgress() as monitor:
        split = saved.split()
        model = saved.model(split, hardware, monitor.of(Job(saved.run.spec)))
        predictor = Predictor(model, dataset, split)
        most = max_pairs or max(saved.declaration.search_pairs, 10 * (top or 0))
        found = predictor.top(top or 10, nodes, most) if asked is None else predictor.score(asked)
    evidence = gather_evidence(dataset, found.pairs) if explain else []
    parts = model.contributions(dataset.graph, canonical(found.pairs)) if evidence else {}
    rows = prediction_rows(dataset, found, evidence, parts)
    if output:
        write_output(output, csv_lines(rows))
        say(f"Wrote {output}")
    if json:
        search = {"candidates": found.candidates, "exhaustive": found.exhaustive}
        trust = asdict(found.trust) if found.trust else None
        print_json(
            {
                "model": setup.model,
                "dataset": setup.dataset,
                **search,
                "trust": trust,
                "predictions": rows,
            }
        )
    elif results.is_terminal and not output:
        print_tables([prediction_table(f"{setup.model} on {setup.dataset}", rows)], results)
    elif not output:
        sys.stdout.writelines(csv_lines(rows))
    for sentence in search_sentences(dataset, found, bool(node)) if asked is None else []:
        say(sentence)


def _read_queries(path: Path, dataset: Dataset, encoding: str | None) -> Pairs:
    from lpcli.data.own.queries import read_known_pairs

    rows, pairs = read_known_pairs(path, dataset, encoding)
    if (loops := pairs[:, 0] == pairs[:, 1]).any() and not dataset.official:
        raise InputError(
            f"{rows.table.at(int(loops.argmax()))}: a node cannot be linked to itself."
        )
    return pairs
