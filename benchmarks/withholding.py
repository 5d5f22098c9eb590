"""The real graphs at hand, each cut into the links that lpcli gets and those it never sees."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

import lpcli

DAY = 86_400
# Each is as large a share of the given links as lpcli's backtest hides.
STATIC_SHARE = 0.1
TIMED_SHARE = 0.15
TIMED_CUTS = (0.6, 0.72, 0.86)  # as shares of the events
FILM_CUTS = (70, 42, 14)  # in days before the end
FILM_DAYS = 14
FILMS = "own/movie-tweetings"
FILM_READING = {"sep": "::", "engine": "python", "header": None}


class Cut(NamedTuple):
    """One division of a graph. Both tables have the nodes' numbers as `source` and `target`.

    Attributes:
        given: With times, it also has the column `time`.
        data: The given links, as lpcli has loaded them.
        period: With times, the length of the withheld period.
    """

    given: pd.DataFrame
    withheld: pd.DataFrame
    data: lpcli.Data
    directed: bool = False
    bipartite: bool = False
    period: float | None = None


def static_cuts(name, data_dir, count, **options) -> Iterator[Cut]:
    """Withhold random links of a named dataset or a file, once for each seed."""
    graph = lpcli.load(name, data_dir=data_dir, **options).dataset.graph
    kind = {"directed": graph.directed, "bipartite": graph.bipartite}
    for seed in range(count):
        shuffled = np.random.default_rng(seed).permutation(graph.links)
        links = pd.DataFrame(shuffled, columns=["source", "target"])
        num_withheld = round(len(links) * STATIC_SHARE / (1 + STATIC_SHARE))
        given = links[num_withheld:]
        if graph.features is None:
            data = lpcli.load(given, name="given", **kind)
        else:
            shape = graph.num_nodes, graph.num_nodes
            matrix = coo_array((np.ones(len(given)), (given.source, given.target)), shape)
            data = lpcli.load(matrix, name="given", features=graph.features, **kind)
        yield Cut(given, links[:num_withheld], data, **kind)


def timed_cuts(file, data_dir, kind="directed", **reading) -> Iterator[Cut]:
    """Withhold the events that follow each of three cuts of a directed or a bipartite log."""
    events = pd.read_csv(data_dir / file, **reading)
    events = events.set_axis(["source", "target", "time"], axis=1).sort_values("time")
    for share in TIMED_CUTS:
        given = events[events.time <= events.time.quantile(share)]
        withheld = events[len(given) : round((1 + TIMED_SHARE) * len(given))]
        data = lpcli.load(given, name="given", **{kind: True})
        period = withheld.time.max() - given.time.max()
        yield Cut(given, withheld, data, period=period, **{kind: True})


def film_ratings(data_dir) -> pd.DataFrame:
    """Read who rated which film of MovieTweetings when, as `source`, `target` and `time`."""
    events = pd.read_csv(data_dir / FILMS / "ratings.dat.gz", usecols=[0, 1, 3], **FILM_READING)
    return events.set_axis(["source", "target", "time"], axis=1)


def film_cuts(data_dir, with_genres) -> Iterator[Cut]:
    """Withhold the 14 days of MovieTweetings that follow each of three cuts."""
    events = film_ratings(data_dir)
    films = pd.read_csv(data_dir / FILMS / "movies.dat.gz", usecols=[0, 2], **FILM_READING)
    films = films.set_axis(["target", "genres"], axis=1)
    attributes = {"target_features": films} if with_genres else {}
    for days in FILM_CUTS:
        cut = events.time.max() - days * DAY
        given = events[events.time <= cut]
        withheld = events[(events.time > cut) & (events.time <= cut + FILM_DAYS * DAY)]
        data = lpcli.load(
            given, name="given", bipartite=True, horizon=f"{FILM_DAYS}d", **attributes
        )
        yield Cut(given, withheld, data, bipartite=True, period=FILM_DAYS * DAY)


def graphs(data_dir, small_splits) -> dict[str, Callable[[], Iterator[Cut]]]:
    """Give what makes the cuts of each graph, by its name. The slowest graphs come last."""
    small = ["lesmis", "texas", "wisconsin", "cornell", "usair", "celegans", "ns"]
    medium = ["cora", "citeseer", "power", "router", "yeast", "pb", "ecoli", "dir-cora-ml"]
    large = ["chameleon", "squirrel", "actor", "minesweeper", "pubmed", "tolokers", "gowalla"]
    drugs = data_dir / "own" / "ic_admat_dgc.txt"
    slashdot = data_dir / "large" / "soc-Slashdot0902.txt.gz"
    bitcoin = "own/soc-sign-bitcoinalpha.csv.gz"
    timed = partial(timed_cuts, data_dir=data_dir)
    return {
        **{name: partial(static_cuts, name, data_dir, small_splits) for name in small},
        "drugs": partial(static_cuts, drugs, data_dir, small_splits, bipartite=True),
        **{name: partial(static_cuts, name, data_dir, 1) for name in medium},
        "bitcoin": partial(timed, bitcoin, header=None, usecols=[0, 1, 3]),
        "collegemsg": partial(timed, "own/CollegeMsg.txt.gz", header=None, sep=" "),
        "enron": partial(timed, "own/ml_enron.csv.gz", usecols=["u", "i", "ts"]),
        "wiki": partial(timed, "tgb/tgbl_wiki/tgbl-wiki_edgelist_v2.csv", kind="bipartite"),
        "tweetings": partial(film_cuts, data_dir, with_genres=False),
        "tweetings-genres": partial(film_cuts, data_dir, with_genres=True),
        **{name: partial(static_cuts, name, data_dir, 1) for name in large},
        "slashdot": partial(static_cuts, slashdot, data_dir, 1, directed=True),
    }
