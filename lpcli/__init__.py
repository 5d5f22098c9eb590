"""Leak-free, fast link prediction benchmarks."""

from importlib import import_module
from typing import TYPE_CHECKING

from lpcli.errors import InputError, RunError
from lpcli.version import __version__

__all__ = [
    "Data",
    "InputError",
    "Report",
    "RunError",
    "Trained",
    "__version__",
    "ablate",
    "evaluate",
    "evaluate_scores",
    "load",
    "predict",
    "report",
    "train",
]

if TYPE_CHECKING:
    from lpcli.api import (
        Data,
        Report,
        Trained,
        ablate,
        evaluate,
        evaluate_scores,
        load,
        predict,
        report,
        train,
    )
else:

    def __getattr__(name: str) -> object:
        """On first use, so that importing one module of lpcli does not import them all."""
        if name not in __all__:
            raise AttributeError(f"module 'lpcli' has no attribute '{name}'")
        return getattr(import_module("lpcli.api"), name)
