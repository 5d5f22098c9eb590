"""Checking that every name in a suite refers to something, with messages that say where."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lpcli.errors import InputError, unknown
from lpcli.experiments.suites.suite import Suite
from lpcli.models.declaration import Declaration, Overrides


def check_references(suite: Suite, models: list[Declaration], where: str) -> None:
    """Raise an InputError if a suite names a setting, a column or a row that it does not have.

    Args:
        models: The model of each row.
        where: The suite's name, which leads the message.
    """
    with errors_led_by(f"{where}: settings"):
        require_settings(suite.settings, models)
    for number, column in enumerate(suite.columns):
        with errors_led_by(f"{where}: columns[{number}].settings"):
            require_settings(column.settings, models)

    columns = [name for column in suite.columns for name in (column.dataset, column.label) if name]
    rows = [row.title for row in suite.rows]
    for number, row in enumerate(suite.rows):
        for key in ("per_dataset", "preset_on", "skip", "published", "not_comparable"):
            _require_names(getattr(row, key), "column", columns, f"{where}: rows[{number}].{key}")
    if suite.lead:
        _require_names([suite.lead.row, *suite.lead.over], "row", rows, f"{where}: lead")
    for number, speedup in enumerate(suite.speedups):
        place = f"{where}: speedups[{number}]"
        _require_names([speedup.row, speedup.over], "row", rows, place)
        _require_names(speedup.published, "column", columns, f"{place}.published")


def require_settings(settings: Overrides, models: list[Declaration]) -> None:
    """Raise an InputError for a setting that none of the models has."""
    for key in settings:
        if not any(model.has_setting(key) for model in models):
            known = dict.fromkeys(name for model in models for name in model.settings.model_fields)
            raise InputError(unknown("setting", key, known))


@contextmanager
def errors_led_by(place: str) -> Iterator[None]:
    """Put `place`, unless it is empty, before the message of any InputError from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from error


def _require_names(names: Iterable[str], kind: str, known: list[str], place: str) -> None:
    """Raise an InputError, led by `place`, for the first name that is not `known`."""
    for name in names:
        if name not in known:
            raise InputError(f"{place}: {unknown(kind, name, known)}")
