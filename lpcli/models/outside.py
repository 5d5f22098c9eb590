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
    return {entry.name.lower(): entry for entry in entry_points(group="lpcli.models")}


def declare(code: OutsideCode) -> Declaration:
    """Declare a model as it is now, with whatever it imports from the user's other folders."""
    return declare_exactly(code.completed())


@cache
def declare_exactly(code: OutsideCode) -> Declaration:
    """The class gives what a built-in model's declaration would. Its source is its revision."""
    model = code.load()
    if not (isinstance(model, type) and issubclass(model, Model)):
        raise InputError(f"{code.name} must be a subclass of lpcli.models.base.Model.")
    if inspect.isabstract(model):
        raise InputError(f"{code.name} must define {', '.join(sorted(model.__abstractmethods__))}.")
    settings = _settings_of(model)
    named: dict[str, Any] = {
        key: getattr(model, key, {}) for key in ("presets", "variants", "space")
    }
    if strangers := named["space"].keys() - settings.model_fields.keys():
        raise InputError(f"the space of {code.name} has '{min(strangers)}', which is no setting.")
    uses = getattr(model, "uses", ())
    if not set(uses) <= set(get_args(Use)):
        raise InputError(f"`uses` of {code.name} must be a list from {', '.join(get_args(Use))}.")
    return Declaration(
        code.name,
        FAMILY,
        inspect.cleandoc(model.__doc__ or "a model from outside").partition("\n")[0],
        getattr(model, "citation", ""),
        model,
        settings,
        search_pairs=SLOW_SEARCH_PAIRS,
        revision=code.digest,
        reads=frozenset(uses),
        code=code,
        **named,
    )


def _settings_of(model: type) -> type[Settings]:
    """`MySettings` in `class Mine(NodeModel[MySettings])`; without one, what the base needs."""
    for ancestor in model.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            for argument in get_args(base):
                settings = argument.__bound__ if isinstance(argument, TypeVar) else argument
                if isinstance(settings, type) and issubclass(settings, Settings):
                    return settings
    return Settings
