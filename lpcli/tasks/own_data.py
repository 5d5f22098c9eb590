"""What a dataset's source says beside the graph."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from lpcli.arrays import Array, Ints, Pairs
from lpcli.graph.events import Events

ShownLink: TypeAlias = dict[str, str]  # its source and target, and any weight and time, as text


@dataclass(frozen=True, eq=False)
class OwnData:
    """What a source says beside the graph: its ids, its clock, and how it was read.

    Attributes:
        node_ids: The id of each node. Without them, a node's id is its number.
        dates: Whether the events' times were dates, and so are seconds.
        time_origin: What was subtracted from the file's times; see `Clock`.
        order_is_random: Whether the rows had no times, and were shuffled into events for --repeats.
        period_starts: The first validation event and the first test event of a given split.
        reading: The options that the files were read with.
        filtered: The pairs that are no links, because their rows were under the least weight.
        filtered_events: All the rows under the least weight, if the graph has times.
        filtered_times_are_lost: The graph has times, but was stored without those of such rows.
        first_links: The first few links, to show the user how their file was understood.
        node_titles: Names to show beside the ids.
        end_names: The names of the source's column and of the target's column.
        time_column: The name of the column of times, or its number from 1 if it has no name.
        encoding: The vocabularies and scales by which attributes became features.
        notes: Sentences on how the files were read. The first is about the links.
        warnings: Sentences on what in the files could not be used.
    """

    node_ids: list[str] | None = None
    dates: bool = False
    time_origin: int = 0
    order_is_random: bool = False
    period_starts: Ints | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    filtered: Pairs | None = None
    filtered_events: Events | None = None
    filtered_times_are_lost: bool = False
    first_links: list[ShownLink] = field(default_factory=list)
    node_titles: list[str] | None = None
    end_names: list[str] = field(default_factory=list)
    time_column: str | None = None
    encoding: dict[str, Array] | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
