"""Reading a file through the API's own path, for the tests of users' files."""

import re
import shlex
from pathlib import Path

import networkx as nx
import numpy as np

from lpcli.datasets.catalog import find_source
from lpcli.io.reading import Reading


def load(path, **options):
    return find_source(str(path), reading=Reading(**options)).load(None)


def named_links(dataset):
    return {frozenset(dataset.names.ids[node] for node in link) for link in dataset.graph.links}


def lines(rows, separator=",", end="\n", more=""):
    return "".join(separator.join(map(str, row)) + more + end for row in rows)


def suggestions(message):
    """Every run of options that a message gives, as a user would copy it."""
    value = r"(?:'[^']*'|-?\w+(?:[-:]\w+)*)"
    valued = "source|target|weight|min-weight|encoding|layout|separator|time-format|time|relation"
    option = rf"--(?:(?:{valued}) {value}|[a-z-]+)"
    text = re.sub(r"in place of \S+ \S+", "", " ".join(message.split()))
    return [shlex.split(found) for found in re.findall(rf"{option}(?: {option})*", text)]


def first_suggestion(message):
    return suggestions(message)[0]


def write(name, rows, header=None, separator=","):
    """Write rows as delimited text, and return the file's name."""
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text((f"{header}\n" if header else "") + lines(rows, separator), "utf-8")
    return name


def ratings(seed=0, users=30, items=40, count=300):
    """Distinct pairs of a user and an item, both numbered from 1, in which every id appears."""
    random = np.random.RandomState(seed)
    pairs = {(1 + n % users, 1 + 7 * n % items) for n in range(max(users, items))}
    while len(pairs) < count:
        pairs.add((random.randint(1, users + 1), random.randint(1, items + 1)))
    return [tuple(pair) for pair in random.permutation(sorted(pairs)).tolist()]


def friendships(seed=0, nodes=60, count=300):
    """The distinct links of a random graph, in random order, among ids such as p7."""
    links = np.array(nx.gnm_random_graph(nodes, count, seed).edges)
    return [(f"p{u}", f"p{v}") for u, v in np.random.RandomState(seed).permutation(links)]
