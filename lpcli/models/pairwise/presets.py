"""The pairwise models' settings by dataset, after their authors'."""

from lpcli.models.declaration import Presets, for_hard_negatives

_NCN_COLUMNS = (
    "feature_dropout",
    "encoder_dropout",
    "output_dropout",
    "dropout",
    "link_dropout",
    "encoder_lr",
    "lr",
    "batch_size",
    "output_layers",
)
_NCN_ROWS: dict[str, tuple[float, ...]] = {
    "cora": (0.7, 0.05, 0.3, 0.05, 0.4, 0.0043, 0.0024, 1152, 1),
    "citeseer": (0.4, 0.75, 0.0, 0.55, 0.0, 0.0085, 0.0078, 384, 2),
    "pubmed": (0.3, 0.1, 0.0, 0.05, 0.0, 0.0097, 0.002, 2048, 1),
    "ogbl-ppa": (0.0, 0.0, 0.0, 0.1, 0.0, 0.0013, 0.0013, 16_384, 1),
    "ogbl-citation2": (0.0, 0.2, 0.3, 0.2, 0.0, 0.0088, 0.0058, 32_768, 1),
    "ogbl-ddi": (0.05, 0.4, 0.0, 0.6, 0.0, 0.0021, 0.0018, 24_576, 2),
}
_NCN_SHARED = {"hidden": 256, "target_share": 1.0, "epochs": 100, "patience": 20}
_NCN_SIZES: Presets = {
    "ogbl-ppa": {"hidden": 64, "layers": 3, "epochs": 25},
    "ogbl-citation2": {"hidden": 64, "layers": 3, "epochs": 20, "masking": False},
    "ogbl-ddi": {"hidden": 224},
}
NCN: Presets = {
    dataset: {
        **_NCN_SHARED,
        **_NCN_SIZES.get(dataset, {}),
        **dict(zip(_NCN_COLUMNS, row, strict=True)),
    }
    for dataset, row in _NCN_ROWS.items()
}
_COMPLETION: Presets = {
    "cora": {"scale": 4.3, "offset": 2.8, "prior": 0.75, "alpha": 1.0},
    "citeseer": {"scale": 6.5, "offset": 4.4, "prior": 0.75, "alpha": 0.4},
    "pubmed": {"scale": 5.3, "offset": 0.5, "prior": 0.5, "alpha": 0.3},
    "ogbl-ppa": {"scale": 4.0, "offset": 8.5, "prior": 0.1, "alpha": 0.9},
    "ogbl-citation2": {"scale": 1.4, "offset": -0.3, "prior": 0.25, "alpha": 1.0},
    "ogbl-ddi": {"scale": 10.0, "offset": 3.0, "prior": 0.1, "alpha": 0.5},
}
NCNC: Presets = {dataset: NCN[dataset] | _COMPLETION[dataset] for dataset in NCN}

_AUTHORS_HEAD = {"count_hidden": None, "log_counts": False}
_WHOLE_EPOCHS = {"target_share": 1.0, "epochs": 100, "patience": 100}

BUDDY_AUTHORS_METHOD = {**_AUTHORS_HEAD, "masking": False, "near_counts": False}
_BUDDY_SHARED = {
    **BUDDY_AUTHORS_METHOD,
    **_WHOLE_EPOCHS,
    "hops": 2,
    "dropout": 0.5,
    "count_dropout": 0.5,
}
_BUDDY_PLANETOID = {**_BUDDY_SHARED, "hidden": 1024, "lr": 1e-4, "batch_size": 1024}
_BUDDY_OGB = {**_BUDDY_SHARED, "batch_size": 65_536}
BUDDY: Presets = {
    "cora": _BUDDY_PLANETOID,
    "citeseer": _BUDDY_PLANETOID,
    "pubmed": {**_BUDDY_PLANETOID, "hops": 3, "dropout": 0.2},
    "ogbl-ppa": {
        **_BUDDY_OGB,
        "features": False,
        "embeddings": False,
        "lr": 0.03,
        "near_counts": True,
        "normalised_counts": True,
        "resource_allocation": True,
    },
    "ogbl-citation2": {
        **_BUDDY_OGB,
        "sign_steps": 3,
        "hidden": 128,
        "lr": 0.0005,
        "negative_ratio": 5.0,
    },
}

# From the authors' scripts `replicate_existing.sh` and `replicate_heart.sh`. They never stop before
# 100 passes over the links, and under hard negatives they validate after every fifth. The fine
# tolerance is dear, since PageRank is found again in every step.
_LPFORMER = {"epochs": 100, "patience": 100, "tolerance": 1e-7, "feature_dropout": 0.1}
_LPFORMER_HARD = _LPFORMER | {"epochs": 20, "passes": 5, "lr": 0.001, "hidden": 256}
_LPFORMER_PUBMED = {"lr": 0.001, "dropout": 0.3, "feature_dropout": 0.3, "tolerance": 1e-5}
_ONLY_COMMON_NEIGHBOURS = {"near_threshold": 1.0, "far_threshold": 1.0}

LPFORMER: Presets = {
    "heart-cora": _LPFORMER,
    "heart-citeseer": _LPFORMER | {"hidden": 256, "far_threshold": 1.0},
    "heart-pubmed": _LPFORMER | _LPFORMER_PUBMED | {"weight_decay": 1e-4},
    for_hard_negatives("heart-cora"): _LPFORMER_HARD | {"batch_size": 512, "feature_dropout": 0.0},
    for_hard_negatives("heart-citeseer"): (
        _LPFORMER_HARD | _ONLY_COMMON_NEIGHBOURS | {"dropout": 0.2}
    ),
    for_hard_negatives("heart-pubmed"): _LPFORMER_HARD | _ONLY_COMMON_NEIGHBOURS | _LPFORMER_PUBMED,
}

_MPLP_OGB = {
    **_AUTHORS_HEAD,
    **_WHOLE_EPOCHS,
    "form": "walks",
    "scaling": "ra",
    "signature_size": 1024,
    "one_hot_hubs": 0,
    "features": False,
    "embeddings": True,
    "hidden": 256,
    "count_dropout": 0.6,
    "lr": 0.005,
    "batch_size": 65_536,
}
MPLP: Presets = {"ogbl-ppa": _MPLP_OGB, "ogbl-citation2": _MPLP_OGB}
