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
            "What the held-out links are ranked against: random (random non-links, unless the "
            "dataset supplies its own), all (every candidate node, which is full ranking), hard "
            "(hard negatives for each link, the published ones if there are any), generated-hard "
            "(hard negatives that lpcli draws), reversed (the reverse of each directed link), or "
            "labelled (the rows under --min-weight).",
            metavar="KIND",
        ),
    ] = None
    negative_ratio: Annotated[
        int | None,
        _protocol_option("The number of negatives to draw for each held-out link.", metavar="N"),
    ] = None
    valid_as_input: Annotated[
        bool | None,
        _protocol_option(
            "Whether the model's input graph at test time also has the validation links, or only "
            "the training links.",
            "--valid-as-input/--train-as-input",
        ),
    ] = None
    keep_connected: Annotated[
        bool,
        _protocol_option(
            "Keep a spanning forest in the training set, so that the split disconnects no "
            "component.",
            "--keep-connected",
        ),
    ] = False
    metric: Annotated[
        Metric | None,
        _protocol_option(
            "The validation metric that chooses the best epoch: auc, ap, mrr, hits@K, recall@K or "
            "ndcg@K.",
            metavar="NAME",
        ),
    ] = None
    hold_out: Annotated[
        HeldOut | None,
        _protocol_option(
            "What the split holds out: links, or nodes with all their links, to test the cold "
            "start.",
            metavar="KIND",
        ),
    ] = None
    test_sources: Annotated[
        str | None,
        _protocol_option(
            "With --negatives all: test only a fixed sample of N source nodes. Write auto to let "
            "lpcli choose N.",
            metavar="N",
        ),
    ] = None
    repeats: Annotated[
        bool | None,
        _protocol_option(
            "Whether a new event between two nodes that are already linked counts as a link to "
            "predict.",
            "--repeats/--no-repeats",
        ),
    ] = None
    update: Annotated[
        int | None,
        _protocol_option(
            "For links with times: add the held-out events to the model's input once they are "
            "scored, N at a time. With 0, the input stays frozen.",
            metavar="N",
        ),
    ] = None
    horizon: Annotated[
        str | None,
        _protocol_option(
            "For links with times: the length of the validation period, of the test period and of "
            "a forecast, as in 30d. Use it in place of --split.",
            metavar="SPAN",
        ),
    ] = None
    target_relation: Annotated[
        list[str] | None,
        _protocol_option(
            "For typed links: hold out and predict only the links of this relation. Repeatable.",
            metavar="NAME",
        ),
    ] = None
    features: Annotated[
        str | None,
        _file_option(
            "A file of node attributes: a table with a column of node ids, or an .npy or .npz "
            "file.",
            metavar="FILE",
        ),
    ] = None
    source_features: Annotated[
        str | None,
        _file_option("Like --features, for the source nodes of a bipartite graph.", metavar="FILE"),
    ] = None
    target_features: Annotated[
        str | None,
        _file_option("Like --features, for the target nodes of a bipartite graph.", metavar="FILE"),
    ] = None
    labels: Annotated[
        str | None,
        _file_option(
            "A file with each node's class, from which lpcli measures homophily.", metavar="FILE"
        ),
    ] = None
    source: Annotated[
        str | None,
        _file_option(
            "The column of each link's source node. Give its name, or its number counted from 1.",
            metavar="COLUMN",
        ),
    ] = None
    target: Annotated[
        str | None, _file_option("The column of each link's target node.", metavar="COLUMN")
    ] = None
    header: Annotated[
        bool | None,
        _file_option("Whether the first row names the columns.", "--header/--no-header"),
    ] = None
    separator: Annotated[
        Separator | None,
        _file_option(
            "What separates the columns: tab, semicolon, comma, pipe, double-colon or space.",
            metavar="NAME",
        ),
    ] = None
    comments: Annotated[
        bool | None,
        _file_option(
            "Whether lines that start with # or % are comments.", "--comments/--no-comments"
        ),
    ] = None
    weight: Annotated[
        str | None,
        _file_option("The column of weights, for the models that use them.", metavar="COLUMN"),
    ] = None
    min_weight: Annotated[
        float | None,
        _file_option(
            "Count a row as a link only if its value in the --weight column is at least X.",
            metavar="X",
        ),
    ] = None
    unweighted: Annotated[
        bool,
        _file_option(
            "Use the --weight column only for --min-weight, and give the models no weights.",
            "--unweighted",
        ),
    ] = False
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
        _file_option(
            "How the times are written: day-first, month-first or year-first for dates, or number "
            "for plain numbers.",
            metavar="NAME",
        ),
    ] = None
    no_time: Annotated[
        bool, _file_option("Ignore any times, and split at random.", "--no-time")
    ] = False
    bipartite: Annotated[
        bool | None,
        _file_option(
            "Whether the sources and the targets are two kinds of node, such as users and items.",
            "--bipartite/--no-bipartite",
        ),
    ] = None
    relation: Annotated[
        str | None,
        _file_option("The column of each link's relation, which is its type.", metavar="COLUMN"),
    ] = None
    no_relation: Annotated[
        bool,
        _file_option(
            "Ignore any relations, and merge all links into one plain graph.", "--no-relation"
        ),
    ] = False
    node_type: Annotated[
        str | None,
        _file_option(
            "The column of the attribute table that holds each node's type. A relation's "
            "candidates are then only the nodes of the types that it joins.",
            metavar="COLUMN",
        ),
    ] = None
    layout: Annotated[
        Layout | None,
        _file_option(
            "How the file lists the links: edges (one link in each row), matrix (an adjacency "
            "matrix) or adjacency-list.",
            metavar="NAME",
        ),
    ] = None
    encoding: Annotated[
        str | None,
        _file_option(
            "The encoding of your text files, if it is not UTF-8, as in cp1252.", metavar="NAME"
        ),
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
