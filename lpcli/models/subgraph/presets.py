"""The subgraph models' settings by dataset. On ppa, citation2 and vessel, after the authors'."""

from lpcli.models.declaration import Presets

# An epoch of these graphs has many times the steps of one of Cora.
_SHORTER: Presets = {
    "pubmed": {"epochs": 4},
    "heart-pubmed": {"epochs": 4},
    "tolokers": {"epochs": 1, "hops": 1},
    "ogbl-collab": {"hops": 1, "target_share": 0.15},
    "ogbl-ddi": {"hops": 1, "target_share": 0.01, "valid_share": 0.1},
}
_SHARES: Presets = {
    "ogbl-ppa": {"hops": 1, "target_share": 0.05, "valid_share": 0.08},
    "ogbl-citation2": {"hops": 1, "target_share": 0.02, "valid_share": 0.01},
    "ogbl-vessel": {"hops": 1},
}
AUTHORS_DATASETS = tuple(_SHARES)
_UNIT_COLUMNS = {"feature_norm": "columns"}  # for vessel's coordinates, which only SIEG reads raw

SEAL: Presets = _SHORTER | {
    dataset: shares | {"lr": 1e-4, "batch_size": 32} for dataset, shares in _SHARES.items()
}
SEAL["ogbl-vessel"] |= _UNIT_COLUMNS

_ONE_HOP = {"hops": 1, "feature_dropout": 0.0}
_UNCAPPED = _ONE_HOP | {"max_nodes_per_hop": None}
_BACKBONE: Presets = {
    "ogbl-ppa": _UNCAPPED
    | {"hidden": 96, "ngnn_layers": "first", "epochs": 4, "lr": 1.5e-4}
    | {"target_share": 0.6, "valid_share": 0.4},
    "ogbl-citation2": _UNCAPPED
    | {"ngnn_layers": "all", "ngnn_stages": 2, "batch_size": 64, "epochs": 15, "lr": 2e-5}
    | {"target_share": 0.08, "valid_share": 0.04},
    "ogbl-vessel": _ONE_HOP | {"hidden": 128, "batch_size": 256, "epochs": 20, "lr": 1e-4},
}
NGNN = _SHORTER | _BACKBONE | {"ogbl-vessel": _BACKBONE["ogbl-vessel"] | _UNIT_COLUMNS}

SIEG: Presets = _SHORTER | {
    dataset: _BACKBONE[dataset]
    | {"blocks": 3, "transformer_hidden": 128, "pair_features": features}
    for dataset, features in [
        ("ogbl-ppa", ["spd", "spn", "jaccard", "aa", "ra"]),
        ("ogbl-citation2", ["spd", "spn", "jaccard", "aa"]),
        ("ogbl-vessel", ["spd", "spn", "jaccard"]),
    ]
}

S3GRL: Presets = {
    "ogbl-ppa": _SHARES["ogbl-ppa"] | {"pooling": "sum", "powers": 1, "hidden": 2000, "lr": 1.5e-4},
    "ogbl-citation2": _SHARES["ogbl-citation2"]
    | {"pooling": "sum", "powers": 1, "hidden": 4200, "lr": 2e-5},
    "ogbl-vessel": {"hops": 1, "target_share": 0.05, "pooling": "sum", "hidden": 1024, "lr": 0.005},
}

# A batch counts links, each of which brings `negative_ratio` more pairs.
_WALKS = {"lr": 0.001, "hidden": 96, "target_share": 0.05}
SUREL: Presets = {
    "ogbl-ppa": _WALKS
    | {"form": "sets", "pooling": "attention", "walks": 200}
    | {"negative_ratio": 20.0, "batch_size": 48, "valid_share": 0.08},
    "ogbl-citation2": _WALKS
    | {"hidden": 64, "walks": 100}
    | {"negative_ratio": 50.0, "batch_size": 8, "valid_share": 0.01},
    "ogbl-vessel": _WALKS
    | _UNIT_COLUMNS
    | {"form": "sets", "walks": 50, "walk_length": 2, "features": True}
    | {"negative_ratio": 5.0, "batch_size": 170},
}
