from pydantic import Field

from lpcli.models.declaration import Declaration, Presets
from lpcli.models.node.settings import DecoderSettings, WalkSettings
from lpcli.models.normalisation import NormalisingSettings
from lpcli.models.settings import Hidden, TargetShare
from lpcli.models.space import LEARNING_RATE, WEIGHT_DECAY, Range


class MfSettings(DecoderSettings):
    target_share: TargetShare = 1.0


class Node2vecSettings(MfSettings, WalkSettings, NormalisingSettings):
    hidden: Hidden = 128
    walk_epochs: int = Field(5, ge=1, description="most epochs of skip-gram, before the decoder's")


# After OGB's examples.
_OGB = {"batch_size": 65_536, "decoder_layers": 2, "decoder_hidden": 256}
_MF_PRESETS: Presets = {
    "ogbl-ppa": _OGB | {"hidden": 256, "lr": 0.005, "epochs": 1000},
    "ogbl-citation2": _OGB | {"hidden": 128, "epochs": 300},
    "ogbl-vessel": _OGB | {"hidden": 64, "lr": 0.001, "epochs": 100},
    "ogbl-collab": _OGB | {"hidden": 256},
    "ogbl-ddi": _OGB | {"hidden": 256},
}
_LONG_WALKS = _OGB | {"walk_length": 40, "window": 20, "walk_epochs": 2, "epochs": 100}
_NODE2VEC_PRESETS: Presets = {
    **dict.fromkeys(["ogbl-ppa", "ogbl-citation2", "ogbl-collab", "ogbl-ddi"], _LONG_WALKS),
    "ogbl-vessel": _LONG_WALKS
    | {"hidden": 64, "walk_length": 5, "window": 5, "feature_norm": "columns"},
}

EMBEDDINGS = [
    Declaration(
        "mf",
        "embedding",
        "matrix factorisation: a free vector per node",
        "Koren, Bell and Volinsky 2009",
        "lpcli.models.embedding.factorisation:MatrixFactorisation",
        MfSettings,
        _MF_PRESETS,
        space={"lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY, "hidden": (16, 32, 64, 128)},
    ),
    Declaration(
        "node2vec",
        "embedding",
        "skip-gram vectors of biased random walks",
        "Grover and Leskovec 2016",
        "lpcli.models.embedding.node2vec:Node2vec",
        Node2vecSettings,
        _NODE2VEC_PRESETS,
        space={
            "lr": LEARNING_RATE,
            "hidden": (32, 64, 128),
            **dict.fromkeys("pq", Range(0.25, 4.0, log=True)),
        },
    ),
]
