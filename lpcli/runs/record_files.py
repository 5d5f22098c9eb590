"""Reading the JSON files of a runs folder, and telling when one is damaged or too new."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError

from lpcli.errors import InputError
from lpcli.runs.records import (
    FORMAT,
    Record,
)

log = logging.getLogger(__name__)

RecordT = TypeVar("RecordT", bound=Record)


class DamagedError(InputError):
    """A file of the runs folder cannot be read."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to read or parse `path` in the block into a DamagedError."""
    try:
        yield
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise DamagedError(f"{path} is missing or damaged.") from error


def read_record(kind: type[RecordT], path: Path) -> RecordT:
    """Read one record, or raise an InputError if it is damaged or from a newer lpcli."""
    with reading(path):
        content = path.read_bytes()
        with suppress(ValueError):
            record = kind.model_validate_json(content)
            if record.format <= FORMAT:
                return record
        version = Record.model_validate_json(content).format
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, from a newer lpcli. Upgrade lpcli.")
        raise ValueError("its fields are not those of its format")


def read_records(kind: type[RecordT], paths: list[Path], quietly: bool = False) -> list[RecordT]:
    """Read records, oldest first. One that cannot be read is left out.

    Args:
        quietly: Whether to leave out the warning about such a record.
    """
    records = []
    for path in paths:
        try:
            records.append(read_record(kind, path))
        except InputError as error:
            log.log(logging.DEBUG if quietly else logging.WARNING, "%s It is left out.", error)
    return sorted(records, key=lambda record: record.written)
