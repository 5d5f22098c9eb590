"""Parsed datasets in the cache, each under a key that is made of its files' content."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from lpcli.datasets.downloads import cache_folder, sha256
from lpcli.datasets.storage import UNREADABLE, open_dataset, save_dataset
from lpcli.errors import InputError
from lpcli.tasks.dataset import Dataset

log = logging.getLogger(__name__)

_READER_REVISION = 9  # raise it when equal files, or a built-in name, give another dataset


def read_through_cache(
    name: str, files: Sequence[Path], read: Callable[[], Dataset], options: object = None
) -> Dataset:
    """Open the cached dataset of these files, or else call `read` and cache what it returns.

    Args:
        files: All that `read` reads. Their names and content count, and not their age.
        options: Whatever else changes the result, in a form that JSON can hold.
    """
    folder = cache_folder("prepared") / _content_key(files, options)
    return replace(_open_or_create(name, folder, read), files=tuple(files))


def _content_key(files: Sequence[Path], options: object) -> str:
    """Hash the files, the options and the readers' revision into the name of a cache folder."""
    contents = [_READER_REVISION, options, *((path.name, sha256(path)) for path in files)]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]


def _open_or_create(name: str, folder: Path, read: Callable[[], Dataset]) -> Dataset:
    """Open a cached dataset. If it is missing or damaged, first write what `read` returns."""
    with FileLock(folder.with_suffix(".lock")):
        try:
            return open_dataset(name, folder, verify=True)
        except UNREADABLE:
            if folder.exists():
                log.warning(
                    "%s, the cached form of %s, is damaged. It is made again.", folder, name
                )
        dataset = read()
        try:
            save_dataset(dataset, folder)
        except OSError as error:
            raise InputError(
                f"cannot write {name} to the cache {folder.parent}: {error.strerror or error}. "
                "Make room, or choose another folder with LPCLI_CACHE."
            ) from error
        return open_dataset(name, folder)
