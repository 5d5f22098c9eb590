"""A network with a DGCNN, taken apart so that scoring can avoid computing a row twice."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from lpcli.kernels.subgraphs import Subgraphs
from lpcli.models.subgraph.dgcnn import Readout


class SplitNetwork(NamedTuple):
    """A network with a DGCNN, taken apart at SortPool.

    Attributes:
        rows: Gives the [rows, width] that SortPool chooses from in a batch, and their [rows] keys.
            The batch's weights must already follow the direction of the links.
        readout: Summarises the rows that SortPool has kept.
        logits: Gives the logits of some pairs, from their subgraphs and their summaries. Of a
            subgraph it reads only the two targets and their pair features.
        reads_neighbour_features: Whether `rows` reads the features of other nodes than the targets.
    """

    rows: Callable[[Subgraphs], tuple[Tensor, Tensor]]
    readout: Readout
    logits: Callable[[Subgraphs, Tensor], Tensor]
    reads_neighbour_features: bool
