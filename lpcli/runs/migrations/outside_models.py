"""What the older runs of a user's own model did not record of it.

Their revision is the hash of the model's own folder alone. Newer runs keep that hash as
`model_entry`, and their revision also covers what the model imports from other folders.
"""

import logging

from lpcli.models.outside_code import OutsideCode
from lpcli.runs.migrations.source_hashes import SourceHashes

log = logging.getLogger(__name__)


def stored_entry_digest(model_entry: str | None, revision: int | str) -> int | str:
    """Return the hash that a run has of its model's source, without that from other folders."""
    return model_entry or revision


def has_same_imports(
    model_entry: str | None, revision: int | str, code: OutsideCode, hashes: SourceHashes
) -> bool:
    """Say whether a model imports from other folders what it did for a run of this revision.

    An older run, which has no `model_entry`, cannot show a change, and so passes.
    """
    return model_entry is None or hashes.is_revision(revision, code)


def warn_of_unrecorded_defaults(model: str) -> None:
    """Warn that a report has to guess which rows the older runs of a user's model belong to."""
    log.warning(
        "The older runs of %s have not recorded its default settings, so a row shows them only if "
        "no other runs fit the row's settings. `lpcli suite run` reads the defaults from the "
        "model itself.",
        model,
    )
