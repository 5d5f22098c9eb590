"""The README's headline tables, from the reference results that come with lpcli."""

from tempfile import TemporaryDirectory
from typing import NamedTuple

import lpcli


class Paper(NamedTuple):
    """Where to find a paper's main result.

    Attributes:
        label: The row of the paper's own model in the suite.
        datasets: The titles of the columns to show, by their datasets' names.
    """

    title: str
    suite: str
    label: str
    datasets: dict[str, str]


PAPERS = [
    Paper(
        title="SIEG",
        suite="sieg-table4",
        label="SIEG w/o NF",
        datasets={"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"},
    ),
    Paper(
        title="GRAFF-LP",
        suite="heterophily",
        label="GRAFF-LP",
        datasets={
            "texas": "Texas",
            "wisconsin": "Wisconsin",
            "cornell": "Cornell",
            "minesweeper": "Minesweeper",
        },
    ),
]


class Task(NamedTuple):
    """A column of a suite in which `stack` is shown, with the best published figure we know of.

    Attributes:
        update: Chooses among the columns of a stream, by the events that a model gets at a time.
    """

    title: str
    suite: str
    dataset: str
    published: str = ""
    remark: str = ""
    update: int | None = None


TASKS = [
    Task("Cora, AUC", "leaderboard", "cora"),
    Task("Texas, AUC", "leaderboard", "texas", remark="Tuned for each split, `graff-lp` has 84.63"),
    Task("Directed Cora-ML, Hits@100", "directed", "dir-cora-ml", "90.37"),
    Task("Gowalla, Recall@20", "recommendation", "gowalla", "19.41"),
    Task(
        "tgbl-wiki, MRR",
        "temporal",
        "tgbl-wiki",
        "82.7",
        "All three see events 20 at a time",
        update=20,
    ),
    Task(
        "CoDEx-S, MRR",
        "knowledge-graphs",
        "codex-s",
        "46.5",
        "The published figure is a tuned ComplEx's",
    ),
    Task(
        "ogbl-ddi, Hits@20",
        "leaderboard",
        "ogbl-ddi",
        "95.49",
        "`stack` delivers its own form of EASE. The published figure is the best single model's",
    ),
]


def reference_report(**keywords):
    """Call `lpcli.report` on the reference results alone, whatever runs the reader has."""
    with TemporaryDirectory() as no_runs:
        return lpcli.report(reference=True, runs=no_runs, **keywords)


def paper_rows():
    """Yield a header, and then each paper's model on each graph, beside its best baseline."""
    yield (
        "Model",
        "Graph",
        "Measured",
        "Published",
        "Best of the paper's baselines, measured",
        "Runs",
    )
    for paper in PAPERS:
        cells = reference_report(suite=paper.suite).cells
        for dataset, graph_title in paper.datasets.items():
            column = [cell for cell in cells if cell.dataset == dataset and cell.metric == "auc"]
            [own] = [cell for cell in column if cell.label == paper.label]
            baseline = _best_rival(column, own)
            yield (
                paper.title,
                graph_title,
                _measured(own),
                f"{100 * own.published:.2f}",
                f"{_measured(baseline)} {baseline.label}",
                str(own.n),
            )


def stack_rows():
    """Yield a header, and then `stack` on each task, beside the best rival that has been run."""
    yield "Task", "`stack`", "Best rival run here", "Runs of each", "Best published", "Remark"
    for task in TASKS:
        cells = reference_report(suite=task.suite, datasets=[task.dataset]).cells
        column = [cell for cell in cells if cell.dataset == task.dataset and cell.mean is not None]
        if task.update is not None:
            column = [cell for cell in column if cell.protocol["update"] == task.update]
        [own] = [cell for cell in column if cell.model == "stack"]
        rival = _best_rival(column, own)
        yield (
            task.title,
            _measured(own),
            f"{_measured(rival)} `{rival.model}`",
            f"{own.n}, {rival.n}",
            task.published,
            task.remark,
        )


def _best_rival(column, own):
    """Find the cell of a column that has the highest mean among those of other models."""
    rivals = [cell for cell in column if cell.model != own.model and cell.mean is not None]
    return max(rivals, key=lambda cell: cell.mean)


def _measured(cell):
    """Write a cell's mean in percent, with its deviation if it has several runs."""
    if cell.std is None:
        return f"{100 * cell.mean:.2f}"
    return f"{100 * cell.mean:.2f} ± {100 * cell.std:.2f}"
