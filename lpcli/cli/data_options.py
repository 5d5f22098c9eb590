"""The options that say how a dataset is read and split, as one group for several commands."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Option

from lpcli.errors import InputError
from lpcli.io.reading import Layout, Separator, TimeFormat
from lpcli.tasks.protocol import HeldOut, Metric, NegativesChoice


def _protocol_option(help_text: str, *names: str, metavar: str | None = None) -> Any:
    """Declare an option that --help lists under "Protocol"."""
    return Option(*names, help=help_text, metavar=metavar, rich_help_panel="Protocol")


def _file_option(help_text: str, *names: str, metavar: str | None = None) -> Any:
    """Declare an option that --help lists under "Your own files"."""
    return Option(*names, help=help_text, metavar=metavar, rich_help_panel="Your own files")


@dataclass(frozen=True)
class DataOptions:
    """The options that say how a dataset's files are read, and how it is split and tested."""

    split: Annotated[
        str | None, _protocol_option("Train/validation/test percentages.", metavar="85/5/10")
    ] = None
    negatives: Annotated[
        NegativesChoice | None,
        _protocol_option(
            "random, all partners (full ranking), hard for each link, reversed links, or labelled "
            "rows under --min-weight.",
            metavar="KIND",
        ),
    ] = None
    negative_ratio: Annotated[
        int | None, _protocol_option("Negatives for each held-out link.", metavar="N")
    ] = None
    valid_as_input: Annotated[
        bool | None,
        _protocol_option(
            "Give the validation links as input for the test.", "--valid-as-input/--train-as-input"
        ),
    ] = None
    keep_connected: Annotated[
        bool,
        _protocol_option("Hold out no link that would cut the graph apart.", "--keep-connected"),
    ] = False
    metric: Annotated[
        Metric | None,
        _protocol_option(
            "What chooses the checkpoint: auc, ap, mrr, hits@K, recall@K or ndcg@K.", metavar="NAME"
        ),
    ] = None
    hold_out: Annotated[
        HeldOut | None, _protocol_option("links, or nodes to test on newcomers.", metavar="KIND")
    ] = None
    test_sources: Annotated[
        str | None,
        _protocol_option("Under full ranking, test only N sources, or auto.", metavar="N"),
    ] = None
    repeats: Annotated[
        bool | None,
        _protocol_option("Whether a known link counts again.", "--repeats/--no-repeats"),
    ] = None
    update: Annotated[
        int | None,
        _protocol_option(
            "With times: scored events join the input, N at a time; 0 for never.", metavar="N"
        ),
    ] = None
    horizon: Annotated[
        str | None,
        _protocol_option(
            "With times: the length of the test and of a forecast, as 30d.", metavar="SPAN"
        ),
    ] = None
    target_relation: Annotated[
        list[str] | None,
        _protocol_option(
            "With typed links: hold out and propose only this type; repeatable.", metavar="NAME"
        ),
    ] = None
    features: Annotated[
        str | None,
        _file_option("Node attributes: a table with the ids, .npy or .npz.", metavar="FILE"),
    ] = None
    source_features: Annotated[
        str | None, _file_option("The same for a bipartite graph's sources.", metavar="FILE")
    ] = None
    target_features: Annotated[
        str | None, _file_option("The same for its targets.", metavar="FILE")
    ] = None
    labels: Annotated[str | None, _file_option("Node classes, for homophily.", metavar="FILE")] = (
        None
    )
    source: Annotated[
        str | None,
        _file_option("The column of first ends: a name, or a number from 1.", metavar="COLUMN"),
    ] = None
    target: Annotated[str | None, _file_option("The column of second ends.", metavar="COLUMN")] = (
        None
    )
    header: Annotated[
        bool | None,
        _file_option("Whether the first row names the columns.", "--header/--no-header"),
    ] = None
    separator: Annotated[
        Separator | None,
        _file_option("tab, semicolon, comma, pipe, double-colon or space.", metavar="NAME"),
    ] = None
    comments: Annotated[
        bool | None, _file_option("Whether # and % start comments.", "--comments/--no-comments")
    ] = None
    weight: Annotated[
        str | None,
        _file_option("The column of weights, for the models that use them.", metavar="COLUMN"),
    ] = None
    min_weight: Annotated[
        float | None, _file_option("Keep the rows of at least this weight.", metavar="X")
    ] = None
    unweighted: Annotated[bool, _file_option("Use --weight only to filter.", "--unweighted")] = (
        False
    )
    directed: Annotated[
        bool | None,
        _file_option(
            "Whether a row is a link from its source to its target.", "--directed/--no-directed"
        ),
    ] = None
    time: Annotated[
        str | None, _file_option("The column of the links' times.", metavar="COLUMN")
    ] = None
    time_format: Annotated[
        TimeFormat | None,
        _file_option("day-first, month-first or year-first for dates, or number.", metavar="NAME"),
    ] = None
    no_time: Annotated[
        bool, _file_option("Ignore any times, and split at random.", "--no-time")
    ] = False
    bipartite: Annotated[
        bool | None,
        _file_option(
            "Whether the two columns are two kinds of node.", "--bipartite/--no-bipartite"
        ),
    ] = None
    relation: Annotated[
        str | None, _file_option("The column of the links' types.", metavar="COLUMN")
    ] = None
    no_relation: Annotated[bool, _file_option("Merge the links' types.", "--no-relation")] = False
    node_type: Annotated[
        str | None,
        _file_option(
            "A column of the attributes; a relation proposes only the types it joins.",
            metavar="COLUMN",
        ),
    ] = None
    layout: Annotated[
        Layout | None, _file_option("edges, matrix or adjacency-list.", metavar="NAME")
    ] = None
    encoding: Annotated[
        str | None, _file_option("Of text files, if they are not UTF-8.", metavar="NAME")
    ] = None

    @property
    def given(self) -> dict[str, Any]:
        """The options that the user has given, under the keys that a suite's column has."""
        defaults = asdict(DataOptions())
        given = {key: value for key, value in asdict(self).items() if value is not defaults[key]}
        if "valid_as_input" in given:
            given["input_graph"] = "train+valid" if given.pop("valid_as_input") else "train"
        for column in ("time", "relation"):
            if given.pop(f"no_{column}", False):
                if column in given:
                    raise InputError(f"give --{column} or --no-{column}, not both.")
                given[column] = False
        if self.test_sources and self.test_sources.isdecimal():
            given["test_sources"] = int(self.test_sources)
        return given
