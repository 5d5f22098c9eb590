"""The `lpcli` command: its subcommands, and how failures reach the user."""

import atexit
import gc
import logging
import signal
import sys
from io import TextIOWrapper
from typing import Annotated

from typer import Exit, Option, Typer

from lpcli.cli import (
    ablate,
    archive,
    datasets,
    evaluate,
    models,
    predict,
    prepare,
    reference,
    report,
    suite,
    train,
    tune,
)
from lpcli.cli.command import CommandGroup, StrictCommand
from lpcli.cli.option_groups import with_option_groups
from lpcli.cli.output import MessageHandler, results, say
from lpcli.datasets.catalog import offline_advice
from lpcli.errors import InputError, MissingDataError, RunError
from lpcli.version import __version__

log = logging.getLogger("lpcli")

app = Typer(
    cls=CommandGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
suite_app = Typer(
    cls=CommandGroup,
    no_args_is_help=True,
    help="Run or list suites: YAML grids of models and datasets.\n\n"
    "Example: lpcli suite run quickstart.yaml",
)
suite_app.command("run", cls=StrictCommand)(with_option_groups(suite.run_suite))
suite_app.command("list", cls=StrictCommand)(suite.list_suites)
for command in (
    prepare.prepare,
    train.train,
    tune.tune,
    evaluate.evaluate,
    ablate.ablate,
    report.report,
    archive.archive,
    predict.predict,
    models.models,
    datasets.datasets,
):
    app.command(cls=StrictCommand)(with_option_groups(command))
app.add_typer(suite_app, name="suite")

reference_app = Typer(
    cls=CommandGroup,
    no_args_is_help=True,
    help="For lpcli's maintainers: change the reference results in this copy of lpcli.\n\n"
    "Example: lpcli reference add runs",
)
for upkeep in (reference.add, reference.omit, reference.prune):
    reference_app.command(cls=StrictCommand)(upkeep)
app.add_typer(reference_app, name="reference", hidden=True)


def _print_version(asked: bool) -> None:
    """Print the version and exit, if --version was given."""
    if asked:
        results.out(f"lpcli {__version__}")
        raise Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
    debug: Annotated[
        bool,
        Option("--debug", help="Show an error's traceback. You can put it anywhere in a command."),
    ] = False,
) -> None:
    """Benchmark link prediction: no leaks, and every number with its protocol.

    Example: lpcli suite run quickstart.yaml
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command line, and exit with 0 if done, 1 if some work failed, or 2 on bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, TextIOWrapper):  # whatever the locale, results are UTF-8 as input is
        sys.stdout.reconfigure(encoding="utf-8")
    _set_up_logging(debug="--debug" in arguments)
    atexit.register(gc.freeze)  # or the exit would look through every object for garbage
    previous_handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        app([argument for argument in arguments if argument != "--debug"], prog_name="lpcli")
    except (InputError, RunError, OSError) as error:
        log.debug("Traceback:", exc_info=True)
        say(f"Error: {error}", "red")
        if isinstance(error, MissingDataError):
            say(offline_advice())
        sys.exit(1 if isinstance(error, RunError) else 2)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _set_up_logging(debug: bool) -> None:
    """Show lpcli's log as messages on standard error, and with `debug` its tracebacks too."""
    log.handlers = [MessageHandler()]
    log.propagate = False
    log.setLevel(logging.DEBUG if debug else logging.INFO)


def _terminate(number: int, frame: object) -> None:
    """Exit on a signal by unwinding, which stops the workers and frees the locks as Ctrl-C does."""
    sys.exit(128 + number)
