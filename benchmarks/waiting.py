"""Time each command and each Python function, beside an earlier release and a plain script.

    git worktree add ../earlier 6e4f669
    python -m benchmarks.waiting ../earlier [small] [large]

The two graphs are synthetic, and no part of lpcli was tuned on them. A command is timed from the
start of Python to its exit. A function is timed in a new process that has imported lpcli. Each side
first goes through all the jobs on a tiny graph, so that it is not timed while it compiles kernels.
"""

import argparse
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import plain_scripts
from benchmarks.releases import Release
from benchmarks.synthetic import SHAPES, draw_links
from benchmarks.timing import seconds

LINKS = {"small": 3000, "large": 200_000}
LINKS_FOR_COMPILING = 1500
LINKS_PER_NODE = 10
SUITE = "columns: [links.csv]\nseeds: 2\nrows: [cn, aa, ra]\n"

# This program prints the seconds that one statement takes.
TIMED_STATEMENT = """
import time, lpcli.api
{setup}
started = time.perf_counter()
{statement}
print(time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Job:
    """One thing that a user waits for. Later jobs use the runs and the files of earlier ones.

    Attributes:
        text: A command without the word `lpcli`, or a Python statement. In it, AA and STACK stand
            for the folders of those two models' runs.
        setup: For a statement, the Python code that comes before it and is not timed.
        plain: The function of `plain_scripts` that does the same job.
        is_new: Whether the earlier release lacks it.
    """

    text: str
    setup: str | None = None
    plain: str | None = None
    is_new: bool = False


COMMANDS = [
    Job("--help"),
    Job("models"),
    Job("datasets"),
    Job("suite list"),
    Job("prepare links.csv", plain="split"),
    Job("train aa --dataset links.csv", plain="adamic_adar"),
    Job("train gae --dataset links.csv --set epochs=10", plain="autoencoder"),
    Job("train stack --dataset links.csv"),
    Job("tune gae --dataset links.csv --trials 2 --set epochs=2"),
    Job("ablate gae --dataset links.csv --vary lr=0.01,0.1 --set epochs=2"),
    Job("suite run three.yaml"),
    Job("evaluate AA", plain="adamic_adar"),
    Job("evaluate --scores scores.csv --dataset links.csv", plain="judge_scores"),
    Job("predict AA --per-node --top 10 -o top.csv", plain="top_partners"),
    Job("predict STACK --node n1"),
    Job("predict STACK --pairs pairs.csv -o scored.csv"),
    Job("report"),
    Job("archive --suite three.yaml -o three.zip", is_new=True),
]

LOADED = "import pandas; links = pandas.read_csv('links.csv'); data = lpcli.load('links.csv')"
PREDICTOR = f"{LOADED}; model = lpcli.LinkPredictor.load('STACK'); model.recommend(['n2'])"
FUNCTIONS = [
    Job("lpcli.load(links, name='links')", LOADED),
    Job("lpcli.train('ra', data, seed=5)", LOADED),
    Job("lpcli.evaluate('AA')", ""),
    Job("lpcli.evaluate_scores('scores.csv', data, name='mine')", LOADED),
    Job("lpcli.ablate('gae', ['links.csv'], vary={'epochs': [1, 3]})", ""),
    Job("lpcli.report().render('latex')", ""),
    Job("lpcli.predict('STACK', nodes=['n1'])", ""),
    Job("lpcli.LinkPredictor().fit(links)", LOADED, is_new=True),
    Job("lpcli.LinkPredictor.load('STACK').recommend(['n1'])", "", is_new=True),
    Job("model.recommend(['n1'])", PREDICTOR, is_new=True),
    Job("model.score('pairs.csv')", PREDICTOR, is_new=True),
    Job("model.explain([('n1', 'n2')])", PREDICTOR, is_new=True),
    Job("model.update(links[:9].assign(source='n'))", PREDICTOR, is_new=True),
    Job("model.top_links()", PREDICTOR, is_new=True),
    Job("model.save('saved.lpcli')", PREDICTOR, is_new=True),
]
JOBS = COMMANDS + FUNCTIONS


def write_inputs(release, num_links):
    """Empty a release's folder, and write a graph and the other files that the jobs read."""
    folder = release.folder
    shutil.rmtree(folder)
    folder.mkdir()
    random = np.random.default_rng(7)
    ends = draw_links(SHAPES["citation2"], num_links // LINKS_PER_NODE, num_links, random)
    links = "n" + pd.DataFrame(ends, columns=["source", "target"]).astype(str)
    links.to_csv(folder / "links.csv", index=False)
    (folder / "three.yaml").write_text(SUITE)

    release.time_command("prepare", "links.csv", "--export", "export")
    shutil.rmtree(folder / "cache")  # so that the first job reads the file anew
    pairs = pd.read_csv(folder / "export" / "test.csv")[["source", "target"]]
    pairs.to_csv(folder / "pairs.csv", index=False)
    pairs.assign(score=random.random(len(pairs))).to_csv(folder / "scores.csv", index=False)


def with_run_folders(text, release):
    """Put the folders of the first runs of `aa` and `stack` in place of AA and STACK."""
    for model in ("aa", "stack"):
        for folder in release.folder.glob(f"runs/{model}-links*-seed0-*"):
            text = text.replace(model.upper(), f"runs/{folder.name}")
    return text


def time_job(job, release):
    if job.setup is None:
        return release.time_command(*with_run_folders(job.text, release).split())
    program = TIMED_STATEMENT.format(setup=job.setup, statement=job.text)
    return float(release.python("-c", with_run_folders(program, release)))


def time_round(num_links, earlier, now):
    """Time every job once. Give each job's seconds now, earlier and by its plain script."""
    write_inputs(earlier, num_links)
    write_inputs(now, num_links)
    times = []
    for job in JOBS:
        now_seconds = time_job(job, now)
        earlier_seconds = np.nan if job.is_new else time_job(job, earlier)
        plain_seconds = np.nan
        if job.plain:
            plain_seconds = seconds(lambda job=job: now.python(plain_scripts.__file__, job.plain))
        times.append((now_seconds, earlier_seconds, plain_seconds))
        print(num_links, job.text, times[-1], file=sys.stderr)
    return times


def print_table(times_by_size):
    """Print a Markdown table, with three columns of seconds for each size."""
    titles = [title for size in times_by_size for title in (size.title(), "Earlier", "Script")]
    print(f"| Job | {' | '.join(titles)} |")
    print("|---|" + "--:|" * len(titles))
    for row, job in enumerate(JOBS):
        times = [time for of_size in times_by_size.values() for time in of_size[row]]
        cells = ["" if np.isnan(time) else f"{time:.3g}" for time in times]
        print(f"| `{job.text}` | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("earlier", type=Path, help="the checkout of the earlier release")
    parser.add_argument("sizes", nargs="*", default=list(LINKS))
    arguments = parser.parse_args()

    with TemporaryDirectory() as scratch:
        earlier = Release(arguments.earlier, Path(scratch) / "earlier")
        now = Release(Path(__file__).parents[1], Path(scratch) / "now")
        time_round(LINKS_FOR_COMPILING, earlier, now)
        print_table({size: time_round(LINKS[size], earlier, now) for size in arguments.sizes})


if __name__ == "__main__":
    main()
