"""What `predict` promises, beside what comes true on links that lpcli never saw."""

import argparse
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import lpcli
from benchmarks.timing import add_data_option

WITHHELD_SHARE, PAST_SHARE = 0.1, 0.85
STATIC = ["cora", "pb", "yeast"]
TIMED = {"soc-sign-bitcoinalpha.csv.gz": ",", "CollegeMsg.txt.gz": " "}


def as_set(links):
    return set(zip(links.source.astype(str), links.target.astype(str), strict=True))


def came_true(proposed, truth):
    return np.array([pair in truth for pair in zip(proposed.source, proposed.target, strict=True)])


def per_node(name, data_dir, options):
    """The withheld links are a tenth of those given, as the test links are."""
    links = lpcli.load(name, data_dir=data_dir).dataset.graph.links
    links = pd.DataFrame(np.random.default_rng(0).permutation(links), columns=["source", "target"])
    count = round(len(links) * WITHHELD_SHARE / (1 + WITHHELD_SHARE))
    withheld, given = links[:count], links[count:]
    withheld = withheld[withheld.isin(np.unique(given)).all(axis=1)]  # lpcli knows no other node
    truth = as_set(withheld) | {(v, u) for u, v in as_set(withheld)}

    proposed = lpcli.predict(
        dataset=lpcli.load(given, name=f"{name}-part"), top=10, per_node=True, **options
    )
    hits, wanted = came_true(proposed, truth), pd.Series([u for u, _ in truth]).value_counts()
    recall = proposed.source[hits].value_counts().div(wanted, fill_value=0).mean()
    print(
        f"{name}: Recall@10 stated {proposed.attrs['trust']['recall']:.3f}, true {recall:.3f}; "
        f"mean probability {proposed.probability.mean():.4f}, true {hits.mean():.4f}",
        flush=True,
    )


def forecast(path, separator, options):
    events = pd.read_csv(path, sep=separator, header=None).iloc[:, [0, 1, -1]]
    events = events.set_axis(["source", "target", "time"], axis=1).sort_values(
        "time", kind="stable"
    )
    cut = int(PAST_SHARE * len(events))
    proposed = lpcli.predict(
        dataset=lpcli.load(events[:cut], name=path.stem, directed=True), top=1000, **options
    )
    trust, hits = proposed.attrs["trust"], came_true(proposed, as_set(events[cut:]))
    print(
        f"{path.name}: precision of the top 1,000 stated {trust['precision']:.3f} "
        f"(recency {trust['recency_precision']:.3f}), true {hits.mean():.3f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    with TemporaryDirectory() as runs:
        options = {"runs": runs, "threads": arguments.threads}
        for name in STATIC:
            per_node(name, arguments.data_dir, options)
        for file, separator in TIMED.items():
            forecast(arguments.data_dir / "own" / file, separator, options)


if __name__ == "__main__":
    main()
