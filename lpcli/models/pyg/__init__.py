"""Bases for a model that is a plain module of PyTorch Geometric's layers."""

from lpcli.models.pyg.node import PygNodeModel, PygNodeSettings
from lpcli.models.pyg.subgraph import PygSubgraphModel, PygSubgraphSettings

__all__ = ["PygNodeModel", "PygNodeSettings", "PygSubgraphModel", "PygSubgraphSettings"]
