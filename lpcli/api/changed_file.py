"""Whether the file that a run was trained on still holds the same links."""

from pathlib import Path

import numpy as np

from lpcli.datasets.catalog import SOURCES
from lpcli.datasets.like_run import choices_like, reading_options_like
from lpcli.datasets.user_files import OwnFiles
from lpcli.errors import InputError
from lpcli.execution.saved_run import SavedRun
from lpcli.io.reading import NodeFiles, Reading
from lpcli.runs.records import InputFile
from lpcli.tasks.dataset import Dataset


def file_has_changed(saved: SavedRun) -> bool | None:
    """Say whether a run's file has other links now. None if there is no such file to look at."""
    name = saved.dataset.name
    if name in SOURCES:
        return None
    recorded = [record.path for record in saved.store.records(InputFile)]
    paths = [path for path in recorded if path.name == name and path.is_file()]
    if not paths:
        return None
    return not any(_has_links_of(path, saved) for path in paths)


def _has_links_of(path: Path, saved: SavedRun) -> bool:
    """Say whether a file, read as the run's was, has the run's links, weights and times."""
    try:
        options = reading_options_like(saved.dataset, saved.protocol) | {"node_type": None}
        reading = Reading.parse(options, "option")
        row_meaning = choices_like(saved.protocol).row_meaning
        now = OwnFiles(path, reading, NodeFiles(), row_meaning).load(path.name, None)
    except InputError:
        return False
    pairs = zip(_link_columns(now), _link_columns(saved.dataset), strict=True)
    return all(np.array_equal(first, second) for first, second in pairs)


def _link_columns(dataset: Dataset) -> list[np.ndarray]:
    """Describe a dataset's links by arrays that do not depend on its nodes without a link."""
    linked = np.flatnonzero(dataset.graph.degrees)
    graph = dataset.graph.induced(linked)
    nothing = np.zeros(0)
    return [
        np.array(dataset.names.ids, object)[linked],
        np.array(graph.relation_names, object),
        graph.events.pairs if graph.events else graph.links,
        graph.events.times if graph.events else nothing,
        nothing if graph.weights is None else graph.weights,
        np.array(0 if dataset.own.filtered is None else len(dataset.own.filtered)),
    ]
