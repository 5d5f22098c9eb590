"""How many runs of a plan are worth making at once, where the user has not said."""

from lpcli.experiments.plan import Plan

_MOST_LINKS = 100_000  # on a larger graph, a run makes good use of several threads
_RUNS_PER_WORKER = 2  # with fewer, cores would stand idle while the last run ends
_BYTES_PER_RUN = 10**9
_BYTES_PER_PAIR_OF_NODES = 8  # some models hold a dense matrix


def most_runs_at_once(plan: Plan, free_bytes: int) -> int:
    """Say how many workers a plan has room and work for, whatever the number of cores.

    Small runs gain little from a second thread, so several of them finish sooner side by side.
    Finished runs count too, so that a suite which is continued keeps its number of threads. Runs
    that are timed or tuned are made one at a time.
    """
    graphs = [dataset.statistics for dataset in plan.datasets.values()]
    is_timed = any(grid.suite.kind == "timing" for grid in plan.grids)
    is_tuned = any(cell.search for cell in plan.cells)
    if not graphs or is_timed or is_tuned or max(graph.edges for graph in graphs) > _MOST_LINKS:
        return 1
    cells = [cell for cell in plan.cells if cell.column.source in plan.datasets]
    num_runs = sum(len(cell.seeds) for cell in cells if not plan.is_settled(cell))
    most_nodes = max(graph.nodes for graph in graphs)
    bytes_per_run = _BYTES_PER_RUN + _BYTES_PER_PAIR_OF_NODES * most_nodes**2
    return max(min(num_runs // _RUNS_PER_WORKER, free_bytes // bytes_per_run), 1)
