"""The one chart model, from which both the page and the image files are drawn."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from lpcli.arrays import Array

Numbers: TypeAlias = Sequence[float] | Array
Mark: TypeAlias = Literal["curve", "linked points", "points", "published", "bars", "guide", "tie"]

_WIDEST_NAME = 44  # characters


@dataclass(frozen=True, eq=False)
class Series:
    mark: Mark
    x: Numbers
    y: Numbers
    label: str = ""  # in the legend, if there is one
    pen: int | None = None  # a colour and a marker; None is grey
    x_spread: Numbers | None = None
    y_spread: Numbers | None = None


@dataclass(frozen=True)
class Tag:
    """Text beside a point."""

    x: float
    y: float
    text: str
    side: Literal["left", "right"] = "right"


@dataclass(frozen=True)
class Axis:
    label: str = ""
    log: bool = False
    ticks: dict[float, str] | None = None  # with none at all, the axis is hidden
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    series: list[Series]
    tags: list[Tag] = field(default_factory=list)
    title: str = ""
    text_lines: float | None = None  # its height, where that follows from a list of names


@dataclass(frozen=True)
class Chart:
    """Panels with one legend. A chart without panels has only the reason for that, as caption."""

    name: str
    title: str
    panels: list[Panel]
    caption: list[str]  # sentences, which say what runs it rests on


def wrapped(name: str) -> str:
    return textwrap.fill(name, _WIDEST_NAME, break_on_hyphens=False)


def stacked(names: Sequence[str]) -> tuple[list[float], float]:
    """The middle of each name when they are listed downwards, and their height, in text lines."""
    middles, height = [], 0.0
    for name in names:
        room = wrapped(name).count("\n") + 1.5
        middles.append(height + room / 2)
        height += room
    return middles, height


def listing_panel(names: Sequence[str], x: Axis, series: list[Series], tags: list[Tag]) -> Panel:
    """A panel with a name on each line. `series` and `tags` lie at the heights of `stacked`."""
    middles, height = stacked(names)
    y = Axis(ticks=dict(zip(middles, map(wrapped, names), strict=True)), limits=(height, 0))
    return Panel(x, y, series, tags, text_lines=height)
