"""The settings and the declarations of the embeddings, which need no torch to be listed."""

from pydantic import Field

from lpcli.models.declaration import RELATIONS, Declaration, Presets
from lpcli.models.node.settings import DecoderSettings, WalkSettings
from lpcli.models.normalisation import NormalisingSettings
from lpcli.models.settings import (
    Epochs,
    Hidden,
    LearningRate,
    Patience,
    TargetShare,
    TrainingSettings,
)
from lpcli.models.space import LEARNING_RATE, WEIGHT_DECAY, Range


class MfSettings(DecoderSettings):
    """The settings of matrix factorisation, which trains on all links in each epoch."""

    target_share: TargetShare = 1.0


class Node2vecSettings(MfSettings, WalkSettings, NormalisingSettings):
    """The settings of node2vec: its walks and skip-gram, and the decoder that follows them."""

    hidden: Hidden = 128
    walk_epochs: int = Field(
        5,
        ge=1,
        description="maximum number of skip-gram epochs, which come before the decoder is trained",
    )


class ComplexSettings(TrainingSettings):
    """The settings of ComplEx with the N3 penalty."""

    epochs: Epochs = 100
    patience: Patience = 10
    lr: float = Field(0.1, gt=0, description="Adagrad's learning rate")
    rank: int = Field(200, ge=1, description="complex dimensions of an embedding")
    batch_size: int = Field(
        500, ge=1, description="queries (a node and a relation) per training step"
    )
    n3: float = Field(
        0.02, ge=0, description="weight of the N3 regulariser, the sum of the cubed moduli"
    )
    initial_scale: float = Field(
        1e-3, gt=0, description="standard deviation of the initial embeddings"
    )


class RotateSettings(TrainingSettings):
    """The settings of RotatE with self-adversarial negatives."""

    epochs: Epochs = 100
    patience: Patience = 10
    lr: LearningRate = 0.002
    rank: int = Field(100, ge=1, description="complex dimensions of a node's embedding")
    batch_size: int = Field(
        256, ge=1, description="queries (a node and a relation) per training step"
    )
    negatives: int = Field(64, ge=1, description="negatives per query")
    margin: float = Field(
        6.0, gt=0, description="the margin; a link's score is the margin minus its distance"
    )
    adversarial_sharpness: float = Field(
        1.0,
        gt=0,
        description="sharpness of self-adversarial sampling (the paper's α); the higher, the more "
        "the hardest negatives count",
    )


# From the authors' repository, at the rank whose figures the suite quotes.
_COMPLEX_PRESETS: Presets = {
    "fb15k-237": {"rank": 100, "batch_size": 100, "n3": 0.05},
    "wn18rr": {"rank": 100, "batch_size": 100, "n3": 0.1},
}
# The authors' too. Their 100,000 and 80,000 steps make so many epochs.
_ROTATE_PRESETS: Presets = {
    "fb15k-237": {
        **{"rank": 1000, "batch_size": 1024, "negatives": 256, "margin": 9.0},
        **{"lr": 5e-5, "epochs": 188},
    },
    "wn18rr": {
        **{"rank": 500, "batch_size": 512, "negatives": 1024, "adversarial_sharpness": 0.5},
        **{"lr": 5e-5, "epochs": 236},
    },
}

# After OGB's examples.
_OGB_DECODER = {"batch_size": 65_536, "decoder_layers": 2, "decoder_hidden": 256}
_MF_PRESETS: Presets = {
    "ogbl-ppa": _OGB_DECODER | {"hidden": 256, "lr": 0.005, "epochs": 1000},
    "ogbl-citation2": _OGB_DECODER | {"hidden": 128, "epochs": 300},
    "ogbl-vessel": _OGB_DECODER | {"hidden": 64, "lr": 0.001, "epochs": 100},
    "ogbl-collab": _OGB_DECODER | {"hidden": 256},
    "ogbl-ddi": _OGB_DECODER | {"hidden": 256},
}
_LONG_WALKS = _OGB_DECODER | {"walk_length": 40, "window": 20, "walk_epochs": 2, "epochs": 100}
_VESSEL_CHANGES = {"hidden": 64, "walk_length": 5, "window": 5, "feature_norm": "columns"}
_NODE2VEC_PRESETS: Presets = {
    "ogbl-ppa": _LONG_WALKS,
    "ogbl-citation2": _LONG_WALKS,
    "ogbl-collab": _LONG_WALKS,
    "ogbl-ddi": _LONG_WALKS,
    "ogbl-vessel": _LONG_WALKS | _VESSEL_CHANGES,
}

EMBEDDINGS = [
    Declaration(
        name="mf",
        family="embedding",
        summary="matrix factorisation: a learned embedding per node",
        citation="Koren, Bell and Volinsky 2009",
        implementation="lpcli.models.embedding.factorisation:MatrixFactorisation",
        settings=MfSettings,
        presets=_MF_PRESETS,
        space={"lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY, "hidden": (16, 32, 64, 128)},
    ),
    Declaration(
        name="node2vec",
        family="embedding",
        summary="skip-gram vectors of biased random walks",
        citation="Grover and Leskovec 2016",
        implementation="lpcli.models.embedding.node2vec:Node2vec",
        settings=Node2vecSettings,
        presets=_NODE2VEC_PRESETS,
        space={
            "lr": LEARNING_RATE,
            "hidden": (32, 64, 128),
            "p": Range(0.25, 4.0, log=True),
            "q": Range(0.25, 4.0, log=True),
        },
    ),
    Declaration(
        name="complex",
        family="embedding",
        summary="complex vectors of nodes and relations, with the N3 penalty",
        citation="Trouillon et al. 2016; Lacroix, Usunier and Obozinski 2018",
        implementation="lpcli.models.embedding.complex:ComplexN3",
        settings=ComplexSettings,
        presets=_COMPLEX_PRESETS | {"umls": {"n3": 0.01}},  # the best of five on validation
        authors_presets=tuple(_COMPLEX_PRESETS),
        space={"n3": Range(1e-4, 0.2, log=True), "rank": (50, 100, 200, 500)},
        reads=RELATIONS,
        needs="relations",
    ),
    Declaration(
        name="rotate",
        family="embedding",
        summary="each relation as a rotation in the complex plane",
        citation="Sun, Deng, Nie and Tang 2019",
        implementation="lpcli.models.embedding.rotate:Rotate",
        settings=RotateSettings,
        presets=_ROTATE_PRESETS,
        authors_presets=tuple(_ROTATE_PRESETS),
        space={"lr": Range(1e-4, 1e-2, log=True), "margin": Range(2.0, 24.0, log=True)},
        reads=RELATIONS,
        needs="relations",
    ),
]
