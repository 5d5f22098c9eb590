from typing import Annotated

from typer import Exit, Option

from lpcli.api import Data
from lpcli.cli import options
from lpcli.cli.data_options import DataOptions
from lpcli.cli.output import show
from lpcli.cli.run_options import RunOptions
from lpcli.experiments.session import Session
from lpcli.experiments.suites.ablation import ablation
from lpcli.experiments.suites.grid import Choices, make_grids
from lpcli.reports.results import View
from lpcli.reports.suites import result_tables


def ablate(
    data: DataOptions,
    run: RunOptions,
    model: options.ModelName,
    dataset: options.Dataset,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B,C", help="Compare these values instead; repeat it for a grid."),
    ] = None,
) -> None:
    """Compare a model with its declared variants, on the same splits.

    Example: lpcli ablate graff-lp --dataset texas --vary layers=1,2,4 --seeds 5
    """
    varied = options.parse_assignments(vary, "--vary", wrap="[{}]")
    file = ablation(model, Data.named(dataset, data.given, None).column, run.settings, varied)
    grids = make_grids([file], Choices(run.seed, run.seeds, run.split_seed))
    with run.execution() as execution:
        session = Session(**execution)
        results = session.run(grids, need_all_data=True)
    view = View(extras=["parameters"], baseline=file.suite.rows[0].title)
    show(result_tables(results, view, session.store), run.json)
    raise Exit(0 if results.complete else 1)
