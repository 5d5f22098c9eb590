"""Tables for `\\input` into a pdflatex document. They need booktabs, and no other package."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from lpcli.reports.table import Cell, Line, Table, grouped_lines
from lpcli.runs.records import slug

# What an article's page holds in \footnotesize.
_DIGITS_PER_LINE = 82
_NOTE_CHARACTERS_PER_LINE = 100
_LINES_PER_FLOAT, _LINES_PER_PAGE = 36, 48  # without the notes, and with them
_WIDEST_STUB = 26

_SYMBOLS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ these would be options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "²": r"$^2$",
    "Δ": r"$\Delta$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "–": "--",
    "\n": " ",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def to_latex(tables: list[Table], standalone: bool = False) -> str:
    # LaTeX holds back only so many floats, so a document of its own flushes them.
    between = "\\clearpage\n" if standalone else "\n"
    body = between.join(map("\n".join, map(_floats, tables, _labels(tables))))
    if not standalone:
        return f"% Needs \\usepackage{{booktabs}}.\n{body}"
    preamble = "\\documentclass{article}\n\\usepackage{booktabs}\n"
    return f"{preamble}\\begin{{document}}\n{body}\\end{{document}}\n"


def escape(text: str) -> str:
    """`text` as LaTeX that prints it. A letter that the standard fonts lack shows as its code."""
    return re.sub("-(?=-)", "-{}", "".join(map(_escape_character, text)))


def _escape_character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii() and character.isprintable():
        return character
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _labels(tables: list[Table]) -> Iterator[str]:
    """`tab:` and the title in small letters, with a number where two tables share one."""
    seen: Counter[str] = Counter()
    for name in (slug(table.title) or "results" for table in tables):
        seen[name] += 1
        yield f"tab:{name}" + f"-{seen[name]}" * (seen[name] > 1)


def _width(text: str) -> float:
    """Roughly, in the standard font. A code point stands in for any letter that it lacks."""
    narrow = sum(character in " .,()filrstj" for character in text)
    wide = sum(character.isupper() or character in "±+-mw" for character in text)
    missing = sum("U+" in _escape_character(character) for character in text)
    return 1.05 * len(text) - 0.4 * narrow + 0.45 * wide + 8 * missing


def _floats(table: Table, label: str) -> Iterator[str]:
    """As many floats as the table needs pages: the caption in the first, the notes in the last."""
    title, notes = escape(table.title.rstrip(".")), " ".join(table.caption)
    pages: list[list[str]] = [
        [f"\\caption[{{{title}}}]{{{title}.}}\\label{{{label}}}", r"\smallskip"]
    ]
    used = 1
    for columns in table.panels(_DIGITS_PER_LINE, _WIDEST_STUB, _width):
        rows = grouped_lines(table.lines_in(columns))
        while rows:
            whole = sum(map(len, rows)) + 3  # with the headers
            if used + min(whole, _LINES_PER_FLOAT // 3) > _LINES_PER_FLOAT:
                pages.append([f"{escape(table.title)} (continued)\\par\\smallskip"])
                used = 0
            lines = rows.pop(0)
            while rows and used + 3 + len(lines) + len(rows[0]) <= _LINES_PER_FLOAT:
                lines = lines + rows.pop(0)
            pages[-1].append(_tabular(table, columns, lines))
            used += 3 + len(lines)
    if used + len(notes) // _NOTE_CHARACTERS_PER_LINE > _LINES_PER_PAGE:
        pages.append([f"{title} (notes)\\par\\smallskip"])
    pages[-1] += [f"\\parbox{{\\linewidth}}{{\\scriptsize\\raggedright {escape(notes)}}}"] * bool(
        notes
    )
    for page in pages:
        setup = r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
        yield "\n".join([r"\begin{table}[htbp]", setup, *page, "\\end{table}\n"])


def _tabular(table: Table, columns: range, lines: list[Line]) -> str:
    wrapped = f"p{{{_WIDEST_STUB / 2}em}}"
    stubs = "".join("l" if w <= _WIDEST_STUB else wrapped for w in table.stub_widths(10**6, _width))
    headers = [*table.stub_headers, *(table.headers[column] for column in columns)]
    upper, _, lower = zip(*(header.rpartition("\n") for header in headers), strict=True)
    rows = [f"\\begin{{tabular}}{{@{{}}{stubs}{'r' * len(columns)}@{{}}}}", r"\toprule"]
    rows += [" & ".join(map(escape, texts)) + r" \\" for texts in (upper, lower) if any(texts)]
    rows.append(r"\midrule")
    for number, line in enumerate(lines):
        if number and line.stubs[0] and len(line.stubs) > 1:
            rows.append(r"\addlinespace[2pt]")
        texts = [*map(escape, line.stubs), *(_cell(line.cells[column]) for column in columns)]
        rows.append(" & ".join(texts) + r" \\")
    return "\n".join([*rows, r"\bottomrule", r"\end{tabular}\par\medskip"])


def _cell(cell: Cell) -> str:
    text = re.sub(r"(?<![^ }])-(?=\d)", "$-$", escape(cell.text))
    command = {"best": "textbf", "second": "underline", "muted": "textit"}.get(cell.emphasis or "")
    return (f"\\{command}{{{text}}}" if command else text) + escape(cell.marks)
