"""When `stack` stops boosting, and which epoch it keeps."""

import pytest

from lpcli.models.base import Epoch
from lpcli.models.boosted.stopping import ByValidation


def history(*scores):
    return [Epoch(1.0, score, 100, 1.0) for score in scores]


@pytest.mark.parametrize(
    ("scores", "least_gain", "is_finished"),
    [
        ((0.5, 0.4), 0.0, False),
        ((0.5, 0.4, 0.5), 0.0, True),
        ((0.5, 0.4, 0.501), 0.0, False),
        ((0.5, 0.4, 0.501), 0.004, True),
        ((0.1, 0.2, 0.3, 0.4, 0.5), 0.0, True),
    ],
)
def test_it_stops_when_two_epochs_gain_too_little_or_five_are_done(scores, least_gain, is_finished):
    stopping = ByValidation(epochs=5, patience=2, score_to_beat=0.0, least_gain=least_gain)
    assert stopping.is_finished(history(*scores)) == is_finished


@pytest.mark.parametrize(
    ("score_to_beat", "tie_margin", "epoch"), [(0.5, 0.0, 3), (0.5, 0.004, 4), (0.9, 0.004, None)]
)
def test_the_last_of_the_best_epochs_is_kept_if_it_beats_the_rule(score_to_beat, tie_margin, epoch):
    stopping = ByValidation(9, 3, score_to_beat, tie_margin=tie_margin)
    assert stopping.best_epoch(history(0.8, 0.9, 0.9, 0.899, 0.88)) == epoch
