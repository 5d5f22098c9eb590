"""Every file format as a table, each through its usual library."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lpcli.arrays import Array
from lpcli.data.dataset import check_size
from lpcli.data.own.reading import Reading
from lpcli.data.own.table import Record, Table, format_suffix, opened
from lpcli.data.own.text import HeaderTest, text_table
from lpcli.errors import InputError

_ENDS = ["source", "target"]
_UNREAD = (".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".7z", ".json", ".gexf", ".pt", ".pkl")


def open_table(path: Path, reading: Reading, is_header: HeaderTest) -> Table:
    suffix = format_suffix(path)
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read. Unpack it, or export it as CSV.")
    if suffix not in _READERS:
        return text_table(path, reading, is_header)
    with parsing(path):
        return _READERS[suffix](path, reading)


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Libraries fail in many ways on a damaged file; the user needs one message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(f"{path} cannot be read as {format_suffix(path)}: {cause}.") from error


def read_bytes(path: Path) -> io.BytesIO:
    with opened(path, "rb") as file:
        return io.BytesIO(file.read())


def _named(
    path: Path,
    names: list[str],
    rows: Callable[[], Iterable[Sequence[Any]]],
    unit: str,
    **more: Any,
) -> Table:
    def records() -> Iterator[Record]:
        with parsing(path):
            for number, row in enumerate(chain([names], rows())):
                yield number, ["" if value is None else str(value) for value in row]

    return Table(path, records, named=True, unit=unit, **more)


def _parquet(path: Path, reading: Reading) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(read_bytes(path))
    # pandas writes an index last, and that is where a table of features has its ids.
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = sorted(file.schema_arrow.names, key=lambda name: name not in index)

    def rows() -> Iterator[Sequence[Any]]:
        for batch in file.iter_batches():
            yield from zip(*(batch[name].to_pylist() for name in names), strict=True)

    return _named(path, ["" if name.startswith("__index") else name for name in names], rows, "row")


def _sif(path: Path, reading: Reading) -> Table:
    """Cytoscape's simple format: a node, a kind of interaction, and any number of other nodes."""
    with opened(path, "rt") as file:
        text = file.read()
    lines = (line.strip().split("\t" if "\t" in text else None) for line in text.split("\n"))
    rows = [[name.strip() for name in row] for row in lines if any(row)]
    if short := next((row for row in rows if len(row) == 2), None):
        raise InputError(f"{path}: {' '.join(short)!r} needs a node, an interaction and a node.")
    links = [(row[0], other) for row in rows for other in row[2:]]
    return _named(path, _ENDS, lambda: links, "link", nodes=([row[0] for row in rows], ()))


def _graphml(path: Path, reading: Reading) -> Table:
    import networkx as nx

    return network_table(
        path, nx.read_graphml(read_bytes(path), force_multigraph=True), "name", reading
    )


def _gml(path: Path, reading: Reading) -> Table:
    import networkx as nx

    with opened(path, "rt") as file:
        text = re.sub(r"(?m)^\s*multigraph\s+\d\s*$", "", file.read())
    # Unless it is told so, networkx refuses a file that repeats a link.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return network_table(path, nx.parse_gml(text, label=None), "label", reading)


def network_table(path: Path, graph: Any, attribute: str | None, reading: Reading) -> Table:
    """Nodes go by `attribute`, which is where writers put the user's names, if it is usable."""
    names = {node: data.get(attribute) for node, data in graph.nodes(data=True)}
    notes = [f"Nodes are named by their '{attribute}'."]
    if None in names.values() or len(set(map(str, names.values()))) < len(names):
        names, notes = {node: node for node in graph}, []
    keys = sorted({key for *_, data in graph.edges(data=True) for key in data} - set(_ENDS))

    targets = _second_side(path, graph) if reading.bipartite else set()

    def rows() -> Iterator[Sequence[Any]]:
        for one, other, data in graph.edges(data=True):
            source, target = (other, one) if one in targets else (one, other)
            yield names[source], names[target], *map(data.get, keys)

    first, second = (
        [str(names[n]).strip() for n in graph if (n in targets) == side] for side in (False, True)
    )
    return _named(path, [*_ENDS, *keys], rows, "edge", nodes=(first, second), notes=notes)


def _second_side(path: Path, graph: Any) -> set[Any]:
    """By the attribute that networkx or igraph write, or else by the direction of the links."""
    options = []
    for attribute in ("bipartite", "type"):
        first = min((str(value) for _, value in graph.nodes(data=attribute)), default="")
        options.append({node for node, value in graph.nodes(data=attribute) if str(value) != first})
    options += [{node for node in graph if graph.in_degree(node)}] if graph.is_directed() else []
    for nodes in options:
        if all((one in nodes) != (other in nodes) for one, other in graph.edges()):
            return nodes
    raise InputError(f"{path} does not show two sides. Give its nodes an attribute 'bipartite'.")


def _matrix_market(path: Path, reading: Reading) -> Table:
    from scipy.io import mminfo, mmread

    content = read_bytes(path).getvalue()
    rows, columns, entries, *_ = mminfo(io.BytesIO(content))
    _check_claim(path, max(rows, columns), entries)
    return matrix_table(path, mmread(io.BytesIO(content)), reading, first_id=1)


def _matlab(path: Path, reading: Reading) -> Table:
    from scipy.io import loadmat

    variables = loadmat(read_bytes(path))
    matrices = {
        name: value
        for name, value in variables.items()
        if getattr(value, "ndim", 0) == 2 and min(value.shape) > 1
    }
    square = [name for name, value in matrices.items() if value.shape[0] == value.shape[1]]
    if len(names := list(matrices) if reading.bipartite or not square else square) != 1:
        found = ", ".join(names) or "none"
        raise InputError(f"{path} must hold one adjacency matrix; it has {found}.")
    return matrix_table(path, matrices[names[0]], reading)


def numpy_arrays(path: Path) -> dict[str, Any]:
    """By name. The one array of an .npy file, or a SciPy sparse matrix, has the name ""."""
    from scipy.sparse import load_npz

    content = read_bytes(path)
    loaded = np.load(content, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"": loaded}
    if "format" not in loaded or "shape" not in loaded:
        return dict(loaded)
    _check_claim(path, int(loaded["shape"].max()), 0)
    beside = {"ids": loaded["ids"]} if "ids" in loaded else {}
    content.seek(0)
    matrix = load_npz(content)
    if matrix.format in ("csr", "csc", "bsr"):  # SciPy would read past their arrays' ends
        matrix.check_format(full_check=True)
    return {"": matrix, **beside}


def _numpy(path: Path, reading: Reading) -> Table:
    arrays = numpy_arrays(path)
    if hasattr(arrays.get(""), "nnz"):
        return matrix_table(path, arrays[""], reading)
    names: list[str] = [key for key in ("edges", "edge_index") if key in arrays] or [*arrays]
    array: Array = arrays[names[0]] if len(names) == 1 else np.empty(0)
    if array.ndim != 2:
        raise InputError(f"{path} must hold a matrix, or the links as `edges` or `edge_index`.")
    if 2 not in array.shape:
        return matrix_table(path, array, reading)
    links = array.T if names == ["edge_index"] or array.shape[1] != 2 else array
    return _named(path, _ENDS, lambda: links, "row")


def matrix_table(path: Path, matrix: Any, reading: Reading, first_id: int = 0) -> Table:
    """Each entry that is not zero is a link, with its value in the column `weight`."""
    from scipy.sparse import coo_array

    _check_claim(path, max(matrix.shape), 0)
    if matrix.shape[0] != matrix.shape[1] and not reading.bipartite:
        size = " × ".join(map(str, matrix.shape))
        raise InputError(f"{path} holds a {size} matrix. If it joins two sides, give --bipartite.")
    entries = coo_array(matrix)
    entries.eliminate_zeros()
    sources, targets = ([str(first_id + node) for node in range(size)] for size in matrix.shape)

    def rows() -> Iterable[Sequence[Any]]:
        return zip(entries.row + first_id, entries.col + first_id, entries.data, strict=True)

    notes = [f"Nodes are numbered from {first_id}."]
    return _named(path, [*_ENDS, "weight"], rows, "entry", nodes=(sources, targets), notes=notes)


def _check_claim(path: Path, nodes: int, links: int) -> None:
    try:
        check_size(nodes, links)
    except InputError as error:
        raise InputError(f"{path}: {error}.") from error


_READERS: dict[str, Callable[[Path, Reading], Table]] = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".sif": _sif,
    ".graphml": _graphml,
    ".gml": _gml,
    ".mtx": _matrix_market,
    ".mat": _matlab,
    ".npz": _numpy,
    ".npy": _numpy,
}
