import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lpcli.data.catalog import Source, own_name
from lpcli.data.dataset import Dataset
from lpcli.data.own.objects import InMemory, read_object
from lpcli.data.own.paths import edge_list_protocol
from lpcli.experiments.session import data_folder
from lpcli.experiments.suites.grid import column_source
from lpcli.experiments.suites.suite import Column


@dataclass(frozen=True)
class Data:
    """A graph under a protocol."""

    column: Column
    source: Source
    data_dir: Path | None

    @classmethod
    def named(cls, dataset: str, options: dict[str, Any], data_dir: str | Path | None) -> "Data":
        """Checked, but not yet read."""
        column = Column.parse({"dataset": dataset, **options}, "option")
        return cls(column, column_source(column), data_folder(data_dir))

    @cached_property
    def dataset(self) -> Dataset:
        return self.source.load(self.data_dir)

    def __repr__(self) -> str:
        return f"<lpcli.Data {self.source.name}: {self.source.protocol.describe()}>"


def load(
    graph: object,
    *,
    name: str = "graph",
    features: object = None,
    data_dir: str | Path | None = None,
    **options: object,
) -> Data:
    """Read a dataset's name, a path, a PyG `Data`, a networkx graph or a SciPy sparse matrix.

    `name` is what reports call a graph from memory. `features` is a path or, for such a graph, a
    matrix with a row per node. `options` are the keys of a suite's column, such as `split`.
    """
    named = isinstance(graph, str | os.PathLike)
    if named or isinstance(features, str | os.PathLike):
        options, features = options | {"features": features}, None
    options = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in options.items()}
    if isinstance(graph, str | os.PathLike):
        data = Data.named(os.fspath(graph), options, data_dir)
    else:
        column = Column.parse({"dataset": own_name(name), **options}, "option")
        origin = InMemory(read_object(column.dataset, graph, features, column))
        source = Source(column.dataset, origin, edge_list_protocol(column), "your own graph")
        data = Data(column, source.choose(column), None)
    _ = data.dataset  # a fault shows here, and not in the middle of training
    return data
