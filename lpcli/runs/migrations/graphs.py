"""What the graphs that earlier releases kept in a runs folder lack."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from lpcli.tasks.dataset import Dataset


def completed_graph(dataset: Dataset) -> Dataset:
    """Fill in what a stored graph's release did not record, as far as that can be told."""
    own = replace(
        dataset.own,
        end_names=dataset.own.end_names or _end_names_in_notes(dataset.own.notes),
        time_column=dataset.own.time_column or _time_column_in_notes(dataset.own.notes),
        filtered_times_are_lost=_lacks_times_of_filtered_rows(dataset),
    )
    return replace(dataset, own=own)


def copy_link_order(dataset: Dataset, folder: Path) -> None:
    """Copy the order of a timed graph's links, which format 1 splits by, to a new saved graph."""
    if dataset.folder is not None and (dataset.folder / "times.npy").exists():
        shutil.copyfile(dataset.folder / "times.npy", folder / "times.npy")


def _end_names_in_notes(notes: list[str]) -> list[str]:
    """Read the names of the source and target columns from the note on how a file was read.

    Format 1 has them nowhere else. Without such a note, the list is empty.
    """
    found = re.match(r"Columns: (.+?) as source, (.+?) as target", notes[0] if notes else "")
    return list(found.groups()) if found else []


def _time_column_in_notes(notes: list[str]) -> str | None:
    """Read the name of the time column from the note in which earlier releases kept it."""
    found = re.search(r", ([^,]+) as time[;.]", notes[0] if notes else "")
    return found[1] if found else None


def _lacks_times_of_filtered_rows(dataset: Dataset) -> bool:
    """Say whether a timed graph lacks the times of its rows under --min-weight, as up to 0.2.0."""
    own = dataset.own
    has_order_of_links = dataset.folder is not None and (dataset.folder / "times.npy").exists()
    has_times = dataset.has_times or has_order_of_links
    has_filtered_rows = own.filtered is not None and len(own.filtered) > 0
    return has_times and has_filtered_rows and own.filtered_events is None
