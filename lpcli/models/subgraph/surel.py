"""SUREL (Yin et al. 2022) and SUREL+: the random walks of a pair's ends stand in for its subgraph.

Each visited node is described by how often the walks of either end land on it at each step.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.walks import landing_codes
from lpcli.models.dropout import Dropout
from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.decoders import NoEncoder
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.node.pair_vectors import ends
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.subgraph.declarations import SurelSettings
from lpcli.models.transfer import on_device


def landing_frequencies(codes: Ints, num_walks: int, length: int) -> Floats:
    """Decode landing codes into the share of walks that stand on a node at each step.

    Args:
        codes: [codes], each with one digit in base `num_walks + 1` for each step.

    Returns:
        [codes, length]
    """
    base = num_walks + 1
    place_values = base ** np.arange(length)
    landings = codes[:, None] // place_values % base
    return np.asarray(landings / num_walks, np.float32)


class FeatureMlp(nn.Module):
    """Encodes each node by a two-layer MLP of its own features, without reading any link."""

    def __init__(self, dimensions: int, width: int) -> None:
        """Build two linear layers with a ReLU between them, from `dimensions` to `width`."""
        super().__init__()
        self.layers = nn.Sequential(
            FeatureLinear(dimensions, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        """Map [nodes, dimensions] features to [nodes, width] vectors."""
        vectors: Tensor = self.layers(nodes)
        return vectors


class WalkDecoder(nn.Module):
    """Scores a pair by an MLP over a summary of each end's random walks, and the ends' vectors."""

    def __init__(self, settings: SurelSettings, feature_width: int, seed: int) -> None:
        """Build the MLP that encodes landing frequencies, the pooling of visits, and the head.

        The pooling is an LSTM over walks, or else a mean or attention over sets of nodes.

        Args:
            feature_width: The width of the encoder's node vectors, or 0 if there are none.
            seed: The seed of the random walks.
        """
        super().__init__()
        self.settings = settings
        self.seed = seed
        hidden = settings.hidden
        self.encode = nn.Sequential(
            nn.Linear(settings.walk_length, hidden), nn.ReLU(), nn.Linear(hidden, hidden)
        )
        self.lstm: nn.LSTM | None = None
        self.gate: nn.Linear | None = None
        if settings.form == "walks":
            self.lstm = nn.LSTM(hidden, hidden, num_layers=2, batch_first=True)
        elif settings.pooling == "attention":
            self.gate = nn.Linear(hidden, 1)
        self.head = nn.Sequential(
            nn.Linear(2 * (hidden + feature_width), hidden),
            nn.ReLU(),
            Dropout(settings.dropout),
            nn.Linear(hidden, 1),
        )

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        """Walk from both ends of each pair, and return a logit for each pair."""
        device = messages.device
        num_walks = self.settings.walks
        length = self.settings.walk_length
        codes, is_first = landing_codes(
            *messages.graph.adjacency, pairs, num_walks, length, self.seed
        )
        distinct, positions = np.unique(codes.ravel(), return_inverse=True)  # few codes recur often
        frequencies = on_device(landing_frequencies(distinct, num_walks, length), device)
        # A visit has a code from either end, and its vector is the sum of the two encodings.
        codes_by_visit = on_device(positions.reshape(-1, 2), device)
        visits = embedding_bag(codes_by_visit, self.encode(frequencies), mode="sum")
        visits = visits.view(*is_first.shape, -1)
        summaries = self._summarise_visits(visits, on_device(is_first, device))
        joined = torch.cat([summaries.flatten(1), *ends(vectors, pairs)], dim=1)
        logits: Tensor = self.head(joined)
        return logits.squeeze(1)

    def _summarise_visits(self, visits: Tensor, is_first: Tensor) -> Tensor:
        """Pool the visits of each end's walks into one vector.

        SUREL averages an LSTM's last state over the walks. SUREL+ pools the set of visited nodes,
        by their mean or by attention.

        Args:
            visits: [pairs, 2, visits, hidden]
            is_first: [pairs, 2, visits] marks an end's first visit to each node.

        Returns:
            [pairs, 2, hidden]
        """
        if self.lstm is not None:
            walks = visits.view(-1, self.settings.walk_length, visits.shape[-1])
            states, _ = self.lstm(walks)
            last_states: Tensor = states[:, -1].reshape(len(visits), 2, self.settings.walks, -1)
            return last_states.mean(2)
        logits = torch.zeros_like(visits[..., :1]) if self.gate is None else self.gate(visits)
        weights = logits.masked_fill(~is_first[..., None], -torch.inf).softmax(2)
        return (weights * visits).sum(2)


class Surel(NormalisingModel[SurelSettings], NodeModel[SurelSettings]):
    """Scores a pair from where the random walks of its two ends land (SUREL or SUREL+)."""

    pairs_per_decoding = 512

    def build_encoder(self, dimensions: int) -> nn.Module:
        """Make an MLP on the node features or, if the model reads none, an empty stand-in."""
        if self.features is not None:
            return FeatureMlp(dimensions, self.settings.hidden)
        self.details["node_input"] = "walk positions alone"
        return NoEncoder()

    def build_decoder(self) -> nn.Module:
        """Make the decoder that scores a pair from its ends' random walks and any node vectors."""
        feature_width = 0 if self.features is None else self.settings.hidden
        return WalkDecoder(self.settings, feature_width, self.context.seed)
