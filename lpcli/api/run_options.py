"""The options that say where a saved run is found, and on what hardware it is scored."""

from pathlib import Path
from typing import Annotated, TypeAlias, TypedDict

from pydantic import Field

from lpcli.execution.executor import Monitor
from lpcli.execution.hardware import Hardware, claim_hardware
from lpcli.execution.saved_run import SavedRun
from lpcli.experiments.session import MAX_WORKERS, data_folder, open_store
from lpcli.runs.run_folder import trained_folder
from lpcli.schema import Schema

AnyPath: TypeAlias = Annotated[Path, Field(strict=False)]


class OpenOptions(TypedDict, total=False):
    """Where a run is found and scored. Each key is the command-line option of that name."""

    device: str
    threads: int | None
    runs: str | Path | None
    data_dir: str | Path | None
    monitor: Monitor


class OpenRequest(Schema):
    """The options of `OpenOptions`, checked and with their defaults, which can open a saved run."""

    device: str = "auto"
    threads: Annotated[int, Field(ge=1, le=MAX_WORKERS)] | None = None
    runs: AnyPath | None = None
    data_dir: AnyPath | None = None

    def open(self, run: str | Path) -> tuple[SavedRun, Hardware]:
        """Open a run by its path or its name in the runs folder, and claim hardware for it."""
        as_path = Path(run)
        in_store = open_store(self.runs).root / run
        folder = in_store if in_store.is_dir() and not as_path.exists() else as_path
        saved = SavedRun(trained_folder(folder), data_folder(self.data_dir))
        return saved, claim_hardware(self.device, self.threads, saved.declaration.library)
