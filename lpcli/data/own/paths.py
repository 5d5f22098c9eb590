"""What a path holds, and the protocol that it is measured under by default."""

from pathlib import Path

from lpcli.data.own.edge_list import EdgeListFile, NodeFiles
from lpcli.data.own.reading import Reading
from lpcli.data.own.split_folder import SplitFolder
from lpcli.data.protocol import Protocol, official_protocol
from lpcli.data.sources.ogb import OgbFolder
from lpcli.errors import InputError


def own_origin(
    path: Path, reading: Reading, base: Path
) -> tuple[EdgeListFile | SplitFolder | OgbFolder, Protocol]:
    """The paths in `reading` are relative to `base`."""
    features, labels = (
        base / Path(p).expanduser() if p else None for p in (reading.features, reading.labels)
    )
    node_files = NodeFiles(features, labels)
    if not path.is_dir():
        return EdgeListFile(path, reading, node_files), edge_list_protocol(reading)
    if (path / "raw").is_dir():
        refuse_options(list(reading.reading_options), "a folder in OGB's layout")
        return OgbFolder(path), official_protocol("mrr")  # defined for either form of negatives
    refuse_options([key for key in ("weight", "time") if getattr(reading, key)], "a given split")
    folder = SplitFolder(path, reading, node_files)
    if manifest := folder.manifest():
        bipartite = reading.bipartite or manifest.protocol.bipartite
        folder = SplitFolder(path, reading.model_copy(update={"bipartite": bipartite}), node_files)
        kept = {"input_graph": manifest.protocol.input_graph, "bipartite": bipartite}
        return folder, official_protocol(manifest.protocol.metric).model_copy(update=kept)
    supplied, grouped = folder.negatives()
    protocol = official_protocol("mrr" if grouped else "auc")
    drawn = (
        {} if supplied else {"negatives": "random", "negatives_per_link": 1, "match_unseen": True}
    )
    return folder, protocol.model_copy(update={"bipartite": reading.bipartite, **drawn})


def edge_list_protocol(reading: Reading) -> Protocol:
    return Protocol(
        match_unseen=True,
        bipartite=reading.bipartite,
        by_time=reading.time is not None,
        min_weight=reading.min_weight,
    )


def refuse_options(keys: list[str], subject: str) -> None:
    if keys:
        raise InputError(f"--{keys[0].replace('_', '-')} does not apply to {subject}.")
