from typing import Annotated

from pydantic import Field

from lpcli.models.declaration import DIRECTION, WEIGHTS, Declaration, Use
from lpcli.models.node.settings import Masking, MessageSettings, NegativeRatio
from lpcli.models.normalisation import NormalisingSettings
from lpcli.models.settings import (
    Epochs,
    FeatureDropout,
    Hidden,
    LearningRate,
    Patience,
    Rate,
    TargetShare,
)
from lpcli.models.space import DROPOUT, LEARNING_RATE, Space

Latent = Annotated[int, Field(ge=2, description="width of the latent vectors")]


class AutoencoderSettings(MessageSettings):
    """An autoencoder reconstructs its own input, so by default nothing is masked."""

    epochs: Epochs = 200
    hidden: Hidden = 32
    target_share: TargetShare = 1.0
    negative_ratio: NegativeRatio = 2.0
    masking: Masking = False
    feature_dropout: FeatureDropout = 0.0
    reconstruct_loops: bool = Field(True, description="reconstruct A + I, and not A alone")


class GaeSettings(AutoencoderSettings):
    latent: Latent = 16


class LinearVaeSettings(AutoencoderSettings):
    hidden: Latent = 16


class ArgeSettings(GaeSettings):
    lr: LearningRate = 0.0005
    latent: Latent = 32
    adversarial_lr: float = Field(0.001, gt=0, description="learning rate of both adversaries")
    autoencoder_steps: int = Field(5, ge=1, description="reconstruction steps per adversarial one")
    noise: float = Field(0.1, ge=0, description="deviation of the noise on the hidden layer")


class SphericalSettings(GaeSettings):
    latent: Annotated[Latent, Field(le=256)] = 32


class GraphiteSettings(GaeSettings):
    epochs: Epochs = 500
    link_dropout: Rate = Field(0.5, description="share of the encoder's links dropped per epoch")
    max_degree: int = Field(
        100, ge=0, description="two-hop links pass only through nodes up to this"
    )


class KernelGcnSettings(GaeSettings):
    lr: LearningRate = 0.002
    hidden: Hidden = 128
    latent: Latent = 64
    dropout: Rate = Field(0.0, description="dropout inside the MLP")


class DigaeSettings(MessageSettings, NormalisingSettings):
    epochs: Epochs = 2000
    patience: Patience = 200
    target_share: TargetShare = 1.0
    masking: Masking = False
    layers: int = Field(1, ge=1, le=2, description="directed convolutions")
    latent: Latent = 64
    alpha: float = Field(0.4, ge=0, le=1, description="power of the receiver's degree")
    beta: float = Field(0.4, ge=0, le=1, description="power of the sender's degree")
    fixed_negatives: bool = Field(False, description="draw the training negatives only once")
    max_gradient_norm: float = Field(1.0, gt=0, description="gradients are clipped to this length")


_DEGREE_POWERS = (0.0, 0.2, 0.4, 0.6, 0.8)


def _autoencoder(
    name: str,
    summary: str,
    citation: str,
    where: str,
    settings: type[AutoencoderSettings],
    reads: frozenset[Use] = WEIGHTS,
) -> Declaration:
    implementation = f"lpcli.models.autoencoder.{where}"
    widths: Space = {
        key: (16, 32, 64, 128) for key in ("hidden", "latent") if key in settings.model_fields
    }
    space: Space = {"lr": LEARNING_RATE, "feature_dropout": DROPOUT, **widths}
    return Declaration(
        name, "autoencoder", summary, citation, implementation, settings, space=space, reads=reads
    )


AUTOENCODERS = [
    _autoencoder("gae", "graph autoencoder", "Kipf and Welling 2016", "gae:Gae", GaeSettings),
    _autoencoder(
        "vgae", "variational graph autoencoder", "Kipf and Welling 2016", "gae:Vgae", GaeSettings
    ),
    _autoencoder(
        "linear-vae",
        "VGAE with a one-hop linear encoder",
        "Salha, Hennequin and Vazirgiannis 2020",
        "gae:LinearVae",
        LinearVaeSettings,
    ),
    _autoencoder(
        "arge", "adversarially regularised GAE", "Pan et al. 2018", "arge:Arge", ArgeSettings
    ),
    _autoencoder(
        "s-vgae",
        "VGAE with latent vectors on a sphere",
        "Davidson, Falorsi, De Cao, Kipf and Tomczak 2018",
        "spherical:SphericalVgae",
        SphericalSettings,
    ),
    _autoencoder(
        "sgraphite",
        "VGAE on two-hop links, with a refining decoder",
        "Di, Yu, Bu and Sun 2019",
        "graphite:SGraphite",
        GraphiteSettings,
        reads=frozenset(),
    ),
    _autoencoder(
        "kernelgcn",
        "VGAE with a learned mix of hop masks",
        "Tian, Zhao, Peng and Metaxas 2019",
        "kernel_gcn:KernelGcn",
        KernelGcnSettings,
        reads=frozenset(),
    ),
    Declaration(
        "digae",
        "autoencoder",
        "a source and a target vector per node",
        "Kollias, Kalantzis, Idé, Lozano and Abe 2022",
        "lpcli.models.autoencoder.digae:Digae",
        DigaeSettings,
        variants={"two layers": {"layers": 2}, "fixed negatives": {"fixed_negatives": True}},
        space={
            "lr": (0.005, 0.01),
            "weight_decay": (0.0, 5e-4),
            "layers": (1, 2),
            "alpha": _DEGREE_POWERS,
            "beta": _DEGREE_POWERS,
        },
        reads=DIRECTION | WEIGHTS,
    ),
]
