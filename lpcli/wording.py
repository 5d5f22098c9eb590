"""Small pieces of the messages that several layers write."""


def plural(count: int, noun: str, many: str = "") -> str:
    """The count with its noun. `many` is the noun's plural, if that is not made with an s."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"
