"""Starting worker processes: forked from a server on Linux, and spawned elsewhere.

Each library has a server of its own, because LightGBM and torch must not share a process: each
brings an OpenMP runtime. On macOS a fork is unsafe once system libraries are loaded.
"""

from __future__ import annotations

import atexit
import multiprocessing
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import psutil

if TYPE_CHECKING:  # a server starts sooner if this module does not wait for the models' imports
    from lpcli.models.declaration import Library

_FORKS = sys.platform == "linux"
_PRELOADED: dict[Library, list[str]] = {
    None: [],
    "lightgbm": ["lpcli.execution.preload_lightgbm"],
    "torch": [
        "torch._dynamo",  # which every optimiser imports on first use
        "torch._inductor.config",
        "lpcli.models.node.frame",
        "lpcli.models.subgraph.frame",
    ],
}


class _Server(NamedTuple):
    """A running fork server: multiprocessing's handle on it, and the processes that it began."""

    handle: Any
    processes: set[psutil.Process]


_servers: dict[Library, _Server] = {}


def warm_up(library: Library) -> None:
    """Start importing `library` for the workers, beside whatever the caller does next."""
    if _FORKS:
        _fork_server(library)


def cancel_warm_up(library: Library) -> None:
    """Stop importing `library`, after it turned out that no worker will need it."""
    if library in _servers:
        for process in _servers.pop(library).processes:
            kill(process)


def start_process(library: Library, target: Callable[..., None], *arguments: object) -> BaseProcess:
    """Run `target` in a new process, which has imported no other model library."""
    context: Any = multiprocessing.get_context("forkserver" if _FORKS else "spawn")
    process: BaseProcess = context.Process(target=target, args=arguments)
    with ExitStack() as undo:
        # multiprocessing would run the user's script again in the worker, which needs none of it.
        undo.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        if _FORKS:  # multiprocessing knows one server only, and asks for it through this function
            from multiprocessing import forkserver

            usual = forkserver.connect_to_new_process
            undo.callback(setattr, forkserver, "connect_to_new_process", usual)
            forkserver.connect_to_new_process = _fork_server(library).connect_to_new_process
        process.start()
    return process


def kill(process: psutil.Process) -> None:
    """Kill a process, unless it has ended already."""
    with suppress(psutil.NoSuchProcess):
        process.kill()


def _fork_server(library: Library) -> Any:
    """Give the server that imports `library` and forks its workers. Start it if need be."""
    if library not in _servers:
        _servers[library] = _start_server(library)
    return _servers[library].handle


def _start_server(library: Library) -> _Server:
    """Start a fork server that imports `library`."""
    from multiprocessing import forkserver, resource_tracker

    resource_tracker.ensure_running()
    earlier = psutil.Process().children()
    handle = forkserver.ForkServer()
    handle.set_forkserver_preload(["lpcli.execution.preload", *_PRELOADED[library]])
    handle.ensure_running()
    started = set(psutil.Process().children()) - set(earlier)
    for process in started:
        atexit.register(kill, process)  # or its imports could outlast a short command
    return _Server(handle, started)
