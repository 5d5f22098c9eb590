"""Held-out links that a protocol cannot test, and the reasons for that."""

from typing import Literal, TypeAlias

from pydantic import BaseModel

Reason: TypeAlias = Literal[
    "no_input_link",
    "no_training_link",
    "two_newcomers",
    "two_way",
    "known_link",
    "no_negative",
    "not_sampled",
    "other_relation",
]

# Each phrase follows a number of links, as in "24 with an end that …".
REASONS: dict[Reason, str] = {
    "no_input_link": "with an end that has no link in the model's input",
    "no_training_link": "with an end that has no training link",
    "two_newcomers": "between two held-out nodes",
    "two_way": "whose reverse is a link too",
    "known_link": "known already or from a node to itself",
    "no_negative": "for which no negative could be drawn",
    "not_sampled": "outside the sample of sources that is ranked",
    "other_relation": "of a relation that is no target",
}


class Coverage(BaseModel, frozen=True):
    """How many of a part's held-out links are tested, and for each reason how many are not."""

    tested: int
    untested: dict[Reason, int]

    @property
    def held_out(self) -> int:
        """The number of held-out links, tested or not."""
        return self.tested + sum(self.untested.values())

    def __add__(self, other: "Coverage") -> "Coverage":
        """Add up two coverages: their tested links, and their untested ones reason by reason."""
        untested = dict(self.untested)
        for reason, count in other.untested.items():
            untested[reason] = untested.get(reason, 0) + count
        return Coverage(tested=self.tested + other.tested, untested=untested)

    def describe(self, links: str) -> str:
        """Say how many are not tested and why. `links` names them, as in "test links"."""
        causes = ", and ".join(f"{n:,} {REASONS[reason]}" for reason, n in self.untested.items())
        missing = self.held_out - self.tested
        verb = "is" if missing == 1 else "are"
        return f"{missing:,} of the {self.held_out:,} {links} {verb} not tested: {causes}"
