"""The paths that speak for a typed link, in words and with their record."""

import numpy as np

from lpcli.arrays import Pairs
from lpcli.features.path_rules import PathRules
from lpcli.graph.node_names import NodeNames
from lpcli.graph.typed_graph import TypedGraph
from lpcli.kernels.path_evidence import best_paths
from lpcli.kernels.relation_paths import empty_paths
from lpcli.prediction.reason import Reason

_PATHS_SHOWN = 2


def path_reasons(graph: TypedGraph, names: NodeNames, pairs: Pairs) -> list[list[Reason]]:
    """Give each pair one path of each of its two most reliable path types, if it has any."""
    rules = PathRules.of_graph(graph)
    triples = np.ascontiguousarray(graph.triples(pairs), np.int64)
    found = best_paths(rules.links, rules.table, triples, empty_paths(rules.links), _PATHS_SHOWN)
    all_reasons = []
    for (_, relation, _), *of_pair in zip(triples.tolist(), *found, strict=True):
        reasons = []
        for nodes, relations, (_, support, total) in zip(*of_pair, strict=True):
            if nodes[0] < 0:
                break
            ids = [names.ids[node] for node in nodes[nodes >= 0]]
            path = _describe_path(ids, relations[relations >= 0].tolist(), names.relations)
            record = _describe_record(int(support), int(total), names.relations[relation])
            linked_to_both = (ids[1],) if len(ids) == 3 else ()
            reasons.append(Reason("path", f"{path}; {record}.", linked_to_both))
        all_reasons.append(reasons)
    return all_reasons


def _describe_path(ids: list[str], relations: list[int], names: tuple[str, ...]) -> str:
    """Word a path, such as "A works at B, which is in C". Each link reads in its own direction."""
    text = ""
    last_named = None
    for start, end, relation in zip(ids, ids[1:], relations, strict=False):
        source, target = (start, end) if relation < len(names) else (end, start)
        verb = names[relation % len(names)].replace("_", " ").strip()
        if not text:
            text = f"{source} {verb} {target}"
        elif source == last_named:
            text += f", which {verb} {target}"
        else:
            text += f", and {source} {verb} {target}"
        last_named = target
    return text


def _describe_record(support: int, total: int, relation: str) -> str:
    """Say how many of the pairs that such paths join have the relation too."""
    share = support / total
    percent = f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"
    article = "an" if relation[:1].lower() in "aeio" else "a"
    return f"{percent} of such paths end in {article} `{relation}` link ({support:,} of {total:,})"
