"""The settings that models have gained since run format 1, with the values that its runs had.

A stored run that lacks a setting gets this value, so that its weights score as they did. A setting
at this value is no part of a run's name, so that the run keeps its folder. Never change a value.
"""

from typing import Any

_RAW_FEATURES: dict[str, Any] = {"feature_norm": "none"}
_ONE_PASS: dict[str, Any] = {"passes": 1}
_AUTOENCODERS = ("vgae", "linear-vae", "arge", "s-vgae", "sgraphite", "kernelgcn")

ADDED_SETTINGS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("mlp", "gcn", "sage", "gat", "gin", "agdn"), _RAW_FEATURES | _ONE_PASS),
    **dict.fromkeys(("node2vec", "seal", "ngnn", "sieg", "surel"), _RAW_FEATURES),
    **{name: {"reconstruct_loops": False} for name in _AUTOENCODERS},
    **dict.fromkeys(
        ("ncn", "ncnc"), _ONE_PASS | {"node_embeddings": "linear", "jumping_knowledge": False}
    ),
    "gae": _ONE_PASS | {"reconstruct_loops": False, "layers": 2, "loss": "sampled"},
    "buddy": _ONE_PASS,
    "lpformer": _ONE_PASS,
    "item-knn": {"centred": False},
    "disenlink": {"link_totals": "receiver"},
    "mplp": {"feature_dropout": 0.0, "jumping_knowledge": False, "product_layers": 1},
    "stack": {"ease": False, "newcomer_trees": False, "candidates": 180},
    "nbfnet": {
        "typed_negatives": 32,
        "adversarial_temperature": 0.5,
        "query_dependent": True,
        "hide_whole_pairs": False,
    },
    "ps2": {"max_gradient_norm": None},
    "s3grl": _RAW_FEATURES | {"decoder_norm": False, "node2vec_width": 0, "walk_epochs": 20},
}


def with_added_settings(model: str, stored: dict[str, Any]) -> dict[str, Any]:
    """Complete a run's stored settings with those that its model has gained since."""
    added = ADDED_SETTINGS.get(model, {})
    return stored | {key: value for key, value in added.items() if key not in stored}


def without_added_settings(model: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out each added setting that has its old value, so that old runs keep their names."""
    added = ADDED_SETTINGS.get(model, {}).items()
    return {key: value for key, value in settings.items() if (key, value) not in added}
