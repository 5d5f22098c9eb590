"""The sources of graphs that come, wholly or in part, from a Python program's memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lpcli.arrays import Array
from lpcli.datasets.catalog import Source
from lpcli.datasets.user_files import InMemory, OwnFiles, edge_list_protocol
from lpcli.errors import InputError
from lpcli.io.reading import (
    FILE_OPTIONS,
    HETERO_NODE_TYPE,
    HETERO_RELATION,
    NodeFiles,
    Reading,
    is_frame,
    is_hetero_data,
)
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import RowMeaning


def attribute_frames(options: Mapping[str, object]) -> dict[str, Any]:
    """Pick the options that give a DataFrame in place of a file of attributes or labels.

    Raises:
        InputError: If one is for a side of a graph that is not bipartite.
    """
    frames = {key: options[key] for key in FILE_OPTIONS if is_frame(options.get(key))}
    if frames.keys() & {"source_features", "target_features"} and not options.get("bipartite"):
        raise InputError(
            "source_features and target_features need a bipartite graph. Give bipartite=True."
        )
    return frames


def object_source(
    name: str,
    graph: object,
    features: object,
    frames: Mapping[str, Any],
    reading: Reading,
    row_meaning: RowMeaning,
) -> Source:
    """Read a DataFrame, or a graph of networkx, SciPy or PyG, and give it its default protocol.

    Args:
        features: A matrix with a row for each node, or None.
        frames: From `attribute_frames`.
    """
    from lpcli.io.objects import read_object  # which imports Arrow

    if is_hetero_data(graph) and reading.relation is None:
        types = {"relation": HETERO_RELATION, "node_type": HETERO_NODE_TYPE}
        reading = reading.with_options(types)
    node_files = replace(NodeFiles.from_reading(reading), **frames)

    def read(encoding: Mapping[str, Array] | None) -> Dataset:
        """Read the graph with this encoding of attributes or, for None, with one fitted to it."""
        return read_object(
            name, graph, features, replace(node_files, encoding=encoding), reading, row_meaning
        )

    dataset = read(None)
    protocol = edge_list_protocol(reading, dataset.has_times, row_meaning)
    return Source(name, InMemory(dataset, read), protocol, "your own graph")


def with_attribute_frames(source: Source, frames: Mapping[str, Any]) -> Source:
    """Read the graph of a user's file, with attributes or labels from DataFrames."""
    origin = source.origin
    if not isinstance(origin, OwnFiles):
        raise InputError(f"{next(iter(frames))} does not apply to {source.name}.")

    def read(encoding: Mapping[str, Array] | None) -> Dataset:
        """Read the graph with this encoding of attributes or, for None, with one fitted to it."""
        node_files = replace(origin.node_files, **frames, encoding=encoding)
        dataset = origin.read(source.name, node_files)
        return replace(dataset, files=(origin.path, *origin.node_files.paths))

    return replace(source, origin=InMemory(read(None), read))
