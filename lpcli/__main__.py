"""The program's entry point, for both `lpcli` and `python -m lpcli`."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def launch() -> None:
    """Run the command line that this process was started with."""
    # The libraries' many objects live to the end, and looking through them for garbage would
    # take half a second of every command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _start_workers_early(sys.argv[1:])

    from lpcli.cli.app import main

    main()


def _start_workers_early(arguments: list[str]) -> None:
    """Let the workers import a built-in model's library while this process imports the commands.

    Both take most of a second. This is only a head start: a command whose model is not recognised
    here starts its workers when it needs them.
    """
    match arguments:
        case ["train" | "tune" | "ablate", model_name, *_]:
            from lpcli.execution.processes import cancel_warm_up, warm_up

            # Importing the registry takes a quarter of a second. Until it names the model's
            # library, prepare the workers that need none, as the heuristics do.
            warm_up(None)
            from lpcli.models.registry import MODELS

            library = MODELS[model_name].library if model_name in MODELS else None
            if library is not None:
                cancel_warm_up(None)
                warm_up(library)


if __name__ == "__main__":
    launch()
