"""Strict validation for whatever users write: settings, protocols and suites."""

import reprlib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from lpcli.errors import InputError, unknown


class Schema(BaseModel):
    """A frozen pydantic model that also refuses unknown keys, NaN, and `true` for a number."""

    # A command validates few of the hundred schemas, so each is built only when it is first used.
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        """Raise a ValueError for a mapping's first key that is no field, or else return `given`."""
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), cls.model_fields))
        return given

    @classmethod
    def parse(cls, given: object, where: str) -> Self:
        """Validate `given`, or raise an InputError that names `where` and the key at fault."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(f"{where}: {first_problem(error)}") from error


def first_problem(error: ValidationError) -> str:
    """Put the first of pydantic's complaints into one line, led by its key, as `rows[2].model`."""
    problem = error.errors()[0]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    match problem["type"]:
        case "value_error":
            message = str(problem["ctx"]["error"])
        case "missing":
            message = "this key is required."
        case "model_type" | "dict_type":
            message = f"expected `key: value` lines, not {reprlib.repr(problem['input'])}."
        case _:
            expectation = problem["msg"].removeprefix("Input ")
            message = f"{expectation}; got {reprlib.repr(problem['input'])}."
    return f"{key.removeprefix('.')}: {message}" if key else message
