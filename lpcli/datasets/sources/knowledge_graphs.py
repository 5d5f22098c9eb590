"""The benchmarks of knowledge graphs: three files whose lines are head, relation and tail."""

import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lpcli.arrays import Array
from lpcli.datasets.cache import read_through_cache
from lpcli.datasets.raw_files import LooseFiles, reporting_damage
from lpcli.graph.graph import Graph
from lpcli.graph.relations import Relations
from lpcli.graph.typed_graph import TypedGraph
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.own_data import OwnData
from lpcli.tasks.queries import Queries
from lpcli.tasks.task import Task

_GITHUB = "https://raw.githubusercontent.com"
_CONVE = f"{_GITHUB}/TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca"
_CODEX = f"{_GITHUB}/tsafavi/codex/3132e426c2a6b643b70bad679905a3a6270be440/data/triples"
_PARTS = ["train.txt", "valid.txt", "test.txt"]


@dataclass(frozen=True)
class TripleFiles:
    """The origin of a knowledge graph: its three published files, loose or in one archive."""

    raw: LooseFiles

    @classmethod
    def of_conve(cls, archive: str) -> "TripleFiles":
        """Name one of the archives that come with ConvE, such as WN18RR."""
        return cls(LooseFiles(f"typed/{archive.lower()}", {_CONVE: [f"{archive}.tar.gz"]}))

    @classmethod
    def of_codex(cls, name: str) -> "TripleFiles":
        """Name one of the sizes of CoDEx, such as codex-s."""
        return cls(LooseFiles(f"typed/{name}", {f"{_CODEX}/{name}": _PARTS}))

    def on_disk(self, data_dir: Path | None) -> bool:
        """Say whether the files are in `data_dir` or in the download cache."""
        return self.raw.on_disk(data_dir)

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        """Download any missing files, and read them as a given split. The result is cached."""
        paths = self.raw.fetch(name, data_dir)
        return read_through_cache(name, paths, lambda: _read(name, paths))


def _read(name: str, paths: list[Path]) -> Dataset:
    """Parse the three parts. Every triple stays, also a self-loop or one with an unseen entity."""
    with reporting_damage(name, paths[0].parent):
        parts = [_parse_triples(text) for text in _part_texts(paths)]
    triples = np.concatenate(parts)
    entities, ends = np.unique(triples[:, [0, 2]], return_inverse=True)
    relation_names, relations = np.unique(triples[:, 1], return_inverse=True)
    heads, tails = ends.reshape(-1, 2).T

    nodes = Graph.empty(len(entities))
    empty = TypedGraph.on_nodes_of(nodes, Relations.unrestricted(relation_names.tolist()))
    links = np.column_stack([empty.queries(heads, relations), tails])
    train, valid, test = np.split(links, np.cumsum([len(part) for part in parts[:2]]))
    split = Task(empty.on_same_nodes(train), Queries(valid), Queries(test))
    own = OwnData(entities.tolist(), end_names=["head", "tail"])
    return Dataset.from_split(name, split, train, own=own)


def _part_texts(paths: list[Path]) -> list[bytes]:
    """Read the training, validation and test files, which may be in one archive."""
    if len(paths) == len(_PARTS):
        return [path.read_bytes() for path in paths]
    with tarfile.open(paths[0]) as archive:
        members = [archive.extractfile(part) for part in _PARTS]
        return [member.read() for member in members if member]


def _parse_triples(text: bytes) -> Array:
    """Split a file into [triples, 3] names."""
    return np.array(text.decode().split(), object).reshape(-1, 3)
