"""What a path or an object holds, and the protocol that it is measured under by default.

The readers are imported only when they are needed, since they bring Arrow, SciPy and networkx.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from lpcli.data.dataset import Dataset
from lpcli.data.own.manifest import read_manifest
from lpcli.data.own.reading import NodeFiles, Reading
from lpcli.data.own.unpacking import require_file
from lpcli.data.prepared import prepared
from lpcli.data.protocol import Protocol, official_protocol
from lpcli.data.sources.ogb import OgbFolder
from lpcli.errors import InputError


@dataclass(frozen=True)
class OwnFiles:
    """A graph in one file, or a given split in a folder."""

    path: Path
    reading: Reading
    node_files: NodeFiles

    def on_disk(self, data_dir: Path | None) -> bool:
        return self.path.exists()

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        if self.path.is_dir():
            from lpcli.data.own.split_folder import SplitFolder

            return SplitFolder(self.path, self.reading).load(name, self.node_files)
        files = [require_file(self.path), *self.node_files.paths]
        return prepared(
            name, files, lambda: self.read(name, self.node_files), self.reading.reading_options
        )

    def read(self, name: str, node_files: NodeFiles) -> Dataset:
        """Read it past the cache, with these attributes."""
        from lpcli.data.own.edge_list import dataset_of, read_edges
        from lpcli.data.own.formats import open_graph
        from lpcli.data.own.split_folder import SplitFolder

        if self.path.is_dir():
            return SplitFolder(self.path, self.reading).read(name, node_files)
        file = open_graph(self.path, self.reading)
        return dataset_of(name, *read_edges(file, self.reading, node_files), self.reading)


@dataclass(frozen=True, eq=False)
class InMemory:
    dataset: Dataset

    def on_disk(self, data_dir: Path | None) -> bool:
        return False

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        return replace(self.dataset, name=name)


def own_origin(path: Path, reading: Reading, base: Path) -> tuple[OwnFiles | OgbFolder, Protocol]:
    """The paths in `reading` are relative to `base`."""
    origin = OwnFiles(path, reading, NodeFiles.of(reading, base))
    if not path.is_dir():
        return origin, edge_list_protocol(reading)
    if (path / "raw").is_dir():
        others = [key for key in reading.reading_options if key != "directed"]
        refuse_options(others, "a folder in OGB's layout")
        protocol = official_protocol("mrr")  # which is defined for either form of negatives
        return OgbFolder(path, reading.is_directed), _of_this_kind(protocol, reading)
    given = reading.reading_options
    refuse_options(
        [key for key in ("min_weight", "time", "layout") if key in given], "a given split"
    )
    if manifest := read_manifest(path):
        reading, exported = manifest.completed(reading), manifest.protocol
        protocol = official_protocol(exported.metric)
        protocol = protocol.model_copy(update={"input_graph": exported.input_graph})
        return replace(origin, reading=reading), _of_this_kind(protocol, reading)
    from lpcli.data.own.split_folder import SplitFolder

    supplied, grouped = SplitFolder(path, reading).negatives()
    protocol = official_protocol("mrr" if grouped else "auc")
    drawn = (
        {} if supplied else {"negatives": "random", "negatives_per_link": 1, "match_unseen": True}
    )
    return origin, _of_this_kind(protocol.model_copy(update=drawn), reading)


def edge_list_protocol(reading: Reading) -> Protocol:
    by_time = reading.time is not None
    protocol = Protocol(match_unseen=True, by_time=by_time, min_weight=reading.min_weight)
    return _of_this_kind(protocol, reading)


def _of_this_kind(protocol: Protocol, reading: Reading) -> Protocol:
    kind = {"directed": reading.is_directed, "weighted": reading.is_weighted}
    return protocol.model_copy(update={"bipartite": bool(reading.bipartite), **kind})


def refuse_options(keys: list[str], subject: str) -> None:
    if keys:
        raise InputError(f"--{keys[0].replace('_', '-')} does not apply to {subject}.")
