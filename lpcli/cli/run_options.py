"""The options of every command that trains: which seeds, and where and how they run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from lpcli.cli import options
from lpcli.cli.progress import RunProgress
from lpcli.experiments.session import Execution


def _workers(help_text: str, metavar: str) -> Any:
    return Option(help=help_text, metavar=metavar, rich_help_panel=options.HARDWARE)


@dataclass(frozen=True)
class RunOptions:
    assignments: options.Assignments = None
    seed: options.Seed = None
    seeds: options.Seeds = None
    split_seed: options.SplitSeed = None
    force: Annotated[bool, Option("--force", help="Repeat runs that are already finished.")] = False
    json: options.Json = False
    device: Annotated[
        str, _workers("auto, cpu, cuda or cuda:N; or several, as in cuda:0,cuda:1.", "NAME")
    ] = "auto"
    jobs: Annotated[int | None, _workers("Runs at once; by default one per device.", "N")] = None
    threads: Annotated[
        int | None, _workers("Compute threads of each run; by default its share of the cores.", "N")
    ] = None
    timeout: Annotated[float | None, _workers("Stop a run that takes longer.", "SECONDS")] = None
    ray: Annotated[str | None, _workers("Run on this Ray cluster instead.", "ADDRESS")] = None
    runs: options.Runs = None
    data_dir: options.DataDir = None

    @property
    def settings(self) -> dict[str, Any]:
        return options.parse_assignments(self.assignments, "--set")

    @contextmanager
    def execution(self) -> Iterator[Execution]:
        """Its progress is shown until the block ends."""
        with RunProgress() as monitor:
            yield Execution(
                runs=self.runs,
                data_dir=self.data_dir,
                force=self.force,
                device=self.device,
                threads=self.threads,
                jobs=self.jobs,
                timeout=self.timeout,
                ray=self.ray,
                monitor=monitor,
            )
