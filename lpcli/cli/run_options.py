"""The options of every command that trains: which seeds, and where and how they run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from lpcli.cli import options
from lpcli.cli.progress import RunProgress
from lpcli.experiments.session import Execution


def _hardware_option(help_text: str, metavar: str) -> Any:
    """Declare an option that --help lists under "Hardware"."""
    return Option(help=help_text, metavar=metavar, rich_help_panel=options.HARDWARE_PANEL)


@dataclass(frozen=True)
class RunOptions:
    """The options of the commands that train: settings, seeds, hardware and folders."""

    assignments: options.Assignments = None
    seed: options.Seed = None
    seeds: options.Seeds = None
    split_seed: options.SplitSeed = None
    force: Annotated[bool, Option("--force", help="Repeat runs that are already finished.")] = False
    json: options.Json = False
    track: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Send settings, curves and results to tensorboard, wandb or mlflow.",
        ),
    ] = None
    device: Annotated[
        str,
        _hardware_option(
            "The device to compute on: auto, cpu, cuda or cuda:N. You can list several, as in "
            "cuda:0,cuda:1.",
            "NAME",
        ),
    ] = "auto"
    jobs: Annotated[
        int | None,
        _hardware_option(
            "How many runs to make in parallel. The default is one for each device, or several if "
            "they are small runs on a CPU.",
            "N",
        ),
    ] = None
    threads: Annotated[
        int | None,
        _hardware_option(
            "The number of threads of each run. By default, the parallel runs share the cores "
            "equally.",
            "N",
        ),
    ] = None
    timeout: Annotated[
        float | None, _hardware_option("Stop any run that takes longer than this.", "SECONDS")
    ] = None
    ray: Annotated[
        str | None, _hardware_option("Run on this Ray cluster, and not on this machine.", "ADDRESS")
    ] = None
    runs: options.Runs = None
    data_dir: options.DataDir = None

    @property
    def settings(self) -> dict[str, Any]:
        """The model settings that --set gives, parsed."""
        return options.parse_assignments(self.assignments, "--set")

    @contextmanager
    def execution(self) -> Iterator[Execution]:
        """Give the choices of where and how to run, and show progress until the block ends."""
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
                track=self.track,
                monitor=monitor,
            )
