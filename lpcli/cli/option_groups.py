"""Typer has no groups of options, so a parameter that is a dataclass is spread into its fields."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    declared = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in declared if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{key: arguments.pop(key) for key in fields[name]})
        command(**arguments)

    spread = [p for p in declared if p.name not in groups]
    spread += [p for group in fields.values() for p in group.values()]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in spread]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
