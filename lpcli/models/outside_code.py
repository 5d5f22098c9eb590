"""The source of a model from outside lpcli: read once, hashed, and run exactly as it was read.

Python's own import could run an edited file under the old hash, or stale bytecode under the new.
"""

import ast
import hashlib
import importlib
import importlib.abc
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

from lpcli.errors import InputError

_SCRIPT = "lpcli_outside_model"  # a file's own name could be that of any other module
# These are never a model's own source, even where they are installed from a checkout.
_LIBRARIES = {"lpcli", "torch", "torch_geometric", "numpy", "scipy", *sys.stdlib_module_names}


class Module(NamedTuple):
    name: str
    path: Path
    source: bytes


@dataclass(frozen=True)
class OutsideCode:
    """A module, and the user's other modules that it imports. It can travel to another machine."""

    name: str  # of the model, in runs and tables
    reference: str  # how a command names it
    attribute: str
    beside: tuple[Module, ...]  # the model's own comes first
    elsewhere: tuple[Module, ...] = ()  # in the user's other folders, once `completed` found them

    @classmethod
    def of_file(cls, path: Path, attribute: str) -> "OutsideCode":
        if not path.is_file():
            raise InputError(f"{path} does not exist. Name a model as FILE.py:Class.")
        path = path.resolve()
        modules = _with_imports(Module(_SCRIPT, path, path.read_bytes()), path.parent, "")
        return cls(f"{path.name}:{attribute}", f"{path}:{attribute}", attribute, modules)

    @classmethod
    def of_package(cls, name: str, module: str, attribute: str) -> "OutsideCode":
        package = module.partition(".")[0]
        spec = importlib.util.find_spec(package)
        places = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
        for root in (Path(place).parent for place in places):
            if found := _find(module, root):
                return cls(name, name, attribute, _with_imports(found, root, package))
        raise InputError(f"the entry point '{name}' names {module}, which has no Python source.")

    @property
    def modules(self) -> tuple[Module, ...]:
        return self.beside + self.elsewhere

    @property
    def digest(self) -> str:
        parts = [self.attribute, *sorted((module.name, module.source) for module in self.modules)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

    @property
    def entry_digest(self) -> str:
        """The hash of the part that can be found, and so checked, without running any of it."""
        return replace(self, elsewhere=()).digest

    def completed(self) -> "OutsideCode":
        """Run it, and add what it imports from the user's other folders.

        Only running it shows those folders, since it may add them to `sys.path`.
        """
        _forget_outside_modules()
        before = set(sys.modules)
        self.load()
        modules = {module.name: module for module in self.beside}
        waiting = [name for module in self.beside for name in _imported(module)]
        waiting += sorted(set(sys.modules) - before)  # by importlib, which no statement shows
        while waiting:
            name = waiting.pop()
            if name not in modules and (found := _users_module(name)):
                modules[name] = found
                waiting += _imported(found)
        whole = replace(self, elsewhere=tuple(modules.values())[len(self.beside) :])
        if whole.elsewhere:  # so that they too run from the hashed source, and are later forgotten
            whole.load()
        return whole

    def load(self) -> object:
        """Run the modules, in place of those of any earlier outside model."""
        _forget_outside_modules()
        for known in self.modules:
            sys.modules.pop(known.name, None)
        sys.meta_path.insert(0, _Importer(self.modules))
        try:
            with redirect_stdout(sys.stderr):  # standard output is for results
                module = importlib.import_module(self.modules[0].name)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{self.modules[0].path} cannot be imported: {type(error).__name__}: {error} "
                "(--debug shows where)"
            ) from error
        if not hasattr(module, self.attribute):
            raise InputError(f"{self.modules[0].path} has no class '{self.attribute}'.")
        return getattr(module, self.attribute)


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    def __init__(self, modules: tuple[Module, ...]) -> None:
        self.modules = {module.name: module for module in modules}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self.modules else None

    def get_filename(self, name: str) -> str:
        return str(self.modules[name].path)

    def get_data(self, path: str) -> bytes:
        known = {str(module.path): module.source for module in self.modules.values()}
        return known[path] if path in known else Path(path).read_bytes()


def _forget_outside_modules() -> None:
    for finder in [finder for finder in sys.meta_path if isinstance(finder, _Importer)]:
        sys.meta_path.remove(finder)
        for name in finder.modules:
            sys.modules.pop(name, None)


def _users_module(name: str) -> Module | None:
    """The module of that name, if it is source code that no installer put in its place."""
    parent, _, last = name.rpartition(".")
    if name.partition(".")[0] in _LIBRARIES:
        return None
    if file := getattr(sys.modules.get(name), "__file__", None):
        path = Path(file)
    else:  # not imported yet, or a package without an __init__.py
        above = _users_module(parent) if parent else None
        if parent and not (above and above.path.stem == "__init__"):
            return None
        spec = PathFinder.find_spec(last, [str(above.path.parent)] if above else None)
        if spec is None:
            return None
        path = Path(
            spec.origin or Path(next(iter(spec.submodule_search_locations or [])), "__init__.py")
        )
    path = path.resolve()
    if path.suffix != ".py" or any(path.is_relative_to(folder) for folder in _installed_folders()):
        return None
    return Module(name, path, path.read_bytes() if path.is_file() else b"")


@cache
def _installed_folders() -> list[Path]:
    places = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(place).resolve() for place in places]


def _with_imports(first: Module, root: Path, package: str) -> tuple[Module, ...]:
    """`first` and all that it imports from `root`; given a `package`, only from that."""
    modules = {first.name: first}
    waiting = [first]
    while waiting:
        for name in _imported(waiting.pop()):
            top = name.partition(".")[0]
            local = top == package if package else top not in {"lpcli", *sys.stdlib_module_names}
            if local and name not in modules and (found := _find(name, root)):
                modules[name] = found
                waiting.append(found)
    for name in list(modules):  # a folder without an __init__.py is an empty package
        while (name := name.rpartition(".")[0]) and name not in modules:
            modules[name] = Module(name, root.joinpath(*name.split("."), "__init__.py"), b"")
    return tuple(modules.values())


def _imported(module: Module) -> Iterator[str]:
    """Whatever the import statements could mean, with the packages above."""
    names = [module.name]
    package = module.name if module.path.stem == "__init__" else module.name.rpartition(".")[0]
    with suppress(SyntaxError, ValueError, ImportError):  # importing it reports these
        for node in ast.walk(ast.parse(module.source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{alias.name}" for alias in node.names]
    for parts in (name.split(".") for name in names):
        yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _find(name: str, root: Path) -> Module | None:
    stem = root.joinpath(*name.split("."))
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        if path.is_file():
            return Module(name, path, path.read_bytes())
    return None
