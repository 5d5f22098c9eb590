"""lpcli from Python. The commands call the same functions."""

from lpcli.api.ablating import ablate
from lpcli.api.evaluating import evaluate, evaluate_scores
from lpcli.api.loading import Data, load
from lpcli.api.predicting import predict
from lpcli.api.reporting import Report, report
from lpcli.api.training import Trained, train

__all__ = [
    "Data",
    "Report",
    "Trained",
    "ablate",
    "evaluate",
    "evaluate_scores",
    "load",
    "predict",
    "report",
    "train",
]
