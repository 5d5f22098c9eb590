"""One thing that speaks for a predicted pair."""

from typing import NamedTuple


class Reason(NamedTuple):
    """One thing that speaks for a predicted pair.

    Attributes:
        kind: The name of the rule that found it, such as "shared" or "popular".
        text: The sentence that the user reads, which names both nodes of the pair.
        nodes: The ids that the sentence names, and that a drawing puts between the pair's two.
    """

    kind: str
    text: str
    nodes: tuple[str, ...] = ()
