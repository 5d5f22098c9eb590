"""Loading a graph, from a dataset's name, from files or from memory."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lpcli.api.given_ids import GivenIds
from lpcli.datasets.catalog import Source, own_name
from lpcli.datasets.python_objects import attribute_frames, object_source, with_attribute_frames
from lpcli.errors import refuse_options
from lpcli.execution.process_state import preserved_process_state
from lpcli.experiments.session import announce_reading, data_folder
from lpcli.experiments.suites.columns import column_source
from lpcli.experiments.suites.suite import Column
from lpcli.io.reading import is_frame
from lpcli.tasks.dataset import Dataset


@dataclass(frozen=True)
class Data:
    """A graph with the protocol that it is to be measured under, as `load` returns it.

    Attributes:
        column: The options that it was loaded with, as a suite's column.
        source: Where the graph comes from, with its name and its protocol.
        data_dir: The folder of raw datasets, if one was given.
        given_ids: For a graph from memory, its ids in the types that they were given in.

    Examples:
        >>> import lpcli
        >>> data = lpcli.load("lesmis", split="70/10/20")
        >>> data.source.protocol.split
        '70/10/20'
        >>> data.dataset.graph.num_nodes
        77
    """

    column: Column
    source: Source
    data_dir: Path | None
    given_ids: GivenIds = field(default_factory=GivenIds, compare=False)

    @classmethod
    def named(cls, dataset: str, options: dict[str, Any], data_dir: str | Path | None) -> "Data":
        """Check a dataset's name or path, and a column's options. The graph is read when needed."""
        column = Column.parse({"dataset": dataset, **options}, "option")
        return cls(column, column_source(column), data_folder(data_dir))

    @cached_property
    def dataset(self) -> Dataset:
        """The graph with its ids and statistics, which is read on first use."""
        return self.source.load(self.data_dir)

    def __repr__(self) -> str:
        """Show the dataset's name and its protocol in words."""
        return f"<lpcli.Data {self.source.name}: {self.source.protocol.describe()}>"


@preserved_process_state()
def load(
    graph: object,
    *,
    name: str = "graph",
    features: object = None,
    data_dir: str | Path | None = None,
    **options: object,
) -> Data:
    """Read a graph, and choose the protocol that it will be measured under.

    Args:
        graph: A dataset's name, a path, a DataFrame of links, or a graph of networkx, SciPy or PyG.
        name: What reports call a graph from memory.
        features: A path, or a DataFrame with the nodes' ids. For a graph object, it can also be a
            matrix with a row for each node.
        data_dir: The folder of raw datasets, in place of LPCLI_DATA.
        **options: The keys of a suite's column, such as `split`, `negatives` or `directed`. Those
            that name a file of attributes take a DataFrame too.

    Raises:
        InputError: If the graph cannot be read, or an option does not fit it.

    Examples:
        >>> import lpcli
        >>> import networkx as nx
        >>> len(lpcli.load("lesmis").dataset.graph.links)
        254
        >>> lpcli.load(nx.karate_club_graph(), name="club", split="70/10/20").source.name
        'club'
    """
    if _is_path(graph) or _is_path(features) or is_frame(features):
        options["features"] = features
        features = None  # from here on, it is only ever a matrix
    frames = attribute_frames(options)
    options = _paths_as_text({key: options[key] for key in options if key not in frames})

    if isinstance(graph, str | os.PathLike):
        data = Data.named(os.fspath(graph), options, data_dir)
        if frames:
            data = replace(data, source=with_attribute_frames(data.source, frames))
    else:
        column = Column.parse({"dataset": own_name(name), **options}, "option")
        source = object_source(column.dataset, graph, features, frames, column, column.row_meaning)
        data = Data(column, source.choose(column), None)
        data = replace(data, given_ids=GivenIds().with_ids_of(graph, data.dataset.own.end_names))
    announce_reading(data.dataset)  # a fault shows here, and not in the middle of training
    return data


def as_data(graph: object, options: dict[str, Any], data_dir: str | Path | None) -> Data:
    """Return `graph` if it is Data already, and else make Data of anything that `load` takes.

    A name or a path with plain options is not read yet, so the caller can say how it was read.
    """
    if isinstance(graph, Data):
        refuse_options([*options], "data that is already loaded. Give the option to `load`")
        return graph
    plain = _paths_as_text(options)
    are_plain = all(isinstance(value, str | int | float | list | tuple) for value in plain.values())
    if isinstance(graph, str | os.PathLike) and are_plain:
        return Data.named(os.fspath(graph), plain, data_dir)
    return load(graph, data_dir=data_dir, **options)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _paths_as_text(options: Mapping[str, Any]) -> dict[str, Any]:
    """Turn each option that is a path object into a string, and leave the others."""
    return {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in options.items()
    }
