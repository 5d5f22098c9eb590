"""Learning curves: the validation score, the loss and any logged values, epoch by epoch."""

import logging
from collections import defaultdict

import numpy as np

from lpcli.arrays import Array
from lpcli.models.base import Epoch
from lpcli.reports.charts.model import Axis, Chart, Panel, Series
from lpcli.reports.charts.score_column import LEADING_ROWS, ScoreColumn, runs_sentences
from lpcli.runs.record_files import DamagedError
from lpcli.runs.records import CompactRun, Run
from lpcli.runs.store import Store
from lpcli.tasks.protocol import metric_title
from lpcli.wording import some

log = logging.getLogger(__name__)

_MOST_EPOCHS_DRAWN = 400
_MOST_LOGGED_PANELS = 4


def learning_chart(column: ScoreColumn, store: Store) -> Chart:
    """Chart the validation score and the training loss by epoch, for the best trained rows.

    Each value that a model has logged gets a panel too. It shows one run per row, because runs stop
    at different epochs and so have no mean.
    """
    name = "learning"
    title = "Learning curves"
    trained = [entry for entry in column.ranked if entry.runs[0].result.epochs]
    scores = []
    losses = []
    logged = defaultdict(list)
    used_runs = []
    remarks = []
    for entry in trained[:LEADING_ROWS]:
        run = entry.runs[0]
        if isinstance(run, CompactRun):
            remarks.append(f"{entry.row}: left out, because its record keeps no epochs.")
            continue
        try:
            history = store.history(run)
        except DamagedError as error:
            log.warning("%s Its curve is left out.", error)
            remarks.append(f"{entry.row}: left out, because its history is damaged.")
            continue
        pen = column.pen(entry)
        score_curve, checkpoint, loss_curve = _history_series(run, history, entry.row, pen)
        for value_name, curve in _logged_series(history, pen).items():
            logged[value_name].append(curve)
        scores += [score_curve, checkpoint]
        losses.append(loss_curve)
        used_runs.append((entry.row, [run]))
    if not used_runs:
        return Chart(name, title, [], remarks or ["No row was trained in epochs."])

    protocol = trained[0].benchmark.protocol
    caption = [
        "A marker is the checkpoint that was tested. Models have losses of their own, so only "
        "the shapes of those curves compare."
    ]
    if protocol.checkpoint_negatives:
        caption.append(f"Validation used {protocol.checkpoint_negatives} negatives.")
    names = list(logged)
    if len(names) > _MOST_LOGGED_PANELS:
        caption.append(f"Logged, but not drawn: {some(names[_MOST_LOGGED_PANELS:])}.")
    caption += column.leading_sentence(len(trained), "trained rows")
    caption += runs_sentences(used_runs)
    caption += remarks

    metric = metric_title(protocol.checkpoint_metric or protocol.metric)
    epoch_axis = Axis("epoch", log=True)
    panels = [
        Panel(epoch_axis, Axis(f"validation {metric}, %"), scores),
        _loss_panel(epoch_axis, "training loss", losses),
        *(_loss_panel(epoch_axis, each, logged[each]) for each in names[:_MOST_LOGGED_PANELS]),
    ]
    return Chart(name, title, panels, caption)


def _loss_panel(epoch_axis: Axis, label: str, curves: list[Series]) -> Panel:
    """Make the panel of a loss or a logged value, on a log scale if all of it is positive."""
    is_positive = all(np.greater(curve.y, 0).all() for curve in curves)
    return Panel(epoch_axis, Axis(label, log=is_positive), curves)


def _history_series(
    run: Run, history: list[Epoch], label: str, pen: int
) -> tuple[Series, Series, Series]:
    """Turn a run's history into its validation curve, its checkpoint's marker and its loss."""
    epochs = np.arange(1, len(history) + 1)
    scores = 100 * np.array([epoch.valid for epoch in history])
    losses = np.array([epoch.loss for epoch in history])
    best_epoch = run.result.best_epoch
    is_checkpoint = np.isin(epochs, [best_epoch] if best_epoch else [])
    is_drawn = is_checkpoint | _is_drawn(len(epochs))
    return (
        Series("curve", epochs[is_drawn], scores[is_drawn], "", pen),
        Series("points", epochs[is_checkpoint], scores[is_checkpoint], label, pen),
        Series("curve", epochs[is_drawn], losses[is_drawn], "", pen),
    )


def _logged_series(history: list[Epoch], pen: int) -> dict[str, Series]:
    """Make a curve of each logged value, by its name, through the epochs that have it."""
    points = defaultdict(list)
    for number, epoch in enumerate(history, start=1):
        for name, value in epoch.logged.items():
            points[name].append((number, value))
    curves = {}
    for name, own_points in points.items():
        epochs, values = np.array(own_points)[_is_drawn(len(own_points))].T
        curves[name] = Series("curve", epochs, values, "", pen)
    return curves


def _is_drawn(num_points: int) -> Array:
    """Mark the points of a curve to draw, which thin out as they crowd on the log axis."""
    spaced = np.geomspace(1, max(num_points, 1), _MOST_EPOCHS_DRAWN)
    return np.isin(np.arange(1, num_points + 1), spaced.round())
