"""Time `predict` beside an earlier release, from the file to every node's top 10.

    git worktree add ../earlier 6e4f669
    python -m benchmarks.predicting ../earlier [GRAPH ...]

Both sides run under this Python, with empty caches of datasets and of runs. A small graph is
predicted first, so that neither side is timed while it compiles its kernels.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.releases import Release
from benchmarks.timing import add_data_option
from benchmarks.withholding import film_ratings

# These programs print the median seconds that an answer about one node of Cora takes.
ONE_NODE = """
import statistics, timeit, lpcli
{ask}
ask(0)
print(statistics.median(timeit.timeit(lambda: ask(node), number=1) for node in range(1, 2700, 180)))
"""
BY_FUNCTION = "ask = lambda node: lpcli.predict(dataset='cora', nodes=[node])"
BY_LOADED_PREDICTOR = """
import glob
model = lpcli.LinkPredictor.load(glob.glob('runs/stack-cora-*')[0])
ask = lambda node: model.recommend([node])
"""


def time_predict(release, *dataset):
    """Give the seconds of the command that lists every node's top 10."""
    options = ["--per-node", "--top", 10, "-o", "top.csv"]
    return release.time_command("predict", *options, "--dataset", *dataset)


def show(label, earlier, now):
    print(f"{label:<22}{earlier:>9.3g} s{now:>9.3g} s{earlier / now:>8.1f}×", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("earlier", type=Path, help="the checkout of the earlier release")
    parser.add_argument("graphs", nargs="*", default=["yeast", "cora", "tweetings", "slashdot"])
    add_data_option(parser)
    arguments = parser.parse_args()
    data_dir = arguments.data_dir.resolve()

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ratings = film_ratings(data_dir).set_axis(["user", "film", "time"], axis=1)
        ratings.to_csv(folder / "ratings.csv", index=False)
        ratings.nsmallest(2000, "time").to_csv(folder / "few.csv", index=False)
        files = {
            "tweetings": [folder / "ratings.csv", "--bipartite"],
            "slashdot": [data_dir / "large" / "soc-Slashdot0902.txt.gz", "--no-directed"],
        }
        earlier = Release(arguments.earlier, folder / "earlier", data_dir)
        now = Release(Path(__file__).parents[1], folder / "now", data_dir)
        for release in earlier, now:
            time_predict(release, "demo")
            time_predict(release, folder / "few.csv", "--bipartite")

        print(f"{'':<22}{'earlier':>11}{'now':>11}{'ratio':>9}")
        for graph in arguments.graphs:
            dataset = files.get(graph, [graph])
            show(graph, time_predict(earlier, *dataset), time_predict(now, *dataset))
            if graph == "cora":
                show("cora, a second time", time_predict(earlier, graph), time_predict(now, graph))
                by_function = earlier.python("-c", ONE_NODE.format(ask=BY_FUNCTION))
                when_loaded = now.python("-c", ONE_NODE.format(ask=BY_LOADED_PREDICTOR))
                show("cora, one node", float(by_function), float(when_loaded))


if __name__ == "__main__":
    main()
