"""Predicted links as one page, on which each is drawn with its evidence."""

from typing import TYPE_CHECKING

from lpcli.reports.formats.templates import render_page
from lpcli.reports.predictions import Row, node_label, shown_value

if TYPE_CHECKING:
    from lpcli.prediction.reason import Reason

MOST_LINKS = 10_000

_MOST_DRAWN = 5  # nodes between the two ends
_LABEL_LENGTH = 16
# Whether the source and the target are linked to a node that a reason names, or only like it.
_TIES = {
    "path": ("link", "link"),
    "shared": ("link", "link"),
    "similar": ("link", "like"),
    "look-alike": ("like", "link"),
}


def evidence_page(
    title: str, sentences: list[str], rows: list[Row], reasons: "list[list[Reason]]"
) -> str:
    """Write an HTML page with a card for each predicted link, which draws and lists its reasons.

    Args:
        sentences: What is said about the search, above the cards.
        reasons: The reasons of each row.
    """
    cards = [
        {
            "row": row,
            "source": node_label(row, "source"),
            "target": node_label(row, "target"),
            "figures": {
                key: shown_value(key, row[key])
                for key in ("relation", "rank", "probability", "score", "note")
                if row.get(key) not in (None, "")
            },
            "between": _nodes_between(own_reasons),
        }
        for row, own_reasons in zip(rows, reasons, strict=True)
    ]
    return render_page(
        "evidence.html", {"short": _shorten}, title=title, sentences=sentences, cards=cards
    )


def _nodes_between(reasons: "list[Reason]") -> list[tuple[str, str, str]]:
    """List the first nodes that the reasons name, to be drawn between the two ends.

    Returns:
        Each node's name, and its tie to the source and to the target: "link" or "like".
    """
    ties: dict[str, tuple[str, str]] = {}
    for reason in reasons:
        for name in reason.nodes:
            if name not in ties:
                ties[name] = _TIES[reason.kind]
    return [(name, *tie) for name, tie in ties.items()][:_MOST_DRAWN]


def _shorten(name: str) -> str:
    """Cut a long name down to the length of a drawing's label, with an ellipsis."""
    return name if len(name) <= _LABEL_LENGTH else name[: _LABEL_LENGTH - 1] + "…"
