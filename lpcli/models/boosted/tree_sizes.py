"""How large the trees are and how fast they learn, where they rank lists."""

import numpy as np

from lpcli.models.boosted.declarations import BoostingSettings

_RATE_FACTOR = 2  # lists give many examples, so each tree may take a longer step
_USUAL_EXAMPLES = 130_000  # beyond them, the trees have more leaves and an epoch has more trees
_MOST_GROWTH = 2.1


def settings_for_lists(
    settings: BoostingSettings, num_examples: int, is_forecast: bool
) -> BoostingSettings:
    """Adapt the settings of the trees to lists with so many examples in all.

    A forecast gets half the leaves, because what large trees find in a few periods seldom lasts.
    With few examples a tree draws half the share of the features, which is as accurate and faster.
    """
    growth = float(np.clip(num_examples / _USUAL_EXAMPLES, 1, _MOST_GROWTH))
    leaves = growth * settings.leaves / (2 if is_forecast else 1)
    adapted = {
        "lr": min(_RATE_FACTOR * settings.lr, 1),
        "column_share": settings.column_share * growth / _MOST_GROWTH,
        "leaves": max(int(leaves), 2),
        "trees_per_epoch": max(int(growth * settings.trees_per_epoch / _RATE_FACTOR), 1),
    }
    return settings.model_copy(update=adapted)
