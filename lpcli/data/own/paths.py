"""What a path or an object holds, and the protocol that it is measured under by default.

The readers are imported only when they are needed, since they bring Arrow, SciPy and networkx.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lpcli.arrays import Array
from lpcli.data.dataset import Dataset
from lpcli.data.downloads import cache_folder
from lpcli.data.own.manifest import read_manifest
from lpcli.data.own.reading import NodeFiles, Reading
from lpcli.data.own.unpacking import require_file
from lpcli.data.prepared import content_key, prepared
from lpcli.data.protocol import Protocol, official_protocol
from lpcli.data.sources.ogb import OgbFolder
from lpcli.errors import InputError, refuse_options
from lpcli.files import whole_file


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
    # Reads it with a run's encoding of attributes, in place of one that is fitted to it.
    read_again: Callable[[Mapping[str, Array] | None], Dataset] | None = None

    def on_disk(self, data_dir: Path | None) -> bool:
        return False

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        return replace(self.dataset, name=name)


def own_origin(path: Path, reading: Reading, base: Path) -> tuple[OwnFiles | OgbFolder, Protocol]:
    """The paths in `reading` are relative to `base`."""
    origin = OwnFiles(path, reading, NodeFiles.of(reading, base))
    if not path.is_dir():
        return origin, edge_list_protocol(reading, _has_times(path, reading))
    if (path / "raw").is_dir():
        others = [key for key in reading.reading_options if key != "directed"]
        refuse_options(others, "a folder in OGB's layout")
        protocol = official_protocol("mrr")  # which is defined for either form of negatives
        return OgbFolder(path, reading.is_directed), _of_this_kind(protocol, reading)
    given = reading.reading_options
    refuse_options(
        [key for key in ("min_weight", "time", "layout") if given.get(key, False) is not False],
        "a given split",
    )
    if manifest := read_manifest(path):
        reading, exported = manifest.completed(reading), manifest.protocol
        protocol = official_protocol(exported.metric)
        protocol = protocol.model_copy(update={"input_graph": exported.input_graph})
        if exported.negatives == "all":
            ranking = exported.model_dump(include={"negatives", "match_unseen", "test_sources"})
            protocol = protocol.model_copy(update=ranking)
        return replace(origin, reading=reading), _of_this_kind(protocol, reading)
    from lpcli.data.own.split_folder import SplitFolder

    supplied, grouped = SplitFolder(path, reading).negatives()
    protocol = official_protocol("mrr" if grouped else "auc")
    drawn = (
        {} if supplied else {"negatives": "random", "negatives_per_link": 1, "match_unseen": True}
    )
    return origin, _of_this_kind(protocol.model_copy(update=drawn), reading)


def edge_list_protocol(reading: Reading, timed: bool) -> Protocol:
    """The default protocol of a user's links. With times it is a forecast of new links."""
    protocol = Protocol(match_unseen=True, min_weight=reading.min_weight)
    forecast = {"by_time": True, "events": True, "input_graph": "train+valid"}
    return _of_this_kind(protocol.model_copy(update=forecast if timed else {}), reading)


def _has_times(path: Path, reading: Reading) -> bool:
    """Whether the reader will find a time column. Whatever is wrong with the file, it will say."""
    if reading.time is not None or not path.is_file():
        return bool(reading.time)
    with suppress(InputError, OSError):
        answer = cache_folder("time-columns") / content_key([path], reading.reading_options)
        if not answer.exists():
            from lpcli.data.own.time_column import has_time_column

            with whole_file(answer) as draft:
                draft.write_text(str(has_time_column(path, reading)), "utf-8")
        return answer.read_text("utf-8") == "True"
    return False


def _of_this_kind(protocol: Protocol, reading: Reading) -> Protocol:
    kind = {"directed": reading.is_directed, "weighted": reading.is_weighted}
    return protocol.model_copy(update={"bipartite": bool(reading.bipartite), **kind})
