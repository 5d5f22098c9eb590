"""The options of `predict`, and the checks that they must pass before any work is done."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lpcli.api.run_options import AnyPath, OpenRequest
from lpcli.errors import InputError
from lpcli.prediction.asked_nodes import AskedNode, NodeFinder
from lpcli.reports.formats.evidence_page import MOST_LINKS
from lpcli.runs.outputs import check_output
from lpcli.runs.store import Store
from lpcli.tasks.dataset import Dataset
from lpcli.tasks.protocol import RelationNames

MAX_TOP = 10**6
MAX_PAIRS = 10**8
MAX_ROWS = 2 * 10**7
DEFAULT_TOP = 10  # for each node


class PredictionOptions(OpenRequest):
    """The options of `predict`. Each is the command-line option of that name; `nodes` is --node."""

    top: Annotated[int, Field(ge=1, le=MAX_TOP)] | None = None
    per_node: bool = False
    nodes: Annotated[list[object], Field(strict=False)] = Field(default_factory=list)
    among: AnyPath | None = None
    target_relation: RelationNames = ()
    pairs: AnyPath | None = None
    encoding: str | None = None
    explain: bool = False
    max_pairs: Annotated[int, Field(ge=1, le=MAX_PAIRS)] | None = None
    output: AnyPath | None = None
    ray: str | None = None

    @property
    def wants_page(self) -> bool:
        """Whether the output is an HTML page with each link's evidence, in place of CSV."""
        return self.output is not None and self.output.suffix.lower() in (".html", ".htm")

    @property
    def list_length(self) -> int:
        """How many links to list, for each node or else for the whole graph."""
        return self.top or DEFAULT_TOP

    @property
    def node_ids(self) -> list[str]:
        """The `nodes` as text, which ids always are."""
        return [str(node) for node in self.nodes]

    def check_combination(self) -> None:
        """Raise an InputError unless the options ask for one thing: a search, or given pairs."""
        wants_search = self.top is not None or bool(self.nodes) or self.per_node
        has_pairs = self.pairs is not None
        if wants_search == has_pairs:
            raise InputError(
                "give --top K to search for the likeliest links, or --pairs FILE to score your own "
                "pairs, but not both. --per-node and --node ID also ask for a search."
            )
        if self.per_node and self.nodes:
            raise InputError("give --per-node for every node or --node for some, not both.")
        if self.among and not (self.per_node or self.nodes):
            raise InputError("--among limits the partners of nodes. Give --per-node or --node.")
        if self.ray and self.device not in ("auto", "cpu"):
            raise InputError("with --ray, predict scores on CPUs. Leave out --device.")

    def check_on(self, dataset: Dataset, store: Store, other_inputs: Sequence[Path] = ()) -> None:
        """Raise an InputError for an output that loses a file, no known node, or too much.

        Args:
            other_inputs: The files that are read, beside the dataset's and those named here.
        """
        if self.output:
            inputs = [*other_inputs, *dataset.files]
            inputs += [path for path in (self.pairs, self.among) if path]
            check_output(self.output, inputs, store)
        self.find_nodes(dataset)

        num_sources = len(dataset.graph.sources)
        num_targets = len(dataset.graph.targets)
        num_lists = num_sources if self.per_node else len(self.nodes)
        if num_lists:
            self.check_size(num_lists * min(self.list_length, num_targets))
        else:
            self.check_size(min(self.list_length, num_sources * num_targets))

    def find_nodes(self, dataset: Dataset) -> list[AskedNode]:
        """Find the `nodes`. If none is known, raise an InputError, so that a typo gets no list."""
        finder = NodeFinder(dataset)
        asked = finder.find(self.node_ids)
        if asked and all(each.node < 0 for each in asked):
            raise InputError(f"--node: {finder.describe_unknown(asked[0].name)}")
        return asked

    def check_size(self, rows: int) -> None:
        """Raise an InputError if so many links are more than the output can take."""
        limit = MOST_LINKS if self.wants_page else MAX_ROWS
        if rows > limit:
            advice = "Ask for fewer, or write a CSV file" if self.wants_page else "Ask for fewer"
            raise InputError(
                f"the answer could have up to {rows:,} links; the limit is {limit:,}. {advice}."
            )
