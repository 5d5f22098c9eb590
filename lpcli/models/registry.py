"""Every model by name. Importing this module imports no implementation."""

from pathlib import Path

from lpcli.errors import InputError, unknown
from lpcli.models.autoencoder.declarations import AUTOENCODERS
from lpcli.models.boosted.declarations import BOOSTED_MODELS
from lpcli.models.declaration import Declaration
from lpcli.models.embedding.declarations import EMBEDDINGS
from lpcli.models.heuristics.declarations import HEURISTICS
from lpcli.models.node.declarations import NODE_MODELS
from lpcli.models.outside import declare, installed_models
from lpcli.models.outside_code import OutsideCode
from lpcli.models.pairwise.declarations import PAIRWISE_MODELS
from lpcli.models.recommender.declarations import RECOMMENDERS
from lpcli.models.subgraph.declarations import SUBGRAPH_MODELS
from lpcli.models.temporal.declarations import TEMPORAL_MODELS

_FAMILIES = [
    HEURISTICS,
    EMBEDDINGS,
    NODE_MODELS,
    AUTOENCODERS,
    SUBGRAPH_MODELS,
    PAIRWISE_MODELS,
    RECOMMENDERS,
    TEMPORAL_MODELS,
    BOOSTED_MODELS,
]
MODELS = {model.name: model for family in _FAMILIES for model in family}


def find_model(name: str, base: Path = Path()) -> Declaration:
    """A built-in name, an entry point's name, or FILE.py:Class relative to `base`."""
    return MODELS.get(name.lower()) or declare(find_code(name, base))


def find_code(name: str, base: Path = Path()) -> OutsideCode:
    """The source of a model from outside, without running it."""
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py"):
        return OutsideCode.of_file(base / Path(file).expanduser(), attribute)
    if name.endswith(".py"):
        raise InputError(f"name the class too, as in {name}:MyModel.")
    if entry := installed_models().get(name.lower()):
        return OutsideCode.of_package(name.lower(), entry.module, entry.attr or "")
    raise InputError(unknown("model", name, [*MODELS, *installed_models()]))
