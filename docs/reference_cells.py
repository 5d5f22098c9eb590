"""The manual's table of which cells of the bundled suites have reference results."""

from docs.headlines import reference_report
from lpcli.experiments.suites.suite_files import bundled_suites

# These have no cells of their own to fill: they take a user's graph, include other suites, or
# describe datasets.
_WITHOUT_RUNS = {"compare", "papers", "graff-table1"}


def coverage_rows():
    """Yield a header, and then a row for each bundled suite that has any reference runs."""
    yield "Suite", "Cells with runs", "Complete on", "Partly run on", "Runs in a cell"
    for suite in sorted(set(bundled_suites()) - _WITHOUT_RUNS):
        report = reference_report(suite=suite)
        # A published row has no model, and the column of mean ranks has no dataset.
        cells = [cell for cell in report.cells if cell.model and cell.dataset]
        filled = [cell for cell in cells if cell.n]
        if not filled:
            continue
        with_runs = dict.fromkeys(cell.dataset for cell in filled)
        with_gaps = {cell.dataset for cell in cells if not cell.n}
        fewest_runs = min(cell.n for cell in filled)
        most_runs = max(cell.n for cell in filled)
        yield (
            f"`{suite}`",
            f"{len(filled)} of {len(cells)}",
            ", ".join(f"`{name}`" for name in with_runs if name not in with_gaps),
            ", ".join(f"`{name}`" for name in with_runs if name in with_gaps),
            str(most_runs) if fewest_runs == most_runs else f"{fewest_runs} to {most_runs}",
        )
