"""Joining a Ray cluster, and what runs and searches both need to know of it."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import ray

from lpcli.errors import InputError, RunError
from lpcli.version import __version__

RETRIES = 3  # of a task whose node or worker was lost

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be connected to a cluster during the block. A caller's own connection is used, and stays.

    Raises:
        InputError: If the cluster cannot be joined.
    """
    if ray.is_initialized():
        yield
        return
    _connect(address)
    try:
        yield
    finally:
        ray.shutdown()


def count_slots(threads: int) -> int:
    """Count the tasks of so many CPUs that the cluster can run at once."""
    offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return int(sum(offer.get("CPU", 0) // threads for offer in offers))


def require_same_version(version: str) -> None:
    """On a node, raise a RunError unless its lpcli has the command's version."""
    if version != __version__:
        raise RunError(f"a node has lpcli {__version__}. Install {version} there.")


def describe_error(error: Exception) -> str:
    """Give the last line of what a task raised, without Ray's traceback."""
    return str(getattr(error, "cause", error)).strip().rpartition("\n")[2]


def _connect(address: str) -> None:
    """Join the Ray cluster at an address, or raise an InputError."""
    try:
        place = urlsplit(address if "//" in address else f"//{address}")
        if place.port:  # where nothing listens, Ray itself would go on trying for many minutes
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"--ray {address}: cannot join that cluster; `ray start --head` starts one. {reason}"
        ) from error
