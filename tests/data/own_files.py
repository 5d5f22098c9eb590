"""Reading a file through the API's own path, for the tests of users' files."""

import re
import shlex

from lpcli.data.catalog import find_source
from lpcli.data.own.reading import Reading


def load(path, **options):
    return find_source(str(path), reading=Reading(**options)).load(None)


def named_links(dataset):
    return {frozenset(dataset.names.ids[node] for node in link) for link in dataset.graph.links}


def lines(rows, separator=",", end="\n", more=""):
    return "".join(separator.join(map(str, row)) + more + end for row in rows)


def first_suggestion(message):
    """The first run of options in a message, as a user would copy it."""
    value = r"(?:'[^']*'|-?\w+(?:-\w+)*)"
    option = rf"--(?:(?:source|target|weight|min-weight|encoding|layout) {value}|[a-z-]+)"
    return shlex.split(re.search(rf"{option}(?: {option})*", message)[0])
