"""Declaring a model from outside lpcli: a class in a file, or behind an entry point."""

import inspect
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar, get_args

from lpcli.errors import InputError
from lpcli.models.base import Model
from lpcli.models.declaration import SLOW_SEARCH_PAIRS, Declaration, Use
from lpcli.models.outside_code import OutsideCode
from lpcli.models.settings import Settings

FAMILY = "outside"


def installed_models() -> dict[str, EntryPoint]:
    """Find the models that installed packages offer as entry points, by their lower-case name."""
    return {entry.name.lower(): entry for entry in entry_points(group="lpcli.models")}


def declare(code: OutsideCode) -> Declaration:
    """Declare a model as it is now, with whatever it imports from the user's other folders."""
    return declare_exactly(code.with_modules_from_elsewhere())


@cache
def declare_exactly(code: OutsideCode) -> Declaration:
    """Run exactly this source, check its model class, and make the model's declaration.

    The class's attributes give what a built-in model's declaration would. The hash of the source
    is the revision.
    """
    model = _load_model_class(code)
    settings = _settings_class(model)
    space = getattr(model, "space", {})
    unknown_settings = space.keys() - settings.model_fields.keys()
    if unknown_settings:
        raise InputError(
            f"the search space of {code.name} has '{min(unknown_settings)}', which is not one of "
            "its settings."
        )
    uses = getattr(model, "uses", ())
    if not set(uses) <= set(get_args(Use)):
        raise InputError(f"`uses` of {code.name} must be a list from {', '.join(get_args(Use))}.")
    docstring = inspect.cleandoc(model.__doc__ or "a model from outside")
    return Declaration(
        name=code.name,
        family=FAMILY,
        summary=docstring.partition("\n")[0],
        citation=getattr(model, "citation", ""),
        implementation=model if code.named_inputs else _without_named_inputs(model),
        settings=settings,
        presets=getattr(model, "presets", {}),
        variants=getattr(model, "variants", {}),
        space=space,
        search_pairs=SLOW_SEARCH_PAIRS,
        revision=code.revision,
        reads=frozenset(uses),
        code=code,
    )


def _load_model_class(code: OutsideCode) -> type[Model[Any]]:
    """Run the source and return its class. Raise an InputError unless it is a complete `Model`."""
    model = code.load()
    if not (isinstance(model, type) and issubclass(model, Model)):
        raise InputError(f"{code.name} must be a subclass of lpcli.models.base.Model.")
    if inspect.isabstract(model):
        raise InputError(f"{code.name} must define {', '.join(sorted(model.__abstractmethods__))}.")
    return model


def _without_named_inputs(model: type[Model[Any]]) -> type[Model[Any]]:
    """Derive the class that gives a PyG module only what it got in a run of version 0.2."""
    return type(model.__name__, (model,), {"named_inputs": False})


def _settings_class(model: type) -> type[Settings]:
    """Find a model's settings class, such as `MySettings` in `class Mine(NodeModel[MySettings])`.

    A model that names none gets the settings that its base needs.
    """
    for ancestor in model.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            for argument in get_args(base):
                settings = argument.__bound__ if isinstance(argument, TypeVar) else argument
                if isinstance(settings, type) and issubclass(settings, Settings):
                    return settings
    return Settings
