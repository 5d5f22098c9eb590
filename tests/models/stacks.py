"""What the tests of `stack` share."""

from itertools import count
from unittest.mock import patch


def fit_with_trees(model, on_validation=lambda scorer: None):
    """Fit `stack` so that it keeps every tree, even on a graph where they learn nothing."""
    rising_scores = count()

    def validate(scorer):
        on_validation(scorer)
        return next(rising_scores)

    with patch("lpcli.models.boosted.stack._FEW_LINKS", 0):
        return model.fit(validate)
