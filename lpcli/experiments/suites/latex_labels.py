"""A suite's `latex_label`: text that may hold LaTeX's mathematics between dollar signs."""

import re
from itertools import accumulate


def split_mathematics(label: str) -> list[tuple[str, bool]]:
    """Cut a label at its dollar signs, and say of each piece whether it is mathematics.

    A dollar sign after a backslash is an ordinary character.
    """
    pieces = []
    for index, piece in enumerate(re.split(r"(?<!\\)\$", label)):
        is_math = index % 2 == 1
        pieces.append((piece if is_math else piece.replace("\\$", "$"), is_math))
    return pieces


def check_latex_label(label: str) -> str:
    """Return a label, or raise a ValueError if its mathematics would break the table around it."""
    pieces = split_mathematics(label)
    if len(pieces) % 2 == 0:
        raise ValueError("a $ opens a formula that is never closed. Write \\$ for a dollar sign.")
    for formula in (piece for piece, is_math in pieces if is_math):
        unescaped = re.sub(r"\\[^A-Za-z]", "x", formula)
        depths = [0, *accumulate((sign == "{") - (sign == "}") for sign in unescaped)]
        if not formula.strip():
            raise ValueError("write mathematics between single dollar signs, as in $k=2$.")
        if min(depths) < 0 or depths[-1] != 0:
            raise ValueError(f"the braces of ${formula}$ do not match.")
        if special := re.search("[%&#]", unescaped):
            raise ValueError(f"write \\{special[0]} for {special[0]} between dollar signs.")
    return label
