"""Draws the README's two pictures from the reference results. `make docs` runs it."""

import re
import shutil
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME

from docs.headlines import reference_report
from lpcli.reports.formats.terminal import print_tables

LEADERBOARD = Path(__file__).parent / "pictures" / "leaderboard.svg"
CHART = LEADERBOARD.with_name("sieg-table4.png")


def leaderboard_svg():
    """Give the picture of a terminal that shows four columns of the leaderboard."""
    report = reference_report(suite="leaderboard", datasets=["cora", "citeseer", "texas", "yeast"])
    console = Console(record=True, width=100, file=StringIO(), force_terminal=True)
    print_tables(report.tables[:1], console)
    svg = console.export_svg(
        title="Four columns of the leaderboard",
        theme=DEFAULT_TERMINAL_THEME,
        unique_id="leaderboard",
    )
    return re.sub(r"(?s)@font-face \{.*?\}", "", svg)  # so that a reader's browser fetches nothing


def save_chart():
    """Save the chart of SIEG's Table 4 on Cora, with the measured and the published scores."""
    report = reference_report(suite="sieg-table4", datasets=["cora"])
    with TemporaryDirectory() as folder:
        report.save_plots(folder)
        [chart] = Path(folder).glob("*auc-scores.png")
        shutil.copyfile(chart, CHART)


if __name__ == "__main__":
    LEADERBOARD.write_text(leaderboard_svg(), "utf-8")
    save_chart()
