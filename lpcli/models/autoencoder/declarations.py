"""The settings and the declarations of the autoencoders, which need no torch to be listed."""

from typing import Annotated, Literal

from pydantic import Field

from lpcli.models import heart_presets
from lpcli.models.declaration import DIRECTION, WEIGHTS, Declaration
from lpcli.models.node.settings import Masking, MessageSettings, NegativeRatio
from lpcli.models.normalisation import NormalisingSettings
from lpcli.models.settings import (
    Epochs,
    FeatureDropout,
    Hidden,
    LearningRate,
    MultiPassSettings,
    Patience,
    Rate,
    TargetShare,
)
from lpcli.models.space import DROPOUT, LEARNING_RATE, Space

Latent = Annotated[int, Field(ge=2, description="width of the latent vectors")]


class AutoencoderSettings(MessageSettings):
    """The settings that the autoencoders share.

    An autoencoder reconstructs its own input, so by default nothing is masked.
    """

    epochs: Epochs = 200
    hidden: Hidden = 32
    target_share: TargetShare = 1.0
    negative_ratio: NegativeRatio = 2.0
    masking: Masking = False
    feature_dropout: FeatureDropout = 0.0
    reconstruct_loops: bool = Field(True, description="reconstruct A + I, and not A alone")


class GaeSettings(AutoencoderSettings):
    """The settings of GAE and VGAE, whose hidden layer and latent vectors each have a width."""

    latent: Latent = 16


class PlainGaeSettings(GaeSettings, MultiPassSettings):
    """The settings of GAE itself, which may have one layer, and a loss over the whole matrix."""

    layers: int = Field(
        2,
        ge=1,
        le=2,
        description="number of graph convolutions, 1 or 2; a single one has the width `latent`",
    )
    loss: Literal["sampled", "balanced", "unweighted"] = Field(
        "sampled",
        description="the reconstruction loss: sampled (over links and sampled non-links), "
        "balanced (over all n² entries, with the links weighted up to balance the rest) or "
        "unweighted (over all n² entries alike)",
    )


class LinearVaeSettings(AutoencoderSettings):
    """The settings of the linear VAE. It has one layer, so `hidden` is the latent width."""

    hidden: Latent = 16


class ArgeSettings(GaeSettings):
    """The settings of ARGE, which add those of its adversarial training."""

    lr: LearningRate = 0.0005
    latent: Latent = 32
    adversarial_lr: float = Field(0.001, gt=0, description="learning rate of both adversaries")
    autoencoder_steps: int = Field(
        5, ge=1, description="reconstruction steps for each adversarial step"
    )
    noise: float = Field(
        0.1, ge=0, description="standard deviation of the noise on the hidden layer"
    )


class SphericalSettings(GaeSettings):
    """The settings of S-VGAE, whose latent vectors have a largest width."""

    latent: Annotated[Latent, Field(le=256)] = 32


class GraphiteSettings(GaeSettings):
    """The settings of sGraphite, which add how its input graph is enlarged and thinned."""

    epochs: Epochs = 500
    link_dropout: Rate = Field(0.5, description="share of the encoder's links dropped per epoch")
    max_degree: int = Field(
        100, ge=0, description="two-hop links are added only through nodes of at most this degree"
    )


class KernelGcnSettings(GaeSettings):
    """The settings of KernelGCN, which add dropout inside its MLP."""

    lr: LearningRate = 0.002
    hidden: Hidden = 128
    latent: Latent = 64
    dropout: Rate = Field(0.0, description="dropout inside the MLP")


class DigaeSettings(MessageSettings, NormalisingSettings):
    """The settings of DiGAE, the autoencoder for directed graphs."""

    epochs: Epochs = 2000
    patience: Patience = 200
    target_share: TargetShare = 1.0
    masking: Masking = False
    layers: int = Field(1, ge=1, le=2, description="directed convolutions")
    latent: Latent = 64
    alpha: float = Field(
        0.4, ge=0, le=1, description="a message is divided by this power of its receiver's degree"
    )
    beta: float = Field(
        0.4, ge=0, le=1, description="a message is divided by this power of its sender's degree"
    )
    fixed_negatives: bool = Field(False, description="draw the training negatives only once")
    max_gradient_norm: float = Field(1.0, gt=0, description="gradients are clipped to this norm")


_WIDTHS = (16, 32, 64, 128)
_ONE_LAYER_SPACE: Space = {"lr": LEARNING_RATE, "feature_dropout": DROPOUT, "hidden": _WIDTHS}
_TWO_LAYER_SPACE: Space = {**_ONE_LAYER_SPACE, "latent": _WIDTHS}
_DEGREE_POWERS = (0.0, 0.2, 0.4, 0.6, 0.8)

AUTOENCODERS = [
    Declaration(
        name="gae",
        family="autoencoder",
        summary="graph autoencoder",
        citation="Kipf and Welling 2016",
        implementation="lpcli.models.autoencoder.gae:Gae",
        settings=PlainGaeSettings,
        presets=heart_presets.GAE,
        heart_presets=tuple(heart_presets.GAE),
        space=_TWO_LAYER_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="vgae",
        family="autoencoder",
        summary="variational graph autoencoder",
        citation="Kipf and Welling 2016",
        implementation="lpcli.models.autoencoder.gae:Vgae",
        settings=GaeSettings,
        space=_TWO_LAYER_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="linear-vae",
        family="autoencoder",
        summary="VGAE with a one-hop linear encoder",
        citation="Salha, Hennequin and Vazirgiannis 2020",
        implementation="lpcli.models.autoencoder.gae:LinearVae",
        settings=LinearVaeSettings,
        space=_ONE_LAYER_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="arge",
        family="autoencoder",
        summary="adversarially regularised GAE",
        citation="Pan et al. 2018",
        implementation="lpcli.models.autoencoder.arge:Arge",
        settings=ArgeSettings,
        space=_TWO_LAYER_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="s-vgae",
        family="autoencoder",
        summary="VGAE with latent vectors on a sphere",
        citation="Davidson, Falorsi, De Cao, Kipf and Tomczak 2018",
        implementation="lpcli.models.autoencoder.spherical:SphericalVgae",
        settings=SphericalSettings,
        space=_TWO_LAYER_SPACE,
        reads=WEIGHTS,
    ),
    Declaration(
        name="sgraphite",
        family="autoencoder",
        summary="VGAE on two-hop links, with a refining decoder",
        citation="Di, Yu, Bu and Sun 2019",
        implementation="lpcli.models.autoencoder.graphite:SGraphite",
        settings=GraphiteSettings,
        space=_TWO_LAYER_SPACE,
    ),
    Declaration(
        name="kernelgcn",
        family="autoencoder",
        summary="VGAE with a learned mix of hop masks",
        citation="Tian, Zhao, Peng and Metaxas 2019",
        implementation="lpcli.models.autoencoder.kernel_gcn:KernelGcn",
        settings=KernelGcnSettings,
        space=_TWO_LAYER_SPACE,
    ),
    Declaration(
        name="digae",
        family="autoencoder",
        summary="directed GAE, with a source and a target vector per node",
        citation="Kollias, Kalantzis, Idé, Lozano and Abe 2022",
        implementation="lpcli.models.autoencoder.digae:Digae",
        settings=DigaeSettings,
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
