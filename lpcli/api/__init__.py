"""lpcli from Python. The commands call the same functions."""

from lpcli.api.loading import Data, load
from lpcli.api.reporting import Report, report
from lpcli.api.training import Trained, train

__all__ = ["Data", "Report", "Trained", "load", "report", "train"]
