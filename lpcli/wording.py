"""Small pieces of the messages that several layers write."""

from collections.abc import Sequence


def plural(count: int, noun: str, many: str = "") -> str:
    """The count with its noun. `many` is the noun's plural, if that is not made with an s."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def some(names: Sequence[str]) -> str:
    """The first few of the names, and an ellipsis if there are more."""
    return ", ".join([*names[:5], *["…"] * (len(names) > 5)])
