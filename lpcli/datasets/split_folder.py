"""A folder with a given split, such as `prepare --export` writes."""

from dataclasses import dataclass, replace
from pathlib import Path

from lpcli.datasets.cache import read_through_cache
from lpcli.errors import InputError, refuse_options
from lpcli.io.questions import Options, with_tried_answers
from lpcli.io.reading import NodeFiles, Reading
from lpcli.io.splits.file_names import find_split_files
from lpcli.io.splits.manifest import FEATURES, MANIFEST, read_manifest
from lpcli.tasks.dataset import Dataset


@dataclass(frozen=True)
class SplitFolder:
    """A user's folder with a given split, and the options that it is read with.

    Attributes:
        repeats: Whether its rows are events in time. Otherwise they are distinct links.
    """

    path: Path
    reading: Reading
    repeats: bool

    def __post_init__(self) -> None:
        """Refuse the options that do not apply to a given split, or not to this kind."""
        given = self.reading.reading_options
        refuse_options([key for key in ("min_weight", "layout") if key in given], "a given split")
        if self.repeats and self.reading.time is False:
            raise InputError("--repeats needs times, so leave out --no-time.")
        if not self.repeats and (self.reading.time or self.reading.time_format):
            raise InputError(
                "the times in a folder with a given split are read only with --repeats. Add "
                "--repeats, or leave out --time and --time-format."
            )

    def load(self, name: str, node_files: NodeFiles) -> Dataset:
        """Read the split through the cache. An export's own features are used by default."""
        files = find_split_files(self.path).paths
        is_export = (self.path / MANIFEST).exists()
        if is_export and not node_files.features and (self.path / FEATURES).exists():
            node_files = replace(node_files, features=self.path / FEATURES)
        files += node_files.paths
        if is_export:
            files.append(self.path / MANIFEST)
        options = {**self.reading.reading_options, "repeats": self.repeats}
        return read_through_cache(name, files, lambda: self.read(name, node_files), options)

    def read(self, name: str, node_files: NodeFiles) -> Dataset:
        """Read the split past the cache, with these attributes."""

        def read_with(options: Options) -> Dataset:
            """Try more options on the split, without attributes. `repeats` may be among them."""
            others = {key: value for key, value in options.items() if key != "repeats"}
            repeats = options.get("repeats", self.repeats)
            folder = SplitFolder(self.path, self.reading.with_options(others), repeats)
            return folder._read(name, NodeFiles())

        with with_tried_answers(read_with, self.reading.reading_options):
            return self._read(name, node_files)

    def _read(self, name: str, node_files: NodeFiles) -> Dataset:
        """Read the split as events or as distinct links, and leave any question as it is."""
        # These import Arrow, which a cached dataset does not need.
        from lpcli.io.splits.of_events import read_split_of_events
        from lpcli.io.splits.of_links import read_split_of_links
        from lpcli.io.splits.parts import read_split_rows

        split = read_split_rows(find_split_files(self.path), self.reading)
        if self.repeats:
            return read_split_of_events(name, split, self.reading, node_files)
        return read_split_of_links(name, split, self.reading, node_files, read_manifest(self.path))
