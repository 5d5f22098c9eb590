"""Which stored figures test links have shaped. Today's lpcli makes none, but 0.1.0 did."""

from collections.abc import Iterable

from lpcli.runs.records import Setup, Tuning

_SEARCHED = "its settings came from a search on other random splits, which held its test links"

# Enough of each preset that 0.1.0 had found by such a search to know it by.
_SEARCHED_PRESETS = {
    ("graff-lp", "texas"): {"lr": 0.0081, "dropout": 0.46},
    ("graff-lp", "wisconsin"): {"lr": 0.016, "dropout": 0.19},
    ("graff-lp", "cornell"): {"lr": 0.0051, "dropout": 0.43},
    ("sage", "texas"): {"lr": 0.014, "dropout": 0.22},
    ("sage", "wisconsin"): {"lr": 0.0031, "target_share": 0.42},
    ("sage", "cornell"): {"lr": 0.015, "dropout": 0.19},
    ("sieg", "cora"): {"lr": 0.00026, "dropout": 0.47},
    ("sieg", "citeseer"): {"lr": 0.00026, "dropout": 0.47},
    ("seal", "citeseer"): {"lr": 0.0045, "dropout": 0.33},
}


def find_leak(setup: Setup, tunings: Iterable[Tuning]) -> str | None:
    """Say how the runs of `setup` met their test links, given the searches that chose it."""
    preset = _SEARCHED_PRESETS.get((setup.model, setup.dataset))
    if preset and preset.items() <= setup.settings.items():
        return _SEARCHED
    if not setup.protocol.has_one_split and any(tuning.split_seed is None for tuning in tunings):
        return f"{_SEARCHED} unless --split-seed was given"
    return setup.protocol.leak
