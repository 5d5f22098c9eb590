"""What a path or an object holds, and the protocol that it is measured under by default.

The readers are imported only when they are needed, since they bring Arrow, SciPy and networkx.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lpcli.arrays import Array
from lpcli.datasets.cache import read_through_cache
from lpcli.datasets.sources.ogb import OgbFolder
from lpcli.datasets.split_folder import SplitFolder
from lpcli.errors import InputError, refuse_options
from lpcli.free_memory import TooLargeError
from lpcli.io.questions import Options, with_tried_answers
from lpcli.io.reading import NodeFiles, Reading
from lpcli.io.splits.file_names import find_split_files
from lpcli.io.splits.manifest import Manifest, read_manifest
from lpcli.io.unpacking import require_file, unpack
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import OFFICIAL, Protocol, RowMeaning, official_protocol, with_typed_links

_FORECAST = {"by_time": True, "events": True, "input_graph": "train+valid"}


@dataclass(frozen=True)
class OwnFiles:
    """A graph in one file, or a given split in a folder. It is read at most once.

    Attributes:
        row_meaning: With "events", every row is one, even in a given split or without times.
    """

    path: Path
    reading: Reading
    node_files: NodeFiles
    row_meaning: RowMeaning = "links"

    def on_disk(self, data_dir: Path | None) -> bool:
        """Say whether the user's file or folder exists. `data_dir` is not used."""
        return self.path.exists()

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        """Return the user's dataset under `name`, reading it only if it has not been read yet.

        Raises:
            InputError: If it cannot be read. Later calls raise the same error again.
        """
        if isinstance(self._dataset_or_error, InputError):
            raise self._dataset_or_error
        return replace(self._dataset_or_error, name=name)

    def peek(self) -> Dataset | None:
        """Load the dataset to see what kind it is. If that fails, `load` will say why."""
        return None if isinstance(self._dataset_or_error, InputError) else self._dataset_or_error

    def read(self, name: str, node_files: NodeFiles) -> Dataset:
        """Read it past the cache, with these attributes."""
        with _reporting_lack_of_memory(self.path):
            if self.path.is_dir():
                return self._as_folder().read(name, node_files)
            return self._read_file(name, node_files)

    @cached_property
    def _dataset_or_error(self) -> Dataset | InputError:
        """The dataset, read through the cache, or else the error that reading it raised."""
        name = self.path.name
        try:
            with _reporting_lack_of_memory(self.path):
                if self.path.is_dir():
                    return self._as_folder().load(name, self.node_files)
                files = [require_file(self.path), *self.node_files.paths]
                options = self.reading.reading_options
                options["rows"] = self.row_meaning
                return read_through_cache(
                    name, files, lambda: self.read(name, self.node_files), options
                )
        except InputError as error:
            return error

    def _as_folder(self) -> SplitFolder:
        """Take the path as a folder with a given split."""
        return SplitFolder(self.path, self.reading, repeats=self.row_meaning == "events")

    def _read_file(self, name: str, node_files: NodeFiles) -> Dataset:
        """Read a graph's one file. A question about it offers only answers that work."""
        from lpcli.io.edge_list import read_dataset
        from lpcli.io.formats.registry import open_graph

        with with_tried_answers(self._read_links_with, self.reading.reading_options):
            file = open_graph(self.path, self.reading)
            return read_dataset(name, file, self.reading, node_files, row_meaning=self.row_meaning)

    def _read_links_with(self, options: Options) -> None:
        """Try more options on the file: on its first lines and, only if they fail, on all of it."""
        from lpcli.io.formats.registry import first_lines, parse_graph
        from lpcli.io.links.link_table import read_link_table

        reading = self.reading.with_options(options)
        file = unpack(self.path)
        start = first_lines(file)
        try:
            read_link_table(parse_graph(start, reading), reading)
        except InputError:
            if start is file:
                raise
            read_link_table(parse_graph(file, reading), reading)


@dataclass(frozen=True, eq=False)
class InMemory:
    """The origin of a dataset that was made from a Python object, and has no files.

    Attributes:
        read_again: Reads it with a run's encoders of attributes, in place of newly fitted ones.
    """

    dataset: Dataset
    read_again: Callable[[Mapping[str, Array] | None], Dataset] | None = None

    def on_disk(self, data_dir: Path | None) -> bool:
        """Return False, since the dataset has no files to be loaded from."""
        return False

    def load(self, name: str, data_dir: Path | None) -> Dataset:
        """Return the dataset that is held in memory, renamed to `name`."""
        return replace(self.dataset, name=name)


def own_origin(
    path: Path, reading: Reading, base: Path, row_meaning: RowMeaning
) -> tuple[OwnFiles | OgbFolder, Protocol]:
    """Say how a user's path is read, and under which protocol it is measured by default.

    Args:
        base: The folder that the paths in `reading` are relative to.
    """
    node_files = NodeFiles.from_reading(reading, base)
    if not path.is_dir():
        origin = OwnFiles(path, reading, node_files, row_meaning)
        return origin, edge_list_protocol(reading, _has_times(origin), row_meaning)
    if (path / "raw").is_dir():
        others = [key for key in reading.reading_options if key != "directed"]
        refuse_options(others, "a folder in OGB's layout")
        protocol = official_protocol("mrr")  # which is defined for either form of negatives
        return OgbFolder(path, reading.is_directed), _with_graph_kind(protocol, reading)

    manifest = read_manifest(path)
    if manifest:
        reading = manifest.completed(reading)
    origin = OwnFiles(path, reading, node_files, row_meaning)
    if row_meaning == "events":
        protocol = Protocol(split=OFFICIAL, match_unseen=True).model_copy(update=_FORECAST)
    elif manifest:
        protocol = _exported_protocol(manifest)
    else:
        protocol = _given_split_protocol(origin)
    return origin, _with_graph_kind(protocol, reading)


def edge_list_protocol(reading: Reading, timed: bool, row_meaning: RowMeaning) -> Protocol:
    """Choose the default protocol of a user's links. With times it is a forecast of new links."""
    protocol = Protocol(match_unseen=True, min_weight=reading.min_weight)
    if timed:
        protocol = protocol.model_copy(update=_FORECAST)
    elif row_meaning == "events":
        protocol = protocol.model_copy(update=_FORECAST | {"random_rows": True})
    return _with_graph_kind(protocol, reading)


def _has_times(origin: OwnFiles) -> bool:
    """Say whether a file's links have times: as the options say, or else as reading shows."""
    if origin.reading.time is not None:
        return bool(origin.reading.time)
    dataset = origin.peek()
    return dataset is not None and dataset.has_times


def _exported_protocol(manifest: Manifest) -> Protocol:
    """Make the protocol that measures an exported split as it was measured before the export."""
    exported = manifest.protocol
    kept = {"input_graph", "target_relations"}
    if exported.negatives == "all":
        kept |= {"negatives", "match_unseen", "test_sources"}
    return official_protocol(exported.metric).model_copy(update=exported.model_dump(include=kept))


def _given_split_protocol(origin: OwnFiles) -> Protocol:
    """Choose a given split's protocol: its own negatives if it has any, and else matched ones."""
    dataset = origin.peek()
    if dataset is None:
        return official_protocol("auc")
    test = dataset.given[0].test
    protocol = official_protocol("mrr" if test.negatives.kind == "own" else "auc")
    if not test.negatives.per_link:
        # The benchmarks of knowledge graphs rank every node, even one without a training link.
        is_matched = not origin.reading.is_typed
        drawn = {"negatives": "random", "negatives_per_link": 1, "match_unseen": is_matched}
        protocol = protocol.model_copy(update=drawn)
    if find_split_files(origin.path).valid is None:  # the test sees all the given training links
        protocol = protocol.model_copy(update={"input_graph": "train+valid"})
    return protocol


def _with_graph_kind(protocol: Protocol, reading: Reading) -> Protocol:
    """Note in a protocol whether the graph is bipartite, directed, weighted or typed."""
    kind = {
        "bipartite": bool(reading.bipartite),
        "directed": reading.is_directed,
        "weighted": reading.is_weighted,
    }
    protocol = protocol.model_copy(update=kind)
    return with_typed_links(protocol) if reading.is_typed else protocol


@contextmanager
def _reporting_lack_of_memory(path: Path) -> Iterator[None]:
    """Turn a MemoryError on reading a path into an InputError that names it."""
    try:
        yield
    except MemoryError as error:
        cause = f": {error}" if isinstance(error, TooLargeError) else ""
        raise InputError(f"{path} does not fit in the memory that is free{cause}.") from error
