"""SUREL and SUREL+: the joined random walks of a pair's ends stand in for its subgraph."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from lpcli.arrays import Floats, Ints, Pairs
from lpcli.kernels.walks import landing_codes
from lpcli.models.features import FeatureLinear, FeatureRows
from lpcli.models.node.decoders import NoEncoder, ends
from lpcli.models.node.frame import NodeModel
from lpcli.models.node.messages import MessageGraph
from lpcli.models.normalisation import NormalisingModel
from lpcli.models.subgraph.declarations import SurelSettings
from lpcli.models.transfer import on_device


def landing_frequencies(codes: Ints, num_walks: int, length: int) -> Floats:
    """[codes, length]: the share of walks that stand on a node at each position."""
    digits = codes[:, None] // (num_walks + 1) ** np.arange(length) % (num_walks + 1)
    return np.asarray(digits / num_walks, np.float32)


class FeatureMlp(nn.Module):
    def __init__(self, dimensions: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            FeatureLinear(dimensions, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, nodes: FeatureRows, messages: MessageGraph) -> Tensor:
        vectors: Tensor = self.layers(nodes)
        return vectors


class WalkDecoder(nn.Module):
    def __init__(self, settings: SurelSettings, feature_width: int, seed: int) -> None:
        super().__init__()
        self.settings, self.seed, hidden = settings, seed, settings.hidden
        self.encode = nn.Sequential(
            nn.Linear(settings.walk_length, hidden), nn.ReLU(), nn.Linear(hidden, hidden)
        )
        as_walks = settings.form == "walks"
        self.lstm = nn.LSTM(hidden, hidden, num_layers=2, batch_first=True) if as_walks else None
        self.gate = (
            nn.Linear(hidden, 1) if not as_walks and settings.pooling == "attention" else None
        )
        self.head = nn.Sequential(
            nn.Linear(2 * (hidden + feature_width), hidden),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(hidden, 1),
        )

    def forward(self, vectors: Tensor, pairs: Pairs, messages: MessageGraph) -> Tensor:
        device, walks, length = messages.device, self.settings.walks, self.settings.walk_length
        codes, first = landing_codes(*messages.graph.adjacency, pairs, walks, length, self.seed)
        distinct, positions = np.unique(codes.ravel(), return_inverse=True)  # few codes recur often
        frequencies = on_device(landing_frequencies(distinct, walks, length), device)
        both_ends = on_device(positions.reshape(-1, 2), device)
        visits = embedding_bag(both_ends, self.encode(frequencies), mode="sum")
        visits = visits.view(*first.shape, -1)  # [pairs, 2, visits, hidden]
        summaries = self._summarise(visits, on_device(first, device))
        logits: Tensor = self.head(torch.cat([summaries.flatten(1), *ends(vectors, pairs)], dim=1))
        return logits.squeeze(1)

    def _summarise(self, visits: Tensor, first: Tensor) -> Tensor:
        """[pairs, 2, hidden]. An end's set of nodes is its first visits."""
        if self.lstm is not None:
            states, _ = self.lstm(visits.view(-1, self.settings.walk_length, visits.shape[-1]))
            finals: Tensor = states[:, -1].reshape(len(visits), 2, self.settings.walks, -1)
            return finals.mean(2)
        merits = torch.zeros_like(visits[..., :1]) if self.gate is None else self.gate(visits)
        return (merits.masked_fill(~first[..., None], -torch.inf).softmax(2) * visits).sum(2)


class Surel(NormalisingModel[SurelSettings], NodeModel[SurelSettings]):
    pairs_per_decoding = 512

    def build_encoder(self, dimensions: int) -> nn.Module:
        if self.features is not None:
            return FeatureMlp(dimensions, self.settings.hidden)
        self.details["node_input"] = "walk positions alone"
        return NoEncoder()

    def build_decoder(self) -> nn.Module:
        feature_width = 0 if self.features is None else self.settings.hidden
        return WalkDecoder(self.settings, feature_width, self.context.seed)
