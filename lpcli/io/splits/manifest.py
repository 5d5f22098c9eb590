"""The description that `prepare --export` leaves beside a split."""

from pathlib import Path

from pydantic import BaseModel

from lpcli.errors import InputError
from lpcli.io.reading import Reading
from lpcli.tasks.protocol import Protocol

MANIFEST = "manifest.json"
FEATURES = "features.npz"


class Manifest(BaseModel):
    """Where an exported split came from, and what its files cannot say.

    Attributes:
        overlapping: Whether a pair may be in two parts, as in published splits and forecasts.
        unpaired_nodes: The ids of the sources and of the targets that are in no row.
        ranks_own_node: Whether every relation of a typed graph may link a node to itself.
    """

    format: int = 1
    dataset: str
    fingerprint: str
    split_seed: int
    protocol: Protocol
    overlapping: bool
    unpaired_nodes: tuple[list[str], list[str]]
    has_weights: bool = False
    ranks_own_node: bool = False

    def completed(self, reading: Reading) -> Reading:
        """Add to the user's options the kind of graph that was exported."""
        kind: dict[str, object] = {"bipartite": reading.bipartite or self.protocol.bipartite}
        if self.protocol.directed:
            kind["directed"] = True
        if self.protocol.typed:
            kind["relation"] = "relation"
        if self.has_weights:
            kind["weight"] = "weight"
        return reading.model_copy(update=kind)


def read_manifest(folder: Path) -> Manifest | None:
    """Read the manifest of an exported split, or return None if the folder has none."""
    if not (folder / MANIFEST).is_file():
        return None
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{folder / MANIFEST} is not one of lpcli's. Remove it.") from error
