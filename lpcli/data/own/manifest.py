"""The description that `prepare --export` leaves beside a split."""

from pathlib import Path

from pydantic import BaseModel

from lpcli.data.protocol import Protocol
from lpcli.errors import InputError

MANIFEST, FEATURES = "manifest.json", "features.npz"


class Manifest(BaseModel):
    """Where an exported split came from, and what its files cannot say."""

    format: int = 1
    dataset: str
    fingerprint: str
    split_seed: int
    protocol: Protocol
    overlapping: bool  # published splits can be, and are taken as they are
    unpaired_nodes: tuple[list[str], list[str]]  # sources and targets that are in no row


def read_manifest(folder: Path) -> Manifest | None:
    if not (folder / MANIFEST).is_file():
        return None
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{folder / MANIFEST} is not one of lpcli's. Remove it.") from error
