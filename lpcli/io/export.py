"""Writing pairs under the user's own ids, in the form that lpcli reads back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from lpcli.arrays import Ints, chunks
from lpcli.errors import InputError
from lpcli.files import whole_folder
from lpcli.graph.formulas import escape_formula
from lpcli.graph.graph import Features, Graph
from lpcli.graph.typed_graph import TypedGraph
from lpcli.io.splits.manifest import FEATURES, MANIFEST, Manifest
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import Protocol
from lpcli.tasks.queries import Queries, SharedNegatives
from lpcli.tasks.task import Task

_ROWS_AT_ONCE = 65_536
_SPARSE_PARTS = ("data", "indices", "indptr", "shape", "format")


def csv_field(value: object) -> str:
    """Write a value as a CSV field, guarded so that no spreadsheet runs it as a formula.

    It is quoted also where a reader could take it for a comment or split it at another separator.
    """
    text = escape_formula(value) if isinstance(value, str) else str(value)
    needs_quotes = text.startswith(("#", "%")) or any(mark in text for mark in '",;|\t\n\r')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def export_split(
    folder: Path, dataset: Dataset, protocol: Protocol, seed: int, split: Task
) -> None:
    """Write a split into a new folder: a CSV file for each part, any features, and a manifest."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not empty. Choose a new folder for --export.")
    if protocol.update or protocol.repeats or protocol.newcomers:
        raise InputError(
            "--export cannot write a split that uses --update, --repeats or --hold-out nodes, "
            "because the files could not say which links a model may see."
        )
    train = split.train
    if isinstance(train, TypedGraph) and train.relations.has_node_types:
        raise InputError("--export cannot hold the types of nodes. Leave out --node-type.")
    ids = dataset.names.ids
    supplied = split.rules.supplied_negatives
    train_negatives = SharedNegatives() if supplied is None else SharedNegatives(supplied)
    parts = {
        "train": Queries(train.links, train_negatives, train.weights),
        "valid": _with_weights(split.valid, dataset.graph),
        "test": _with_weights(split.test, dataset.graph),
    }
    # A forecast's validation negatives are drawn without a look at the test period.
    may_overlap = protocol.by_time or protocol.negatives in ("supplied", "published-hard")
    manifest = Manifest(
        dataset=dataset.name,
        fingerprint=dataset.fingerprint,
        split_seed=seed,
        protocol=protocol,
        overlapping=may_overlap,
        unpaired_nodes=_unpaired_ids(parts.values(), train, ids),
        has_weights=train.weights is not None,
        ranks_own_node=isinstance(train, TypedGraph) and bool(train.relations.loops.all()),
    )
    id_fields = [csv_field(node_id) for node_id in ids]
    with whole_folder(folder.resolve(), folder.resolve().parent) as draft:
        for name, part in parts.items():
            with (draft / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                file.writelines(_csv_lines(part, id_fields, train))
        if train.features is not None:
            _save_features(draft / FEATURES, ids, train.features)
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")


def _with_weights(part: Queries, graph: Graph) -> Queries:
    """Give a part's links their weights in `graph`, unless they have some. A forecast's do not."""
    if part.weights is not None:
        return part
    return replace(part, weights=graph.weights_at(graph.positions(part.positives)))


def _unpaired_ids(
    parts: Iterable[Queries], train: Graph, ids: Sequence[str]
) -> tuple[list[str], list[str]]:
    """List the ids of the sources and of the targets that are in no pair, and are no newcomers."""
    is_paired = np.zeros(len(ids), bool)
    for part in parts:
        is_paired[train.nodes_of(part.positives)] = True
        is_paired[train.nodes_of(part.negatives.pairs)] = True
    nodes = np.flatnonzero(~is_paired & ~train.is_newcomer)
    is_source = train.is_source(nodes)
    return [ids[node] for node in nodes[is_source]], [ids[node] for node in nodes[~is_source]]


def _save_features(path: Path, ids: Sequence[str], features: Features) -> None:
    """Save features with their rows' ids. `scipy.sparse.load_npz` can read sparse ones."""
    arrays: dict[str, Any]
    if isinstance(features, np.ndarray):
        arrays = {"features": features}
    else:
        arrays = {name: getattr(features, name) for name in _SPARSE_PARTS}
        arrays["encoded"] = True
    np.savez_compressed(path, ids=np.array([escape_formula(node_id) for node_id in ids]), **arrays)


def _csv_lines(part: Queries, id_fields: list[str], graph: Graph) -> Iterator[str]:
    """Yield a part's header, its links with the label 1, and its negatives with the label 0.

    A link that has its own negatives is followed by them, and shares a `group` with them.

    Args:
        id_fields: [nodes] each node's id as a CSV field.
    """

    # Each relation's field with its comma. An untyped pair has the relation -1, and so the last.
    relation_fields = [*(f"{csv_field(name)}," for name in graph.relation_names), ""]

    def pair_lines(pairs: Ints, label: str, weight_fields: Iterator[str]) -> Iterator[str]:
        """Yield a line for each pair: its ids, then `label`, then the next of `weight_fields`."""
        for block in chunks(pairs, _ROWS_AT_ONCE):
            ordered = graph.oriented(block) if graph.has_roles else block  # sources come first
            rows = np.column_stack([graph.nodes_of(ordered), graph.relations_of(ordered[:, 0])])
            for (source, target, relation), weight in zip(
                rows.tolist(), weight_fields, strict=False
            ):
                ends = f"{id_fields[source]},{id_fields[target]}"
                yield f"{ends},{relation_fields[relation]}{label}{weight}\n"

    has_groups = part.negatives.kind == "own"
    header = "source,target,relation,label" if graph.relation_names else "source,target,label"
    if has_groups:
        header += ",group"
    link_weights: Iterator[str] = repeat("")
    negative_weights = repeat("")
    if part.weights is not None:
        header += ",weight"
        link_weights = (f",{weight!r}" for weight in part.weights.tolist())
        negative_weights = repeat(",")  # a negative has no weight

    yield f"{header}\n"
    if not has_groups:
        yield from pair_lines(part.positives, "1", link_weights)
        yield from pair_lines(part.negatives.pairs, "0", negative_weights)
        return
    for group, negatives in enumerate(part.negatives.pairs):
        yield from pair_lines(part.positives[group : group + 1], f"1,{group}", link_weights)
        yield from pair_lines(negatives, f"0,{group}", negative_weights)
