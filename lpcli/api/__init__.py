"""lpcli from Python. The commands call the same functions.

`data` loads a graph, `training` trains a model on it, and `ablation` compares a model's variants.
`evaluation` works on a saved run, which `run_options` opens.

`link_predictor` is the one way to predict. It holds a `trained_model`, which `predictor_file`
saves, takes `given_tables`, and gives `answers` under the `given_ids`. `prediction` puts one
question to it: that checks its `prediction_options`, trains the `default_run` where it is given
none, perhaps makes a `cluster_search`, and looks for a `changed_file`.

`reports` makes tables of the `report_sources`, and `archives` packs a suite's into one file.
`reference_upkeep` is how maintainers change the reference results.
"""

from lpcli.api.ablation import ablate
from lpcli.api.data import Data, load
from lpcli.api.evaluation import evaluate, evaluate_scores
from lpcli.api.link_predictor import LinkPredictor
from lpcli.api.prediction import predict
from lpcli.api.reports import Report, report
from lpcli.api.training import Trained, train

__all__ = [
    "Data",
    "LinkPredictor",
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
