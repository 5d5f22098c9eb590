"""The node models' settings by dataset, where the defaults do not suit it."""

from lpcli.models.declaration import Presets


def with_heart(presets: Presets) -> Presets:
    """HeaRT's splits of the Planetoid graphs take the same settings as the graphs do."""
    return presets | {f"heart-{name}": presets[name] for name in ("cora", "citeseer", "pubmed")}


_HETEROPHILOUS = ("amazon-ratings", "roman-empire", "minesweeper", "questions", "tolokers")
_NARROW = {"hidden": 32, "layers": 3, "dropout": 0.0, "batch_norm": True, "target_share": 0.2}

# The network of OGB's examples: plain layers and no masking.
_OGB = {
    "encoder": "none",
    "residual": False,
    "hidden": 256,
    "layers": 3,
    "dropout": 0.0,
    "decoder_layers": 2,
    "decoder_hidden": 256,
    "masking": False,
    "target_share": 1.0,
    "batch_size": 65_536,
}
# At this width a step over three million nodes takes over 20 GB, so it sees a sample instead.
_SAMPLED = {"batch_size": 1024, "fanout": [10, 5, 2], "target_share": 0.05}

GNN: Presets = {
    **dict.fromkeys(_HETEROPHILOUS, _NARROW),
    "ogbl-ppa": _OGB | {"epochs": 20},
    "ogbl-citation2": _OGB | _SAMPLED | {"lr": 0.0005, "epochs": 50},
    "ogbl-vessel": _OGB | _SAMPLED | {"lr": 0.001, "epochs": 100},
    "ogbl-collab": _OGB | {"lr": 0.001},
    "ogbl-ddi": {  # lpcli's own, which trains in minutes on a CPU
        "decoder_hidden": 64,
        "dropout": 0.2,
        "masking": False,
        "target_share": 1.0,
        "batch_size": 16_384,
        "epochs": 20,
    },
}

MLP: Presets = GNN | {
    "ogbl-ppa": GNN["ogbl-ppa"] | {"inputs": "heuristics"},
    **{  # a step needs only the ends of its own pairs
        dataset: GNN[dataset] | {"batch_size": 65_536, "fanout": [], "target_share": 1.0}
        for dataset in ("ogbl-citation2", "ogbl-vessel")
    },
}

_AGDN_PPA = {"features": False, "layers": 2, "hidden": 64, "attention_dropout": 0.2, "epochs": 40}
_AGDN_DDI = {"layers": 2, "hidden": 512, "hops": 3, "dropout": 0.4, "negative_ratio": 3.0}
AGDN: Presets = GNN | {
    "ogbl-ppa": _OGB | _AGDN_PPA | {"batch_norm": True},
    "ogbl-citation2": _OGB | _SAMPLED | {"batch_norm": True, "lr": 0.001},
    "ogbl-ddi": _OGB | _AGDN_DDI | {"batch_norm": True, "lr": 0.001},
}

DISENLINK: Presets = {dataset: {"target_share": 0.2} for dataset in _HETEROPHILOUS}

GRAFF_LP: Presets = {  # the authors' depths and step sizes
    dataset: _NARROW | {"layers": layers, "step_size": step_size}
    for dataset, layers, step_size in [
        ("amazon-ratings", 12, 0.3),
        ("roman-empire", 9, 0.75),
        ("minesweeper", 9, 0.1),
        ("questions", 7, 0.5),
        ("tolokers", 2, 0.5),
    ]
}

# The winners of one budget for both models: 32 trials, each judged on 5 splits.
WEBKB_TRIALS = dict.fromkeys(("texas", "wisconsin", "cornell"), 32)
_TUNED_KEYS = (
    *("lr", "weight_decay", "hidden", "layers", "dropout", "target_share", "negative_ratio"),
    *("decoder_layers", "step_size"),
)


def _tuned(*rows: tuple[float, ...]) -> Presets:
    return {
        dataset: dict(zip(_TUNED_KEYS, row, strict=False))
        for dataset, row in zip(WEBKB_TRIALS, rows, strict=True)
    }


GRAFF_LP |= _tuned(
    (0.0081, 0.01, 128, 1, 0.46, 0.37, 2.0, 1, 0.079),
    (0.016, 0.01, 128, 4, 0.19, 0.46, 1.0, 2, 0.11),
    (0.0051, 0.01, 256, 3, 0.43, 0.58, 2.0, 1, 0.15),
)
SAGE: Presets = GNN | _tuned(
    (0.014, 0.01, 256, 2, 0.22, 0.44, 2.0, 2),
    (0.0031, 0.01, 256, 1, 0.6, 0.42, 2.0, 2),
    (0.015, 0.01, 256, 2, 0.19, 0.4, 2.0, 2),
)

# The authors' settings. They count the head's last layer too, and never stop early.
_REFINED_KEYS = (
    *("epochs", "layers", "hidden", "dropout", "lr", "batch_size", "negative_ratio"),
    *("decoder_layers", "decoder_residual", "activation"),
)
_REFINED: Presets = {
    dataset: dict(zip(_REFINED_KEYS, row, strict=True)) | {"patience": row[0], "target_share": 1.0}
    for dataset, row in {
        "cora": (100, 4, 1024, 0.6, 0.005, 2048, 3.0, 3, True, "silu"),
        "citeseer": (100, 4, 1024, 0.6, 0.001, 4096, 1.0, 1, False, "relu"),
        "pubmed": (100, 2, 512, 0.4, 0.001, 4096, 3.0, 1, False, "gelu"),
        "ogbl-ddi": (500, 2, 1024, 0.6, 0.001, 8192, 1.0, 7, True, "relu"),
        "ogbl-ppa": (800, 2, 512, 0.2, 0.001, 65_536, 3.0, 4, True, "relu"),
    }.items()
}
_REFINED["cora"] |= {"weight_decay": 0.01}
_REFINED["citeseer"] |= {"batch_size": 2048}  # their 4096 would mask every training link at once
_REFINED["ogbl-ppa"] |= {"features": False, "masking": False}
REFINED_GAE = with_heart(_REFINED)
