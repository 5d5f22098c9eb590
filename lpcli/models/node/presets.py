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
    "ogbl-vessel": _OGB | _SAMPLED | {"lr": 0.001, "epochs": 100, "feature_norm": "columns"},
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
AGDN_AUTHORS: Presets = {
    "ogbl-ppa": _OGB | _AGDN_PPA | {"batch_norm": True},
    "ogbl-citation2": _OGB | _SAMPLED | {"batch_norm": True, "lr": 0.001},
    "ogbl-ddi": _OGB | _AGDN_DDI | {"batch_norm": True, "lr": 0.001},
}
AGDN = GNN | AGDN_AUTHORS

DISENLINK: Presets = {dataset: {"target_share": 0.2} for dataset in _HETEROPHILOUS}

GRAFF_LP: Presets = {  # the authors' depths and step sizes, in a narrower network
    dataset: _NARROW | {"layers": layers, "step_size": step_size}
    for dataset, layers, step_size in [
        ("amazon-ratings", 12, 0.3),
        ("roman-empire", 9, 0.75),
        ("minesweeper", 9, 0.1),
        ("questions", 7, 0.5),
        ("tolokers", 2, 0.5),
    ]
}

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
